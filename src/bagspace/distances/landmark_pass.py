"""The pass over the bags: each is read once, and located among the landmarks of every fold."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from bagspace.bags import Bags
from bagspace.bags.digests import bag_digests
from bagspace.bags.rows import is_dense
from bagspace.bags.survey import as_stored
from bagspace.distances._work import Matrix
from bagspace.distances.landmark_search import FARTHEST, LandmarkSearch, sparse_search
from bagspace.distances.landmarks import Landmarks, Located, Selection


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
            self._search = lambda bag: sparse_search(bag, pool.points, pool.spread, ends)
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
    """Clip values whose squares would overflow float32.

    The search itself clips them if it scales the features, and float16 cannot hold such values.
    """
    if not landmarks.is_plain or bag.dtype == np.float16 or max(-bag.min(), bag.max()) <= FARTHEST:
        return bag
    return np.clip(bag, -FARTHEST, FARTHEST)
