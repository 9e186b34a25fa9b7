import numpy as np
import pytest
from distances import naive
from numpy.testing import assert_allclose
from scipy.sparse import csr_array

from bagspace import bag_distances
from bagspace.distances import MEASURES, nearest_instance_distances


def uphill(x, y):
    return np.maximum(y - x, 0).sum() + 0.1 * np.abs(y - x).sum()


@pytest.mark.parametrize("measure", [name for name in MEASURES if name != "mahalanobis"])
@pytest.mark.parametrize("metric", ["euclidean", "cityblock", "cosine"])
@pytest.mark.parametrize("convert", [np.array, csr_array])
def test_scipy_metrics(measure, metric, convert):
    bags = naive.random_bags(0, 5)
    found = bag_distances(list(map(convert, bags)), measure=measure, metric=metric, symmetrize=None)
    assert_allclose(found, naive.matrix(bags, bags, measure, metric=metric), rtol=1e-9, atol=1e-14)


@pytest.mark.parametrize("measure", ["minmin", "meanmin", "maxmin", "meanmean", "emd", "matching"])
def test_own_metric_may_be_asymmetric(measure):
    bags = naive.random_bags(0, 4)
    expected = naive.matrix(bags, bags, measure, metric=uphill)
    assert not np.allclose(expected, expected.T)
    found = bag_distances(bags, measure=measure, metric=uphill, symmetrize=None)
    assert_allclose(found, expected, rtol=1e-9)
    found = bag_distances(bags[:1], bags, measure=measure, metric=uphill)
    assert_allclose(found, (expected + expected.T)[:1] / 2, rtol=1e-9)


@pytest.mark.parametrize("convert", [np.array, csr_array])
def test_tanimoto_is_jaccard_on_bits(convert):
    bags = [naive.dense(bag) > 0 for bag in naive.sparse_bags(0)] + [np.zeros((1, 500), bool)]
    found = bag_distances(list(map(convert, bags)), metric="tanimoto", symmetrize=None)
    assert_allclose(found, naive.matrix(bags, bags, "meanmin", metric="jaccard"), rtol=1e-12)


def test_tanimoto_on_counts():
    found = bag_distances([[[1, 2, 0]]], [[[2, 1, 1]]], metric="tanimoto").item()
    assert found == pytest.approx(1 - 4 / (5 + 6 - 4))


def test_instances_that_are_not_vectors():
    def letters(a, b):
        return len(set(a) ^ set(b))

    bags = [["ab", "abc"], ["xb"]]
    assert nearest_instance_distances(bags, metric=letters).tolist() == [[0, 2], [0, 3], [2, 0]]
    assert bag_distances(bags, measure="emd", metric=letters)[0, 1] == 2.5
    with pytest.raises(ValueError, match=r"not vectors.*Give `sigma`"):
        bag_distances(bags, measure="cauchy_schwarz", metric=letters)


@pytest.mark.parametrize(
    ("metric", "message"),
    [
        ("cosine", "gave nan from row 0 of bag '0' to row 1 of bag '1'"),
        (lambda x, y: np.nan, "gave nan"),
        (lambda x, y: -1, "gave -1.0"),
        (lambda x, y: x - y, "must return one number"),
        ("seuclidean", "estimated from data"),
        ("euclid_typo", "Unknown metric"),
        (None, "must be a name or a function"),
    ],
)
@pytest.mark.parametrize("measure", ["meanmin", "emd", "matching"])
def test_bad_metric_is_named(measure, metric, message):
    with pytest.raises(ValueError, match=message):
        bag_distances([[[1, 1]], [[1, 2], [0, 0]]], measure=measure, metric=metric)
