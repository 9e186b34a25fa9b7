"""The form into which every reader puts its file: columns with a row per instance."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import Path
from typing import Any, Literal, TypeAlias

import numpy as np
import pyarrow as pa
from numpy.typing import ArrayLike, NDArray
from pyarrow import types

from bagspace.bags.gaps import Gaps
from bagspace.bags.rows import take_rows
from bagspace.io.errors import NoRowsError, ReadError, listed, quoted

TEXT = pa.large_string()
# In a sheet, a cell that starts with this mark held a number, and not text that was typed.
STORED = " "
# Python's strings cost several times what Arrow's do, so few are alive at a time.
_CELLS_PER_BLOCK = 500_000
# This many rows are enough to show what kind of column it is.
GLANCE = 1000
# The annotation that says on which slide an instance's coordinates lie, if its bag has several.
SLIDE = "slide"

Row = tuple[int, list[str]]  # Its number in the file, and its cells.
Column: TypeAlias = Any  # An Arrow array of `TEXT`, or NumPy's numbers with NaN for an empty cell.
Role = Literal[
    "bag",
    "label",
    "time",
    "event",
    "censored",
    "covariates",
    "group",
    "merge_by",
    "splits",
    "instance",
    "instance_label",
    "coords",
    "axes",
    "features",
    "ignored",
]
Roles = dict[Role, list[int]]  # The positions of each role's columns.


@dataclass
class InputTable:
    """Columns of text or numbers, and whatever their format says about them.

    Attributes
    ----------
    row_name : callable
        Returns a row's file and its number there, for a message.
    named : bool
        False if the file has no header, so that `names` are "1", "2", ...
    starts_numbered : bool
        The file's first row counts from 0, as pandas heads columns without names.
    roles : dict
        The columns that the format itself reserves for a role. Others are found by name.
    matrix : array or sparse matrix
        The features, where the format keeps them apart. `matrix_names`, `coords` and `gaps` go with
        it, and so do the `annotations` and `instance_ids` of a table that `load` returns.
    is_selected : bool
        The reader has applied `features` and `ignore` itself, as it must for FCS channels.
    positive : str
        The format's word for a positive instance, if it has one.
    remarks : dict
        For each column that the reader made up, a notice to give if the column is used. Such a
        column is never a feature.
    nominal : set
        The columns that the format declares to hold categories, even if those look like numbers.
    load : callable
        It replaces `matrix` where each row is a file. Given some rows, it returns each one's number
        of instances and a table of those instances. So no unwanted file is opened.
    """

    path: Path
    names: list[str]
    columns: list[Column]
    row_name: Callable[[int], str]
    named: bool = True
    roles: Roles = field(default_factory=dict)
    matrix: Any = None
    matrix_names: list[str] | None = None
    coords: NDArray[Any] | None = None
    gaps: Gaps | None = None
    annotations: dict[str, NDArray[Any]] = field(default_factory=dict)
    instance_ids: list[str] | None = None
    is_selected: bool = False
    positive: str | None = None
    delimiter: str | None = None
    sheet: str | None = None
    starts_numbered: bool = False
    remarks: dict[int, str] = field(default_factory=dict)
    nominal: set[int] = field(default_factory=set)
    load: "Callable[[NDArray[np.int64]], tuple[NDArray[np.int64], InputTable]] | None" = None

    def __len__(self) -> int:
        return len(self.columns[0])

    @property
    def has_matrix(self) -> bool:
        return self.matrix is not None or self.load is not None

    @property
    def is_folder(self) -> bool:
        """Whether each bag is a file. A .zarr store is a directory that holds one table."""
        return self.path.is_dir() and self.path.suffix.lower() != ".zarr"

    def take(self, rows: NDArray[np.int64]) -> "InputTable":
        """Return some of the rows. Messages still give their numbers in the file."""
        return replace(
            self,
            columns=[column.take(rows) for column in self.columns],
            row_name=lambda row: self.row_name(int(rows[row])),
            matrix=None if self.matrix is None else take_rows(self.matrix, rows),
            coords=None if self.coords is None else self.coords[rows],
        )

    def repeated(self, rows: NDArray[np.int64], times: NDArray[np.int64]) -> "InputTable":
        """Repeat each of some rows `times`. Text is not copied, since there may be millions."""
        each = np.repeat(downcast(rows), times)
        indices = pa.array(each)
        columns = [
            pa.DictionaryArray.from_arrays(indices, own) if isinstance(own, pa.Array) else own[each]
            for own in self.columns
        ]
        return replace(self, columns=columns, row_name=lambda row: self.row_name(int(each[row])))

    def text(self, index: int, n_rows: int | None = None) -> list[str]:
        """A column's cells, or its first `n_rows`, as stripped text. Whole numbers have no .0."""
        return [cell_text(value) for value in np.asarray(self.columns[index][:n_rows]).tolist()]

    def add_column(self, name: str, values: ArrayLike, role: Role | None = None) -> int:
        """Add a column of numbers, or of text as objects, and return its position."""
        self.names, self.columns = [*self.names, name], [*self.columns, as_column(values)]
        index = len(self.names) - 1
        if role:
            self.roles = self.roles | {role: [index]}
        return index

    def column_name(self, index: int) -> str:
        """The file and a column's name, for a message."""
        return f"{self.path}, column {quoted(self.names[index])}"

    def cell_name(self, row: int, index: int) -> str:
        """The file, a row's number and a column's name, for a message."""
        return f"{self.row_name(int(row))}, column {quoted(self.names[index])}"

    def listed(self, indices: Iterable[int], most: int = 10) -> str:
        """The names of some columns, for a message."""
        return listed([self.names[index] for index in indices], most)

    def error(self, predicate: str) -> ReadError:
        """An error that starts with the file as its subject, as in "a.csv has no header"."""
        return ReadError(f"{self.path} " + predicate)

    def repeated_name(self, name: str) -> ReadError:
        return self.error(f"has several columns named {quoted(name)}. Rename all but one of them")


