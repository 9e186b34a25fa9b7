"""Logistic regression on many nearly collinear columns, by preconditioned Newton steps.

A few directions hold most of the variance of dissimilarities, and plain conjugate gradients spend
hundreds of passes on them. Here those directions are solved exactly in every step.
"""

import warnings

import numpy as np
from scipy.linalg import cho_factor, cho_solve, qr
from scipy.sparse.linalg import LinearOperator, cg
from scipy.special import expit
from sklearn.exceptions import ConvergenceWarning

from bagspace.learners.solvers.arrays import Floats

_DIRECTIONS = 32
_MAX_STEPS = 100
# A step that gains under this share of the loss is the last. The next would gain far less.
_TOLERANCE = 1e-11


def fit_logistic(rows: Floats, signs: Floats, costs: Floats) -> tuple[Floats, float]:
    """Return the w and b that minimise ½‖w‖² + Σ cost · log(1 + exp(−sign · (w·row + b)))."""
    newton = _Newton(rows)
    point, scores = np.zeros(rows.shape[1] + 1), np.zeros(len(rows))

    def loss(point: Floats, scores: Floats) -> float:
        return float(point[:-1] @ point[:-1] / 2 + costs @ np.logaddexp(0, -signs * scores))

    gain = 1.0
    for _ in range(_MAX_STEPS):
        wrong = expit(-signs * scores)
        pull = costs * signs * wrong
        descent = np.r_[pull @ rows - point[:-1], pull.sum()]
        step = newton.step(costs * wrong * (1 - wrong), descent, np.clip(gain**0.25, 1e-3, 0.3))
        now, change, length = loss(point, scores), rows @ step[:-1] + step[-1], 1.0
        if (gain := step @ descent / now) < _TOLERANCE:
            return (point + step)[:-1], float((point + step)[-1])
        while loss(point + length * step, scores + length * change) > now * (1 + 1e-14):
            length /= 2
        point, scores = point + length * step, scores + length * change
    message = f"Logistic regression did not converge in {_MAX_STEPS} steps. Try a smaller C"
    warnings.warn(message, ConvergenceWarning, stacklevel=2)
    return point[:-1], float(point[-1])


class _Newton:
    """Solves (I + Xᵀ diag(curvature) X) step = descent, roughly, and so in float32."""

    def __init__(self, rows: Floats) -> None:
        self.rows = np.ones((len(rows), rows.shape[1] + 1), dtype=np.float32)
        self.rows[:, :-1] = rows
        some = self.rows[:, :-1][:: max(1, len(rows) // _DIRECTIONS)]
        # The bias is a direction of its own, and has no penalty.
        self.axes = np.zeros((rows.shape[1] + 1, min(len(some), rows.shape[1]) + 1), np.float32)
        self.axes[:-1, :-1], self.axes[-1, -1] = qr(some.T, mode="economic")[0], 1
        self.points = self.rows @ self.axes
        self.is_penalised = np.r_[np.ones(rows.shape[1]), 0]

    def step(self, curvature: Floats, descent: Floats, tolerance: float) -> Floats:
        size = np.abs(descent).max() or 1.0
        weights = curvature.astype(np.float32)
        images = (weights[:, None] * self.points).T @ self.rows
        images = images.T + self.is_penalised[:, None] * self.axes
        factor = cho_factor(self.axes.T @ images)

        def times(vector: Floats) -> Floats:
            product = (weights * (self.rows @ vector.astype(np.float32))) @ self.rows
            return product + self.is_penalised * vector

        def inverse(vector: Floats) -> Floats:
            first = cho_solve(factor, vector @ self.axes)
            rest = vector - images @ first
            return rest + self.axes @ (first - cho_solve(factor, rest @ images))

        shape = (len(descent),) * 2
        hessian, guess = (LinearOperator(shape, f, dtype=np.float64) for f in (times, inverse))
        return size * cg(hessian, descent / size, rtol=tolerance, M=guess, maxiter=200)[0]
