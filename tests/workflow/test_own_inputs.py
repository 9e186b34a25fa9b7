"""A user's data, method, measure and predictions enter the study through the config."""

import csv

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score
from workflow_runner import BLANK_FIGURES, Workdir, fits_in, read_rows, rules_in

from bagspace import MInD, bag_distances, read_bags
from bagspace.study.config import load_config
from bagspace.study.plan import Plan
from bagspace.study.steps.imports import import_predictions
from bagspace.utils.text import read_csv, write_csv

IDS = ["007", "7", "1e3", "NA", "=1+1", "<b>", "a_b&c", "../x", "$(x)", *map(str, range(10, 31))]
SCORES = "results/tiny/scores.csv"
MODULE = """
import numpy as np
from sklearn.base import BaseEstimator

def gap(a, b):
    return float(np.sum((a.mean(axis=0) - b.mean(axis=0)) ** 2))

class Column(BaseEstimator):
    def __init__(self, column=0):
        self.column = column
    def fit(self, bags, y):
        return self
    def decision_function(self, bags):
        return np.array([bag[:, self.column].mean() for bag in bags])
    def predict(self, bags):
        return (self.decision_function(bags) > 0).astype(int)
"""


def write_table(path, labels, ids=IDS, patients="p"):
    """Three bags to a patient. Only the second feature tells the label, and on a small scale."""
    random = np.random.default_rng(len(ids))
    with path.open("w", newline="") as file:
        table = csv.writer(file)
        table.writerow(["bag", "patient", "label", "f1", "f2"])
        for index, name in enumerate(ids):
            code = index // 3 % len(labels)
            for noise, signal in random.normal(size=(4, 2)):
                table.writerow(
                    [name, f"{patients}{index // 3}", labels[code], 100 * noise, signal - 2 * code]
                )


@pytest.fixture(scope="module")
def own(tmp_path_factory):
    workdir = Workdir(tmp_path_factory.mktemp("own"))
    folder = workdir.path
    write_table(folder / "my bags.csv", ["active", "inactive"])
    write_table(folder / "three.csv", ["a", "b", "c"])
    write_table(folder / "held out.csv", ["a", "b", "c"], [f"t{i}" for i in range(9)], "q")
    (folder / "mine.py").write_text(MODULE)
    bags, y = read_bags(folder / "my bags.csv", ignore="patient")
    with (folder / "matrix.csv").open("w", newline="") as file:
        rows = zip(IDS, bag_distances(bags, symmetrize=None).tolist(), strict=True)
        csv.writer(file).writerows([["", *IDS], *([name, *row] for name, row in rows)])
    elsewhere = [(name, 0, float(label == "active")) for name, label in zip(IDS, y, strict=True)]
    write_csv(folder / "net.csv", ("bag", "repeat", "score"), elsewhere)

    table = {"path": "my bags.csv", "positive": "active"}
    steps = [
        ["distances", {"class": "bagspace.learners.BagDissimilarity"}],
        [
            "forest",
            {"class": "sklearn.ensemble.ExtraTreesClassifier", "params": {"n_estimators": 9}},
        ],
    ]
    workdir.config |= {
        "datasets": [
            {"name": "mine", "ignore": "patient", **table},
            {"name": "grouped", "group": "patient", "folds": 10, **table},
            {"name": "three", "path": "three.csv", "test": "held out.csv", "ignore": "patient"},
        ],
        "methods": [
            "mind",
            {"name": "tuned", "class": "mine.Column", "grid": {"column": [0, 1]}},
            {"name": "forest", "class": "sklearn.pipeline.Pipeline", "params": {"steps": steps}},
            {"name": "net", "predictions": {"mine": "net.csv"}},
        ],
        "measures": [
            {"name": "gap", "function": "mine.gap"},
            {"name": "given", "matrix": {"mine": "matrix.csv"}},
            {"name": "raw", "measure": "meanmin", "scale": "none"},
        ],
        "exclude": [{"dataset": ["grouped", "three"], "method": ["tuned", "forest"]}],
        "experiments": {
            "measures": {"datasets": ["mine"], "classifiers": ["svm"]},
            "properties": False,
        },
    }
    workdir.env |= BLANK_FIGURES
    workdir.run()
    return workdir


def rows_of(workdir, dataset, method):
    return [row for row in workdir.scores(methods=[method]) if row["dataset"] == dataset]


