"""The benchmark and the pathology study: their plans, and ranking a new method against them."""

import json
import shutil
from collections import Counter, defaultdict
from functools import cache

import pandas as pd
import pytest
from synthetic_families import DEVELOPMENT, METHODS, SCORES, exported_families, folds_of
from synthetic_study import plan_of

from bagspace.datasets.registry import family_titles, registry
from bagspace.learners.catalog import builtin_methods
from bagspace.reporting.build import compose_report
from bagspace.reporting.markup import to_markdown
from bagspace.reporting.scores import read_scores
from bagspace.study.config import ConfigError, load_config
from bagspace.study.plan import Plan
from bagspace.study.published import manifest
from bagspace.study.published.redraw import published_report
from bagspace.study.reports import report_context
from bagspace.study.schema import config_schema
from bagspace.utils.files import project_file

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
        if key != "neural" and name in plan.config["only_on"].get(key, real)
    }
    newsgroups = {info.name for info in usable if info.family == "newsgroups"}
    held_out = newsgroups - set(plan.config["statistics"]["development"])
    assert set(plan.settings["instances"]["datasets"]) == held_out


def test_transmil_has_the_smallest_held_out_classification_dataset_of_each_family():
    plan, families = packaged("benchmark"), defaultdict(list)
    for name in plan.settings["comparison"]["datasets"]:
        families[registry()[name].family].append(registry()[name])

    def order(info):
        is_used = info.name in plan.config["statistics"]["development"]
        return is_used, info.task != "classification", info.n_bags

    chosen = {min(members, key=order).name for members in families.values()}
    assert {*plan.config["only_on"]["transmil"]} == chosen


def test_development_has_at_most_half_of_a_family():
    used = packaged("benchmark").config["statistics"]["development"]
    sizes = Counter(info.family for info in registry().values())
    for family, count in Counter(registry()[name].family for name in used).items():
        assert count <= sizes[family] / 2, family


def test_pathology_stands_beside_hipt_on_its_splits_alone():
    plan = packaged("pathology")
    assert [dataset.folds for dataset in plan.datasets.values()] == [10, 10, 5, 5, 5]
    assert plan.reports == ["comparison", "hipt", "datasets"]
    assert "hipt" not in plan_of(datasets=["tcga_brca"], methods=["mind"]).reports


def test_only_the_second_run_of_the_subtypes_has_patients_on_both_sides():
    plan = packaged("pathology")
    leaky = {(e, d) for e, d, *_ in plan.jobs if "group" in plan.source(d).reading}
    assert leaky == {("as_published", f"tcga_{organ}+as_published") for organ in ("brca", "kidney")}
    first = plan.jobs["comparison", "tcga_brca", "auto", "0"]
    second = plan.jobs["as_published", "tcga_brca+as_published", "auto", "0"]
    assert (first.cells, first.folds) == (second.cells, second.folds)
    assert first.seed_of(0, 3) == second.seed_of(0, 3)
    assert plan.source(second.dataset).name == "tcga_brca"


def test_the_second_run_is_asked_for_and_follows_the_studys_exclusions():
    study = {
        "datasets": [{"name": "tcga_brca", "splits": "published"}],
        "methods": ["mind", "auto"],
    }
    plan = plan_of(**study)
    assert "hipt" in plan.reports and plan.fitted == ["comparison"]
    exclude = [{"method": ["auto"], "dataset": ["tcga_brca"]}]
    plan = plan_of(**study, experiments={"hipt": {"as_published": True}}, exclude=exclude)
    assert [unit for name, _, unit, _ in plan.jobs if name == "as_published"] == ["mind"]


def test_the_second_run_enters_no_other_table(exports):
    folder = exports / "pathology/published"
    scores = read_scores(folder / manifest.SCORES)
    reports = [published_report(folder, key, scores) for key in ("comparison", "hipt", "datasets")]
    tables = {name: to_markdown(t) for report in reports for name, t in report.tables.items()}
    assert [name for name, text in tables.items() if "published" in text] == ["hipt"]


@pytest.mark.parametrize("study", ["config", "paper", "benchmark", "holdout", "pathology"])
def test_only_the_papers_reproduction_scales_over_test_bags(study):
    scales = {job.scale for job in packaged(study).jobs.values()}
    assert ("standard" in scales) == (study in ("config", "paper"))


def test_by_default_no_experiment_scales_over_test_bags():
    sections = {name: {} for name in config_schema()["properties"]["experiments"]["properties"]}
    plan = plan_of(
        datasets=["brown_creeper", "web1_full"],
        methods=["miles"],
        measures=["meanmin", "emd"],
        experiments=sections | {"fixed_split": {"datasets": ["web1_full"]}},
    )
    assert {"curves", "bag_size", "instances", "measures", "fixed_split"} <= set(plan.fitted)
    assert {job.scale for job in plan.jobs.values()} == {"none", "fold"}


