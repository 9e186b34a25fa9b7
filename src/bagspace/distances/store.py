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
    StoredArray,
    block_path,
    load_array,
    load_or_make,
    stored_blocks,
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
    """A source of distances that keeps them on disk, so that cross-validation computes them once.

    Give it to an estimator as ``source``. The first request for distances between slices of one
    :class:`~bagspace.Bags` stores the matrix between all of those bags, and later requests read
    their rows and columns from it. If one side is a few prototypes among many bags, only their
    rows or columns are stored. The values equal those of :class:`DistanceSource` to the last bit.

    Parameters
    ----------
    path : str or path
        The folder of the store. It is created when needed. Several processes may share it, and you
        may delete it, or any file in it, between runs.

    Notes
    -----
    Scaling makes new bags, which the store cannot serve from the same matrix. So scale the dataset
    once, and give the estimator ``scale=None``.

    Some distances are computed each time and never stored. These are the distances between bags of
    different datasets, between a few bags and a few others, within a dataset whose whole matrix
    would not fit in memory, and by a lambda, a closure or a function of a script or notebook.

    A matrix is named by a hash of the instances, the measure and its parameters, the metric, the
    precision, the code and the versions of the numerical libraries. It is computed again if any of
    these changes, or if its file is damaged. The file is ``MEASURE-HASH.npy``, and the JSON file
    beside it records its checksum and what made it.

    For a function of your own, the code includes its module and your other modules that were loaded
    when it ran. Some changes go unnoticed, so delete the store after any of these:

    - You set one of the function's global variables from outside its module.
    - Outside a study, you change a file that the function reads or runs without importing it, or a
      module that only a child process imports.
    - You edit the module between importing it and first using it with a store, and Python writes no
      bytecode or you reload only a helper.
    - You edit a compiled helper in another file, which Numba's ``cache=True`` misses. Clear Numba's
      cache too, or keep such functions in one file.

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
        """Compute and store the matrix between all the bags of a dataset, ahead of its use.

        The matrix holds the value from each row's bag to each column's bag, before the two
        directions are combined. Nothing is computed if it is already stored.

        Parameters
        ----------
        bags : Bags, or list of 2-D arrays or sparse matrices
            The dataset. A slice of a dataset stands for the whole of it.
        measure : str, callable or PrecomputedMeasure
            A measure that :func:`bag_distances` accepts. It may also be "nearest" for the table of
            :func:`nearest_instance_distances`, or "kernel" for the set kernel. If that table is
            stored, "minmin", "meanmin" and "maxmin" are derived from it.
        metric : str or callable, default="sqeuclidean"
            The distance between two instances.
        params : dict, optional
            The parameters of the measure, such as ``{"shrinkage": 0.1}``.
        n_jobs : int, optional
            The number of threads. The default is 1, and -1 uses all cores.
        dtype : {"float64", "float32"}, default="float64"
            The precision of the distances.
        block : tuple of (int, int), optional
            With ``(i, n)``, the rows are divided into n blocks and only block i is stored, counting
            from 0. Separate jobs can so share a large matrix. A later call without ``block`` merges
            the blocks that it finds, and computes the rest.

        Returns
        -------
        pathlib.Path
            The ``.npy`` file of the matrix or the block.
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
        # Both are slices of the stored table, if that is worth storing.
        try:
            self._matrix_for(BoundMeasure("nearest"), Work.checked(bags, others), None)
        except NotStorableError:
            return super().nearest_both_ways(bags, others)
        return self.nearest(bags, others), self.nearest(others, bags)

    def sketches(
        self, bags: Bags, landmarks: Landmarks, progress: Progress | None = None
    ) -> Sketches:
        # The sketches of the whole dataset are stored, and those of `bags` are taken from them.
        found = SketchStore(self.path, bags.whole, self.device).sketches(landmarks, progress)
        return found[bags.positions]

    def located(self, bags: Bags, landmarks: Landmarks) -> list[Located]:
        # A study's pass over the bags may have stored these already.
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
        """Choose the matrix that holds these values, or that is worth making for them."""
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
    """One matrix of a store, which may not have been computed yet.

    It compares all of a dataset's bags either with each other, or with a few of them.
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

    def _load(self, path: Path) -> StoredArray | None:
        """Read a file. Return None if it is absent, or if a user's helper has changed since."""
        if (found := load_array(path)) and (record := found[1])["helpers"]:
            if not self.identity.has_helpers_of(record):
                return None
            for part, states in self.inherited.items():
                states.update(record[part])
            borrow_user_code(record["helpers"])
        return found

    def _stored(self, path: Path, make: Callable[[], Matrix]) -> Matrix:
        def with_record() -> StoredArray:
            # The helpers are known only once the user's function has run.
            matrix, identity = make(), self.identity
            return matrix, identity.key | {
                "helpers": self.inherited["helpers"] | identity.helpers(),
                "modules": self.inherited["modules"] | identity.helper_modules(),
                "homes": identity.homes,
            }

        return load_or_make(path, with_record, self._load)[0]

    def _assemble(self) -> Matrix:
        if (table := self._table()) is not None:
            return self._reduce(table, 0, len(self.work.bags))
        counts = [count for _, count in stored_blocks(self.path)]
        if not counts:
            return self.measure.directed(self.work)
        # Runs may have cut the matrix in different ways. Take the way that is most complete.
        count = max(counts, key=lambda n: counts.count(n) / n)
        bags = self.work.bags
        starts = bags.offsets if self.is_table else np.arange(len(bags) + 1)
        result = self.work.allocate(int(starts[-1]))
        for index, (first, stop) in enumerate(self._blocks(count)):
            found = self._load(block_path(self.path, index, count))
            part = found[0] if found else self._compute_block(first, stop)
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
        """The stored table of nearest instances, if this measure can be derived from one."""
        if self.measure.statistic is None or not self.work.is_square:
            return None
        found = self._load(StoredMatrix(self.folder, BoundMeasure("nearest"), self.work).path)
        return found[0] if found else None

    def _reduce(self, table: Matrix, first: int, stop: int) -> Matrix:
        offsets = self.work.bags.offsets[first : stop + 1]
        return self.measure.module.reduce_table(table, offsets, self.measure.statistic)
