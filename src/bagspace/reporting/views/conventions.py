"""Cells under two conventions, beside the value that the paper prints."""

from dataclasses import replace

import pandas as pd

from bagspace.experiments import Conventions
from bagspace.reporting._paper import beside_paper, printed_scores
from bagspace.reporting._report import Report
from bagspace.reporting._results import Context, Results
from bagspace.reporting._score_tables import score_data, score_table
from bagspace.reporting._summary import summarize

_KEYS = ["method", "classifier", "measure", "dataset"]


def render(view: Conventions, results: Results, report: Report) -> None:
    context = results.context
    cells = summarize(results.own_scores("convention"), _KEYS, ["convention"], context)
    cells = beside_paper(cells, pd.concat(map(printed_scores, view.printed)), _KEYS, context)
    cells["learner"] = [
        context.title("classifier", head) or context.title("method", method)
        for method, head in zip(cells["method"], cells["classifier"], strict=True)
    ]
    cells["cell"] = (cells["learner"].astype(str) + ", " + cells["measure"]).str.rstrip(", ")
    cells["choice"] = cells["convention"].map(view.titles)
    table = score_table(cells, {"cell": "Cell", "dataset": "Dataset"}, "choice", context)
    gaps = _gaps(cells, context)
    data = score_data(cells, [*_KEYS, "convention"], context)
    report.add_table(view.tables[0], data, replace(table, notes=[gaps, *table.notes]), context)
    report.add_finding(view.tables[0], gaps)


def _gaps(cells: pd.DataFrame, context: Context) -> str:
    """How far each learner is from the paper under each convention."""
    cells = cells.assign(gap=(cells["mean"] - cells["paper_auc"]).abs()).dropna(subset="gap")
    sentences = []
    for learner, own in cells.groupby("learner", sort=False):
        means = own.groupby("choice", sort=False)["gap"].mean().items()
        each = ", and ".join(f"{context.shown(gap)} {choice.lower()}" for choice, gap in means)
        sentences.append(f"{learner}'s mean distance from the paper is {each}.")
    return " ".join(sentences)
