"""A table of scores and its figures, by method or by the value of a setting."""

from dataclasses import replace
from functools import partial

import pandas as pd

from bagspace.experiments import ByMethod, BySetting, Plot
from bagspace.reporting._findings import best_choice, given
from bagspace.reporting._markup import Table
from bagspace.reporting._names import number
from bagspace.reporting._paper import as_held, beside_paper, paper_table
from bagspace.reporting._plots import TIMES, Quantity, curves, dots, score
from bagspace.reporting._report import Report
from bagspace.reporting._results import Context, Results
from bagspace.reporting._score_tables import TIME_COLUMNS, score_data, score_table, time_entry
from bagspace.reporting._summary import summarize
from bagspace.reporting._tables import pivot

_DATASET = {"dataset": "Dataset"}


def render(view: ByMethod | BySetting, results: Results, report: Report) -> None:
    scores, context = results.own_scores(view.setting), results.context
    if isinstance(view, ByMethod):
        _by_method(view, scores, context, report)
    else:
        _by_setting(view, scores, context, report)


def _by_method(view: ByMethod, scores: pd.DataFrame, context: Context, report: Report) -> None:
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
        report.add_figure(plot, _drawing(plot, cells, "method", context), drawn, context)


def _by_setting(view: BySetting, scores: pd.DataFrame, context: Context, report: Report) -> None:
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
        report.add_figure(plot, _drawing(plot, cells, "choice", context), data, context)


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


def _drawing(plot: Plot, cells: pd.DataFrame, category: str, context: Context) -> partial:
    ys = _quantities(plot, context)
    if plot.axis:
        return partial(curves, cells, Quantity("x", plot.axis, plot.log), ys, context)
    notes = [] if category == "method" else [plot.caption]
    return partial(dots, cells, category, ys[0], context, notes=notes)
