"""Distances kept on disk, under names made from all that decides their values.

`DistanceStore` chooses which matrix serves a request. `StoredMatrix` finds or makes that matrix.
"""

from collections.abc import Callable, Mapping
from dataclasses import replace
from itertools import pairwise
from numbers import Integral
from pathlib import Path
from typing import Any

import numpy as np

from bagspace.bags import Bags
from bagspace.distances._keys import MatrixIdentity, NotStorableError
from bagspace.distances._stored_arrays import (
    block_files,
    block_path,
    load_array,
    lock_array,
    remove_array,
    save_array,
)
from bagspace.distances._work import Matrix, Metric, Progress, Work, combine
from bagspace.distances.landmarks import Landmarks, Located, Sketches
from bagspace.distances.sketch_store import SketchStore
from bagspace.distances.source import BoundMeasure, DistanceSource
from bagspace.utils.files import PathLike
from bagspace.utils.hashing import digest
from bagspace.utils.loaded import borrow_user_code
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
        work = _whole(Work.checked(bags, None, metric, dtype, n_jobs, device=self.device))
        stored = StoredMatrix(self.path, BoundMeasure(measure, params), work)
        if block is None:
            stored.matrix()
            return stored.path
        index, count = block
        if not all(isinstance(value, Integral) for value in block) or not 0 <= index < count:
            raise ValueError(f"block must be (i, n) with 0 <= i < n, not {block!r}")
        return stored.build_block(int(index), int(count))

    def nearest_both_ways(self, bags: Any, others: Any) -> tuple[Matrix, Matrix]:
        """Two slices of the stored table, where it is worth storing."""
        try:
            self._matrix_for(BoundMeasure("nearest"), Work.checked(bags, others), None)
        except NotStorableError:
            return super().nearest_both_ways(bags, others)
        return self.nearest(bags, others), self.nearest(others, bags)

    def sketches(
        self, bags: Bags, landmarks: Landmarks, progress: Progress | None = None
    ) -> Sketches:
        """The sketches of `bags`, taken from the stored sketches of their whole dataset."""
        found = SketchStore(self.path, bags.whole, self.device).sketches(landmarks, progress)
        return found[bags.positions]

    def located(self, bags: Bags, landmarks: Landmarks) -> list[Located]:
        """The landmark of each instance, from the study's pass where that has kept them."""
        return SketchStore(self.path, bags.whole, self.device).located(bags, landmarks)

    def _values(self, measure: BoundMeasure, work: Work, symmetrize: str | None = None) -> Matrix:
        try:
            stored = self._matrix_for(measure, work, symmetrize)
            matrix = stored.symmetrized(symmetrize)
        except (NotStorableError, TooLargeError):
            # The slice may fit in memory where the whole does not.
            return measure.values(work, symmetrize)
        held, whole = stored.work, work.bags.whole
        rows = work.bags.positions if held.bags is whole else np.arange(len(work.bags))
        columns = work.others.positions if held.others is whole else np.arange(len(work.others))
        return _select(matrix, held.bags.rows_of(rows) if stored.is_table else rows, columns)

    def _matrix_for(
        self, measure: BoundMeasure, work: Work, symmetrize: str | None
    ) -> "StoredMatrix":
        """The matrix that has these values, or is worth making for them."""
        bags, others, whole = work.bags, work.others, work.bags.whole
        square = StoredMatrix(self.path, measure, _whole(work))
        if whole is not others.whole and square.identity != MatrixIdentity.of(
            measure, work.swapped()
        ):
            raise NotStorableError
        if _is_worth_a_square(work) or square.is_at_hand(symmetrize):
            return square
        shapes = [(bags, replace(work, bags=whole)), (others, replace(work, others=whole))]
        for part, shape in shapes:
            stored = StoredMatrix(self.path, measure, shape)
            # Training asks for most rows, and prediction then finds the rest.
            is_most = 2 * len(part) >= len(whole) and not stored.is_table
            if is_most or stored.is_at_hand(symmetrize):
                return stored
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


