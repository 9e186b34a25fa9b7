from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bagspace import Bags
from bagspace.evaluation.fold import FoldRunner
from bagspace.evaluation.records import Cell, Fold
from bagspace.evaluation.specs import build, instance
from bagspace.io import Dataset
from bagspace.study.run.supervisor import Supervisor, WorkerSetup, reusing_workers
from bagspace.tasks.classification import Classes
from bagspace.tasks.target import Predictions

CLASSES = Classes(["no", "yes"], has_positive=True)
TUNED = Cell(
    method="tuned",
    estimator=instance("bagspace.learners.MInD"),
    grid={"C": [0.01, 1, 100], "measure": ["minmin", "meanmin"]},
    inner_folds=2,
    scale="fold",
    uses_store=False,
)


def metrics(truth, scores, predicted):
    return CLASSES.metrics(Predictions(truth, scores, predicted))


def scores_of(model):
    return CLASSES.scores(model, [None], np.array([0, 1]), probabilities=False)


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
    assert scores_of(model).tolist() == [0.9]


@pytest.mark.parametrize(("scores", "message"), [([np.nan], "NaN"), ([1.0, 2.0], "shape")])
def test_unusable_scores_are_an_error(scores, message):
    with pytest.raises(ValueError, match=message):
        scores_of(SimpleNamespace(decision_function=lambda _: scores))


def test_nested_specs_get_the_seed_and_the_source():
    forest = {"class": "sklearn.ensemble.ExtraTreesClassifier"}
    spec = {"class": "bagspace.learners.MInD", "params": {"classifier": forest, "random_state": 1}}
    model = build(spec, source="store", seed=7)
    assert (model.source, model.scale, model.random_state) == ("store", None, 1)
    assert model.classifier.random_state == 7


def saved(path, y, seed=0):
    bags = Bags(np.random.default_rng(seed).normal(size=(len(y), 3, 2)))
    Dataset(bags, np.asarray(y).astype(str), positive="1").save(path / "bags.npz")
    return str(path / "bags.npz")


def tuned(path, y, n_train):
    fold = Fold(TUNED, 0, 0, seed=0, train=range(n_train), test=range(n_train, len(y)))
    return FoldRunner(saved(path, y), "", "auc", None).run(fold)


def test_a_tuned_fold_never_sees_its_test_labels(tmp_path):
    y = np.arange(40) % 2
    first = tuned(tmp_path, y, 30)
    y[30:] = 1 - y[30:]
    second = tuned(tmp_path, y, 30)
    assert (first.scores, first.message) == (second.scores, second.message)
    assert first.metrics["auc"] == pytest.approx(1 - second.metrics["auc"])


def test_a_tuned_method_is_at_chance_on_random_labels(tmp_path):
    assert tuned(tmp_path, np.arange(660) % 2, 60).metrics["auc"] == pytest.approx(0.5, abs=0.08)


@pytest.mark.usefixtures("forked_workers")
def test_a_sleeping_method_times_out_and_the_next_fold_runs(tmp_path, monkeypatch):
    monkeypatch.setattr("bagspace.study.run.supervisor._IDLE_SECONDS", 2)
    (tmp_path / "sleepy.py").write_text(
        "import time\nclass Sleepy:\n    def fit(self, bags, y):\n        time.sleep(600)\n"
    )
    setup = WorkerSetup(saved(tmp_path, np.arange(12) % 2), "", None, None, None, [str(tmp_path)])
    names = ("sleepy.Sleepy", "bagspace.learners.Minimax")
    cells = [Cell(method="m", estimator=instance(name)) for name in names]
    with Supervisor(setup, 2) as supervisor:
        replies = [supervisor.run(Fold(cell, 0, 0, 0, range(8), range(8, 12))) for cell in cells]
    assert [outcome.status for outcome, _ in replies] == ["timeout", "ok"]


def test_a_reused_worker_fits_the_bags_of_its_new_supervisor(tmp_path):
    """The worker is a Python of its own, as under `bagspace verify`."""
    y, cell = np.arange(12) % 2, Cell(method="m", estimator=instance("bagspace.learners.Minimax"))
    fold, workers = Fold(cell, 0, 0, 0, range(8), range(8, 12)), set()
    with reusing_workers():
        for name, labels in (("a", y), ("b", 1 - y)):
            (tmp_path / name).mkdir()
            bags = saved(tmp_path / name, labels)
            with Supervisor(WorkerSetup(bags, "", None, None, None, []), 60) as supervisor:
                expected = FoldRunner(bags, "", None, None).run(fold).scores
                assert supervisor.run(fold)[0].scores == pytest.approx(expected)
                workers.add(supervisor._process)
    assert [worker.is_running() for worker in workers] == [False]


def test_stored_bags_keep_their_coordinates_and_instance_ids(tmp_path):
    bags = Bags([[[1.0], [2.0]], [[4.0]]], instance_ids=["007", "b", "c"], coords=np.eye(3, 2))
    Dataset(bags, np.array(["a", "b"])).save(tmp_path / "bags.npz")
    dataset = Dataset.load(tmp_path / "bags.npz")
    for kept in (dataset.bags, dataset.scaled_on(np.array([0]))):
        assert kept.instance_ids.tolist() == ["007", "b", "c"]
        np.testing.assert_array_equal(kept.coords, bags.coords)
