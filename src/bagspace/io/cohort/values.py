"""Reading the cells of a column as labels, groups or numbers, and recognising missing values."""

import math
import re
from collections import Counter
from dataclasses import replace
from typing import Any

import numpy as np

from bagspace.io.cohort.bag_table import BagColumn, Place
from bagspace.io.columns.names import listed_names
from bagspace.io.columns.numbers import MISSING, TRUTH, find_notation, is_number
from bagspace.io.errors import ReadError, listed, quoted
from bagspace.io.ids import plain_key, unify
from bagspace.io.input_table import InputTable, Role
from bagspace.io.options import ReadOptions

_NO_LABEL = MISSING | {"inf", "-inf"}
_IN_WORDS = re.compile(
    r"not[ _](available|applicable|reported|evaluated|specified)|missing", re.IGNORECASE
)
# Dashes or dots, a remark in square brackets, or words that say so.
_MARK = re.compile(rf"'?[-–—.]+|\[[a-z ]{{4,}}\]|{_IN_WORDS.pattern}", re.IGNORECASE)
# What pasted text brings along: terminal colours, HTML, a sentence's full stop, spaces of no width,
# and a workbook's codes for a tab or a line break.
_MARKUP = re.compile(r"\x1b\[[\d;]*m|</?[a-z]+>|&nbsp;|(?<=\w)\.$|[\u200b\ufeff]|_x000[9AD]_")
# These say that the label is not known. "none" is not among them, as it is often a grade.
_DOUBTFUL = ("unknown", "unk", "nd", "n.d.", "not done", "indeterminate", "equivocal", "pending")
FLAGS = {
    **dict.fromkeys(("1", "true", "yes", "y", "positive", "pos", "present"), 1),
    **dict.fromkeys(("0", "false", "no", "n", "negative", "neg", "absent"), 0),
}


def is_missing(cell: str, *, doubtful: bool = False) -> bool:
    """Whether a cell stands for a missing value. With `doubtful`, so do words like "unknown"."""
    word = cell.lower()
    return word in _NO_LABEL or bool(_MARK.fullmatch(cell)) or (doubtful and word in _DOUBTFUL)


def _marks(cells: set[str], options: ReadOptions, *, doubtful: bool) -> set[str]:
    """The cells that stand for a missing value, such as NA, '-- and [Not Available]."""
    found = {cell for cell in cells if is_missing(cell, doubtful=doubtful)}
    if any("+" in cell for cell in cells):  # Among + and ++, a dash is a grade.
        found -= {"-", "--"}
    if len(cells - found) < 2:  # Beside one class, these are the other.
        found -= {"-", "missing"}
    if found == cells:  # If every cell is in brackets, as [high] and [poor] are, they are classes.
        found = {cell for cell in found if not cell.startswith("[") or _IN_WORDS.search(cell)}
    return found - ({part.strip() for part in listed_names(options.classes)} - {""})


def read_values(
    table: InputTable, index: int, options: ReadOptions, noun: str = "label"
) -> list[Any]:
    """Read each cell as a whole number, a number, a truth value or text, or None if it is missing.

    Notices call each cell a `noun`.
    """
    cells = unify(table.text(index))
    # A covariate may be of an unknown category, and `classes` leaves out what it does not name.
    may_be_unknown = noun == "value" or (noun == "label" and bool(options.classes))
    missing = _marks(set(cells), options, doubtful=not may_be_unknown)
    counts = Counter(cell for cell in cells if cell not in missing)
    values: dict[str, Any]
    if all(cell.lower() in TRUTH for cell in counts):
        values = {cell: TRUTH[cell.lower()] for cell in counts}
    elif all(re.fullmatch(r"[+-]?(0|[1-9][0-9]{0,17})", cell) for cell in counts):
        values = {cell: int(cell) for cell in counts}
    elif not (values := _as_numbers(table, index, cells, counts, options)):
        values = _as_words(table, index, counts, options, noun)
    return [values.get(cell) for cell in cells]


