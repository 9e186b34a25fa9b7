import tracemalloc

import numpy as np
import pytest
from distances import naive
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.sparse import csr_array
from scipy.spatial.distance import cdist

from bagspace import Bags, bag_distances
from bagspace.distances import MEASURES, nearest_instance_distances

every_measure = pytest.mark.parametrize("measure", MEASURES)


def with_duplicates(bags):
    pool = np.vstack([naive.dense(bag) for bag in bags])
    rng = np.random.default_rng(1)
    return [pool[[i, i, *rng.integers(8, 14, size=i % 4 + 1)]] for i in range(8)]


def with_near_duplicates(bags):
    rng = np.random.default_rng(2)
    bags = [naive.dense(bag) for bag in bags[:4]]
    return bags + [bag * (1 + 1e-6 * rng.normal(size=bag.shape)) for bag in bags]


KINDS = {
    "dense": naive.random_bags(0),
    "wide": naive.random_bags(1, width=40),
    "duplicates": with_duplicates(naive.random_bags(2)),
    "near duplicates": with_near_duplicates(naive.random_bags(3)),
    "sparse": naive.sparse_bags(4, width=400),
    "narrow sparse": [csr_array(bag * (bag > 0)) for bag in naive.random_bags(5)],
    "sparse duplicates": list(map(csr_array, with_duplicates(naive.sparse_bags(6, width=400)))),
    "sparse near duplicates": list(
        map(csr_array, with_near_duplicates(naive.sparse_bags(7, width=400)))
    ),
}


@every_measure
@pytest.mark.parametrize("kind", KINDS)
def test_equals_the_definition(measure, kind):
    bags = KINDS[kind][:6]
    # The definition of cauchy_schwarz subtracts logarithms, and is itself no better than this.
    assert_allclose(
        bag_distances(bags, measure=measure, symmetrize=None),
        naive.matrix(bags, bags, measure),
        rtol=1e-6 if measure == "mahalanobis" else 1e-9,
        atol=5e-15 if measure == "cauchy_schwarz" else 0,
    )


@pytest.mark.parametrize("measure", ["minmin", "meanmin", "maxmin", "meanmean", "cauchy_schwarz"])
def test_bags_larger_than_a_tile(measure):
    rng = np.random.default_rng(0)
    bags = [rng.normal(size=(n, 3)) + n / 300 for n in (3, 1100, 1, 512, 513, 200, 200, 200)]
    assert_allclose(
        bag_distances(bags, measure=measure, symmetrize=None),
        naive.matrix(bags, bags, measure),
        rtol=1e-9,
    )


@pytest.mark.parametrize("how", ["mean", "max", "min"])
@pytest.mark.parametrize("measure", ["meanmin", "maxmin", "emd"])
def test_symmetrize(measure, how):
    bags, others = naive.random_bags(0, 4), naive.random_bags(1, 3)
    both = [naive.matrix(bags, others, measure), naive.matrix(others, bags, measure).T]
    found = bag_distances(bags, others, measure=measure, symmetrize=how)
    assert_allclose(found, getattr(np, how)(both, axis=0), rtol=1e-9)


@every_measure
@pytest.mark.parametrize("make", [naive.random_bags, naive.sparse_bags])
def test_a_value_depends_on_its_two_bags_alone(measure, make):
    bags = Bags(make(0, count=70, sizes=(2, 20)))
    whole = bag_distances(bags, measure=measure)
    assert_array_equal(whole, whole.T)
    assert_array_equal(bag_distances(bags, measure=measure, n_jobs=3), whole)
    rows, columns = np.arange(69, 0, -2), np.arange(5, 60)
    part = bag_distances(list(bags[rows]), list(bags[columns]), measure=measure)
    assert_array_equal(part, whole[np.ix_(rows, columns)])


@every_measure
@given(seed=st.integers(0, 10**6), width=st.integers(1, 12))
def test_reordering_instances_or_bags_changes_nothing(measure, seed, width):
    rng = np.random.default_rng(seed)
    bags, order = naive.random_bags(seed, 4, width=width), rng.permutation(4)
    expected = bag_distances(bags, measure=measure, symmetrize=None)[np.ix_(order, order)]
    found = bag_distances(
        [rng.permutation(bags[i]) for i in order], measure=measure, symmetrize=None
    )
    assert found.min() >= 0
    assert_allclose(found, expected, rtol=1e-6 if measure == "mahalanobis" else 1e-9)


@every_measure
@pytest.mark.parametrize(
    "change",
    [
        lambda bag: bag + 1e8,
        lambda bag: csr_array(bag + 1e8),
        lambda bag: bag.astype(np.int16),
        lambda bag: bag.astype(np.float32),
    ],
)
def test_offset_and_type_of_features_change_nothing(measure, change):
    bags = [np.round(bag * 100) for bag in naive.random_bags(0)]
    found = bag_distances([change(bag) for bag in bags], measure=measure)
    assert_allclose(found, bag_distances(bags, measure=measure), rtol=1e-12)


@pytest.mark.parametrize("measure", ["minmin", "meanmin", "maxmin", "meanmean"])
def test_worked_cases(measure):
    assert bag_distances([[[1e8]]], [[[1e8 + 1]]], measure=measure).item() == 1
    a, b = np.int16([[300]]), np.int16([[-300]])
    assert bag_distances([a], [b], measure=measure).item() == 360000
    close = bag_distances([[[1.000001, 7.0]]], [[[1.000002, 7.0]]], measure=measure).item()
    assert close == (1.000002 - 1.000001) ** 2


