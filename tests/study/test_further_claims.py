"""The experiments on unlabelled bags and on SIVAL, from their plans to their verdicts."""

from dataclasses import replace

import numpy as np
import pytest
from learner_checks import pairwise, planted
from synthetic_scores import MILD_PAIR, cell, grid, join

from bagspace import Bags
from bagspace.evaluation.fold import FoldRunner
from bagspace.io import Dataset
from bagspace.learners import MILDCoTraining
from bagspace.reporting.across_datasets.sival import nearest_bags
from bagspace.reporting.build import compose_report
from bagspace.study.config import load_config
from bagspace.study.plan import Plan
from bagspace.study.steps.folds import folds_of
from bagspace.study.steps.prepare import split_bags
from bagspace.utils.files import project_file

BAGS, Y = planted((15, 15), shift=1)
OBJECTS = ["sival6_object4", "sival6_object7"]


@pytest.fixture
def pair(tmp_path, monkeypatch):
    """A fold without unlabelled bags, and its twin with them."""
    monkeypatch.chdir(tmp_path)
    Dataset(BAGS, Y.astype(str), positive="1").save("bags.npz")
    section = {"unlabelled": {"iterations": 1, "bags_per_class": [3]}}
    plan = Plan(load_config([], {"name": "s", "datasets": ["musk1"], "experiments": section}))
    split_bags(plan.split_job("musk1", "unlabelled"), "bags.npz", "splits.csv")
    return [fold for job in plan.jobs.values() for fold in folds_of(job, "splits.csv")]


def test_the_pair_differs_only_in_the_unlabelled_bags(pair):
    alone, helped = pair
    assert alone.cell.estimator == helped.cell.estimator
    assert replace(helped, cell=alone.cell, unlabelled=[]) == alone
    assert np.bincount(Y[helped.train]).tolist() == [3, 3]
    assert sorted(helped.train + helped.unlabelled + helped.test) == list(range(len(Y)))


def test_only_the_labels_of_the_labelled_bags_reach_the_learner(pair):
    alone, helped = pair
    others = helped.unlabelled + helped.test
    flipped = np.where(np.isin(np.arange(len(Y)), others), 1 - Y, Y)
    Dataset(BAGS, flipped.astype(str), positive="1").save("flipped.npz")
    runner, misled = (FoldRunner(file, "store", None, None) for file in ("bags.npz", "flipped.npz"))
    scores = runner.run(helped).scores
    assert misled.run(helped).scores == scores != runner.run(alone).scores
    model = MILDCoTraining().fit(
        BAGS[helped.train], Y[helped.train], unlabelled=BAGS[helped.unlabelled]
    )
    np.testing.assert_allclose(scores, model.decision_function(BAGS[helped.test]), atol=1e-4)


def curves(experiment, methods, gaps):
    """For each dataset and size, the second method scores `gap` and `3 * gap` above the first."""
    return join(
        *(
            cell(aucs, folds=1, experiment=experiment, dataset=name, method=method, value=size)
            for name, own in gaps.items()
            for size, gap in zip(("5", "10"), own, strict=True)
            for method, aucs in zip(methods, ([0.6, 0.7], [0.6 + gap, 0.7 + 3 * gap]), strict=True)
        )
    )


def test_the_conclusion_follows_the_paired_scores():
    gaps = {"musk1": (0.02, 0.01), "musk2": (-0.05, -0.01), "fox": (0, 0.03), "tiger": (0.1, 0.1)}
    scores = curves("unlabelled", MILD_PAIR, gaps)
    scores.loc[scores.index[-1], ["status", "auc"]] = "error", np.nan
    report = compose_report("unlabelled", {}, scores=scores)
    (finding,) = report.section.findings
    assert finding.text.startswith(
        "With 5 and 10 bags per class, the mean AUC of co-training over 3 datasets differs from "
        "that of training on the labelled bags alone by -2.0 and +2.0."
    )
    assert "On Musk1, co-training is better at every size. On Musk2, training on" in finding.text
    assert "On Fox, neither" in finding.text and "Tiger" not in finding.text
    rows = {tuple(key): [e.text for e in row[2:]] for key, row in report.tables["unlabelled"].rows}
    assert rows["Musk1", "5"] == ["+4.0 ± 2.0", "2 of 2"]
    assert rows["Fox", "5"] == ["0.0 ± 0.0", "0 of 2"]
    assert rows["Tiger", "10"] == ["–", "–"]


def pictures(*, shared):
    """Twelve bags of two objects. A bag's background may recur in a bag of the other object."""
    rng, y = np.random.default_rng(0), np.arange(12) % 2
    backgrounds = 10 * rng.normal(size=(12, 1, 5))
    if shared:
        backgrounds[1::2] = backgrounds[::2]
    return Bags(np.hstack([backgrounds, rng.normal(50 * y[:, None, None], 1, (12, 3, 5))])), y


def test_the_nearest_bags_are_those_of_brute_force():
    bags, y = pictures(shared=False)
    found, minmin = nearest_bags(bags, y), np.sqrt(pairwise(bags, bags, np.min))[y == 1]
    np.testing.assert_allclose(found["minmin_other"], minmin[:, y == 0].min(axis=1))
    np.testing.assert_allclose(found["minmin_same"], np.sort(minmin[:, y == 1])[:, 1])


@pytest.mark.parametrize(
    ("true_of", "verdict"),
    [(OBJECTS, "all 2"), (OBJECTS[1:], "1 of the 2"), ([], "none of the 2")],
)
def test_the_verdicts_on_sival_follow_the_scores_and_survive_publishing(true_of, verdict, tmp_path):
    spread = np.linspace(-0.02, 0.02, 10)
    scores = [
        cell(aucs, experiment="sival", dataset=name, value=measure, n_train=324)
        for name in OBJECTS
        for measure, aucs in (
            ("meanmin", 0.95 + spread),
            ("minmin", (0.6 if name in true_of else 0.949) - spread),
        )
    ]
    gaps = {name: (0.05, 0.01 if name in true_of else -0.01) for name in OBJECTS}
    scores = join(*scores, curves("sival_curves", ["mind", "miles"], gaps))
    bags = {name: pictures(shared=name in true_of) for name in OBJECTS}
    report = compose_report("sival", {}, scores=scores, bags=bags)
    verdicts = [entry.text for _, (entry,) in report.tables["sival_claims"].rows]
    assert verdicts == [f"holds for {verdict} objects"] * 4
    assert report.data["tables/sival_claims"][0].query("holds")["dataset"].tolist() == true_of * 4
    assert all("not AjaxOrange" in finding.title for finding in report.section.findings)

    replace(report, figures={}).write(tmp_path)
    redrawn = compose_report("sival", {}, scores=scores, drawn=tmp_path / "figures")
    assert redrawn.tables == report.tables


def test_the_other_objects_never_stand_for_ajax_orange():
    plan = Plan(load_config([project_file("config/paper.yaml")]))
    jobs = [job for job in plan.jobs.values() if job.dataset.startswith("sival6")]
    assert {job.experiment for job in jobs} == {"sival", "sival_curves"}
    assert len({job.dataset for job in jobs}) == len(plan.settings["sival"]["datasets"]) == 6
    assert {job.scale for job in jobs} == {"standard"}
    scores = grid("measures", dataset=OBJECTS, measure=["minmin"], classifier=["svm"])
    cells = compose_report("reproduction", {}, scores=scores).data["tables/reproduction"][0]
    assert set(cells["verdict"]) == {"not comparable"}
