"""A matrix whose rows stay in the files that they came in, such as one file for each slide."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from bagspace.bags.rows import Lazy, by_blocks, widened
from bagspace.bags.summary import Summary

# Takes a file and some of its rows in rising order, or None for all, and returns their values.
Reader = Callable[[Path, NDArray[np.int64] | None], NDArray[Any]]

# A file is read whole if more than one of so many rows is wanted.
_SCATTERED = 16


def state_of(path: Path) -> tuple[int, int, int]:
    """A file's size and times. The time of its last change is one that no program can set back."""
    status = path.stat()
    return status.st_size, status.st_mtime_ns, status.st_ctime_ns


@dataclass(eq=False)
class BagFile:
    """A file with a matrix of instances, and the `summary` of what it held in this `state`.

    If its size or times have changed since, `read` compares its values with the summary, and raises
    ValueError if they differ.
    """

    path: Path
    reader: Reader
    dtype: np.dtype[Any]
    state: tuple[int, ...]
    summary: Summary

    @classmethod
    def survey(cls, path: Path, reader: Reader, dtype: np.dtype[Any]) -> Self:
        """Read the file, as values of this type, and summarise it."""
        state, values = state_of(path), reader(path, None).astype(dtype, copy=False)
        if not len(values):
            raise _changed(path)
        return cls(path.absolute(), reader, dtype, state, Summary.of(values))

    def __len__(self) -> int:
        return len(self.summary.order)

    def read(self, rows: NDArray[np.int64] | None = None) -> NDArray[Any]:
        if self._state() != self.state:
            again = self.survey(self.path, self.reader, self.dtype)
            if again.summary.checksum != self.summary.checksum:
                raise _changed(self.path)
            self.state = again.state
        values = self.reader(self.path, rows).astype(self.dtype, copy=False)
        if self._state() != self.state:
            raise _changed(self.path)
        return values

    def _state(self) -> tuple[int, ...]:
        try:
            return state_of(self.path)
        except FileNotFoundError:
            raise _changed(self.path, "was moved or deleted") from None


def _changed(path: Path, how: str = "has changed") -> ValueError:
    return ValueError(
        f"{path} {how} since its folder was read. Large bags stay in their files, so read the "
        "folder again, or run the command again"
    )


@lru_cache(maxsize=2)
def _whole(file: BagFile) -> NDArray[Any]:
    """The last files stay in memory, since their rows are often asked for a block at a time."""
    values = file.read()
    values.flags.writeable = False
    return values


@dataclass(frozen=True, eq=False)
class FileRows(Lazy):
    """The rows of some files, one after another. Indexing reads them, and float16 as float32."""

    files: Sequence[BagFile]

    @cached_property
    def offsets(self) -> NDArray[np.int64]:
        """The row at which each file starts, and the number of rows."""
        return np.cumsum([0, *map(len, self.files)])

    @property
    def shape(self) -> tuple[int, int]:
        return int(self.offsets[-1]), len(self.files[0].summary.low)

    @property
    def dtype(self) -> np.dtype[Any]:
        return np.promote_types(self.files[0].dtype, np.float32)

    def __getitem__(self, key: Any) -> NDArray[Any]:
        rows, columns = key if isinstance(key, tuple) else (key, slice(None))
        if isinstance(rows, int | np.integer):
            return self[[rows], columns][0]
        if isinstance(rows, slice) and rows.step in (None, 1):
            parts = [widened(part[:, columns]) for part in self._run(*rows.indices(len(self))[:2])]
            places = None
        else:
            wanted, places = np.unique(self._numbers(rows), return_inverse=True)
            parts = [widened(part[:, columns]) for part in self._scattered(wanted)]
        parts = parts or [np.empty((0, self.shape[1]), self.dtype)[:, columns]]
        values = parts[0] if len(parts) == 1 else np.concatenate(parts)
        return values if places is None else values[places]

    def as_stored(self, start: int, stop: int) -> NDArray[Any]:
        """A run of rows that stay float16 if their files are."""
        parts = list(self._run(start, stop))
        return parts[0] if len(parts) == 1 else np.concatenate(parts)

    def _numbers(self, rows: Any) -> NDArray[np.int64]:
        if isinstance(rows, slice):
            return np.arange(*rows.indices(len(self)))
        if (given := np.asarray(rows)).dtype == bool:
            return np.arange(len(self))[given]
        if len(given) and not -len(self) <= given.min() <= given.max() < len(self):
            raise IndexError(f"There are only {len(self)} rows")
        return given.astype(np.int64) % len(self)

    def _run(self, start: int, stop: int) -> Iterator[NDArray[Any]]:
        first = np.searchsorted(self.offsets, start, side="right") - 1
        for index in range(first, np.searchsorted(self.offsets, stop)) if start < stop else ():
            before = self.offsets[index]
            yield _whole(self.files[index])[max(start - before, 0) : stop - before]

    def _scattered(self, rows: NDArray[np.int64]) -> Iterator[NDArray[Any]]:
        ends = np.searchsorted(rows, self.offsets)
        for index in np.flatnonzero(np.diff(ends)).tolist():
            file, own = self.files[index], rows[ends[index] : ends[index + 1]] - self.offsets[index]
            yield _whole(file)[own] if _SCATTERED * len(own) > len(file) else file.read(own)

    def min(self, axis: int | None = None) -> Any:
        """The least of all values or, with `axis=0`, of each column. No file is read."""
        return np.min([file.summary.low for file in self.files], axis=axis)

    def max(self, axis: int | None = None) -> Any:
        """As `min`."""
        return np.max([file.summary.high for file in self.files], axis=axis)

    def files_of(self, starts: Any, stops: Any) -> list[Sequence[BagFile]] | None:
        """The files that make up each run of rows, or None if a run does not hold whole files."""
        bounds = np.array([starts, stops])
        places = np.searchsorted(self.offsets, bounds)
        if not np.array_equal(self.offsets[places], bounds):
            return None
        return [self.files[first:end] for first, end in places.T.tolist()]

    def runs(self, starts: Any, stops: Any) -> Self | None:
        if not (found := self.files_of(starts, stops)):
            return None
        return type(self)([file for files in found for file in files])

    def followed_by(self, other: Any) -> Self | None:
        is_alike = isinstance(other, FileRows) and other.dtype == self.dtype
        return type(self)([*self.files, *other.files]) if is_alike else None

    def in_memory(self) -> NDArray[Any]:
        """A copy, which is mapped from the temporary folder if it is large."""
        values: NDArray[Any] = by_blocks(self, np.asarray)
        return values
