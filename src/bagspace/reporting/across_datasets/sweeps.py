"""Tables and figures of scores and times, by method or by the value of a setting."""

from dataclasses import replace
from functools import partial

import pandas as pd

from bagspace.experiments import ByMethod, BySetting, FitTimes, Plot
from bagspace.reporting.across_datasets.cells import summarize
from bagspace.reporting.across_datasets.paper import as_held, beside_paper, paper_table
from bagspace.reporting.across_datasets.plots import (
    TIMES,
    Quantity,
    curves,
    dots,
    plot_notes,
    score,
)
from bagspace.reporting.across_datasets.score_tables import (
    TIME_COLUMNS,
    best_choice,
    failure_notes,
    given,
    on_datasets,
    score_data,
    score_table,
    time_entry,
)
from bagspace.reporting.context import Context, Results
from bagspace.reporting.markup import Table
from bagspace.reporting.names import in_prose, number
from bagspace.reporting.report import Report
from bagspace.reporting.tables import pivot, seconds

_DATASET = {"dataset": "Dataset"}


def add_by_method(view: ByMethod, results: Results, report: Report) -> None:
    """Add a table with a column per method, and its figures."""
    scores, context = results.own_scores(view.setting), results.context
    rows = _DATASET | ({view.setting: view.setting_title} if view.setting else {})
    keys = [*rows, "method"]
    cells = summarize(scores, list(rows), ["method"], context)
    if view.printed:
        cells = beside_paper(cells, as_held(paper_table(view.printed)), keys, context)
    data = score_data(cells, keys, context, ["n_train", *TIME_COLUMNS] if view.times else [])
    table = score_table(cells, rows, "method", context)
    if view.counts_classes:
        notes = context.task_notes(
            lambda t: t.strata and f"In {t.name}, the classes are {t.strata}."
        )
        table = table.noting(*notes)
    report.add_table(view.tables[0], data, table, context)
    compared, condition = cells, ""
    if view.setting and len(cells):
        value = (min if view.least else max)(cells[view.setting], key=number)
        compared, condition = cells[cells[view.setting] == value], view.condition.format(value)
    report.add_finding(view.tables[0], given(condition, best_choice(compared, "method", context)))

    cells = cells.assign(x=cells[view.setting].map(number)) if view.setting else cells
    for plot in view.figures:
        drawn = data
        if len(view.figures) > 1:
            (y,) = _quantities(plot, context)
            shown = [TIMES[name].column if name in TIMES else context.metric for name in plot.shows]
            drawn = data[[*keys, "n_train", *shown, y.error, "folds_ok", "folds", "note"]]
        add_plot(report, plot, cells, "method", drawn, context)


def add_by_setting(view: BySetting, results: Results, report: Report) -> None:
    """Add a table with a column per value of a setting, and its figures."""
    scores, context = results.own_scores(view.setting), results.context
    keys = ["dataset", "method", view.setting]
    cells = summarize(scores, keys[:1], keys[1:], context)
    cells["choice"] = [
        view.titles.get(value, view.label.format(value)) if value else context.title("method", name)
        for name, value in zip(cells["method"], cells[view.setting], strict=True)
    ]
    cells["x"] = cells[view.setting].map(number).astype(float)
    if view.true_count:
        # There are never more than the training bags, and a word in place of a number means all.
        cells["x"] = cells["x"].clip(upper=cells["n_train"]).fillna(cells["n_train"])
        cells[view.true_count] = cells["x"]
        keys.append(view.true_count)
    data = score_data(cells, keys, context, TIME_COLUMNS if view.times else ())
    table = score_table(cells, _DATASET, "choice", context)
    if view.times:
        table = _with_times(table, cells, context)
    report.add_table(view.tables[0], data, table, context)
    report.add_finding(view.tables[0], best_choice(cells, "choice", context, view.spoken.format))
    for plot in view.figures:
        add_plot(report, plot, cells, "choice", data, context)


def _with_times(scores: Table, cells: pd.DataFrame, context: Context) -> Table:
    blocks = {context.score_label: scores}
    for time in TIMES.values():
        entry = partial(time_entry, name=time.column)
        blocks[time.label] = pivot(cells, _DATASET, "choice", entry, context)
    rows = [([label, *names], row) for label, block in blocks.items() for names, row in block.rows]
    return replace(scores, stubs=["Quantity", *scores.stubs], rows=rows)


def _quantities(plot: Plot, context: Context) -> list[Quantity]:
    scored = replace(score(context), label=plot.score_label.format(context.score_label))
    return [TIMES.get(name, scored) for name in plot.shows]


def add_plot(
    report: Report,
    plot: Plot,
    cells: pd.DataFrame,
    category: str,
    data: pd.DataFrame,
    context: Context,
) -> None:
    """Add lines along the cells' column `x`, or else a dot for each value of `category`."""
    ys = _quantities(plot, context)
    if plot.axis:
        draw = partial(curves, cells, Quantity("x", plot.axis, plot.log), ys, context)
    else:
        draw = partial(dots, cells, category, ys[0], context)
    report.add_figure(plot, draw, data, context, notes=plot_notes(cells, ys[0]))


def add_fit_times(view: FitTimes, results: Results, report: Report) -> None:
    """Add the table and the figure of the time to fit each method."""
    context, time = results.context, replace(TIMES["fit_seconds"], label="Time to fit (CPU s)")
    cells = results.method_cells
    notes = ["CPU seconds per fold, mean ± standard error.", *failure_notes(cells)]
    entry = partial(time_entry, name=time.column)
    table = pivot(cells, {"dataset": "Dataset"}, "method", entry, context, notes)
    data = cells[["dataset", "method", time.column, time.error, "folds_ok", "folds"]]
    report.add_table(view.tables[0], data, table, context)
    report.add_finding(view.tables[0], _times_finding(cells, context))
    draw = partial(dots, cells, "method", time, context)
    report.add_figure(view.figures[0], draw, data, context, notes=plot_notes(cells, time))


def _times_finding(cells: pd.DataFrame, context: Context) -> str:
    done = cells[cells["folds_ok"] == cells["folds"]]
    times = done.pivot(index="dataset", columns="method", values="fit_seconds").dropna()
    if times.empty:
        return ""
    each = in_prose(
        f"{seconds(time)} s for {context.title('method', str(method))}"
        for method, time in times.mean().sort_values().items()
    )
    return f"The mean CPU time per fold {on_datasets(times.index, context)} is {each}."
