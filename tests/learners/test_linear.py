"""The three linear solvers, each against an independent one."""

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
from bagspace.learners._linear import LogisticClassifier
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


@parametrize_with_checks([OneNormSVM()])
def test_the_one_norm_svm_is_a_scikit_learn_classifier(estimator, check):
    check(estimator)
