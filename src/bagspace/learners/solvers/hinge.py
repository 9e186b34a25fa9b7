"""The linear SVM that LibSVM fits (hinge loss, free bias), by an interior point method.

Columns of dissimilarities are nearly collinear. LibSVM can then need millions of steps (African
under meanmean), and its time grows with the square of the bags. This needs about twenty steps,
each linear in the bags.
"""

import warnings
from collections.abc import Callable, Iterator

import numpy as np
from scipy.linalg import cho_factor, cho_solve
from sklearn.exceptions import ConvergenceWarning

from bagspace.learners.solvers.arrays import Floats

Solver = Callable[[Floats], Floats]

_TOLERANCE = 1e-9
# Rounding may end the iteration early; short of this, that is worth a warning.
_ACCEPTABLE = 1e-4
# Scores that span less than this, where the margin is 1, count as constant.
_FLAT = 1e-5
_MAX_STEPS = 100
# Up to this many rows or columns, a step is too cheap for a working set to pay.
_SMALL = 300


def fit_hinge(rows: Floats, signs: Floats, costs: Floats) -> tuple[Floats, float]:
    """Return the w and b that minimise ½‖w‖² + Σ cost · max(0, 1 − sign · (w·row + b))."""
    if min(rows.shape) <= _SMALL:
        return _solve(rows, signs, costs)
    # Only support vectors matter: solve on a few rows, and add those that the solution gets wrong.
    active = np.zeros(len(rows), dtype=bool)
    for sign in (-1, 1):
        members = np.flatnonzero(signs == sign)
        active[members[:: -(-3 * len(members) // _SMALL)]] = True
    while True:
        weights, bias = _solve(rows[active], signs[active], costs[active])
        margins = np.where(active, np.inf, signs * (rows @ weights + bias))
        if not (n_wrong := np.count_nonzero(margins < 1 - 1e-7)):
            return weights, bias
        # Near misses come along, since they would be the next round's errors.
        count = min(n_wrong + _SMALL // 8, np.count_nonzero(active))
        active[np.argsort(margins)[:count]] = True


def _solve(rows: Floats, signs: Floats, costs: Floats) -> tuple[Floats, float]:
    signed = rows * signs[:, None]
    path = list(_central_path(signed, signs, costs))
    error, alpha, bias = min(path, key=lambda point: point[0])
    if error > _ACCEPTABLE:
        message = (
            f"The SVM did not converge: its objective may be off by a share of {error:.1g}. Try a "
            "smaller C"
        )
        warnings.warn(message, ConvergenceWarning, stacklevel=2)
    elif np.ptp(rows @ (alpha @ signed)) < _FLAT:
        # With a rare class the optimum can be w = 0, which leaves the ranking to rounding.
        # The direction from which the path comes still ranks well, so stop a little short.
        _, alpha, bias = next(point for point in path if point[0] <= _ACCEPTABLE)
    return alpha @ signed, bias


def _central_path(
    signed: Floats, signs: Floats, costs: Floats
) -> Iterator[tuple[float, Floats, float]]:
    """Yield the relative gap, alpha and the bias at each of Mehrotra's steps on the dual.

    The dual's constraints are 0 ≤ alpha ≤ cost and Σ sign · alpha = 0.
    """
    gram = signed @ signed.T if len(signed) <= 2 * signed.shape[1] else None
    # Row 0 holds alpha and the margin's surplus; row 1, cost − alpha and the hinge loss.
    room, duals, bias = np.array([costs, costs]) / 2, np.ones((2, len(signs))), 0.0
    for _ in range(_MAX_STEPS):
        alpha = room[0]
        outputs = signed @ (alpha @ signed) if gram is None else gram @ alpha
        margins = outputs + signs * bias
        primal = alpha @ outputs / 2 + costs @ np.maximum(0, 1 - margins)
        gap = abs(primal - alpha.sum() + alpha @ outputs / 2)
        error = max(gap / abs(primal), abs(signs @ alpha) / alpha.sum())
        yield error, alpha, bias
        if error < _TOLERANCE or (room * duals).sum() < 1e-3 * _TOLERANCE * primal:
            return
        try:
            solve = _factorise(signed, gram, (duals / room).sum(axis=0))
        except np.linalg.LinAlgError:
            return
        room, duals, change = _step(solve, signs, 1 - margins, room, duals)
        bias += float(change)


def _step(
    solve: Solver, signs: Floats, shortfall: Floats, room: Floats, duals: Floats
) -> tuple[Floats, Floats, float]:
    along_bias = solve(signs)

    def direction(target: Floats) -> tuple[Floats, Floats, float, float]:
        pull = target / room
        free = solve(shortfall + pull[0] - pull[1])
        d_bias = signs @ (free + room[0]) / (signs @ along_bias)
        d_room = np.outer([1, -1], free - d_bias * along_bias)
        d_duals = pull - duals * (1 + d_room / room)
        reach = -min((d_room / room).min(), (d_duals / duals).min())
        return d_room, d_duals, d_bias, 0.99 / max(reach, 0.99)

    d_room, d_duals, _, length = direction(np.zeros_like(room))
    now = (room * duals).mean()
    reachable = ((room + length * d_room) * (duals + length * d_duals)).mean()
    d_room, d_duals, d_bias, length = direction(now * (reachable / now) ** 3 - d_room * d_duals)
    return room + length * d_room, duals + length * d_duals, length * d_bias


def _factorise(signed: Floats, gram: Floats | None, diagonal: Floats) -> Solver:
    """Return a solver of (signed · signedᵀ + diag) x = r that works in the smaller dimension."""
    if gram is not None:
        system = gram.copy()
        # Duplicate bags make the Gram matrix singular.
        system.flat[:: len(gram) + 1] += diagonal + 1e-13 * gram.diagonal()
        factor = cho_factor(system.T, lower=True, overwrite_a=True, check_finite=False)
        return lambda right: cho_solve(factor, right, check_finite=False)

    root = np.sqrt(diagonal)
    scaled = signed / root[:, None]
    factor = cho_factor(np.eye(signed.shape[1]) + scaled.T @ scaled, check_finite=False)

    def woodbury(right: Floats) -> Floats:
        right = right / root
        return (right - scaled @ cho_solve(factor, right @ scaled, check_finite=False)) / root

    def refined(right: Floats) -> Floats:
        first = woodbury(right)
        return first + woodbury(right - diagonal * first - signed @ (first @ signed))

    return refined
