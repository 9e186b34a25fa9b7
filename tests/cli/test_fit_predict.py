from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from command_line import read_rows, refusal, succeed, write_rows

from bagspace import MInD, read_bags
from bagspace.learners import Minimax
from bagspace.models import load_model, save_model


def fit(file, *options):
    return succeed("fit", file, "--out", "model.skops", *options)


def predict(file, *options):
    succeed("predict", "model.skops", file, "--out", "predictions.csv", *options)
    return read_rows("predictions.csv")


def scores(table):
    return [float(row["score"]) for row in table]


def test_predictions_are_the_librarys():
    assert "holds training instances" in fit("bags.csv", "--method", "mind").out
    table, new = predict("new.csv"), read_bags("new.csv")[0]
    expected = MInD().fit(*read_bags("bags.csv")).decision_function(new)
    assert list(table[0]) == ["bag", "label", "score", "in_training"]
    assert [(row["bag"], row["label"]) for row in table] == [
        (f"mol{number}", str(number % 2)) for number in range(61, 67)
    ]
    assert scores(table) == pytest.approx(expected)


def test_the_default_method_says_what_it_used_and_can_be_explained(named_rows):
    options = ["--positive", "active", "--param", "class_weight=balanced"]
    shown = fit(write_rows("named.csv", named_rows), *options).out
    assert type(model := load_model("model.skops")).__name__ == "AutoMIL"
    assert model.summary() in shown
    table = predict("new.csv")
    assert [row["label"] for row in table] == ["active", "inactive"] * 3
    succeed("explain", "model.skops", "new.csv")
    assert read_rows("explanation/explained_bags.csv") == table


def test_scores_point_to_the_positive_class_however_it_sorts(named_rows):
    fit("bags.csv", "--method", "milboost")
    expected = scores(predict("new.csv"))
    named = write_rows("named.csv", named_rows)
    advice = refusal("fit", named, "--out", "model.skops", "--method", "milboost")
    assert "--positive active or --positive inactive" in advice
    fit(named, "--method", "milboost", "--positive", "active")
    table = predict("new.csv", "--probabilities")
    assert scores(table) == pytest.approx(expected)
    assert all((row["label"] == "active") == (float(row["score"]) > 0) for row in table)
    assert np.corrcoef([float(row["probability_active"]) for row in table], expected)[0, 1] > 0.5


def test_a_threshold_is_stored_and_decides(named_rows):
    named = write_rows("named.csv", named_rows)
    options = ["--method", "minimax", "--param", "C=0.001", "--specificity", "0.5"]
    assert "--positive active or" in refusal("fit", named, "--out", "model.skops", *options)
    shown = fit(named, *options, "--positive", "active").out
    threshold, table = load_model("model.skops").decision_threshold_, predict("bags.csv")
    assert f"A score above {threshold:.4g} predicts 'active'" in shown
    assert any(threshold < score < 0 for score in scores(table))
    assert all((row["label"] == "active") == (float(row["score"]) > threshold) for row in table)
    succeed("explain", "model.skops", "bags.csv")
    assert read_rows("explanation/explained_bags.csv") == table


@pytest.mark.filterwarnings("ignore::bagspace.io.ReadWarning")
def test_survival_at_chosen_times(model):
    assert "--times is for survival" in refusal(
        "predict", model, "new.csv", "--out=p.csv", "--times=1"
    )
    succeed("example", "relapse", "--task", "survival")
    fit("relapse/bags.csv", "--time", "months", "--event", "relapse", "--method", "mean_pool")
    predict("relapse/new.csv", "--times", "1")
    predict("relapse/new.csv", "--times", "6,12.5")  # It replaces its own earlier table.
    table, loaded = pd.read_csv("predictions.csv"), load_model("model.skops")
    assert [*table] == ["bag", "risk", "risk_group", "survival_6", "survival_12.5", "in_training"]
    expected = loaded.predict_survival(read_bags("relapse/new.csv")[0], [6, 12.5])
    assert table.filter(like="survival").to_numpy() == pytest.approx(expected)
    assert (table["risk_group"] == "high").tolist() == (
        table["risk"] > loaded.risk_cutoff_
    ).tolist()
    for times, cause in {"1e4": "followed to about", "-1": "from 0 up", "a year": "12,24"}.items():
        assert cause in refusal(
            "predict", model, "relapse/new.csv", "--out=p.csv", f"--times={times}"
        )
    assert not Path("p.csv").exists()


def test_an_earlier_survival_model_says_what_it_lacks():
    earlier = Path(__file__).parents[1] / "models/earlier_commands/65348b9"
    command = ["predict", earlier / "survival.skops", earlier / "new.csv", "--out=p.csv"]
    assert "no baseline hazard" in refusal(*command, "--times=5")
    assert "no risk cut-off" in succeed(*command).err


def test_an_unclear_positive_class_is_named(named_rows):
    outcome = fit(write_rows("named.csv", named_rows), "--method", "mind")
    assert "speaks for 'inactive'. Choose the class with --positive" in outcome.out


def test_several_classes(three_class_rows):
    fit(write_rows("three.csv", three_class_rows), "--method", "mind")
    assert [row["label"] for row in predict("three.csv")[:4]] == ["1", "0", "1", "2"]
    fit("three.csv", "--method", "mind", "--positive", "2")
    assert [row["label"] for row in predict("three.csv")[:4]] == ["not 2"] * 3 + ["2"]


def test_fit_speaks_of_instances_only_where_the_file_holds_them():
    assert "instances" not in fit("bags.csv", "--method", "mean_pool").out


