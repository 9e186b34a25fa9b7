"""Numbers as people write them: decimal commas, thousands marks, words for a missing value."""

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from pyarrow import compute

from bagspace.io.errors import ReadError, quoted
from bagspace.io.input_table import STORED, Column, InputTable
from bagspace.io.options import ReadOptions
from bagspace.utils.messages import option

_FAILED = {"#n/a", "#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!"}  # Formulas.
MISSING = frozenset({"", "?", "na", "n/a", "<na>", "nan", "null", *_FAILED})
TRUTH = {"true": True, "false": False}
_OTHER = {".": ",", ",": "."}
_SIGNS = str.maketrans("−–－＋．，\xa0\u202f\u2009’", "---+.,   '")
_NUMBER = {
    mark: re.compile(
        rf"[+-]?((\d+|[1-9]\d{{0,2}}([{other} ']\d{{3}})+)([{mark}]\d*)?|[{mark}]\d+)(e[+-]?\d+)?",
        re.IGNORECASE,
    )
    for mark, other in _OTHER.items()
}
# 1,234 is a little over one or over a thousand.
_EITHER = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")
_AMOUNT = re.compile(
    r"[-+(<>~≤≥']?\s?[$€£¥]?\s?[-+]?(\d[\d.,]*|[.,]\d+)([de][+-]?\d+)?"
    r"(\s?[-%‰°$€£¥)*]|\s?°?[^\W\d_]{1,4}[²³23]?(/\w{1,4})?)?",
    re.IGNORECASE,
)
_DATE = re.compile(r"\d{1,4}\.\d{1,2}\.\d{1,4}")


def _tidy(cell: str) -> str:
    return cell.strip().translate(_SIGNS)


def is_number(cell: str) -> bool:
    """Whether a cell is a number under either decimal mark."""
    text = _tidy(cell)
    return any(pattern.fullmatch(text) for pattern in _NUMBER.values())


def are_numbers(cells: Iterable[str]) -> bool:
    """Whether every cell that is not missing is a number."""
    return all(is_number(cell) or cell.lower() in MISSING for cell in cells)


def is_amount(cell: str) -> bool:
    """Whether a cell is meant as a quantity, even if it is no number: "12 %", "<0.5", "$3"."""
    text = _tidy(cell)
    return is_number(text) or bool(_AMOUNT.fullmatch(text) and not _DATE.fullmatch(text))


@dataclass(frozen=True)
class Notation:
    """How a table writes its numbers.

    Attributes
    ----------
    mark : str
        The decimal mark, "." or ",".
    grouped : bool
        The other mark is known to separate thousands.
    seen : str
        The cell that showed the decimal mark, for a message.
    """

    table: InputTable
    mark: str
    grouped: bool = False
    seen: str = ""

    def parse(self, index: int) -> NDArray[Any]:
        """A column as floats, with NaN for each cell that is no number."""
        cells = self.table.columns[index]
        if isinstance(cells, np.ndarray):
            return cells if cells.dtype == np.float32 else cells.astype(np.float64)
        # Among decimal commas a point groups digits, which Arrow cannot read.
        if self.mark == "." or not len(rows_with(cells, "[.]")):
            pointed = cells if self.mark == "." else compute.replace_substring(cells, ",", ".")
            with suppress(pa.ArrowInvalid):
                return np.asarray(compute.ascii_trim_whitespace(pointed).cast(pa.float64()))
        texts = cells.to_pylist()
        values = {cell: self._value(cell) for cell in dict.fromkeys(texts)}
        words = {cell: cell.strip().lower() for cell in values}
        if all(word in TRUTH or word in MISSING for word in words.values()):
            values = {cell: TRUTH.get(word, np.nan) for cell, word in words.items()}
        self._refuse_doubt(index, texts, [cell for cell in values if values[cell] == values[cell]])
        return np.array([values[cell] for cell in texts], dtype=np.float64)

    def matrix(self, indices: Sequence[int], kind: str) -> NDArray[Any]:
        """Columns in which every cell must be a finite number, which an error calls `kind`."""
        values = np.column_stack([self.parse(index) for index in indices])
        if len(bad := np.argwhere(~np.isfinite(values))):
            row, index = bad[0, 0], indices[bad[0, 1]]
            cell, where = self.table.text(index)[row], self.table.cell_name(row, index)
            raise ReadError(f"{where}: {quoted(cell)} is not {kind}{self.hint(cell)}")
        return values

    def _is_stored(self, cell: str) -> bool:
        return self.table.sheet is not None and cell.startswith(STORED)

    def _value(self, cell: str) -> float:
        if self._is_stored(cell):
            return float(cell)
        if not _NUMBER[self.mark].fullmatch(text := _tidy(cell)):
            return np.nan
        return float(re.sub(f"[{_OTHER[self.mark]} ']", "", text).replace(",", "."))

    def _refuse_doubt(self, index: int, cells: list[str], numbers: list[str]) -> None:
        """Refuse 1.234 among decimal commas, unless another number shows that it means 1234."""
        if self.grouped:
            return
        grouped = [c for c in numbers if _OTHER[self.mark] in c and not self._is_stored(c)]
        if grouped and all(_EITHER.fullmatch(_tidy(cell)) for cell in grouped):
            raise _ambiguous(self.table, cells.index(grouped[0]), index)

    def hint(self, cell: str) -> str:
        """For a message, why a cell that looks like a number is not one in this table."""
        if not is_number(cell):
            return ""
        return f" with the decimal mark {self.mark!r}" + (
            f", as in {self.seen}" if self.seen else ""
        )


