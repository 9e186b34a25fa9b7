"""The experiment on bag size and informative share, from its plan to its report."""

from dataclasses import replace

import numpy as np
import pytest
from synthetic_scores import cell, join

from bagspace import Bags, MInD
from bagspace.evaluation.fold import FoldRunner, TimedSource
from bagspace.evaluation.records import Diluted, Redrawn, Sampled
from bagspace.evaluation.resampling import resample
from bagspace.io import Dataset
from bagspace.reporting.build import compose_report
from bagspace.study.config import load_config
from bagspace.study.plan import Plan
from bagspace.study.steps.folds import folds_of
from bagspace.study.steps.prepare import split_bags

SIZES = np.tile([4, 4, 12, 12, 12, 12], 10)
Y = np.arange(len(SIZES)) % 2


def plan_of(*datasets, **settings):
    config = {"name": "s", "datasets": datasets, "experiments": {"bag_size": settings}}
    return Plan(load_config([], config))


def test_each_dataset_is_drawn_in_the_way_that_it_allows():
    settings = {"measures": ["emd"], "sizes": [7], "informative_percent": [5.0, 30]}
    plan = plan_of("concept25", "musk2", "alt_atheism", **settings)
    found = {key[:2]: {c.value: c.resampling for c in job.cells} for key, job in plan.jobs.items()}
    assert found == {
        ("bag_size", "concept25"): {7: Redrawn("concept", 7)},
        ("bag_size", "musk2"): {7: Sampled(7)},
        ("bag_size", "alt_atheism"): {7: Sampled(7)},
        ("informative_share", "concept25"): {p: Redrawn("concept", 20, p / 100) for p in (5, 30)},
        ("informative_share", "alt_atheism"): {5: Diluted(20), 33.3: Diluted(3)},
    }
    assert not plan.matrices and "bag_size" in plan.reports


@pytest.fixture
def folds(tmp_path, monkeypatch):
    """Those of a benchmark's jobs, on made-up bags whose first instance is the informative one."""
    monkeypatch.chdir(tmp_path)
    rng = np.random.default_rng(0)
    bags = Bags([rng.normal(size=(size, 3)) * [1, 10, 100] for size in SIZES])
    Dataset(bags, Y.astype(str), positive="1").save("bags.npz")
    labels = np.zeros(bags.n_instances, dtype=np.int64)
    labels[bags.offsets[:-1]] = Y
    np.save("labels.npy", labels)
    settings = {"sizes": [5], "informative_percent": [1, 10], "iterations": 2, "bags_per_class": 6}
    plan = plan_of("brown_creeper", measures=["meanmin", "emd"], **settings)
    split_bags(plan.split_job("brown_creeper", "bag_size"), "bags.npz", "splits.csv")
    return {
        (fold.cell.measure, fold.cell.resampling, fold.repeat): fold
        for job in plan.jobs.values()
        for fold in folds_of(job, "splits.csv", "bags.npz", "labels.npy")
    }


def test_measures_share_their_bags_and_small_ones_are_replaced(folds):
    for resampling, sizes in ((Sampled(5), {4, 12}), (Diluted(10), {12})):
        first, other = folds["meanmin", resampling, 0], folds["emd", resampling, 0]
        assert replace(first, cell=other.cell) == other
        assert first.test != folds["meanmin", resampling, 1].test
        assert not {*first.train} & {*first.test}
        assert np.bincount(Y[first.train]).tolist() == np.bincount(Y[first.test]).tolist() == [6, 6]
        assert {*SIZES[first.train + first.test]} == sizes


def test_a_fold_is_mind_on_the_drawn_bags_and_times_only_the_measure(folds, monkeypatch):
    fold, runner = folds["meanmin", Sampled(5), 0], FoldRunner("bags.npz", "store", None, None)
    bags = resample(Dataset.load("bags.npz").bags, Y, Sampled(5), fold.seed)
    model = MInD(metric="euclidean").fit(bags[fold.train], Y[fold.train])
    outcome = runner.run(fold)
    np.testing.assert_allclose(outcome.scores, model.decision_function(bags[fold.test]), atol=1e-3)
    assert outcome.fit_seconds > 0 and outcome.predict_seconds > 0

    monkeypatch.setattr(TimedSource, "clock", lambda self: 0)
    assert runner.run(fold).fit_seconds == 0


def test_a_fold_computes_each_matrix_once_however_often_it_is_run(folds, monkeypatch):
    is_square, timed = [], TimedSource._timed

    def noting(source, bags, others, **options):
        is_square.append(bags is others)
        return timed(source, bags, others, **options)

    monkeypatch.setattr(TimedSource, "_timed", noting)
    runner, fold = FoldRunner("bags.npz", "store", None, None), folds["meanmin", Sampled(5), 0]
    assert runner.run(fold).scores == runner.run(fold).scores
    assert is_square == [True, False] * 2


def test_a_share_that_no_bag_can_have_is_an_error_of_its_folds(folds):
    with pytest.raises(ValueError, match="No training bag can be made that has 100 instances"):
        FoldRunner("bags.npz", "store", None, "labels.npy").run(folds["emd", Diluted(100), 0])


def test_the_report_averages_real_datasets_and_names_only_clear_leads():
    aucs = {
        "concept50": {"minmin": 0.9, "meanmin": 0.5, "emd": 0.6},
        "musk2": {"minmin": 0.6, "meanmin": 0.6, "emd": 0.8},
        "fox": {"minmin": 0.5, "meanmin": 0.7, "emd": 0.7},
        "tiger": {"minmin": 0.9, "meanmin": 0.9, "emd": "timeout"},
    }
    rng, labels = np.random.default_rng(0), {"experiment": "bag_size", "value": "3", "folds": 1}
    cells = (
        cell(
            [auc] * 4 if auc == "timeout" else auc + rng.permutation([-0.02, -0.01, 0.01, 0.02]),
            dataset=dataset,
            measure=measure,
            **labels,
        )
        for dataset, row in aucs.items()
        for measure, auc in row.items()
    )
    report = compose_report("bag_size", {}, scores=join(*cells))
    means, _ = report.data["tables/bag_size_means"]
    assert means["auc"].tolist() == pytest.approx([55, 65, 75])
    assert set(means["datasets"]) == {"musk2, fox"}
    (finding,) = report.section.findings
    assert finding.text == (
        "With up to 3 instances in a bag, the best mean score is that of a point-set measure on "
        "Concept 50, and of a distribution measure on Musk2. These leads were not tested for "
        "significance."
    )
