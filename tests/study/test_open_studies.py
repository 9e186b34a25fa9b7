"""The benchmark and the pathology study: their plans, and ranking a new method against them."""

from collections import Counter
from functools import cache

import pandas as pd
import pytest
from synthetic_families import DEVELOPMENT, METHODS, SCORES, exported_families, folds_of
from synthetic_study import plan_of

from bagspace._files import project_file
from bagspace.datasets.registry import family_titles, registry
from bagspace.learners.catalog import builtin_methods
from bagspace.reporting._markup import to_markdown
from bagspace.reporting.build import compose_report
from bagspace.reporting.scores import read_scores
from bagspace.study.config import ConfigError, load_config
from bagspace.study.contexts import report_context
from bagspace.study.plan import Plan
from bagspace.study.published import manifest
from bagspace.study.published.redraw import published_report

MINE = {"name": "mine", "method": "mind", "params": {"C": 0.1}}


@cache
def packaged(name):
    return Plan(load_config([project_file(f"config/{name}.yaml")]))


@pytest.fixture(autouse=True)
def exports(tmp_path_factory, monkeypatch):
    results = exported_families(tmp_path_factory.getbasetemp()) / "results"
    for name in ("benchmark", "pathology"):
        monkeypatch.setitem(manifest.STUDIES, name, str(results / name / "published"))
    return results


def test_every_family_has_a_title():
    assert set(family_titles()) == {info.family for info in registry().values()}


def test_the_benchmark_fits_every_method_on_every_family_that_can_be_had():
    plan = packaged("benchmark")
    usable = [info for info in registry().values() if not (info.artificial or info.untested)]
    real = {name: d for name, d in plan.datasets.items() if not d.info.artificial}
    assert {d.info.family for d in real.values()} == {info.family for info in usable}
    fitted = Counter()
    for job in plan.jobs.values():
        if job.experiment == "comparison":
            fitted[job.dataset, job.cells[0].method] += len(job.folds)
    assert fitted == {
        (name, key): 10
        for name, dataset in real.items()
        for key, method in builtin_methods().items()
        if dataset.task in method.for_task(dataset.task).tasks and not method.needs_covariates
    }
    newsgroups = {info.name for info in usable if info.family == "newsgroups"}
    held_out = newsgroups - set(plan.config["statistics"]["development"])
    assert set(plan.settings["instances"]["datasets"]) == held_out


def test_development_has_at_most_half_of_a_family():
    used = packaged("benchmark").config["statistics"]["development"]
    sizes = Counter(info.family for info in registry().values())
    for family, count in Counter(registry()[name].family for name in used).items():
        assert count <= sizes[family] / 2, family


def test_pathology_stands_beside_hipt_on_its_splits_alone():
    plan = packaged("pathology")
    assert [dataset.folds for dataset in plan.datasets.values()] == [10, 10, 5, 5, 5]
    assert plan.reports == ["hipt", "comparison", "datasets"]
    for entry in ("tcga_brca", {"name": "tcga_brca", "splits": "published_grouped"}):
        assert "hipt" not in plan_of(datasets=[entry], methods=["mind"]).reports


def test_hipts_figures_stand_beside_ours_with_the_differences_that_apply(exports):
    folder = exports / "pathology/published"
    scores = read_scores(folder / manifest.SCORES)
    report = published_report(folder, "hipt", scores)
    ours = report.data["tables/hipt"][0].query("method == 'auto'")
    assert ours["score"].tolist() == pytest.approx([90, 97, 61, 65, 75])
    assert ours["reported_hipt"].tolist() == [87.4, 98.0, 63.4, 64.2, 67.0]
    assert "AutoMIL on 3 of 5" in report.section.findings[0].text
    text = to_markdown(report.tables["hipt"])
    assert "patients on both sides" in text and "334 of our 492" in text

    narrowed = published_report(folder, "hipt", scores.query("dataset == 'tcga_kirc_survival'"))
    text = to_markdown(narrowed.tables["hipt"])
    assert "C-index × 100" in text and "patients on both sides" not in text and "CLAM" not in text


def test_a_new_method_is_ranked_as_the_benchmark_ranks_and_is_the_reference():
    plan = plan_of(published=True, published_study="benchmark", methods=["mind", MINE])
    statistics = plan.config["statistics"]
    assert (statistics["over"], statistics["reference"]) == ("families", "mine")
    assert statistics["development"] == DEVELOPMENT
    assert load_config([], plan.config) == plan.config
    assert {unit for _, _, unit, _ in plan.jobs} == {"mind", "mine"}
    assert plan.published["comparison"]["fox"] == [name for name in METHODS if name != "mind"]

    scores = folds_of(SCORES.assign(mine=10))
    report = compose_report("comparison", report_context(plan, "comparison"), scores=scores)
    for name in ("friedman_extended", "friedman_held_out"):
        tests = report.documents[name]["wilcoxon_holm"]
        assert tests["reference"] == "mine" and {row["wins"] for row in tests["tests"]} == {4}
    assert "mine is number 6 of 6" in report.section.findings[-1].text


def test_the_configs_own_statistics_stand():
    settings = {"published": True, "published_study": "benchmark", "methods": [MINE]}
    statistics = plan_of(**settings, statistics={"reference": "auto"}).config["statistics"]
    assert (statistics["over"], statistics["reference"]) == ("families", "auto")


def test_a_config_that_names_no_study_keeps_mind_as_its_reference():
    settings = {"published": True, "datasets": ["musk1"], "methods": [MINE]}
    assert plan_of(**settings).config["statistics"]["reference"] == "mind"
    assert plan_of(**settings, published_study="paper").config["statistics"]["reference"] == "mine"


def test_a_new_method_takes_hipts_splits_and_the_published_titles():
    plan = plan_of(published=True, published_study="pathology", methods=[MINE])
    assert {dataset.entry["splits"] for dataset in plan.datasets.values()} == {"published"}
    table = pd.DataFrame({"mine": [80], "mind_euclidean": [70]}, index=["tcga_brca"])
    report = compose_report("hipt", report_context(plan, "hipt"), scores=folds_of(table))
    assert "Euclidean MInD" in report.tables["hipt"].columns
    assert any("not refitted here" in note for note in report.tables["hipt"].notes)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"published_study": "bench"}, "published_study: 'bench' is not one of"),
        ({"statistics": {"development": ["musk"]}}, "unknown dataset 'musk'. Did you mean"),
        ({"statistics": {"over": "family"}}, "statistics.over"),
        ({"statistics": 3}, "statistics"),
        ({"published_study": "pathology", "datasets": ["tcga_brca"]}, "`splits: published`"),
    ],
)
def test_a_faulty_setting_is_named(settings, message):
    with pytest.raises(ConfigError, match=message):
        plan_of(**{"published": True, "published_study": "benchmark", "methods": [MINE]} | settings)
