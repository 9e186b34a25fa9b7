"""A user's own class, in `fit`, `predict` and `explain`."""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from command_line import read_rows, refusal, succeed, write_rows
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.metrics import roc_auc_score
from sklearn.pipeline import make_pipeline

from bagspace import MInD, evaluate, read_bags
from bagspace.learners import BagScaler
from bagspace.models import fit_model, holds_instances, load_model, predict_bags, save_model

pytestmark = pytest.mark.filterwarnings("ignore::bagspace.io.ReadWarning")
SOURCE = '''
from pathlib import Path

import numpy as np
from sklearn.linear_model import LogisticRegression

from bagspace import MInD

Path("imported").touch()


def tops(bags):
    return np.array([bag.max(axis=0) for bag in bags])


class Tops:
    """It has no base class, gives only probabilities, and decides at a threshold of its own."""

    def __init__(self, C=1.0):
        self.C = C

    def fit(self, bags, y, groups=None):
        self.head_ = LogisticRegression(C=self.C).fit(tops(bags), y)
        self.classes_, self.n_groups_ = self.head_.classes_, len(np.unique(groups))
        return self

    def predict_proba(self, bags):
        return self.head_.predict_proba(tops(bags))

    def predict(self, bags):
        weighted = self.predict_proba(bags) ** [1, 9, 1][: len(self.classes_)]
        return self.classes_[weighted.argmax(axis=1)]


class Linear:
    """Least squares for numbers, for several labels, and for the event."""

    def fit(self, bags, y):
        self.is_labels_, y = y.ndim == 2, 1.0 * (y["event"] if y.dtype.names else y)
        self.weights_ = np.linalg.lstsq(self.design(bags), y - 0.5 * self.is_labels_)[0]
        return self

    def design(self, bags):
        age = [] if bags.covariates is None else [bags.covariates.select_dtypes("number")]
        return np.column_stack([tops(bags), np.ones(len(bags)), *age])

    def decision_function(self, bags):
        return self.design(bags) @ self.weights_

    def predict(self, bags):
        scores = self.decision_function(bags)
        return 1 * (scores > 0) if self.is_labels_ else scores


class ByInstance(Tops):
    def instance_scores(self, bags):
        return [bag[:, 0] for bag in bags]


class Network(Linear):
    def fit(self, bags, y):
        from torch import nn

        self.network_ = nn.Sequential(nn.BatchNorm1d(4), nn.ReLU(), nn.Linear(4, 1)).eval()
        self.is_labels_ = True
        return self

    def decision_function(self, bags):
        import torch

        return self.network_(torch.tensor(tops(bags)).float()).detach().numpy()[:, 0]


class WithLambda(Tops):
    def fit(self, bags, y):
        self.describe_ = lambda bags: tops(bags)
        return super().fit(bags, y)


class WithGenerator(Tops):
    def fit(self, bags, y):
        self.batches_ = (bag for bag in bags)
        return super().fit(bags, y)


class Mute:
    fit = predict = Tops.fit


class Mine(MInD):
    pass
'''


@pytest.fixture(autouse=True)
def own_module(example, monkeypatch):
    Path("mine.py").write_text(SOURCE)
    monkeypatch.setattr(sys, "path", [*sys.path])
    yield
    sys.modules.pop("mine", None)


def fit(name, file="bags.csv", *options):
    return succeed("fit", file, "--out=model.skops", f"--method=mine.{name}", *options).out


def predict(name, file, *options):
    succeed("predict", "model.skops", file, "--out=p.csv", f"--trusted=mine.{name}", *options)
    return pd.read_csv("p.csv", dtype={"label": str}, keep_default_na=False)


def by_hand(model, file="bags.csv", relabel=lambda y: y, **reading):
    """The model, fitted as a study fits it, and its z-scored bags."""
    bags, y = read_bags(file, **reading)
    bags = BagScaler().fit_transform(bags)
    return model.fit(bags, relabel(y)), bags


def test_its_scores_and_decisions_are_its_own(named_rows):
    named = write_rows("named.csv", [row | {"patient": row["bag"][-1]} for row in named_rows])
    assert "give --trusted mine.Tops" in fit("Tops", named, "--positive=active", "--param=C=0.1")
    table = predict("Tops", "bags.csv", "--probabilities")
    model, bags = by_hand(sys.modules["mine"].Tops(C=0.1))
    assert_allclose(table["probability_active"], model.predict_proba(bags)[:, 1])
    assert_allclose(table["score"], 2 * table["probability_active"] - 1)
    assert_array_equal(table["label"] == "active", model.predict(bags))
    assert ((table["score"] > 0) != (table["label"] == "active")).any()
    assert table["in_training"].all()
    assert load_model("model.skops", trusted="mine.Tops").estimator_.n_groups_ == 10
    succeed("explain", "model.skops", "bags.csv", "--trusted=mine.Tops")
    explained = read_rows("explanation/explained_bags.csv")
    assert [row["label"] for row in explained] == table["label"].tolist()


def test_its_own_scores_of_instances_explain_it():
    fit("ByInstance")
    succeed("explain", "model.skops", "bags.csv", "--trusted=mine.ByInstance")
    found = pd.read_csv("explanation/instances.csv")["score"]
    assert_allclose(found, by_hand(sys.modules["mine"].ByInstance())[1].instances[:, 0])


def test_a_network_is_saved_with_its_weights():
    torch = pytest.importorskip("torch")
    torch.manual_seed(0)
    trusted = fit("Network").split()[-1]
    assert "torch.nn.modules.linear.Linear" in trusted
    succeed("predict", "model.skops", "bags.csv", "--out=p.csv", "--trusted", trusted)
    torch.manual_seed(0)
    model, bags = by_hand(sys.modules["mine"].Network())
    assert_allclose(pd.read_csv("p.csv")["score"], model.decision_function(bags), rtol=1e-5)


