"""The learning curves of two methods that were given the same bags, and their difference."""

import math
from dataclasses import replace

import pandas as pd

from bagspace.experiments import HeadToHead
from bagspace.reporting.across_datasets.cells import summarize
from bagspace.reporting.across_datasets.score_tables import on_datasets, score_data, score_table
from bagspace.reporting.across_datasets.sweeps import add_plot
from bagspace.reporting.context import Context, Results
from bagspace.reporting.markup import TableEntry
from bagspace.reporting.names import in_prose, number, ordered
from bagspace.reporting.report import Report
from bagspace.reporting.tables import ABSENT, Record

SIZE = "bags_per_class"
_POINT = ["dataset", SIZE]


def add_head_to_head(view: HeadToHead, results: Results, report: Report) -> None:
    """Add the table and the figure of both curves, and say which method is ahead."""
    (output,), (plot,), context = view.tables, view.figures, results.context
    scores = results.own_scores(SIZE)
    cells = summarize(scores, _POINT, ["method"], context)
    pairs = differences(scores, view.baseline, view.challenger, context)
    table = score_table(cells, {"dataset": "Dataset", SIZE: plot.axis}, "method", context)
    # The table has a row for each point, in the order of the cells.
    points = cells[_POINT].drop_duplicates().merge(pairs, how="left", on=_POINT)
    rows = [
        (labels, [*entries, *_difference_entries(pair, context)])
        for (labels, entries), pair in zip(table.rows, points.to_dict("records"), strict=True)
    ]
    finding, (first, second) = _finding(pairs, view, context), view.spoken
    meaning = (
        f"Difference: the score of {second} minus that of {first}, on the same test bags. "
        f"Better in: the test sets on which {second} scores better, without ties."
    )
    columns = [*table.columns, "Difference", "Better in"]
    notes = [*filter(None, [finding]), meaning, *table.notes]
    data = score_data(cells, [*_POINT, "method"], context, ["n_train"])
    data = data.merge(pairs.drop(columns="lead"), how="left", on=_POINT)
    report.add_table(output, data, replace(table, columns=columns, rows=rows, notes=notes), context)
    report.add_finding(output, finding)
    add_plot(report, plot, cells.assign(x=cells[SIZE].map(number)), "method", data, context)


def differences(
    scores: pd.DataFrame, baseline: str, challenger: str, context: Context
) -> pd.DataFrame:
    """Compare two methods test set by test set, at each point of each dataset's learning curve.

    `difference` is the challenger's mean score minus the baseline's, in the units of the tables.
    `lead` is the same, with the sign that makes it positive where the challenger is better, and
    `wins` counts the `test_sets` on which it is. A point at which any fold failed is left out.
    """
    metric, records = context.scored_by, []
    for (dataset, size), folds in scores.groupby(_POINT, sort=False):
        folds = folds.assign(score=folds[metric.name].where(folds["status"] == "ok"))
        both = folds.pivot(index="repeat", columns="method", values="score")
        both = both.reindex(columns=[baseline, challenger])
        if both.notna().all(axis=None):
            gaps = (metric.scale * (both[challenger] - both[baseline])).round(9)
            mean, wins = round(gaps.mean(), 9), (metric.sign * gaps > 0).sum()
            records.append((dataset, size, mean, gaps.sem(), metric.sign * mean, wins, len(gaps)))
    columns = [*_POINT, "difference", "difference_se", "lead", "wins", "test_sets"]
    return pd.DataFrame(records, columns=columns).astype(dict.fromkeys(_POINT, str))


def _difference_entries(pair: Record, context: Context) -> list[TableEntry]:
    if pd.isna(pair["difference"]):
        return [TableEntry(ABSENT)] * 2
    difference = signed(pair["difference"], context, pair["difference_se"])
    return [TableEntry(difference), TableEntry(f"{pair['wins']:.0f} of {pair['test_sets']:.0f}")]


def signed(difference: float, context: Context, error: float = math.nan) -> str:
    """Format a difference of scores, with a plus sign if it is positive."""
    return ("+" if difference > 0 else "") + context.shown(difference, error)


def whole_curves(pairs: pd.DataFrame, column: str) -> pd.DataFrame:
    """Return a column of `differences`, with a row for each dataset that has every point."""
    table = pairs.pivot(index="dataset", columns=SIZE, values=column).dropna()
    return table.loc[ordered("dataset", table.index), ordered(SIZE, table.columns)]


def _finding(pairs: pd.DataFrame, view: HeadToHead, context: Context) -> str:
    leads, (first, second) = whole_curves(pairs, "lead"), view.spoken
    if leads.empty:
        return ""
    kinds = {
        f"{second} is better at every size": (leads > 0).all(axis=1),
        f"{first} is better at every size": (leads < 0).all(axis=1),
    }
    kinds["neither is better at every size"] = ~pd.concat(kinds, axis=1).any(axis=1)
    sentences = [
        f"On {in_prose(context.title('dataset', name) for name in leads.index[holds])}, {kind}."
        for kind, holds in kinds.items()
        if holds.any()
    ]
    means = whole_curves(pairs, "difference").mean()
    each = in_prose(signed(mean, context) for mean in means)
    return (
        f"With {in_prose(means.index)} bags per class, the mean {context.scored_by.spoken} of "
        f"{second} {on_datasets(leads.index, context)} differs from that of {first} by {each}. "
        f"{' '.join(sentences)} These differences were not tested for significance."
    )
