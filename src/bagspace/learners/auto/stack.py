"""Combining the views' scores into calibrated log-odds, predictions or risks."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from bagspace.learners.base.classifier import fit_sigmoid
from bagspace.learners.base.inner_folds import Folds
from bagspace.learners.base.objectives import Objective
from bagspace.learners.base.parts import part
from bagspace.learners.solvers.arrays import Floats

# The ridge penalty on the weights, counted in bags: small sets get more nearly equal weights.
_SHRINKAGE = 24.0
# No score counts for more than so many standard deviations.
_LIMIT = 3.0
# Shared equally, so that bags are still ranked where no view earns a weight.
_FLOOR = 1e-3


@part("stack")
class Stack:
    """The log-odds of one class, learned from held-out scores with a column per view.

    Without `folds` the scores are not held out, and so cannot tell the views apart. A view's
    `favour` divides its penalty.
    """

    def __init__(
        self,
        scores: Floats,
        y: NDArray[Any],
        weights: Floats,
        folds: Folds,
        sample_weights: Any = 1.0,
        favour: Any = 1.0,
    ) -> None:
        sample_weights = np.broadcast_to(sample_weights, y.shape)
        shares = _balanced_shares(y, sample_weights)
        self.centre = shares @ scores
        self.spread = np.maximum(np.sqrt(shares @ (scores - self.centre) ** 2), 1e-6)
        columns = self._bounded(scores)
        self.weights = (
            view_weights(columns, y, sample_weights, favour) if folds else np.ones(scores.shape[1])
        )
        # Weights flatter the bags that chose them, so the sigmoid sees only other bags' weights.
        combined = columns @ self.weights
        for train, test in folds:
            combined[test] = columns[test] @ view_weights(
                columns[train], y[train], sample_weights[train], favour
            )
        self.slope, self.intercept = map(float, fit_sigmoid(combined, y, weights))

    def log_odds(self, scores: Floats) -> Floats:
        return self.slope * (self._bounded(scores) @ self.weights) + self.intercept

    def _bounded(self, scores: Floats) -> Floats:
        return _LIMIT * np.tanh((scores - self.centre) / (_LIMIT * self.spread))


@part("value stack")
class ValueStack:
    """A number or a risk, learned from held-out scores with a column per view, as `Stack` is."""

    def fit(self, scores: Floats, target: Floats, objective: Objective) -> Floats:
        """Return each bag's value under weights that other bags chose."""
        self.centre, self.spread = scores.mean(axis=0), np.maximum(scores.std(axis=0), 1e-12)
        columns = (scores - self.centre) / self.spread
        self.bounds = np.array([columns.min(axis=0) - 1, columns.max(axis=0) + 1])
        self.weights = (
            _value_weights(columns, target) if objective.folds else np.ones(len(self.centre))
        )
        combined = columns @ self.weights
        for train, test in objective.folds:
            combined[test] = columns[test] @ _value_weights(columns[train], target[train])
        self.slope, self.intercept = _fit_line(combined, objective)
        return self.slope * combined + self.intercept

    def values(self, scores: Floats) -> Floats:
        """No view counts for much more than it ever did on a training bag."""
        columns = np.clip((scores - self.centre) / self.spread, *self.bounds)
        return self.slope * (columns @ self.weights) + self.intercept


def _fit_line(scores: Floats, objective: Objective) -> tuple[float, float]:
    """The slope, above zero so that bags keep their order, and the intercept of least loss."""
    from scipy.optimize import minimize

    spread, (unit,), (usual,) = max(scores.std(), 1e-12), objective.unit, objective.usual
    design = unit * np.column_stack([scores / spread, np.ones(len(scores))])

    def loss(line: Floats) -> tuple[float, Floats]:
        values, gradient = objective.loss((usual + design @ line)[:, None])
        return values[0], gradient[:, 0] @ design

    slope, intercept = minimize(loss, [0.5, 0.0], jac=True, bounds=[(1e-3, 10), (None, None)]).x
    return float(unit * slope / spread), float(usual + unit * intercept)


def view_weights(
    columns: Floats, y: NDArray[Any], sample_weights: Any = 1.0, favour: Any = 1.0
) -> Floats:
    """Non-negative ridge regression of ±1 on the columns, with both classes weighing the same.

    A view's penalty rises as it falls behind the best, or weak views would fit the best one's
    errors by chance.
    """
    root = np.sqrt(_balanced_shares(y, sample_weights))
    design, target = root[:, None] * columns, np.where(y, root, -root)
    correlations, effective_bags = _correlations(design, target), 1 / (root**4).sum()
    penalties = _SHRINKAGE / effective_bags * (correlations.max() / correlations) ** 6
    return _ridge_weights(design, target, penalties / favour)


def _value_weights(columns: Floats, values: Floats) -> Floats:
    """As `view_weights`, for values of variance 1, of which views often explain little.

    A view's penalty is the variance that the best view leaves, divided by what this one explains.
    """
    design, target = (part / np.sqrt(len(values)) for part in (columns, values - values.mean()))
    explained = _correlations(design, target) ** 2
    penalties = _SHRINKAGE / len(values) * max(1 - explained.max(), 0.01) / explained
    return _ridge_weights(design, target, penalties)


def _correlations(design: Floats, target: Floats) -> Floats:
    return np.maximum(target @ design / (np.linalg.norm(design, axis=0) + 1e-9), 0.01)


def _ridge_weights(design: Floats, target: Floats, penalties: Floats) -> Floats:
    from scipy.optimize import nnls

    count = len(penalties)
    padded = np.vstack([design, np.diag(np.sqrt(penalties))]), np.r_[target, np.zeros(count)]
    return nnls(*padded)[0] + _FLOOR / count


def _balanced_shares(y: NDArray[Any], sample_weights: Any) -> Floats:
    totals = np.where(y, np.sum(sample_weights * y), np.sum(sample_weights * (1 - y)))
    return 0.5 * sample_weights / totals
