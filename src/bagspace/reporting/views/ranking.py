"""Methods over datasets: their table, the tests, and the diagram of their ranks."""

from dataclasses import replace

import pandas as pd

from bagspace.experiments import Ranking
from bagspace.reporting._markup import Entry, Table
from bagspace.reporting._names import ordered
from bagspace.reporting._paper import beside_paper, footnotes, paper_table
from bagspace.reporting._rankings import rankings, record
from bagspace.reporting._report import Report
from bagspace.reporting._results import Context, Results
from bagspace.reporting._score_tables import score_data, score_table
from bagspace.reporting._significance import Significance
from bagspace.reporting._summary import summarize
from bagspace.reporting._tables import ABSENT, fixed
from bagspace.reporting.views._rank_figure import add_rank_figure, with_origin
from bagspace.reporting.views._ranking_words import verdict
from bagspace.reporting.views._standings import standings

_KEYS = ["dataset", "method"]


def render(view: Ranking, results: Results, report: Report) -> None:
    context, on_page = results.context, True
    if view.methods is None:
        cells = results.method_cells
    else:
        everything, context = results.own_scores(), context.only(view.methods)
        scores = everything[everything["method"].isin(view.methods)]
        cells = summarize(scores, ["dataset"], ["method"], context)
        # The page shows nothing twice, and says nothing of the paper in a study unlike it.
        is_own = set(everything["dataset"]) <= set(context.own)
        is_unlike = is_own or context.families or context.mixed
        on_page = 0 < len(scores) < len(everything) and not is_unlike
    # As printed, since the paper ranks these cells together whatever their protocol.
    printed = paper_table(view.printed)
    cells = beside_paper(cells, printed, _KEYS, context)
    ranked = rankings(cells, context)
    tests, report.documents[view.documents[0]] = ranked[0], record(ranked)

    data = with_origin(score_data(cells, _KEYS, context), context)
    table = score_table(_by_family(cells, context), {"dataset": "Dataset"}, "method", context)
    table = table.noting(*footnotes(cells.dropna(subset="paper_auc"), cells["dataset"], context))
    table = _with_ranks(table, ordered("method", cells["method"]), tests, printed)
    report.add_table(view.tables[0], data, table, context, on_page=on_page)
    if view.methods is None and len(cells):
        report.section.verdict, report.section.standings = verdict(tests), standings(tests)
    add_rank_figure(view.figures[0], tests, cells, context, report, on_page=on_page)


def _by_family(cells: pd.DataFrame, context: Context) -> pd.DataFrame:
    """Bring the members of a family together, where families count."""
    families = ordered("family", context.families.values())
    places = {name: families.index(family) for name, family in context.families.items()}
    return cells.sort_values("dataset", key=lambda names: names.map(places), kind="stable")


def _with_ranks(
    table: Table, methods: list[str], tests: Significance, printed: pd.DataFrame
) -> Table:
    if not tests.friedman:
        return table
    ranks, notes = tests.ranks.reindex(methods), [*table.notes, *tests.sentences()]
    paper = pd.Series(index=ranks.index, dtype=float)
    # Ranks are comparable only among the same methods on the same datasets.
    values = beside_paper(tests.grid(), printed, _KEYS, tests.context)
    values = values.pivot(index="dataset", columns="method", values="paper_auc")
    label = "Mean rank"
    if tests.context.families:
        label += f" over {tests.counted}"
    elif set(ranks.index) <= set(printed["method"]) and values.notna().any(axis=1).all():
        paper = tests.mean_ranks(values)
        notes.append("The paper's ranks are recomputed for these datasets and methods.")
    row = [Entry(fixed(r, 2) or ABSENT, paper=fixed(paper[name], 2)) for name, r in ranks.items()]
    return replace(table, footer=([label], row), notes=notes)
