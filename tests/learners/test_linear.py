"""The three linear solvers, each against an independent one."""

import highspy
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.optimize import linprog
from scipy.special import expit
from sklearn.metrics import roc_auc_score
from sklearn.svm import SVC
from sklearn.utils.estimator_checks import parametrize_with_checks

from bagspace.learners import OneNormSVM
from bagspace.learners.base.heads import LogisticClassifier
from bagspace.learners.solvers import one_norm, one_norm_interior
from bagspace.learners.solvers.hinge import fit_hinge

pytestmark = pytest.mark.filterwarnings("error::sklearn.exceptions.ConvergenceWarning")

# Wide, tall, and large enough both ways for the working set.
SHAPES = [(20, 60), (200, 5), (500, 450)]


def problem(n_rows, width, seed=0):
    """Collinear columns, duplicate rows, noisy labels and unequal costs."""
    rng = np.random.default_rng(seed)
    rows = rng.normal(size=(n_rows, 4)) @ rng.normal(size=(4, width)) / 2
    rows += 0.1 * rng.normal(size=rows.shape)
    rows[-2:] = rows[:2]
    signs = np.where(rows[:, 0] / rows[:, 0].std() + 0.3 * rng.normal(size=n_rows) > 0.5, 1.0, -1)
    signs[:2] = 1, -1
    return rows, signs, rng.uniform(0.5, 2, n_rows)


def hinge(rows, signs, costs, weights, bias):
    return costs @ np.maximum(0, 1 - signs * (rows @ weights + bias))


@pytest.mark.parametrize("shape", SHAPES)
def test_the_svm_is_libsvms(shape):
    rows, signs, costs = data = problem(*shape)
    peer = SVC(kernel="linear", tol=1e-7).fit(rows, signs, sample_weight=costs)
    ours, theirs = fit_hinge(*data), (peer.coef_[0], peer.intercept_[0])
    assert_allclose(np.append(*ours), np.append(*theirs), atol=2e-3)
    our_loss, their_loss = (w @ w / 2 + hinge(*data, w, b) for w, b in (ours, theirs))
    assert our_loss <= their_loss * (1 + 1e-8)


def test_an_svm_whose_optimum_is_constant_still_ranks():
    rng = np.random.default_rng(0)
    signs = np.where(np.arange(1000) < 40, 1.0, -1.0)
    rows = rng.normal(size=(1000, 3)) + np.outer(signs > 0, [1, 0, 0])
    weights, bias = fit_hinge(rows, signs, np.ones(1000))
    assert hinge(rows, signs, np.ones(1000), weights, bias) == pytest.approx(80, rel=1e-3)
    assert roc_auc_score(signs, (rows @ weights + bias).round(8)) > 0.7


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("C", [1e-4, 1, 1e4])
def test_the_logistic_regression_is_at_its_optimum(shape, C):
    rows, signs, weights = problem(*shape)
    model = LogisticClassifier(C).fit(rows, signs, weights)
    pulls = C * weights * signs * expit(-signs * model.decision_function(rows))
    # The objective's gradient is zero, for the weights and for the bias.
    assert_allclose(model.coef_[0], pulls @ rows, atol=1e-6 * max(C, 1))
    assert pulls.sum() == pytest.approx(0, abs=1e-6 * max(C, 1))


@given(st.integers(6, 80), st.integers(1, 150), st.sampled_from([0.01, 1, 100]), st.integers(0, 99))
def test_the_one_norm_svm_equals_a_direct_solve(n_rows, width, C, seed):
    rows, signs, weights = problem(n_rows, width, seed)
    signed, costs = rows * signs[:, None], C * weights
    direct = linprog(
        np.concatenate([np.ones(2 * width), [0, 0], costs]),
        A_ub=-np.column_stack([signed, -signed, signs, -signs, np.eye(n_rows)]),
        b_ub=-np.ones(n_rows),
    )
    model = OneNormSVM(C).fit(rows, signs, weights)
    loss = abs(model.coef_).sum() + hinge(rows, signs, costs, model.coef_[0], model.intercept_[0])
    assert loss == pytest.approx(direct.fun, rel=1e-6)
    assert np.count_nonzero(model.coef_) < n_rows


