"""Making the matrix of features, from a table's columns or from a format's own matrix.

A value that is not a number is an error that says where it is, unless `impute` is given.
"""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import compress
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bagspace.bags.gaps import Gaps
from bagspace.bags.rows import all_finite, by_blocks, densified, is_dense
from bagspace.io import limits
from bagspace.io.columns.names import (
    find_many,
    is_clock,
    is_metadata,
    is_person,
    is_reserved,
    name_rank,
    snake_case,
)
from bagspace.io.columns.numbers import MISSING, Notation, find_notation, is_amount
from bagspace.io.columns.roles import find_coords, find_ignored, free_columns
from bagspace.io.errors import ReadError, counted, listed, quoted
from bagspace.io.input_table import GLANCE, InputTable, Roles, column_numbers
from bagspace.io.options import ReadOptions
from bagspace.utils.messages import option

# In fewer rows a measurement may count 1, 2, 3 by chance.
_SURE_COUNT = 10
_CLOCKS = "they look like a clock"
_EMPTY = "they are empty"
# A clock goes the same way, or by the same step, in at least this share of its rows.
_STEADY = 0.9
_NUMBERED = re.compile(r"(.*?)_?\d+")
# A tile's position takes at most a zoom level, x and y, and a row number.
_MOST_POSITIONS = 4
_CORRECT_IT = "Correct it, or leave the column out with " + option("ignore")
_WAY_OUT = _CORRECT_IT + ", or fill such cells with " + option("impute")


def _candidates(table: InputTable, roles: Roles, options: ReadOptions) -> list[int]:
    """The columns that may hold features, before their contents are seen."""
    free = set(
        free_columns(table, {r: c for r, c in roles.items() if r not in ("features", "axes")})
    )
    free -= table.remarks.keys()
    if options.features:
        return [i for i in find_many(table, table.names, options.features, "features") if i in free]
    return [index for index in table.roles.get("features", sorted(free)) if index in free]


def parse_features(
    table: InputTable, roles: Roles, codes: NDArray[Any], options: ReadOptions
) -> InputTable:
    """Return the table with its matrix of features, and record their columns in `roles`.

    `codes` has the index of each row's bag.
    """
    candidates = _candidates(table, roles, options)
    notation = find_notation(table, candidates + roles.get("coords", []), options)
    if notation.seen:
        options.found.update(
            decimal=notation.mark, grouped=notation.grouped, delimiter=table.delimiter
        )
    named, axes = set(roles.get("features", ())), roles.get("axes", [])
    declared = "features" in table.roles
    columns: dict[int, NDArray[Any]] = {}
    left_out: dict[str, list[str]] = {}
    counting = _RowNumbers(table, codes, options)
    for index in candidates:
        name = table.names[index]
        judged = index not in named and index not in axes and table.named and not declared
        reason = _reason_in_name(name) if judged else None
        if reason is None and judged and options.trained_on and named:
            reason = "the model was not trained on them"
        if reason is None:
            values = notation.parse(index)
            reason = None if index in named else _reason_in_cells(table, index, values)
            if reason == _EMPTY and options.recipe and not table.named and options.impute:
                reason = None  # Without names, a column's place is all that tells its feature.
            if reason is None and judged:
                reason = (
                    _reason_of_patients(name, values, codes)
                    or _reason_of_clock(table, name, values, codes, options)
                    or counting.reason(name, values)
                )
            if reason is None:
                columns[index] = values
                continue
        if (name and table.named) or any(table.text(index)):
            left_out.setdefault(reason, []).append(name or f"column {index + 1}")
    for reason, names in left_out.items():
        text = (
            f"In {table.path}, these columns are not used as features because {reason}: "
            f"{listed(names)}"
        )
        if reason == _CLOCKS:
            text += ". To keep one, give " + option("features", f"*,{names[0]}")
        options.notice(text)
    _take_axes(table, roles, columns, options)
    _check_names(table, list(columns), left_out)
    _notice_nominal(table, list(columns), options)
    for index, values in columns.items():
        _check_cells(values, index, notation, options.impute)
    # Columns are float32 or float64, so the matrix is float32 only if all of them are.
    matrix = np.column_stack(list(columns.values()))
    names = [table.names[index] for index in columns]
    gaps = _find_gaps(matrix, table, names, options)
    roles["features"] = list(columns)
    coords = notation.matrix(roles["coords"], "a coordinate") if roles.get("coords") else None
    matrix_names = names if table.named else None
    return replace(table, matrix=matrix, matrix_names=matrix_names, coords=coords, gaps=gaps)


