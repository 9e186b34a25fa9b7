"""Each solver of our own beside the library call that could replace it.

The transport solver's rows are `emd-*` in `peers`.
"""

import time
import warnings
from collections.abc import Callable
from functools import partial
from itertools import combinations
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np

from bagspace import Bags, bag_distances, learners
from bagspace.bags.scaling import learn_scaling
from bagspace.distances.source import DistanceSource
from benchmarks.data import real
from benchmarks.harness import Finding, Race, Timed, Trial

Work = Callable[[], Any]

# A solver earns its lines by being at least so many times as fast as the library.
_WORTHWHILE = 2
_MILES_SECONDS = 5


def hinge(thin: int, *, library: bool) -> Work:
    """The result is the objective's value."""
    from sklearn.svm import SVC

    from bagspace.learners.solvers.hinge import fit_hinge

    rows, signs = _african("meanmean", thin)

    def solve() -> float:
        if library:
            svm = SVC(kernel="linear").fit(rows, signs)
            weights, bias = svm.coef_[0], svm.intercept_[0]
        else:
            weights, bias = fit_hinge(rows, signs, np.ones(len(signs)))
        return weights @ weights / 2 + _hinge_losses(rows, signs, weights, bias).sum()

    return solve


def logistic(thin: int, *, library: bool) -> Work:
    """The result is the objective's value."""
    from sklearn.linear_model import LogisticRegression

    from bagspace.learners.solvers.logistic import fit_logistic

    rows, signs = _african("meanmin", thin)

    def solve() -> float:
        if library:
            model = LogisticRegression(solver="newton-cg", tol=1e-10).fit(rows, signs)
            weights, bias = model.coef_[0], model.intercept_[0]
        else:
            weights, bias = fit_logistic(rows, signs, np.ones(len(signs)))
        return weights @ weights / 2 + np.logaddexp(0, -signs * (rows @ weights + bias)).sum()

    return solve


def _african(measure: str, thin: int) -> tuple[Any, Any]:
    """Standardised dissimilarities, and labels of ±1."""
    bags, y = real("african", thin)
    matrix = bag_distances(bags, measure=measure)
    mean, scale = learn_scaling(matrix)
    return (matrix - mean) / scale, 2.0 * y - 1


def one_norm(thin: int, *, library: bool) -> Work:
    """MILES's linear programme under plain costs. The result is the objective's value."""
    from scipy.optimize import linprog

    from bagspace.learners.solvers.one_norm import fit_one_norm

    bags, y = real("elephant", thin)
    rows, signs = np.exp(-DistanceSource().nearest(bags, bags).T / 100), 2.0 * y - 1
    signed, costs = rows * signs[:, None], np.ones(len(y))

    def primal() -> float:
        prices = np.concatenate([np.ones(2 * rows.shape[1]), [0, 0], costs])
        margins = np.column_stack([signed, -signed, signs, -signs, np.eye(len(y))])
        return linprog(prices, -margins, -costs).fun

    def ours() -> float:
        weights, bias = fit_one_norm(rows, signs, costs)
        return np.abs(weights).sum() + _hinge_losses(rows, signs, weights, bias).sum()

    return primal if library else ours


