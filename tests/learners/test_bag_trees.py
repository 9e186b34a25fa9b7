import numpy as np
import pytest
from learner_checks import followed, graded, planted
from numpy.testing import assert_allclose, assert_array_equal
from scipy.sparse import csr_array
from sklearn.ensemble import ExtraTreesClassifier, ExtraTreesRegressor

from bagspace import Bags
from bagspace.bags import rows
from bagspace.learners import BagTrees, BagTreesRegressor, BagTreesSurvival, bag_trees
from bagspace.learners.base.objectives import PartialLikelihood
from bagspace.models import load_model, model_info, save_model

(TRAIN, Y), (TEST, Y_TEST) = planted((20, 20), shift=1), planted((20, 20), seed=1, shift=1)


def plainly(bags):
    """The method's table, by NumPy alone."""

    def row(bag):
        quantiles = np.quantile(bag, [0, 0.1, 0.5, 0.9, 1], axis=0).ravel()
        return np.r_[quantiles, bag.mean(axis=0), bag.std(axis=0), bag.sum(axis=0), len(bag)]

    return np.array([row(bag) for bag in bags])


def like(model, forest, y):
    """scikit-learn's forest, with the model's seed and its order of the bags."""
    forest.set_params(n_estimators=model.n_trees, max_features="sqrt", random_state=model._seed)
    return forest.fit(plainly(TRAIN)[model._order], y[model._order])


def test_the_scores_are_the_votes_of_scikit_learns_forest():
    model = BagTrees(n_trees=40).fit(TRAIN, Y)
    votes = like(model, ExtraTreesClassifier(), Y).predict_proba(plainly(TEST))
    # Rounding picks among equally good splits, so a few of the trees differ.
    errors = model.decision_function(TEST) - (votes[:, 1] - votes[:, 0])
    assert abs(errors).mean() < 0.05 * votes.std()


def test_the_predictions_are_those_of_scikit_learns_forest():
    y = 100 + np.array([bag.max() for bag in TRAIN])
    model = BagTreesRegressor(n_trees=40, leaf_size=5).fit(TRAIN, y)
    expected = like(model, ExtraTreesRegressor(min_samples_leaf=5), y).predict(plainly(TEST))
    assert abs(model.predict(TEST) - expected).mean() < 0.05 * expected.std()


def test_risks_are_logarithms_of_hazard_ratios():
    (train, values), (test, test_values) = graded(200), graded(400, seed=1)
    model = BagTreesSurvival(n_trees=60).fit(train, followed(4 * values))
    objective = PartialLikelihood(followed(4 * test_values, seed=1), None)
    assert 0.7 < objective.best_slope(model.predict(test)) < 1.4


def test_a_split_counts_for_the_instances_on_the_bags_side():
    model = BagTrees(n_trees=20).fit([[[0], [0], [0]], [[0], [0], [9]]] * 3, [0, 1] * 3)
    found, nothing = model.instance_scores([[[0], [9], [0]], [[0], [0], [0]]])
    assert_allclose([found.sum(), nothing.sum()], [1, -1])
    assert found[1] > 0.5 and found[0] == found[2]
    assert_allclose(nothing, -1 / 3)


def test_a_class_weight_moves_the_threshold_of_the_votes():
    plain = BagTrees(n_trees=20).fit(TRAIN, Y).decision_function(TEST)
    weighted = BagTrees(n_trees=20, class_weight={0: 1, 1: 3}).fit(TRAIN, Y)
    share = (plain + 1) / 2
    assert_allclose(weighted.decision_function(TEST), (3 * share - (1 - share)) / 2, atol=1e-6)


def test_a_wide_sparse_table_stays_sparse_without_its_rarest_columns(monkeypatch):
    def widened(bags, start):
        """Each bag also has a word of its own."""
        words = np.eye(80)[start + bags.bag_of_instance]
        return Bags.from_offsets(csr_array(np.c_[words, bags.instances]), bags.offsets)

    monkeypatch.setattr(bag_trees, "is_large", lambda shape: True)
    (train, y), (test, y_test) = planted((20, 20)), planted((20, 20), seed=1)
    model = BagTrees(n_trees=30).fit(widened(train, 0), y)
    assert (model._columns[model._columns < 8 * 83] % 83 >= 80).all()
    test = widened(test, 40)
    assert (model.predict_proba(test).argmax(axis=1) == y_test).all()
    assert_allclose([*map(np.sum, model.instance_scores(test))], model.decision_function(test))


def test_sampled_quantiles_are_labelled_and_the_same_in_a_cohort(monkeypatch, tmp_path):
    given, y = list(np.random.default_rng(0).normal(size=(12, 70, 3))), [0, 1] * 6
    model = BagTrees(n_trees=20, quantile_sample=10).fit(given, y)
    save_model(model, path := tmp_path / "model")
    assert model_info(path).approximation == "quantiles from a sample of 10 instances"
    new = [bag + 0.1 for bag in given]
    expected = model.decision_function(new)
    monkeypatch.setattr(rows, "SMALL", 100)
    assert_array_equal(load_model(path).decision_function(new), expected)


@pytest.mark.parametrize("name", ["n_trees", "leaf_size", "quantile_sample"])
def test_bad_parameters_are_named(name):
    with pytest.raises(ValueError, match=f"^{name} must be a whole number"):
        BagTrees(**{name: 0}).fit(TRAIN, Y)