def test_evaluate_scores_it_as_predict_does():
    fit("Tops", "bags.csv", "--specificity=0.9")
    rows = [
        row | {"bag": f"new{row['bag']}", "charge": float(row["charge"]) + 0.1}
        for row in read_rows("bags.csv")
    ]
    command = ["evaluate", "model.skops", write_rows("other.csv", rows), "--out=report"]
    assert "give --trusted mine.Tops" in refusal(*command)
    model, (bags, y) = load_model("model.skops", trusted="mine.Tops"), read_bags("other.csv")
    summary = evaluate(model, bags, y).summary.set_index("metric")["value"]
    table = predict("Tops", "other.csv")
    assert summary["auc"] == pytest.approx(roc_auc_score(y, table["score"]))
    assert summary["specificity"] == pytest.approx((table["label"][y == 0] == "0").mean())


def test_no_code_runs_that_was_not_named():
    fit("Mine")
    del sys.modules["mine"]
    Path("imported").unlink()
    for trust in ([], ["--trusted=mine.Tops"], ["--trusted=mine"]):
        command = ["predict", "model.skops", "new.csv", "--out=p.csv", *trust]
        assert "give --trusted mine.Mine" in refusal(*command)
    assert not Path("imported").exists() and not Path("p.csv").exists()
    expected = MInD().fit(*read_bags("bags.csv")).decision_function(read_bags("new.csv")[0])
    assert_allclose(predict("Mine", "new.csv")["score"], expected)
    del sys.modules["mine"]
    Path("mine.py").unlink()
    assert "needs the module 'mine'" in refusal(*command, "--trusted=mine.Mine")


@pytest.mark.parametrize("names", [{"0": 2, "1": 10, "2": 1}, {"0": 2, "1": 10, "2": 2}])
def test_classes_that_sort_otherwise_as_text(three_class_rows, names):
    write_rows("own.csv", [row | {"label": names[row["label"]]} for row in three_class_rows])
    fit("Tops", "own.csv")
    table = predict("Tops", "own.csv", "--probabilities")
    model, bags = by_hand(sys.modules["mine"].Tops(), "own.csv", lambda y: y.astype(str))
    assert_array_equal(table["label"], model.predict(bags))
    columns = [f"probability_{name}" for name in model.classes_]
    assert_allclose(table[columns], model.predict_proba(bags), atol=1e-12)


def test_the_other_tasks():
    for task in ("regression", "survival", "multilabel"):
        succeed("example", task, "--task", task)
    fit("Linear", "regression/bags.csv", "--label=pKi")
    linear, table = sys.modules["mine"].Linear, predict("Linear", "regression/bags.csv")
    model, bags = by_hand(linear(), "regression/bags.csv", label="pKi")
    assert_allclose(table["predicted"], model.predict(bags))
    assert np.isfinite(table["upper"]).all()

    reading = {"time": "months", "event": "relapse", "covariates": "age,stage"}
    fit("Linear", "survival/bags.csv", *(f"--{name}={value}" for name, value in reading.items()))
    table = predict("Linear", "survival/bags.csv", "--times=12")
    model, bags = by_hand(linear(), "survival/bags.csv", **reading)
    assert_allclose(table["risk"], model.predict(bags))
    assert table["survival_12"].corr(table["risk"]) < -0.8
    loaded, bags = (
        load_model("model.skops", trusted="mine.Linear"),
        read_bags("survival/bags.csv", **reading)[0],
    )
    assert_allclose(
        loaded.predict(bags.with_covariates(bags.covariates.assign(dose=1))), table["risk"]
    )

    fit("Linear", "multilabel/bags.csv", "--label=wren,thrush,warbler")
    table = predict("Linear", "multilabel/bags.csv")
    model, bags = by_hand(linear(), "multilabel/bags.csv", label="wren,thrush,warbler")
    assert_allclose(table.filter(like="score_"), model.decision_function(bags))
    assert_array_equal(table["label"].str.contains("wren"), table["score_wren"] > 0)
    command = ["predict", "model.skops", "multilabel/new.csv", "--out=p.csv", "--probabilities"]
    assert "no predict_proba" in refusal(*command, "--trusted=mine.Linear")


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("absent.Tops", "Cannot import absent.Tops"),
        ("mine.Absent", "has no 'Absent'"),
        ("mine.np", "is not a class"),
        ("mine.Tops --param D=1", "unknown parameter"),
        ("mine.Mute", "has no decision_function or predict_proba"),
        ("mine.WithLambda", "does not work once loaded"),
        ("mine.WithGenerator", "cannot be saved"),
    ],
)
def test_fit_refuses(options, cause):
    assert cause in refusal("fit", "bags.csv", "--out=model.skops", "--method", *options.split())
    assert not list(Path().glob("*.skops"))


def test_a_pipeline_of_our_estimators_keeps_its_scaling_and_probabilities():
    bags, y = read_bags("bags.csv")
    pipeline = make_pipeline(MInD(scale=None))
    info = save_model(model := fit_model(pipeline, bags, y, specificity=0.5), "model.skops")
    assert info.holds_instances and holds_instances(model) and not info.foreign_types
    table = predict_bags(load_model("model.skops"), bags, probabilities=True)
    assert_allclose(table["probability_1"], pipeline.fit(bags, y).predict_proba(bags)[:, 1])
    assert_array_equal(table["label"], table["score"] > model.decision_threshold_)
