import numpy as np
import ot
import pytest
from distances import naive
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.spatial.distance import cdist
from scipy.stats import wasserstein_distance

from bagspace import bag_distances
from bagspace.distances import DistanceStore
from bagspace.distances.measures import emd as emd_module


def emd(a, b, **params):
    return bag_distances([a], [b], measure="emd", **params).item()


@settings(max_examples=150)
@given(
    seed=st.integers(0, 10**6),
    sizes=st.lists(
        st.sampled_from([1, 2, 3, 4, 5, 8, 12, 31, 63, 64, 65, 130]), min_size=2, max_size=4
    ),
    levels=st.sampled_from([1, 2, 3, 10**6]),
    squared=st.booleans(),
)
def test_equals_pot_despite_ties_duplicates_and_equal_sizes(seed, sizes, levels, squared):
    rng = np.random.default_rng(seed)
    bags = [rng.integers(levels, size=(n, 2)) / levels for n in sizes]
    ground = "sqeuclidean" if squared else "euclidean"
    expected = [[ot.emd2([], [], cdist(a, b, ground)) for b in bags] for a in bags]
    found = bag_distances(bags, measure="emd", squared=squared)
    assert_allclose(found, expected, rtol=1e-10, atol=1e-15)


@pytest.mark.parametrize("sizes", [(7, 5), (700, 9), (70, 70), (1500, 1400)])
def test_on_a_line_it_is_the_area_between_the_distribution_functions(sizes):
    rng = np.random.default_rng(0)
    a, b = (rng.normal(size=(n, 1)) for n in sizes)
    assert emd(a, b) == pytest.approx(wasserstein_distance(a[:, 0], b[:, 0]), rel=1e-10)


@pytest.mark.parametrize("size", [30, 90])
@pytest.mark.parametrize("unit", [1, 1e-30, 1e30])
def test_tight_clusters_far_apart(size, unit):
    rng = np.random.default_rng(0)
    centres = np.repeat([0.0, 1e3, 5e3], size // 3)
    a, b = (np.sort(unit * (centres + 1e-6 * rng.normal(size=size))) for _ in "ab")
    found = emd(rng.permutation(a)[:, None], rng.permutation(b)[:, None], squared=True)
    assert found == pytest.approx(np.mean((a - b) ** 2), rel=1e-9, abs=0)


@pytest.mark.parametrize("size", [11, 80])
def test_both_directions_round_alike(size):
    bags = naive.random_bags(0, 5, (size, size + 1))
    found = bag_distances(bags, list(bags), measure="emd")
    assert (found == found.T).all()


def test_an_unfinished_solution_is_an_error_and_is_not_stored(monkeypatch, tmp_path):
    monkeypatch.setattr(emd_module, "_MAX_ITERATIONS", 10)
    with (
        pytest.warns(UserWarning),
        pytest.raises(ValueError, match="no exact emd between bags '0' and '1'"),
    ):
        DistanceStore(tmp_path).build(naive.random_bags(0, 2, (70, 80)), "emd")
    assert not list(tmp_path.glob("*.npy"))


def test_bags_too_large_are_refused_with_a_way_out(monkeypatch):
    monkeypatch.setenv("BAGSPACE_MEMORY_GB", "1")
    with pytest.raises(ValueError, match="summarize_bags"):
        emd(np.zeros((30_000, 1)), np.ones((30_000, 1)))
