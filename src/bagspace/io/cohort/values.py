"""Reading the cells of a column as labels, groups, times or events."""

import math
import re
from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bagspace.io.cohort.bag_table import BagTable, PerBag
from bagspace.io.columns.names import key
from bagspace.io.columns.numbers import MISSING, TRUTH, find_notation, is_number
from bagspace.io.errors import ReadError, listed, quoted
from bagspace.io.ids import plain_key
from bagspace.io.input_table import InputTable, Role, unify
from bagspace.io.options import ReadOptions
from bagspace.utils.messages import option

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


def is_missing(cell: str, *, doubtful: bool = False) -> bool:
    """Whether a cell stands for a missing value, whatever the other cells of its column hold."""
    word = cell.lower()
    return word in _NO_LABEL or bool(_MARK.fullmatch(cell)) or (doubtful and word in _DOUBTFUL)


def _marks(cells: set[str], options: ReadOptions, *, doubtful: bool) -> set[str]:
    """The cells that stand for a missing value, such as NA, '-- and [Not Available]."""
    found = {cell for cell in cells if is_missing(cell, doubtful=doubtful)}
    if any("+" in cell for cell in cells):  # Among + and ++, a dash is a grade.
        found -= {"-", "--"}
    if len(cells - found) < 2:  # Beside one class, these are the other.
        found -= {"-", "missing"}
    if found == cells:  # So are [high] and [poor], where nothing else is.
        found = {cell for cell in found if not cell.startswith("[") or _IN_WORDS.search(cell)}
    asked = {part.strip() for entry in options.classes or () for part in (entry, *entry.split(","))}
    return found - (asked - {""})


def label_values(table: InputTable, index: int, options: ReadOptions) -> list[Any]:
    """Each row's label as a whole number, number, truth value or text; None where missing."""
    return typed_values(table, index, options, "label")


def typed_values(table: InputTable, index: int, options: ReadOptions, noun: str) -> list[Any]:
    """As `label_values`, for a column whose notices call each cell a `noun`."""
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
    """Another case, spacing or markup makes no other class. Single letters keep their case."""
    usual: dict[str, str] = {}
    values = {}
    for word, _ in counts.most_common():
        bare = without_markup(word)
        values[word] = usual.setdefault(plain_key(bare) if len(bare) > 1 else bare, word)
    where = f"{table.path}, column {quoted(table.names[index])}"
    for word, spelling in values.items():
        if word != spelling:
            options.notice(f"{where}: took the {noun} {quoted(word)} for {quoted(spelling)}")
    if 0 < len(words := [word for word in counts if not is_number(word)]) < len(counts):
        options.notice(f"{where}: the {noun}s are numbers and also {listed(words)}; all are text")
    return values


def key_values(part: BagTable, index: int, role: Role) -> list[str | None]:
    """Each row's group, fold or value to merge by, as text; None where missing.

    NA may be the name of a group, since it does no harm to keep such bags together.
    """
    cells = part.cells(index, is_key=True)
    blanks = {""} if role == "group" else {*MISSING, *_DOUBTFUL}
    missing = {cell for cell in set(cells) if cell.lower() in blanks or _MARK.fullmatch(cell)}
    return [None if cell in missing else cell for cell in cells]


def _binary(table: InputTable, values: list[Any]) -> tuple[Any, Any] | None:
    """The negative and the positive value, if the labels are such a pair."""
    found = set(values) - {None}
    positive = table.positive if table.positive in found else 1
    if len(found) != 2 or positive not in found:
        return None
    low, high = sorted(found, key=lambda value: value == positive)
    return (low, high) if positive == table.positive or low in (0, -1) else None


def instance_labels(
    table: InputTable, index: int, options: ReadOptions
) -> NDArray[np.int64] | None:
    """A column of instance labels as 1, 0, and −1 for unlabelled."""
    values = label_values(table, index, options)
    if not (found := set(values) - {None}) <= {-1, 0, 1}:
        options.notice(f"{table.path}: {quoted(table.names[index])} is not 0 or 1, so is not used")
        return None
    codes = {None: -1, -1: -1 if 0 in found else 0, 0: 0, 1: 1}
    return np.array([codes[value] for value in values], dtype=np.int64)


def bag_labels(
    main: BagTable, index: int, options: ReadOptions
) -> tuple[PerBag | None, NDArray[np.int64] | None]:
    """The label of each bag and, if a binary label varies within a bag, of each row."""
    table, values = main.table, label_values(main.table, index, options)
    if all(value is None for value in values):
        options.notice(f"{table.path}: the label column {quoted(table.names[index])} is empty")
        return None, None
    first, row = main.first_values(values)
    if row is None:
        return main.spread(first), None
    if not (pair := _binary(table, values)):
        raise main.conflict(index, row, values[row], first, "label")
    options.notice(
        f"{table.path}: the label varies within bags such as {quoted(main.keys[main.codes[row]])}, "
        "so it was taken for instance labels: a bag is positive if any of its instances is"
    )
    marks = np.array([-1 if value is None else value == pair[1] for value in values], np.int64)
    for code in np.unique(main.codes[marks == 1]):
        first[code] = pair[1]
    return main.spread(first), marks


