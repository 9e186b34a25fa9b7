import numpy as np
import pytest
from distances.hard_instances import KINDS, strict_product
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist

from bagspace.distances import landmark_search
from bagspace.distances.landmark_search import LandmarkSearch, as_points


def searcher(points, starts=(0,), screen="float32", **options):
    """A search in small blocks, with the screen "int8", "float32" or None."""
    product = strict_product if screen == "int8" else None
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(landmark_search, "integer_product", lambda *_: product)
        patch.setattr(landmark_search, "_BLOCK", 1)
        patch.setattr(landmark_search, "_LEAST_ROWS", 64)
        if screen is None:
            patch.setattr(landmark_search, "WIDEST", 0)
        return LandmarkSearch(points, starts, **options)


def assert_same(found, expected):
    for name in found._fields:
        assert_array_equal(getattr(found, name), getattr(expected, name), name)


@pytest.mark.parametrize("kind", KINDS)
@settings(max_examples=8)
@given(seed=st.integers(0, 10**6), width=st.integers(1, 150), n=st.integers(2, 200))
def test_every_screen_finds_the_nearest_of_all_pairs(kind, seed, width, n):
    rng = np.random.default_rng(seed)
    sizes = rng.choice([1, 2, 15, 16, 17, 50], size=3)
    values = KINDS[kind](rng, rng.normal(size=(n + sizes.sum(), width)), "float32")
    x, points = np.split(values.clip(-1e12, 1e12).astype(np.float32), [n])
    # With each landmark as a part of its own, the search gives all distances.
    table = searcher(points, range(len(points)), None)(x).distances
    assert_allclose(table, cdist(x, points, "sqeuclidean"), rtol=1e-5, atol=1e-42)
    starts = sizes.cumsum() - sizes
    cells = starts + np.transpose([part.argmin(axis=1) for part in np.hsplit(table, starts[1:])])
    holders = table.argsort(axis=0, kind="stable")[:2]
    expected = landmark_search.Nearest(
        cells, np.take_along_axis(table, cells, 1), np.take_along_axis(table, holders, 0), holders
    )
    for screen, n_jobs in ("int8", 1), ("float32", 1), ("int8", 3):
        assert_same(searcher(points, starts, screen, n_jobs=n_jobs)(x), expected)


def test_every_half_precision_number_is_read_as_numpy_reads_it():
    halves = np.arange(2**16, dtype=np.uint16).view(np.float16).reshape(-1, 128)
    assert_array_equal(as_points(halves), halves.astype(np.float32))


@pytest.mark.parametrize("dtype", ["float16", "float32", "float64", ">f2"])
def test_the_type_and_the_layout_of_a_bag_change_nothing(dtype):
    x = np.random.default_rng(0).normal(size=(100, 21)).astype(np.float16)
    search = searcher(x[:9])
    found = search(np.asfortranarray(x.astype(dtype)))
    assert_same(found, search(x.astype(np.float32)))
    assert not found.reach[0].any()


@pytest.mark.parametrize("dtype", ["float16", "float32", "float64"])
def test_instances_are_read_in_the_frame_of_the_landmarks(dtype):
    rng = np.random.default_rng(0)
    x = rng.normal(50, 3, size=(100, 5)).astype(dtype)
    frame = {"origin": np.full(5, 50.0), "spread": np.r_[1e-20, 1, 2, 3, 4]}
    points = as_points(x, **frame)
    expected = ((x - frame["origin"]) / frame["spread"]).clip(-1e12, 1e12)
    assert_allclose(points, expected, rtol=1e-6)
    assert_same(searcher(points[:9], **frame)(x), searcher(points[:9])(points))


def test_a_single_instance_has_no_second_nearest():
    found = LandmarkSearch([[0], [3]])(np.array([[1.0]]))
    assert found.reach.tolist() == [[1, 4], [np.inf, np.inf]]


@pytest.mark.parametrize("screen", ["int8", "float32"])
def test_few_distances_are_computed_even_with_an_outlier_among_the_landmarks(screen, monkeypatch):
    def noting(*arguments):
        counts.append(scan(*arguments))
        return counts[-1]

    counts, scan = [], landmark_search.scan_landmarks
    monkeypatch.setattr(landmark_search, "scan_landmarks", noting)
    x, points = np.split(np.random.default_rng(0).normal(100, size=(2300, 64)), [2000])
    points[0] = 1e7
    searcher(points, screen=screen)(x)
    assert len(x) < sum(counts) < 0.03 * len(x) * len(points)


@pytest.mark.parametrize("starts", [[1], [0, 0], [0, 2], []])
def test_parts_and_widths_that_do_not_fit_are_refused(starts):
    with pytest.raises(ValueError, match="Parts must start at 0"):
        LandmarkSearch([[0], [1]], starts)
    with pytest.raises(ValueError, match="has 2 features and the landmarks have 1"):
        LandmarkSearch([[0], [1]])(np.zeros((1, 2)))
