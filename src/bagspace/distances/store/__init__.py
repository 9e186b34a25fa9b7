"""Distances kept on disk under a name made from their content."""

from collections.abc import Mapping
from dataclasses import replace
from numbers import Integral
from pathlib import Path
from typing import Any

import numpy as np

from bagspace._files import PathLike
from bagspace._memory import TooLargeError
from bagspace.distances._dispatch import BoundMeasure
from bagspace.distances._work import Matrix, Metric, Work
from bagspace.distances.source import DistanceSource
from bagspace.distances.store.entry import Entry
from bagspace.distances.store.keys import NotStorableError, Recipe


class DistanceStore(DistanceSource):
    """Serves every slice of a dataset from one matrix on disk.

    When both sets of bags were sliced from the same `Bags`, the directed matrix among all of
    those is stored on first use and then read. A damaged file is computed again. Anything else
    is computed as by `DistanceSource`. Processes may share a store.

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

    def _values(self, measure: BoundMeasure, work: Work, symmetrize: str | None = None) -> Matrix:
        bags, others = work.bags, work.others
        try:
            entry = Entry(self.path, measure, _whole(work))
            is_shared = bags.whole is others.whole
            if not is_shared and entry.recipe != Recipe.of(measure, work.swapped()):
                raise NotStorableError
            matrix = entry.symmetrized(symmetrize)
        except (NotStorableError, TooLargeError):
            # The slice may fit in memory where the whole does not.
            return measure.values(work, symmetrize)
        rows = bags.whole.rows_of(bags.positions) if entry.is_table else bags.positions
        return _select(matrix, rows, others.positions)

    def __repr__(self) -> str:
        return f"DistanceStore({str(self.path)!r})"


def _whole(work: Work) -> Work:
    return replace(work, bags=work.bags.whole, others=work.bags.whole)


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
