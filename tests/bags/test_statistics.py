import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.sparse import csr_array

from bagspace import Bags
from bagspace.bags import rows
from bagspace.bags.statistics import describe_bags
from bagspace.bags.survey import summaries


def plainly(bags):
    def row(bag):
        quantiles = np.quantile(bag, [0, 0.1, 0.5, 0.9, 1], axis=0).ravel()
        return np.r_[quantiles, bag.mean(axis=0), bag.std(axis=0), bag.sum(axis=0), len(bag)]

    return np.array([row(bag.astype(float)) for bag in bags])


@settings(max_examples=25, derandomize=True, deadline=None)
@given(
    sizes=st.lists(st.integers(1, 12), min_size=1, max_size=8),
    width=st.integers(1, 20),
    zeros=st.sampled_from([0, 0.5, 0.95, 1]),
    dtype=st.sampled_from([np.float32, np.float64]),
)
def test_the_statistics_are_numpys_in_any_order_dense_or_sparse(sizes, width, zeros, dtype):
    rng = np.random.default_rng(0)
    bags = [rng.normal(size=(n, width)) * (rng.random((n, width)) >= zeros) for n in sizes]
    bags = [bag.astype(dtype) for bag in bags]
    found = describe_bags(Bags(bags))
    assert_allclose(found, plainly(bags), atol=1e-12)
    assert_array_equal(describe_bags(Bags([bag[::-1] for bag in bags])), found)
    assert_allclose(describe_bags(Bags([*map(csr_array, bags)])).toarray(), found, atol=1e-12)


def test_a_constant_feature_far_from_zero_has_no_deviation():
    found = describe_bags(Bags([np.full((7, 1), 1e8 + 0.1)]))
    assert found[0, :7].tolist() == [1e8 + 0.1] * 6 + [0]


@pytest.mark.parametrize("sample", [None, 100])
def test_large_bags_get_what_small_ones_get(monkeypatch, sample):
    rng = np.random.default_rng(0)
    given = [rng.normal(size=(n, 6)).astype(np.float32) for n in (900, 80, 500, 900)]
    expected = describe_bags(Bags(given), sample)
    monkeypatch.setattr(rows, "SMALL", 100)
    large = Bags([bag[::-1] for bag in given])
    assert summaries(large) is not None
    for chosen in ([3, 1], [0, 1, 2, 3]):
        assert_allclose(describe_bags(large[chosen], sample), expected[chosen], atol=1e-9)


def test_a_sample_changes_only_the_inner_quantiles_of_larger_bags():
    rng = np.random.default_rng(0)
    bags = Bags([rng.normal(size=(n, 6)) for n in (200, 3000)])
    errors = abs(describe_bags(bags, 200) - describe_bags(bags))[:, :-1].reshape(2, 8, 6)
    assert not errors[0].any()
    assert not errors[1, [0, 4, 5, 6, 7]].any()
    assert 0 < errors[1, 1:4].min() <= errors.max() < 0.35
