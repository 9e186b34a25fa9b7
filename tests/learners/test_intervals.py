"""Prediction intervals rest on errors for which the held-out targets chose nothing."""

import pickle

import numpy as np
import pytest
from learner_checks import graded
from numpy.testing import assert_allclose
from sklearn.base import clone

from bagspace import Bags
from bagspace.learners import (
    AutoMILRegressor,
    CovariatesRegressor,
    MeanPoolingRegressor,
    MInDRegressor,
)
from bagspace.learners.base.objectives import Squares

BAGS, VALUES = graded(24)


@pytest.mark.parametrize(
    ("model", "groups"),
    [
        (MeanPoolingRegressor(), None),
        (CovariatesRegressor(), None),
        (MInDRegressor(scale=None, use_covariates=False), None),
        (AutoMILRegressor(budget=1e-9, use_covariates=False), np.arange(24) // 2),
    ],
)
def test_residuals_are_the_errors_of_whole_refits(model, groups):
    y = 100 + VALUES + np.random.default_rng(1).normal(0, 0.2, 24)
    bags, errors = BAGS.replace(groups=groups, covariates={"dose": VALUES**2}), []
    model.fit(bags, y)
    for train, test in Squares(0 * y, model._groups, 1.0, order=model._order).folds:
        refitted = clone(model).fit(bags[train], y[train])
        errors.extend(abs(refitted.predict(bags[test]) - y[test]))
    assert_allclose(model.residuals_, np.sort(errors), atol=1e-8)


@pytest.mark.parametrize("size", [1, 3])
def test_an_interval_from_39_bags_covers_90_percent(size):
    rng, groups, held = np.random.default_rng(0), np.arange(240) // size, []
    for _ in range(120):
        x = rng.normal(size=(240, 1, 40))[groups] + 0.1 * rng.normal(size=(240, 1, 40))
        y = 0.4 * x[:, 0, 0] + rng.normal(size=240)[groups]
        bags = Bags.from_offsets(x[:, 0], range(241), groups=groups if size > 1 else None)
        low, high = MeanPoolingRegressor().fit(bags[:39], y[:39]).predict_interval(bags[39:]).T
        held.append(np.mean((low <= y[39:]) & (y[39:] <= high)))
    assert 0.885 < np.mean(held) < 0.95


def test_eight_groups_are_too_few_for_90_percent():
    model = MeanPoolingRegressor().fit(BAGS, VALUES, np.arange(24) // 3)
    assert model.margin_of_error(0.9) == np.inf
    assert model.margin_of_error(8 / 9) == model.residuals_[-1]


def test_late_residuals_are_those_of_the_parameters_in_the_fit():
    expected = AutoMILRegressor(budget=1e-9).fit(BAGS, VALUES).residuals_
    changed = AutoMILRegressor(budget=1e-9).fit(BAGS, -(VALUES**2))
    changed.margin_of_error()
    changed.fit(BAGS, VALUES).set_params(budget=500)
    assert_allclose(pickle.loads(pickle.dumps(changed)).residuals_, expected)


def test_a_fold_may_hold_the_only_target_that_differs():
    model = AutoMILRegressor(budget=1e-9).fit(BAGS, 1.0 * (np.arange(24) == 0))
    assert model.residuals_[-1] == 1
