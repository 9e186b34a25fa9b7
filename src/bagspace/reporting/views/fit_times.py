"""The time to fit each method."""

from dataclasses import replace
from functools import partial

import pandas as pd

from bagspace.experiments import FitTimes
from bagspace.reporting._findings import in_prose, on_datasets
from bagspace.reporting._plots import TIMES, dots
from bagspace.reporting._report import Report
from bagspace.reporting._results import Context, Results
from bagspace.reporting._score_tables import failure_notes, time_entry
from bagspace.reporting._tables import pivot, seconds


def render(view: FitTimes, results: Results, report: Report) -> None:
    context, time = results.context, replace(TIMES["fit_seconds"], label="Time to fit (CPU s)")
    cells = results.method_cells
    notes = ["CPU seconds per fold, mean ± standard error.", *failure_notes(cells)]
    entry = partial(time_entry, name=time.column)
    table = pivot(cells, {"dataset": "Dataset"}, "method", entry, context, notes)
    data = cells[["dataset", "method", time.column, time.error, "folds_ok", "folds"]]
    report.add_table(view.tables[0], data, table, context)
    report.add_finding(view.tables[0], _finding(cells, context))
    report.add_figure(view.figures[0], partial(dots, cells, "method", time, context), data, context)


def _finding(cells: pd.DataFrame, context: Context) -> str:
    done = cells[cells["folds_ok"] == cells["folds"]]
    times = done.pivot(index="dataset", columns="method", values="fit_seconds").dropna()
    if times.empty:
        return ""
    each = in_prose(
        f"{seconds(time)} s for {context.title('method', str(method))}"
        for method, time in times.mean().sort_values().items()
    )
    return f"The mean CPU time per fold {on_datasets(times.index, context)} is {each}."
