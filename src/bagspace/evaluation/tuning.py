"""Choosing from a grid by cross-validation within the training bags."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import clone
from sklearn.model_selection import ParameterGrid

from bagspace.bags import Bags
from bagspace.evaluation.estimators import fit
from bagspace.evaluation.scoring import bag_scores, class_codes, metrics
from bagspace.evaluation.split_files import fold_indices
from bagspace.evaluation.splits import assign_folds


def choose_parameters(
    model: Any,
    grid: dict[str, list[Any]],
    bags: Bags,
    y: NDArray[Any],
    groups: NDArray[Any] | None,
    *,
    n_folds: int,
    metric: str,
    seed: int,
) -> dict[str, Any]:
    """Return the grid's best point; of equals, the first.

    `GridSearchCV` would keep `groups` from the method's own inner splits, and has no score for
    grouped folds that hold one class. Those are pooled here, as the outer ones are.
    """
    classes = np.unique(y)
    truth = class_codes(y, classes)
    units = len(y) if groups is None else len(np.unique(groups))
    folds = assign_folds(bags.ids, y, groups, min(n_folds, units), (seed, "inner"))
    splits = [fold_indices(folds, fold) for fold in np.unique(folds)]
    splits = [(train, test) for train, test in splits if len(np.unique(y[train])) == len(classes)]
    if not splits:
        raise ValueError("There are too few bags of some class to tune a grid")

    def quality(point: dict[str, Any]) -> float:
        outcomes: list[Any] = []
        for train, test in splits:
            candidate = clone(model).set_params(**clone(point, safe=False))
            fit(candidate, bags[train], y[train], None if groups is None else groups[train])
            scores = bag_scores(candidate, bags[test], classes, classes)
            predicted = class_codes(candidate.predict(bags[test]), classes)
            outcomes.append((truth[test], scores, predicted))
        if any(len(np.unique(outcome[0])) < len(classes) for outcome in outcomes):
            outcomes = [tuple(map(np.concatenate, zip(*outcomes, strict=True)))]
        values = [metrics(*o, has_positive=y.dtype.kind == "i").get(metric) for o in outcomes]
        if None in values:
            raise ValueError(f"The inner folds hold too few classes to compute {metric}")
        return float(np.mean(np.array(values, dtype=float)))

    return dict(max(ParameterGrid(grid), key=quality))
