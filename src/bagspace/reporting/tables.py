"""Laying out rows of data as a table, formatting its numbers, and writing its CSV file."""

import math
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from bagspace.reporting.context import Context
from bagspace.reporting.markup import Table, TableEntry
from bagspace.reporting.names import ordered
from bagspace.utils.text import write_csv

Record = Mapping[str, Any]
NOTHING = "There are no results to show."
NO_SCORE = "No method has a score on all its folds, so there is nothing to compare."
IN_BRACKETS = "The MInD paper's values are in square brackets."
ABSENT = "–"


def write_data(stem: Path, data: pd.DataFrame, context: Context | None = None) -> None:
    """Write a CSV file. With a context, every row says what was skipped."""
    if data.empty:
        data = pd.DataFrame([dict.fromkeys(data.columns) | {"note": NOTHING}])
    if context is not None:
        pairs = (
            " with ".join(filter(None, [entry["method"], entry.get("measure")]))
            + f" on {entry['dataset']}"
            for entry in context.excluded
        )
        data = data.assign(skipped=", ".join(context.skipped), left_out=", ".join(pairs))
    rows = ([_plain(value) for value in row] for row in data.itertuples(index=False, name=None))
    write_csv(stem.with_suffix(".csv"), data.columns, rows)


def pivot(
    data: pd.DataFrame,
    rows: Mapping[str, str],
    column: str,
    entry: Callable[[Record], TableEntry],
    context: Context,
    notes: Sequence[str] = (),
) -> Table:
    """Lay out a row per cell as a table. `rows` maps key columns to their headings."""
    names = ordered(column, data[column])
    grid: dict[tuple[str, ...], dict[str, TableEntry]] = {}
    for record in data.to_dict("records"):
        grid.setdefault(tuple(record[key] for key in rows), {})[record[column]] = entry(record)
    body = [
        (
            [context.title(key, name) for key, name in zip(rows, labels, strict=True)],
            [cells.get(name, TableEntry(ABSENT)) for name in names],
        )
        for labels, cells in grid.items()
    ]
    if any(len(cells) < len(names) for cells in grid.values()):
        notes = [*notes, "A dash means that this was not run."]
    columns = [context.title(column, name) for name in names]
    return Table(list(rows.values()), columns, body, notes)


def fixed(value: Any, digits: int = 1) -> str:
    """Format a number with `digits` decimals. A missing number gives an empty text."""
    return "" if pd.isna(value) else f"{value:.{digits}f}"


def estimate(mean: float, error: float, digits: int = 1) -> str:
    """A mean, and its standard error if it has one."""
    return " ± ".join(filter(None, [fixed(mean, digits), fixed(error, digits)]))


def seconds(value: float) -> str:
    """Format a time with two significant digits, or in whole seconds if it is long."""
    if not value > 0:
        return ABSENT
    return fixed(value, decimals(value, 2))


def decimals(time: float, digits: int) -> int:
    """Return how many decimals, from 0 to 4, show `digits` significant digits of a time."""
    return min(4, max(0, digits - 1 - math.floor(math.log10(time))))


def p_text(p_value: Any) -> str:
    return "" if math.isnan(p_value) else "< 0.001" if p_value < 0.001 else f"{p_value:.3f}"


def p_clause(p_value: float) -> str:
    """Such as "p = 0.012" or "p < 0.001"."""
    text = p_text(p_value)
    return f"p {text}" if "<" in text else f"p = {text}"


def why_empty(record: Record) -> str:
    """Return the words that stand in a cell without a value."""
    return "no score" if record["folds_ok"] else "failed"


def _plain(value: Any) -> Any:
    if pd.isna(value):
        return None
    if isinstance(value, float) and math.isfinite(value):
        return int(value) if value.is_integer() else float(f"{value:.7g}")
    return value