def test_everything_fits(own):
    scores = pd.read_csv(own.results / "scores.csv")
    assert set(scores.status) == {"ok"}
    assert set(scores.method) == {"mind", "tuned", "forest", "net"}


def test_own_data_is_scaled_on_each_training_fold_and_keeps_its_ids(own):
    bags, y = read_bags(own.path / "my bags.csv", ignore="patient")
    folds = np.array([int(row[3]) for row in read_csv(own.results / "splits/mine.csv")[1]])
    header, rows = read_csv(own.results / "predictions/comparison/mine/mind.csv")
    stored = {row[header.index("bag")]: row for row in rows}
    assert set(stored) == set(IDS)
    for fold in range(3):
        test = folds == fold
        model = MInD(pos_label="active").fit(bags[~test], y[~test])
        towards_active = -model.decision_function(bags[test])
        found = [stored[name] for name in bags.ids[test]]
        np.testing.assert_allclose([float(row[-1]) for row in found], towards_active, atol=1e-2)
        assert [row[header.index("label")] for row in found] == y[test].tolist()


def test_a_grid_finds_the_informative_column(own):
    assert [row["message"] for row in rows_of(own, "mine", "tuned")] == ["chose column=1"] * 3


def test_imported_scores_are_one_more_method(own):
    assert [(row["auc"], row["accuracy"]) for row in rows_of(own, "mine", "net")] == [
        ("1.0", "")
    ] * 3


def test_a_precomputed_matrix_scores_as_the_measure_it_holds(own):
    scores = pd.read_csv(own.results / "scores/measures.csv").groupby("measure").auc.apply(list)
    assert scores["given"] == scores["raw"]
    assert len(scores["gap"]) == 3


def test_grouped_folds_of_one_class_are_pooled(own):
    folds = [row["fold"] for row in read_rows(own.results / "splits/grouped.csv")]
    assert all(len(set(folds[start : start + 3])) == 1 for start in range(0, 30, 3))
    predictions = pd.read_csv(own.results / "predictions/comparison/grouped/mind.csv")
    pooled = roc_auc_score(predictions.label == "active", predictions.score)
    rows = rows_of(own, "grouped", "mind")
    assert [float(row["auc"]) for row in rows] == [pytest.approx(pooled)] * 10


def test_three_classes_on_a_fixed_test_set(own):
    (row,) = rows_of(own, "three", "mind")
    predictions = pd.read_csv(own.results / "predictions/comparison/three/mind.csv")
    assert (row["n_train"], predictions.bag.tolist()) == ("30", [f"t{i}" for i in range(9)])
    each = [roc_auc_score(predictions.label == c, predictions[f"score_{c}"]) for c in "abc"]
    assert float(row["auc"]) == pytest.approx(np.mean(each))


@pytest.mark.parametrize(
    ("file", "fits", "imports"),
    [
        ("mine.py", {"comparison/mine/tuned", "measures/mine/gap"}, 0),
        ("held out.csv", {"comparison/three/mind"}, 0),
        ("matrix.csv", {"measures/mine/given"}, 0),
        ("net.csv", set(), 1),
    ],
)
def test_an_edit_reruns_just_what_depends_on_it(own, tmp_path, file, fits, imports):
    copy = own.copy_to(tmp_path / "copy")
    with (copy.path / file).open("a") as edited:
        edited.write("\nEDITED = 1\n" if file.endswith(".py") else "\n")
    # Forks share the order of their sets, on which no hash may depend.
    output = copy.run(SCORES, "--dry-run", cold=not fits)
    assert fits_in(output) == fits
    assert rules_in(output)["import_predictions"] == imports


def test_predictions_from_other_splits_are_refused(own, tmp_path):
    write_csv(tmp_path / "net.csv", ("bag", "fold", "score"), [(name, 0, 0.5) for name in IDS])
    config = {"name": "s", "folds": 3, "repeats": 1}
    config["datasets"] = [{"name": "mine", "path": str(own.path / "my bags.csv")}]
    config["methods"] = [{"name": "net", "predictions": {"mine": str(tmp_path / "net.csv")}}]
    (job,) = Plan(load_config([], config)).jobs.values()
    bags, splits = own.results / "work/bags/mine/none.npz", own.results / "splits/mine.csv"
    with pytest.raises(ValueError, match=r"Were the scores made on other splits\?"):
        import_predictions(job, bags, splits, tmp_path / "outcomes.json")