def _reason_in_name(name: str) -> str | None:
    if name_rank(name, "label") is not None:
        return "their names suggest labels"
    if is_metadata(name):
        return "their names mark them as metadata"
    return "their names suggest an index, id or group" if is_reserved(name) else None


def _reason_of_patients(name: str, values: NDArray[Any], codes: NDArray[Any]) -> str | None:
    """Under a name such as pt or pid, whole numbers with one value for each bag are ids."""
    if not is_person(name) or np.nansum(values % 1):
        return None
    is_constant = pd.Series(values).groupby(codes).nunique().max() == 1
    return "they hold the ids of patients" if is_constant else None


def _reason_of_clock(
    table: InputTable, name: str, values: NDArray[Any], codes: NDArray[Any], options: ReadOptions
) -> str | None:
    """Tell a clock from a measured time, such as a reaction time.

    Within a bag a clock runs one way or, if the rows are shuffled, has even steps once sorted.
    """
    if not is_clock(name):
        return None
    if re.search("date|stamp|step|point", snake_case(name)):  # Nobody measures a timestamp.
        return _CLOCKS
    times = pd.Series(values)
    steps = times.groupby(codes).diff().dropna()
    gaps = times.sort_values().groupby(pd.Series(codes)).diff().loc[lambda gap: gap > 0]
    runs_one_way = min((steps < 0).sum(), (steps > 0).sum()) <= (1 - _STEADY) * len(steps)
    if runs_one_way or np.isclose(gaps, gaps.median(), rtol=0.1).mean() >= _STEADY:
        return _CLOCKS
    options.notice(
        f"In {table.path}, the column {quoted(name)} does not run like a clock, so it is used as a "
        "feature. If it is not a measurement, leave it out with " + option("ignore")
    )
    return None


def _reason_in_cells(table: InputTable, index: int, values: NDArray[Any]) -> str | None:
    """Why a column's cells are no feature. A few words among numbers are instead an error later."""
    if (bad := ~np.isfinite(values)).mean() <= 0.5:
        return None
    cells = compress(table.text(index), bad)
    words = Counter(cell for cell in cells if cell.lower() not in MISSING)
    if not words:
        return _EMPTY if bad.all() else None
    amounts = sum(n for word, n in words.items() if is_amount(word)) + int((~bad).sum())
    return "they hold text" if 4 * amounts < words.total() + (~bad).sum() else None


class _RowNumbers:
    """Recognises a column that numbers the bags, or the rows of the file or of each bag."""

    def __init__(self, table: InputTable, codes: NDArray[Any], options: ReadOptions) -> None:
        self._path, self._options = table.path, options
        through, within = np.arange(len(codes)), pd.Series(codes).groupby(codes).cumcount().values
        self._counts = [count for count in (through, within, codes) if count.max() >= 2]
        stems = (_NUMBERED.fullmatch(name) for name in table.names)
        self._series = Counter(stem[1] for stem in stems if stem)

    def reason(self, name: str, values: NDArray[Any]) -> str | None:
        if values[0] not in (0, 1):
            return None
        if not any(np.array_equal(values - values[0], count) for count in self._counts):
            return None
        # f1 beside f2 is a feature, whatever it holds.
        in_series = bool((stem := _NUMBERED.fullmatch(name)) and self._series[stem[1]] > 1)
        if len(values) >= _SURE_COUNT and not in_series:
            return "they only count rows or bags"
        if len(values) >= _SURE_COUNT or not stem:
            self._options.notice(
                f"In {self._path}, the feature {quoted(name)} counts rows or bags. If it is an "
                "index, leave it out with " + option("ignore")
            )
        return None