@pytest.mark.parametrize("shape", SHAPES[:2])
@pytest.mark.parametrize("unit", [1e-100, 1e-10, 1e-4, 1e4, 1e8, 1e100])
def test_the_one_norm_svm_does_not_depend_on_units(shape, unit):
    rows, signs, weights = problem(*shape)
    plain = OneNormSVM(3).fit(rows, signs, weights)
    scaled = OneNormSVM(3 / unit).fit(rows * unit, signs, weights)
    assert plain.coef_.any()
    np.testing.assert_allclose(scaled.coef_ * unit, plain.coef_, atol=1e-7)
    np.testing.assert_allclose(scaled.intercept_, plain.intercept_, atol=1e-7)


def test_the_one_norm_svm_starts_afresh_where_the_last_basis_stalls(monkeypatch):
    class Stalling(highspy.Highs):
        def run(self):
            limit = 0 if self.getBasis().valid else 10**6
            self.setOptionValue("simplex_iteration_limit", limit)
            return super().run()

    expected = OneNormSVM().fit(*problem(20, 60))
    monkeypatch.setattr(highspy, "Highs", Stalling)
    assert expected.coef_.any()
    assert_allclose(OneNormSVM().fit(*problem(20, 60)).coef_, expected.coef_, atol=1e-7)


def test_features_too_small_to_pay_leave_the_bias_to_the_costlier_class():
    rows, signs, _ = problem(200, 5)
    model = OneNormSVM(1e-12).fit(rows * 1e-10, signs)
    assert not model.coef_.any()
    assert model.intercept_[0] == pytest.approx(np.sign(signs.sum()))


def test_huge_features_are_separated_as_under_a_huge_cost():
    rows, signs, _ = problem(20, 60)
    expected = OneNormSVM(1e3).fit(rows, signs).coef_
    np.testing.assert_allclose(
        OneNormSVM().fit(rows * 1e10, signs).coef_ * 1e10, expected, atol=1e-6
    )


def similarities(seed, duplicates):
    """MILES's embedding of noise, whose optimum keeps most of a basis."""
    rng = np.random.default_rng(seed)
    bags = rng.normal(size=(120, 4, 8))
    if duplicates:
        bags[:10], bags[:, 1] = bags[10:20], bags[:, 0]
    apart = ((bags[:, :, None] - bags.reshape(-1, 8)) ** 2).sum(axis=3).min(axis=1)
    return np.exp(-apart / 50), rng.choice([-1.0, 1.0], 120), rng.uniform(10, 30, 120)


@pytest.fixture
def impatient(monkeypatch):
    """Call it to leave the simplex method after one round. It gives the other method's results."""
    results, solve = [], one_norm_interior.solve_interior

    def noting(problem):
        results.append(solve(problem))
        return results[-1]

    def start():
        monkeypatch.setattr(one_norm, "_SLOW_ROUND", (0, 1e-9))
        monkeypatch.setattr(one_norm_interior, "solve_interior", noting)
        return results

    return start


@pytest.mark.parametrize("duplicates", [False, True])
@pytest.mark.parametrize("seed", range(4))
def test_the_interior_point_finds_the_simplex_methods_optimum(impatient, seed, duplicates):
    data = similarities(seed, duplicates)
    expected = one_norm.fit_one_norm(*data)
    results = impatient()
    found = one_norm.fit_one_norm(*data)
    assert [result is not None for result in results] == [True]
    ours, theirs = (abs(w).sum() + hinge(*data, w, b) for w, b in (found, expected))
    assert ours == pytest.approx(theirs, rel=1e-8)
    if not duplicates:
        np.testing.assert_array_equal(found[0] != 0, expected[0] != 0)
        np.testing.assert_allclose(np.append(*found), np.append(*expected), atol=1e-6)


@pytest.mark.parametrize("obstacle", ["steps", "memory"])
def test_the_simplex_method_goes_on_where_the_interior_point_cannot(
    impatient, monkeypatch, obstacle
):
    data = similarities(0, duplicates=False)
    expected = one_norm.fit_one_norm(*data)
    results = impatient()
    if obstacle == "steps":
        monkeypatch.setattr(one_norm_interior, "_MAX_STEPS", 1)
    else:
        monkeypatch.setenv("BAGSPACE_MEMORY_GB", "0.0001")
    np.testing.assert_array_equal(one_norm.fit_one_norm(*data)[0], expected[0])
    assert results == ([None] if obstacle == "steps" else [])


@parametrize_with_checks([OneNormSVM()])
def test_the_one_norm_svm_is_a_scikit_learn_classifier(estimator, check):
    check(estimator)
