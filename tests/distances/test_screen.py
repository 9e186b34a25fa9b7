from contextlib import contextmanager

import numpy as np
import pytest
from distances.hard_instances import KINDS, strict_product
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from threadpoolctl import threadpool_info, threadpool_limits

from bagspace import Bags, bag_distances
from bagspace.bags.rows import frozen
from bagspace.distances import _minima, _work, nearest_instance_distances
from bagspace.distances.kernels import bounds, screen
from bagspace.distances.kernels.dense import squared_distances
from bagspace.distances.measures.point_set import reduce_table

DTYPES = ["float64", "float32"]


@contextmanager
def watched(route=None, product=None):
    """Gives each screening's result. A route is forced on every tile, in small parts."""
    results, product = [], strict_product if route == "int8" else product

    def noting(*arguments, **options):
        results.append(screen.screened_minima(*arguments, **options))
        return results[-1]

    def affordable(x, y, itemsize):
        return 3 * len(x) * len(y) if route != "direct" and x is not y else 0

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(_minima, "screened_minima", noting)
        patch.setattr(_minima, "integer_product", lambda *_: product)
        if route:
            patch.setattr(_minima, "_affordable_candidates", affordable)
            patch.setattr(_minima, "_WORTH_HALVING", np.inf if route == "direct" else 0)
            for name in ("_FLOAT_STRIP", "_INTEGER_STRIP", "_LEAST_HEIGHT"):
                patch.setattr(bounds, name, 20)
        yield results


def direct_table(bags, others, dtype, metric="sqeuclidean"):
    pairs = squared_distances(bags.instances, others.instances.copy(), dtype)
    pairs = np.sqrt(pairs) if metric == "euclidean" else pairs
    return np.minimum.reduceat(pairs, others.offsets[:-1], axis=1)


def cut(instances, sizes):
    return Bags(np.split(instances, np.cumsum(sizes)[:-1]))


@pytest.mark.parametrize("route", ["int8", "float32", "direct"])
@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("kind", KINDS)
@settings(max_examples=8)
@given(
    seed=st.integers(0, 10**6),
    width=st.integers(8, 70),
    metric=st.sampled_from(["sqeuclidean", "euclidean"]),
)
def test_every_route_gives_the_direct_kernels_bits(route, dtype, kind, seed, width, metric):
    rng = np.random.default_rng(seed)
    sizes = rng.choice([1, 2, 7, 16, 17, 40, 90], size=6)
    bags = cut(KINDS[kind](rng, rng.normal(size=(sizes.sum(), width)), dtype), sizes)
    options = {"dtype": dtype, "metric": metric}
    for left, right in (bags, bags), (bags[:2], bags[2:]):
        table, reverse = direct_table(left, right, **options), direct_table(right, left, **options)
        with watched(route) as results:
            assert_array_equal(nearest_instance_distances(left, right, **options), table)
            for statistic in ("min", "mean", "max"):
                forward = reduce_table(table, left.offsets, statistic)
                backward = reduce_table(reverse, right.offsets, statistic).T
                found = bag_distances(
                    left, right, measure=f"{statistic}min", symmetrize="max", **options
                )
                assert_array_equal(found, np.maximum(forward, backward))
        assert bool(results) == (route != "direct")
        assert all(count is not None for count in results)


@pytest.mark.parametrize("product", [None, strict_product])
@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("kind", KINDS)
@settings(max_examples=8)
@given(seed=st.integers(0, 10**6), width=st.sampled_from([1, 2, 3, 9, 40, 500]))
def test_a_bound_never_exceeds_the_distance(product, dtype, kind, seed, width):
    """With few features the triangle inequality is nearly an equality, and leaves no room."""
    rng = np.random.default_rng(seed)
    x, y = np.split(KINDS[kind](rng, rng.normal(size=(70, width)), dtype).astype(dtype), [30])
    x, y = frozen(x, dtype), frozen(y, dtype)
    frame = bounds.Frame.around(x, y)
    chosen = bounds.IntegerScreen(y, frame, product) if product else bounds.FloatScreen(y, frame)
    [(_, lower)] = chosen.bounds(x).strips
    gaps = (x[:, None].astype(np.longdouble) - y) * frame.scale
    assert (lower.view(np.float32)[:, : len(y)] <= (gaps**2).sum(axis=2) + 2.0**-100).all()


@pytest.mark.parametrize("route", ["int8", "float32", "direct"])
@pytest.mark.parametrize("size", [1e-30, 1, 3e38])
def test_float32_bags_give_the_bits_of_their_copies_in_float64(route, size):
    instances = (size * np.random.default_rng(0).uniform(-1, 1, (200, 21))).astype(np.float32)
    bags, copies = (cut(instances.astype(dtype), [90, 110]) for dtype in ("float32", "float64"))
    with watched(route):
        assert_array_equal(nearest_instance_distances(bags), direct_table(copies, copies, "f8"))


@pytest.mark.parametrize("product", [None, strict_product])
@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("kind", ["plain", "offset", "tiny", "huge"])
def test_large_bags_are_screened_to_few_candidates(kind, dtype, product):
    rng = np.random.default_rng(0)
    sizes = [4200, 300, 150, 200]
    instances = rng.normal(size=(sum(sizes), 96))
    instances = instances * 1e-15 if kind == "tiny" else KINDS[kind](rng, instances, dtype) / 10
    bags, others = cut(instances, sizes), cut(instances[-650:], sizes[1:])
    with watched(product=product) as results:
        found = nearest_instance_distances(bags, others, dtype=dtype, n_jobs=2)
        means = bag_distances(others, bags, dtype=dtype, symmetrize="min")
    assert_array_equal(found, direct_table(bags, others, dtype))
    forward = reduce_table(direct_table(others, bags, dtype), others.offsets, "mean")
    assert_array_equal(means, np.minimum(forward, reduce_table(found, bags.offsets, "mean").T))
    assert 2 * bags.n_instances < sum(results) < (16 if product else 8) * bags.n_instances


@pytest.mark.parametrize("trouble", ["duplicates", "span"])
def test_a_screen_that_fails_gives_way_and_is_seldom_tried(trouble):
    instances = np.random.default_rng(0).normal(size=(4000, 64))
    if trouble == "duplicates":
        instances = instances[np.arange(4000) % 2]
    else:
        instances[7::500] *= 1e40
    bags = cut(instances, [500] * 8)
    with watched() as results:
        assert_array_equal(nearest_instance_distances(bags), direct_table(bags, bags, "float64"))
    assert 0 < len(results) < 6
    assert all(count is None for count in results)


def test_small_bags_and_narrow_ones_are_not_screened():
    rng = np.random.default_rng(0)
    with watched() as results:
        bag_distances(list(rng.normal(size=(400, 3, 100))))
        bag_distances(list(rng.normal(size=(3, 500, 7))))
    assert not results


@pytest.mark.parametrize("n_jobs", [1, 2])
def test_products_take_one_thread_and_the_limit_is_restored(monkeypatch, n_jobs):
    def limits():
        return [pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"]

    def noting(*arguments, **options):
        seen.append(limits())
        return screen.screened_minima(*arguments, **options)

    seen = []
    _work._libraries.cache_clear()
    monkeypatch.setattr(_minima, "screened_minima", noting)
    with threadpool_limits(2, "blas"):
        before = limits()
        bag_distances(list(np.random.default_rng(0).normal(size=(4, 500, 64))), n_jobs=n_jobs)
        assert limits() == before
    assert seen == [[1] * len(before)] * 6
