import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline

from bagspace import Bags, MInD, bag_distances
from bagspace.distances import PrecomputedMeasure
from bagspace.learners import BagDissimilarity, BagScaler, MILBoost, Minimax
from bagspace.models import explain_bags, plot_explanations, predict_bags

CLASSES = [("active", "inactive"), ("b", "c", "a")]


@pytest.mark.parametrize("labels", CLASSES)
@pytest.mark.parametrize("kind", ["ours", "pipeline"])
def test_predictions_agree_with_the_model_across_batches(kind, labels, planted, monkeypatch):
    monkeypatch.setattr("bagspace.models.predict._INSTANCES_AT_ONCE", 10)
    bags, y = planted(labels)
    pipeline = make_pipeline(BagDissimilarity(), KNeighborsClassifier(3))
    model = (MInD(pos_label=labels[0]) if kind == "ours" else pipeline).fit(bags, y)
    calls = []
    table = predict_bags(model, bags, probabilities=True, progress=lambda *call: calls.append(call))
    assert table["bag"].tolist() == bags.ids.tolist()
    assert table["label"].tolist() == model.predict(bags).tolist()
    np.testing.assert_allclose(table.filter(like="probability_"), model.predict_proba(bags))
    assert len(calls) > 3 and calls[-1] == (bags.n_instances, bags.n_instances)


@given(st.integers(0, 1000), st.sampled_from([("a", "b"), ("a", "b", "c")]), st.sampled_from("ab"))
def test_a_linear_mind_adds_up(seed, labels, positive):
    rng = np.random.default_rng(seed)
    bags = [rng.normal(size=(size, 3)) for size in rng.integers(1, 6, size=16)]
    model = MInD(pos_label=positive).fit(bags[:12], np.resize(labels, 12))
    for why in explain_bags(model, bags[12:]):
        bias = model.intercept_ if len(labels) == 2 else model.intercept_[labels.index(why.label)]
        assert why.kind == "contribution"
        assert why.instance_scores.sum() == pytest.approx(why.score, abs=1e-9)
        assert why.prototype_scores.sum() + bias == pytest.approx(why.score, abs=1e-9)
        assert why.prototype_labels.tolist() == np.resize(labels, 12).tolist()


@pytest.mark.parametrize("labels", CLASSES)
@pytest.mark.parametrize(
    ("method", "kind"), [(MInD, "contribution"), (MILBoost, "score"), (Minimax, "alone")]
)
def test_the_planted_instance_comes_first(method, kind, labels, planted):
    bags, y = planted(labels, count=30)
    model = method(pos_label=labels[0]).fit(bags, y)
    for why in explain_bags(model, bags[y != labels[-1]]):
        assert why.kind == kind
        assert why.instance_ids[why.top_instances(1)].tolist() == ["2"]


def test_a_negative_bag_is_explained_by_what_made_it_negative(planted):
    bags, y = planted()
    (why,) = explain_bags(MInD(pos_label="active").fit(bags, y), bags[[1]])
    assert (why.label, why.towards) == ("inactive", "active")
    assert why.top_instances(1) == why.instance_scores.argmin()
    assert why.top_prototypes(1) == why.prototype_scores.argmin()


def test_prototypes_that_were_given_have_no_label(planted):
    bags, y = planted()
    (why,) = explain_bags(MInD(prototypes=bags[:2]).fit(bags[2:], y[2:]), bags[[0]])
    assert why.prototype_ids.tolist() == ["bag0", "bag1"]
    assert why.prototype_labels.tolist() == [None, None]


def test_the_heat_map_puts_each_score_on_its_tile(planted, monkeypatch, tmp_path):
    figures = []
    monkeypatch.setattr("bagspace.models.plot.save", lambda figure, _: figures.append(figure))
    bags, y = planted()
    coords = [[0, 0], [100, 0], [0, 100], [700, 300]]
    found = explain_bags(MInD().fit(bags, y), Bags([bags[0]], coords=coords))
    plot_explanations(found, tmp_path / "why.png")
    tiles = figures[0].axes[0].collections[0]
    corners = np.array([path.vertices[:4] for path in tiles.get_paths()])
    drawn = dict(zip(map(tuple, corners.mean(axis=1)), tiles.get_array(), strict=True))
    assert drawn == dict(zip(map(tuple, coords), found[0].instance_scores, strict=True))
    assert (np.ptp(corners, axis=1) == 100).all()
    with pytest.raises(ValueError, match="1 to 40 bags"):
        plot_explanations(found * 41, tmp_path / "why.png")


def test_a_pipeline_or_search_keeps_the_positive_class(planted):
    bags, y = planted()
    pipeline = make_pipeline(BagScaler(), MInD(pos_label="active"))
    search = GridSearchCV(MInD(pos_label="active"), {"C": [1]}, cv=2)
    for model in (pipeline, search, GridSearchCV(pipeline, {"mind__C": [1]}, cv=2)):
        table = predict_bags(model.fit(bags, y), bags)
        assert (table["score"] > 0).tolist() == (y == "active").tolist()
    (why,) = explain_bags(search, bags[[0]])
    assert (why.towards, why.kind) == ("active", "contribution")


def test_a_precomputed_measure_cannot_score_instances(planted):
    bags, y = planted()
    bags = Bags(bags)  # Numbered, as single instances would be.
    measure = PrecomputedMeasure(pd.DataFrame(bag_distances(bags)))
    with pytest.raises(ValueError, match="says nothing of single instances"):
        explain_bags(MInD(measure).fit(bags, y), bags[[5]])
