"""Distances kept on disk under a name made from their content."""

from collections.abc import Mapping
from dataclasses import replace
from numbers import Integral
from pathlib import Path
from typing import Any

import numpy as np

from bagspace.bags import Bags
from bagspace.distances._dispatch import BoundMeasure
from bagspace.distances._work import Matrix, Metric, Progress, Work
from bagspace.distances.landmarks import Landmarks
from bagspace.distances.sketches import Sketches
from bagspace.distances.source import DistanceSource
from bagspace.distances.store.entry import Entry
from bagspace.distances.store.keys import NotStorableError, Recipe
from bagspace.distances.store.sketches import stored_sketches
from bagspace.utils.files import PathLike
from bagspace.utils.machine import TooLargeError

# The whole matrix is made if that takes a moment, or if this share of it is asked for at once.
_FEW_OPERATIONS, _LEAST_SHARE = 1e9, 1 / 6


class DistanceStore(DistanceSource):
    """Serves every slice of a dataset from one matrix on disk.

    When both sets of bags were sliced from the same `Bags`, the directed matrix among all of
    those is stored on first use and then read. Where one set is a few prototypes among many bags,
    only their rows or columns are. A damaged file is computed again. Anything else is computed
    as by `DistanceSource`. Processes may share a store.

    Parameters
    ----------
    path : path
        The folder, which is created when needed and may be deleted between runs.

    Examples
    --------
    >>> import tempfile
    >>> from bagspace import Bags
    >>> bags = Bags([[[0.0], [1.0]], [[3.0]], [[5.0]]])
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     store = DistanceStore(folder)
    ...     store.distances(bags[[2]], bags[:2], measure="minmin", symmetrize=None).tolist()
    [[16.0, 4.0]]
    """

    def __init__(self, path: PathLike) -> None:
        self.path = Path(path)

    def build(
        self,
        bags: Any,
        measure: Any,
        *,
        metric: Metric = "sqeuclidean",
        params: Mapping[str, Any] | None = None,
        n_jobs: int | None = None,
        dtype: Any = "float64",
        block: tuple[int, int] | None = None,
    ) -> Path:
        """Store the directed matrix among `bags.whole` unless it is there, and return its path.

        `measure` may also be "nearest" or "kernel". `block=(i, n)` stores only row block i of
        n, counted from 0; a later call without `block` merges the blocks that it finds and
        computes the rest.
        """
        work = _whole(Work.checked(bags, None, metric, dtype, n_jobs))
        entry = Entry(self.path, BoundMeasure(measure, params), work)
        if block is None:
            entry.matrix()
            return entry.path
        index, count = block
        if not all(isinstance(value, Integral) for value in block) or not 0 <= index < count:
            raise ValueError(f"block must be (i, n) with 0 <= i < n, not {block!r}")
        return entry.build_block(int(index), int(count))

    def nearest_both_ways(self, bags: Any, others: Any) -> tuple[Matrix, Matrix]:
        """Two slices of the stored table, where it is worth storing."""
        try:
            self._entry(BoundMeasure("nearest"), Work.checked(bags, others), None)
        except NotStorableError:
            return super().nearest_both_ways(bags, others)
        return self.nearest(bags, others), self.nearest(others, bags)

    def sketches(
        self, bags: Bags, landmarks: Landmarks, progress: Progress | None = None
    ) -> Sketches:
        """Those of all of `bags.whole` are stored."""
        found = stored_sketches(self.path, bags.whole, landmarks, progress)[1]
        return found[bags.positions]

    def _values(self, measure: BoundMeasure, work: Work, symmetrize: str | None = None) -> Matrix:
        try:
            entry = self._entry(measure, work, symmetrize)
            matrix = entry.symmetrized(symmetrize)
        except (NotStorableError, TooLargeError):
            # The slice may fit in memory where the whole does not.
            return measure.values(work, symmetrize)
        stored, whole = entry.work, work.bags.whole
        rows = work.bags.positions if stored.bags is whole else np.arange(len(work.bags))
        columns = work.others.positions if stored.others is whole else np.arange(len(work.others))
        return _select(matrix, stored.bags.rows_of(rows) if entry.is_table else rows, columns)

    def _entry(self, measure: BoundMeasure, work: Work, symmetrize: str | None) -> Entry:
        """The square or the rectangle that has these values, or is worth making for them."""
        bags, others, whole = work.bags, work.others, work.bags.whole
        square = Entry(self.path, measure, _whole(work))
        if whole is not others.whole and square.recipe != Recipe.of(measure, work.swapped()):
            raise NotStorableError
        if _is_worth_a_square(work) or square.is_at_hand(symmetrize):
            return square
        shapes = [(bags, replace(work, bags=whole)), (others, replace(work, others=whole))]
        for part, shape in shapes:
            entry = Entry(self.path, measure, shape)
            # Training asks for most rows, and prediction then finds the rest.
            is_most = 2 * len(part) >= len(whole) and not entry.is_table
            if is_most or entry.is_at_hand(symmetrize):
                return entry
        raise NotStorableError

    def __repr__(self) -> str:
        return f"DistanceStore({str(self.path)!r})"


def _whole(work: Work) -> Work:
    return replace(work, bags=work.bags.whole, others=work.bags.whole)


def _is_worth_a_square(work: Work) -> bool:
    pairs = work.bags.whole.n_instances**2
    is_small = pairs * (work.bags.n_features + 30) <= _FEW_OPERATIONS
    return is_small or work.bags.n_instances * work.others.n_instances >= _LEAST_SHARE * pairs


def _select(matrix: Matrix, rows: Matrix, columns: Matrix) -> Matrix:
    """Two `take`s on rows that fit in the cache are several times faster than `np.ix_`."""
    if 8 * len(columns) < matrix.shape[1]:
        return matrix[np.ix_(rows, columns)]
    result = np.empty((len(rows), len(columns)), dtype=matrix.dtype)
    step = max(2**15 // matrix.shape[1], 1)
    for start in range(0, len(rows), step):
        part = slice(start, start + step)
        matrix.take(rows[part], axis=0).take(columns, axis=1, out=result[part], mode="wrap")
    return result