def test_parameters_and_groups_reach_the_model(rows, monkeypatch):
    fitted = []
    monkeypatch.setattr("bagspace.models.anonymous.for_file", lambda m, **_: fitted.append(m) or m)
    grouped = write_rows("grouped.csv", [row | {"site": row["bag"][-1]} for row in rows])
    parameters = ["--param", "measure=minmin", "--param", "C=1e-1", "--param", "prototypes=5"]
    fit(grouped, "--method", "mind", "--group", "site", *parameters)
    (model,) = fitted
    assert (model.measure, model.C, len(model.prototypes_)) == ("minmin", 0.1, 5)
    assert len(set(model._groups)) == 10


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--method mils", "Did you mean 'miles'"),
        ("--method mind --param mesure=emd", "Did you mean 'measure'"),
        ("--method mind --param C=-1", "C must be a number above 0"),
        ("--param C", "NAME=VALUE"),
        ("--positive 7", "none of '0', '1'"),
        ("--label none", "has no labels"),
        ("--method mind,miles", "one method"),
        ("--sensitivity 90", "--sensitivity must lie between 0 and 1"),
        ("--sensitivity 0.9 --specificity 0.9", "either --sensitivity or --specificity"),
        ("--sensitivity 0.99", "at least 99 positive bags, and the training data has 30"),
        ("--device gpu", "--device takes cpu, cuda"),
    ],
)
def test_fit_refuses(options, cause):
    assert cause in refusal("fit", "bags.csv", "--out", "model.skops", *options.split())
    assert not Path("model.skops").exists()


def test_columns_are_matched_by_name(model):
    new = read_rows("new.csv")
    shuffled = write_rows("shuffled.csv", [dict(reversed(row.items())) for row in new])
    assert predict(shuffled) == predict("new.csv")
    narrow = write_rows("narrow.csv", new, without=["charge"])
    assert "'charge'" in refusal("predict", model, narrow, "--out", "predictions.csv")


def test_new_files_are_read_as_the_training_file_was(rows):
    names = {"bag": "thing", "label": "verdict"}
    own = [{names.get(key, key): row[key] for key in row} | {"batch": 4.5} for row in rows]
    options = ["--bag", "thing", "--label", "verdict", "--ignore", "batch"]
    fit(write_rows("own.csv", own), "--method", "mind", *options)
    expected = predict("own.csv")
    assert predict(write_rows("bare.csv", own, without=["verdict", "batch"])) == expected
    assert predict(write_rows("gaps.csv", [own[0] | {"verdict": ""}, *own[1:]])) == expected
    assert predict("bags.csv", "--bag", "bag") == expected


def test_a_table_without_a_header_is_never_shifted(rows):
    lines = [[row["label"], row["bag"][3:], row["length"], row["width"]] for row in rows]
    Path("plain.csv").write_text("".join(",".join(line) + "\n" for line in lines))
    Path("bare.csv").write_text("".join(",".join(line[1:]) + "\n" for line in lines))
    fit("plain.csv", "--method", "mind", "--label", "1", "--bag", "2")
    expected = predict("plain.csv")
    assert "features" in refusal("predict", "model.skops", "bare.csv", "--out", "predictions.csv")
    assert predict("bare.csv", "--bag", "1", "--label", "none") == expected


def test_ids_stay_text(model):
    ids = dict(zip(range(61, 67), ["007", "7", "1e3", "NA", "=1+1", "../<b>"], strict=True))
    odd = [row | {"bag": ids[int(row["bag"][3:])]} for row in read_rows("new.csv")]
    written = [row["bag"] for row in predict(write_rows("odd.csv", odd))]
    assert written == ["007", "7", "1e3", "NA", "'=1+1", "../<b>"]


def test_a_narrower_sparse_file_is_padded():
    Path("a.svm").write_text("1:a:1 1:5 9:1\n2:b:1 1:6\n3:c:0 2:5\n4:d:0 2:6 9:1\n")
    Path("b.svm").write_text("1:e:0 1:5\n2:f:0 2:5\n")
    fit("a.svm", "--method", "mind")
    assert [row["label"] for row in predict("b.svm")] == ["1", "0"]


def test_predict_merges_as_fit_did(rows):
    cases = {row["bag"]: f"case{int(row['bag'][3:]) % 30}" for row in rows}
    write_rows("cases.csv", [{"bag": bag, "case_id": case} for bag, case in cases.items()])
    table = ("--label-table", "cases.csv")
    succeed("fit", "bags.csv", *table, "--merge-by=case_id", "--method=minimax", "--out=m")
    succeed("predict", "m", "bags.csv", *table, "--out=p.csv")
    assert [row["bag"] for row in read_rows("p.csv")] == list(dict.fromkeys(cases.values()))
    assert "--merge-by none" in refusal("predict", "m", "new.csv", "--out=p.csv")
    succeed("predict", "m", "new.csv", "--merge-by=none", "--out=p.csv")
    assert len(read_rows("p.csv")) == 6


def test_a_model_keeps_the_features_that_the_reader_would_now_set_aside(rows):
    table = pd.DataFrame(rows)[["bag", "label", "charge"]]
    table["coords"] = [[float(row["length"]), float(row["width"])] for row in rows]
    table.to_parquet("bags.parquet")
    bags, y = read_bags("bags.parquet", coords=False)
    save_model(model := Minimax().fit(bags, y), "m")
    succeed("predict", "m", "bags.parquet", "--out=p.csv")
    scores = [float(row["score"]) for row in read_rows("p.csv")]
    assert scores == pytest.approx(model.decision_function(bags))
