"""A finished study made from made-up scores, and its export, with no workflow and no fit."""

from functools import cache

import numpy as np
import pandas as pd
from synthetic_scores import grid, join

from bagspace._csv import write_csv
from bagspace._files import write_json
from bagspace.bags import Bags
from bagspace.reporting.build import build_report
from bagspace.reporting.page.build import write_page
from bagspace.reporting.scores import read_scores
from bagspace.study.config import load_config
from bagspace.study.layout import Layout
from bagspace.study.plan import Plan
from bagspace.study.provenance import read_provenance, write_provenance
from bagspace.study.published_steps import export_published

SIZES = {"positive_bags": 47, "negative_bags": 45, "features": 166, "instances": 476}
SIZES |= {"mean_bag_size": 476 / 92, "min_bag_size": 2, "max_bag_size": 40}


def layout_of(**settings):
    return Layout(Plan(load_config([], {"name": "made_up"} | settings)))


def write_splits(path, repeats, shift=0):
    rows = [(f"b{i}", i % 2, r, (i + r + shift) % 3) for r in range(repeats) for i in range(6)]
    write_csv(path, ("bag", "label", "repeat", "fold"), rows)


def finish(layout, scores):
    """Write what the workflow would have, had the layout's study given these scores."""
    plan = layout.plan
    write_csv(layout.path("scores"), scores.columns, scores.itertuples(index=False))
    scores = read_scores(layout.path("scores"))
    sources = [plan.source(name) for name in plan.datasets]
    write_provenance(plan.saved_config, sources, [], layout.path("provenance"))
    summaries, properties = [{"dataset": name, **SIZES} for name in plan.datasets], []
    for summary in summaries:
        write_json(layout.path("summary", dataset=summary["dataset"]), summary)
        write_splits(layout.path("splits", dataset=summary["dataset"]), plan.config["repeats"])
    for name, measures in plan.properties.items():
        rows = [{"property": "nef", "dataset": name, "measure": m, "value": 25.5} for m in measures]
        write_json(layout.path("properties", dataset=name), rows)
        properties += rows
    bags = Bags(np.random.default_rng(0).normal(size=(4, 3, 5)), ids=["007", "NA", "=1", "d"])
    shown = plan.sections.get("projections", {}).get("datasets", [])
    for key, context in layout.report_contexts().items():
        build_report(
            key,
            plan.folder,
            context,
            scores=scores,
            datasets=pd.DataFrame(summaries),
            properties=pd.DataFrame(properties),
            bags=dict.fromkeys(shown, (bags, np.array([*"0101"]))),
        )
    provenance = read_provenance(plan.folder)
    write_page(plan.folder, layout.report_contexts(), scores, provenance)


def export(layout):
    inputs = layout.export_inputs(None)
    del inputs["provenance"]
    config = layout.plan.config | {"results": str(layout.plan.folder)}
    export_published(config, layout.manifest(), layout.path("export"), **inputs)
    return layout.plan.folder / "published"


@cache
def exported_study(base):
    """The folder of a study with failed folds and an excluded pair; its export is `published/`."""
    folder = base / "made up"
    datasets, methods = ["musk1", "elephant"], ["mind", "miles", "apr", "auto"]
    layout = layout_of(
        results=str(folder),
        import_paths=[str(folder / "code")],
        seed=7,
        folds=3,
        repeats=2,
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
    finish(layout, scores)
    export(layout)
    return folder
