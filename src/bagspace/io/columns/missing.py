"""Values that are not numbers: an error that says where, or on request a gap to be filled."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from bagspace.bags.gaps import Gaps
from bagspace.bags.rows import all_finite
from bagspace.io.columns.numbers import MISSING, Notation
from bagspace.io.errors import ReadError, quoted
from bagspace.io.input_table import InputTable
from bagspace.io.options import ReadOptions
from bagspace.utils.messages import option

_CORRECT_IT = "Correct it, or leave the column out with " + option("ignore")
_WAY_OUT = _CORRECT_IT + ", or fill such cells with " + option("impute")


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
            way_out = _CORRECT_IT if has_value else _WAY_OUT
            raise ReadError(f"{notation.table.cell_name(row, index)}: {fault}. " + way_out)


def find_gaps(
    matrix: Any, table: InputTable, names: list[str], options: ReadOptions
) -> Gaps | None:
    """Set the missing values of a dense or CSR matrix to 0, and return where they are.

    What they become is settled later, by the bags that a model is trained on.
    """
    dense = isinstance(matrix, np.ndarray)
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
            fault = "NaN" if np.isnan(values[rows[0]]) else "infinity"
            raise ReadError(f"{where}: holds {fault}. " + _WAY_OUT)
        if (
            len(rows) == len(values)
            and options.impute != "zero"
            and not (options.recipe and options.recipe.n_features)
        ):
            raise ReadError(f"{where}: the column has no number to take the {options.impute} of")
        matrix[rows, index] = 0
        cells.append(np.array([rows, np.full(len(rows), index)]))
    rows, columns = np.hstack(cells)
    if len(rows):
        way = f"their column's {options.impute} over the training bags"
        way = "zero" if options.impute == "zero" else way
        options.notice(f"{table.path}: missing values are set to {way}, {len(rows)} in all")
    if options.impute not in ("median", "mean"):
        return None
    return Gaps.at(rows, columns, matrix.shape, str(options.impute))
