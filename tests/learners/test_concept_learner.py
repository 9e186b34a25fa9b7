"""Diverse Density and EM-DD."""

import numpy as np
import pytest
from planted_concept import CONCEPT, found_rows, planted_concept, random_bags, sparse

from bagspace.learners import EMDD, DiverseDensity

both = pytest.mark.parametrize("learner", [DiverseDensity, EMDD])


def probabilities(model, bags):
    return [np.exp(-((bag - model.concept_) ** 2) @ model.scales_**2) for bag in bags]


@both
@pytest.mark.parametrize("storage", [lambda bags: bags, sparse], ids=["dense", "sparse"])
def test_recovers_the_concept_and_its_features_in_the_callers_units(learner, storage):
    unit, origin = np.array([100, 0.01, 1, 5]), np.array([-300, 7, 1e8, 0])
    bags, y, _ = planted_concept(unit=unit, origin=origin)
    model = learner(n_starts=30).fit(storage(bags), y)
    np.testing.assert_allclose(((model.concept_ - origin) / unit)[:2], CONCEPT, atol=0.1)
    scales = model.scales_ * unit
    assert scales[:2].min() > 10 * scales[2:].max()
    unseen = planted_concept(1, unit=unit, origin=origin)
    assert found_rows(model, unseen) == 1
    assert model.score(unseen.bags, unseen.y) == 1
    tops = np.array([p.max() for p in probabilities(model, unseen.bags)])
    np.testing.assert_allclose(
        model.decision_function(unseen.bags), np.log(tops) - model.threshold_, atol=1e-5
    )


@pytest.mark.parametrize(
    ("learner", "pool"), [(DiverseDensity, lambda p: 1 - np.prod(1 - p)), (EMDD, np.max)]
)
def test_each_reports_its_own_weighted_likelihood(learner, pool):
    bags, y, _ = planted_concept()
    y[:10] = 1 - y[:10]
    model = learner(class_weight={1: 3}).fit(bags, y)
    pooled = np.array([pool(p) for p in probabilities(model, bags)])
    expected = -3 * np.log(pooled[y == 1]).sum() - np.log1p(-pooled[y == 0]).sum()
    assert model.loss_ == pytest.approx(expected, rel=1e-6)


@both
def test_the_best_start_is_kept(learner):
    bags, y = random_bags(1, n_bags=30)
    single = [learner(n_starts=1, random_state=seed).fit(bags, y).loss_ for seed in range(10)]
    assert max(single) > min(single) + 1
    assert learner(n_starts=1000).fit(bags, y).loss_ <= min(single)


def test_em_dd_gains_from_picking_again():
    bags, y, _ = planted_concept()
    once, often = (EMDD(max_rounds=n, n_starts=3).fit(bags, y).loss_ for n in (1, 10))
    assert often < once / 2


@both
@pytest.mark.parametrize("name", ["n_starts", "max_iter", "initial_scale"])
def test_bad_parameters_are_named(learner, name):
    bags, y, _ = planted_concept()
    with pytest.raises(ValueError, match=name):
        learner(**{name: 0}).fit(bags, y)


@both
def test_values_that_would_overflow_are_refused(learner):
    with pytest.raises(ValueError, match="Scale the features"):
        learner(scale=None).fit([[[-1e200]], [[0.0]]], [1, 0])


def test_neither_is_a_kind_of_the_other():
    assert not isinstance(EMDD(), DiverseDensity) and not isinstance(DiverseDensity(), EMDD)
