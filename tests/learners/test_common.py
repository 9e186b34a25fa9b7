"""What every exported classifier promises."""

import pickle
from functools import cache

import numpy as np
import pandas as pd
import pytest
import skops.io
from learner_checks import (  # noqa: F401
    EXPORTED,
    OF_FEATURES,
    few_epochs,
    few_trees,
    labelled,
    means_as_covariates,
    noise,
    over,
    planted,
)
from numpy.testing import assert_allclose, assert_array_equal
from scipy.sparse import csr_array
from sklearn.base import clone, is_classifier
from sklearn.exceptions import NotFittedError
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.utils import estimator_checks

from bagspace import Bags, learners
from bagspace.bags.order import bag_order, in_order
from bagspace.distances.store import DistanceStore
from bagspace.learners import BagScaler
from bagspace.learners.base.classifier import BagClassifier
from bagspace.tasks.survival import outcomes

LEARNERS = [cls for cls in OF_FEATURES if issubclass(cls, BagClassifier)]
EXPLAINERS = [cls for cls in LEARNERS if hasattr(cls(), "instance_scores")]
WITH_SOURCE = [cls for cls in LEARNERS if "source" in cls().get_params()]
TRAIN, Y = planted()
TEST, Y_TEST = planted(seed=1)

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


@cache
def fitted(cls):
    return cls().fit(TRAIN, Y)


def through_skops(model):
    data = skops.io.dumps(model)
    untrusted = skops.io.get_untrusted_types(data=data)
    assert all(name.startswith(("bagspace.", "sklearn.", "scipy.sparse.")) for name in untrusted)
    return skops.io.loads(data, trusted=untrusted)


@over(EXPORTED)
def test_parameters_follow_scikit_learn(cls):
    for check in (
        estimator_checks.check_no_attributes_set_in_init,
        estimator_checks.check_parameters_default_constructible,
        estimator_checks.check_get_params_invariance,
        estimator_checks.check_set_params,
    ):
        check(cls.__name__, cls())
    assert repr(clone(cls())) == f"{cls.__name__}()"


@over(LEARNERS)
def test_separable_bags_get_both_labels(cls):
    model = fitted(cls)
    assert is_classifier(model)
    assert model.n_features_in_ == 3
    assert model.score(TEST, Y_TEST) >= 0.85
    assert_array_equal(model.predict(TEST), model.decision_function(TEST) > 0)


@over(LEARNERS)
def test_a_score_does_not_depend_on_the_other_test_bags(cls):
    scores = fitted(cls).decision_function(TEST)
    alone = [fitted(cls).decision_function([bag])[0] for bag in TEST[:3]]
    assert_allclose(alone, scores[:3], atol=1e-6)


@over(LEARNERS)
@pytest.mark.parametrize(
    ("negative", "positive", "pos_label"),
    [(-1, 1, None), (False, True, None), ("no", "yes", None), ("inactive", "active", "active")],
)
def test_the_names_of_the_labels_change_nothing(cls, negative, positive, pos_label):
    names = np.array([negative, positive])
    model = cls(pos_label=pos_label).fit(list(TRAIN), names[Y].tolist())
    assert model.pos_label_ == positive
    assert model.predict(TEST).dtype == names.dtype
    assert_array_equal(model.predict(TEST), names[fitted(cls).predict(TEST)])
    sign = 1 if model.classes_[1] == positive else -1
    assert_array_equal(sign * model.decision_function(TEST), fitted(cls).decision_function(TEST))
    if cls in EXPLAINERS:
        ours, theirs = (np.concatenate(m.instance_scores(TEST)) for m in (model, fitted(cls)))
        assert_array_equal(ours, theirs)


@over(LEARNERS)
def test_the_positive_class_is_asked_for_unless_it_makes_no_difference(cls):
    y = np.array(["inactive", "active"])[Y]
    if cls.needs_pos_label:
        with pytest.raises(ValueError, match="pos_label='active' or pos_label='inactive'"):
            cls().fit(TRAIN, y)
    else:
        scores = cls().fit(TRAIN, y).decision_function(TEST)
        assert_allclose(-scores, fitted(cls).decision_function(TEST), atol=0.02)


