"""Distances kept on disk under a name made from their content."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from itertools import pairwise
from numbers import Integral
from pathlib import Path
from typing import Any

import numpy as np

from bagspace._files import PathLike
from bagspace._hashing import digest
from bagspace._memory import TooLargeError
from bagspace.distances._dispatch import BoundMeasure
from bagspace.distances._work import Matrix, Metric, Work, combine
from bagspace.distances.source import DistanceSource
from bagspace.distances.store import arrays
from bagspace.distances.store.keys import NotStorableError, recipe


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
        entry = _Entry(self.path, BoundMeasure(measure, params), work)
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
            if bags.whole is not others.whole and recipe(measure, work) != recipe(
                measure, work.swapped()
            ):
                raise NotStorableError
            entry = _Entry(self.path, measure, _whole(work))
            matrix = entry.symmetrized(symmetrize)
        except (NotStorableError, TooLargeError):
            # The slice may fit in memory where the whole does not.
            return measure.values(work, symmetrize)
        rows = bags.whole.rows_of(bags.positions) if entry.is_table else bags.positions
        return _select(matrix, rows, others.positions)

    def __repr__(self) -> str:
        return f"DistanceStore({str(self.path)!r})"


class _Entry:
    """One matrix of a store, whether it is there yet or not."""

    def __init__(self, folder: Path, measure: BoundMeasure, work: Work) -> None:
        self.folder, self.measure, self.work = folder, measure, work
        self.recipe = recipe(measure, work)
        self.path = folder.absolute() / f"{self.recipe['measure']}-{digest(self.recipe)}.npy"
        self.is_table = measure.definition == "nearest"

    def matrix(self) -> Matrix:
        return self._stored(self.path, self._assemble, then=self._remove_blocks)

    def symmetrized(self, symmetrize: str | None) -> Matrix:
        """Stored too, because combining the directions would cost a fold more than reading does."""
        if symmetrize is None or self.measure.is_symmetric(self.work):
            return self.matrix()

        def make() -> Matrix:
            directed = self.matrix()
            return combine(directed, directed.T, symmetrize)

        return self._stored(self.path.with_stem(f"{self.path.stem}-{symmetrize}"), make)

    def build_block(self, index: int, count: int) -> Path:
        if arrays.load(self.path) is not None:
            return self.path
        path = self._block_path(index, count)
        self._stored(path, lambda: self._compute_block(*self._blocks(count)[index]))
        return path

    def _stored(
        self, path: Path, make: Callable[[], Matrix], then: Callable[[], None] = lambda: None
    ) -> Matrix:
        if (found := arrays.load(path)) is not None:
            return found
        from filelock import FileLock

        path.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(path.with_suffix(".lock")):
            # Another process may have made it while this one waited.
            if (found := arrays.load(path)) is None:
                arrays.save(path, found := make(), self.recipe)
                then()
        return found

    def _assemble(self) -> Matrix:
        if (table := self._table()) is not None:
            return self._reduce(table, 0, len(self.work.bags))
        counts = [int(path.stem.rpartition("-")[2]) for path in self._block_files()]
        if not counts:
            return self.measure.directed(self.work)
        count = max(counts, key=lambda n: counts.count(n) / n)
        bags = self.work.bags
        starts = bags.offsets if self.is_table else np.arange(len(bags) + 1)
        result = self.work.allocate(int(starts[-1]))
        for index, (first, stop) in enumerate(self._blocks(count)):
            if (part := arrays.load(self._block_path(index, count))) is None:
                part = self._compute_block(first, stop)
            result[starts[first] : starts[stop], len(bags) - part.shape[1] :] = part
            if self._is_triangular:
                result[stop:, first:stop] = part[:, stop - first :].T
        return result

    @property
    def _is_triangular(self) -> bool:
        """A symmetric measure's blocks leave out what lies below the diagonal."""
        return self.measure.is_symmetric(self.work) and self.measure.statistic is None

    def _blocks(self, count: int) -> list[tuple[int, int]]:
        """The first and the end bag of each block, cut to share the instance pairs evenly."""
        shares = np.arange(count + 1) / count
        if self._is_triangular:
            shares = 1 - np.sqrt(1 - shares)
        offsets = self.work.bags.offsets
        return list(pairwise(np.searchsorted(offsets, shares * offsets[-1]).tolist()))

    def _compute_block(self, first: int, stop: int) -> Matrix:
        bags = self.work.bags
        if first == stop:
            return np.empty((0, len(bags) - first), dtype=self.work.dtype)
        if (table := self._table()) is not None:
            return self._reduce(table, first, stop)
        rows = bags[first:stop]
        sides = [rows, bags[stop:]] if self._is_triangular else [bags]
        works = [replace(self.work, bags=rows, others=side) for side in sides if len(side)]
        return np.hstack([self.measure.directed(work) for work in works])

    def _table(self) -> Matrix | None:
        if self.measure.statistic is None:
            return None
        return arrays.load(_Entry(self.folder, BoundMeasure("nearest"), self.work).path)

    def _reduce(self, table: Matrix, first: int, stop: int) -> Matrix:
        offsets = self.work.bags.offsets[first : stop + 1]
        rows = table[offsets[0] : offsets[-1]]
        return self.measure.module.reduce_table(rows, offsets - offsets[0], self.measure.statistic)

    def _block_path(self, index: int, count: int) -> Path:
        return self.path.with_name(f"{self.path.stem}-block-{index}-of-{count}.npy")

    def _block_files(self) -> list[Path]:
        return sorted(self.path.parent.glob(f"{self.path.stem}-block-*-of-*.npy"))

    def _remove_blocks(self) -> None:
        for path in self._block_files():
            arrays.remove(path)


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
