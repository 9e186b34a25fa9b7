"""Results by measure: Tables 2 and 3, the paper's conventions, and the curves of bag size."""

from collections import defaultdict
from dataclasses import replace
from functools import partial

import pandas as pd

from bagspace.datasets.registry import registry
from bagspace.distances.catalog import CATALOG
from bagspace.experiments import ByMeasure, Conventions, MeasureCurves
from bagspace.reporting.across_datasets.cells import summarize
from bagspace.reporting.across_datasets.paper import (
    as_held,
    beside_paper,
    footnotes,
    paper_table,
    printed_scores,
)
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
    given,
    score_data,
    score_table,
)
from bagspace.reporting.context import Context, Results
from bagspace.reporting.markup import Table, TableEntry
from bagspace.reporting.names import in_order, in_prose, number, ordered
from bagspace.reporting.report import Report
from bagspace.reporting.tables import Record, pivot, seconds

_MEASURE_ROWS = {"classifier": "Classifier", "dataset": "Dataset"}
_MEASURE_KEYS = [*_MEASURE_ROWS, "measure"]


def add_measures(view: ByMeasure, results: Results, report: Report) -> None:
    """Add a table for each family of measures, and one figure of them all."""
    scores, context, parts = results.own_scores(), results.context, []
    declared = {name: m.family for name, m in CATALOG.items() if name not in context.own_measures}
    families = scores["measure"].map(lambda name: declared.get(name, view.families[0]))
    for family, output in zip(view.families, view.tables, strict=True):
        printed = paper_table(output.name)
        cells = summarize(
            scores[families == family], list(_MEASURE_ROWS), ["method", "measure"], context
        )
        cells = beside_paper(cells, as_held(printed), _MEASURE_KEYS, context)
        table = score_table(cells, _MEASURE_ROWS, "measure", context)
        if context.metric in printed:
            table = table.noting(*footnotes(printed.dropna(), cells["dataset"], context))
        report.add_table(output, score_data(cells, _MEASURE_KEYS, context), table, context)
        report.add_finding(output, _measures_finding(cells, context))
        parts.append(cells)
    both = pd.concat([part for part in parts if len(part)] or parts)
    draw = partial(dots, both, "measure", score(context), context, by_classifier=True)
    data, notes = score_data(both, _MEASURE_KEYS, context), plot_notes(both, score(context))
    report.add_figure(view.figures[0], draw, data, context, notes=notes)


def _measures_finding(cells: pd.DataFrame, context: Context) -> str:
    if cells.empty:
        return ""
    head = "svm" if (cells["classifier"] == "svm").any() else cells["classifier"].iloc[0]
    text = best_choice(cells[cells["classifier"] == head], "measure", context)
    return given(f"Under the {head.replace('svm', 'SVM')} classifier", text)


_CONVENTION_KEYS = ["method", "classifier", "measure", "dataset"]


def add_conventions(view: Conventions, results: Results, report: Report) -> None:
    """Add our cells under two conventions, beside the values that the paper prints."""
    context = results.context
    cells = summarize(results.own_scores("convention"), _CONVENTION_KEYS, ["convention"], context)
    cells = beside_paper(
        cells, pd.concat(map(printed_scores, view.printed)), _CONVENTION_KEYS, context
    )
    cells["learner"] = [
        context.title("classifier", head) or context.title("method", method)
        for method, head in zip(cells["method"], cells["classifier"], strict=True)
    ]
    cells["cell"] = (cells["learner"].astype(str) + ", " + cells["measure"]).str.rstrip(", ")
    cells["choice"] = cells["convention"].map(view.titles)
    table = score_table(cells, {"cell": "Cell", "dataset": "Dataset"}, "choice", context)
    gaps = _gaps(cells, context)
    data = score_data(cells, [*_CONVENTION_KEYS, "convention"], context)
    report.add_table(view.tables[0], data, replace(table, notes=[gaps, *table.notes]), context)
    report.add_finding(view.tables[0], gaps)


def _gaps(cells: pd.DataFrame, context: Context) -> str:
    """Say how far each learner's scores are from the paper's under each convention."""
    cells = cells.assign(gap=(cells["mean"] - cells["paper_auc"]).abs()).dropna(subset="gap")
    sentences = []
    for learner, own in cells.groupby("learner", sort=False):
        means = own.groupby("choice", sort=False)["gap"].mean().items()
        each = ", and ".join(f"{context.shown(gap)} {choice.lower()}" for choice, gap in means)
        sentences.append(f"On average, {learner} differs from the paper's score by {each}.")
    return " ".join(sentences)


_TIME = replace(TIMES["fit_seconds"], label="Dissimilarities (CPU s)")


def add_measure_curves(view: MeasureCurves, results: Results, report: Report) -> None:
    """Add each measure's scores and times along a setting that changes the bags."""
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
        report.add_figure(
            plot, draw, drawn, context, notes=plot_notes(cells, y), on_page=not cells.empty
        )


def _means(
    view: MeasureCurves, cells: pd.DataFrame, context: Context
) -> tuple[pd.DataFrame, Table]:
    """Average over the real datasets that have every result, so that the means are comparable."""
    keys = [view.setting, "measure"]
    artificial = {name for name, info in registry().items() if info.artificial} - {*context.own}
    real = cells[~cells["dataset"].isin(artificial)]
    counts = real.groupby("dataset")["complete"].sum()
    names = ordered("dataset", counts.index[counts == len(real.drop_duplicates(keys))])
    groups = real[real["dataset"].isin(names)].groupby(keys, as_index=False)
    means = in_order(groups[["mean", _TIME.column]].mean(), keys)

    def entry(record: Record) -> TableEntry:
        return TableEntry(
            f"{context.shown(record['mean'])} ({seconds(1000 * record[_TIME.column])})"
        )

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
