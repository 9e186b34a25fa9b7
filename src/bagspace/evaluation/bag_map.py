"""The bags as points in a plane, from their dissimilarities."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import eigh

from bagspace.bags import Bags

# A map is only a picture, so its bags and multiplications are limited to some seconds of work.
_MOST_BAGS, _PRODUCTS = 2000, 1e11


@dataclass(frozen=True, kw_only=True)
class BagMap:
    """Bags as points in a plane.

    `bags` has the indices of the bags that were mapped, and `points` their coordinates. `nearest`
    has the position, in these lists, of each one's nearest bag outside its own group. `explained`
    is each axis's share of the variance. Bags larger than `sampled_to` were sampled down to it.
    """

    version: int = 1
    bags: list[int]
    points: list[tuple[float, float]]
    nearest: list[int]
    explained: tuple[float, float]
    sampled_to: int | None = None


def map_bags(bags: Bags, units: NDArray[np.object_] | None) -> BagMap:
    """Classical multidimensional scaling of the symmetric, Euclidean meanmin."""
    from bagspace.distances import bag_distances, summarize_bags

    chosen = np.sort(np.random.default_rng(0).permutation(len(bags))[:_MOST_BAGS])
    some = bags if len(chosen) == len(bags) else bags[chosen]
    width = some.matrix.size / some.n_instances * (10 if some.is_sparse else 1)
    size = _largest_size(some.sizes, math.sqrt(_PRODUCTS / (width + 30)))
    if size is not None:
        some = summarize_bags(some, size, method="sample", random_state=0)
    distances = bag_distances(some, metric="euclidean")
    points, explained = classical_scaling(distances)
    owners = chosen if units is None or len(set(units)) < 2 else units[chosen]
    distances[owners[:, None] == owners] = np.inf
    return BagMap(
        bags=chosen.tolist(),
        points=[(x, y) for x, y in points.tolist()],
        nearest=distances.argmin(axis=1).tolist(),
        explained=(float(explained[0]), float(explained[1])),
        sampled_to=size,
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
