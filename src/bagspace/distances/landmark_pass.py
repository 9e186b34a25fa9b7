"""The pass over the bags: each is read once, and located among the landmarks of every fold."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bagspace.bags import Bags
from bagspace.bags.digests import bag_digests
from bagspace.bags.rows import is_dense, row_blocks
from bagspace.bags.survey import as_stored
from bagspace.distances._work import Matrix
from bagspace.distances.kernels.screen import Nearest
from bagspace.distances.landmark_search import FARTHEST, LandmarkSearch, as_points
from bagspace.distances.landmarks import Landmarks, Located, Selection

_PAIRS_AT_ONCE = 2**20


def locate_each(
    bags: Bags, selections: Sequence[Selection], device: str = "cpu", n_jobs: int | None = None
) -> Iterator[list[Located]]:
    """For one bag after another, yield where it lies among each selection's landmarks.

    Landmarks that take the features as they are share one product. The result for a selection is
    the same, to the bit, whichever others come with it.
    """
    plain = [index for index, pieces in enumerate(selections) if pieces[0][0].is_plain]
    if bags.is_sparse:  # Their sums are not the same to the bit in a wider product.
        plain = []
    groups = [plain, *([index] for index in range(len(selections)) if index not in plain)]
    groups = [group for group in groups if group]
    pools = [
        _Pool([selections[index] for index in group], bags, device, n_jobs) for group in groups
    ]
    places = np.argsort(np.concatenate(groups))
    for index, digest in enumerate(bag_digests(bags)):
        bag = as_stored(bags, index)
        found = [located for pool in pools for located in pool.locate(bag, digest)]
        yield [found[place] for place in places]


class _Pool:
    """The landmarks of several selections, each listed once, so that one search serves them all.

    They are cut into runs, such that a selection takes each run either whole or not at all.
    """

    def __init__(
        self, selections: Sequence[Selection], bags: Bags, device: str, n_jobs: int | None
    ) -> None:
        cuts: dict[Landmarks, set[int]] = {}
        for landmarks, count in (piece for pieces in selections for piece in pieces):
            cuts.setdefault(landmarks, {0}).add(count)
        runs = [(one, *run) for one, own in cuts.items() for run in pairwise(sorted(own))]
        ends = np.cumsum([0, *(stop - start for _, start, stop in runs)])
        self._all = pool = Landmarks.joined([(one, max(own)) for one, own in cuts.items()])
        # For each selection: its runs, its landmarks, and its own number for each of the pool's.
        self._members = []
        for pieces in selections:
            own = [
                index
                for landmarks, count in pieces
                for index, (one, _, stop) in enumerate(runs)
                if one is landmarks and stop <= count
            ]
            columns = np.concatenate([np.arange(ends[index], ends[index + 1]) for index in own])
            numbers = np.zeros(len(pool), np.min_scalar_type(len(columns)))
            numbers[columns] = np.arange(len(columns))
            self._members.append((own, columns, numbers))
        self._search: Any
        if bags.is_sparse and not pool.origin.any():
            self._search = lambda bag: _sparse_search(pool, ends, bag)
            return
        frame = {} if pool.is_plain else {"origin": pool.origin, "spread": pool.spread}
        search = LandmarkSearch(
            pool.points,
            ends[:-1],
            **frame,
            device=device,
            n_instances=bags.n_instances,
            n_jobs=n_jobs,
        )
        self._search = lambda bag: search(_bounded(bag if is_dense(bag) else bag.toarray(), pool))

    def locate(self, bag: Any, digest: np.uint64) -> Iterator[Located]:
        found, size = self._search(bag), bag.shape[0]
        # No new bag will hold the landmark itself, so in its own bag take the second nearest.
        is_own = (self._all.owners == digest) & (size > 1)
        reach, holders = (np.where(is_own, both[1], both[0]) for both in found[2:])
        holders = holders.astype(np.min_scalar_type(size))
        for runs, columns, numbers in self._members:
            nearest = np.array(runs)[found.distances[:, runs].argmin(axis=1)]
            cells = numbers[found.cells[np.arange(size), nearest]]
            yield Located(cells, reach[columns], holders[columns])


def _bounded(bag: Matrix, landmarks: Landmarks) -> Matrix:
    """Clip values whose squares would overflow, unless the search will or float16 rules it out."""
    if not landmarks.is_plain or bag.dtype == np.float16 or max(-bag.min(), bag.max()) <= FARTHEST:
        return bag
    return np.clip(bag, -FARTHEST, FARTHEST)


def _sparse_search(landmarks: Landmarks, ends: NDArray[np.int64], bag: Any) -> Nearest:
    """As `LandmarkSearch`, by a sparse product."""
    size, count, columns = bag.shape[0], len(landmarks), factors(landmarks.points)
    cells = np.empty((size, len(ends) - 1), np.int32)
    distances = np.empty(cells.shape, np.float32)
    reach: Matrix = np.full((2, count), np.inf, np.float32)
    holders: Matrix = np.zeros((2, count), np.intp)
    for start in range(0, size, step := max(_PAIRS_AT_ONCE // count, 1)):
        rows = slice(start, start + step)
        squared = np.maximum(augmented(bag[rows], landmarks.origin, landmarks.spread) @ columns, 0)
        for run, (first, stop) in enumerate(pairwise(ends)):
            cells[rows, run] = first + squared[:, first:stop].argmin(axis=1)
        distances[rows] = np.take_along_axis(squared, cells[rows], axis=1)
        for _ in range(2):
            best = squared.argmin(axis=0)
            reach = np.vstack([reach, squared[best, np.arange(count)]])
            holders = np.vstack([holders, start + best])
            squared[best, np.arange(count)] = np.inf
        kept = np.argsort(reach, axis=0, kind="stable")[:2]
        reach, holders = (np.take_along_axis(values, kept, axis=0) for values in (reach, holders))
    return Nearest(cells, distances, reach, holders)


def augmented(rows: Any, origin: Matrix, spread: Matrix) -> Any:
    """[x, ‖x‖², 1] for each instance as a point. Times `factors`, that gives squared distances."""
    if not is_dense(rows):
        from scipy.sparse import csr_array, hstack

        points = csr_array(rows.multiply(1 / spread))
        np.clip(points.data, -FARTHEST, FARTHEST, out=points.data)
        ends = np.c_[points.power(2).sum(axis=1), np.ones(rows.shape[0])]
        return hstack([points, csr_array(ends)], format="csr", dtype=np.float32)
    result = np.ones((len(rows), rows.shape[1] + 2), dtype=np.float32)
    for part in row_blocks(rows, 2**16):
        result[part, :-2] = as_points(rows[part], origin, spread)
    result[:, -2] = np.einsum("ij,ij->i", result[:, :-2], result[:, :-2])
    return result


def factors(points: Matrix) -> Matrix:
    """A column [−2 p, 1, ‖p‖²] for each point."""
    norms = np.einsum("ij,ij->i", points, points)
    return np.ascontiguousarray(np.vstack([-2 * points.T, np.ones_like(norms), norms]))
