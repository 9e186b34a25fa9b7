"""Turning scores into decisions and probabilities."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import expit
from sklearn.model_selection import StratifiedGroupKFold, StratifiedKFold

from bagspace.bags.folds import grouped_folds, iterative_folds, label_columns
from bagspace.bags.sides import Split

Folds = list[Split]

# Scores that tell nothing still keep their order.
_MIN_SLOPE = 1e-3


class EarlierGroups(np.ndarray):
    """The groups of a model that release 0.1.0 saved before it had calibrated its probabilities.

    They are dealt into the folds of that release, so that the model keeps its probabilities.
    """


def best_threshold(scores: NDArray[Any], y: NDArray[Any], weights: NDArray[Any]) -> float:
    """Return the t for which "positive if score > t" has the best weighted accuracy.

    It lies midway between two scores. Among equally good ones, the widest gap wins.
    """
    values, ranks = np.unique(scores, return_inverse=True)
    if len(values) == 1:
        positives_lead = weights[y == 1].sum() > weights[y == 0].sum()
        return float(values[0] - max(1.0, abs(values[0])) if positives_lead else values[0])
    gain = np.cumsum(np.bincount(ranks, np.where(y == 1, -weights, weights)))[:-1]
    is_best = gain >= gain.max() - 1e-9 * weights.sum()
    cut = np.argmax(np.where(is_best, np.diff(values), -1.0))
    middle = (values[cut] + values[cut + 1]) / 2
    return float(middle if middle < values[cut + 1] else values[cut])


def inner_folds(y: NDArray[Any], groups: NDArray[Any] | None, at_most: int = 5) -> Folds:
    """Return stratified (train, test) pairs that keep groups whole and train on every class.

    The list is empty where a class has too few bags or groups for that. `y` may have a 0/1 column
    for each of several labels.
    """
    if y.ndim == 2:
        pairs = spread_folds(y, groups, at_most)
        return pairs if all(np.ptp(y[train], axis=0).all() for train, _ in pairs) else []
    units = np.arange(len(y)) if groups is None else groups
    n_folds = min(at_most, *(len(np.unique(units[y == code])) for code in np.unique(y)))
    if n_folds < min(at_most, 3):
        return []
    if groups is None:
        pairs = list(StratifiedKFold(n_folds, shuffle=True, random_state=0).split(y, y))
    elif isinstance(groups, EarlierGroups):
        folds = StratifiedGroupKFold(n_folds, shuffle=True, random_state=0).split(y, y, groups)
        pairs = [(train, test) for train, test in folds if len(test)]
    else:
        pairs = _pairs(grouped_folds(y, groups, n_folds, key=0))
    return pairs if all(set(y[train]) == set(y) for train, _ in pairs) else []


def spread_folds(strata: NDArray[Any], groups: NDArray[Any] | None, at_most: int = 5) -> Folds:
    """Folds that share out classes, or 0/1 columns, of which some may be too rare for every fold.

    There are none for under three bags or groups.
    """
    names, units = np.unique(
        np.arange(len(strata)) if groups is None else groups, return_inverse=True
    )
    if (n_folds := min(at_most, len(names))) < 3:
        return []
    if groups is None or isinstance(groups, EarlierGroups):
        turns = np.random.default_rng(0).permutation(len(names))
        return _pairs(iterative_folds(label_columns(strata), turns[units], n_folds))
    return _pairs(grouped_folds(strata, groups, n_folds, key=0))


def _pairs(folds: NDArray[Any]) -> Folds:
    return [(np.flatnonzero(folds != k), np.flatnonzero(folds == k)) for k in np.unique(folds)]


def fit_sigmoid(
    scores: NDArray[Any], y: NDArray[Any], weights: NDArray[Any], groups: NDArray[Any] | None = None
) -> tuple[Any, Any]:
    """Return the slope, above zero, and the intercept of Platt's sigmoid.

    Platt's smoothed targets keep the slope finite on separable scores and tiny classes. They count
    the bags of each class or, if `groups` are given, its groups.
    """
    units = np.arange(len(y)) if groups is None else groups
    n_positive, n_negative = (len(np.unique(units[side])) for side in (y != 0, y == 0))
    targets = np.where(y, (n_positive + 1) / (n_positive + 2), 1 / (n_negative + 2))
    centre, spread = scores.mean(), scores.std() if np.ptp(scores) else 1.0
    design = np.column_stack([(scores - centre) / spread, np.ones(len(y))])
    shares = weights / weights.sum()

    def loss(line: NDArray[Any]) -> tuple[float, NDArray[Any]]:
        logits = design @ line
        value = shares @ (np.logaddexp(0, logits) - targets * logits)
        return value, (shares * (expit(logits) - targets)) @ design

    bounds = [(_MIN_SLOPE, None), (None, None)]
    slope, intercept = minimize(loss, [1.0, 0.0], jac=True, bounds=bounds, tol=1e-12).x
    return slope / spread, intercept - slope * centre / spread
