"""Choosing from a grid by cross-validation within the training bags."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import clone
from sklearn.model_selection import ParameterGrid

from bagspace.bags import Bags
from bagspace.evaluation.estimators import fit
from bagspace.evaluation.split_files import fold_indices
from bagspace.evaluation.splits import assign_folds
from bagspace.tasks.catalog import METRICS
from bagspace.tasks.target import Predictions, Target


def choose_parameters(
    model: Any,
    grid: dict[str, list[Any]],
    bags: Bags,
    y: NDArray[Any],
    *,
    target: Target,
    n_folds: int,
    metric: str,
    seed: int,
) -> dict[str, Any]:
    """Return the grid's best point; of equals, the first.

    `GridSearchCV` has no score for grouped folds that hold one class. Those are pooled here, as
    the outer ones are.
    """
    truth, groups = target.truth(y), bags.groups
    units = len(y) if groups is None else len(np.unique(groups))
    folds = assign_folds(bags.ids, target.balanced(y), groups, min(n_folds, units), (seed, "inner"))
    splits = [fold_indices(folds, fold) for fold in np.unique(folds)]
    splits = [(train, test) for train, test in splits if target.suffices(truth[train])]
    if not splits:
        raise ValueError("There are too few bags of some class to tune a grid")

    def quality(point: dict[str, Any]) -> float:
        parts = []
        for train, test in splits:
            candidate = clone(model).set_params(**clone(point, safe=False))
            fit(candidate, bags[train], y[train])
            scores = target.scores(candidate, bags[test], y[train], probabilities=False)
            predicted = target.predicted(candidate, bags[test], scores)
            parts.append(Predictions(truth[test], scores, predicted))
        if METRICS[metric].pooled or not all(target.suffices(part.truth) for part in parts):
            parts = [Predictions.pooled(parts)]
        values = [target.metrics(part).get(metric) for part in parts]
        if None in values:
            raise ValueError(f"The inner folds hold too few classes to compute {metric}")
        # Equal scores can differ in their last digits, and must still tie.
        return METRICS[metric].sign * round(float(np.mean(np.array(values, dtype=float))), 10)

    return dict(max(ParameterGrid(grid), key=quality))
