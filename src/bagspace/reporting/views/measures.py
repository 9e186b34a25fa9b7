"""One method under each measure, in a table for each family of measures."""

from functools import partial

import pandas as pd

from bagspace.distances.catalog import CATALOG
from bagspace.experiments import ByMeasure
from bagspace.reporting._findings import best_choice, given
from bagspace.reporting._paper import as_held, beside_paper, footnotes, paper_table
from bagspace.reporting._plots import dots, score
from bagspace.reporting._report import Report
from bagspace.reporting._results import Context, Results
from bagspace.reporting._score_tables import score_data, score_table
from bagspace.reporting._summary import summarize

_ROWS = {"classifier": "Classifier", "dataset": "Dataset"}
_KEYS = [*_ROWS, "measure"]


def render(view: ByMeasure, results: Results, report: Report) -> None:
    scores, context, parts = results.own_scores(), results.context, []
    declared = {name: m.family for name, m in CATALOG.items() if name not in context.own_measures}
    families = scores["measure"].map(lambda name: declared.get(name, view.families[0]))
    for family, output in zip(view.families, view.tables, strict=True):
        printed = paper_table(output.name)
        cells = summarize(scores[families == family], list(_ROWS), ["method", "measure"], context)
        cells = beside_paper(cells, as_held(printed), _KEYS, context)
        table = score_table(cells, _ROWS, "measure", context)
        if context.metric in printed:
            table = table.noting(*footnotes(printed.dropna(), cells["dataset"], context))
        report.add_table(output, score_data(cells, _KEYS, context), table, context)
        report.add_finding(output, _finding(cells, context))
        parts.append(cells)
    both = pd.concat([part for part in parts if len(part)] or parts)
    draw = partial(dots, both, "measure", score(context), context, by_classifier=True)
    report.add_figure(view.figures[0], draw, score_data(both, _KEYS, context), context)


def _finding(cells: pd.DataFrame, context: Context) -> str:
    if cells.empty:
        return ""
    head = "svm" if (cells["classifier"] == "svm").any() else cells["classifier"].iloc[0]
    text = best_choice(cells[cells["classifier"] == head], "measure", context)
    return given(f"Under the {head.replace('svm', 'SVM')} classifier", text)
