"""Every module that runs between a file and a score is in the hash of the job that runs it.

Each step runs under a profiler, and the files of the functions that it calls are compared with
the modules that the planner hashed for it.
"""

import sys
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import bagspace
from bagspace.distances import MEASURES, catalog
from bagspace.evaluation.fold import FoldRunner
from bagspace.io import Dataset
from bagspace.learners.catalog import builtin_methods
from bagspace.study import code
from bagspace.study.config import load_config
from bagspace.study.jobs import Places
from bagspace.study.plan import Plan
from bagspace.study.steps.bags import build_bags
from bagspace.study.steps.collect import collect_scores
from bagspace.study.steps.distances import build_distances, open_store
from bagspace.study.steps.fit import fit_folds
from bagspace.study.steps.folds import folds_of
from bagspace.study.steps.imports import import_predictions
from bagspace.study.steps.prepare import scale_bags, split_bags
from bagspace.utils import code as _code
from bagspace.utils.text import write_csv

PACKAGE = Path(bagspace.__file__).parent
# No value passes through these. Each measure's hash takes its own entry of the catalog.
EXEMPT = {_code.locate(name) for name in (*_code.UNHASHED, catalog.__name__)}


@pytest.fixture
def hashed(monkeypatch):
    """Gives the files that are hashed within a call."""
    files = set()

    def noting(*modules, ignore=()):
        files.update(_code.hashed_modules(*modules, ignore=ignore).values())
        return ""

    def forget():
        for cached in (code.script_code, code._named_code, catalog.values_hash):
            cached.cache_clear()

    def within(call):
        files.clear()
        forget()
        with monkeypatch.context() as patch:
            patch.setattr(code, "code_hash", noting)
            patch.setattr(catalog, "code_hash", noting)
            call()
        forget()
        return set(files)

    return within


@contextmanager
def all_within(files):
    """Fail if the block calls a function of ours from any other file."""
    called = set()

    def note(frame, event, _):
        if event == "call" and frame.f_code.co_name != "<module>":
            called.add(frame.f_code.co_filename)

    sys.setprofile(note)
    try:
        yield
    finally:
        sys.setprofile(None)
    ours = {path for path in map(Path, called) if path.is_relative_to(PACKAGE)}
    assert ours, "Nothing was seen to run."
    unhashed = sorted(path.name for path in ours - files - EXEMPT)
    assert not unhashed, ", ".join(unhashed)


class Study:
    """A small dataset of the user's own, stored and split in the working folder."""

    def __init__(self, **settings):
        rows = np.random.default_rng(0).normal(size=(72, 3))
        self.table = pd.DataFrame(rows, columns=["f1", "f2", "f3"])
        self.table = self.table.assign(bag=np.arange(72) // 4, label=np.arange(72) // 4 % 2)
        self.table["age"] = self.table["bag"] % 5
        self.table.to_csv("d.csv", index=False)
        datasets = [{"name": "d", "path": "d.csv", "scaling": "dataset", "covariates": ["age"]}]
        self.config = load_config([], {"name": "s", "folds": 2, "datasets": datasets} | settings)
        self.plan, self.places = Plan(self.config), Places("cache")
        build_bags(self.plan.source("d"), self.places, "bags.npz", "summary.json", "checks.json")
        split_bags(self.plan.split_job("d"), "bags.npz", "splits.csv")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))


def test_the_check_can_fail(hashed):
    Study()
    with pytest.raises(AssertionError, match=r"dataset\.py"):  # noqa: SIM117
        with all_within(hashed(lambda: code.script_code("merge_scores"))):
            Dataset.load("bags.npz")


def test_reading_scaling_and_splitting(hashed):
    study = Study(methods=["mind"])
    study.table.to_parquet("d.parquet")
    study.table.to_excel("d.xlsx", index=False)
    own = [replace(study.plan.source("d"), path=f"d.{s}") for s in ("csv", "parquet", "xlsx")]
    benchmark = Plan(load_config([], {"name": "s", "datasets": ["concept25"]})).source("concept25")
    files = hashed(lambda: code.script_code("build_bags"))
    assert set(PACKAGE.glob("io/formats/[!_]*.py")) <= files
    with all_within(files):
        for source in (*own, benchmark):
            build_bags(source, study.places, "bags.npz", "summary.json", "checks.json")
    with all_within(hashed(lambda: code.script_code("scale_bags"))):
        scale_bags("bags.npz", "scaled.npz")
    job = study.plan.split_job("d")
    with all_within(hashed(lambda: code.script_code("split_folds"))):
        split_bags(job, "bags.npz", "splits.csv")


@pytest.mark.parametrize("measure", MEASURES)
def test_a_matrix(hashed, measure):
    study = Study(measures=[measure])
    for job in study.plan.matrices.values():
        spec = [vars(job.spec), [job.spec.measure]]
        files = hashed(lambda: (code.script_code("build_distances"), code.spec_code(*spec)))  # noqa: B023
        with all_within(files):
            build_distances(open_store(study.places), job, "bags.npz", None, "at.json", threads=1)


@pytest.mark.parametrize("uses_store", [True, False])
@pytest.mark.parametrize("method", builtin_methods())
def test_a_fit(hashed, method, uses_store):
    if method == "abmil":
        pytest.importorskip("torch")
    experiments = {"instances": {"methods": [method]}} if method == "mind" else {}
    study = Study(methods=[method], experiments=experiments)
    files = hashed(lambda: (code.script_code("fit_folds"), Plan(study.config)))
    np.save("labels.npy", np.arange(72) % 2)
    for job in study.plan.jobs.values():
        fold = folds_of(job, "splits.csv")[0]
        fold = replace(fold, cell=replace(fold.cell, uses_store=uses_store))
        with all_within(files):
            assert FoldRunner("bags.npz", "cache", None, "labels.npy").run(fold).metrics


@pytest.mark.parametrize("with_attention", [False, True])
def test_the_planned_matrices_are_all_that_a_fit_stores(with_attention):
    if with_attention:
        pytest.importorskip("torch")
    left_out = ["auto"] if with_attention else ["auto", "abmil"]
    study = Study(methods=[name for name in builtin_methods() if name not in left_out])
    for job in study.plan.matrices.values():
        build_distances(open_store(study.places), job, "bags.npz", None, "at.json", threads=1)

    def computed():  # The others only combine a stored matrix's two directions.
        return {file.name for file in Path("cache").glob("*/*.npy") if file.name.count("-") == 1}

    planned, runner = computed(), FoldRunner("bags.npz", study.places.make_store(), None, None)
    for job in study.plan.jobs.values():
        runner.run(folds_of(job, "splits.csv")[0])
    assert computed() == planned
    assert sum(name.startswith("kernel") for name in planned) == 2


def test_supervising_importing_and_collecting(hashed):
    write_csv("net.csv", ("bag", "score"), [(bag, bag) for bag in range(18)])
    study = Study(methods=["minimax", {"name": "net", "predictions": {"d": "net.csv"}}], repeats=1)
    fitted, imported = study.plan.jobs.values()
    with all_within(hashed(lambda: code.script_code("fit_folds"))):
        fit_folds(fitted, study.places, "bags.npz", "splits.csv", "a.json")
    with all_within(hashed(lambda: code.script_code("import_predictions"))):
        import_predictions(imported, "bags.npz", "splits.csv", "b.json")
    with all_within(hashed(lambda: code.script_code("collect_scores"))):
        collect_scores(["a.json", "b.json"], "scores.csv", "predictions")
