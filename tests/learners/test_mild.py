import copy

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from learner_checks import nearest, noise, planted
from numpy.testing import assert_allclose, assert_array_equal
from scipy.sparse import csr_array
from sklearn.base import BaseEstimator
from sklearn.metrics import accuracy_score, balanced_accuracy_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.semi_supervised import LabelSpreading
from sklearn.svm import SVC

from bagspace import Bags
from bagspace.learners import (
    MILDBag,
    MILDCoTraining,
    MILDDisambiguation,
    MILDInstance,
    disambiguation,
    mild_instance,
)
from bagspace.learners.base import co_training
from bagspace.learners.mild_bag import GaussianSVM

TRAIN, Y = planted((20, 12), shift=1)
TEST, _ = planted(seed=1, shift=1)


def on_a_grid(seed):
    """Whole numbers, so that distances and P* tie often."""
    bags = noise(9, seed=seed, width=2)[0]
    return Bags([np.round(bag) + 0.0 for bag in bags]), (np.arange(9) % 3 == 0).astype(int)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    ("criterion", "score"),
    [("accuracy", accuracy_score), ("balanced_accuracy", balanced_accuracy_score)],
)
def test_precision_equals_brute_force(criterion, score, seed):
    bags, y = on_a_grid(seed)
    table = nearest(bags.instances, bags)
    best = np.array([max(score(y, row <= theta) for theta in set(row)) for row in table])
    found = MILDDisambiguation(criterion, scale=None).fit(bags, y)
    assert_allclose(found.precision_, np.maximum.reduceat(best, bags.offsets[:-1])[y == 1])
    assert_allclose(found.precision_, best[found.concept_rows_])
    assert_array_equal(bags.bag_of_instance[found.concept_rows_], np.flatnonzero(y))
    assert_array_equal(found.concepts_.ids, bags.ids[y == 1])


@given(st.integers(0, 999))
def test_the_choice_ignores_the_order_of_rows_and_bags(seed):
    bags, y = on_a_grid(seed)
    found = MILDDisambiguation(scale=None).fit(bags, y)
    backwards = MILDDisambiguation(scale=None).fit([bag[::-1] for bag in bags][::-1], y[::-1])
    assert_array_equal(found.concepts_.instances, backwards.concepts_.instances[::-1])


@pytest.mark.parametrize("side", [1, -1])
def test_ties_go_to_the_larger_gap(side):
    bags = [[[5.0 * side], [9.0 * side]], [[0.0]]]
    assert MILDDisambiguation().fit(bags, [1, 0]).concept_rows_.tolist() == [1]


def test_flipped_labels_leave_the_concept_in_place(monkeypatch):
    monkeypatch.setattr(disambiguation, "TABLE_SIZE", 500)
    bags, y = planted((20, 20))
    flipped = np.where(np.arange(40) % 7 == 0, 1 - y, y)
    found = MILDDisambiguation(scale=None).fit(bags, np.where(flipped, "yes", "no"))
    assert (abs(found.concepts_.instances[y[flipped == 1] == 1]) > 4).all()


def test_the_disambiguation_needs_to_know_one_positive_class():
    with pytest.raises(ValueError, match="pos_label"):
        MILDDisambiguation().fit(TRAIN, Y + 1)
    with pytest.raises(ValueError, match="two classes, not 3"):
        MILDDisambiguation().fit(*planted((3, 3, 3)))


def test_mild_bag_is_an_svm_on_distances_to_the_kept_instances():
    model = MILDBag(scale=None).fit(TRAIN, Y)
    kept = model.disambiguation_.concepts_.instances
    peer = make_pipeline(StandardScaler(), SVC(C=10)).fit(nearest(kept, TRAIN).T, Y)
    expected = peer.decision_function(nearest(kept, TEST).T)
    assert_allclose(model.decision_function(TEST), expected, atol=5e-3)


@pytest.mark.parametrize("first", [3, 300])
def test_mild_instance_equals_the_svm_on_all_negative_instances(first, monkeypatch):
    monkeypatch.setattr(mild_instance, "_FIRST_NEGATIVES", first)
    model = MILDInstance(scale=None).fit(TRAIN, Y)
    scaler = StandardScaler().fit(nearest(TRAIN.instances, TRAIN))
    points = np.vstack([model.disambiguation_.concepts_.instances, *TRAIN[Y == 0]])
    peer = SVC(C=10, gamma="auto", class_weight="balanced", tol=1e-6)
    peer.fit(scaler.transform(nearest(points, TRAIN)), np.arange(len(points)) < Y.sum())
    expected = peer.decision_function(scaler.transform(nearest(TEST.instances, TRAIN)))
    scores = model.instance_scores(TEST)
    assert_allclose(np.concatenate(scores) + model.threshold_, expected, atol=0.01)
    assert_allclose(model.decision_function(TEST), [bag.max() for bag in scores])