def _take_axes(
    table: InputTable, roles: Roles, columns: dict[int, Any], options: ReadOptions
) -> None:
    """Use x and y as coordinates, unless there is a z or they are the only features."""
    axes = roles.pop("axes", [])
    others = [snake_case(table.names[index]) for index in columns if index not in axes]
    is_read = options.features or all(index in columns for index in axes)
    is_open = options.coords is None and set(axes).isdisjoint(roles.get("features", ()))
    if axes and is_read and is_open and others and "z" not in others:
        roles["coords"] = axes
        for index in axes:
            columns.pop(index, None)
        advice = (
            "To use them as features, give "
            + option("coords", False)
            + " or name them with "
            + option("features")
        )
        options.notice(
            f"In {table.path}, the columns {table.listed(axes)} are used as coordinates. " + advice
        )


def _notice_nominal(table: InputTable, columns: list[int], options: ReadOptions) -> None:
    if names := [table.names[index] for index in columns if index in table.nominal]:
        options.notice(
            f"In {table.path}, these features are declared nominal and were read as magnitudes: "
            f"{listed(names)}. If their values only name categories, make a 0/1 column of each "
            "value (Weka's NominalToBinary), or leave them out with " + option("ignore")
        )


def _check_names(table: InputTable, columns: list[int], left_out: dict[str, list[str]]) -> None:
    if not columns:
        why = "".join(
            f". The columns {listed(some)} are not used because {cause}"
            for cause, some in left_out.items()
        )
        raise table.error(f"has no numeric features{why}")
    name, times = Counter(table.names[index] for index in columns).most_common(1)[0]
    if times > 1:
        raise table.repeated_name(name)


def select_features(
    table: InputTable, roles: Roles, options: ReadOptions
) -> tuple[InputTable, list[str]]:
    """Keep the wanted columns of a format's own matrix. Return the table and their names."""
    matrix = table.matrix
    if matrix.ndim != 2 or matrix.dtype.kind not in "biuf" or not min(matrix.shape):
        raise table.error(
            f"has features of the type {matrix.dtype} and the shape {matrix.shape}. They must be a "
            "matrix of numbers, with a row for each instance"
        )
    limits.require_width(table.path, width := matrix.shape[1])
    names = table.matrix_names or column_numbers(width)
    kept = _wanted_columns(table, names, options)
    coords = _coords(table, names, roles, options)
    if kept != list(range(width)):
        matrix = by_blocks(matrix, lambda rows: rows[:, kept])
        names = [names[index] for index in kept]
    gaps = _find_gaps(matrix, table, names, options)
    if table.matrix_names is None and options.coords is None and is_dense(matrix):
        _notice_positions(table, matrix, names, options)
    named = table.matrix_names and names
    return replace(table, matrix=matrix, matrix_names=named, coords=coords, gaps=gaps), names


def _wanted_columns(table: InputTable, names: list[str], options: ReadOptions) -> list[int]:
    """Those of a matrix's columns that the options leave as features."""
    if table.is_selected:
        options = replace(options, features=None, ignore=None)
    if not (options.features or options.ignore or options.coords):
        return list(range(len(names)))
    both = [*names, *table.names]  # To ignore an annotation does no harm.
    dropped = set(find_ignored(table, both, options))
    dropped.update(find_coords(table, both, options.coords) if options.coords else ())
    chosen = find_many(table, names, options.features or ["*"], "features")
    if not (kept := [index for index in chosen if index not in dropped]):
        raise table.error(
            "has no feature left. Check " + option("features") + " and " + option("ignore")
        )
    return kept


def _coords(table: InputTable, names: list[str], roles: Roles, options: ReadOptions) -> Any:
    """Return the coordinates: the two columns that `coords` names, or else the format's own."""
    roles.pop("axes", None)
    if not options.coords:
        return None if options.coords is False else table.coords
    pair = find_coords(table, [*names, *table.names], options.coords)
    if max(pair) < len(names):
        return densified(table.matrix[:, pair])
    roles["coords"] = find_coords(table, table.names, options.coords)
    return find_notation(table, roles["coords"], options).matrix(roles["coords"], "a coordinate")