def downcast(numbers: NDArray[Any]) -> NDArray[Any]:
    """Cast indices to the smallest type that holds them, before they are repeated per instance."""
    return numbers.astype(np.min_scalar_type(numbers.max()))


def cell_text(value: object) -> str:
    if not isinstance(value, float):
        return str(value).strip()
    if value != value:
        return ""
    return str(int(value)) if value.is_integer() and abs(value) < 1e16 else repr(value)


def column_numbers(count: int) -> list[str]:
    """The names of columns that have none."""
    return [str(number) for number in range(1, count + 1)]


def row_names_in_parts(
    offsets: NDArray[Any], name: Callable[[int, int], str]
) -> Callable[[int], str]:
    """Return a `row_name` for stacked files. `name` takes a file's index and a row within it."""

    def row_name(row: int) -> str:
        part = int(np.searchsorted(offsets, row, side="right")) - 1
        return name(part, row - int(offsets[part]))

    return row_name


def to_columns(rows: Iterable[Row], width: int) -> tuple[list[int], list[Column]]:
    """Return the rows' numbers, and their cells as a column each."""
    numbers: list[int] = []
    chunks: list[list[Column]] = [[] for _ in range(width)]
    stream = iter(rows)
    while block := list(islice(stream, max(64, _CELLS_PER_BLOCK // width))):
        numbers += [number for number, _ in block]
        by_column = zip(*(cells for _, cells in block), strict=True)
        for column, cells in zip(chunks, by_column, strict=True):
            column.append(pa.array(cells, TEXT))
    return numbers, [pa.chunked_array(column, TEXT) for column in chunks]


def from_columns(
    path: Path, names: list[str], numbers: ArrayLike, columns: list[Column]
) -> InputTable:
    """Make a table of columns. `numbers` has each row's number in the file."""
    if not len(lines := np.asarray(numbers)):
        raise NoRowsError(f"{path} has no rows of data")
    return InputTable(path, names, columns, lambda row: f"{path}, row {lines[row]}")


def from_rows(path: Path, names: list[str], rows: Iterable[Row]) -> InputTable:
    """Collect rows that all have a cell for each name."""
    return from_columns(path, names, *to_columns(rows, len(names)))


def as_column(values: Any) -> Column:
    """Convert a list of texts, or an array of objects, to Arrow's text. Numbers are unchanged."""
    return pa.array(values, TEXT) if isinstance(values, list) or values.dtype == object else values


def from_matrix(path: Path, matrix: Any, by_role: Mapping[Role, NDArray[Any]]) -> InputTable:
    """Put a matrix of features beside a column for each role."""
    n_rows = matrix.shape[0]
    for role, values in by_role.items():
        if values.shape != (n_rows,):
            raise ReadError(
                f"{path} has {values.size} {role} entries for {n_rows} instances, but needs one "
                "for each"
            )
    columns = [as_column(values) for values in by_role.values()]
    matrix = matrix if isinstance(matrix, np.ndarray) else matrix.tocsr()
    roles = {role: [index] for index, role in enumerate(by_role)}
    return InputTable(
        path, [*by_role], columns, lambda row: f"{path}, row {row + 1}", roles=roles, matrix=matrix
    )


def as_values(column: pa.ChunkedArray) -> Column:
    """Convert a column of Parquet or AnnData. Numbers stay numbers, and the rest becomes text."""
    if types.is_dictionary(column.type):
        column = column.cast(column.type.value_type)
    if types.is_decimal(column.type):
        column = column.cast("float64")
    kind = column.type
    is_exact = (types.is_integer(kind) or types.is_boolean(kind)) and not column.null_count
    if is_exact or types.is_floating(kind):
        values = column.to_numpy()
        return values.astype(np.float32) if values.dtype == np.float16 else values
    if types.is_string(kind) or types.is_large_string(kind):
        return column.cast(TEXT).fill_null("")
    texts = (v.decode(errors="replace") if isinstance(v, bytes) else v for v in column.to_pylist())
    return pa.array(["" if text is None else str(text) for text in texts], TEXT)
