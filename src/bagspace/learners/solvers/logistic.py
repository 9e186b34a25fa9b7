"""L2 logistic regression by Newton's method, for nearly collinear columns.

On thousands of dissimilarity columns L-BFGS stops short of the optimum, and an exact Hessian is
slow to form. Most bags soon have almost no curvature, so the Hessian of the few that do is a
good preconditioner for conjugate gradients.
"""

import warnings
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import cho_factor, cho_solve
from scipy.optimize import brentq
from scipy.sparse.linalg import LinearOperator, cg
from scipy.special import expit
from sklearn.exceptions import ConvergenceWarning

Floats = NDArray[np.float64]

# The decrease that is left, as a share of the loss.
_TOLERANCE = 1e-10
_MAX_STEPS = 200
_PRECONDITIONER_ROWS = 400


def fit_logistic(rows: Floats, signs: Floats, costs: Floats) -> tuple[Floats, float]:
    """Return the w and b that minimise ½‖w‖² + Σ cost · log(1 + exp(−sign · (w·row + b)))."""
    weights = np.zeros(rows.shape[1])
    bias = float(np.log(costs[signs > 0].sum() / costs[signs < 0].sum()))
    outputs = np.full(len(rows), bias)
    for _ in range(_MAX_STEPS):
        wrong = expit(-signs * outputs)
        slopes, curvature = -costs * signs * wrong, costs * wrong * expit(signs * outputs)
        # The bias is eliminated by centring the rows on their curvature-weighted mean.
        centre = curvature @ rows / curvature.sum()
        gradient = weights + slopes @ rows - slopes.sum() * centre
        d_weights = _newton_direction(rows, centre, curvature, -gradient)
        d_bias = -slopes.sum() / curvature.sum() - centre @ d_weights
        d_outputs = rows @ d_weights + d_bias
        loss = weights @ weights / 2 + costs @ np.logaddexp(0, -signs * outputs)
        decrease = -(weights @ d_weights + slopes @ d_outputs)
        is_last = decrease <= _TOLERANCE * loss
        length = 1.0
        if not is_last:
            length = _line_search(weights, d_weights, signs * outputs, signs * d_outputs, costs)
        weights, bias = weights + length * d_weights, bias + length * d_bias
        outputs += length * d_outputs
        if is_last:
            break
    else:
        message = "The logistic regression did not converge; try a smaller C"
        warnings.warn(message, ConvergenceWarning, stacklevel=2)
    return weights, float(bias)


def _newton_direction(rows: Floats, centre: Floats, curvature: Floats, right: Floats) -> Floats:
    if min(rows.shape) <= _PRECONDITIONER_ROWS:
        return _inverse((rows - centre) * np.sqrt(curvature)[:, None])(right)
    chosen, stand_for = _sample(curvature)
    inverse = _inverse((rows[chosen] - centre) * np.sqrt(stand_for)[:, None])

    def hessian(vector: Floats) -> Floats:
        return vector + (curvature * (rows @ vector - centre @ vector)) @ rows

    operator, preconditioner = (
        LinearOperator((len(right),) * 2, f, dtype=np.float64) for f in (hessian, inverse)
    )
    return cg(operator, right, rtol=0.03, maxiter=50, M=preconditioner)[0]


def _sample(curvature: Floats) -> tuple[NDArray[np.int64], Floats]:
    """Draw rows systematically by curvature; return them and the curvature each stands for."""
    order = np.argsort(-curvature)
    ranked = curvature[order]
    size = _PRECONDITIONER_ROWS
    spacings = np.cumsum(ranked[::-1])[::-1][:size] / np.arange(size, 0, -1)
    spacing = max(spacings.min(), np.finfo(np.float64).tiny)
    marks = np.floor(np.cumsum(np.minimum(ranked, spacing) / spacing) + 0.5)
    drawn = np.diff(marks, prepend=0) > 0
    return order[drawn], np.maximum(ranked[drawn], spacing)


def _inverse(root: Floats) -> Callable[[Floats], Floats]:
    """Return a solver of (I + rootᵀ root) x = r that works in the smaller dimension."""
    is_wide = len(root) < root.shape[1]
    system = root @ root.T if is_wide else root.T @ root
    system.flat[:: len(system) + 1] += 1 + 1e-14 * system.diagonal()
    factor = cho_factor(system.T, lower=True, overwrite_a=True, check_finite=False)
    if is_wide:
        return lambda right: right - cho_solve(factor, root @ right, check_finite=False) @ root
    return lambda right: cho_solve(factor, right, check_finite=False)


def _line_search(
    weights: Floats, d_weights: Floats, margins: Floats, d_margins: Floats, costs: Floats
) -> float:
    """The best step along a direction costs no pass over the matrix, and saves many."""

    def slope(length: float) -> float:
        ridge = (weights + length * d_weights) @ d_weights
        return float(ridge - costs @ (d_margins * expit(-margins - length * d_margins)))

    longest = 4.0
    return longest if slope(longest) <= 0 else float(brentq(slope, 0, longest, rtol=1e-2))
