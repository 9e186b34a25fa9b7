"""Routing, weights, output settings and heads, as scikit-learn's users expect them."""

import numpy as np
import pandas as pd
import pytest
from learner_checks import followed, noise, planted
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import config_context
from sklearn.base import clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, GroupKFold, cross_validate
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from bagspace import Bags, learners
from bagspace.learners import BagDissimilarity, BagScaler, MInD
from bagspace.models import load_model, save_model

TRAIN, Y = planted(shift=1.5)
TEST, _ = planted(seed=1, shift=1.5)


def patients():
    """Four nearly equal bags for each of 20 patients, whose labels mean nothing."""
    rng, groups = np.random.default_rng(0), np.arange(80) // 4
    return Bags(rng.normal(size=(20, 3, 8))[groups] + 0.01 * rng.normal(size=(80, 3, 8))), groups


@pytest.mark.parametrize("routing", [True, False])
def test_groups_reach_the_inner_splits(routing):
    bags, groups = patients()
    y = groups // 10
    given = {"params": {"groups": groups}} | ({} if routing else {"groups": groups})
    with config_context(enable_metadata_routing=routing):
        found = cross_validate(
            MInD(),
            bags,
            y,
            cv=GroupKFold(2),
            return_estimator=True,
            return_indices=True,
            **given,
        )
    model, train = found["estimator"][0], found["indices"]["train"][0]
    grouped, ungrouped = (MInD().fit(bags[train], y[train], g) for g in (groups[train], None))
    assert_array_equal(model.predict_proba(bags), grouped.predict_proba(bags))
    assert abs(model.predict_proba(bags) - ungrouped.predict_proba(bags)).max() > 0.2


@pytest.mark.parametrize(
    "cls", [learners.MILDBag, learners.AutoMILRegressor, learners.MInDSurvival]
)
def test_every_task_requests_groups(cls):
    requests = cls().get_metadata_routing().fit.requests
    assert requests["groups"] is True
    assert "bags" not in requests


@pytest.mark.parametrize(
    ("model", "changes"),
    [
        (MInD(), {"C": 1e-4}),
        (MInD(classifier=SVC()), {"classifier__gamma": 50}),
        (learners.MILBoost(), {"n_rounds": 1}),
    ],
)
def test_parameters_set_after_the_fit_move_no_probability(model, changes):
    expected = clone(model).fit(TRAIN, Y).predict_proba(TEST)
    changed = clone(model).fit(TRAIN, Y).set_params(**changes)
    assert_array_equal(changed.predict_proba(TEST), expected)
    assert changes.items() <= changed.get_params().items()


@pytest.mark.parametrize("counts", [(8, 8, 8), (8, 8, 8, 8)])
@pytest.mark.parametrize(
    "wrap",
    [
        lambda svm: svm,
        lambda svm: GridSearchCV(make_pipeline(StandardScaler(), svm), {"svc__C": [1]}, cv=2),
    ],
)
def test_a_head_that_scores_pairs_of_classes(counts, wrap):
    y = np.repeat(range(len(counts)), counts)
    bags = Bags(np.random.default_rng(0).normal(size=(len(y), 3, 2)) + 6 * y[:, None, None])
    model = MInD(classifier=wrap(SVC(decision_function_shape="ovo"))).fit(bags, y)
    assert model.score(bags, y) == 1


def test_a_pipeline_names_its_output():
    bags = Bags(list(TRAIN), TRAIN.ids, feature_names=["a", "b", "c"])
    pipeline = make_pipeline(BagScaler(), BagDissimilarity()).set_output(transform="pandas")
    table = pipeline.fit_transform(bags)
    assert isinstance(table, pd.DataFrame)
    assert list(table) == list(pipeline.get_feature_names_out()) == list(TRAIN.ids)
    assert list(pipeline[0].get_feature_names_out()) == ["a", "b", "c"]


def test_class_weights_reach_a_pipeline_head_under_routing():
    head = make_pipeline(StandardScaler(), LogisticRegression())
    model = MInD(classifier=head, class_weight={0: 1, 1: 9})
    expected = clone(model).fit(TRAIN, Y).decision_function(TEST)
    with config_context(enable_metadata_routing=True):
        assert_array_equal(model.fit(TRAIN, Y).decision_function(TEST), expected)
    assert not np.allclose(MInD(classifier=head).fit(TRAIN, Y).decision_function(TEST), expected)


@pytest.mark.parametrize("name", ["MInD", "MILBoost", "SimpleMIL", "APR", "MILDBag", "MeanPooling"])
def test_weights_by_class_are_class_weights(name):
    cls = getattr(learners, name)
    by_bag = cls().fit(TRAIN, Y, sample_weight=np.where(Y, 9.0, 1.0))
    by_class = cls(class_weight={0: 1, 1: 9}).fit(TRAIN, Y)
    assert_allclose(by_bag.predict_proba(TEST), by_class.predict_proba(TEST))
    assert not np.allclose(by_bag.predict_proba(TEST), cls().fit(TRAIN, Y).predict_proba(TEST))


@pytest.mark.parametrize("class_weight", [None, "balanced"])
def test_a_weight_of_two_is_the_bag_twice(class_weight):
    times = np.random.default_rng(0).integers(3, size=len(Y))
    rows = np.repeat(np.arange(len(Y)), times)
    model = learners.MILBoost(scale=None, class_weight=class_weight, n_rounds=3)
    weighted = clone(model).fit(TRAIN, Y, sample_weight=times).decision_function(TRAIN[rows])
    repeated = model.fit(list(TRAIN[rows]), Y[rows]).decision_function(TRAIN[rows])
    assert_allclose(weighted, repeated, atol=1e-6)


def test_automil_follows_the_bags_that_weigh_more():
    bags, y = planted((16, 16))
    is_wrong = np.arange(len(y)) % 2 == 0
    model = learners.AutoMIL().fit(bags, y ^ is_wrong, sample_weight=np.where(is_wrong, 1e-3, 1))
    assert model.score(*planted(seed=1)) > 0.9


@pytest.mark.parametrize("weights", [[1, 2], [-1] * 20, [np.nan] * 20, [0] * 20])
def test_bad_weights_are_named(weights):
    with pytest.raises(ValueError, match="sample_weight"):
        MInD().fit(*noise(), sample_weight=weights)


@pytest.mark.parametrize(
    "head",
    [
        KNeighborsClassifier(algorithm="kd_tree"),
        KNeighborsClassifier(algorithm="ball_tree", p=1),
        HistGradientBoostingClassifier(max_iter=3, min_samples_leaf=2),
        CalibratedClassifierCV(SVC(), cv=2),
    ],
)
def test_common_heads_are_saved(head, tmp_path):
    model = MInD(classifier=head).fit(TRAIN, Y)
    save_model(model, tmp_path / "model.skops")
    loaded = load_model(tmp_path / "model.skops")
    assert_array_equal(loaded.decision_function(TEST), model.decision_function(TEST))


def test_a_survival_pipeline_is_scored_under_routing():
    y = followed(Y)
    pipeline = make_pipeline(BagScaler(), learners.MeanPoolingSurvival()).fit(TRAIN, y)
    expected = pipeline.score(TRAIN, y)
    with config_context(enable_metadata_routing=True):
        assert pipeline.score(TRAIN, y) == expected
    with pytest.raises(ValueError, match="takes no sample_weight"):
        pipeline[-1].score(TRAIN, y, sample_weight=Y)
