"""The diverse density of a concept, and the search for its maximum.

A concept is one vector: the point t, then the scales s. An instance x belongs to it with
probability exp(−Σ s²(x − t)²), and a bag is positive if any of its instances belongs.
"""

import math
from typing import Any

import numpy as np
from numba import njit
from numpy.typing import NDArray

from bagspace.learners.solvers.arrays import Floats, Rows

# The instances, each bag's first row, and each bag's weight, negated for a negative bag.
WeightedBags = tuple[Rows, NDArray[np.int64], Floats]

# Added to every distance, so that a negative instance on the concept point costs a finite amount.
_FLOOR = 1e-12
# exp(−40) is lost in rounding beside 1.
_NEGLIGIBLE = 40.0
# The defaults of SciPy's L-BFGS-B.
_HISTORY, _MAX_TRIALS, _LOSS_TOL, _GRADIENT_TOL = 10, 20, 2.2e-9, 1e-5

_compiled = njit(cache=True, nogil=True, fastmath={"reassoc", "contract"}, error_model="numpy")


@_compiled
def concept_distances(rows: Rows, concept: Floats) -> Floats:
    """Σ s²(x − t)² for every instance x."""
    dense, values, columns, starts = rows
    width = dense.shape[1]
    squares = np.empty(width)
    from_origin = 0.0
    for k in range(width):
        squares[k] = concept[width + k] * concept[width + k]
        from_origin += squares[k] * concept[k] * concept[k]
    distances = np.empty(max(len(dense), len(starts) - 1))
    for i in range(len(dense)):
        total = 0.0
        for k in range(width):
            gap = dense[i, k] - concept[k]
            total += squares[k] * gap * gap
        distances[i] = total
    for i in range(len(starts) - 1):
        total = from_origin
        for j in range(starts[i], starts[i + 1]):
            column = columns[j]
            total += squares[column] * values[j] * (values[j] - 2 * concept[column])
        distances[i] = max(total, 0.0)
    return distances


@_compiled
def _noisy_or(distances: Floats, offsets: NDArray[np.int64], weights: Floats) -> float:
    """Return the negative log-likelihood, and overwrite each distance with its derivative."""
    loss = 0.0
    for bag in range(len(weights)):
        first, last, weight = offsets[bag], offsets[bag + 1], weights[bag]
        # A positive bag's probabilities are taken relative to its largest, which may underflow.
        shift, unit = 0.0, 1.0
        if weight > 0:
            shift = distances[first]
            for i in range(first + 1, last):
                shift = min(shift, distances[i])
            shift += _FLOOR
            unit = math.exp(-shift)
        some, none = 0.0, 1.0
        for i in range(first, last):
            distance = distances[i] + _FLOOR
            distances[i] = 0.0
            if distance - shift > _NEGLIGIBLE:
                continue
            relative = math.exp(shift - distance) if distance > shift else 1.0
            miss = 1 - relative * unit if distance > 1e-3 else -math.expm1(-distance)
            distances[i] = weight * relative / miss
            some += relative * none
            none *= miss
            if weight < 0 and none < 1e-200:
                loss += weight * math.log(none)
                none = 1.0
        if weight > 0:
            loss += weight * (shift - math.log(some))
            for i in range(first, last):
                distances[i] *= none / some
        elif none < 1:
            loss += weight * math.log(none)
    return loss


@_compiled
def loss_and_gradient(problem: WeightedBags, concept: Floats) -> tuple[float, Floats]:
    """The weighted negative log-likelihood of the bags' labels, and its gradient."""
    rows, offsets, weights = problem
    dense, values, columns, starts = rows
    width = dense.shape[1]
    slopes = concept_distances(rows, concept)
    loss = _noisy_or(slopes, offsets, weights)
    # The sums over instances of slope · (x − t) and of slope · (x − t)².
    linear, quadratic = np.zeros(width), np.zeros(width)
    for i in range(len(dense)):
        slope = slopes[i]
        if slope != 0:
            for k in range(width):
                gap = dense[i, k] - concept[k]
                linear[k] += slope * gap
                quadratic[k] += slope * gap * gap
    # Sparse rows count as zeros in `at_origin`, and their entries correct for that.
    at_origin = 0.0
    for i in range(len(starts) - 1):
        slope = slopes[i]
        if slope != 0:
            at_origin += slope
            for j in range(starts[i], starts[i + 1]):
                column = columns[j]
                linear[column] += slope * values[j]
                quadratic[column] += slope * values[j] * (values[j] - 2 * concept[column])
    gradient = np.empty(2 * width)
    for k in range(width):
        point, scale = concept[k], concept[width + k]
        gradient[k] = -2 * scale * scale * (linear[k] - at_origin * point)
        gradient[width + k] = 2 * scale * (quadratic[k] + at_origin * point * point)
    return loss, gradient


