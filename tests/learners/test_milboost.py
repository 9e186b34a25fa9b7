import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from planted_concept import found_rows, planted_concept, random_bags, sparse
from scipy.optimize import approx_fprime, minimize_scalar
from scipy.sparse import csr_array
from scipy.special import expit

from bagspace import Bags
from bagspace.learners import MILBoost
from bagspace.learners.solvers.stumps import SortedColumns, likelihood_gradient


def log_likelihood(scores, bags, signed_weights):
    none = np.array([np.prod(expit(-part)) for part in bags.split(scores)])
    return np.abs(signed_weights) @ np.log(np.where(signed_weights > 0, 1 - none, none))


def brute_force_stump(instances, weights):
    stumps = [(0, -np.inf)]
    for feature, column in enumerate(instances.T):
        values = np.unique(column)
        stumps += [(feature, cut) for cut in (values[1:] + values[:-1]) / 2]
    votes = [np.where(instances[:, feature] > cut, 1, -1) for feature, cut in stumps]
    best = np.abs(np.array(votes) @ weights).argmax()
    return *stumps[best], votes[best]


@given(seed=st.integers(0, 10_000), count=st.integers(1, 30), is_sparse=st.booleans())
def test_the_stump_is_brute_forces_through_ties_and_constant_columns(seed, count, is_sparse):
    rng = np.random.default_rng(seed)
    instances = rng.integers(-3, 4, (count, 7)).astype(float)
    instances[:, :2], instances[:, 6] = [0, 2], np.abs(instances[:, 6]) + 1
    weights = rng.choice([-1.0, 1.0], count)
    found = SortedColumns(csr_array(instances) if is_sparse else instances).best_stump(weights)
    np.testing.assert_equal(found, brute_force_stump(instances, weights))


def test_a_threshold_separates_neighbouring_floats():
    low = np.nextafter(1.0, 2)
    instances = np.array([[low], [np.nextafter(low, 2)]])
    threshold = SortedColumns(instances).best_stump(np.array([-1.0, 1.0]))[1]
    assert (instances[:, 0] > threshold).tolist() == [False, True]


@given(seed=st.integers(0, 1000))
def test_the_gradient_is_the_finite_difference(seed):
    bags, y = random_bags(seed)
    rng = np.random.default_rng(seed)
    scores, weights = rng.normal(-1, 2, bags.n_instances), (2 * y - 1) * rng.uniform(1, 2, len(y))
    expected = approx_fprime(scores, log_likelihood, 1e-6, bags, weights)
    gradient = likelihood_gradient(scores, bags.offsets, weights)
    np.testing.assert_allclose(gradient, expected, atol=1e-5)


def test_the_gradient_survives_odds_beyond_floats():
    scores = np.array([-900, -900 + np.log(3), 900, 0, 900, -900])
    gradient = likelihood_gradient(scores, np.array([0, 2, 4, 6]), np.array([1.0, 1.0, -1.0]))
    np.testing.assert_allclose(gradient, [0.25, 0.75, 0, 0, -1, 0], atol=1e-12)


@pytest.mark.parametrize("is_sparse", [False, True])
def test_equals_boosting_written_naively(is_sparse):
    bags, y = random_bags(1, n_bags=40)
    weights, scores = np.where(y, 2.0, -1.0), np.zeros(bags.n_instances)
    for _ in range(5):
        gradient = approx_fprime(scores, log_likelihood, 1e-7, bags, weights)
        votes = brute_force_stump(bags.instances, gradient)[2]
        votes = votes * np.sign(gradient @ votes)
        search = minimize_scalar(
            lambda step, start, votes: -log_likelihood(start + step * votes, bags, weights),
            args=(scores, votes),
            bounds=(0, 10),
        )
        scores = scores + search.x * votes
    model = MILBoost(n_rounds=5, class_weight={1: 2}).fit(sparse(bags) if is_sparse else bags, y)
    np.testing.assert_allclose(np.concatenate(model.instance_scores(bags)), scores, atol=1e-4)
    noisy_or = [1 - np.prod(expit(-part)) for part in bags.split(scores)]
    np.testing.assert_allclose(expit(model.decision_function(bags)), noisy_or, atol=1e-4)


def test_finds_a_concept_and_gives_its_stumps_in_the_callers_units():
    bags, y, _ = planted_concept(n_bags=100, unit=30, origin=500)
    model = MILBoost().fit(bags, y)
    unseen = planted_concept(1, unit=30, origin=500)
    assert found_rows(model, unseen) > 0.9
    is_above = unseen.bags.instances[:, model.stump_features_] > model.stump_thresholds_
    np.testing.assert_allclose(
        np.concatenate(model.instance_scores(unseen.bags)),
        np.where(is_above, 1, -1) @ model.stump_weights_,
    )


def test_a_perfect_stump_gets_the_largest_step():
    model = MILBoost(n_rounds=1, max_step=3).fit([[[0]], [[1]]], [1, 0])
    assert model.stump_weights_.tolist() == [-3]


def test_constant_features_give_the_share_of_positive_bags():
    bags = Bags([np.ones((3, 2))] * 4)
    scores = MILBoost().fit(bags, [1, 0, 0, 0]).decision_function(bags)
    np.testing.assert_allclose(expit(scores), 0.25, atol=1e-5)
