import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import csr_array
from scipy.spatial.distance import cdist, pdist

from bagspace.reporting.projection import plot_projection, project_instances


@given(st.integers(0, 2**32 - 1), st.integers(2, 12), st.sampled_from([1, 2, 3, 30]))
def test_the_projection_is_classical_mds(seed, count, width):
    points = np.random.default_rng(seed).normal(size=(count, width))
    centring = np.eye(count) - 1 / count
    values, vectors = np.linalg.eigh(-centring @ cdist(points, points) ** 2 @ centring / 2)
    expected = pdist(vectors[:, -2:] * np.sqrt(np.abs(values[-2:])))
    for form in (points, csr_array(points), points + 1e8, points.astype(np.float32)):
        projected = project_instances([form[:1], form[1:]])
        np.testing.assert_allclose(pdist(projected), expected, atol=1e-4)


@pytest.mark.parametrize("bags", [[np.ones((1, 5))], [np.ones((3, 5))], [csr_array((3, 5))]])
def test_identical_instances_lie_at_the_origin(bags):
    assert not project_instances(bags).any()


@pytest.mark.parametrize(
    ("y", "legend"),
    [
        ([0, 1, 1], "Positive bags"),
        (["$a^$", "b", "c"], "Bags labelled $a^$"),
        (None, "All bags"),
    ],
)
def test_the_plot_names_its_classes(tmp_path, y, legend):
    plot_projection(list(np.eye(3)[:, None]), y, tmp_path / "a.svg", title=r"$\x$")
    assert legend in (tmp_path / "a.svg").read_text(encoding="utf-8")


def drawn_panels(monkeypatch, bags, y):
    figures = []
    monkeypatch.setattr("bagspace.utils.style.save", lambda figure, _: figures.append(figure))
    plot_projection(bags, y, "unwritten.png")
    return {ax.get_title(): ax.images for ax in figures[0].axes if ax.images}


def test_many_instances_are_counted_in_a_panel_per_class(monkeypatch):
    bags = np.random.default_rng(0).normal(size=(1000, 100, 2))
    bags[0, :7] = [12, 0]
    panels = drawn_panels(monkeypatch, bags, ["rare"] + ["usual"] * 999)
    rare, usual = (images[1].get_array().filled(0) for images in panels.values())
    assert list(panels) == [
        "Bags labelled rare\n100 instances",
        "Bags labelled usual\n99,900 instances",
    ]
    assert (rare.sum(), usual.sum()) == (100, 99_900)
    assert (rare[:, -10:].max(), usual[:, -10:].max()) == (7, 0)
    assert not drawn_panels(monkeypatch, bags[:100], None)


def test_densities_leave_out_only_the_outlier_when_magnified(monkeypatch):
    bags = np.random.default_rng(0).normal(size=(200, 100, 2))
    bags[0, 0], bags[1, :5] = [500, 0], [0, 7]
    counts = [images[1].get_array() for images in drawn_panels(monkeypatch, bags, None).values()]
    assert [part.sum() for part in counts] == [20_000, 19_999]
    assert counts[0].count() < 10 and counts[1].count() > 1000


def test_many_identical_instances_fill_one_cell(monkeypatch):
    (images,) = drawn_panels(monkeypatch, np.ones((2, 6000, 1)), None).values()
    assert images[1].get_array().compressed().tolist() == [12_000]


def test_bad_arguments_are_named(tmp_path):
    with pytest.raises(ValueError, match="each of 1 bags"):
        plot_projection([np.eye(2)], [0, 1], tmp_path / "a.png")
    with pytest.raises(ValueError, match="must end in"):
        plot_projection([np.eye(2)], [0], tmp_path / "a.txt")
