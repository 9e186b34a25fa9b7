"""Counts over all pairs of bags that are found without visiting each pair."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from scipy.spatial import KDTree

from bagspace.learners.base.training_set import Domain
from bagspace.tasks.survival import Survival, concordance
from bagspace.tasks.target import Predictions


@given(st.integers(0, 10**6), st.integers(1, 70), st.sampled_from([2, 9, 10**6]))
def test_each_bags_pairs_out_of_order_are_those_of_the_whole_table(seed, count, levels):
    rng = np.random.default_rng(seed)
    (time, risk), event = rng.integers(levels, size=(2, count)) / 7, rng.random(count) < 0.6
    counted = event[:, None] & ((time[:, None] < time) | ((time[:, None] == time) & ~event))
    in_order = counted * (1 + np.sign(risk[:, None] - risk)) / 2
    agreeing, pairs = ((table + table.T).sum(axis=1) for table in (in_order, counted * 1.0))
    found = Survival().errors(Predictions(np.c_[time, event], risk, None))
    assert_array_equal(found, 1 - agreeing / np.where(pairs > 0, pairs, np.nan))


def test_a_missing_risk_leaves_no_c_index():
    assert np.isnan(concordance(np.array([[1, 1], [2, 1], [3, 1]]), np.array([3, np.nan, 1])))


def test_far_bags_are_those_whose_nearest_training_bag_is_out_of_reach():
    known, new = np.random.default_rng(0).normal(size=(2, 1300, 3))
    domain = Domain(known, None, standardize=False)
    expected = KDTree(known).query(2 * new)[0] > domain.reach + 1e-4
    assert 0.1 < expected.mean() < 0.9
    assert_array_equal(domain.is_far(2 * new), expected)
