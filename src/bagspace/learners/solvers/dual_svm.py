"""A linear SVM by liblinear's dual coordinate descent (Hsieh et al., 2008), with a warm start.

scikit-learn's `LinearSVC` runs the same algorithm but always from zero, and mi-SVM solves
dozens of problems that differ in a few labels.
"""

import numpy as np
from numba import njit

from bagspace.learners.solvers.arrays import Floats, Rows


@njit(cache=True, nogil=True, fastmath={"reassoc", "contract"}, error_model="numpy")
def solve_dual(
    rows: Rows,
    norms: Floats,
    signs: Floats,
    costs: Floats,
    alphas: Floats,
    weights: Floats,
    tol: float,
    max_iter: int,
    seed: int,
) -> int:
    """Minimise ½‖w‖² + Σ cost · max(0, 1 − sign · w·(x, 1)); returns the number of passes.

    `alphas` and `weights`, which must equal Σ alpha · sign · (x, 1), are updated in place.
    `norms` holds ‖(x, 1)‖².
    """
    dense, values, columns, starts = rows
    count, width, is_dense = len(signs), dense.shape[1], len(dense) > 0
    order = np.empty(count, np.int64)
    for i in range(count):
        order[i] = i
    state = np.uint64(seed)
    active, ceiling, floor = count, np.inf, -np.inf
    for done in range(max_iter):
        for place in range(active):
            # Knuth's linear congruential generator: NumPy's would cost more than a short row.
            state = state * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
            other = place + (np.int64(state >> np.uint64(33)) * (active - place) >> 31)
            order[place], order[other] = order[other], order[place]
        highest, lowest, place = 0.0, 0.0, 0
        while place < active:
            i = order[place]
            score = weights[width]
            if is_dense:
                for k in range(width):
                    score += weights[k] * dense[i, k]
            else:
                for j in range(starts[i], starts[i + 1]):
                    score += weights[columns[j]] * values[j]
            slope, alpha = signs[i] * score - 1, alphas[i]
            # Shrinking: leave out a variable that is pressed firmly against its bound.
            if (alpha == 0 and slope > ceiling) or (alpha == costs[i] and slope < floor):
                active -= 1
                order[place], order[active] = order[active], i
                continue
            place += 1
            if (alpha == 0 and slope >= 0) or (alpha == costs[i] and slope <= 0):
                continue
            highest, lowest = max(highest, slope), min(lowest, slope)
            alphas[i] = min(max(alpha - slope / norms[i], 0.0), costs[i])
            change = (alphas[i] - alpha) * signs[i]
            weights[width] += change
            if is_dense:
                for k in range(width):
                    weights[k] += change * dense[i, k]
            else:
                for j in range(starts[i], starts[i + 1]):
                    weights[columns[j]] += change * values[j]
        if highest - lowest > tol:
            ceiling = highest if highest > 0 else np.inf
            floor = lowest if lowest < 0 else -np.inf
        elif active == count:
            return done + 1
        else:
            active, ceiling, floor = count, np.inf, -np.inf
    return max_iter
