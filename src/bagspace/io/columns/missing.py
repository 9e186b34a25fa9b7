"""Values that are not numbers: an error that says where, or a filled-in value on request."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from bagspace.bags.rows import all_finite
from bagspace.io.columns.numbers import MISSING, Notation
from bagspace.io.errors import ReadError, quoted
from bagspace.io.input_table import InputTable
from bagspace.io.options import ReadOptions

_WAY_OUT = "Correct it, leave the column out with ignore=, or fill such cells with impute="


def check_cells(values: NDArray[Any], index: int, notation: Notation, impute: Any) -> None:
    """Refuse, as it was typed, a cell of a parsed column that is no number and cannot be filled."""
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
            way_out = "Correct it, or leave the column out with ignore=" if has_value else _WAY_OUT
            raise ReadError(f"{notation.table.cell_name(row, index)}: {fault}. {way_out}")


def fill_matrix(matrix: Any, table: InputTable, names: list[str], options: ReadOptions) -> None:
    """Fill a dense or CSR matrix in place, with a notice."""
    dense = isinstance(matrix, np.ndarray)
    stored = matrix if dense else matrix.data
    if all_finite(stored):
        return
    if dense:
        faulty = np.flatnonzero(~(np.isfinite(matrix.min(0)) & np.isfinite(matrix.max(0))))
    else:
        faulty = np.unique(matrix.indices[~np.isfinite(stored)])
    count = 0
    for index in faulty.tolist():
        values = matrix[:, index] if dense else matrix[:, [index]].toarray().ravel()
        rows = np.flatnonzero(bad := ~np.isfinite(values))
        where = f"{table.row_name(int(rows[0]))}, column {quoted(names[index])}"
        if not options.impute:
            fault = "NaN" if np.isnan(values[rows[0]]) else "infinity"
            raise ReadError(f"{where}: holds {fault}. {_WAY_OUT}")
        matrix[rows, index] = _stand_in(values[~bad], options.impute, where)
        count += len(rows)
    way = "zero" if options.impute == "zero" else f"their column's {options.impute}"
    options.notice(f"{table.path}: missing values were set to {way}, {count} in all")


def _stand_in(known: NDArray[Any], impute: Any, where: str) -> float:
    if impute == "zero":
        return 0.0
    if not len(known):
        raise ReadError(f"{where}: the column has no number to take the {impute} of")
    return float(np.median(known) if impute == "median" else known.mean(dtype=np.float64))
