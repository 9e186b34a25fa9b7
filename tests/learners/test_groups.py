"""Which bags stay together in the learners' inner splits."""

import numpy as np
import pytest
from learner_checks import followed, noise
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.pipeline import make_pipeline

from bagspace import Bags, learners
from bagspace.learners import BagScaler, MInD

BAGS, Y = noise(24)
PATIENTS = np.arange(24) // 3
VALUES = np.random.default_rng(0).normal(size=24)
TASKS = [
    (MInD(), Y),
    (MInD(), np.c_[Y, PATIENTS % 2]),
    (learners.MeanPooling(), Y),
    (learners.MInDRegressor(), VALUES),
    (learners.MeanPoolingSurvival(), followed(VALUES)),
]


def outputs(model):
    return getattr(model, "predict_proba", model.predict)(BAGS)


def partition(model):
    """The sets of bags that stay together."""
    return {frozenset(np.flatnonzero(model._groups == code).tolist()) for code in model._groups}


@pytest.mark.parametrize(("model", "y"), TASKS)
def test_the_groups_of_the_bags_are_the_default(model, y):
    carried = clone(model).fit(BAGS.replace(groups=[f"p{9 - p}" for p in PATIENTS]), y)
    overruled = clone(model).fit(BAGS.replace(groups=np.arange(24) % 5), y, groups=PATIENTS)
    expected = {frozenset(range(i, i + 3)) for i in range(0, 24, 3)}
    assert partition(carried) == partition(overruled) == expected
    assert_array_equal(outputs(carried), outputs(overruled))


@pytest.mark.parametrize(("model", "y"), TASKS)
def test_copies_in_a_list_are_a_group(model, y):
    twice, y = [*BAGS, *(bag[::-1] for bag in BAGS)], np.concatenate([y, y])
    assert partition(clone(model).fit(twice, y)) == {frozenset({i, i + 24}) for i in range(24)}


def test_copies_join_their_groups():
    model = MInD().fit([*BAGS, BAGS[0]], [*Y, Y[0]], groups=[*PATIENTS, 7])
    assert frozenset({0, 1, 2, 21, 22, 23, 24}) in partition(model)


def test_copies_of_objects_are_a_group():
    words = [["a" * size, "b"] for size in range(1, 7)]
    model = MInD(metric=lambda a, b: abs(len(a) - len(b))).fit(words * 2, [0, 1] * 6)
    assert partition(model) == {frozenset({i, i + 6}) for i in range(6)}


def test_groups_pass_through_a_pipeline_and_zero_weights():
    weights, carried = np.arange(24) >= 3, BAGS.replace(groups=PATIENTS)
    model = make_pipeline(BagScaler(), MInD()).fit(carried, Y, mind__sample_weight=weights)
    assert partition(model[-1]) == {frozenset(range(i, i + 3)) for i in range(0, 21, 3)}


def test_the_order_of_grouped_bags_moves_nothing():
    carried, order = BAGS.replace(groups=PATIENTS), np.random.default_rng(0).permutation(24)
    shuffled = MInD().fit(carried[order], Y[order])
    assert_allclose(outputs(shuffled), outputs(MInD().fit(carried, Y)), atol=1e-4)


def test_placeholders_and_bags_of_few_values_are_no_copies():
    ages = 40 + np.arange(24) // 2
    placeholders = Bags([[[0]]] * 24, covariates={"age": ages})
    assert learners.CovariatesRegressor().fit(placeholders, VALUES)._groups is None
    model = learners.MeanPooling().fit([[[label]] for label in Y], Y)
    assert model._groups is None
    assert model.predict([[[0]], [[1]]]).tolist() == [0, 1]


def test_placeholders_are_copies_by_varied_covariates():
    table = np.random.default_rng(0).normal(size=(12, 5))
    model = learners.Covariates().fit(Bags([[[0]]] * 24, covariates=np.r_[table, table]), Y)
    assert partition(model) == {frozenset({i, i + 12}) for i in range(12)}


def test_probabilities_from_two_patients_a_class_are_far_from_certain():
    rng, patients = np.random.default_rng(0), np.arange(80) // 20
    values = rng.normal(size=(4, 1, 30))[patients] + 0.1 * rng.normal(size=(80, 3, 30))
    bags = Bags(values, groups=patients)
    chances = MInD().fit(bags, patients % 2).predict_proba(bags)[:, 1]
    np.testing.assert_allclose(chances, np.where(patients % 2, 0.75, 0.25), atol=0.05)
