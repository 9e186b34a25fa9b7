"""One method under each measure, along a setting that changes the bags."""

from collections import defaultdict
from dataclasses import replace
from functools import partial

import pandas as pd

from bagspace.datasets.registry import registry
from bagspace.distances.catalog import CATALOG
from bagspace.experiments import MeasureCurves
from bagspace.reporting._findings import given, in_prose
from bagspace.reporting._markup import Entry, Table
from bagspace.reporting._names import in_order, number, ordered
from bagspace.reporting._plots import TIMES, Quantity, curves, score
from bagspace.reporting._report import Report
from bagspace.reporting._results import Context, Results
from bagspace.reporting._score_tables import TIME_COLUMNS, score_data, score_table
from bagspace.reporting._summary import summarize
from bagspace.reporting._tables import Record, pivot, seconds

_TIME = replace(TIMES["fit_seconds"], label="Dissimilarities (CPU s)")


def render(view: MeasureCurves, results: Results, report: Report) -> None:
    context, rows = results.context, {"dataset": "Dataset", view.setting: view.setting_title}
    keys = [*rows, "measure"]
    cells = summarize(results.own_scores(view.setting), list(rows), ["measure"], context)
    data = score_data(cells, keys, context, ["n_train", *TIME_COLUMNS])
    each, averaged = view.tables
    report.add_table(each, data, score_table(cells, rows, "measure", context), context)
    report.add_table(averaged, *_means(view, cells, context), context)

    values = ordered(view.setting, cells[view.setting])
    sentences = (
        given(view.condition.format(end), _leaders(cells[cells[view.setting] == end], context))
        for end in dict.fromkeys([*values[:1], *values[-1:]])
    )
    if found := " ".join(filter(None, sentences)):
        report.add_finding(each, f"{found} These leads were not tested for significance.")

    cells = cells.assign(x=cells[view.setting].map(number))
    for plot in view.figures:
        y = _TIME if _TIME.column in plot.shows else score(context)
        draw = partial(curves, cells, Quantity("x", plot.axis, plot.log), [y], context, "measure")
        drawn = cells[[*keys, y.column, y.error, "folds_ok", "folds"]]
        drawn = drawn.rename(columns={"mean": context.metric})
        report.add_figure(plot, draw, drawn, context, on_page=not cells.empty)


def _means(
    view: MeasureCurves, cells: pd.DataFrame, context: Context
) -> tuple[pd.DataFrame, Table]:
    """Over the real datasets that have every cell, so that all means are of the same ones."""
    keys = [view.setting, "measure"]
    artificial = {name for name, info in registry().items() if info.artificial} - {*context.own}
    real = cells[~cells["dataset"].isin(artificial)]
    counts = real.groupby("dataset")["complete"].sum()
    names = ordered("dataset", counts.index[counts == len(real.drop_duplicates(keys))])
    groups = real[real["dataset"].isin(names)].groupby(keys, as_index=False)
    means = in_order(groups[["mean", _TIME.column]].mean(), keys)

    def entry(record: Record) -> Entry:
        return Entry(f"{context.shown(record['mean'])} ({seconds(1000 * record[_TIME.column])})")

    notes = [
        f"{context.score_label}, and in brackets the CPU milliseconds for the dissimilarities "
        "between the training bags.",
        f"Means over {in_prose(context.title('dataset', name) for name in names)}.",
    ]
    table = pivot(means, {view.setting: view.setting_title}, "measure", entry, context, notes)
    return means.rename(columns={"mean": context.metric}).assign(datasets=", ".join(names)), table


def _leaders(cells: pd.DataFrame, context: Context) -> str:
    """Say on which datasets the best mean score belongs to each family of measures."""
    cells = cells.assign(family=[CATALOG[name].family for name in cells["measure"]])
    leading = defaultdict(list)
    for name, row in cells.groupby("dataset", sort=False):
        best = set(row["family"][row["best"]])
        if row["complete"].all() and row["family"].nunique() > len(best) == 1:
            leading[best.pop().replace("_", "-")].append(context.title("dataset", str(name)))
    clauses = [f"a {family} measure on {in_prose(names)}" for family, names in leading.items()]
    return f"The best mean score is that of {', and of '.join(clauses)}." if clauses else ""
