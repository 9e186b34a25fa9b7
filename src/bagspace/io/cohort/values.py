"""Reading a column as times, events, one of several labels, a quantity or a covariate."""

import math
import re
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from bagspace.io.cohort.bag_table import BagTable, PerBag
from bagspace.io.cohort.labels import bag_labels, is_missing, typed_values
from bagspace.io.columns.names import key
from bagspace.io.columns.numbers import TRUTH, find_notation, is_number
from bagspace.io.errors import ReadError, quoted
from bagspace.io.ids import Spellings
from bagspace.io.input_table import unify
from bagspace.io.options import ReadOptions
from bagspace.utils.messages import option

_FLAGS = {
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
# Among more distinct numbers than this, a word is a slip and not a category.
_MOST_CODES = 10


def times(part: BagTable, index: int, options: ReadOptions) -> PerBag:
    values = _numbers(part, index, options, "time")
    _refuse(part, index, values, options, lambda time: time < 0, "is a negative time")
    return part.per_bag(index, values, "time")


def quantities(part: BagTable, index: int, options: ReadOptions) -> PerBag:
    return part.per_bag(index, _numbers(part, index, options, "label"), "label")


def events(part: BagTable, index: int, options: ReadOptions) -> PerBag:
    """1 where the event happened, whichever way round the column has it."""
    cells = typed_values(part.table, index, options, "event")
    flags = {cell: _FLAGS.get(str(cell).lower()) for cell in set(cells) - {None}}
    words = {cell: _outcome(str(cell)) for cell in flags}
    if not options.is_event_confirmed and all(word is None for word in words.values()):
        _refuse_reversed(part, part.table.names[index], options)
    if options.censored:
        complaint = "says itself whether the event happened, so name its column with "
        complaint += option("event")
        _refuse(part, index, cells, options, lambda cell: words[cell] is not None, complaint)
        known = {cell: None if flag is None else 1 - flag for cell, flag in flags.items()}
    else:
        known = {cell: words[cell] if flag is None else flag for cell, flag in flags.items()}
    complaint = "is not 0 or 1, yes or no, or dead or alive. Code the column in one of those ways"
    _refuse(part, index, cells, options, lambda cell: known[cell] is None, complaint)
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
    known = _FLAGS if 0 in cells else _FLAGS | {"-1": 0}
    complaint = "is not 0 or 1, or yes or no, as each of several labels must be"
    _refuse(part, index, cells, options, lambda cell: str(cell).lower() not in known, complaint)
    values = bag_labels(part, index, options)[0] if is_main else part.per_bag(index, cells, "label")
    return {
        bag: known[str(cell).lower()]
        for bag, cell in (values or {}).items()
        if str(cell).lower() in known
    }


def covariate(part: BagTable, index: int, options: ReadOptions) -> PerBag:
    if options.recipe and (name := options.recipe.covariate(part.table.names[index])):
        trained = _as_trained(part, index, options.recipe.covariates[name], options)
        return part.per_bag(index, trained, "covariate")
    values = typed_values(part.table, index, options, "value")
    words = {value for value in values if isinstance(value, str)}
    if len(words) > sum(map(is_number, words)) > max(_MOST_CODES, len(words) / 2):
        complaint = "is not a number, as the column's other values are"
        _refuse(part, index, values, options, lambda word: not is_number(word), complaint)
    return part.per_bag(index, values, "covariate")


def _as_trained(
    part: BagTable, index: int, categories: list[str] | None, options: ReadOptions
) -> list[Any]:
    """Each cell as a number or as one of the training `categories`, whatever the others hold."""
    cells = unify(part.table.text(index))
    if categories is not None:
        known = Spellings(categories, are_loose=True)
        meant = {c: known.find(c) or (None if is_missing(c) else c) for c in set(cells)}
        return [meant[cell] for cell in cells]
    parsed = find_notation(part.table, [index], options).parse(index).tolist()
    numbers = [
        None if is_missing(cell) else float(TRUTH.get(cell.lower(), number))
        for cell, number in zip(cells, parsed, strict=True)
    ]
    complaint = "is not a number, as this covariate's values were in training"
    _refuse(part, index, numbers, options, lambda number: not math.isfinite(number), complaint)
    return [number if number is not None and math.isfinite(number) else None for number in numbers]


def _numbers(part: BagTable, index: int, options: ReadOptions, noun: str) -> list[Any]:
    """Each row's number, or None. A row that belongs to no kept bag may hold anything."""
    cells = typed_values(part.table, index, replace(options, notices=[]), noun)
    if not any(isinstance(cell, str) for cell in cells):
        return cells
    notation = find_notation(part.table, [index], options)
    parsed = notation.parse(index).tolist()
    numbers = [None if cell is None else number for cell, number in zip(cells, parsed, strict=True)]
    _refuse(
        part, index, numbers, options, lambda number: not math.isfinite(number), "is not a number"
    )
    return [number if number is not None and math.isfinite(number) else None for number in numbers]


def _refuse(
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
