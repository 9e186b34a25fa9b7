"""Reading the scores of a study."""

import math

import pandas as pd

from bagspace._csv import read_csv
from bagspace._files import PathLike

_TEXT = ("experiment", "dataset", "method", "measure", "classifier", "setting", "value")
_METRICS = ("auc", "average_precision", "accuracy", "balanced_accuracy")
_COLUMNS = (
    *_TEXT,
    *("n_train", "repeat", "fold", "status", "message"),
    *_METRICS,
    *("fit_seconds", "predict_seconds"),
)


def read_scores(*paths: PathLike) -> pd.DataFrame:
    """Read files in the format of `scores.csv` into one table, with a row per fold.

    Names such as `NA` and `007` stay text, and so does `value`. Unused text cells are empty
    strings and missing numbers are NaN.

    Examples
    --------
    >>> scores = read_scores()  # No file gives the columns alone.
    >>> scores.columns[:3].tolist()
    ['experiment', 'dataset', 'method']
    """
    columns: dict[str, list[str | float]] = {name: [] for name in _COLUMNS}
    for path in paths:
        header, rows = read_csv(path)
        if absent := [name for name in _COLUMNS if name not in header]:
            raise ValueError(f"{path} is not a file of scores: it lacks {', '.join(absent)}")
        positions = {name: header.index(name) for name in _COLUMNS}
        for number, row in enumerate(rows, start=2):
            if len(row) != len(header):
                raise ValueError(f"{path}, row {number}: {len(row)} cells for {len(header)} names")
            for name, position in positions.items():
                try:
                    columns[name].append(_parse(name, row[position]))
                except ValueError as error:
                    raise ValueError(f"{path}, row {number}, column {name}: {error}") from None
    return pd.DataFrame(
        {
            name: pd.Series(cells, dtype=str if _is_text(name) else float)
            for name, cells in columns.items()
        }
    ).astype({"repeat": int, "fold": int})


def _is_text(name: str) -> bool:
    return name in _TEXT or name in ("status", "message")


def _parse(name: str, cell: str) -> str | float:
    if _is_text(name):
        return cell
    if name in ("repeat", "fold"):
        return int(cell)
    number = float(cell) if cell else math.nan
    if name in _METRICS and (number < 0 or number > 1 + 1e-9):
        raise ValueError(f"{cell} does not lie between 0 and 1")
    return number
