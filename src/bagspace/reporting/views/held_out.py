"""The ranking on the datasets that were not used in development."""

from bagspace.experiments import HeldOut
from bagspace.reporting._findings import in_prose
from bagspace.reporting._names import ordered
from bagspace.reporting._rankings import rankings, record
from bagspace.reporting._report import Report
from bagspace.reporting._results import Results
from bagspace.reporting.views._means import means_data, means_table
from bagspace.reporting.views._rank_figure import add_rank_figure, with_origin
from bagspace.reporting.views._ranking_words import new_places, over_all


def render(view: HeldOut, results: Results, report: Report) -> None:
    (output,), context, cells = view.tables, results.context, results.method_cells
    is_used = cells["dataset"].isin(list(context.development))
    used, others = ordered("dataset", cells["dataset"][is_used]), cells[~is_used]
    ranked = rankings(others, context)
    report.documents[view.documents[0]] = record(ranked) | {"development": used}

    table, first = means_table(ranked), ranked[0]
    titles = in_prose(context.title("dataset", name) for name in used) or "none of this study's"
    table = table.noting(f"Used in development: {titles}.")
    report.add_table(output, with_origin(means_data(ranked), context), table, context)
    add_rank_figure(view.figures[0], first, others, context, report, on_page=bool(first.friedman))
    if len(first.ranks) > 1:
        report.add_finding(output, " ".join([*over_all(first), *new_places(first)]))
