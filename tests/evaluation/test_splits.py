import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bagspace.evaluation.splits import (
    assign_curve_ranks,
    assign_folds,
    curve_indices,
    flip_labels,
    hold_out,
)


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


@given(st.lists(st.lists(st.booleans(), min_size=1, max_size=9), min_size=2), st.data())
def test_grouped_folds_are_never_empty_and_have_each_class_that_can_fill_them(patients, data):
    groups = np.repeat(np.arange(len(patients)), list(map(len, patients)))
    y, n_folds = np.concatenate(patients), data.draw(st.integers(2, len(patients)))
    folds = assign_folds(np.arange(len(y)).astype(str), y, groups, n_folds, 0)
    assert set(folds) == set(range(n_folds))
    assert len(set(zip(groups, folds, strict=True))) == len(patients)
    if min(len(set(groups[y == label])) for label in (0, 1)) >= n_folds:
        assert len(set(zip(y, folds, strict=True))) == 2 * n_folds


@given(st.lists(st.tuples(st.integers(0, 3), st.integers(1, 9)), min_size=5), st.integers())
def test_grouped_folds_differ_by_at_most_one_group_of_each_class(patients, key):
    labels, sizes = np.array(patients).T
    groups = np.repeat(np.arange(len(sizes)), sizes)
    folds = assign_folds(np.arange(len(groups)).astype(str), labels[groups], groups, 5, key)
    for label in set(labels):
        counts = np.bincount(folds[labels[groups] == label], minlength=5)
        assert np.ptp(counts) <= sizes[labels == label].max()


def test_grouped_folds_are_fixed_by_the_key_and_the_names():
    (ids, y), groups = labelled(8, 8), np.arange(16) // 2
    folds = assign_folds(ids, y, groups, 4, "a")
    assert folds[::2].tolist() == [0, 1, 3, 2, 1, 3, 2, 0]
    assert assign_folds(ids[::-1], y[::-1], groups[::-1], 4, "a")[::-1].tolist() == folds.tolist()
    assert assign_folds(ids, y, groups, 4, "b").tolist() != folds.tolist()


def test_too_few_groups_are_refused():
    ids, y = labelled(6, 6)
    with pytest.raises(ValueError, match="5 folds need at least 5 groups, but there are 3"):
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
