"""Small studies in the form of the benchmark and of the pathology study, with made-up scores."""

from functools import cache

import numpy as np
import pandas as pd
from synthetic_scores import cell, join
from synthetic_study import export, plan_of, record

from bagspace.study.config import load_config
from bagspace.study.plan import Plan
from bagspace.utils.files import project_file

METHODS = ["auto", "mind", "mean_pool", "abmil", "miles"]
# Each dataset's score × 100 under each of the methods. The last is a C-index.
SCORES = pd.DataFrame.from_dict(
    {
        "musk1": [99, 80, 70, 60, 50],
        "musk2": [71, 90, 80, 66, 60],
        "fox": [95, 60, 62, 64, 66],
        "tiger": [80, 81, 70, 75, 60],
        "elephant": [90, 87, 72, 77, 66],
        "alt_atheism": [90, 70, 80, 60, 65],
        "sci_med": [84, 74, 82, 68, 61],
        "scene": [86, 85, 79, 88, 70],
        "tcga_kirp_survival": [70, 76, 77, 60, np.nan],
    },
    orient="index",
    columns=METHODS,
)
DEVELOPMENT = ["musk1", "fox", "alt_atheism"]


def folds_of(table, experiment="comparison"):
    """Two folds for each score, one point either side of it."""
    cells = []
    for (dataset, method), score in table.stack().dropna().items():
        values = [(score - 1) / 100, (score + 1) / 100]
        folds = cell(values, experiment=experiment, dataset=dataset, method=method)
        if dataset.endswith("survival"):
            folds = folds.assign(c_index=folds["auc"], auc=np.nan, accuracy=np.nan)
        cells.append(folds)
    return join(*cells)


def family_plan(**settings):
    statistics = {"over": "families", "reference": "auto", "development": DEVELOPMENT}
    study = {"name": "benchmark", "folds": 2, "repeats": 1, "statistics": statistics}
    return plan_of(**study | {"datasets": list(SCORES.index), "methods": METHODS} | settings)


@cache
def exported_families(base):
    """The folder that has `results/benchmark/published` and `results/pathology/published`."""
    root, texts = base / "families", ["alt_atheism", "sci_med"]
    plan = family_plan(
        results=str(root / "results/benchmark"),
        experiments={"instances": {"datasets": texts, "methods": METHODS}},
    )
    scores = join(folds_of(SCORES), folds_of(SCORES.loc[texts] - 10, "instances"))
    export(plan, has_reports=False, **record(plan, scores))

    settings = {"results": str(root / "results/pathology")}
    plan = Plan(load_config([project_file("config/pathology.yaml")], settings))
    methods = [entry["name"] for entry in plan.config["methods"]]
    table = pd.DataFrame(dict.fromkeys(methods, 66), index=list(plan.datasets))
    table["auto"] = [90, 97, 61, 65, 75]
    again = table.iloc[:2].add(2).rename(index="{}+as_published".format)
    scores = join(folds_of(table), folds_of(again, "as_published"))
    export(plan, has_reports=False, **record(plan, scores))
    return root
