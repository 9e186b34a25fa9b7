"""Dense matrices that are too large to copy: mapped from a file, and read a few rows at a time."""

import math
import mmap
import sys
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from bagspace.utils.machine import require_disk, require_memory

# The most values that are held in memory, and copied for a slice or a scaling.
SMALL = 2**24
_BLOCK = 2**18


def is_large(shape: tuple[int, ...]) -> bool:
    return len(shape) == 2 and math.prod(shape) > SMALL


class Lazy:
    """Stands in for a dense matrix: it has its `shape` and `dtype`, and indexing reads its rows."""

    ndim = 2

    @property
    def shape(self) -> tuple[int, int]:
        raise NotImplementedError

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    def __len__(self) -> int:
        return self.shape[0]

    def runs(self, starts: Any, stops: Any) -> "Lazy | None":
        """These runs of rows, if they can stand in for a matrix without a list of the rows."""
        return None

    def followed_by(self, other: Any) -> "Lazy | None":
        """These rows and then another matrix's, if they can stand in for one matrix."""
        return None

    def in_memory(self) -> NDArray[Any]:
        raise NotImplementedError


@dataclass(frozen=True, eq=False)
class LazyRows(Lazy):
    """Some `rows` of a matrix, or all, less `mean` and over `scale`. Indexing reads them."""

    source: Any
    rows: NDArray[np.int64] | None = None
    mean: Any = 0.0
    scale: NDArray[Any] | None = None

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.source if self.rows is None else self.rows), self.source.shape[1]

    @property
    def dtype(self) -> np.dtype[Any]:
        return np.dtype(self.source.dtype)

    def __getitem__(self, key: Any) -> NDArray[Any]:
        if isinstance(key, tuple):
            return self[key[0]][..., key[1]]
        values = self.source[key if self.rows is None else _as_run(self.rows[key])]
        if self.scale is None:
            return values
        scaled = np.empty_like(values, order="C")
        for part in row_blocks(values) if values.ndim == 2 else [slice(None)]:
            scaled[part] = (values[part] - self.mean) / self.scale
        return scaled

    def in_memory(self) -> NDArray[Any]:
        require_memory(
            self.size * self.dtype.itemsize,
            "A copy of these instances",
            "Use a method that takes `landmarks`, or fewer instances per bag.",
        )
        return _filled(np.empty(self.shape, self.dtype), self, np.asarray)


def is_dense(matrix: Any) -> bool:
    return isinstance(matrix, np.ndarray | Lazy)


def densified(matrix: Any) -> NDArray[Any]:
    """An array as it is, and a sparse matrix as an array."""
    return matrix if isinstance(matrix, np.ndarray) else matrix.toarray()


def widened(values: NDArray[Any]) -> NDArray[Any]:
    """float16 as float32, and any other array as it is."""
    if values.dtype != np.float16:
        return values
    from bagspace.bags._kernels import widen

    result = np.empty(values.shape, np.float32)
    widen(frozen(values, np.float16).reshape(-1).view(np.uint16), result.reshape(-1))
    return result


def frozen(values: ArrayLike, dtype: DTypeLike) -> NDArray[Any]:
    """A contiguous read-only view: Numba compiles anew for each mix of array flags."""
    view = np.ascontiguousarray(values, dtype=dtype).view()
    view.flags.writeable = False
    return view


def all_finite(values: Any) -> bool:
    """The extremes show NaN and infinity without a temporary of the data's size."""
    return not values.size or bool(np.isfinite([values.min(), values.max()]).all())


def row_blocks(matrix: Any, size: int = _BLOCK) -> Iterator[slice]:
    """Slices of rows that hold at most `size` values, or one longer row."""
    step = max(1, size // matrix.shape[1])
    return (slice(start, start + step) for start in range(0, matrix.shape[0], step))


def bag_blocks(
    offsets: NDArray[np.int64], max_rows: int, max_bags: int = sys.maxsize
) -> Iterator[slice]:
    """Slices of bags that hold at most so many rows and bags, or one larger bag."""
    first = 0
    while first < len(offsets) - 1:
        end = np.searchsorted(offsets, offsets[first] + max_rows, side="right") - 1
        stop = max(min(int(end), first + max_bags), first + 1)
        yield slice(first, stop)
        first = stop


def new_matrix(shape: tuple[int, int], dtype: Any) -> NDArray[Any]:
    """Zeros. If large, they are in a file of the temporary folder, which goes when they do."""
    if not is_large(shape):
        return np.zeros(shape, dtype)
    require_disk(
        tempfile.gettempdir(),
        size := math.prod(shape) * np.dtype(dtype).itemsize,
        f"A table of {shape[0]:,} instances",
        "Set TMPDIR to a folder with more room.",
    )
    with tempfile.TemporaryFile() as file:
        file.truncate(size)
        # joblib's workers would open an `np.memmap` by its file's name, and this file has none.
        return np.ndarray(shape, dtype, mmap.mmap(file.fileno(), size))


def by_blocks(matrix: Any, function: Callable[[Any], Any]) -> Any:
    """Apply a function of rows. Of a large dense matrix, no more than a block is in memory."""
    if not (isinstance(matrix, Lazy) or (is_dense(matrix) and is_large(matrix.shape))):
        return function(matrix)
    first = function(matrix[:1])
    return _filled(new_matrix((len(matrix), first.shape[1]), first.dtype), matrix, function)


def take_rows(matrix: Any, rows: NDArray[np.int64]) -> Any:
    """`matrix[rows]`, as a `new_matrix`. Whole files of rows stay where they are."""
    if isinstance(matrix, Lazy) and len(rows):
        ends = np.flatnonzero(np.diff(rows) != 1)
        if (kept := matrix.runs(rows[np.r_[0, ends + 1]], rows[np.r_[ends, -1]] + 1)) is not None:
            return kept
    if is_dense(matrix) and is_large((len(rows), *matrix.shape[1:])):
        return by_blocks(LazyRows(matrix, rows), np.asarray)
    return matrix[rows]


def concatenated(first: Any, second: Any) -> Any:
    """The rows of one dense matrix and then those of another, as `take_rows` gives them."""
    if isinstance(first, Lazy) and (both := first.followed_by(second)) is not None:
        return both
    dtype = np.result_type(first.dtype, second.dtype)
    out = new_matrix((len(first) + len(second), first.shape[1]), dtype)
    _filled(out[: len(first)], first, np.asarray)
    _filled(out[len(first) :], second, np.asarray)
    return out


def _filled(out: NDArray[Any], matrix: Any, function: Callable[[Any], Any]) -> NDArray[Any]:
    for part in row_blocks(matrix):
        out[part] = function(matrix[part])
    return out


def _as_run(rows: Any) -> Any:
    """Consecutive rows as a slice, which reads them without a copy."""
    is_run = rows.ndim == 1 and len(rows) and (np.diff(rows) == 1).all()
    return slice(rows[0], rows[-1] + 1) if is_run else rows
