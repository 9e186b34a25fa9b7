"""A finished study made from made-up scores, and its export, with no workflow and no fit."""

from functools import cache

import numpy as np
from synthetic_scores import grid, join

from bagspace.bags import Bags
from bagspace.io import Dataset
from bagspace.study.config import load_config
from bagspace.study.plan import Plan
from bagspace.study.provenance.summary import write_provenance
from bagspace.study.published.export import export_published
from bagspace.study.reports import planned_manifest, report_contexts
from bagspace.study.steps.page import assemble_page
from bagspace.study.steps.report import make_report
from bagspace.utils.files import write_json
from bagspace.utils.text import write_csv

SIZES = {"positive_bags": 47, "negative_bags": 45, "features": 166, "instances": 476}
SIZES |= {"mean_bag_size": 476 / 92, "min_bag_size": 2, "max_bag_size": 40}


def plan_of(**settings):
    return Plan(load_config([], {"name": "made_up"} | settings))


def write_splits(path, repeats, shift=0):
    rows = [(f"b{i}", i % 2, r, (i + r + shift) % 3) for r in range(repeats) for i in range(6)]
    write_csv(path, ("bag", "label", "repeat", "fold"), rows)


def record(plan, scores):
    """Write what the workflow would have before its reports, and return some of the files."""
    folder = plan.folder
    write_csv(folder / "scores.csv", scores.columns, scores.itertuples(index=False))
    sources = [plan.source(name) for name in plan.datasets]
    write_provenance(plan.saved_config, sources, [], folder / "provenance.json")
    files = {"datasets": [], "properties": []}
    for name in plan.datasets:
        files["datasets"].append(folder / f"work/bags/{name}/summary.json")
        write_json(files["datasets"][-1], {"dataset": name, **SIZES})
    for name in {*plan.datasets, *(job.dataset for job in plan.jobs.values())}:
        write_splits(folder / f"splits/{name}.csv", plan.config["repeats"])
    return files


def finish(plan, scores):
    """The same, with the reports and the page."""
    folder, contexts, files = plan.folder, report_contexts(plan), record(plan, scores)
    bags = Bags(np.random.default_rng(0).normal(size=(4, 3, 5)), ids=["007", "NA", "=1", "d"])
    shown = plan.settings.get("projections", {}).get("datasets", [])
    stored = [folder / f"work/bags/{name}/none.npz" for name in shown]
    for path in stored:
        Dataset(bags, np.array([*"0101"])).save(path)
    sections = [folder / f"work/sections/{key}.json" for key in contexts]
    for (key, context), section in zip(contexts.items(), sections, strict=True):
        inputs = {"scores": [folder / "scores.csv"], "bags": stored, **files}
        make_report(key, folder, context, section, **inputs)
    assemble_page(folder, sections, contexts, folder / "scores.csv")
    return files


def export(plan, *, has_reports=True, **files):
    folder, outputs = plan.folder, [plan.outputs(key) for key in plan.reports if has_reports]
    export_published(
        plan.config | {"results": str(folder)},
        planned_manifest(plan),
        folder / "published",
        scores=folder / "scores.csv",
        reports=[folder / file for files in outputs for file in files],
        splits=sorted(folder.glob("splits/*.csv")),
        **files,
    )


@cache
def exported_study(base):
    """The folder of a study with failed folds and an excluded pair; its export is `published/`."""
    folder = base / "made up"
    datasets, methods = ["musk1", "elephant"], ["mind", "miles", "apr", "auto"]
    plan = plan_of(
        results=str(folder),
        import_paths=[str(folder / "code")],
        seed=7,
        folds=3,
        repeats=2,
        scaling="dataset",
        datasets=datasets,
        methods=methods,
        exclude=[{"method": ["apr"], "dataset": ["elephant"], "experiment": ["comparison"]}],
        experiments={"noise": {"methods": ["mind"]}, "projections": {"datasets": ["musk1"]}},
    )
    comparison = grid("comparison", n=6, folds=3, dataset=datasets, method=methods)
    scores = join(
        comparison.query("not (method == 'apr' and dataset == 'elephant')"),
        grid("noise", n=6, folds=3, dataset=datasets, value=[0, 30]),
    )
    failed = scores.query("method == 'miles' and dataset == 'musk1'").index[0]
    scores.loc[failed, ["auc", "accuracy", "fit_seconds", "predict_seconds"]] = np.nan
    scores.loc[failed, ["status", "message"]] = "error", f"OSError: no file {folder}/work/a.npy"
    export(plan, **finish(plan, scores))
    return folder