class StoredMatrix:
    """One matrix of a store, whether it is there yet or not.

    It is among all of a dataset's bags, or between all of them and a few on one side.
    """

    def __init__(self, folder: Path, measure: BoundMeasure, work: Work) -> None:
        self.folder, self.measure, self.work = folder, measure, work
        self.identity = identity = MatrixIdentity.of(measure, work)
        if not work.is_square:
            sides = {"rows": work.bags, "columns": work.others}
            identity.key |= {name: digest(side.positions.tolist()) for name, side in sides.items()}
        self.path = folder.absolute() / f"{identity.key['measure']}-{digest(identity.key)}.npy"
        # The helpers of the stored matrices that this one is made from.
        self.inherited: dict[str, dict[str, str]] = {"helpers": {}, "modules": {}}
        self.is_table = measure.definition == "nearest"

    def matrix(self) -> Matrix:
        return self._stored(self.path, self._assemble)

    def symmetrized(self, symmetrize: str | None) -> Matrix:
        """The two directions combined. This is stored too, as reading it is faster for a fold."""
        if symmetrize is None or self.measure.is_symmetric(self.work):
            return self.matrix()

        def make() -> Matrix:
            if not self.work.is_square:
                return self.measure.values(self.work, symmetrize)
            directed = self.matrix()
            return combine(directed, directed.T, symmetrize)

        return self._stored(self._combined_path(symmetrize), make)

    def is_at_hand(self, symmetrize: str | None) -> bool:
        """Whether the values can be had without a pass over the instances."""
        paths = self.path, self._combined_path(symmetrize)
        return any(self._load(path) is not None for path in paths) or self._table() is not None

    def _combined_path(self, symmetrize: str | None) -> Path:
        return self.path.with_stem(f"{self.path.stem}-{symmetrize}")

    def build_block(self, index: int, count: int) -> Path:
        if self._load(self.path) is not None:
            return self.path
        path = block_path(self.path, index, count)
        self._stored(path, lambda: self._compute_block(*self._blocks(count)[index]))
        return path

    def _load(self, path: Path) -> Matrix | None:
        """The matrix in a file, or None if it is absent or a user's helper has changed since."""
        matrix, record = load_array(path) or (None, {})
        if record.get("helpers"):
            if not self.identity.has_helpers_of(record):
                return None
            for part, states in self.inherited.items():
                states.update(record[part])
            borrow_user_code(record["helpers"])
        return matrix

    def _stored(self, path: Path, make: Callable[[], Matrix]) -> Matrix:
        if (found := self._load(path)) is not None:
            return found
        with lock_array(path):
            # Another process may have made it while this one waited.
            if (found := self._load(path)) is None:
                found, identity = make(), self.identity
                record = identity.key | {
                    "helpers": self.inherited["helpers"] | identity.helpers(),
                    "modules": self.inherited["modules"] | identity.helper_modules(),
                    "homes": identity.homes,
                }
                save_array(path, found, record)
                for block in block_files(path):
                    remove_array(block)
        return found

    def _assemble(self) -> Matrix:
        if (table := self._table()) is not None:
            return self._reduce(table, 0, len(self.work.bags))
        counts = [int(path.stem.rpartition("-")[2]) for path in block_files(self.path)]
        if not counts:
            return self.measure.directed(self.work)
        count = max(counts, key=lambda n: counts.count(n) / n)
        bags = self.work.bags
        starts = bags.offsets if self.is_table else np.arange(len(bags) + 1)
        result = self.work.allocate(int(starts[-1]))
        for index, (first, stop) in enumerate(self._blocks(count)):
            if (part := self._load(block_path(self.path, index, count))) is None:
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
        if self.measure.statistic is None or not self.work.is_square:
            return None
        return self._load(StoredMatrix(self.folder, BoundMeasure("nearest"), self.work).path)

    def _reduce(self, table: Matrix, first: int, stop: int) -> Matrix:
        offsets = self.work.bags.offsets[first : stop + 1]
        return self.measure.module.reduce_table(table, offsets, self.measure.statistic)