def _notice_positions(
    table: InputTable, matrix: Any, names: Sequence[str], options: ReadOptions
) -> None:
    """Point out a few columns of whole numbers, since some tools store a tile's position there."""
    rows = matrix[:: max(1, len(matrix) // GLANCE)]
    is_whole = (rows == np.rint(rows)).all(axis=0) if rows.dtype.kind == "f" else np.array([])
    whole = [index for index in np.flatnonzero(is_whole).tolist() if rows[:, index].max() > 1]
    if len(rows) >= 10 and 2 <= len(whole) <= min(_MOST_POSITIONS, len(names) - len(whole)):
        advice = (
            "If they say where an instance lies, name them with "
            + option("coords")
            + " or "
            + option("ignore")
        )
        options.notice(
            f"In {table.path}, only the features {listed([names[index] for index in whole])} are "
            "whole numbers. " + advice
        )


def _check_cells(values: NDArray[Any], index: int, notation: Notation, impute: Any) -> None:
    """Refuse a cell that is not a number and cannot be imputed, and quote it as it was typed."""
    if not len(rows := np.flatnonzero(~np.isfinite(values))):
        return
    cells = notation.table.text(index)
    for row in rows.tolist():
        cell = cells[row]
        # A cell such as "<0.5" or "3 mg" holds a value, which imputing would throw away.
        has_value = any(map(str.isdigit, cell)) and cell.lower() not in MISSING
        if has_value or not impute:
            if np.isinf(values[row]):
                fault = f"{quoted(cell)} is infinite"
            elif cell.lower() in MISSING:
                fault = f"{quoted(cell)} is a missing value" if cell else "the cell is empty"
            else:
                fault = f"{quoted(cell)} is not a number{notation.hint(cell)}"
            way_out = _CORRECT_IT if has_value else _WAY_OUT
            raise ReadError(f"{notation.table.cell_name(row, index)}: {fault}. " + way_out)


def _find_gaps(
    matrix: Any, table: InputTable, names: list[str], options: ReadOptions
) -> Gaps | None:
    """Set the missing values of a dense or CSR matrix to 0, and return where they are.

    What they become is settled later, by the bags that a model is trained on.
    """
    dense = is_dense(matrix)
    stored = matrix if dense else matrix.data
    if all_finite(stored):
        faulty = np.empty(0, int)
    elif dense:
        faulty = np.flatnonzero(~(np.isfinite(matrix.min(0)) & np.isfinite(matrix.max(0))))
    else:
        faulty = np.unique(matrix.indices[~np.isfinite(stored)])
    cells = [np.empty((2, 0), int)]
    for index in faulty.tolist():
        values = matrix[:, index] if dense else matrix[:, [index]].toarray().ravel()
        rows = np.flatnonzero(~np.isfinite(values))
        where = f"{table.row_name(int(rows[0]))}, column {quoted(names[index])}"
        if not options.impute:
            fault = "NaN" if np.isnan(values[rows[0]]) else "infinite"
            raise ReadError(f"{where}: the value is {fault}. " + _WAY_OUT)
        if (
            len(rows) == len(values)
            and options.impute != "zero"
            and not (options.recipe and options.recipe.n_features)
        ):
            raise ReadError(
                f"{where}: every value of this column is missing, so it has no {options.impute}. "
                "Leave it out with " + option("ignore")
            )
        matrix[rows, index] = 0
        cells.append(np.array([rows, np.full(len(rows), index)]))
    rows, columns = np.hstack(cells)
    if len(rows):
        way = f"the column's {options.impute} over the training bags"
        way = "zero" if options.impute == "zero" else way
        options.notice(
            f"{table.path} has {counted(len(rows), 'missing value')}. Each is set to {way}"
        )
    if options.impute not in ("median", "mean"):
        return None
    return Gaps.at(rows, columns, matrix.shape, str(options.impute))
