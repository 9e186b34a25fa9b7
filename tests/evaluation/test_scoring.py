from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bagspace import Bags
from bagspace.evaluation.estimators import build
from bagspace.evaluation.fold import FoldRunner
from bagspace.evaluation.problem import Problem
from bagspace.evaluation.scoring import bag_scores, metrics
from bagspace.evaluation.supervisor import Supervisor

CLASSES = np.array([0, 1])
TUNED = {
    "estimator": {"class": "bagspace.learners.MInD"},
    "grid": {"C": [0.01, 1, 100], "measure": ["minmin", "meanmin"]},
    "inner_folds": 2,
}


@given(st.lists(st.tuples(st.integers(0, 1), st.integers(0, 4)), max_size=30))
def test_auc_is_the_share_of_pairs_in_order(rows):
    truth, scores = np.array([(0, 1), (1, 2), *rows]).T
    gaps = scores[truth == 1][:, None] - scores[truth == 0]
    assert metrics(truth, scores, None)["auc"] == pytest.approx(np.mean((np.sign(gaps) + 1) / 2))


def test_a_case_worked_by_hand():
    found = metrics(np.array([0, 0, 0, 1]), np.array([0.1, 0.9, 0.2, 0.5]), np.array([0, 1, 0, 1]))
    expected = {
        "auc": 2 / 3,
        "average_precision": 1 / 2,
        "accuracy": 3 / 4,
        "balanced_accuracy": 5 / 6,
    }
    assert found == pytest.approx(expected)


def test_one_class_has_no_ranking_metric():
    assert "auc" not in metrics(np.array([1, 1]), np.array([0.1, 0.2]), np.array([1, 0]))


def test_scores_point_to_the_second_class_whatever_the_models_order():
    model = SimpleNamespace(classes_=[1, 0], predict_proba=lambda _: [[0.9, 0.1]])
    assert bag_scores(model, [None], CLASSES, CLASSES).tolist() == [0.9]


@pytest.mark.parametrize(("scores", "message"), [([np.nan], "NaN"), ([1.0, 2.0], "shape")])
def test_unusable_scores_are_an_error(scores, message):
    with pytest.raises(ValueError, match=message):
        bag_scores(SimpleNamespace(decision_function=lambda _: scores), [None], CLASSES, CLASSES)


def test_nested_specs_get_the_seed_and_the_source():
    forest = {"class": "sklearn.ensemble.ExtraTreesClassifier"}
    spec = {"class": "bagspace.learners.MInD", "params": {"classifier": forest, "random_state": 1}}
    model = build(spec, source="store", seed=7)
    assert (model.source, model.scale, model.random_state) == ("store", None, 1)
    assert model.classifier.random_state == 7


def saved(path, y, seed=0):
    bags = Bags(np.random.default_rng(seed).normal(size=(len(y), 3, 2)))
    Problem(bags, np.asarray(y).astype(str), "1").save(path / "bags.npz")
    return str(path / "bags.npz")


def test_a_tuned_fold_never_sees_its_test_labels(tmp_path):
    y = np.arange(40) % 2
    task = {"cell": TUNED, "seed": 0, "train": range(30), "test": range(30, 40)}
    first = FoldRunner(saved(tmp_path, y), scale_per_fold=True).run(task)
    y[30:] = 1 - y[30:]
    second = FoldRunner(saved(tmp_path, y), scale_per_fold=True).run(task)
    assert (first["scores"], first["message"]) == (second["scores"], second["message"])
    assert first["auc"] == pytest.approx(1 - second["auc"])


def test_a_tuned_method_is_at_chance_on_random_labels(tmp_path):
    task = {"cell": TUNED, "seed": 0, "train": range(60), "test": range(60, 660)}
    assert FoldRunner(saved(tmp_path, np.arange(660) % 2)).run(task)["auc"] == pytest.approx(
        0.5, abs=0.08
    )


def test_a_sleeping_method_times_out_and_the_next_fold_runs(tmp_path):
    (tmp_path / "sleepy.py").write_text(
        "import time\nclass Sleepy:\n    def fit(self, bags, y):\n        time.sleep(600)\n"
    )
    settings = {"bags": saved(tmp_path, np.arange(12) % 2)}
    task = {"seed": 0, "train": list(range(8)), "test": [8, 9, 10, 11]}
    with Supervisor(settings, 2, search_path=[str(tmp_path)]) as supervisor:
        statuses = [
            supervisor.run(task | {"cell": {"estimator": {"class": name}}})["status"]
            for name in ("sleepy.Sleepy", "bagspace.learners.Minimax")
        ]
    assert statuses == ["timeout", "ok"]