@over(LEARNERS)
def test_probabilities_follow_the_scores(cls):
    model = cls(pos_label="active").fit(TRAIN, np.array(["inactive", "active"])[Y])
    proba = model.predict_proba(TEST)
    assert_allclose(proba.sum(axis=1), 1)
    assert (np.diff(proba[np.argsort(model.decision_function(TEST)), 1]) >= 0).all()
    assert proba[Y_TEST == 1, 0].mean() > 0.6 > 0.4 > proba[Y_TEST == 0, 0].mean()


@over(LEARNERS)
def test_pipelines_and_searches(cls):
    pipeline = make_pipeline(BagScaler(), cls(scale=None))
    train = (in_order(TRAIN), Y[bag_order(TRAIN)]) if cls._magnifies_rounding else (TRAIN, Y)
    scores = pipeline.fit(*train).decision_function(TEST)
    # The first two scale other things, and the trees scale nothing unless they are told to.
    if cls not in (learners.AutoMIL, learners.MeanPooling, learners.BagTrees):
        assert_allclose(scores, fitted(cls).decision_function(TEST), atol=1e-9)
    grid = {"class_weight": [None, "balanced"]}
    search = GridSearchCV(cls(pos_label="a"), grid, scoring="roc_auc", cv=2, error_score="raise")
    assert search.fit(TRAIN, np.array(["b", "a"])[Y]).best_score_ > 0.9


@over(LEARNERS)
def test_a_saved_model_gives_the_same(cls):
    model = cls().fit(TRAIN[:10], Y[:10])
    # Both copies are made before the model has calibrated its probabilities.
    for loaded in [pickle.loads(pickle.dumps(model)), through_skops(model)]:
        assert_allclose(loaded.decision_function(TEST), model.decision_function(TEST), atol=1e-12)
        assert_allclose(loaded.predict_proba(TEST), model.predict_proba(TEST), atol=1e-9)


@over(LEARNERS)
def test_three_classes(cls):
    names = np.array(["x", "y", "z"])
    (train, y), (test, y_test) = planted((8, 8, 8)), planted((8, 8, 8), seed=1)
    model = cls().fit(train, names[y])
    assert model.score(test, names[y_test]) >= 0.85
    assert model.decision_function(test).shape == (24, 3)
    proba = model.predict_proba(test)
    assert_allclose(proba.sum(axis=1), 1)
    assert (proba.argmax(axis=1) == y_test).mean() >= 0.85
    if cls in EXPLAINERS:
        predicted = model.predict(test)[0]
        by_default = model.instance_scores(test)[0]
        assert by_default.shape == (test.sizes[0],)
        assert_array_equal(by_default, model.instance_scores(test, label=predicted)[0])
    assert model.fit(TRAIN, Y).decision_function(TEST).shape == (24,)


@over(LEARNERS)
def test_several_labels(cls):
    (train, y), (test, y_test) = labelled(n_labels=2), labelled(seed=1, n_labels=2)
    model = cls().fit(train, pd.DataFrame(y, columns=["wren", "owl"]))
    scores, proba = model.decision_function(test), model.predict_proba(test)
    assert model.classes_.tolist() == ["wren", "owl"]
    assert roc_auc_score(y_test, scores) > 0.75
    assert roc_auc_score(y_test, proba) == pytest.approx(roc_auc_score(y_test, scores), abs=0.02)
    assert_array_equal(model.predict(test), scores > 0)
    assert proba.sum(axis=1).max() > 1.2  # Labels do not compete.
    if hasattr(model, "estimators_"):
        assert_allclose(scores[:, 1], cls().fit(train, y[:, 1]).decision_function(test))
    if cls in EXPLAINERS:
        for_owl = np.array(model.instance_scores(test, label="owl"))[y_test[:, 1] == 1]
        assert np.isin(for_owl.argmax(axis=1), [2, 3]).mean() >= 0.75


