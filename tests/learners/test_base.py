from typing import ClassVar

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from learner_checks import noise, planted
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.linear_model import LogisticRegression

from bagspace import Bags
from bagspace.learners import CitationKNN, Minimax
from bagspace.learners.base.classifier import BagClassifier, best_threshold, fit_sigmoid
from bagspace.learners.base.inner_folds import inner_folds


class Memoriser(BagClassifier):
    """Right on its training bags and silent on all others; it logs what it was fitted on."""

    fits: ClassVar[list] = []

    def __init__(self, scale="standard", pos_label=None, class_weight=None):
        self.scale, self.pos_label, self.class_weight = scale, pos_label, class_weight

    def _fit(self, bags, y, weights):
        self.known_, self.weights_ = dict(zip(bags.ids, 2.0 * y - 1, strict=True)), weights
        self.fits.append(bags.ids.astype(int))

    def _score(self, bags):
        return np.array([self.known_.get(name, 0.0) for name in bags.ids])


@pytest.fixture
def fits():
    Memoriser.fits.clear()
    return Memoriser.fits


def test_calibration_is_paid_once_and_only_when_wanted(fits):
    bags, y = noise()
    model = Memoriser().fit(bags, y)
    model.predict(bags)
    assert len(fits) == 1
    model.predict_proba(bags)
    model.predict_proba(bags)
    assert len(fits) == 6


def test_calibration_uses_held_out_scores():
    bags, y = noise()
    model = Memoriser().fit(bags, y)
    assert model.predict_proba(bags).max() < 0.75
    assert not hasattr(model, "instance_scores")


def test_calibration_keeps_groups_whole(fits):
    bags, y = noise(40)
    groups = np.arange(40) // 4
    Memoriser().fit(bags, y, groups=[f"p{g}" for g in groups]).predict_proba(bags)
    assert len(fits) == 6
    assert all(set(np.bincount(groups[seen])) <= {0, 4} for seen in fits)
    with pytest.raises(ValueError, match="one group for each of 40 bags"):
        Memoriser().fit(bags, y, groups=[1, 2])


def test_a_class_in_one_group_falls_back_on_training_scores(fits):
    bags, y = noise()
    proba = Memoriser().fit(bags, y, groups=y).predict_proba(bags)
    assert len(fits) == 1
    # Platt's target for n positive groups is (n + 1) / (n + 2).
    assert_allclose(proba[y == 1, 1], 2 / 3, atol=1e-4)


def test_weights_reach_each_problem_of_one_against_the_rest():
    bags, y = noise(12)[0], np.repeat([0, 1, 2], [2, 4, 6])
    first = Memoriser(class_weight="balanced").fit(bags, y).estimators_[0]
    assert_allclose(first.weights_, np.where(y == 0, 3, 0.6))
    first = Memoriser(class_weight={2: 7}).fit(bags, y).estimators_[0]
    assert_allclose(first.weights_, np.where(y == 2, 7, 1))


def test_an_unknown_pos_label_is_refused():
    with pytest.raises(ValueError, match=r"pos_label is 'a', .* classes \[0, 1\]"):
        Memoriser(pos_label="a").fit(*noise())


def test_named_columns_are_matched():
    bags, y = planted()
    model = CitationKNN().fit(Bags(bags, feature_names="abc"), y)
    reordered = Bags([bag[:, [2, 0, 1]] for bag in bags], feature_names="cab")
    assert_array_equal(model.decision_function(reordered), model.decision_function(bags))
    with pytest.raises(ValueError, match="lack the feature 'c'"):
        model.predict(Bags(bags, feature_names="abx"))


@given(st.lists(st.tuples(st.integers(0, 6), st.booleans(), st.integers(1, 3)), min_size=1))
def test_no_cut_between_scores_beats_the_threshold(rows):
    scores, y, weights = np.array([*rows, (0, 0, 1), (6, 1, 1)], dtype=float).T

    def accuracy(threshold):
        return weights[(scores > threshold) == y].sum()

    assert accuracy(best_threshold(scores, y, weights)) == max(map(accuracy, range(6)))


def test_the_sigmoid_is_a_logistic_fit_that_never_reverses_the_order():
    rng = np.random.default_rng(0)
    y = np.arange(4000) % 2
    scores, weights = 50 + 10 * (rng.normal(size=4000) + y), np.ones(4000)
    peer = LogisticRegression(C=1e9, tol=1e-9).fit(scores[:, None], y)
    assert_allclose(fit_sigmoid(scores, y, weights), [*peer.coef_[0], *peer.intercept_], rtol=0.01)
    assert fit_sigmoid(-scores, y, weights)[0] > 0


def test_inner_folds_shrink_with_the_smallest_class():
    counts = [len(inner_folds(np.repeat([0, 1], [20, n]), None)) for n in (1, 2, 3, 9)]
    assert counts == [0, 0, 3, 5]


def test_a_subclass_whose_constructor_takes_only_its_own_parameters_is_calibrated():
    class Mine(Minimax):
        def __init__(self, cost=0.1):
            super().__init__(C=cost)
            self.cost = cost

    bags, y = noise()
    expected = Minimax(C=0.1).fit(bags, y).predict_proba(bags)
    assert_array_equal(Mine().fit(bags, y).predict_proba(bags), expected)
