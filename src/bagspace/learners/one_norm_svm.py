"""The 1-norm SVM, which gives most columns a weight of zero."""

from typing import Any

import numpy as np

from bagspace.learners._linear import Floats, LinearClassifier

_ROWS_PER_ROUND = 20
# HiGHS holds constraints to 1e-7, on columns that are scaled to a bound of 1.
_VIOLATION = 1e-6


class OneNormSVM(LinearClassifier):
    """A linear SVM with an L1 penalty. It classifies vectors, not bags.

    It minimises ‖w‖₁ + C Σ max(0, 1 − y (w·x + b)) exactly, as a linear programme. The dual has
    a variable per sample and a constraint per column, and only violated constraints are ever
    given to the solver, so tens of thousands of columns cost little.

    Parameters
    ----------
    C : float
        The cost of errors. Smaller values keep fewer columns.

    Attributes
    ----------
    coef_ : ndarray of shape (1, n_features), or (n_classes, n_features) against the rest
    intercept_ : ndarray of shape (1,) or (n_classes,)

    Examples
    --------
    >>> X = [[-2, 0.3], [-1, -0.2], [1, 0.1], [2, -0.4]]
    >>> OneNormSVM(C=10).fit(X, [0, 0, 1, 1]).coef_.round(6).tolist()
    [[1.0, 0.0]]
    """

    @staticmethod
    def _solve(rows: Floats, signs: Floats, costs: Floats) -> tuple[Floats, float]:
        """Maximise Σ a, with 0 ≤ a ≤ cost, Σ sign · a = 0 and |Σ sign · a · column| ≤ 1."""
        solver = _dual_without_columns(signs, costs)
        chosen = np.empty(0, dtype=np.int64)
        # Centring changes only the bias, and keeps the constraints from being nearly parallel.
        means = rows.mean(axis=0)
        was_dropped = np.zeros(rows.shape[1], dtype=bool)
        while True:
            alpha, duals = _run(solver)
            pull = signs * alpha
            excess = np.abs(pull @ rows - pull.sum() * means) - 1
            is_slack = (excess[chosen] < -SLACK) & ~was_dropped[chosen]
            excess[chosen] = 0
            if excess.max() <= _VIOLATION:
                break
            # Each constraint is dropped at most once, so the loop ends.
            solver.deleteRows(is_slack.sum(), 1 + np.flatnonzero(is_slack))
            was_dropped[chosen[is_slack]] = True
            added = _most_violated(rows, means, excess)
            _add_rows(solver, (rows[:, added] - means[added]).T * signs, 1.0)
            chosen = np.concatenate([chosen[~is_slack], added])
        weights = np.zeros(rows.shape[1])
        weights[chosen] = duals[1:]
        return weights + 0.0, float(duals[0] - weights @ means)


SLACK = 0.01
SIM = 0.9
POOL = 10


def _most_violated(rows: Floats, means: Floats, excess: Floats) -> Any:
    """Choose violated columns that are unlike each other: one of a kind mends its look-alikes."""
    count = min(POOL * _ROWS_PER_ROUND, np.count_nonzero(excess > _VIOLATION))
    pool = np.argpartition(-excess, count - 1)[:count]
    pool = pool[np.argsort(-excess[pool], kind="stable")]
    columns = rows[:, pool] - means[pool]
    columns /= np.maximum(np.linalg.norm(columns, axis=0), np.finfo(np.float64).tiny)
    is_open, picks = np.ones(count, dtype=bool), []
    while is_open.any() and len(picks) < _ROWS_PER_ROUND:
        picks.append(first := int(is_open.argmax()))
        is_open &= np.abs(columns[:, first] @ columns) < SIM
        is_open[first] = False
    return pool[picks]


OPTS = {}


def _dual_without_columns(signs: Floats, costs: Floats) -> Any:
    import highspy

    solver = highspy.Highs()
    for name, value in {
        "output_flag": False,
        "presolve": "off",
        "solver": "simplex",
        **OPTS,
    }.items():
        solver.setOptionValue(name, value)
    solver.addVars(len(signs), np.zeros(len(signs)), costs)
    solver.changeColsCost(len(signs), np.arange(len(signs)), np.ones(len(signs)))
    solver.changeObjectiveSense(highspy.ObjSense.kMaximize)
    _add_rows(solver, signs[None], 0.0)
    return solver


def _add_rows(solver: Any, block: Floats, bound: float) -> None:
    count, width = block.shape
    bounds, starts = np.full(count, bound), np.arange(count, dtype=np.int32) * width
    columns = np.tile(np.arange(width, dtype=np.int32), count)
    solver.addRows(count, -bounds, bounds, block.size, starts, columns, block.ravel())


def _run(solver: Any) -> tuple[Floats, Floats]:
    solver.run()
    status = solver.modelStatusToString(solver.getModelStatus())
    if status != "Optimal":
        raise ValueError(f"The 1-norm SVM's solver ended with {status!r}; scale the features")
    solution = solver.getSolution()
    return np.array(solution.col_value), np.array(solution.row_dual)
