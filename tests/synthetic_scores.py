"""Made-up fold scores, in the format of scores.csv, for testing the reports."""

from itertools import product

import numpy as np
import pandas as pd

from bagspace.evaluation.score_format import COLUMNS

TABLE5 = ["em_dd", "mi_svm", "milboost", "miles", "minimax", "mind"]
MILD_PAIR = ["mild_labelled_only", "mild_co_trained"]


def cell(values, *, folds=None, **names):
    """One cell's folds with these AUCs. A text in place of an AUC is that fold's status."""
    folds = folds or len(values)
    rows = [
        dict.fromkeys(["measure", "classifier", "setting", "value", "message"], "")
        | {"experiment": "comparison", "dataset": "musk1", "method": "mind", "n_train": 80}
        | {"repeat": i // folds, "fold": i % folds, "pooled": False}
        | (
            {"status": value}
            if isinstance(value, str)
            else {"status": "ok", "auc": value, "accuracy": value / 2}
            | {"fit_seconds": 0.1 * (i + 1), "predict_seconds": 0.01 * (i + 1)}
        )
        | names
        for i, value in enumerate(values)
    ]
    return pd.DataFrame(rows, columns=COLUMNS)


def join(*cells):
    return pd.concat(cells, ignore_index=True)


def grid(experiment, *, n=5, folds=None, **axes):
    """Seeded random scores for every combination of the values of `axes`."""
    rng = np.random.default_rng(0)
    return join(
        *(
            cell(
                np.clip(rng.uniform(0.6, 0.95) + rng.normal(0, 0.05, n), 0, 1),
                folds=folds,
                experiment=experiment,
                **dict(zip(axes, map(str, combination), strict=True)),
            )
            for combination in product(*axes.values())
        )
    )


def every_experiment(datasets, methods):
    """Scores for every report."""
    on = {"dataset": datasets}
    return join(
        grid(
            "measures", **on, measure=["meanmin", "minmin", "emd"], classifier=["svm", "logistic"]
        ),
        grid("comparison", **on, method=methods),
        grid("curves", n=3, folds=1, **on, method=methods[:7], value=[5, 10, 20, 40]),
        grid("sival", **on, value=["minmin", "meanmin"]),
        grid("sival_curves", n=3, folds=1, **on, method=["miles", "mind"], value=[5, 10]),
        grid("unlabelled", n=3, folds=1, **on, method=MILD_PAIR, value=[2, 5]),
        grid("bag_size", n=3, folds=1, **on, measure=["meanmin", "emd"], value=[3, 30]),
        grid("informative_share", n=3, folds=1, **on, measure=["meanmin", "emd"], value=[5, 50]),
        grid("noise", **on, method=methods[:5], value=[0, 10, 30]),
        grid("concept_time", **on, method=["mild_disambiguation", "apr"]).assign(auc=np.nan),
        grid("directions", **on, value=["to", "from", "both", "mean"]),
        grid("prototypes", **on, value=[2, 10, 5, "all"]),
        grid("neighbours", **on),
        grid("neighbours", **on, method=["nearest_neighbours"], value=[1, 3]),
        grid("sigma", **on, value=[0.25, 1, 4]),
        grid("miles_kernel", **on, method=["miles"], value=["rbf", "linear"]),
        grid("instances", **on, method=methods),
        grid("fixed_split", n=1, **on, method=methods),
        grid("likely_causes", **on, method=["miles"], value=["ours", "likely"]),
    )
