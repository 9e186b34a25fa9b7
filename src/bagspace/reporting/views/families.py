"""The methods' means over each family of datasets."""

from bagspace.experiments import ByFamily
from bagspace.reporting._rankings import rankings
from bagspace.reporting._report import Report
from bagspace.reporting._results import Results
from bagspace.reporting.views._means import means_data, means_table
from bagspace.reporting.views._rank_figure import with_origin
from bagspace.reporting.views._ranking_words import leader


def render(view: ByFamily, results: Results, report: Report) -> None:
    (output,), context = view.tables, results.context
    ranked = rankings(results.method_cells, context)
    data = with_origin(means_data(ranked), context)
    report.add_table(output, data, means_table(ranked), context)
    if others := [leader(tests) for tests in ranked[1:] if len(tests.ranks) > 1]:
        report.add_finding(output, " ".join(["Each metric is ranked apart.", *others]))