@over(LEARNERS)
def test_covariates_are_used_and_then_asked_for(cls):
    (train, y), (test, y_test) = noise(30), noise(60, seed=1)
    train.covariates, test.covariates = ({"site": np.array(["a", "b"])[k]} for k in (y, y_test))
    model = cls().fit(train, y)
    assert model.score(test, y_test) >= 0.9
    assert model.predict_proba(test)[y_test == 1, 1].mean() > 0.7
    with pytest.raises(ValueError, match="lack the covariate 'site'"):
        model.predict(list(test))
    if cls is not learners.Covariates:
        plain = cls(use_covariates=False).fit(TRAIN.with_covariates({"copy": Y}), Y)
        assert_array_equal(plain.decision_function(TEST), fitted(cls).decision_function(TEST))


GOOD = [[0.0, 1.0]]


@over(LEARNERS)
def test_bad_input_is_named(cls):
    for bags, y, message in [
        ([GOOD, GOOD], [1, 1], "one class"),
        ([], [], "no bags"),
        ([GOOD, np.empty((0, 2))], [0, 1], "Bag '1' is empty"),
        ([GOOD, [[1.0]]], [0, 1], "bag '1' has 1 features"),
        ([GOOD, [[1.0, np.nan]]], [0, 1], "Bag '1' contains NaN"),
        ([[[np.inf, 0.0]], GOOD], [0, 1], "Bag '0' contains infinity"),
        ([GOOD, GOOD], [0, 1, 1], "each of 2 bags"),
        ([GOOD, GOOD], [0, np.nan], "Bag '1' has no label"),
        ([GOOD, GOOD], None, "needs a label"),
        ([GOOD] * 3, [5.2, 6.1, 7.7], "a regressor such as MInDRegressor"),
        ([GOOD] * 2, outcomes([1, 0], [2, 3]), "MInDSurvival"),
        ([GOOD] * 2, [[0, 1], [1, 2]], "Bag '1' has 2 for the label 1"),
        ([GOOD] * 2, [[0, 1], [0, 0]], "No bag has the label 0"),
    ]:
        with pytest.raises(ValueError, match=message):
            cls().fit(bags, y)
    with pytest.raises(ValueError, match=r"Bag '0' has 2 features, but .* fitted on 3"):
        fitted(cls).predict([GOOD])
    with pytest.raises(ValueError, match="scale must be one of"):
        cls(scale="minmax").fit(TRAIN, Y)
    with pytest.raises(NotFittedError):
        cls().predict(TEST)


@over(LEARNERS)
def test_balanced_weights_predict_a_rare_class(cls):
    (train, y), (test, y_test) = planted((40, 5), shift=2), planted((40, 10), seed=1, shift=2)
    predicted = cls(class_weight="balanced").fit(train, y).predict(test)
    assert predicted[y_test == 1].mean() >= 0.5
    assert predicted[y_test == 0].mean() <= 0.25


AWKWARD = {
    "one bag per class": ([TRAIN[0], TRAIN[1]], [0, 1]),
    "one-instance bags": ([bag[:1] for bag in TRAIN], Y),
    "duplicate instances": ([np.repeat(bag[:2], 3, axis=0) for bag in TRAIN], Y),
    "identical bags with opposite labels": ([*TRAIN[:4], *TRAIN[:4]], [0] * 4 + [1] * 4),
    "constant columns": ([bag * [1, 0, 0] + [0, 0.1, 0] for bag in TRAIN], Y),
    "nothing varies": ([np.ones((2, 3))] * 6, [0, 1] * 3),
}


@over(LEARNERS)
@pytest.mark.parametrize("case", AWKWARD)
def test_awkward_bags_give_finite_scores(cls, case):
    model = cls().fit(*AWKWARD[case])
    assert np.isfinite(model.decision_function(TEST)).all()
    assert np.isfinite(model.predict_proba(TEST)).all()
    if cls in EXPLAINERS:
        assert np.isfinite(np.concatenate(model.instance_scores(TEST))).all()