def _as_numbers(
    table: InputTable, index: int, cells: list[str], counts: Counter[str], options: ReadOptions
) -> dict[str, Any]:
    # Codes such as 01 and 007 are names.
    if not all(is_number(cell) and not re.fullmatch(r"0\d+|\d{16,}", cell) for cell in counts):
        return {}
    notation = find_notation(table, [index], options)
    parsed = notation.parse(index).tolist()
    values = {cell: value for cell, value in zip(cells, parsed, strict=True) if cell in counts}
    if odd := next((cell for cell, value in values.items() if math.isnan(value)), None):
        raise ReadError(
            f"{table.cell_name(cells.index(odd), index)}: {quoted(odd)} is not a number"
            f"{notation.hint(odd)}. Write all of the column's numbers with one decimal mark"
        )
    if not np.isfinite(list(values.values())).all():
        return {}
    whole = all(value.is_integer() and abs(value) < 1e15 for value in values.values())
    return {cell: int(value) if whole else value for cell, value in values.items()}


def without_markup(word: str) -> str:
    return _MARKUP.sub("", word.strip("*") if word[:2] == "**" else word).strip() or word


def _as_words(
    table: InputTable, index: int, counts: Counter[str], options: ReadOptions, noun: str
) -> dict[str, Any]:
    """Unify words that differ in case, spacing or markup. Single letters keep their case."""
    usual: dict[str, str] = {}
    values = {}
    for word, _ in counts.most_common():
        bare = without_markup(word)
        values[word] = usual.setdefault(plain_key(bare) if len(bare) > 1 else bare, word)
    where = table.column_name(index)
    for word, spelling in values.items():
        if word != spelling:
            options.notice(f"In {where}, the {noun} {quoted(word)} is read as {quoted(spelling)}")
    if 0 < len(words := [word for word in counts if not is_number(word)]) < len(counts):
        options.notice(
            f"In {where}, the {noun}s are numbers and also {listed(words)}, so all of them are "
            "read as text"
        )
    return values


def read_keys(place: Place, role: Role, what: str) -> BagColumn:
    """Read each bag's group, fold or value to merge by, as text. Errors call it `what`.

    NA may be the name of a group, since it does no harm to keep such bags together.
    """
    cells = place.part.cells(place.index, is_key=True)
    blanks = {""} if role == "group" else {*MISSING, *_DOUBTFUL}
    missing = {cell for cell in set(cells) if cell.lower() in blanks or _MARK.fullmatch(cell)}
    return place.per_bag([None if cell in missing else cell for cell in cells], what)


def read_quantities(place: Place, options: ReadOptions, noun: str) -> BagColumn:
    """Read a column that must hold a number for each bag, such as its time."""
    cells = read_values(place.table, place.index, replace(options, notices=[]), noun)
    if any(isinstance(cell, str) for cell in cells):
        parsed = parse_numbers(place.table, place.index, options)
        numbers = [None if cell is None else n for cell, n in zip(cells, parsed, strict=True)]
        cells = finite_numbers(place, numbers, options, "is not a number")
    return place.per_bag(cells, noun)


def parse_numbers(table: InputTable, index: int, options: ReadOptions) -> list[Any]:
    """Parse a column under its own decimal mark, with NaN for each cell that is not a number."""
    return list(find_notation(table, [index], options).parse(index).tolist())


def finite_numbers(
    place: Place, numbers: list[float | None], options: ReadOptions, complaint: str
) -> list[float | None]:
    """Refuse NaN and infinity in the rows of the kept bags. In other rows they become None."""
    place.refuse_cells(numbers, options, lambda number: not math.isfinite(number), complaint)
    return [number if number is not None and math.isfinite(number) else None for number in numbers]


def notice_remark(place: Place, options: ReadOptions) -> None:
    """If the reader made up this column, say how, now that it is used."""
    if remark := place.table.remarks.get(place.index):
        options.notice(f"In {place.table.path}, {remark}")
