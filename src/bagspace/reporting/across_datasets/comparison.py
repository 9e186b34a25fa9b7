"""The comparison of methods with a row for each dataset, as in the MInD paper's Table 5."""

from dataclasses import replace

import pandas as pd

from bagspace.experiments import Ranking
from bagspace.reporting.across_datasets.cells import summarize
from bagspace.reporting.across_datasets.conclusions import standings, verdict
from bagspace.reporting.across_datasets.paper import beside_paper, footnotes, paper_table
from bagspace.reporting.across_datasets.rank_diagram import add_rank_figure
from bagspace.reporting.across_datasets.score_tables import score_data, score_table, with_origin
from bagspace.reporting.across_datasets.significance import Significance, rankings, record
from bagspace.reporting.context import Context, Results
from bagspace.reporting.markup import Table, TableEntry
from bagspace.reporting.names import ordered
from bagspace.reporting.report import Report
from bagspace.reporting.tables import ABSENT, fixed

_KEYS = ["dataset", "method"]


def add_ranking(view: Ranking, results: Results, report: Report) -> None:
    """Add the table of methods by dataset, its tests and its rank diagram."""
    context, on_page = results.context, True
    if view.methods is None:
        cells = results.method_cells
    else:
        everything, context = results.own_scores(), context.only(view.methods)
        scores = everything[everything["method"].isin(view.methods)]
        cells = summarize(scores, ["dataset"], ["method"], context)
        # The page omits this table if it equals that of all methods, or if the study is so unlike
        # the paper's that the two cannot be compared.
        is_own = set(everything["dataset"]) <= set(context.own)
        is_unlike = is_own or context.families or context.mixed
        on_page = 0 < len(scores) < len(everything) and not is_unlike
    # Mislabelled cells stay where they are printed, because the paper's ranks include them.
    printed = paper_table(view.printed)
    cells = beside_paper(cells, printed, _KEYS, context)
    ranked = rankings(cells, context)
    tests, report.documents[view.documents[0]] = ranked[0], record(ranked)

    data = with_origin(score_data(cells, _KEYS, context), context)
    if context.published_run:  # A table for another paper does not quote the MInD paper.
        cells, printed = cells.assign(paper_auc=float("nan")), printed[:0]
    table = score_table(_by_family(cells, context), {"dataset": "Dataset"}, "method", context)
    table = table.noting(*footnotes(cells.dropna(subset="paper_auc"), cells["dataset"], context))
    table = _with_ranks(table, ordered("method", cells["method"]), tests, printed)
    # This table has no stars, so its notes name the published methods.
    report.add_table(
        view.tables[0], data, table, replace(context, published_run={}), on_page=on_page
    )
    if view.methods is None and len(cells):
        report.section.verdict, report.section.standings = verdict(tests), standings(tests)
    for figure in view.figures:
        add_rank_figure(figure, tests, cells, context, report, on_page=on_page)


def _by_family(cells: pd.DataFrame, context: Context) -> pd.DataFrame:
    """Bring the members of a family together, where families count."""
    families = ordered("family", context.families.values())
    places = {name: families.index(family) for name, family in context.families.items()}
    return cells.sort_values("dataset", key=lambda names: names.map(places), kind="stable")


def _with_ranks(
    table: Table, methods: list[str], tests: Significance, printed: pd.DataFrame
) -> Table:
    """Add a last row of mean ranks, beside the paper's where they can be compared."""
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
    elif set(tests.ranks.index) <= set(printed["method"]) and values.notna().any(axis=1).all():
        paper = tests.mean_ranks(values)
        notes.append("The paper's ranks are recomputed for these datasets and methods.")
    row = [
        TableEntry(fixed(r, 2) or ABSENT, paper=fixed(paper.get(name), 2))
        for name, r in ranks.items()
    ]
    return replace(table, footer=([label], row), notes=notes)
