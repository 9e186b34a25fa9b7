"""The weights of a classifier's training bags, from `class_weight` and `sample_weight`."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.utils import _safe_indexing

from bagspace.bags import Bags
from bagspace.learners.solvers.arrays import Codes, Floats
from bagspace.tasks.labels import bag_weights, one_per_bag


def weighted_bags(bags: Bags, y: Any, groups: Any, given: Any) -> tuple[Bags, Any, Any, Floats]:
    """Check `sample_weight`, and leave out the bags that weigh nothing."""
    weights = np.asarray(given, dtype=np.float64)
    if weights.shape != bags.shape or not (np.isfinite(weights) & (weights >= 0)).all():
        raise ValueError(f"sample_weight must hold a number from 0 up for each of {len(bags)} bags")
    if weights.all():
        return bags, y, groups, weights
    if len(y) != len(bags):
        raise ValueError(f"There are {len(y)} labels for {len(bags)} bags")
    if not len(kept := np.flatnonzero(weights)):
        raise ValueError("Every sample_weight is zero")
    groups = None if groups is None else one_per_bag(groups, bags.ids, "group")[kept]
    return bags[kept], _safe_indexing(y, kept), groups, weights[kept]


def training_weights(
    class_weight: Any, classes: NDArray[Any], y: Codes, given: Floats | None
) -> Floats:
    """A weight for each entry of `y`. Each of several labels has the classes 0 and 1."""
    if y.ndim == 2:
        each = [training_weights(class_weight, np.arange(2), column, given) for column in y.T]
        return np.column_stack(each)
    weights = bag_weights(class_weight, classes, y)
    if given is None:
        return weights
    if class_weight == "balanced":
        totals = np.bincount(y, given)
        weights = given.sum() / (np.count_nonzero(totals) * totals[y])
    return weights * given
