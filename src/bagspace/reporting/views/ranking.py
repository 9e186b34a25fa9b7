"""Methods over datasets: their table, the tests, and the diagram of their ranks."""

from dataclasses import replace
from functools import partial

import pandas as pd

from bagspace.experiments import Ranking
from bagspace.reporting._critical_difference import critical_difference_diagram
from bagspace.reporting._markup import Entry, Table
from bagspace.reporting._paper import beside_paper, footnotes, paper_table
from bagspace.reporting._plots import dots, score
from bagspace.reporting._report import Report
from bagspace.reporting._results import Context, Results
from bagspace.reporting._score_tables import score_data, score_table
from bagspace.reporting._significance import Significance
from bagspace.reporting._summary import summarize
from bagspace.reporting._tables import fixed
from bagspace.reporting.views._ranking_words import verdict
from bagspace.reporting.views._standings import standings

_KEYS = ["dataset", "method"]
_UNRANKED = {
    "title": "Scores of the methods",
    "caption": "Each method's mean score on the test bags.",
}


def render(view: Ranking, results: Results, report: Report) -> None:
    everything, context = results.own_scores(), results.context
    scores, on_page = everything, True
    if view.methods is not None:
        scores, context = scores[scores["method"].isin(view.methods)], context.only(view.methods)
        # The page shows nothing twice, and says nothing of the paper to those with their own data.
        is_own = set(everything["dataset"]) <= set(context.own)
        on_page = 0 < len(scores) < len(everything) and not is_own
    # As printed, since the paper ranks these cells together whatever their protocol.
    printed = paper_table(view.printed)
    cells = summarize(scores, ["dataset"], ["method"], context)
    cells = beside_paper(cells, printed, _KEYS, context)
    tests = Significance(cells, context)
    report.documents[view.documents[0]] = tests.record()

    data = _with_origin(score_data(cells, _KEYS, context), context)
    table = score_table(cells, {"dataset": "Dataset"}, "method", context)
    notes = footnotes(cells.dropna(subset="paper_auc"), cells["dataset"], context)
    table = _with_ranks(replace(table, notes=[*table.notes, *notes]), tests, printed)
    report.add_table(view.tables[0], data, table, context, on_page=on_page)
    if view.methods is None and len(cells):
        report.section.verdict, report.section.standings = verdict(tests), standings(tests)

    figure = view.figures[0]
    if tests.friedman:
        ranks = tests.ranks.sort_values(kind="stable").rename("mean_rank").reset_index()
        ranks["critical_difference"] = tests.friedman.critical_difference
        draw, data = partial(critical_difference_diagram, tests), _with_origin(ranks, context)
    else:
        figure = replace(figure, **_UNRANKED)
        draw = partial(dots, cells, "method", score(context), context, notes=tests.sentences())
    report.add_figure(figure, draw, data, context, on_page=on_page)


def _with_origin(data: pd.DataFrame, context: Context) -> pd.DataFrame:
    if not context.published:
        return data
    return data.assign(published=data["method"].isin(context.published))


def _with_ranks(table: Table, tests: Significance, printed: pd.DataFrame) -> Table:
    if not tests.friedman:
        return table
    ranks, notes = tests.ranks, [*table.notes, *tests.sentences()]
    paper = pd.Series(index=ranks.index, dtype=float)
    # Ranks are comparable only among the same methods on the same datasets.
    values = beside_paper(tests.grid(), printed, _KEYS, tests.context)
    values = values.pivot(index="dataset", columns="method", values="paper_auc")
    if set(ranks.index) <= set(printed["method"]) and values.notna().any(axis=1).all():
        paper = tests.mean_ranks(values)
        notes.append("The paper's ranks are recomputed for these datasets and methods.")
    row = [Entry(fixed(rank, 2), paper=fixed(paper[method], 2)) for method, rank in ranks.items()]
    return replace(table, footer=(["Mean rank"], row), notes=notes)