@pytest.mark.parametrize("make", [naive.random_bags, naive.sparse_bags])
def test_a_shared_instance_is_at_exactly_zero(make):
    bag = make(0, sizes=(5, 6))[0]
    assert bag_distances([bag[:3]], [bag[2:]], measure="minmin").item() == 0


@pytest.mark.filterwarnings("ignore:.*no covariance")
@every_measure
@pytest.mark.parametrize("convert", [np.array, csr_array])
def test_degenerate_bags(measure, convert):
    bags = [[[0, 0.0]], [[1, 0.0]], [[1, 0.0]] * 3, [[1, 0.0], [3, 0]], [[1, 0.0], [3, 0]]]
    found = bag_distances([convert(bag) for bag in bags], measure=measure, symmetrize=None)
    assert_allclose(found, naive.matrix(bags, bags, measure), rtol=1e-9, atol=1e-15)


def test_two_bags_of_30000_instances_need_little_memory():
    line = np.arange(30_000.0)[:, None]
    bags, others = Bags([line]), Bags([line[::-1] + 0.25])
    bag_distances([line[:2]])
    tracemalloc.start()
    found = bag_distances(bags, others, measure="maxmin").item()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert found == 0.25**2
    assert peak < 20e6


@every_measure
def test_float32_on_request(measure):
    bags = [bag.astype(np.float32) for bag in naive.random_bags(0, width=37)]
    found = bag_distances(bags, measure=measure, dtype=np.float32)
    assert found.dtype == np.float32
    assert_allclose(found, bag_distances(bags, measure=measure), rtol=1e-5)


@pytest.mark.parametrize("square", [True, False])
def test_nearest_instance_table(square):
    bags = [*naive.random_bags(0, 60, (1, 20)), *naive.random_bags(1, 1, (600, 601))]
    others = bags if square else naive.random_bags(2)
    expected = np.column_stack([cdist(np.vstack(bags), b, "sqeuclidean").min(1) for b in others])
    assert_allclose(nearest_instance_distances(bags, others, n_jobs=2), expected, rtol=1e-12)


def test_dense_against_sparse_bags():
    bags, others = naive.random_bags(0, width=500), naive.sparse_bags(1)
    found = bag_distances(bags, others, symmetrize=None)
    assert_allclose(found, naive.matrix(bags, others, "meanmin"), rtol=1e-9)


@pytest.mark.parametrize("n_jobs", [1, -1])
def test_progress_counts_up_to_its_total(n_jobs):
    calls = []
    bags = naive.random_bags(0, 3, (400, 500))
    bag_distances(bags, n_jobs=n_jobs, progress=lambda *call: calls.append(call))
    assert calls == [(done, 6) for done in range(1, 7)]


def test_own_measure_is_directed_and_gets_its_parameters():
    def rise(a, b, factor):
        return factor * max(b.max() - a.max(), 0)

    bags = [[[0], [1]], [[4]]]
    assert bag_distances(bags, measure=rise, symmetrize=None, factor=2).tolist() == [[0, 6], [0, 0]]
    assert bag_distances(bags[:1], bags[1:], measure=rise, factor=2).item() == 3


GOOD = [[[0.0], [1.0]], [[2.0], [4.0]]]


@pytest.mark.parametrize(
    ("bags", "options", "message"),
    [
        ([], {}, "no bags"),
        ([[[1.0]], np.empty((0, 1))], {}, "'1' is empty"),
        ([[[1.0]], [[np.nan]]], {}, "'1' contains NaN"),
        ([[[1.0]], [[-1e200]]], {}, "'1' has a value above"),
        ([[[1.0]], [[1e30]]], {"dtype": "float32"}, "'1' has a value above"),
        ([csr_array([[1.0]]), csr_array([[1e200]])], {"measure": "emd"}, "'1' has a value above"),
        (GOOD, {"others": [[[1, 2]]]}, "same features, but bag '0' has 1 and .* has 2"),
        ([["a"], ["b"]], {}, "your own distance"),
        (GOOD, {"measure": "nearest"}, "Unknown measure 'nearest'.*meanmin"),
        (GOOD, {"measure": 3}, "must be a name"),
        (GOOD, {"measure": lambda a, b: None}, "gave None.*bag '0' to bag '0'"),
        (GOOD, {"symmetrize": "both"}, "symmetrize must"),
        (GOOD, {"sigma": 1}, "meanmin has no parameter 'sigma'"),
        (GOOD, {"measure": "emd", "squared": "no"}, "squared must"),
        (GOOD, {"measure": "cauchy_schwarz", "sigma": 0}, "sigma must"),
        (GOOD, {"measure": "mahalanobis", "shrinkage": 2}, "shrinkage must"),
        (GOOD, {"measure": "mahalanobis", "metric": "cosine"}, "takes no metric"),
        (GOOD, {"dtype": int}, "dtype must"),
        (GOOD, {"n_jobs": 0}, "n_jobs must"),
    ],
)
def test_bad_input_is_named(bags, options, message):
    with pytest.raises(ValueError, match=message):
        bag_distances(bags, **options)


def test_a_result_too_large_is_refused(monkeypatch):
    monkeypatch.setenv("BAGSPACE_MEMORY_GB", "0.001")
    with pytest.raises(ValueError, match=r"500 × 500 matrix.*prototypes"):
        bag_distances(np.zeros((500, 1, 1)))
