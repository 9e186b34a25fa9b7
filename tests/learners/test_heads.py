"""The linear head of each task against other libraries, and how it weighs covariates."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from learner_checks import followed, graded, labelled, planted
from numpy.testing import assert_allclose, assert_array_equal
from scipy.sparse import csr_array
from sklearn.ensemble import ExtraTreesRegressor
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import roc_auc_score
from statsmodels.duration.hazard_regression import PHReg

from bagspace import Bags, MInD
from bagspace.distances import MEASURES
from bagspace.learners import Covariates, MInDRegressor, MInDSurvival
from bagspace.learners.base.covariate_encoder import CovariateEncoder
from bagspace.learners.base.forest import extra_trees
from bagspace.learners.base.objectives import LogOdds, PartialLikelihood, Squares
from bagspace.learners.base.penalised import PrincipalAxes
from bagspace.models import predict_bags
from bagspace.tasks.regression import spearman
from bagspace.tasks.survival import outcomes

SEEDS = st.integers(0, 10**6)


def centred(seed, shape):
    design = np.random.default_rng(seed).normal(size=shape)
    return design - design.mean(axis=0)


def solved(design, objective, penalty):
    axes = PrincipalAxes(design)
    coefficients = axes.solve(objective, penalty)
    return axes.in_columns(design, coefficients), coefficients[-1]


def tied_outcomes(design, seed):
    y = followed(design[:, 0], seed=seed)
    return outcomes(y["event"], np.ceil(4 * y["time"]))


@given(SEEDS)
def test_cox_with_tied_times_is_that_of_statsmodels(seed):
    design = centred(seed, (60, 3))
    y = tied_outcomes(design, seed)
    theirs = PHReg(y["time"], design, y["event"].astype(int), ties="efron")
    objective, slopes = PartialLikelihood(y, None), np.array([0.5, -1, 2])
    loss, gradient = objective.loss(design @ slopes[:, None])
    assert_allclose(-loss[0], theirs.loglike(slopes))
    assert_allclose(-design.T @ gradient[:, 0], theirs.score(slopes))
    assert_allclose(solved(design, objective, 0.0)[0][:, 0], theirs.fit().params, atol=1e-5)


def test_penalised_cox_of_more_columns_than_bags_is_at_the_optimum():
    design = centred(0, (30, 50))
    objective = PartialLikelihood(y := tied_outcomes(design, 0), None)
    slopes = solved(design, objective, 7.0)[0][:, 0]
    pull = PHReg(y["time"], design, y["event"].astype(int), ties="efron").score(slopes)
    assert_allclose(pull, 7.0 * slopes / objective.unit**2, atol=1e-5)


def test_cox_survives_extreme_risks():
    objective = PartialLikelihood(outcomes([1, 1, 1], [1, 2, 3]), None)
    assert all(np.isfinite(part).all() for part in objective.loss(np.array([[5e3], [0], [-5e3]])))


@given(SEEDS, st.sampled_from([3, 40]), st.booleans())
def test_ridge_and_its_held_out_scores_equal_refitting(seed, width, grouped):
    design, y = centred(seed, (20, width)), np.random.default_rng(seed + 1).normal(5, 2, size=20)
    objective = Squares(y, np.arange(20) // 3 if grouped else None, y.std())
    assert_allclose(
        solved(design, objective, 2.0)[0][:, 0], Ridge(2).fit(design, y).coef_, atol=1e-9
    )
    splits = objective.folds if grouped else [(np.arange(20) != i, [i]) for i in range(20)]
    expected = np.full(20, np.nan)
    for train, test in splits:
        assert not (grouped and set(train // 3) & set(test // 3))
        expected[test] = Ridge(2).fit(design[train], y[train]).predict(design[test])
    assert_allclose(PrincipalAxes(design).held_out_ridge(objective, 2.0)[:, 0], expected)


def test_grouped_ridge_of_many_bags_solves_only_systems_as_small_as_its_columns(monkeypatch):
    design = centred(0, (3000, 5)) * [1e-2, 1, 1, 10, 1e2]
    y = design[:, 1] + np.random.default_rng(1).normal(size=3000)
    objective, solve, sizes = Squares(y, np.arange(3000) // 2, y.std()), np.linalg.solve, set()
    monkeypatch.setattr(np.linalg, "solve", lambda a, b: sizes.add(len(a)) or solve(a, b))
    for penalty in (1e-4, 1e4):
        found = PrincipalAxes(design).held_out_ridge(objective, penalty)[:, 0]
        for train, test in objective.folds:
            refit = Ridge(penalty, solver="svd").fit(design[train], y[train])
            assert_allclose(found[test], refit.predict(design[test]), atol=1e-8)
    assert sizes == {6}


def test_logistic_is_that_of_scikit_learn():
    design, y, weights = centred(0, (40, 4)), np.arange(40) % 2, np.linspace(1, 3, 40)
    objective = LogOdds(y, None, weights, 2)
    theirs = LogisticRegression(C=objective.unit[0] ** 2 / 5, tol=1e-10).fit(design, y, weights)
    slopes, bias = solved(design, objective, 5.0)
    assert_allclose(np.r_[slopes[:, 0], bias], np.r_[theirs.coef_[0], theirs.intercept_], atol=1e-5)


def test_groups_widen_intervals_that_copies_would_make_too_narrow():
    rng, groups = np.random.default_rng(0), np.arange(120) // 4
    bags = Bags(rng.normal(size=(30, 3, 8))[groups] + 0.01 * rng.normal(size=(120, 3, 8)))
    y = rng.normal(size=30)[groups]
    assert MInDRegressor().fit(bags, y).margin_of_error() < 0.3
    assert MInDRegressor().fit(bags, y, groups).margin_of_error() > 1.2


def test_weak_bags_add_to_a_strong_covariate():
    def cohort(seed):
        bags, values = graded(80, seed=seed)
        dose = np.random.default_rng(seed + 9).normal(size=80)
        return bags.with_covariates({"dose": dose}), 3 * dose + values

    (train, y), (test, y_test) = cohort(0), cohort(1)
    errors = MInDRegressor().fit(train, y).predict(test) - y_test
    assert errors.std() < 0.5 * np.std(graded(80, seed=1)[1])


def test_a_thousand_bits_of_noise_do_little_harm():
    (train, values), (test, test_values) = graded(60), graded(200, seed=1)
    for seed, bags in enumerate([train, test]):
        bags.covariates = csr_array(np.random.default_rng(seed).random((len(bags), 1000)) < 0.05)
    y, y_test = followed(6 * values), followed(6 * test_values, seed=1)
    alone = MInDSurvival(use_covariates=False).fit(train, y).score(test, y_test)
    assert MInDSurvival().fit(train, y).score(test, y_test) > alone - 0.02


@pytest.mark.parametrize("task", ["two classes", "three classes", "labels"])
def test_minds_parts_add_up_with_covariates(task):
    bags, y = labelled() if task == "labels" else planted((9,) * (2 + task.startswith("three")))
    bags.covariates = {"hint": np.reshape(y, (len(y), -1))[:, 0] + np.sin(np.arange(len(y)))}
    model = MInD().fit(bags, y)
    scores, intercept = model.decision_function(bags), model.intercept_
    if task != "two classes":
        scores, intercept = scores[:, 1], intercept[1]
    assert_allclose([s.sum() for s in model.instance_scores(bags, label=1)], scores, atol=1e-9)
    parts = np.c_[model.prototype_scores(bags, label=1), model.covariate_scores(bags, label=1)]
    assert_allclose(parts.sum(axis=1) + intercept, scores, atol=1e-9)


def test_one_matrix_serves_all_labels_and_gives_each_its_own_model():
    calls = []

    def measure(a, b):
        calls.append(1)
        return float(np.abs(a.max(axis=0) - b.max(axis=0)).sum())

    bags, y = labelled(12)
    alone = MInD(measure, class_weight="balanced").fit(bags, y[:, 2])
    for_one = len(calls)
    together = MInD(measure, class_weight="balanced").fit(bags, y)
    assert len(calls) == 2 * for_one
    assert_allclose(together.decision_function(bags)[:, 2], alone.decision_function(bags))


def test_sparse_prototypes_serve_every_label():
    (train, y), (test, y_test) = labelled(40), labelled(seed=1)
    model = MInD(prototypes="sparse").fit(train, y)
    assert len(model.prototypes_) < 40
    assert roc_auc_score(y_test, model.decision_function(test), average=None).min() > 0.9


def with_table(table):
    return Bags([[[0]]] * len(pd.DataFrame(table)), covariates=table)


def test_the_encoding_worked_by_hand():
    train = {"bit": [0, 0, 0, 1], "age": [10, 30, None, 20], "site": ["a", "b", "a", None]}
    encoder = CovariateEncoder(with_table(train))
    new = with_table({"site": ["b", "new"], "age": [None, 30], "bit": [True, False]})
    # The bit, the age, the mark of a missing age, and the two sites.
    assert_allclose(encoder(new), [[1.5, 0, 1.5, -4 / 3, 4 / 3], [-0.5, 2**0.5, -0.5, 0, 0]])
    assert_array_equal(encoder.by_covariate(np.ones((1, 5))), [[1, 2, 2]])


def test_categories_keep_their_meaning_in_any_type():
    grades = pd.Series([1, 2, 3] * 4, dtype="category")
    model = Covariates().fit(with_table({"grade": grades}), np.array(grades) == 2)
    assert model.predict(with_table({"grade": [1.0, 2.0, 3.0]})).tolist() == [False, True, False]
    with pytest.warns(UserWarning, match="No training bag had 'IV' for the covariate 'grade'"):
        predict_bags(model, with_table({"grade": ["2", "IV"]}))


@pytest.mark.parametrize(
    ("ages", "message"),
    [
        (["50", ">89"], "Bag '1' has '>89' for the covariate 'age'"),
        ([np.inf, 1], "Bag '0' has 'inf'"),
    ],
)
def test_a_number_must_stay_one(ages, message):
    model = Covariates().fit(with_table({"age": range(8)}), [0] * 4 + [1] * 4)
    with pytest.raises(ValueError, match=message):
        model.predict(with_table({"age": ages}))


def test_the_covariates_baseline_needs_some():
    with pytest.raises(ValueError, match="covariates alone, and these bags have none"):
        Covariates().fit(*planted())


@pytest.mark.parametrize("measure", [*MEASURES, lambda a, b: abs(a.mean() - b.mean())])
def test_the_regressor_takes_every_measure(measure):
    (train, y), (test, y_test) = graded(), graded(seed=1)
    assert spearman(y_test, MInDRegressor(measure).fit(train, y).predict(test)) > 0.5


@pytest.mark.parametrize("n_outputs", [1, 3])
def test_the_extra_trees_are_those_of_scikit_learns_forest(n_outputs):
    rng = np.random.default_rng(n_outputs)
    rows, targets, weights = rng.normal(size=(90, 9)), rng.random((60, n_outputs)), rng.random(60)
    forest = ExtraTreesRegressor(7, max_features="sqrt", min_samples_leaf=2, random_state=5)
    expected = forest.fit(rows[:60], targets.squeeze(), weights).predict(rows)
    found = extra_trees(rows[:60], targets, weights, 7, 2, 5).predict(rows.astype(np.float32))
    assert_allclose(found.squeeze(), expected, rtol=1e-14)
