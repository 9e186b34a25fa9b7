"""Combining the views' scores into calibrated log-odds."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import nnls

from bagspace.learners._base import Floats
from bagspace.learners._calibration import fit_sigmoid
from bagspace.learners.auto.training import Folds
from bagspace.learners.parts import part

# The ridge penalty on the weights, counted in bags: small sets get more nearly equal weights.
_SHRINKAGE = 8.0
# No score counts for more than so many standard deviations.
_LIMIT = 3.0
# Shared equally, so that bags are still ranked where no view earns a weight.
_FLOOR = 1e-3


@part("stack")
class Stack:
    """The log-odds of one class, learned from held-out scores with a column per view.

    Without `folds` the scores are not held out, and so cannot tell the views apart.
    """

    def __init__(self, scores: Floats, y: NDArray[Any], weights: Floats, folds: Folds) -> None:
        shares = _balanced_shares(y)
        self.centre = shares @ scores
        self.spread = np.maximum(np.sqrt(shares @ (scores - self.centre) ** 2), 1e-6)
        columns = self._bounded(scores)
        self.weights = view_weights(columns, y) if folds else np.ones(scores.shape[1])
        # Weights flatter the bags that chose them, so the sigmoid sees only other bags' weights.
        combined = columns @ self.weights
        for train, test in folds:
            combined[test] = columns[test] @ view_weights(columns[train], y[train])
        self.slope, self.intercept = map(float, fit_sigmoid(combined, y, weights))

    def log_odds(self, scores: Floats) -> Floats:
        return self.slope * (self._bounded(scores) @ self.weights) + self.intercept

    def _bounded(self, scores: Floats) -> Floats:
        return _LIMIT * np.tanh((scores - self.centre) / (_LIMIT * self.spread))


def view_weights(columns: Floats, y: NDArray[Any]) -> Floats:
    """Non-negative ridge regression of ±1 on the columns, with both classes weighing the same.

    A view's penalty rises as it falls behind the best, or weak views would fit the best one's
    errors by chance.
    """
    root, count = np.sqrt(_balanced_shares(y)), columns.shape[1]
    design, target = root[:, None] * columns, np.where(y, root, -root)
    correlations = np.maximum(target @ design / (np.linalg.norm(design, axis=0) + 1e-9), 0.01)
    effective_bags = 1 / (root**4).sum()
    penalties = _SHRINKAGE / effective_bags * (correlations.max() / correlations) ** 4
    padded = np.vstack([design, np.diag(np.sqrt(penalties))]), np.r_[target, np.zeros(count)]
    return nnls(*padded)[0] + _FLOOR / count


def _balanced_shares(y: NDArray[Any]) -> Floats:
    return 0.5 / np.where(y, np.count_nonzero(y), len(y) - np.count_nonzero(y))
