import copy

import numpy as np
import pytest
import skops.io
from hypothesis import given
from hypothesis import strategies as st
from learner_checks import nearest, noise, planted
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.metrics import accuracy_score, balanced_accuracy_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.semi_supervised import LabelSpreading
from sklearn.svm import SVC

from bagspace import Bags
from bagspace.learners import (
    MILDBag,
    MILDDisambiguation,
    MILDInstance,
    disambiguation,
    mild_instance,
)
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


def test_self_training_labels_the_bags_that_it_is_sure_of():
    (bags, y), (others, truth) = planted((4, 4)), planted((20, 20), seed=1)
    model = MILDBag().fit(bags, y, unlabelled=others)
    guessed = model.classifier_.transduction_[8:]
    assert (guessed == truth).mean() > 0.9
    data = skops.io.dumps(model)
    loaded = skops.io.loads(data, trusted=skops.io.get_untrusted_types(data=data))
    assert_array_equal(loaded.predict_proba(others).argmax(axis=1), truth)


def test_bad_semi_supervision():
    with pytest.raises(ValueError, match="SVC is not of"):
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
