"""What every exported regressor and survival model promises."""

import pickle
from functools import cache

import numpy as np
import pandas as pd
import pytest
from learner_checks import (  # noqa: F401
    OF_FEATURES,
    few_epochs,
    few_trees,
    followed,
    graded,
    means_as_covariates,
    noise,
    over,
)
from numpy.testing import assert_allclose, assert_array_equal
from scipy.sparse import csr_array
from sklearn.base import clone, is_regressor
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline

from bagspace import Bags
from bagspace.distances import DistanceStore
from bagspace.learners import BagScaler
from bagspace.learners.base.tasks import BagRegressor, BagSurvival
from bagspace.models import explain_bags, load_model, save_model
from bagspace.tasks.survival import outcomes

REGRESSORS = [cls for cls in OF_FEATURES if issubclass(cls, BagRegressor)]
SURVIVAL = [cls for cls in OF_FEATURES if issubclass(cls, BagSurvival)]
BOTH = REGRESSORS + SURVIVAL
ADDITIVE = [c for c in BOTH if hasattr(c(), "instance_scores") and not hasattr(c, "summary")]
(TRAIN, VALUES), (TEST, TEST_VALUES) = graded(), graded(60, seed=1)

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def target(cls, values, seed=0):
    """What a class is to learn, where `values` from 0 to 1 decide it."""
    if cls in SURVIVAL:
        return followed(8 * values, seed=seed)
    return 100 + 20 * values + np.random.default_rng(seed).normal(size=len(values))


def assert_good(model, bags, values):
    assert model.score(bags, target(type(model), values, 1)) > 0.72


@cache
def fitted(cls):
    return cls().fit(TRAIN, target(cls, VALUES))


@over(BOTH)
def test_it_learns_and_scores_each_bag_alone(cls):
    model = fitted(cls)
    assert is_regressor(model) == (cls in REGRESSORS)
    assert_good(model, TEST, TEST_VALUES)
    alone = [model.predict([bag])[0] for bag in TEST[:3]]
    assert_allclose(alone, model.predict(TEST)[:3], atol=1e-6)


@over(BOTH)
def test_searches_pickles_and_model_files(cls, tmp_path):
    pipeline = make_pipeline(BagScaler(), cls())
    search = GridSearchCV(pipeline, {"bagscaler": [BagScaler()]}, cv=2, refit=False)
    assert search.fit(TRAIN, target(cls, VALUES)).best_score_ > 0.5
    save_model(fitted(cls), tmp_path / "model")
    for copy in (pickle.loads(pickle.dumps(fitted(cls))), load_model(tmp_path / "model")):
        assert_array_equal(copy.predict(TEST), fitted(cls).predict(TEST))


@over(BOTH)
def test_permuted_targets_are_not_learned(cls):
    (train, values), (test, test_values) = graded(60), graded(400, seed=1)
    rng = np.random.default_rng(0)
    model = cls().fit(train, rng.permutation(target(cls, values)))
    score = model.score(test, rng.permutation(target(cls, test_values)))
    assert abs(score - 0.5) < 0.07 if cls in SURVIVAL else -0.25 < score < 0.03


