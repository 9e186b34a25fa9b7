import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bagspace.evaluation.split_files import curve_indices
from bagspace.evaluation.splits import assign_curve_ranks, assign_folds, flip_labels, hold_out


def labelled(*counts):
    y = np.repeat(np.arange(len(counts)), counts)
    return np.arange(len(y)).astype(str), y


@given(st.lists(st.integers(5, 40), min_size=2, max_size=4), st.integers(2, 10), st.integers())
def test_folds_are_even_in_size_and_in_every_class(counts, n_folds, key):
    ids, y = labelled(*counts)
    folds = assign_folds(ids, y, None, n_folds, key)
    for members in (folds, *(folds[y == label] for label in range(len(counts)))):
        assert np.ptp(np.bincount(members, minlength=n_folds)) <= 1


def test_folds_follow_the_key_and_the_ids_but_not_the_order():
    ids, y = labelled(20, 30)
    folds, order = assign_folds(ids, y, None, 5, "a"), np.random.default_rng(0).permutation(50)
    np.testing.assert_array_equal(assign_folds(ids[order], y[order], None, 5, "a"), folds[order])
    assert (assign_folds(ids, y, None, 5, "b") != folds).mean() > 0.5


@given(st.integers())
def test_no_group_is_on_both_sides(key):
    ids, y = labelled(20, 20)
    groups = np.arange(40) % 13
    for sides in (assign_folds(ids, y, groups, 4, key), hold_out(ids, y, groups, 0.2, key)):
        assert len(set(sides)) > 1
        assert all(len(set(sides[groups == group])) == 1 for group in range(13))


def test_too_few_groups_are_refused():
    ids, y = labelled(6, 6)
    with pytest.raises(ValueError, match="5 folds need as many groups, and there are 3"):
        assign_folds(ids, y, np.arange(12) % 3, 5, 0)


def test_curve_subsamples_are_nested_and_share_their_test_bags():
    ids, y = labelled(100, 30)
    ranks = assign_curve_ranks(ids, y, hold_out(ids, y, None, 0.2, 0), 0)
    (small, test), (large, same) = curve_indices(ranks, 5), curve_indices(ranks, 40)
    assert [np.bincount(y[part]).tolist() for part in (small, large, test)] == [
        [5, 5],
        [40, 24],
        [20, 6],
    ]
    assert set(small) < set(large)
    assert test.tolist() == same.tolist()
    assert not set(large) & set(test)


def test_noise_flips_the_same_share_of_each_class():
    ids, y = labelled(40, 20)
    low, high = (flip_labels(ids, y, percent, 0) != y for percent in (10, 30))
    assert np.bincount(y[low]).tolist() == [4, 2]
    assert np.bincount(y[high]).tolist() == [12, 6]
    assert high[low].all()
