from itertools import permutations

import numpy as np
import pytest
from distances import naive
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from bagspace import bag_distances, load_dataset
from bagspace.distances import matrix_properties


def matching(a, b):
    return bag_distances([a], [b], measure="matching").item()


def grid_bags(seed, sizes, levels):
    """With few levels, instances repeat and costs tie."""
    rng = np.random.default_rng(seed)
    return [rng.integers(levels, size=(n, 2)) / levels for n in sizes]


@settings(max_examples=150)
@given(
    seed=st.integers(0, 10**6),
    sizes=st.lists(st.sampled_from([1, 2, 3, 4, 5, 8, 12, 31, 32, 33, 64]), min_size=2, max_size=4),
    levels=st.sampled_from([1, 2, 3, 10**6]),
)
def test_equals_scipy_despite_ties_duplicates_and_equal_sizes(seed, sizes, levels):
    bags = grid_bags(seed, sizes, levels)
    found = bag_distances(bags, measure="matching")
    assert_allclose(found, naive.matrix(bags, bags, "matching"), rtol=1e-12)


@given(
    seed=st.integers(0, 10**6),
    sizes=st.tuples(st.integers(1, 6), st.integers(1, 6)),
    levels=st.sampled_from([2, 3, 10**6]),
)
def test_no_other_matching_is_cheaper(seed, sizes, levels):
    a, b = grid_bags(seed, sizes, levels)
    small, large = sorted((a, b), key=len)
    totals = [((small - chosen) ** 2).sum() for chosen in permutations(large, len(small))]
    assert matching(a, b) == pytest.approx(min(totals) / len(small), rel=1e-12)


@pytest.mark.parametrize("size", [30, 300])
@pytest.mark.parametrize("unit", [1, 1e-30, 1e30])
def test_on_a_line_equal_bags_match_in_order_even_in_tight_clusters(size, unit):
    rng = np.random.default_rng(0)
    centres = np.repeat([0.0, 1e3, 5e3], size // 3)
    a, b = (np.sort(unit * (centres + 1e-6 * rng.normal(size=size))) for _ in "ab")
    found = matching(rng.permutation(a)[:, None], rng.permutation(b)[:, None])
    assert found == pytest.approx(np.mean((a - b) ** 2), rel=1e-9, abs=0)


@pytest.mark.parametrize("size", [9, 600])
def test_a_part_of_a_bag_is_at_zero_from_it(size):
    bag = np.random.default_rng(0).normal(size=(size, 3))
    assert matching(bag[::-3], bag) == matching(bag, bag[::-3]) == 0


@pytest.mark.parametrize("sizes", [[11] * 4 + [7], [200] * 4 + [150]])
@pytest.mark.parametrize("levels", [7, 10**6])
def test_both_directions_round_alike(sizes, levels):
    bags = grid_bags(0, sizes, levels)
    found = bag_distances(bags, list(bags), measure="matching")
    assert_array_equal(found, found.T)


def test_bags_too_large_are_refused_with_a_way_out(monkeypatch):
    monkeypatch.setenv("BAGSPACE_MEMORY_GB", "1")
    with pytest.raises(ValueError, match=r"matching between.*summarize_bags"):
        matching(np.zeros((30_000, 1)), np.ones((30_000, 1)))


def test_on_musk1_it_is_what_the_paper_calls_emd(mirror):
    bags, _ = load_dataset("musk1")
    x, n = bags.instances, len(bags)
    scaled = bags.with_instances((x - x.mean(axis=0)) / x.std(axis=0))
    found = matrix_properties(bag_distances(scaled, measure="matching"))
    printed = [found["nef"], found["ner"], found["nmf"] * (n - 2) / n]
    assert [round(value, 1) for value in printed] == [27.4, 0.2, 3.8]
