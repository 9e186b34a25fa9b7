import numpy as np
import pytest
from learner_checks import nearest, planted
from numpy.testing import assert_allclose, assert_array_equal
from scipy.optimize import linprog
from scipy.sparse import csr_array

from bagspace.learners import MILES
from bagspace.utils.machine import TooLargeError

TRAIN, Y = planted((16, 8), shift=1)
TEST, _ = planted(seed=1, shift=1)


def embed(bags, kernel):
    if kernel == "rbf":
        return np.exp(-(nearest(TRAIN.instances, bags).T ** 2) / 2**2)
    return np.array([(bag @ TRAIN.instances.T).max(axis=0) for bag in bags])


@pytest.mark.parametrize("kernel", ["rbf", "linear"])
@pytest.mark.parametrize("store", [np.array, csr_array])
@pytest.mark.parametrize("costs", ["balanced", "plain"])
def test_equals_the_primal_programme(kernel, store, costs):
    signs, width = 2.0 * Y - 1, TRAIN.n_instances
    per_weight, per_error = {
        "balanced": (1 / (2 * width), 0.5 / np.bincount(Y)[Y]),
        "plain": (1, np.full(len(Y), 0.5)),
    }[costs]
    signed = embed(TRAIN, kernel) * signs[:, None]
    solution = linprog(
        np.concatenate([np.full(2 * width, per_weight), [0, 0], per_error]),
        A_ub=-np.column_stack([signed, -signed, signs, -signs, np.eye(len(Y))]),
        b_ub=-np.ones(len(Y)),
    ).x
    weights = solution[:width] - solution[width : 2 * width]
    expected = embed(TEST, kernel) @ weights + solution[2 * width] - solution[2 * width + 1]
    model = MILES(kernel, sigma=2, C=0.5, costs=costs, scale=None)
    model.fit([store(bag) for bag in TRAIN], Y)
    assert weights.any()
    assert_array_equal(model.concept_rows_, np.flatnonzero(weights))
    assert_allclose(model.decision_function(TEST), expected, atol=1e-6)
    assert_allclose([scores.sum() for scores in model.instance_scores(TEST)], expected, atol=1e-6)


def test_sigma_from_the_data_follows_their_units():
    small, large = (
        MILES(sigma="auto", scale=None).fit([unit * bag for bag in TRAIN], Y) for unit in (1, 1000)
    )
    assert large.sigma_ == pytest.approx(1000 * small.sigma_)
    assert_allclose(large.coef_, small.coef_)


def test_the_classes_are_not_balanced_twice():
    assert_array_equal(
        MILES(class_weight="balanced").fit(TRAIN, Y).coef_, MILES().fit(TRAIN, Y).coef_
    )


def test_plain_costs_may_keep_no_instance():
    model = MILES(C=1e-4, costs="plain").fit(TRAIN, Y)
    assert len(model.concept_rows_) == 0
    assert_allclose(model.decision_function(TEST), model.intercept_)


def test_an_embedding_that_cannot_fit_is_refused(monkeypatch):
    monkeypatch.setenv("BAGSPACE_MEMORY_GB", "0.001")
    with pytest.raises(TooLargeError, match="MILES's embedding"):
        MILES().fit(*planted((150, 150)))


@pytest.mark.parametrize(
    "options", [{"kernel": "poly"}, {"sigma": 0}, {"sigma": "x"}, {"C": -1}, {"costs": "equal"}]
)
def test_bad_parameters(options):
    with pytest.raises(ValueError, match=next(iter(options))):
        MILES(**options).fit(TRAIN, Y)
