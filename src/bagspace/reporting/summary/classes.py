"""The best method's results for each class or label."""

import math
from typing import Any

import numpy as np
import pandas as pd
from sklearn.metrics import average_precision_score, roc_auc_score

from bagspace.evaluation.inference import pooled_predictions
from bagspace.experiments import OfOneDataset
from bagspace.reporting._markup import Entry, Table
from bagspace.reporting._report import Report
from bagspace.reporting._tables import ABSENT, fixed
from bagspace.reporting.summary._classes import scored_parts
from bagspace.reporting.summary._subject import Subject, of_scored_methods
from bagspace.tasks.target import OneClass, Values

_TITLES = {
    "auc": "AUC",
    "average_precision": "Average precision",
    "sensitivity": "Sensitivity",
    "specificity": "Specificity",
    "precision": "Precision",
}


@of_scored_methods
def render(view: OfOneDataset, subject: Subject, report: Report) -> None:
    target, run = subject.evidence.target, subject.best
    parts = scored_parts(target, run)
    pooled = pooled_predictions(run.folds)
    once = np.unique(np.concatenate([fold.bags for fold in run.folds]), return_index=True)[1]
    records: list[tuple[Any, ...]] = [
        (name, int(one.has[once].sum()), *_of_scores(parts[name]), *_of_decisions(one))
        for name, one in target.per_class(pooled).items()
    ]
    rows = [
        ([name], [Entry(f"{count:,}"), *(Entry(fixed(100 * v) or ABSENT) for v in values)])
        for name, count, *values in records
    ]
    notes = [
        f"{subject.best_title}, all × 100. The last three are of its decisions on all test bags "
        "together, at its own threshold."
    ]
    data = pd.DataFrame(records, columns=["class", "test_bags", *_TITLES])
    data.insert(0, "method", subject.ranked[0])
    report.add_table(
        view.tables[0], data, Table(["Class"], ["Test bags", *_TITLES.values()], rows, notes)
    )


def _of_scores(parts: list[OneClass]) -> list[float]:
    return [
        _mean(np.array([score(one.has, one.scores) for one in parts]))
        for score in (roc_auc_score, average_precision_score)
    ]


def _of_decisions(one: OneClass) -> list[float]:
    if (given := one.predicted) is None:
        return [math.nan] * 3
    return [_mean(given[one.has]), _mean(~given[~one.has]), _mean(one.has[given])]


def _mean(values: Values) -> float:
    return float(values.mean()) if len(values) else math.nan
