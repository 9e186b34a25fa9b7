"""Test folds that lack a class, from the fit to `bagspace verify`."""

import numpy as np
import pytest

import bagspace
from bagspace.reporting.ranking import rank_methods
from bagspace.reporting.scores import read_scores
from bagspace.study.config import load_config
from bagspace.study.jobs import Places
from bagspace.study.plan import Plan
from bagspace.study.provenance.verify import recompute
from bagspace.study.steps.bags import build_bags
from bagspace.study.steps.collect import collect_scores
from bagspace.study.steps.fit import fit_folds
from bagspace.study.steps.prepare import split_bags
from bagspace.utils.files import write_json
from bagspace.utils.text import write_csv

pytestmark = pytest.mark.usefixtures("forked_workers")


def table(path, labels):
    noise = np.random.default_rng(len(labels)).normal(size=len(labels)).tolist()
    rows = [(f"{path.stem}{i}", y, y + noise[i]) for i, y in enumerate(labels)]
    write_csv(path, ("bag", "label", "f1"), rows)
    return str(path)


def study(folder, **dataset):
    """Run a comparison's steps as the rules do, and return its scores."""
    method = {"name": "m", "method": "minimax", "grid": {"C": [1]}, "inner_folds": 2}
    dataset |= {"name": "d", "path": table(folder / "train.csv", [1] * 3 + [0] * 9)}
    settings = {"name": "s", "folds": 4, "repeats": 2, "datasets": [dataset], "methods": [method]}
    plan = Plan(load_config([], settings))
    places = Places(str(folder / "cache"))
    bags, splits, outcomes = (str(folder / name) for name in ("b.npz", "s.csv", "o.json"))
    build_bags(plan.source("d"), places, bags, folder / "summary.json", folder / "checks.json")
    split_bags(plan.split_job("d"), bags, splits)
    fit_folds(plan.jobs["comparison", "d", "m", "0"], places, bags, splits, outcomes)
    collect_scores([outcomes], folder / "scores.csv", folder / "predictions")
    provenance = {"version": 1, "bagspace": bagspace.__version__, "config": plan.saved_config}
    write_json(folder / "provenance.json", provenance)
    return read_scores(folder / "scores.csv")


def test_a_pooled_cell_keeps_the_grids_choice_and_is_verified_whole(tmp_path):
    scores = study(tmp_path)
    assert set(scores["message"]) == {"chose C=1"} and scores["pooled"].all()
    verdict = recompute(tmp_path, 2, seed=0)
    assert (verdict.compared, verdict.differences) == (8, [])


def test_a_pooled_cell_of_an_earlier_release_is_verified_whole(tmp_path):
    old = study(tmp_path).loc[:, :"c_index"].assign(message="chose C=1; pooled over the repeat")
    write_csv(tmp_path / "scores.csv", old.columns, old.itertuples(index=False))
    verdict = recompute(tmp_path, 2, seed=0)
    assert (verdict.compared, verdict.differences) == (8, [])


def test_a_test_set_of_one_class_is_neither_pooled_nor_ranked(tmp_path):
    scores = study(tmp_path, test=table(tmp_path / "test.csv", [1, 1]))
    assert scores["message"].tolist() == ["chose C=1"] and not scores["pooled"].any()
    assert scores["auc"].isna().all() and scores["accuracy"].notna().all()
    assert rank_methods(scores)["mean"].isna().all()
