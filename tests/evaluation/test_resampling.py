"""Each instance's one feature is its row, so plain sets can say where it came from."""

from collections import Counter

import numpy as np
import pytest
from scipy.sparse import csr_array

from bagspace import Bags
from bagspace.evaluation.records import Diluted, Redrawn, Sampled
from bagspace.evaluation.resampling import resample, usable_bags

# A bag's instance labels, and its own label.
KINDS = [
    ([1, 0, 0, 1, -1, 0], 1),
    ([0, 1, 0], 1),
    ([0, 0, 0, -1, 0], 1),
    ([1, 1, 1, 1, 0], 1),
    ([0, -1, 0, 0, 0, 0, 0], 0),
    ([0, 0], 0),
]
LABELS = np.concatenate([labels for labels, _ in KINDS])
Y = np.array([label for _, label in KINDS])
ROWS = np.split(np.arange(len(LABELS)), np.cumsum([len(labels) for labels, _ in KINDS])[:-1])
BAGS = Bags([rows[:, None] for rows in ROWS])


def drawn(resampling, seed=0, bags=BAGS, y=Y, labels=LABELS):
    result = resample(bags, y, resampling, seed, labels)
    assert result.ids.tolist() == bags.ids.tolist()
    return [[int(row) for row in bag[:, 0]] for bag in result]


def test_a_sample_is_of_its_own_bag_without_repeats_and_within_any_larger():
    smaller = [[] for _ in ROWS]
    for size in range(1, 9):
        sample = drawn(Sampled(size))
        for kept, before, rows in zip(sample, smaller, ROWS, strict=True):
            assert len(kept) == len(set(kept)) == min(size, len(rows))
            assert set(before) <= set(kept) <= set(rows)
        smaller = sample


def test_every_pair_of_instances_is_sampled_as_often():
    bags = Bags(np.arange(4 * 3000.0).reshape(-1, 4, 1))
    pairs = Counter(tuple(row % 4 for row in bag) for bag in drawn(Sampled(2), bags=bags))
    assert list(pairs.values()) == pytest.approx([500] * 6, abs=70)


def test_a_sample_follows_the_seed_and_no_label():
    sample = drawn(Sampled(2))
    assert sample == drawn(Sampled(2), y=1 - Y, labels=None) != drawn(Sampled(2), seed=1)


@pytest.mark.parametrize("resampling", [Sampled(2), Diluted(3)])
def test_neither_order_nor_sparsity_matters(resampling):
    expected = drawn(resampling)
    backwards = Bags([rows[::-1, None] for rows in ROWS[::-1]])
    found = drawn(resampling, bags=backwards, y=Y[::-1], labels=LABELS[::-1])
    assert [bag[::-1] for bag in found[::-1]] == expected
    sparse = resample(Bags([csr_array(bag) for bag in BAGS]), Y, resampling, 0, LABELS)
    assert sparse.is_sparse and sparse.sizes.tolist() == [*map(len, expected)]


@pytest.mark.parametrize(
    ("size", "usable"),
    [(1, [0, 1, 3, 4, 5]), (2, [0, 1, 3, 4, 5]), (3, [0, 1, 4]), (5, [0, 4]), (8, [])],
)
def test_diluted_bags_have_one_size_and_just_one_informative_instance(size, usable):
    assert np.flatnonzero(usable_bags(BAGS, Y, Diluted(size), LABELS)).tolist() == usable
    for seed in range(5):
        bags = drawn(Diluted(size), seed)
        for index in usable:
            assert len(set(bags[index]) & set(ROWS[index])) == len(bags[index]) == size
            assert sum(LABELS[row] == 1 for row in bags[index]) == Y[index]


def redrawn(problem, size, share, n=1000):
    """The positive bags and the negative ones."""
    y = np.arange(2 * n) % 2
    points = resample(Bags(np.zeros((2 * n, 1, 1))), y, Redrawn(problem, size, share), 0).instances
    return (points.reshape(2 * n, size, 2)[y == label] for label in (1, 0))


@pytest.mark.parametrize(
    ("size", "share", "mean"), [(20, 0.25, 5), (30, None, 1), (3, None, 0.1), (10, 0.15, 1.5)]
)
def test_the_concept_has_its_share_of_a_positive_bag(size, share, mean):
    positive, negative = (
        np.abs(bags).max(axis=2) <= 0.5 for bags in redrawn("concept", size, share)
    )
    assert set(positive.sum(axis=1)) == {np.floor(mean), np.ceil(mean)}
    assert positive.sum(axis=1).mean() == pytest.approx(mean, abs=0.04)
    assert positive.any(axis=0).all() and not negative.any()


@pytest.mark.parametrize(("share", "shift"), [(None, 0.9), (0.5, 0.45)])
def test_the_mean_shifts_by_the_share(share, shift):
    positive, negative = redrawn("distribution", 20, share)
    np.testing.assert_allclose(positive.mean(axis=(0, 1)), [shift, 0], atol=0.03)
    np.testing.assert_allclose(negative.mean(axis=(0, 1)), 0, atol=0.03)


def test_outliers_have_their_share():
    positive, negative = (np.hypot(*bags.T) >= 3 for bags in redrawn("multiconcept", 20, 0.25))
    tail = np.exp(-(3**2) / 2)
    assert [positive.mean(), negative.mean()] == pytest.approx([0.25 + 0.75 * tail, tail], abs=3e-3)