def rows_with(cells: Column, pattern: str) -> NDArray[np.intp]:
    """The rows of a column of text in which a regular expression is found."""
    return np.flatnonzero(compute.match_substring_regex(cells, pattern))


def _ambiguous(table: InputTable, row: int, index: int) -> ReadError:
    marks = option("decimal", ".") + " or " + option("decimal", ",")
    return ReadError(
        f"{table.cell_name(row, index)}: {quoted(table.text(index)[row])} may have a decimal mark "
        "or a thousands mark. Say which is the decimal mark with " + marks
    )


def find_notation(table: InputTable, columns: Iterable[int], options: ReadOptions) -> Notation:
    """Take the decimal mark from the option, or from the first number that leaves no doubt."""
    if options.decimal:
        return Notation(table, options.decimal, grouped=True)
    doubts: dict[str, tuple[int, int]] = {}
    among_whole = among_hundreds = False
    for index in columns:
        if isinstance(cells := table.columns[index], np.ndarray):
            continue
        marked = rows_with(cells, "[.,]" if table.sheet is None else f"^([^{STORED}].*)?[.,]")
        unsure = False
        for row in marked.tolist():
            text = _tidy(cells[row].as_py())
            if _EITHER.fullmatch(text):
                unsure = True
                doubts.setdefault(text[-4], (row, index))
                among_whole = among_whole or len(marked) < len(cells)
            elif marks := [mark for mark, form in _NUMBER.items() if form.fullmatch(text)]:
                seen = f"{quoted(text)} in column {quoted(table.names[index])}"
                return Notation(table, marks[0], _OTHER[marks[0]] in text, seen)
        # Beside a bare 455, the point of 2.877 may well mark thousands.
        among_hundreds |= unsure and len(rows_with(cells, r"^ ?[1-9]\d\d$")) > 0
    trained = options.found_in_training
    if doubts and "decimal" in trained and trained["delimiter"] == table.delimiter:
        return Notation(table, trained["decimal"], grouped=trained["grouped"])
    # Semicolons are what spreadsheets write where the comma is the decimal mark.
    if not doubts or (list(doubts) == ["."] and table.delimiter != ";" and not among_hundreds):
        return Notation(table, ".")
    mark, (row, index) = max(doubts.items(), key=lambda doubt: doubt[0] == ",")
    if len(doubts) > 1 or table.delimiter != ";" or (among_whole and mark == "."):
        raise _ambiguous(table, row, index)
    options.notice(
        f"{table.cell_name(row, index)}: the {mark!r} in {quoted(table.text(index)[row])} is read "
        "as the decimal mark. If it marks thousands, give " + option("decimal", _OTHER[mark])
    )
    return Notation(table, mark)