@over(LEARNERS)
def test_the_order_of_bags_and_of_rows_changes_nothing(cls):
    order = np.random.default_rng(0).permutation(len(Y))
    other = cls().fit([bag[::-1] for bag in TRAIN[order]], Y[order])
    for method in ("decision_function", "predict_proba"):
        expected = getattr(fitted(cls), method)(TEST)
        # LibSVM stops within its tolerance of the optimum.
        assert_allclose(getattr(other, method)(TEST), expected, atol=5e-3 * expected.std())


@over(LEARNERS)
def test_units_and_number_types_change_nothing(cls):
    def scores(convert):
        train, test = ([convert(np.round(40 * bag)) for bag in bags] for bags in (TRAIN, TEST))
        return cls().fit(train, Y).decision_function(test)

    expected = scores(lambda bag: bag)
    assert_array_equal(scores(lambda bag: bag.astype(np.int16)), expected)
    for convert in (lambda bag: bag + 1e8, lambda bag: bag.astype(np.float32)):
        assert np.corrcoef(scores(convert), expected)[0, 1] > 0.999


@over(LEARNERS)
def test_sparse_bags_give_what_dense_ones_give(cls):
    train, test = ([np.where(abs(bag) < 0.5, 0, bag) for bag in bags] for bags in (TRAIN, TEST))
    dense = cls(scale=None).fit(train, Y)
    sparse = cls(scale=None).fit([csr_array(bag) for bag in train], Y)
    expected, sparse_test = dense.decision_function(test), Bags([csr_array(bag) for bag in test])
    assert np.corrcoef(sparse.decision_function(sparse_test), expected)[0, 1] > 0.999
    assert_allclose(sparse.decision_function(test), sparse.decision_function(sparse_test))
    assert_allclose(dense.decision_function(sparse_test), expected)
    scaled = through_skops(cls().fit([csr_array(bag) for bag in train], Y))
    assert scaled.score(sparse_test, Y_TEST) >= 0.85
    if cls in EXPLAINERS:
        assert [len(s) for s in scaled.instance_scores(sparse_test)] == list(TEST.sizes)


@over(EXPLAINERS)
def test_explanations_find_the_concept_and_follow_their_instances(cls):
    scores = fitted(cls).instance_scores(TEST)
    found = [abs(TEST[i][scores[i].argmax()]).min() > 4 for i in np.flatnonzero(Y_TEST)]
    assert np.mean(found) >= 0.9
    backwards = fitted(cls).instance_scores([bag[::-1] for bag in TEST][::-1])[::-1]
    for ours, theirs in zip(scores, backwards, strict=True):
        assert_allclose(ours, theirs[::-1], atol=1e-8)


@over(LEARNERS)
def test_random_labels_are_not_learned(cls):
    (train, y), (test, y_test) = noise(30), noise(300, seed=1)
    scores = cls().fit(train, y).decision_function(test)
    assert abs(roc_auc_score(y_test, scores) - 0.5) < 0.12
    assert abs(cross_val_score(cls(), *noise(90), cv=3, scoring="roc_auc").mean() - 0.5) < 0.22


@over(WITH_SOURCE)
def test_the_store_gives_what_computing_gives_and_is_not_saved(cls, tmp_path):
    bags, y = planted((15, 15), shift=1)
    train, test = np.arange(30)[:7:-1], np.arange(8)
    model = cls(scale=None, **({"landmarks": 20} if cls.__name__ == "Proportions" else {}))
    stored = clone(model).set_params(source=DistanceStore(tmp_path)).fit(bags[train], y[train])
    expected = model.fit(list(bags[train]), y[train]).decision_function(list(bags[test]))
    assert list(tmp_path.glob("*.npy"))
    assert_allclose(stored.decision_function(bags[test]), expected, atol=1e-6)
    assert b"DistanceStore" not in pickle.dumps(stored)
    loaded = through_skops(stored)
    assert loaded.source is None
    assert stored.source is not None
    assert_allclose(loaded.decision_function(bags[test]), expected, atol=1e-6)
