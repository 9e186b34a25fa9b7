"""What each method is given on a dataset: its scaling, its datasets and its time."""

import json

import pandas as pd
import pytest
from synthetic_study import plan_of

from bagspace.evaluation.records import Outcome
from bagspace.evaluation.specs import build
from bagspace.learners.catalog import builtin_methods
from bagspace.reporting.build import compose_report
from bagspace.reporting.markup import to_markdown
from bagspace.study.config import ConfigError, load_config
from bagspace.study.jobs import Places
from bagspace.study.outcomes import read_outcomes
from bagspace.study.published.manifest import FORMAT_VERSION, MANIFEST
from bagspace.study.reports import planned_manifest, report_context
from bagspace.study.steps import fit
from bagspace.study.steps.bags import build_bags
from bagspace.study.steps.prepare import split_bags

KINDS = ["musk1", "alt_atheism", "tcga_brca"]
OWN = {"name": "mine", "class": "sklearn.dummy.DummyClassifier"}
PROVENANCE = {"version": 1, "study": "earlier", "bagspace": "0.1.0"}


def scales(plan, method):
    return [job.scale for job in plan.jobs.values() if job.cells[0].method == method]


def models(plan, method):
    cells = (job.cells[0] for job in plan.jobs.values())
    return [build(cell.estimator) for cell in cells if cell.method == method]


def test_every_method_that_takes_a_scaling_gets_that_of_the_kind_of_features():
    names = [name for name, method in builtin_methods().items() if method.scale != "none"]
    names = [name for name in names if name != "neural"]
    plan = plan_of(datasets=KINDS, methods=[*names, OWN, "mean_pool", "auto"], repeats=1)
    for name in (*names, "mine"):
        assert scales(plan, name) == ["fold", "none", "none"], name
    assert [model.scale for model in models(plan, "mean_pool")] == ["standard", None, None]
    assert scales(plan, "auto") == ["none"] * 3
    assert len({repr(model) for model in models(plan, "auto")}) == 1


def test_the_papers_convention_is_kept_with_its_scaling():
    plan = plan_of(datasets=KINDS, methods=["mind", "miles", "mean_pool"], scaling="dataset")
    assert scales(plan, "mind") == ["none", "none", "standard"]
    assert scales(plan, "miles") == ["standard"] * 3
    assert {model.sigma for model in models(plan, "miles")} == {10}
    assert {model.scale for model in models(plan, "mean_pool")} == {"standard"}


def test_widths_follow_an_embedding_unless_the_entry_decides():
    methods = [
        "miles",
        "set_kernel",
        {"name": "narrow", "method": "miles", "params": {"sigma": 2}},
        {"name": "scaled", "method": "miles", "scale": "standard"},
    ]
    plan = plan_of(datasets=KINDS, methods=methods)
    assert [model.sigma for model in models(plan, "miles")] == [10, 10, "auto"]
    assert [model.gamma for model in models(plan, "set_kernel")] == [None, None, "auto"]
    assert {model.sigma for model in models(plan, "narrow")} == {2}
    assert {model.sigma for model in models(plan, "scaled")} == {10}
    assert scales(plan, "scaled") == ["fold"] * 3
    kernel = plan.jobs["comparison", "tcga_brca", "set_kernel", "0"]
    assert kernel.cells[0].uses_store and not kernel.matrices


def test_a_dataset_states_its_kind_and_table_1_shows_it(tmp_path):
    (path := tmp_path / "bags.csv").touch()
    own = [{"name": "plain", "path": str(path)}, {"name": "musk1", "feature_kind": "embeddings"}]
    own.append({"name": "words", "path": str(path), "feature_kind": "counts"})
    plan = plan_of(datasets=own, methods=["mind"])
    assert scales(plan, "mind") == ["fold", "none", "none"]
    assert "feature_kind" not in plan.source("words").reading
    rows = pd.DataFrame({"dataset": list(plan.datasets), "features": 2})
    report = compose_report("datasets", report_context(plan, "datasets"), datasets=rows)
    text = to_markdown(report.tables["table1_datasets"])
    assert "measurements, z-scored by fold" in text and "counts, not scaled" in text
    with pytest.raises(ConfigError, match="'words' is not one of"):
        plan_of(datasets=[{"name": "musk1", "feature_kind": "words"}])


@pytest.mark.parametrize("has_kinds", [True, False])
def test_a_new_method_is_scaled_as_those_of_the_published_study_were(tmp_path, has_kinds):
    record = vars(planned_manifest(plan_of(datasets=KINDS, methods=["mind"])))
    for own in () if has_kinds else record["splits"].values():
        del own["feature_kind"]  # Earlier releases z-scored for every method but MInD.
    (tmp_path / MANIFEST).write_text(json.dumps(record | {"version": FORMAT_VERSION}))
    (tmp_path / "provenance.json").write_text(json.dumps(PROVENANCE))
    settings = {"published": True, "published_folder": str(tmp_path), "methods": [OWN, "mind"]}
    plan = plan_of(**settings)
    by_kind = ["fold", "none", "none"]
    assert scales(plan, "mine") == (by_kind if has_kinds else ["fold"] * 3)
    assert scales(plan, "mind") == (by_kind if has_kinds else ["none", "none", "fold"])
    with pytest.raises(ConfigError, match=r"musk1 was run with(out)? `feature_kind"):
        plan_of(**settings, datasets=[{"name": "musk1", "feature_kind": "counts"}])


def test_a_method_runs_only_on_its_datasets_and_is_not_excluded_from_the_rest():
    study = {"datasets": KINDS, "methods": ["mind", "miles"]}
    plan = plan_of(**study, only_on={"miles": ["alt_atheism"]})
    assert [name for _, name, unit, _ in plan.jobs if unit == "miles"] == ["alt_atheism"]
    assert len(scales(plan, "mind")) == 3 and not plan.excluded
    assert load_config([], plan.config) == plan.config
    for wrong, cause in ({"mile": ["musk1"]}, "method"), ({"miles": ["musk"]}, "dataset"):
        with pytest.raises(ConfigError, match=f"unknown {cause} .* Did you mean"):
            plan_of(**study, only_on=wrong)


@pytest.mark.parametrize("folds_per_job", [1, 3, 100])
def test_no_fold_runs_after_a_timeout_however_the_jobs_are_cut(
    tmp_path, monkeypatch, folds_per_job
):
    ran = []

    def run(_, fold):
        ran.append(fold.fold)
        return Outcome(status="timeout" if fold.fold == 1 else "ok"), {}

    monkeypatch.setattr(fit.Supervisor, "run", run)
    plan = plan_of(
        datasets=["concept25"],
        methods=["minimax"],
        experiments={"comparison": {"datasets": ["concept25"]}},
        **{"folds": 4, "repeats": 1, "folds_per_job": folds_per_job, "stop_after_timeout": True},
    )
    places = Places(str(tmp_path))
    bags, splits, output = (str(tmp_path / name) for name in ("b.npz", "s.csv", "o.json"))
    build_bags(plan.source("concept25"), places, bags, tmp_path / "a.json", tmp_path / "c.json")
    split_bags(plan.split_job("concept25"), bags, splits)
    fit.fit_folds(*plan.jobs.values(), places, bags, splits, output)
    folds = read_outcomes(output).folds
    assert ran == [0, 1]
    assert [fold.status for fold in folds] == ["ok", "timeout", "timeout", "timeout"]
    assert [fold.message.startswith("not run") for fold in folds] == [False, False, True, True]