def miles_fold(shift: float, thin: int, _folder: Path) -> Timed:
    """One instance of each positive bag is shifted. The less it is, the more instances are kept."""
    from sklearn.metrics import roc_auc_score

    rng = np.random.default_rng(0)
    instances, y = rng.normal(size=(2000 // thin, 5, 10)), np.arange(2000 // thin) % 2
    instances[y == 1, 0] += shift
    bags, cut = Bags(list(instances)), len(y) // 10
    model = learners.MILES()
    model.fit(bags[:30], y[:30]).predict(bags[:2])

    def run() -> Finding:
        start = time.process_time()
        scores = model.fit(bags[cut:], y[cut:]).decision_function(bags[:cut])
        is_met = time.process_time() - start <= _MILES_SECONDS
        auc = 100 * roc_auc_score(y[:cut], scores)
        return Finding(f"AUC {auc:.1f}; {len(model.coef_):,} instances kept", is_met)

    return run


def stumps(thin: int, *, library: bool) -> Work:
    """As many searches as MILBoost makes. A tree cuts by impurity, so the stumps differ."""
    from sklearn.tree import DecisionTreeClassifier

    from bagspace.learners.solvers.stumps import SortedColumns

    instances = real("elephant", thin)[0].instances
    gradients = np.random.default_rng(0).normal(size=(100, len(instances)))
    SortedColumns(instances).best_stump(gradients[0])

    def trees() -> None:
        columns = np.asfortranarray(instances, dtype=np.float32)
        for gradient in gradients:
            DecisionTreeClassifier(max_depth=1).fit(columns, gradient > 0, np.abs(gradient))

    def ours() -> None:
        columns = SortedColumns(instances)
        for gradient in gradients:
            columns.best_stump(gradient)

    return trees if library else ours


def mahalanobis(thin: int, *, library: bool) -> Work:
    bags, _ = real("musk1", thin)
    bag_distances(bags[:3], measure="mahalanobis")
    if not library:
        return partial(bag_distances, bags, measure="mahalanobis")

    def loop() -> Any:
        means, covariances = [bag.mean(axis=0) for bag in bags], [np.cov(bag.T) for bag in bags]
        matrix = np.zeros((len(bags), len(bags)))
        for i, j in combinations(range(len(bags)), 2):
            pooled, gap = (covariances[i] + covariances[j]) / 2, means[i] - means[j]
            inverse = np.linalg.pinv(pooled, rtol=1e-10, hermitian=True)
            matrix[i, j] = matrix[j, i] = gap @ inverse @ gap
        return matrix

    return loop


def fit(
    learner: str, dataset: str, solver: str, stand_in: Any, thin: int, *, library: bool
) -> Work:
    """A learner's whole fit, in which `stand_in` may take the place of `solver`.

    The result is the AUC on the training bags, since the two may end at different local optima.
    """
    from sklearn.metrics import roc_auc_score

    if library:
        # The side has this process to itself.
        patch(f"bagspace.learners.{solver}", stand_in).start()
    bags, y = real(dataset, thin)
    model = getattr(learners, learner)(scale=None)
    model.fit(bags[[y.argmin(), y.argmax()]], [0, 1])
    return lambda: roc_auc_score(y, model.fit(bags, y).decision_function(bags))


def _hinge_losses(rows: Any, signs: Any, weights: Any, bias: float) -> Any:
    return np.maximum(0, 1 - signs * (rows @ weights + bias))


def _liblinear(*arguments: Any) -> None:
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.svm import LinearSVC

    (dense, *_), _, signs, costs, _, plane, tol, max_iter, seed = arguments
    svm = LinearSVC(loss="hinge", tol=tol, max_iter=max_iter, random_state=seed)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        svm.fit(dense, signs, sample_weight=costs)
    plane[:] = np.append(svm.coef_, svm.intercept_)


def _lbfgs(problem: Any, start: Any, max_iter: int) -> tuple[Any, float]:
    from scipy.optimize import minimize

    from bagspace.learners.solvers.density import loss_and_gradient

    loss = partial(loss_and_gradient, problem)
    found = minimize(loss, start, jac=True, method="L-BFGS-B", options={"maxiter": max_iter})
    return found.x, found.fun


def cox(thin: int, *, library: bool) -> Work:
    """With a ridge penalty, on meanmin, for made-up times. The result is the objective's value."""
    from statsmodels.duration.hazard_regression import PHReg

    from bagspace.learners.base.objectives import PartialLikelihood
    from bagspace.learners.base.penalised import PrincipalAxes
    from bagspace.tasks.survival import outcomes

    bags, y = real("musk1", thin)
    matrix, rng = bag_distances(bags), np.random.default_rng(0)
    mean, scale = learn_scaling(matrix)
    rows, times = (matrix - mean) / scale, np.ceil(10 * rng.exponential(1 + 2 * y))
    objective = PartialLikelihood(outcomes(event := rng.random(len(y)) < 0.7, times), None)
    stiffness = (penalty := 50.0) / objective.unit[0] ** 2

    def solve() -> float:
        if library:
            model = PHReg(times, rows, event.astype(int), ties="efron")
            slopes = model.fit_regularized(alpha=stiffness / len(y), L1_wt=0).params[:, None]
        else:
            axes = PrincipalAxes(rows)
            slopes = axes.in_columns(rows, axes.solve(objective, penalty))
        return objective.loss(rows @ slopes)[0][0] + stiffness * (slopes**2).sum() / 2

    return solve


def _race(name: str, work: str, side: Any, peer_name: str, tolerance: float | None) -> Race:
    return Race(
        name=f"solver-{name}",
        work=work,
        ours=partial(side, library=False),
        peer=partial(side, library=True),
        peer_name=peer_name,
        speedup=_WORTHWHILE,
        tolerance=tolerance,
    )


CASES = [
    _race("hinge", "Linear SVM, meanmean on African", hinge, "`SVC`", 1e-2),
    _race("logistic", "Logistic, meanmin on African", logistic, "`LogisticRegression`", 1e-9),
    _race("one-norm", "1-norm SVM, MILES on Elephant", one_norm, "`linprog`", 1e-6),
    *(
        _race(
            f"dual-svm-{dataset}",
            f"MiSVM, {dataset.title()}",
            partial(fit, "MiSVM", dataset, "mi_svm.solve_dual", _liblinear),
            "`LinearSVC` in each round",
            0.05,
        )
        for dataset in ("elephant", "musk2")
    ),
    _race(
        "lbfgs",
        "EMDD, Musk1",
        partial(fit, "EMDD", "musk1", "solvers.density.minimize", _lbfgs),
        "SciPy's L-BFGS-B on our loss",
        0.05,
    ),
    _race("stumps", "100 stumps, Elephant", stumps, "`DecisionTreeClassifier`", None),
    _race("cox", "Ridge Cox, meanmin on Musk1", cox, "statsmodels' `PHReg`", 1e-3),
    _race("mahalanobis", "mahalanobis, Musk1", mahalanobis, "`pinv` loop", 1e-6),
    *(
        Trial(
            name=f"miles-{name}",
            work=f"MILES, one fold of ten on 2,000 bags of 5 × 10, {data}",
            trial=partial(miles_fold, shift),
            target=f"within {_MILES_SECONDS} s",
        )
        for name, data, shift in (
            ("noise", "pure noise", 0),
            ("faint", "a faint concept", 1.2),
            ("clear", "a clear concept", 2),
        )
    ),
]
