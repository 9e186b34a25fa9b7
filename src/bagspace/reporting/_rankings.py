"""Parting a comparison of families by the metrics that are ranked apart."""

from dataclasses import replace
from typing import Any

import pandas as pd

from bagspace.reporting._results import Context
from bagspace.reporting._significance import Significance
from bagspace.tasks.catalog import METRICS


def rankings(cells: pd.DataFrame, context: Context) -> list[Significance]:
    """The tests under each metric, that of the most families first.

    A family's mean must not mix metrics. Where each dataset counts alone, there is one ranking.
    """
    if not context.families or context.mixed is None or cells.empty:
        return [Significance(cells, context)]
    found = []
    for name, part in cells.groupby(cells["dataset"].map(dict(context.metrics)), sort=False):
        metric = METRICS[str(name)]
        factor = metric.scale / context.mixed.scale
        scaled = part.assign(mean=factor * part["mean"], se=factor * part["se"])
        own = replace(context, metric=metric.name, mixed=None)
        found.append(Significance(scaled, own, names_metric=True))
    return sorted(found, key=lambda tests: -len(tests.results))


def record(ranked: list[Significance]) -> dict[str, Any]:
    """The contents of friedman.json: the first ranking's, with the others' within."""
    first, *others = (tests.record() for tests in ranked)
    return first | {"other_metrics": others} if others else first
