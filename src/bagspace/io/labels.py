"""From a value on each row to a label or group for each bag."""

import re
from collections import Counter
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bagspace.io.columns.numbers import MISSING, TRUTH, find_notation, is_number
from bagspace.io.errors import ReadError, listed, quoted
from bagspace.io.input_table import InputTable, unify
from bagspace.io.options import ReadOptions

_NO_LABEL = MISSING | {"inf", "-inf"}


def number_ids(
    table: InputTable, index: int, texts: list[str]
) -> tuple[NDArray[np.int64], list[str]]:
    """Each row's bag, counted in order of first appearance, and the bags' ids."""
    if "" in texts:
        raise ReadError(
            f"{table.cell_name(texts.index(''), index)}: the bag id is empty. Give every row its "
            "bag, and delete rows of units or totals"
        )
    codes, ids = pd.factorize(np.array(texts, dtype=object))
    return codes, ids.tolist()


def label_values(table: InputTable, index: int, options: ReadOptions) -> list[Any]:
    """Each row's label as a whole number, number, truth value or text; None where missing."""
    cells = unify(table.text(index))
    counts = Counter(cell for cell in cells if cell.lower() not in _NO_LABEL)
    values: dict[str, Any]
    if all(cell.lower() in TRUTH for cell in counts):
        values = {cell: TRUTH[cell.lower()] for cell in counts}
    elif all(re.fullmatch(r"[+-]?(0|[1-9][0-9]{0,17})", cell) for cell in counts):
        values = {cell: int(cell) for cell in counts}
    elif not (values := _as_numbers(table, index, cells, counts, options)):
        values = _as_words(table, index, counts, options)
    return [values.get(cell) for cell in cells]


def _as_numbers(
    table: InputTable, index: int, cells: list[str], counts: Counter[str], options: ReadOptions
) -> dict[str, Any]:
    # Codes such as 01 and 007 are names.
    if not all(is_number(cell) and not re.fullmatch(r"0\d+|\d{16,}", cell) for cell in counts):
        return {}
    parsed = find_notation(table, [index], options).parse(index).tolist()
    values = {cell: value for cell, value in zip(cells, parsed, strict=True) if cell in counts}
    if not np.isfinite(list(values.values())).all():
        return {}
    whole = all(value.is_integer() and abs(value) < 1e15 for value in values.values())
    return {cell: int(value) if whole else value for cell, value in values.items()}


def _as_words(
    table: InputTable, index: int, counts: Counter[str], options: ReadOptions
) -> dict[str, Any]:
    """A word in another case is a slip, not a class. Single letters keep their case."""
    usual: dict[str, str] = {}
    values = {
        word: usual.setdefault(word.casefold() if len(word) > 1 else word, word)
        for word, _ in counts.most_common()
    }
    where = f"{table.path}, column {quoted(table.names[index])}"
    for word, spelling in values.items():
        if word != spelling:
            options.notice(f"{where}: took the label {quoted(word)} for {quoted(spelling)}")
    if 0 < len(words := [word for word in counts if not is_number(word)]) < len(counts):
        options.notice(f"{where}: the labels are numbers and also {listed(words)}; all are text")
    return values


def _first_conflict(values: list[Any], codes: NDArray[Any]) -> tuple[list[Any], int | None]:
    """Each bag's first value, and the first row that contradicts its bag's."""
    cells = pd.Series(values, dtype=object)
    first = cells.groupby(codes).first().to_numpy()
    conflicts = np.flatnonzero(cells.notna() & (cells != first[codes]))
    return first.tolist(), int(conflicts[0]) if len(conflicts) else None


def per_bag(
    table: InputTable, index: int, values: list[Any], codes: NDArray[Any], ids: list[str], what: str
) -> list[Any]:
    """The one value that each bag's rows give, or None where they give none."""
    first, row = _first_conflict(values, codes)
    if row is not None:
        raise ReadError(
            f"{table.cell_name(row, index)}: bag {quoted(ids[codes[row]])} has the {what} "
            f"{quoted(values[row])} here and {quoted(first[codes[row]])} above"
        )
    return first


def group_values(table: InputTable, index: int) -> list[Any]:
    return [cell or None for cell in unify(table.text(index))]


def complete(table: InputTable, values: list[Any], ids: list[str], what: str) -> NDArray[Any]:
    if missing := [name for name, value in zip(ids, values, strict=True) if value is None]:
        way_out = ". To read no labels, give label=False" if what == "label" else ""
        raise table.error(f"these bags have no {what}: {listed(missing)}{way_out}")
    return np.array(values, dtype=object if what == "group" else None)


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
    table: InputTable, index: int, codes: NDArray[Any], ids: list[str], options: ReadOptions
) -> tuple[NDArray[Any] | None, NDArray[np.int64] | None]:
    """The label of each bag and, if a binary label varies within a bag, of each row."""
    values = label_values(table, index, options)
    if all(value is None for value in values):
        options.notice(f"{table.path}: the label column {quoted(table.names[index])} is empty")
        return None, None
    first, row = _first_conflict(values, codes)
    if row is None or not (pair := _binary(table, values)):
        labels = per_bag(table, index, values, codes, ids, "label")
        return complete(table, labels, ids, "label"), None
    options.notice(
        f"{table.path}: the label varies within bags such as {quoted(ids[codes[row]])}, so it was "
        "taken for instance labels: a bag is positive if any of its instances is"
    )
    marks = np.array([-1 if value is None else value == pair[1] for value in values], np.int64)
    for code in np.unique(codes[marks == 1]):
        first[code] = pair[1]
    return complete(table, first, ids, "label"), marks
