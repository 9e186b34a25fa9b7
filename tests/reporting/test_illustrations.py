import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist

from bagspace.experiments import declared_experiments
from bagspace.reporting.build import build_report


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("study")
    build_report("illustrations", folder, {})
    return folder


def drawn(folder, name):
    return pd.read_csv(folder / "figures" / f"{name}.csv")


def test_every_output_is_written(folder):
    written = {path.relative_to(folder).as_posix() for path in folder.glob("*/*")}
    assert written == set(declared_experiments()["illustrations"].outputs)


def test_the_arrows_give_the_measures(folder):
    data = drawn(folder, "figure2_minimum_distances")
    for name, bag in data.groupby("bag"):
        other = data.loc[data["bag"] != name, ["x", "y"]].to_numpy()
        squared = cdist(bag[["x", "y"]], other, "sqeuclidean")
        np.testing.assert_array_equal(bag[["nearest_x", "nearest_y"]], other[squared.argmin(1)])
        least = squared.min(axis=1)
        measures = bag[["minmin", "meanmin", "maxmin"]].iloc[0].tolist()
        assert measures == pytest.approx([least.min(), least.mean(), least.max()])


def test_the_drawn_densities_have_the_stated_divergence(folder):
    data = drawn(folder, "figure3_distributions").query("measure == 'cauchy_schwarz'")
    p, q = (bag["height"].to_numpy() for _, bag in data.groupby("bag"))
    assert -np.log(p @ q / np.sqrt((p @ p) * (q @ q))) == pytest.approx(data["value"].iloc[0])


def test_one_prototype_attracts_and_the_other_repels(folder):
    data = drawn(folder, "figure4_prototype_distances")
    means = data.pivot_table("dissimilarity", "problem", "label")
    assert (means[1] < means[0]).to_dict() == {"Distribution": True, "Multi-concept": False}


def test_a_wrong_label_moves_the_box_and_the_concept_but_not_what_mild_keeps(folder):
    data = drawn(folder, "mild_toy")
    data["x"], data["y"] = (data["x_min"] + data["x_max"]) / 2, (data["y_min"] + data["y_max"]) / 2
    data["area"] = (data["x_max"] - data["x_min"]) * (data["y_max"] - data["y_min"])
    true, extra, fewer = (
        part.set_index("shape") for _, part in data.groupby("labelling", sort=False)
    )
    concept = true.loc["instance"].query("label == 1")[["x", "y"]].to_numpy()[::2]
    np.testing.assert_array_equal(true.loc["mild", ["x", "y"]], concept)
    np.testing.assert_array_equal(extra.loc["mild", ["x", "y"]][:4], concept)
    np.testing.assert_array_equal(fewer.loc["mild", ["x", "y"]], concept[1:])
    assert extra.loc["apr", "area"] > 2 * true.loc["apr", "area"]
    centres = [part.loc["diverse_density", ["x", "y"]].astype(float) for part in (true, fewer)]
    assert np.linalg.norm(centres[0] - centres[1]) > 0.5
