"""The form into which every reader puts its file: columns with a row per instance."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Any
from unicodedata import normalize

import numpy as np
from numpy.typing import NDArray

from bagspace.io._request import ReadError, quoted

TEXT = np.dtypes.StringDType()
STORED = " "
# Python's strings cost four times what NumPy's do, so few are alive at a time.
_CELLS_PER_BLOCK = 500_000

Row = tuple[int, list[str]]  # Its number in the file, and its cells.


@dataclass
class Table:
    """Columns of text or numbers, and whatever their format says about them.

    Attributes
    ----------
    column : callable
        Gives a column by position, as `TEXT` or as numbers with NaN for an empty cell.
    row_name : callable
        Tells a user where a row is: its file, and its number there.
    named : bool
        False if the file has no header, so that `names` are "1", "2", ...
    roles : dict
        The columns that the format itself reserves for a role. Others are found by name.
    matrix : array or sparse matrix
        The features, where the format keeps them apart. `matrix_names` and `coords` go with it.
    positive : str
        The format's word for a positive instance, if it has one.
    typed : bool
        The file is a sheet: a cell that starts with `STORED` held a number, not typed text.
    """

    path: Path
    names: list[str]
    n_rows: int
    column: Callable[[int], NDArray[Any]]
    row_name: Callable[[int], str]
    named: bool = True
    roles: dict[str, list[int]] = field(default_factory=dict)
    matrix: Any = None
    matrix_names: list[str] | None = None
    coords: NDArray[Any] | None = None
    positive: str | None = None
    typed: bool = False
    delimiter: str | None = None
    sheet: str | None = None

    def text(self, index: int) -> NDArray[Any]:
        """A column as text without surrounding space; whole numbers have no decimals."""
        values = self.column(index)
        if values.dtype.kind == "f":
            return np.array([number_text(value) for value in values.tolist()], dtype=TEXT)
        return np.strings.strip(values.astype(TEXT, copy=False))

    def cell_name(self, row: int, index: int) -> str:
        return f"{self.row_name(int(row))}, column {quoted(self.names[index])}"

    def error(self, message: str) -> ReadError:
        return ReadError(f"{self.path}: {message}")


def number_text(value: float) -> str:
    if value != value:
        return ""
    return str(int(value)) if value.is_integer() and abs(value) < 1e16 else repr(value)


def unify(texts: list[str]) -> list[str]:
    """Spell alike the texts that differ only in how an accent is encoded, as the first does."""
    first: dict[str, str] = {}
    spelling = {
        text: first.setdefault(normalize("NFC", text), text) for text in dict.fromkeys(texts)
    }
    return [spelling[text] for text in texts]


def positions(count: int) -> list[str]:
    """The names of columns that have none."""
    return [str(number) for number in range(1, count + 1)]


def from_rows(path: Path, names: list[str], rows: Iterable[Row], **facts: Any) -> Table:
    """Collect rows that all have a cell for each name."""
    blocks, numbers, stream = [], [], iter(rows)
    while block := list(islice(stream, max(64, _CELLS_PER_BLOCK // len(names)))):
        numbers.append(np.array([number for number, _ in block]))
        blocks.append(np.array([cells for _, cells in block], dtype=TEXT))
    if not blocks:
        raise ReadError(f"{path}: has no rows of data")
    lines = np.concatenate(numbers)
    return Table(
        path,
        names,
        len(lines),
        lambda index: np.concatenate([block[:, index] for block in blocks]),
        lambda row: f"{path}, row {lines[row]}",
        **facts,
    )


def from_matrix(
    path: Path, matrix: Any, by_role: Mapping[str, Sequence[Any] | NDArray[Any]], **facts: Any
) -> Table:
    """Put a matrix of features beside a column for each role, such as "bag" and "label"."""
    columns = [
        np.array(values, dtype=TEXT) if isinstance(values, list) else np.asarray(values)
        for values in by_role.values()
    ]
    n_rows = matrix.shape[0]
    for role, values in zip(by_role, columns, strict=True):
        if values.shape != (n_rows,):
            raise ReadError(f"{path}: has {values.size} {role} entries for {n_rows} instances")
    facts.setdefault("row_name", lambda row: f"{path}, row {row + 1}")
    roles = {role: [index] for index, role in enumerate(by_role)}
    return Table(
        path, list(by_role), n_rows, columns.__getitem__, roles=roles, matrix=matrix, **facts
    )
