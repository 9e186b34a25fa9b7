import numpy as np
import pytest
from distances import naive
from numpy.testing import assert_allclose, assert_array_equal
from scipy.sparse import csr_array

from bagspace import Bags
from bagspace.distances import summarize_bags


def test_a_sample_keeps_instances_with_their_ids_and_coordinates():
    rows = np.arange(53.0)
    bags = Bags.from_offsets(
        rows[:, None], [0, 50, 53], "ab", instance_ids=rows, coords=np.c_[rows, -rows]
    )
    summary = summarize_bags(bags, 10)
    kept = summary.instances[:, 0]
    assert (summary.sizes.tolist(), summary.ids.tolist()) == ([10, 3], ["a", "b"])
    assert len(set(kept)) == 13
    assert_array_equal(summary[1], bags[1])
    assert_array_equal(summary.instance_ids.astype(float), kept)
    assert_array_equal(summary.coords[:, 1], -kept)
    assert summary.fingerprint != summarize_bags(bags, 10, random_state=1).fingerprint


@pytest.mark.parametrize("convert", [np.float32, csr_array])
def test_kmeans_finds_the_clusters(convert):
    bag = convert([[0, 0.0], [0, 2], [50, 0], [50, 2], [50, 4]])
    summary = summarize_bags([bag], 2, method="kmeans")
    assert (summary.instances.dtype, summary.is_sparse) == (bag.dtype, convert is csr_array)
    assert_allclose(sorted(naive.dense(summary[0]).tolist()), [[0, 1], [50, 2]], atol=1e-5)


def test_kmeans_with_fewer_distinct_instances_than_clusters():
    assert summarize_bags([[[1.0]] * 9], 3, method="kmeans")[0].tolist() == [[1]]


@pytest.mark.parametrize("method", ["sample", "kmeans"])
def test_a_summary_does_not_depend_on_the_other_bags(method):
    bags = naive.random_bags(0, 3, (20, 30))
    alone = summarize_bags(bags[2:], 4, method=method)
    assert_allclose(summarize_bags(bags, 4, method=method)[2], alone[0])


@pytest.mark.parametrize("options", [{"size": 0}, {"method": "mean"}, {"random_state": "a"}])
def test_bad_options(options):
    with pytest.raises(ValueError, match=f"{next(iter(options))} must be"):
        summarize_bags([[[0]]], **options)
