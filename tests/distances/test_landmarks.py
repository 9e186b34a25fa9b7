import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.sparse import csr_array
from scipy.spatial.distance import cdist

from bagspace import Bags, bag_distances
from bagspace.distances import DistanceStore
from bagspace.distances.landmarks import Landmarks

MEASURES = ["minmin", "meanmin", "maxmin"]


def random_bags(seed, count=7, largest=12, width=4):
    rng = np.random.default_rng(seed)
    return Bags([rng.normal(size=(n, width)) for n in rng.integers(1, largest, count)])


@settings(max_examples=40, deadline=None)
@given(
    seed=st.integers(0, 10**6),
    measure=st.sampled_from(MEASURES),
    metric=st.sampled_from(["sqeuclidean", "euclidean"]),
    symmetrize=st.sampled_from(["mean", "max", None]),
    scale=st.sampled_from([1e-30, 1, 1e30]),
)
def test_with_every_instance_a_landmark_it_is_exact(seed, measure, metric, symmetrize, scale):
    bags = random_bags(seed)
    bags = bags.with_instances(scale * (bags.instances + 1e4))
    options = {"measure": measure, "metric": metric, "symmetrize": symmetrize}
    exact = bag_distances(bags, **options)
    found = bag_distances(bags, landmarks=1000, **options)
    np.testing.assert_allclose(found, exact, rtol=1e-3, atol=1e-5 * exact.max())


@pytest.mark.parametrize("measure", MEASURES)
def test_new_bags_equal_the_formula_by_scipy(measure):
    train, new = random_bags(0, largest=40), random_bags(1, largest=3000)
    landmarks = Landmarks.draw(train, 16)
    points = landmarks.points * landmarks.spread + landmarks.origin
    assert cdist(points, train.instances).min(axis=1).max() < 1e-5

    def reach(bag):
        ordered = np.sort(cdist(points, bag, "sqeuclidean"), axis=1)
        is_itself = (ordered[:, 0] < 1e-9) & (len(bag) > 1)
        return ordered[range(len(points)), is_itself.astype(int)]

    statistic = {"minmin": np.min, "meanmin": np.mean, "maxmin": np.max}[measure]
    expected = [[statistic(reach(b)[cdist(a, points).argmin(axis=1)]) for b in train] for a in new]
    found = bag_distances(new, train, measure=measure, symmetrize=None, landmarks=16)
    np.testing.assert_allclose(found, expected, rtol=1e-3, atol=1e-5)


def test_sparse_bags_give_what_dense_ones_do():
    dense = random_bags(2, largest=30, width=9)
    dense = dense.with_instances(np.maximum(dense.instances, 0))
    sparse = dense.with_instances(csr_array(dense.instances))
    expected = bag_distances(dense, landmarks=20)
    np.testing.assert_allclose(bag_distances(sparse, landmarks=20), expected, rtol=1e-4)
    both = bag_distances(sparse[:2], dense[2:], landmarks=20)
    np.testing.assert_allclose(both, bag_distances(dense[:2], dense[2:], landmarks=20), rtol=1e-4)


def test_a_rare_kind_of_instance_gets_landmarks():
    values = np.random.default_rng(0).normal(size=(20_000, 8))
    values[::500, 0] += 30
    landmarks = Landmarks.draw(Bags(np.split(values, 20)), 64)
    assert ((landmarks.points * landmarks.spread + landmarks.origin)[:, 0] > 20).any()


def test_identical_instances_and_a_wild_new_one_give_finite_values():
    same = Bags([np.ones((5, 3))] * 4)
    assert not bag_distances(same, landmarks=8).any()
    assert np.isfinite(bag_distances([[[1e200, 0, 0]]], same, landmarks=8)).all()


def test_the_store_makes_one_pass_for_all_slices(tmp_path, monkeypatch):
    bags, store = random_bags(3), DistanceStore(tmp_path)
    landmarks = Landmarks.draw(bags[:5], 8, standardize=True)
    expected = landmarks.sketch(bags[[6, 2]])
    store.sketches(bags[:5], landmarks)
    monkeypatch.setattr(Landmarks, "sketch", None)
    found = store.sketches(bags[[6, 2]], Landmarks.draw(bags[:5], 8, standardize=True))
    assert found.ids.tolist() == ["6", "2"]
    assert np.array_equal(found.reach, expected.reach)
    assert np.array_equal(found.shares, expected.shares)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"measure": "emd"}, "the measure must be one of minmin, meanmin, maxmin"),
        ({"metric": "cosine"}, "the metric must be one of sqeuclidean, euclidean"),
        ({"landmarks": 0}, "a whole number of at least 1"),
        ({"landmarks": True}, "a whole number of at least 1"),
        ({"symmetrize": "both"}, "symmetrize must be"),
    ],
)
def test_what_cannot_be_approximated_is_refused(options, message):
    with pytest.raises(ValueError, match=message):
        bag_distances(random_bags(0), **{"landmarks": 8, **options})


def test_a_function_still_gets_its_own_parameter_of_that_name():
    found = bag_distances([[[0.0]]], measure=lambda a, b, landmarks: landmarks, landmarks=3)
    assert found.tolist() == [[3]]
