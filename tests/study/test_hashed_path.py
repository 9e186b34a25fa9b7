"""The packages that a rule names cover all that its script loads and runs.

A script's imports are run in a new Python. Code that is loaded later, such as a learner or a
reader, is found by running each step under a profiler.
"""

import ast
import json
import re
import subprocess
import sys
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import bagspace
from bagspace.distances import MEASURES
from bagspace.evaluation.fold import FoldRunner
from bagspace.io import Dataset
from bagspace.learners.catalog import builtin_methods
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
from bagspace.utils import loaded
from bagspace.utils.code import code_files
from bagspace.utils.files import project_file
from bagspace.utils.text import write_csv

PACKAGE = Path(bagspace.__file__).parent
RULES = "".join(file.read_text() for file in project_file("rules").glob("*.smk"))
SCRIPTS = sorted(file.stem for file in project_file("scripts").glob("*.py"))
LOADER = """
import json, sys
for imports in json.load(sys.stdin):
    exec(imports)
    ours = [name for name in sys.modules if name.partition(".")[0] == "bagspace"]
    print(json.dumps([sys.modules.pop(name).__file__ for name in ours]))
"""


def hashed(script):
    """The files of ours that are hashed by every rule that runs a script."""
    names = {"code_of": lambda _, *packages: packages}
    exec("\n".join(re.findall(r"^(?:READING|FITTING|DRAWING) = .*", RULES, re.MULTILINE)), names)
    named = [eval(call, names) for call in re.findall(rf'code_of\("{script}".*\)', RULES)]
    assert named, f"No rule hashes {script}.py"
    return set.intersection(*(code_files(*packages) for packages in named))


def test_a_rule_names_the_script_that_it_runs():
    pairs = re.findall(r'code_of\("(\w+)"(?s:.*?)(?:scripts/(\w+)\.py|\n\n\n)', RULES)
    assert {ran for _, ran in pairs} - {""} == set(SCRIPTS)
    assert [(named, ran) for named, ran in pairs if ran not in (named, "")] == []


def test_the_named_packages_cover_what_each_script_imports():
    def imports_of(script):
        nodes = ast.walk(ast.parse(project_file(f"scripts/{script}.py").read_bytes()))
        return "\n".join(
            ast.unparse(n) for n in nodes if isinstance(n, ast.Import | ast.ImportFrom)
        )

    request = json.dumps([*map(imports_of, SCRIPTS)])
    lines = subprocess.check_output([sys.executable, "-c", LOADER], input=request, text=True)
    # These two only hand on the names of their modules.
    exempt = {PACKAGE / "__init__.py", PACKAGE / "learners/__init__.py"}
    unhashed = {
        script: {*map(Path, json.loads(line))} - hashed(script) - exempt
        for script, line in zip(SCRIPTS, lines.splitlines(), strict=True)
    }
    assert unhashed == {script: set() for script in SCRIPTS}


def test_no_fit_depends_on_the_reports_or_the_command():
    upstream = ("build_bags", "scale_bags", "split_folds", "build_distances")
    upstream += ("draw_landmarks", "sketch_bags")
    files = {file for script in (*upstream, "fit_folds") for file in hashed(script)}
    assert not {file.relative_to(PACKAGE).parts[0] for file in files} & {"reporting", "cli"}
    assert PACKAGE / "utils/style.py" in hashed("make_report") - files
    assert set(PACKAGE.glob("reporting/**/*.html")) & hashed("write_page")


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
    unhashed = sorted(path.name for path in ours - files)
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


def test_the_check_can_fail():
    Study()
    with pytest.raises(AssertionError, match=r"dataset\.py"):  # noqa: SIM117
        with all_within(hashed("merge_scores")):
            Dataset.load("bags.npz")


def test_reading_scaling_and_splitting():
    study = Study(methods=["mind"])
    study.table.to_parquet("d.parquet")
    study.table.to_excel("d.xlsx", index=False)
    own = [replace(study.plan.source("d"), path=f"d.{s}") for s in ("csv", "parquet", "xlsx")]
    benchmark = Plan(load_config([], {"name": "s", "datasets": ["concept25"]})).source("concept25")
    files = hashed("build_bags")
    assert set(PACKAGE.glob("io/formats/[!_]*.py")) <= files
    with all_within(files):
        for source in (*own, benchmark):
            build_bags(source, study.places, "bags.npz", "summary.json", "checks.json")
    with all_within(hashed("scale_bags")):
        scale_bags("bags.npz", "scaled.npz")
    job = study.plan.split_job("d")
    with all_within(hashed("split_folds")):
        split_bags(job, "bags.npz", "splits.csv")


@pytest.mark.parametrize("measure", MEASURES)
def test_a_matrix(measure):
    study = Study(measures=[measure])
    for job in study.plan.matrices.values():
        with all_within(hashed("build_distances")):
            build_distances(open_store(study.places), job, "bags.npz", None, "at.json", threads=1)


@pytest.mark.parametrize("uses_store", [True, False])
@pytest.mark.parametrize("method", builtin_methods())
def test_a_fit(method, uses_store):
    if builtin_methods()[method].on_device:
        pytest.importorskip("torchmil")
    experiments = {"instances": {"methods": [method]}} if method == "mind" else {}
    study = Study(methods=[method], experiments=experiments)
    files = hashed("fit_folds")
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
    left_out = {"auto", *(name for name, method in builtin_methods().items() if method.on_device)}
    left_out -= {"abmil"} if with_attention else set()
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


def test_supervising_importing_and_collecting():
    write_csv("net.csv", ("bag", "score"), [(bag, bag) for bag in range(18)])
    study = Study(methods=["minimax", {"name": "net", "predictions": {"d": "net.csv"}}], repeats=1)
    fitted, imported = study.plan.jobs.values()
    with all_within(hashed("fit_folds")):
        fit_folds(fitted, study.places, "bags.npz", "splits.csv", "a.json")
    with all_within(hashed("import_predictions")):
        import_predictions(imported, "bags.npz", "splits.csv", "b.json")
    with all_within(hashed("collect_scores")):
        collect_scores(["a.json", "b.json"], "scores.csv", "predictions")


@pytest.mark.parametrize(("edited", "is_outdated"), [("lib/helper.py", True), ("notes.txt", False)])
def test_a_fold_that_crashed_depends_on_every_module_of_the_user(monkeypatch, edited, is_outdated):
    monkeypatch.setattr(loaded, "_borrowed", {})
    Path("lib").mkdir()
    Path("lib/helper.py").write_text("import os; os._exit(1)")
    Path("crasher.py").write_text("class Crasher:\n    def fit(self, bags, y): import helper")
    methods = [{"name": "mine", "class": "crasher.Crasher"}]
    study = Study(methods=methods, repeats=1, import_paths=["lib"])
    job, places = next(iter(study.plan.jobs.values())), Places("cache", import_paths=("lib",))
    fit_folds(replace(job, folds=job.folds[:1]), places, "bags.npz", "splits.csv", "a.json")
    assert "crashed" in Path("a.json").read_text()
    recorded = loaded.loaded_user_code()
    Path(edited).write_text("x = 1")
    outdated = {name for name, state in recorded.items() if loaded.present_state(name) != state}
    assert ("folder:lib" in outdated) == is_outdated
