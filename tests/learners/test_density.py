import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from planted_concept import planted_concept, random_bags, sparse
from scipy import optimize
from scipy.special import logsumexp

from bagspace import Bags
from bagspace.learners.solvers.arrays import as_rows
from bagspace.learners.solvers.density import loss_and_gradient, minimize


def problem_of(bags, signed_weights):
    return as_rows(bags.instances), bags.offsets, np.array(signed_weights, dtype=float)


def naive_loss(concept, bags, signed_weights):
    point, scales = np.split(concept, 2)
    log_none = np.array([np.log1p(-np.exp(-((x - point) ** 2) @ scales**2)).sum() for x in bags])
    log_some = np.log(-np.expm1(log_none))
    return -np.abs(signed_weights) @ np.where(signed_weights > 0, log_some, log_none)


@given(seed=st.integers(0, 1000), is_sparse=st.booleans())
def test_loss_is_the_formula_and_gradient_its_finite_difference(seed, is_sparse):
    bags, y = random_bags(seed)
    rng = np.random.default_rng(seed + 1)
    weights = (2 * y - 1) * rng.uniform(0.5, 2, len(y))
    concept = np.concatenate([rng.normal(size=4), rng.uniform(0.2, 0.6, 4) * [1, -1, 1, 1]])
    problem = problem_of(sparse(bags) if is_sparse else bags, weights)
    loss, gradient = loss_and_gradient(problem, concept)
    assert loss == pytest.approx(naive_loss(concept, bags, weights), rel=1e-8)
    differences = optimize.approx_fprime(concept, naive_loss, 1e-7, bags, weights)
    np.testing.assert_allclose(gradient, differences, rtol=1e-4, atol=1e-4)


def test_a_distant_positive_bag_still_pulls():
    problem = problem_of(Bags([[[100.0], [100.001]]]), [1])
    loss, gradient = loss_and_gradient(problem, np.array([0.0, 1.0]))
    assert loss == pytest.approx(-logsumexp([-(100**2), -(100.001**2)]), rel=1e-12)
    assert gradient == pytest.approx([-200, 20_000], rel=1e-4)


def test_a_negative_bag_of_many_instances_on_the_concept_costs_a_finite_amount():
    concept = np.array([0.0, 1.0])
    one = loss_and_gradient(problem_of(Bags([np.zeros((1, 1))]), [-1]), concept)[0]
    many, gradient = loss_and_gradient(problem_of(Bags([np.zeros((500, 1))]), [-1]), concept)
    assert many == pytest.approx(500 * one)
    assert np.isfinite([many, *gradient]).all()


@pytest.mark.parametrize("seed", range(3))
def test_the_search_ends_where_scipys_does(seed):
    bags, y, rows = planted_concept(seed)
    y[:6] = 1 - y[:6]  # wrong labels keep the best scales finite
    problem = problem_of(bags, 2 * y - 1)
    start = np.concatenate([bags[7][rows[7]], np.full(4, 0.5)])
    expected = optimize.minimize(
        lambda concept: loss_and_gradient(problem, concept), start, jac=True, method="L-BFGS-B"
    )
    concept, loss = minimize(problem, start, 200)
    assert loss == pytest.approx(expected.fun, rel=1e-4)
    assert loss == loss_and_gradient(problem, concept)[0]
    assert minimize(problem, start, 2)[1] > loss
