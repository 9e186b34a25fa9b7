"""One study of regression, survival and several labels."""

import json

import numpy as np
import pandas as pd
import pytest
import yaml
from command_line import succeed
from sklearn.metrics import r2_score
from workflow_runner import BLANK_FIGURES, Workdir

from bagspace.learners import MInDRegressor
from bagspace.study.config import ConfigError, load_config
from bagspace.study.plan import Plan
from bagspace.study.steps.bags import build_bags
from bagspace.study.steps.fit import fit_folds

METRICS = {"regression": "r2", "survival": "c_index", "multilabel": "auc"}
# Made elsewhere: the truth itself, under the columns that `predict` writes.
ORACLES = {
    "regression": lambda bags: {"predicted": bags["pKi"]},
    "survival": lambda bags: {"risk": -bags["months"] - 0.01 * (1 - bags["relapse"])},
    "multilabel": lambda bags: {f"score_{b}": bags[b] for b in ("wren", "thrush", "warbler")},
}


def example_entry(folder, task):
    succeed("example", folder / task, "--task", task)
    (entry,) = yaml.safe_load((folder / task / "config.yaml").read_text())["datasets"]
    return entry | {"name": task, "path": str(folder / task / "bags.csv"), "scaling": "none"}


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tasks")
    datasets = [example_entry(folder, task) for task in METRICS]
    for task, oracle in ORACLES.items():
        bags = pd.read_csv(folder / task / "bags.csv").groupby("bag").first()
        pd.DataFrame(oracle(bags)).to_csv(folder / f"{task}.csv")
    workdir = Workdir(
        folder,
        datasets=datasets,
        measures=[],
        methods=[
            {"name": "tuned", "method": "mean_pool", "grid": {"use_covariates": [True, False]}},
            {"name": "oracle", "predictions": {task: f"{task}.csv" for task in METRICS}},
            "mind",
        ],
        experiments={
            "curves": {"methods": ["mean_pool"], "iterations": 1, "bags_per_class": [3, 9]}
        },
    )
    workdir.env |= BLANK_FIGURES
    workdir.run()
    return workdir


@pytest.fixture(scope="module")
def scores(study):
    return pd.read_csv(study.results / "scores.csv")


def test_each_task_has_its_own_metrics(scores):
    assert set(scores["status"]) == {"ok"}
    for task, metric in METRICS.items():
        own = scores[scores["dataset"] == task]
        assert own[list(METRICS.values())].dropna(axis=1, how="all").columns.tolist() == [metric]
        means = own.query("experiment == 'comparison'").groupby("method")[metric].mean()
        assert means["oracle"] == 1
        assert means["mind"] > 0.55
        assert own.query("experiment == 'curves'")["n_train"].diff().iloc[-1] > 0


def test_r2_is_the_repeats_and_errors_are_each_folds(study, scores):
    rows = scores.query("dataset == 'regression' and method == 'mind'")
    bags = pd.read_csv(study.results / "predictions/comparison/regression/mind.csv")
    np.testing.assert_allclose(rows["r2"], r2_score(bags["label"], bags["predicted"]))
    errors = (bags["label"] - bags["predicted"]).abs().groupby(bags["fold"]).mean()
    np.testing.assert_allclose(rows["mae"], errors)


def test_methods_are_ranked_over_all_tasks(study):
    test = json.loads((study.results / "tables/friedman_extended.json").read_text())
    assert (test["test"], test["ranks"]["oracle"], len(test["datasets"])) == ("friedman", 1, 3)
    table = (study.results / "tables/table5_extended.md").read_text(encoding="utf-8")
    assert "R² on regression" in table
    assert "C-index on survival" in table
    assert "In survival, the classes are" in (study.results / "tables/curves.md").read_text("utf-8")


def test_pooled_scores_are_verified(study, monkeypatch, forked_workers):
    monkeypatch.chdir(study.path)
    assert "the scores are the same" in succeed("verify", study.results, "--sample", 8).out


def planned(**settings):
    return Plan(load_config([], {"name": "s", "datasets": ["thrombin"]} | settings))


def test_a_plan_refuses_what_cannot_serve_a_task():
    with pytest.raises(
        ConfigError, match=r"miles cannot serve the task regression\. These can: mind"
    ):
        planned(methods=["miles"])
    with pytest.raises(
        ConfigError, match=r"c_index does not suit the task of any dataset\. Choose from r2, rmse"
    ):
        planned(methods=["mind"], metric="c_index")
    with pytest.raises(ConfigError, match="mine cannot serve the task regression"):
        planned(methods=[{"name": "mine", "class": "bagspace.learners.MInDSurvival"}])
    assert planned(methods=["mind", "miles"], exclude=[{"method": ["miles"]}]).jobs
    plan = planned(experiments={"noise": {}, "curves": {}})
    notice = "The experiment noise leaves out thrombin, because it is only for classification."
    assert plan.notices == [notice]
    assert {key[2] for key in plan.jobs} == {"mind"}


def test_the_planned_matrix_is_the_one_that_the_regressor_reads():
    for entry in ("mind", {"name": "mine", "class": "bagspace.learners.MInDRegressor"}):
        matrices = planned(methods=[entry]).matrices.values()
        assert {job.spec.metric for job in matrices} == {MInDRegressor().metric}


def test_a_job_refuses_a_task_that_only_the_labels_showed(tmp_path):
    plan = planned(datasets=[example_entry(tmp_path, "regression")], methods=["miles"])
    files = [tmp_path / name for name in ("bags.npz", "summary.json", "checks.json")]
    build_bags(plan.source("regression"), None, *files)
    with pytest.raises(ValueError, match="miles cannot serve the task regression"):
        fit_folds(*plan.jobs.values(), None, files[0], "splits.csv", tmp_path / "out.json")