FLAGS = {
    **dict.fromkeys(("1", "true", "yes", "y", "positive", "pos", "present"), 1),
    **dict.fromkeys(("0", "false", "no", "n", "negative", "neg", "absent"), 0),
}
# These say which it is themselves. cBioPortal writes 1:DECEASED and 0:LIVING.
_OUTCOMES = {
    **dict.fromkeys(("dead", "deceased", "died", "event"), 1),
    **dict.fromkeys(("alive", "living", "censored"), 0),
}
_CODED = re.compile(r"([01]):\D.*")
# Names of columns in which 1 means that the event did not happen, and that it did.
_NAMED_CENSORED = re.compile(
    r"(?<!not_)(?<!un)(?<!non_)censor|(^|_)(cens|cnsr|alive|living|survived|survivor)(_|$)|_free$"
)
_NAMED_EVENT = re.compile(r"event|dead|death|died|deceased|relapse|recur|progress|censored|status")


def times(part: BagTable, index: int, options: ReadOptions) -> PerBag:
    return part.per_bag(index, _numbers(part, index, options, "time"), "time")


def quantities(part: BagTable, index: int, options: ReadOptions) -> PerBag:
    return part.per_bag(index, _numbers(part, index, options, "label"), "label")


def events(part: BagTable, index: int, options: ReadOptions) -> PerBag:
    """1 where the event happened, whichever way round the column has it."""
    cells = typed_values(part.table, index, options, "event")
    flags = {cell: FLAGS.get(str(cell).lower()) for cell in set(cells) - {None}}
    words = {cell: _outcome(str(cell)) for cell in flags}
    if not options.is_event_confirmed and all(word is None for word in words.values()):
        _refuse_reversed(part, part.table.names[index], options)
    if options.censored:
        complaint = "says itself whether the event happened, so name its column with "
        complaint += option("event")
        refuse_cells(part, index, cells, options, lambda cell: words[cell] is not None, complaint)
        known = {cell: None if flag is None else 1 - flag for cell, flag in flags.items()}
    else:
        known = {cell: words[cell] if flag is None else flag for cell, flag in flags.items()}
    complaint = "is not 0 or 1, yes or no, or dead or alive. Code the column in one of those ways"
    refuse_cells(part, index, cells, options, lambda cell: known[cell] is None, complaint)
    return part.per_bag(index, [known.get(cell) for cell in cells], "event")


def _refuse_reversed(part: BagTable, name: str, options: ReadOptions) -> None:
    """Taking censoring for the event reverses every outcome, and no score would show it."""
    says_censored = bool(_NAMED_CENSORED.search(key(name)))
    says_event = not says_censored and _NAMED_EVENT.search(key(name)) and "free" not in key(name)
    if says_censored if options.event else says_event:
        given, other = ("event", "censored") if options.event else ("censored", "event")
        meanings = {"event": "the event happened", "censored": "the bag was censored"}
        raise part.table.error(
            f"by its name, 1 in the column {quoted(name)} means that {meanings[other]}. If so, "
            f"give "
            + option(other, name)
            + f". If 1 means that {meanings[given]}, confirm that with "
            + option(given, name + "=1")
        )


def _outcome(word: str) -> int | None:
    return int(coded[1]) if (coded := _CODED.fullmatch(word)) else _OUTCOMES.get(word.lower())


def flags(part: BagTable, index: int, options: ReadOptions, *, is_main: bool) -> PerBag:
    """One of several labels. In the main table, a bag has it if any of its rows does."""
    cells = typed_values(part.table, index, options, "label")
    known = FLAGS if 0 in cells else FLAGS | {"-1": 0}
    complaint = "is not 0 or 1, or yes or no, as each of several labels must be"
    refuse_cells(
        part, index, cells, options, lambda cell: str(cell).lower() not in known, complaint
    )
    values = bag_labels(part, index, options)[0] if is_main else part.per_bag(index, cells, "label")
    return {
        bag: known[str(cell).lower()]
        for bag, cell in (values or {}).items()
        if str(cell).lower() in known
    }


def _numbers(part: BagTable, index: int, options: ReadOptions, noun: str) -> list[Any]:
    """Each row's number, or None. A row that belongs to no kept bag may hold anything."""
    cells = typed_values(part.table, index, replace(options, notices=[]), noun)
    if not any(isinstance(cell, str) for cell in cells):
        return cells
    notation = find_notation(part.table, [index], options)
    parsed = notation.parse(index).tolist()
    numbers = [None if cell is None else number for cell, number in zip(cells, parsed, strict=True)]
    refuse_cells(
        part, index, numbers, options, lambda number: not math.isfinite(number), "is not a number"
    )
    return [number if number is not None and math.isfinite(number) else None for number in numbers]


def refuse_cells(
    part: BagTable,
    index: int,
    values: list[Any],
    options: ReadOptions,
    is_bad: Callable[[Any], bool],
    complaint: str,
) -> None:
    """Name the first bad cell among the rows of the bags that are kept."""
    if not (bad := {value for value in set(values) - {None} if is_bad(value)}):
        return
    used = {part.of_bag[bag] for bag in options.kept(part.of_bag)}
    for row, value in enumerate(values):
        if value in bad and part.keys[part.codes[row]] in used:
            cell = part.table.text(index)[row]
            raise ReadError(f"{part.table.cell_name(row, index)}: {quoted(cell)} " + complaint)
