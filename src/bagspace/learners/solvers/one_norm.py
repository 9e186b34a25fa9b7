"""The 1-norm SVM's linear programme, solved in the dual on a working set by HiGHS.

The dual maximises Σ a with 0 ≤ a ≤ cost, Σ sign · a = 0 and |Σ sign · a · x| ≤ 1 for each feature
x. The weights are its constraints' multipliers, so features that never bind can be left out, as
can samples that lie well beyond the margin. Where too few can, an interior-point method takes over.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from bagspace.learners.solvers.arrays import Floats, Indices
from bagspace.utils.machine import TooLargeError, require_memory

_FEATURES_PER_ROUND = 40
_CANDIDATES = 200
_ALIKE = 0.9
# HiGHS holds constraints to 1e-7.
_VIOLATION = 1e-6
_SLACK = 0.01
_SAFE_MARGIN = 3.0
_NEAR_MARGIN = 2.0
_MAX_DROPS = 3
# The simplex method gives way once a round, or all of them, cost both so much and such a share
# of the interior-point method. Up to then the paper's benchmarks are faster without it.
_SLOW_ROUND, _SLOW_IN_ALL = (4e7, 0.025), (1.5e8, 0.5)
# Units change in steps of 2¹⁰, so that ordinary data is solved as it is.
_UNIT_BITS = 10
_UNIT_SAMPLE = 256


def fit_one_norm(rows: Floats, signs: Floats, costs: Floats) -> tuple[Floats, float]:
    """Return the w and b that minimise ‖w‖₁ + Σ cost · max(0, 1 − sign · (w·row + b))."""
    unit = _unit(rows, costs)
    weights, bias = _solve(rows if unit == 1 else rows / unit, signs, costs * unit)
    return weights / unit, bias


def _unit(rows: Floats, costs: Floats) -> float:
    """HiGHS's tolerances are absolute. Rows / unit with costs × unit is the same problem."""
    spreads = np.ptp(rows[:, :: rows.shape[1] // _UNIT_SAMPLE + 1], axis=0)
    # A feature that spreads less can never pay for its weight.
    bits = np.log2(spreads[spreads * costs.sum() > 1])
    middle = (bits.min() + bits.max()) / 2 if len(bits) else -np.inf
    # Costs under the tolerances would leave the bias undecided.
    return 2.0 ** (_UNIT_BITS * round(max(middle, -np.log2(costs.max())) / _UNIT_BITS))


def _solve(rows: Floats, signs: Floats, costs: Floats) -> tuple[Floats, float]:
    # `rival` is the effort that the interior-point method would take.
    dual, rival = _Dual(rows, signs, costs), _interior_effort(*rows.shape)
    # Whatever keeps coming back stays, so the loop ends.
    feature_drops, sample_drops = np.zeros(rows.shape[1], int), np.zeros(len(rows), int)
    while True:
        pull, weights, bias = dual.solve()
        excess = np.abs(pull @ rows - pull.sum() * dual.means) - 1
        margins = signs * (dual.centred(dual.features) @ weights + bias)
        idle_features = (excess[dual.features] < -_SLACK) & (
            feature_drops[dual.features] < _MAX_DROPS
        )
        idle_samples = (margins[dual.samples] > _SAFE_MARGIN) & (
            sample_drops[dual.samples] < _MAX_DROPS
        )
        excess[dual.features], margins[dual.samples] = 0, np.inf
        if excess.max() <= _VIOLATION and margins.min() >= 1 - _VIOLATION:
            coefficients = np.zeros(rows.shape[1])
            coefficients[dual.features] += weights
            return coefficients, float(bias - coefficients @ dual.means)
        if _is_slow(dual.efforts, rival):
            if found := _by_interior_point(dual):
                return found
            rival = np.inf
        feature_drops[dual.features[idle_features]] += 1
        sample_drops[dual.samples[idle_samples]] += 1
        dual.drop(idle_features, idle_samples)
        dual.add_samples(np.flatnonzero(margins < _NEAR_MARGIN))
        dual.add_features(_most_violated(dual, excess))


def _is_slow(efforts: list[int], rival: float) -> bool:
    limits = (efforts[-1], _SLOW_ROUND), (sum(efforts), _SLOW_IN_ALL)
    return any(effort > max(least, share * rival) for effort, (least, share) in limits)


def _interior_effort(n_samples: int, n_features: int) -> float:
    """In the units of `_Dual.efforts`. Its samples × samples matrix must not dwarf the rows."""
    if n_samples > 2 * n_features:
        return np.inf
    return n_samples**2 * (n_features / 60 + n_samples / 6)


def _by_interior_point(dual: "_Dual") -> tuple[Floats, float] | None:
    from bagspace.learners.solvers.one_norm_interior import LinearProgramme, solve_interior

    try:
        require_memory(16.0 * (dual.rows.size + len(dual.rows) ** 2), "An interior point", "")
    except TooLargeError:
        return None
    signed = np.subtract(dual.rows.T, dual.means[:, None], order="C")
    signed *= dual.signs
    found = solve_interior(LinearProgramme(signed, dual.signs, dual.costs))
    return found and (found.weights, float(found.bias - found.weights @ dual.means))


def _most_violated(dual: "_Dual", excess: Floats) -> Indices:
    """Choose violated features that are unlike each other, since one also mends similar ones."""
    violated = np.flatnonzero(excess > _VIOLATION)
    pool = violated[np.argsort(-excess[violated], kind="stable")[:_CANDIDATES]]
    columns = dual.centred(pool)
    columns /= np.linalg.norm(columns, axis=0)
    is_open = np.ones(len(pool), dtype=bool)
    picks: list[int] = []
    while is_open.any() and len(picks) < _FEATURES_PER_ROUND:
        picks.append(int(is_open.argmax()))
        is_open &= np.abs(columns[:, picks[-1]] @ columns) < _ALIKE
    return pool[picks]


class _Dual:
    """The dual on some samples and features. HiGHS keeps its basis through every change."""

    def __init__(self, rows: Floats, signs: Floats, costs: Floats) -> None:
        import highspy

        self.rows, self.signs, self.costs, self.means = rows, signs, costs, rows.mean(axis=0)
        self.features = self.samples = np.empty(0, dtype=np.int64)
        # Per round, pivots × features × samples. Unlike a clock, it is the same in every run.
        self.efforts: list[int] = []
        self.solver = highspy.Highs()
        self.solver.silent()
        for name, value in {"presolve": "off", "solver": "simplex"}.items():
            self.solver.setOptionValue(name, value)
        self.solver.changeObjectiveSense(highspy.ObjSense.kMaximize)
        self.solver.addRow(0, 0, 0, [], [])
        self.add_samples(np.arange(len(rows)))

    def centred(self, features: Indices) -> Floats:
        """Centring changes only the bias, and keeps constraints from being nearly parallel."""
        return self.rows[:, features] - self.means[features]

    def add_features(self, new: Indices) -> None:
        block = (self.centred(new) * self.signs[:, None])[self.samples].T
        self.solver.addRows(len(new), -np.ones(len(new)), np.ones(len(new)), *_packed(block))
        self.features = np.concatenate([self.features, new])

    def add_samples(self, new: Indices) -> None:
        ones = np.ones(len(new))
        values = self.rows[np.ix_(new, self.features)] - self.means[self.features]
        block = np.column_stack([ones, values]) * self.signs[new, None]
        self.solver.addCols(len(new), ones, 0 * ones, self.costs[new], *_packed(block))
        self.samples = np.concatenate([self.samples, new])

    def drop(self, features: NDArray[np.bool_], samples: NDArray[np.bool_]) -> None:
        self.solver.deleteRows(features.sum(), 1 + np.flatnonzero(features))
        self.solver.deleteCols(samples.sum(), np.flatnonzero(samples))
        self.features, self.samples = self.features[~features], self.samples[~samples]

    def solve(self) -> tuple[Floats, Floats, float]:
        """Return sign · a for all samples, the weights of `features`, and the bias."""
        if (status := self._run()) != "Optimal":
            # Among many equal rows, as of bags that share instances, the last basis can stall it.
            self.solver.clearSolver()
            status = self._run()
        if status != "Optimal":
            raise ValueError(
                f"The 1-norm SVM could not be fitted: its solver ended with the status {status!r}. "
                "Scale the features"
            )
        pivots = self.solver.getInfo().simplex_iteration_count
        self.efforts.append(pivots * len(self.features) * len(self.samples))
        solution = self.solver.getSolution()
        alpha, multipliers = np.zeros(len(self.rows)), np.array(solution.row_dual)
        alpha[self.samples] = solution.col_value
        return self.signs * alpha, multipliers[1:], float(multipliers[0])

    def _run(self) -> str:
        self.solver.run()
        return self.solver.modelStatusToString(self.solver.getModelStatus())


def _packed(block: Floats) -> tuple[Any, ...]:
    """A dense block in the compressed form that HiGHS reads."""
    count, width = block.shape
    starts, places = np.arange(count, dtype=np.int32) * width, np.arange(width, dtype=np.int32)
    return block.size, starts, np.tile(places, count), block.ravel()
