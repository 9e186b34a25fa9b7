"""The bags as points in a plane, from their dissimilarities."""

import math
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import eigh

from bagspace.bags import Bags
from bagspace.distances.landmarks import Sketches, approximate

# A map is only a picture, so its bags and multiplications are limited to some seconds of work.
_MOST_BAGS, _PRODUCTS = 2000, 1e11


@dataclass(frozen=True, kw_only=True)
class BagMap:
    """Bags as points in a plane.

    `bags` has the indices of the bags that were mapped, and `points` their coordinates. `nearest`
    has the position, in these lists, of each one's nearest bag outside its own group. `explained`
    is each axis's share of the variance. Bags larger than `sampled_to` were sampled down to it.
    With `landmarks`, the dissimilarities are approximated through so many.
    """

    version: int = 1
    bags: list[int]
    points: list[tuple[float, float]]
    nearest: list[int]
    explained: tuple[float, float]
    sampled_to: int | None = None
    landmarks: int | None = None


def map_bags(bags: Bags, units: NDArray[np.object_] | None) -> BagMap:
    """Classical multidimensional scaling of the symmetric, Euclidean meanmin."""
    from bagspace.distances import bag_distances, summarize_bags

    chosen = _chosen(len(bags))
    some = bags if len(chosen) == len(bags) else bags[chosen]
    width = some.matrix.size / some.n_instances * (10 if some.is_sparse else 1)
    size = _largest_size(some.sizes, math.sqrt(_PRODUCTS / (width + 30)))
    if size is not None:
        some = summarize_bags(some, size, method="sample", random_state=0)
    return replace(_mapped(bag_distances(some, metric="euclidean"), chosen, units), sampled_to=size)


def map_sketches(sketches: Sketches, units: NDArray[np.object_] | None) -> BagMap:
    """As `map_bags`, with the meanmin that landmarks give."""
    some = sketches[chosen := _chosen(len(sketches))]
    distances = approximate(some, some, "meanmin", "mean", "euclidean")
    np.fill_diagonal(distances, 0)
    return replace(_mapped(distances, chosen, units), landmarks=some.reach.shape[1])


def _chosen(n_bags: int) -> NDArray[np.int64]:
    return np.sort(np.random.default_rng(0).permutation(n_bags)[:_MOST_BAGS])


def _mapped(
    distances: NDArray[np.float64], chosen: NDArray[np.int64], units: NDArray[np.object_] | None
) -> BagMap:
    points, explained = classical_scaling(distances)
    owners = chosen if units is None or len(set(units)) < 2 else units[chosen]
    distances[owners[:, None] == owners] = np.inf
    return BagMap(
        bags=chosen.tolist(),
        points=[(x, y) for x, y in points.tolist()],
        nearest=distances.argmin(axis=1).tolist(),
        explained=(float(explained[0]), float(explained[1])),
    )


def classical_scaling(distances: NDArray[np.float64]) -> tuple[NDArray[np.float64], ...]:
    """Points on the two leading axes of −½ J D² J, and those axes' shares of its trace."""
    squares, count = distances**2, len(distances)
    gram = (squares.mean(axis=0) + squares.mean(axis=1)[:, None] - squares - squares.mean()) / 2
    values, vectors = eigh(gram, subset_by_index=[count - 2, count - 1])
    values = np.maximum(values[::-1], 0)
    points = vectors[:, ::-1] * np.sqrt(values)
    points *= np.where(points.max(axis=0) < -points.min(axis=0), -1, 1)
    return points, values / max(np.trace(gram), values.sum(), 1e-300)


def _largest_size(sizes: NDArray[np.int64], most_instances: float) -> int | None:
    """Return the bag size that keeps the total within `most_instances`, or None if all fit."""
    if sizes.sum() <= most_instances:
        return None
    candidates = np.arange(1, min(sizes.max(), int(most_instances)) + 1)
    # Raising the size by one adds an instance for each bag that has so many.
    totals = (len(sizes) - np.sort(sizes).searchsorted(candidates)).cumsum()
    return max(1, int(np.count_nonzero(totals <= most_instances)))
