"""Reading the scores of a study."""

import math

import pandas as pd

from bagspace.evaluation.score_format import COLUMNS, LABELS, TEST_SIZES, read_rows
from bagspace.tasks.catalog import METRICS
from bagspace.utils.files import PathLike

_TEXT = ("experiment", "dataset", *LABELS, "status", "message", "held_out")
# Files of earlier releases lack some of these.
_OPTIONAL = (*METRICS, "pooled", *TEST_SIZES, "held_out", "fold_score")


def read_scores(*paths: PathLike) -> pd.DataFrame:
    """Read files in the format of `scores.csv` into one table, with a row per fold.

    Names such as `NA` and `007` stay text, and so does the column `value`. Unused text cells are
    empty strings, and missing numbers are NaN. Files of earlier releases are read too, with NaN in
    the columns of numbers that they lack.

    Parameters
    ----------
    *paths : path
        The files to read.

    Examples
    --------
    >>> scores = read_scores()  # No file gives the columns alone.
    >>> scores.columns[:3].tolist()
    ['experiment', 'dataset', 'method']
    """
    columns: dict[str, list[str | float]] = {name: [] for name in COLUMNS}
    for path in paths:
        rows = read_rows(path, required=(name for name in COLUMNS if name not in _OPTIONAL))
        for number, cells in enumerate(rows, start=2):
            for name, column in columns.items():
                try:
                    column.append(_parse(name, cells.get(name, "")))
                except ValueError as error:
                    raise ValueError(f"{path}, row {number}, column {name}: {error}") from None
    return pd.DataFrame(
        {
            name: pd.Series(cells, dtype=str if name in _TEXT else float)
            for name, cells in columns.items()
        }
    ).astype({"repeat": int, "fold": int, "pooled": bool})


def _parse(name: str, cell: str) -> str | float:
    if name in _TEXT:
        return cell
    if name == "pooled":
        return cell == "True"
    if name in ("repeat", "fold"):
        return int(cell)
    number = float(cell) if cell else math.nan
    low, high = METRICS[name].bounds if name in METRICS else (-math.inf, math.inf)
    if number < low - 1e-9 or number > high + 1e-9:
        raise ValueError(f"{cell} does not lie between {low:g} and {high:g}")
    return number
