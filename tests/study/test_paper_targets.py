"""The targets `table1` to `figure8`, and what a study of one dataset writes in their place."""

import subprocess
import sys

import pytest
from synthetic_study import plan_of
from workflow_runner import BLANK_FIGURES, Workdir, fits_in, rules_in

from bagspace.experiments import numbered_targets
from bagspace.reporting.build import build_report
from bagspace.reporting.scores import read_scores
from bagspace.study.config import load_config
from bagspace.study.plan import Plan
from bagspace.study.reports import (
    planned_manifest,
    report_context,
    report_jobs,
    shown_fits,
    why_absent,
)
from bagspace.utils.files import project_file

TARGETS = [*(f"table{n}" for n in range(1, 6)), *(f"figure{n}" for n in range(1, 9))]
PAPER_METHODS = {"em_dd", "mi_svm", "milboost", "miles", "minimax", "mind"}


@pytest.fixture(scope="module")
def quick():
    return Plan(load_config([project_file("config/config.yaml")]))


@pytest.fixture
def own(tmp_path):
    (tmp_path / "d.csv").touch()
    return {"name": "d", "path": str(tmp_path / "d.csv")}


def fitted_for(plan, target):
    keys = shown_fits(plan, report_jobs(plan)[target])
    return {(experiment, unit) for experiment, _, unit, _ in keys}


def test_each_number_draws_its_own_files_and_no_file_is_drawn_twice(quick):
    jobs = report_jobs(quick)
    assert sorted(numbered_targets()) == sorted(TARGETS)
    for target in TARGETS:
        (stem,) = {file.rpartition(".")[0] for file in jobs[target].files}
        assert stem.partition("/")[2].startswith(f"{target}_")
    drawn = [file for job in jobs.values() for file in job.files]
    assert sorted(drawn) == sorted(file for key in quick.reports for file in quick.outputs(key))
    assert sorted(job.section for job in jobs.values() if not job.only) == sorted(quick.reports)


@pytest.mark.parametrize(
    ("target", "experiment", "units"),
    [
        ("table2", "measures", {"minmin", "meanmin", "maxmin", "meanmean"}),
        ("table3", "measures", {"mahalanobis", "emd", "matching", "cauchy_schwarz"}),
        ("table5", "comparison", PAPER_METHODS),
        ("figure7", "curves", {*PAPER_METHODS, "simple_mil"}),
        ("figure8", "curves", {*PAPER_METHODS, "simple_mil"}),
        ("figure3", "illustrations", set()),
    ],
)
def test_a_number_needs_only_the_fits_that_it_shows(quick, target, experiment, units):
    assert fitted_for(quick, target) == {(experiment, unit) for unit in units}


def test_a_users_measure_is_in_table_2_even_under_a_name_of_ours(own):
    measures = ["mahalanobis", {"name": "emd", "measure": "emd", "metric": "cityblock"}]
    plan = plan_of(datasets=[own], measures=[*measures, {"name": "wide", "measure": "matching"}])
    assert fitted_for(plan, "table2") == {("measures", "emd"), ("measures", "wide")}
    assert fitted_for(plan, "table3") == {("measures", "mahalanobis")}


def test_a_number_that_the_study_lacks_says_what_it_needs(own):
    plan = plan_of(datasets=[own], methods=["mind"], experiments={"fixed_split": {}})
    assert not set(TARGETS) & set(report_jobs(plan))
    assert "`curves: {}` under `experiments`" in why_absent(plan, "figure7")
    assert "list some `measures`" in why_absent(plan, "table2")
    assert "Ask for `summary`" in why_absent(plan, "table5")


def test_the_summary_is_the_one_ranking_of_a_users_only_dataset(own):
    plan = plan_of(datasets=[own], methods=["mind", "miles"])
    assert list(report_jobs(plan)) == ["summary"] and plan.fitted == ["comparison"]
    # An export has no predictions for a summary, so its scores are redrawn as a table.
    assert list(planned_manifest(plan).contexts) == ["comparison", "datasets"]
    for others in (
        {"datasets": [own, "musk1"]},
        {"datasets": ["musk1"]},
        {"datasets": [own], "experiments": {"summary": {"enabled": False}}},
    ):
        assert {"table1", "table5"} <= set(report_jobs(plan_of(methods=["mind"], **others)))


def test_a_table_alone_is_that_of_the_whole_study_which_then_repeats_nothing(tmp_path):
    workdir = Workdir(tmp_path)
    workdir.env |= BLANK_FIGURES
    workdir.config = {"name": "tiny", "folds": 2, "repeats": 1, "methods": ["mind", "simple_mil"]}
    workdir.config |= {"datasets": ["concept25", "distribution25"]}
    alone = workdir.run("table5")
    assert fits_in(alone) == {"comparison/concept25/mind", "comparison/distribution25/mind"}
    tables = {path.name: path.read_bytes() for path in workdir.results.glob("tables/*")}
    assert set(tables) == {f"table5_comparison.{suffix}" for suffix in ("csv", "md", "tex")}

    rest = workdir.run()
    assert {fit.rpartition("/")[2] for fit in fits_in(rest)} == {"simple_mil"}
    assert "table5" not in rules_in(rest)
    assert not rules_in(workdir.run("all", "comparison", "table5", "--dry-run"))
    context = report_context(plan_of(**workdir.config), "comparison")
    scores = read_scores(workdir.results / "scores.csv")
    build_report("comparison", tmp_path / "whole", context, scores=scores)
    for name, content in tables.items():
        assert (workdir.results / "tables" / name).read_bytes() == content
        assert (tmp_path / "whole/tables" / name).read_bytes() == content

    (workdir.results / "tables/table5_comparison.md").unlink()
    assert set(rules_in(workdir.run("comparison", "--dry-run"))) == {"table5", "comparison"}
    assert "figure7 needs `curves: {}`" in workdir.run("figure7", succeeds=False)


def test_a_parent_workflow_can_ask_for_one_table(tmp_path, warm):
    (tmp_path / "Snakefile").write_text(
        "from bagspace import SNAKEFILE\n"
        "module mil:\n"
        "    snakefile: SNAKEFILE\n"
        "    config: {'name': 's', 'datasets': ['musk1'], 'measures': ['meanmin', 'emd']}\n"
        "use rule * from mil as mil_*\n"
    )
    command = [sys.executable, "-m", "snakemake", "mil_table2", "--dry-run"]
    ran = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
    assert fits_in(ran.stdout + ran.stderr) == {"measures/musk1/meanmin"}
    assert "emd" not in ran.stdout + ran.stderr