@over(BOTH)
def test_covariates_are_not_drowned_and_then_asked_for(cls):
    def cohort(count, seed):
        rng, bags = np.random.default_rng(seed), noise(count, seed=seed)[0]
        age, stage = rng.random(count), rng.choice(["I", "II"], count)
        table = pd.DataFrame({"age": 40 + 40 * age, "stage": stage, "unit": rng.random(count)})
        table.loc[0, "age"] = np.nan
        return bags.with_covariates(table), (age + (stage == "II")) / 2

    (train, values), (test, test_values) = cohort(60, 0), cohort(80, 1)
    model = cls().fit(train, target(cls, values), groups=np.arange(60) // 2)
    assert_good(model, test, test_values)
    reordered = test.with_covariates(test.covariates[["unit", "stage", "age"]].assign(more=1))
    assert_array_equal(model.predict(reordered), model.predict(test))
    with pytest.raises(ValueError, match="lack the covariate 'age' and 2 more"):
        model.predict(list(test))
    if cls in ADDITIVE:
        sums = [scores.sum() for scores in model.instance_scores(test)]
        assert_allclose(sums, model.predict(test), atol=1e-8)
        assert abs(model.covariate_scores(test)).mean(axis=0).argmin() == 2


@over(ADDITIVE)
def test_contributions_add_up_and_point_at_the_cause(cls):
    found = explain_bags(fitted(cls), TEST)
    assert_allclose([why.instance_scores.sum() for why in found], fitted(cls).predict(TEST))
    assert {why.kind for why in found} == {"contribution"}
    high = [why for why, value in zip(found, TEST_VALUES, strict=True) if value > 0.7]
    assert np.mean([why.top_instances(1)[0] < 2 for why in high]) >= 0.9


@over(BOTH)
def test_the_order_of_bags_and_of_rows_changes_nothing(cls):
    y, order = target(cls, VALUES), np.random.default_rng(0).permutation(len(TRAIN))
    other = cls().fit([bag[::-1] for bag in TRAIN[order]], y[order])
    assert_allclose(other.predict(TEST), fitted(cls).predict(TEST), atol=1e-6)


@over(BOTH)
def test_sparse_bags_and_other_units(cls):
    def scores(convert):
        train, test = (Bags([convert(np.round(9 * bag)) for bag in bags]) for bags in (TRAIN, TEST))
        return cls().fit(train, target(cls, VALUES)).predict(test)

    expected = scores(lambda bag: bag)
    least = 0.95 if "Trees" in cls.__name__ else 0.999  # A feature's sum depends on its zero.
    assert np.corrcoef(scores(lambda bag: bag + 1e8), expected)[0, 1] > least
    assert np.corrcoef(scores(lambda bag: csr_array(bag.astype(np.float32))), expected)[0, 1] > 0.9


@over(BOTH)
def test_awkward_bags_give_finite_scores(cls):
    for bags, groups in [
        (TRAIN[:2], None),
        ([np.ones((2, 3))] * 8, None),
        ([bag[:1] * [1, 0, 0] for bag in TRAIN[:8]], ["one"] * 8),
    ]:
        values = np.arange(len(bags), dtype=float)
        y = outcomes(values % 2 == 0, values) if cls in SURVIVAL else values
        assert np.isfinite(cls().fit(bags, y, groups).predict(TEST)).all()


@over(BOTH)
def test_bad_input_is_named(cls):
    pairs = [(True, 1.0), (False, 2.0), (True, 3.0)]
    cases = [
        ([1, np.nan, 2], "Bag 'b1' has no target"),
        ([1, "<5", 2], "Bag 'b1' has the target '<5', which is not a number"),
        ([4, 4, 4], "All 3 bags have the target 4"),
        ([1, 2], "each of 3 bags"),
        (outcomes(*zip(*pairs, strict=True)), "MInDSurvival"),
    ]
    if cls in SURVIVAL:
        cases = [
            ([1, 2, 3], "an event and a time"),
            (outcomes([1, 0, 1], [1, -2, 3]), "Bag 'b1' has the negative time -2"),
            (outcomes([0, 0, 0], [1, 2, 3]), "None of the 3 bags has an event"),
            (outcomes([0, 0, 1], [1, 2, 3]), "No bag is known to outlast"),
            (outcomes([1, 0, 1], [1, np.nan, 3]), "Bag 'b1' has no time"),
            (pd.DataFrame({"time": [1, 2, 3], "event": [1, 2, 1]}), "has the event 2, not 0 or 1"),
        ]
    for y, message in cases:
        with pytest.raises(ValueError, match=message):
            cls().fit(TRAIN[:3], y)
    with pytest.raises(ValueError, match=r"has 2 features, but .* fitted on 3"):
        fitted(cls).predict([[[0, 1]]])
    with pytest.raises(NotFittedError):
        cls().predict(TEST)


@over(REGRESSORS)
def test_intervals_cover_new_bags_and_far_ones_are_flagged(cls):
    (train, values), (test, test_values) = graded(250), graded(600, seed=1)
    model, y = cls().fit(train, target(cls, values)), target(cls, test_values, 1)
    for level, chance in ((0.5, 0.13), (0.9, 0.08)):  # About 3.5 standard errors.
        lower, upper = model.predict_interval(test, level=level).T
        assert abs(np.mean((lower <= y) & (y <= upper)) - level) < chance
    assert model.is_far(test).mean() < 0.06
    assert model.is_far([bag + 30 for bag in test[:5]]).all()
    assert np.isinf(fitted(cls).predict_interval(TEST, level=0.99)).all()
    with pytest.raises(ValueError, match="between 0 and 1"):
        model.predict_interval(test, level=90)


@over(REGRESSORS)
def test_the_unit_of_the_target_changes_nothing(cls):
    scaled = cls().fit(TRAIN, 1e-9 * target(cls, VALUES)).predict(TEST)
    assert_allclose(1e9 * scaled, fitted(cls).predict(TEST), atol=0.5)


@over([cls for cls in BOTH if "source" in cls().get_params()])
def test_the_store_gives_what_computing_gives(cls, tmp_path):
    y, model = target(cls, VALUES)[:30], cls(scale=None)
    model.set_params(**({"landmarks": 20} if "Proportions" in cls.__name__ else {}))
    stored = clone(model).set_params(source=DistanceStore(tmp_path)).fit(TRAIN[:30], y)
    expected = model.fit(list(TRAIN[:30]), y).predict(list(TRAIN[30:]))
    assert_allclose(stored.predict(TRAIN[30:]), expected, atol=1e-6)
    assert list(tmp_path.glob("*.npy"))
