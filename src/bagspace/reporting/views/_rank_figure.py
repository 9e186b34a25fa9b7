"""The figure of a ranking: the diagram of its ranks, or its scores where nothing is tested."""

from dataclasses import replace
from functools import partial

import pandas as pd

from bagspace.experiments import Output
from bagspace.reporting._critical_difference import critical_difference_diagram
from bagspace.reporting._plots import dots, score
from bagspace.reporting._report import Report
from bagspace.reporting._results import Context
from bagspace.reporting._score_tables import score_data
from bagspace.reporting._significance import Significance

_UNRANKED = {
    "title": "Scores of the methods",
    "caption": "Each method's mean score on the test bags.",
}


def add_rank_figure(
    figure: Output,
    tests: Significance,
    cells: pd.DataFrame,
    context: Context,
    report: Report,
    *,
    on_page: bool = True,
) -> None:
    """The `cells` and their `context` are those of every metric, where the tests are of one."""
    if tests.friedman:
        data = tests.sorted_ranks.rename("mean_rank").reset_index()
        data["critical_difference"] = tests.friedman.critical_difference
        draw = partial(critical_difference_diagram, tests)
    else:
        figure = replace(figure, **_UNRANKED)
        data = score_data(cells, ["dataset", "method"], context)
        draw = partial(dots, cells, "method", score(context), context, notes=tests.sentences())
    report.add_figure(figure, draw, with_origin(data, context), context, on_page=on_page)


def with_origin(data: pd.DataFrame, context: Context) -> pd.DataFrame:
    """Mark the rows of the methods whose scores are a published study's."""
    if not context.published:
        return data
    return data.assign(published=data["method"].isin(context.published))
