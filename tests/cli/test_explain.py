from pathlib import Path

import h5py
import numpy as np
import pytest
from command_line import read_rows, refusal, succeed, write_rows


def test_contributions_add_up_to_the_predicted_score(model):
    succeed("predict", model, "new.csv", "--out", "predictions.csv")
    shown = succeed("explain", model, "new.csv", "--top", "2", "--training", "bags.csv").out
    parts = read_rows("explanation/instances.csv")
    assert [part["instance"] for part in parts] == [r["instance"] for r in read_rows("new.csv")]
    for bag in read_rows("predictions.csv"):
        total = sum(float(part["contribution"]) for part in parts if part["bag"] == bag["bag"])
        assert total == pytest.approx(float(bag["score"]), abs=1e-9)
        assert bag["bag"] in shown
    prototypes = read_rows("explanation/prototypes.csv")
    assert len(prototypes) == 2 * 6
    assert all(int(row["prototype"][3:]) % 2 == int(row["prototype_label"]) for row in prototypes)
    assert Path("explanation/explanation.png").read_bytes().startswith(b"\x89PNG")


def test_prototypes_are_named_only_by_the_training_data(rows):
    def prototype(*options):
        succeed("explain", "m", "new.csv", *options)
        first = read_rows("explanation/prototypes.csv")[0]
        return first["prototype"], first["prototype_label"]

    write_rows("labels.csv", [{"bag": b, "ill": int(b[3:]) % 2} for b in {r["bag"] for r in rows}])
    write_rows("plain.csv", rows, without=["label"])
    succeed(
        "fit", "plain.csv", "--label-table=labels.csv", "--label=ill", "--method=mind", "--out=m"
    )
    number, label = prototype()
    assert (number[0], label) == ("#", "")
    assert prototype("--training=plain.csv") == (name := f"mol{number[1:]}", "")
    named = prototype("--training=plain.csv", "--training-table=labels.csv")
    assert named == (name, str(int(number[1:]) % 2))
    assert "None of the model's prototypes" in refusal(
        "explain", "m", "new.csv", "--training=new.csv"
    )


def test_chosen_bags_with_odd_ids(model):
    odd = "../[red]$\\x$"
    rows = [row | {"bag": odd} if row["bag"] == "mol61" else row for row in read_rows("new.csv")]
    assert odd in succeed("explain", model, write_rows("odd.csv", rows), "--only", odd).out
    assert [row["bag"] for row in read_rows("explanation/explained_bags.csv")] == [odd]
    assert "no bag 'mol99'" in refusal("explain", model, "new.csv", "--only", "mol99")


def test_the_tumour_is_found_on_a_slide():
    rng = np.random.default_rng(0)
    coords = 256 * np.argwhere(np.ones((5, 4)))
    Path("slides").mkdir()
    for number in range(12):
        features = rng.normal(size=(len(coords), 6)).astype(np.float32)
        features[7] += 6 * (number % 2)
        with h5py.File(f"slides/s{number}.h5", "w") as file:
            file["features"], file["coords"] = features, coords
    write_rows("slides/labels.csv", [{"slide": f"s{n}", "label": n % 2} for n in range(12)])
    succeed("fit", "slides", "--out", "model.skops", "--method", "mind")
    succeed("explain", "model.skops", "slides", "--only", "s3", "--out", "why")
    hottest = max(read_rows("why/instances.csv"), key=lambda row: float(row["contribution"]))
    assert [float(hottest[key]) for key in ("instance", "x", "y")] == [8, *coords[7]]


def test_a_training_bag_is_known_by_its_instances_and_not_its_id(model):
    seen = [row | {"bag": "renamed"} for row in read_rows("bags.csv") if row["bag"] == "mol1"]
    fresh = [row | {"bag": "mol1"} for row in read_rows("new.csv") if row["bag"] == "mol61"]
    rows = [{name: row[name] for name in fresh[0]} for row in (*seen, *fresh)]
    warned = succeed("explain", model, write_rows("mixed.csv", rows)).err
    assert "optimistic: renamed\n" in warned
    table = read_rows("explanation/explained_bags.csv")
    assert list(table[0]) == ["bag", "label", "score", "in_training"]
    assert [row["in_training"] for row in table] == ["1", "0"]
    assert not Path("explanation/features.csv").exists()


def test_a_large_bag_is_summarised_by_feature_and_cell_type():
    rng, rows = np.random.default_rng(0), []
    for bag, cell in np.ndindex(12, 60):
        is_blast = bag % 2 and cell < 3
        features = {"CD3": rng.normal(), "CD34": rng.normal() + 9 * is_blast}
        rows.append(
            {"bag": bag, "label": bag % 2, **features, "type": "blast" if is_blast else "T"}
        )
    write_rows("cells.csv", rows)
    succeed("fit", "cells.csv", "--out", "model.skops", "--method", "mind", "--ignore", "type")
    shown = succeed("explain", "model.skops", "cells.csv", "--only", "1", "--top", "1").out
    strongest, _, blasts, _ = read_rows("explanation/features.csv")
    values = np.array([row["CD34"] for row in rows[60:120]])
    expected = (values[:3].mean() - values[3:].mean()) / values.std()
    assert (strongest["name"], float(strongest["difference"])) == ("CD34", pytest.approx(expected))
    assert list(blasts.values()) == ["1", "3", "type", "blast", "1.0", "0.0", "1.0"]
    assert f"CD34 ({expected:+.1f})" in shown and "type: blast (100 % vs 0 %)" in shown
    assert "Instances" not in shown
