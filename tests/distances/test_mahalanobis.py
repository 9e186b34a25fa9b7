import numpy as np
import pytest
from distances import naive
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.sparse import csr_array

from bagspace import bag_distances


def mahalanobis(bags, **params):
    return bag_distances(bags, measure="mahalanobis", **params)


@settings(max_examples=100)
@given(
    seed=st.integers(0, 10**6),
    width=st.integers(1, 25),
    shrinkage=st.sampled_from([0, 0, 1e-3, 0.3, 1]),
    flaw=st.sampled_from([None, "repeated rows", "repeated column", "constant column"]),
)
def test_equals_the_pseudo_inverse_at_any_rank(seed, width, shrinkage, flaw):
    bags = naive.random_bags(seed, 4, (2, 16), width)
    bags = {
        None: bags,
        "repeated rows": [np.vstack([bag, bag[:2]]) for bag in bags],
        "repeated column": [np.hstack([bag, bag[:, :1]]) for bag in bags],
        "constant column": [np.insert(bag, 0, i, axis=1) for i, bag in enumerate(bags)],
    }[flaw]
    expected = naive.matrix(bags, bags, "mahalanobis", shrinkage=shrinkage)
    assert_allclose(mahalanobis(bags, shrinkage=shrinkage), expected, rtol=1e-6)


@pytest.mark.parametrize("padding", [0, 20])
@pytest.mark.parametrize(("ratio", "counts"), [(1.2e-10, True), (0.8e-10, False)])
def test_eigenvalues_under_the_cutoff_are_dropped(ratio, counts, padding):
    # The variances are 1, 1 and `ratio`; the padding makes the features outnumber the instances.
    axes = np.diag(np.sqrt(2.5 * np.array([1, 1, ratio])))
    bag = np.hstack([np.vstack([axes, -axes]), np.ones((6, padding))])
    gap = np.pad([1, 0, np.sqrt(ratio)], (0, padding))
    assert mahalanobis([bag, bag + gap])[0, 1] == pytest.approx(2 if counts else 1, rel=1e-5)


def test_shrinkage_on_sparse_bags_counts_the_unused_columns():
    bags = naive.sparse_bags(0, 3, width=200)
    expected = naive.matrix(bags, bags, "mahalanobis", shrinkage=0.2)
    assert_allclose(mahalanobis(bags, shrinkage=0.2), expected, rtol=1e-9)


def test_a_million_sparse_features():
    bags = naive.random_bags(0)
    wide = [csr_array(bag) for bag in bags]
    for bag in wide:
        bag.resize(bag.shape[0], 10**6)
    assert_allclose(mahalanobis(wide), mahalanobis(bags), rtol=1e-12)


def test_two_one_instance_bags_are_at_zero_with_a_warning():
    with pytest.warns(UserWarning, match="'0' and '2' have one distinct instance"):
        found = mahalanobis([[[0.0]], [[1.0], [3.0]], [[5.0]]])
    assert_allclose(found[0], [0, 4, 0])
