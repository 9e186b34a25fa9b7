"""Growing a small axis-parallel box that holds an instance of every bag."""

import numpy as np
from numba import njit

from bagspace.learners.solvers.arrays import Floats, Indices, Rows

# Gains below this share are rounding: they must not break ties.
_CLEARLY_LESS = 1 - 1e-9
# Each change shrinks the box, so only rounding could keep backfitting going this long.
_MAX_SWEEPS = 100

_compiled = njit(cache=True, nogil=True, fastmath={"reassoc", "nnan", "nsz"})


@_compiled
def _growth(rows: Rows, first: int, last: int, lower: Floats, upper: Floats) -> Floats:
    """How much each of these instances would add to the sum of the box's sides."""
    dense, values, columns, starts = rows
    costs = np.empty(last - first)
    if len(dense):
        for i in range(first, last):
            cost = 0.0
            for k in range(len(lower)):
                cost += max(lower[k] - dense[i, k], dense[i, k] - upper[k], 0.0)
            costs[i - first] = cost
        return costs
    of_origin = 0.0
    for k in range(len(lower)):
        of_origin += max(lower[k], -upper[k], 0.0)
    for i in range(first, last):
        cost = of_origin
        for j in range(starts[i], starts[i + 1]):
            low, high = lower[columns[j]], upper[columns[j]]
            cost += max(low - values[j], values[j] - high, 0.0) - max(low, -high, 0.0)
        costs[i - first] = cost if cost > 1e-13 * of_origin else 0.0
    return costs


@_compiled
def _read_row(rows: Rows, i: int, point: Floats) -> None:
    dense, values, columns, starts = rows
    for k in range(len(point)):
        point[k] = dense[i, k] if len(dense) else 0.0
    if not len(dense):
        for j in range(starts[i], starts[i + 1]):
            point[columns[j]] = values[j]


@_compiled
def _backfit(
    rows: Rows, offsets: Indices, bags: Indices, chosen: Indices, points: Floats, after: Floats
) -> tuple[Floats, Floats]:
    """Revise each bag's choice given the others' until none changes; returns the box.

    `after[:, i]` is room for the box of the choices after the i-th.
    """
    count, width = len(bags), points.shape[1]
    lower, upper = np.empty(width), np.empty(width)
    others_lower, others_upper = np.empty(width), np.empty(width)
    for _ in range(_MAX_SWEEPS):
        changed = False
        for k in range(width):
            lower[k] = after[0, count - 1, k] = np.inf
            upper[k] = after[1, count - 1, k] = -np.inf
        for i in range(count - 1, 0, -1):
            for k in range(width):
                after[0, i - 1, k] = min(after[0, i, k], points[i, k])
                after[1, i - 1, k] = max(after[1, i, k], points[i, k])
        for i in range(count):
            sticks_out = False
            for k in range(width):
                others_lower[k] = min(lower[k], after[0, i, k])
                others_upper[k] = max(upper[k], after[1, i, k])
                sticks_out |= (points[i, k] < others_lower[k]) | (points[i, k] > others_upper[k])
            if sticks_out and count > 1:
                first, last = offsets[bags[i]], offsets[bags[i] + 1]
                costs = _growth(rows, first, last, others_lower, others_upper)
                for row in range(first, last):
                    if costs[row - first] < _CLEARLY_LESS * costs[chosen[i] - first]:
                        chosen[i], changed = row, True
                _read_row(rows, chosen[i], points[i])
            for k in range(width):
                lower[k], upper[k] = min(lower[k], points[i, k]), max(upper[k], points[i, k])
        if not changed:
            break
    return lower, upper


@_compiled
def grow(rows: Rows, offsets: Indices, owners: Indices, seed: int) -> Indices:
    """From instance `seed`, keep adding the cheapest instance of a bag that is still outside.

    Each addition is followed by backfitting. `owners` gives each instance's bag. Returns the
    instance chosen from each bag.
    """
    count, width = len(offsets) - 1, rows[0].shape[1]
    bags, chosen = np.empty(count, np.int64), np.empty(count, np.int64)
    covered = np.zeros(count, np.int64)
    points, after = np.empty((count, width)), np.empty((2, count, width))
    row = seed
    for done in range(count):
        bags[done], chosen[done], covered[owners[row]] = owners[row], row, 1
        _read_row(rows, row, points[done])
        lower, upper = _backfit(rows, offsets, bags[: done + 1], chosen, points, after)
        least = np.inf
        for bag in range(count):
            if not covered[bag] and least > 0:
                costs = _growth(rows, offsets[bag], offsets[bag + 1], lower, upper)
                for i in range(len(costs)):
                    if costs[i] < _CLEARLY_LESS * least:
                        least, row = costs[i], offsets[bag] + i
    return chosen