@pytest.fixture
def earlier(exports, tmp_path):
    """The settings that rank a method against a study which release 0.1.0 exported."""
    record = json.loads((exports / "benchmark/published" / manifest.MANIFEST).read_bytes())
    del record["outdated"]
    own = {"folds": 10, "scaling": "dataset", "digests": []}
    splits = dict.fromkeys(["musk1", "mutagenesis2", "tcga_kidney"], own)
    splits["tcga_brca"] = own | {"splits": "published"}
    protocol = {"seed": 0, "folds": 10, "repeats": 1, "scaling": "dataset"}
    record |= {"version": 1, "splits": splits, "protocol": protocol}
    (tmp_path / manifest.MANIFEST).write_text(json.dumps(record))
    shutil.copy(exports / "benchmark/published/provenance.json", tmp_path)
    return {"published": True, "published_folder": str(tmp_path), "methods": [MINE]}


def test_a_new_method_takes_an_earlier_studys_protocol_and_is_told_so(earlier):
    plan = plan_of(**earlier)
    assert {name: dataset.protocol for name, dataset in plan.datasets.items()} == {
        "musk1": {"folds": 10, "scaling": "dataset"},
        "tcga_brca": {"folds": 10, "scaling": "dataset", "splits": "published", "group": "none"},
    }
    assert report_context(plan, "comparison")["skipped"] == ["mutagenesis2", "tcga_kidney"]
    scaled, skipped = plan.notices
    assert "scaling over all bags" in scaled and "mutagenesis2, tcga_kidney" in skipped
    assert load_config([], plan.config) == plan.config


@pytest.mark.parametrize(
    ("dataset", "message"),
    [
        ("mutagenesis2", "folds that bagspace no longer draws"),
        ({"name": "tcga_brca", "splits": "published"}, "was run with `group: none`"),
    ],
)
def test_an_earlier_studys_scores_never_meet_those_of_other_splits(earlier, dataset, message):
    with pytest.raises(ConfigError, match=message):
        plan_of(**earlier, datasets=[dataset])


def test_hipts_figures_stand_beside_ours_with_the_differences_that_apply(exports):
    folder = exports / "pathology/published"
    scores = read_scores(folder / manifest.SCORES)
    report = published_report(folder, "hipt", scores)
    ours = report.data["tables/hipt"][0].query("method == 'auto'")
    assert ours["score"].tolist() == pytest.approx([90, 97, 61, 65, 75, 92, 99])
    assert ours["reported_hipt"].tolist() == [87.4, 98.0, 63.4, 64.2, 67.0, 87.4, 98.0]
    assert "AutoMIL on 3 of 5" in report.section.findings[0].text
    text = to_markdown(report.tables["hipt"])
    assert "patients on both sides" in text and "334 of our 492" in text
    assert "| TCGA breast (splits as published) |" in text and "a second run" in text

    narrowed = published_report(folder, "hipt", scores.query("dataset == 'tcga_kirc_survival'"))
    text = to_markdown(narrowed.tables["hipt"])
    assert "C-index × 100" in text and "patients on both sides" not in text
    assert "CLAM (reported)" not in text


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


def test_the_new_method_is_the_reference_against_the_papers_study_too():
    settings = {"published": True, "datasets": ["musk1"], "methods": [MINE]}
    assert plan_of(**settings).config["statistics"]["reference"] == "mine"
    assert plan_of(**settings, published_study="paper").config["statistics"]["reference"] == "mine"


def test_a_new_method_takes_hipts_splits_and_the_published_titles():
    plan = plan_of(published=True, published_study="pathology", methods=[MINE])
    assert {dataset.entry["splits"] for dataset in plan.datasets.values()} == {"published"}
    assert [*plan.published] == ["comparison"]
    table = pd.DataFrame({"mine": [80], "mind_euclidean": [70]}, index=["tcga_brca"])
    report = compose_report("hipt", report_context(plan, "hipt"), scores=folds_of(table))
    assert "Euclidean MInD" in report.tables["hipt"].columns
    assert any("are published ones" in note for note in report.tables["hipt"].notes)


def test_a_new_method_can_join_the_second_run():
    again = {"hipt": {"as_published": True}}
    plan = plan_of(published=True, published_study="pathology", methods=[MINE], experiments=again)
    assert "auto" in plan.published["as_published"]["tcga_kidney+as_published"]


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