@_compiled
def _dot(a: Floats, b: Floats) -> float:
    total = 0.0
    for k in range(len(a)):
        total += a[k] * b[k]
    return total


@_compiled
def _add(target: Floats, factor: float, source: Floats) -> None:
    for k in range(len(target)):
        target[k] += factor * source[k]


@_compiled
def _uphill(gradient: Floats, moves: Floats, changes: Floats, curves: Floats, count: int) -> Floats:
    """The inverse Hessian's estimate times the gradient, by the two-loop recursion."""
    direction = gradient.copy()
    shares = np.empty(_HISTORY)
    oldest = max(count - _HISTORY, 0)
    for age in range(count - 1, oldest - 1, -1):
        slot = age % _HISTORY
        shares[slot] = _dot(moves[slot], direction) / curves[slot]
        _add(direction, -shares[slot], changes[slot])
    if count:
        slot = (count - 1) % _HISTORY
        factor = curves[slot] / _dot(changes[slot], changes[slot])
    else:
        factor = 1 / math.sqrt(_dot(gradient, gradient))
    for k in range(len(direction)):
        direction[k] *= factor
    for age in range(oldest, count):
        slot = age % _HISTORY
        _add(direction, shares[slot] - _dot(changes[slot], direction) / curves[slot], moves[slot])
    return direction


@_compiled
def _line_search(
    problem: WeightedBags, concept: Floats, loss: float, gradient: Floats, uphill: Floats
) -> tuple[Floats, float, Floats]:
    """Go down to a point that meets Wolfe's conditions, or else to the lowest one tried."""
    best = concept, loss, gradient
    slope = -_dot(gradient, uphill)
    low, low_loss, low_slope = 0.0, loss, slope
    step, high, high_loss = 1.0, 0.0, 0.0
    for _ in range(_MAX_TRIALS):
        trial = concept.copy()
        _add(trial, -step, uphill)
        trial_loss, trial_gradient = loss_and_gradient(problem, trial)
        if trial_loss < min(low_loss, loss + 1e-3 * step * slope):
            best = trial, trial_loss, trial_gradient
            low, low_loss, low_slope = step, trial_loss, -_dot(trial_gradient, uphill)
            if low_slope >= 0.9 * slope:
                break
        else:
            high, high_loss = step, trial_loss
        if high == 0:
            step *= 4
        else:
            # The lowest point of the parabola through both ends, kept away from them.
            fall = -low_slope * (high - low)
            share = fall / (2 * (high_loss - low_loss + fall))
            step = low + (high - low) * (min(share, 0.9) if share > 0.1 else 0.1)
    return best


@_compiled
def minimize(problem: WeightedBags, start: Floats, max_iter: int) -> tuple[Floats, float]:
    """L-BFGS from `start`; returns the concept and its loss.

    It is compiled with the loss because one of SciPy's iterations costs several times an
    evaluation of EM-DD's loss, and a fit takes thousands.
    """
    concept, size = start, len(start)
    loss, gradient = loss_and_gradient(problem, concept)
    moves, changes = np.empty((_HISTORY, size)), np.empty((_HISTORY, size))
    curves = np.empty(_HISTORY)
    count: Any = np.int64(0)  # a literal 0 would have `_uphill` compiled twice
    for _ in range(max_iter):
        if _dot(gradient, gradient) <= _GRADIENT_TOL**2:
            break
        uphill = _uphill(gradient, moves, changes, curves, count)
        last_concept, last_loss, last_gradient = concept, loss, gradient
        concept, loss, gradient = _line_search(problem, concept, loss, gradient, uphill)
        if last_loss - loss <= _LOSS_TOL * max(last_loss, 1.0):
            break
        slot = count % _HISTORY
        for k in range(size):
            moves[slot, k] = concept[k] - last_concept[k]
            changes[slot, k] = gradient[k] - last_gradient[k]
        curves[slot] = _dot(moves[slot], changes[slot])
        # Without upward curvature the estimate would point the wrong way: start it afresh.
        count = count + 1 if curves[slot] > 0 else 0
    return concept, loss