def test_unlabelled_bags_carry_a_label_along_a_chain():
    labelled, query = [[[0.0]], [[10.0]]], [[[7.0]]]
    chain = [[[x]] for x in [*np.linspace(0, 7.5, 40), *np.linspace(9.5, 10.5, 10)]]
    assert MILDBag().fit(labelled, [1, 0]).predict(query) == 0
    model = MILDBag(semi_supervised=LabelSpreading(gamma=100, alpha=0.9, max_iter=500))
    assert model.fit(labelled, [1, 0], unlabelled=chain).predict(query) == 1


class Along(BaseEstimator):
    """A view that scores a bag by one feature of its first instance, whatever it is taught."""

    def __init__(self, feature=0):
        self.feature = feature

    def fit(self, bags, y, sample_weight=None):
        return self

    def decision_function(self, bags):
        return np.array([bag[0, self.feature] for bag in bags])


def test_each_view_labels_its_surest_bags_unless_the_other_disagrees(monkeypatch):
    monkeypatch.setattr(co_training, "ROUNDS", 1)
    points = {"torn": [9, -9], "low": [-5, 0], "high": [1, 7], "less": [-4, 6], "zero": [0, 0]}
    others = Bags([[point] for point in points.values()], points)
    bags, y, weights = Bags([[[1, 1]], [[-1, -1]]]), np.array([1, 0]), np.array([3.0, 2.0])
    found, labels, weights = co_training.co_train([Along(0), Along(1)], bags, y, weights, others)
    guessed = dict(zip(found.ids[2:], zip(labels[2:], weights[2:], strict=True), strict=True))
    assert guessed == {"low": (0, 2.0), "high": (1, 3.0)}


def test_no_view_labels_a_bag_against_its_own_score():
    bags, others = Bags([[[1.0]], [[-1.0]]]), Bags([[[-x]] for x in range(1, 9)])
    found, labels, _ = co_training.co_train([Along()], bags, np.array([1, 0]), np.ones(2), others)
    assert labels.tolist() == [1, 0, 0, 0, 0, 0]
    assert sorted(found.instances[2:, 0]) == [-8, -7, -6, -5]  # It stops at half of them.


def test_co_training_refits_both_views_on_labels_that_are_right():
    (bags, y), (others, truth) = planted((4, 4)), planted((20, 20), seed=1)
    others = Bags(others, [f"u{i}" for i in range(40)])
    model = MILDCoTraining(scale=None).fit(bags, y, unlabelled=others)
    seen, labels = model.views_[0]._bags, model.views_[0]._y
    assert len(seen) - 8 == model.n_guessed_ >= 20
    assert labels.tolist() == [*y, *(truth[int(name[1:])] for name in seen.ids[8:])]
    views = [view(scale=None).fit(seen, labels) for view in (MILDInstance, MILDBag)]
    instance_view, bag_view = (view.decision_function(TEST) for view in views)
    assert_allclose(model.decision_function(TEST), (instance_view + bag_view) / 2)
    alone = MILDBag(scale=None).fit(bags, y, unlabelled=others)
    assert_allclose(alone.decision_function(TEST), bag_view)


@settings(max_examples=3)
@given(st.permutations(range(12)), st.booleans())
def test_co_training_ignores_the_order_and_the_origin_of_the_unlabelled_bags(order, is_sparse):
    whole = TRAIN.with_instances(csr_array(TRAIN.instances)) if is_sparse else TRAIN
    scores = [
        MILDCoTraining(scale=None)
        .fit(whole[12:], Y[12:], unlabelled=others)
        .decision_function(TEST)
        for others in (whole[:12], [whole[i] for i in order])
    ]
    assert_allclose(*scores, atol=1e-5)


def test_co_training_serves_several_classes_and_their_probabilities():
    (bags, y), (others, truth) = planted((2, 2, 2)), planted((3, 3, 3), seed=1)
    model = MILDCoTraining().fit(bags, y, unlabelled=others)
    assert all(member.n_guessed_ for member in model.estimators_)
    assert_array_equal(model.predict_proba(others).argmax(axis=1), truth)


def test_bad_semi_supervision():
    with pytest.raises(ValueError, match="semi_supervised, not SVC"):
        MILDBag(semi_supervised=SVC()).fit(TRAIN, Y, unlabelled=TEST)
    with pytest.raises(ValueError, match="has 1 features"):
        MILDBag().fit(TRAIN, Y, unlabelled=[[[0.0]]])


@pytest.mark.parametrize("gamma", ["auto", 0.03])
def test_the_svm_scores_as_libsvm_from_what_is_stored(gamma):
    rows = np.random.default_rng(0).normal(size=(80, 20))
    y = rows[:50, 0] > 0
    ours, theirs = copy.deepcopy(GaussianSVM(gamma=gamma).fit(rows[:50], y)), SVC(gamma=gamma)
    expected = theirs.fit(rows[:50], y).decision_function(rows)
    np.testing.assert_allclose(ours.decision_function(rows), expected, atol=1e-13)
    assert_array_equal(ours.predict(rows), theirs.predict(rows))
