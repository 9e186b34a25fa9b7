from dataclasses import replace

import numpy as np
import pytest
from matplotlib.colors import to_rgba

from bagspace import MInD
from bagspace.models import Explanation, explain_bags, plot_explanations
from bagspace.models.marks import Mark, Marks
from bagspace.models.wording import reading_guide, value_label, verdict
from bagspace.utils.style import NEGATIVE, POSITIVE

TILES = np.array([[0.0, 0], [1, 0], [2, 0]])
NO_CLASS = {"label": None, "towards": None, "n_classes": 0}


def explanation(values=(1, 2, 3), **changes):
    ids, nothing = np.arange(1, len(values) + 1).astype(str), np.empty(0)
    why = Explanation(
        "s1", "G2", -0.74, "G2", "score", ids, np.array(values, float), None, *[nothing] * 3
    )
    return replace(why, **{"n_classes": 3} | changes)


@pytest.fixture
def draw(monkeypatch):
    """Return the row of each explanation, unsaved."""
    figures = []
    monkeypatch.setattr("bagspace.models.plot.save", lambda figure, _: figures.append(figure))

    def rows(*found):
        plot_explanations(found, "unwritten.png")
        return figures[-1].subfigs

    return rows


def colours(row):
    """Of the tiles, from left to right."""
    tiles = row.axes[0].collections[0]
    order = np.argsort([path.vertices[0, 0] for path in tiles.get_paths()])
    return tiles.to_rgba(tiles.get_array())[order]


def names(axes):
    return [text.get_text() for text in axes.get_yticklabels()]


@pytest.mark.parametrize(
    ("changes", "title"),
    [
        ({}, "predicted G2, score -0.74 (the highest of 3 classes)"),
        ({"towards": "G1"}, "predicted G2, not G1, whose score is -0.74"),
        (
            {"towards": "G1", "n_classes": 2, "score": -0.001},
            "predicted G2, score -0.001 (above 0 speaks for G1)",
        ),
        (
            {"n_classes": 2, "threshold": -0.9},
            "predicted G2, score -0.74 (above -0.90 predicts G2)",
        ),
        (
            {"task": "multilabel", "label": ""},
            "predicted no label, score for G2 -0.74 (above 0 predicts it)",
        ),
        (NO_CLASS | {"task": "regression", "usual": 2}, "predicted -0.74 (the training mean is 2)"),
        (NO_CLASS | {"task": "regression"}, "predicted -0.74"),
        (
            NO_CLASS | {"task": "survival"},
            "risk -0.74 (the higher, the sooner the event is expected)",
        ),
    ],
)
def test_the_verdict_holds_for_its_task(changes, title):
    assert verdict(explanation(**changes)) == title


@pytest.mark.parametrize("kind", ["contribution", "score", "alone"])
def test_zero_means_something_only_for_contributions(kind):
    why = explanation(kind=kind)
    for text in (value_label(why), " ".join(reading_guide([why]))):
        assert ("above 0" in text) == (kind == "contribution")


def test_the_classes_are_counted_and_a_training_bag_is_marked(planted, draw):
    bags, y = planted(("b", "c", "a"))
    rows = draw(*explain_bags(MInD().fit(bags[1:], y[1:]), bags[:2]))
    new, seen = (row.get_suptitle().splitlines() for row in rows)
    assert (new[0], seen[0]) == ("bag0", "bag1 (in training, so its score is optimistic)")
    assert new[1].endswith("(the highest of 3 classes)")


@pytest.mark.parametrize("kind", ["contribution", "score"])
def test_tiny_values_of_one_sign_are_not_one_colour_beside_a_strong_bag(kind, draw):
    faint = explanation([-0.7402, -0.7401, -0.74], coords=TILES, kind=kind)
    row, _ = draw(faint, explanation([-90, 0, 90], coords=TILES, kind=kind))
    low, _, high = colours(row)
    assert high[:3].mean() - low[:3].mean() > 0.3
    assert row.axes[0].get_title() == "Instances differ by only 0.0002"


def test_a_contributions_hue_is_its_sign(draw):
    (row,) = draw(explanation([-3, 0, 1], coords=TILES, kind="contribution"))
    expected = [to_rgba(colour) for colour in (NEGATIVE, "#EEEEEE", POSITIVE)]
    np.testing.assert_allclose(colours(row), expected, atol=0.01)
    assert row.axes[1].get_ylim() == (-3, 1)


def test_a_flat_map_says_that_it_is(draw):
    (row,) = draw(explanation([2, 2, 2], coords=TILES))
    assert [axes.get_title() for axes in row.axes] == ["Every instance has the value 2"]


def test_the_highest_instances_are_named_also_against_the_class(draw):
    values = -np.arange(1, 11)
    dots, bars = draw(explanation(values), explanation(values, kind="contribution", towards="G1"))
    assert names(dots.axes[0]) == [*"1234567", "3 others"]
    assert names(bars.axes[0]) == [*"1234789", "10"]


def test_a_large_bag_shows_its_marks_and_no_rows(draw):
    marks = Marks(2, [Mark("CD3", None, 5, 1, 2.5)], [Mark("type", "T", 1, 0.25, 0.75)])
    (row,) = draw(explanation(range(40), marks=marks))
    histogram, features, annotations = row.axes
    assert [sum(bars.datavalues) for bars in histogram.containers] == [2, 38]
    assert (names(features), features.patches[0].get_width()) == (["CD3"], 2.5)
    assert names(annotations) == ["type: T"]
    assert [bar.get_width() for bar in annotations.patches] == [1, 0.25]


def test_features_without_names_get_no_chart(draw):
    marks = Marks(2, [Mark("feature 1", None, 5, 1, 2.5)], [])
    (row,) = draw(explanation(range(40), marks=marks, has_feature_names=False))
    assert len(row.axes) == 1


def test_the_slides_of_one_bag_have_a_row_each_and_one_scale(draw):
    slides = {"slide": np.array([*"aabb"])}
    a_and_b = explanation([1, 2, 2, 9], coords=TILES[[0, 1, 0, 1]], annotations=slides)
    b, a = draw(a_and_b)
    assert [row.axes[0].get_title() for row in (b, a)] == ["Slide 1 of 2: b", "Slide 2 of 2: a"]
    np.testing.assert_array_equal(colours(a)[1], colours(b)[0])
