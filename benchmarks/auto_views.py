"""AutoMIL's development score, and what each of its views adds to it.

    python benchmarks/auto_views.py [DATASET ...] [--seed 1000] [--folds 10] [--scores FOLDER]

Each fold is fitted once. A view's gain is the AUC lost when the others are stacked without it.
Figures are means within each family of datasets, and then over the families.
"""

import argparse
import time
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import StratifiedKFold

from bagspace import Bags, MInD, load_dataset
from bagspace.datasets import dataset_info
from bagspace.learners import AutoMIL
from bagspace.learners.auto.stack import Stack
from bagspace.learners.base.inner_folds import inner_folds
from bagspace.utils.files import project_file, read_project_yaml

BENCHMARK = read_project_yaml(project_file("config/benchmark.yaml"))
DEVELOPMENT = [n for n in BENCHMARK["datasets"] if n in BENCHMARK["statistics"]["development"]]


def fit_fold(name: str, bags: Bags, y: Any, train: Any, test: Any) -> dict[str, Any]:
    """Return the views' held-out and test scores, MInD's, and AutoMIL's CPU time."""
    start = time.process_time()
    model = AutoMIL().fit(bags[train], y[train])
    scores = model._view_scores(bags[test])[0]
    seconds = time.process_time() - start
    mind = MInD(scale=dataset_info(name).mind_scale).fit(bags[train], y[train])
    return {
        "names": np.array(model._names),
        "favour": model._favour,
        "held_out": model._held_out[0],
        "scores": scores,
        "mind": mind.decision_function(bags[test]),
        "seconds": seconds,
    }


def measure(fold: dict[str, Any], y_train: Any, y_test: Any) -> dict[tuple[str, str], float]:
    """Return one fold's figures, keyed by table and column."""
    names = fold["names"]

    def stacked(used: Any) -> tuple[float, Stack]:
        weights, folds = np.ones(len(y_train)), inner_folds(y_train, None)
        stack = Stack(
            fold["held_out"][:, used], y_train, weights, folds, favour=fold["favour"][used]
        )
        return 100 * roc_auc_score(y_test, stack.log_odds(fold["scores"][:, used])), stack

    auc, stack = stacked(slice(None))
    row = {
        ("score", "AutoMIL"): auc,
        ("score", "MInD"): 100 * roc_auc_score(y_test, fold["mind"]),
        ("score", "seconds"): float(fold["seconds"]),
    }
    for view in dict.fromkeys(names):
        row["alone", view] = stacked(names == view)[0]
        row["gain", view] = auc - stacked(names != view)[0]
        row["weight", view] = 100 * stack.weights[names == view].sum() / stack.weights.sum()
    return row


def evaluate(name: str, seed: int, n_folds: int, folder: Path | None) -> pd.Series:
    """Return the mean figures of one dataset. Folds found in `folder` are not fitted again."""
    bags, y = load_dataset(name)
    splits, rows = StratifiedKFold(n_folds, shuffle=True, random_state=seed).split(y, y), []
    for index, (train, test) in enumerate(splits):
        path = folder / f"{name}-{seed}-{index}-of-{n_folds}.npz" if folder else None
        if path and path.exists():
            fold = dict(np.load(path))
        else:
            fold = fit_fold(name, bags, y, train, test)
            if path:
                path.parent.mkdir(parents=True, exist_ok=True)
                np.savez(path, **fold)
        rows.append(measure(fold, y[train], y[test]))
    return pd.DataFrame(rows).mean()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("datasets", nargs="*", default=DEVELOPMENT)
    parser.add_argument("--seed", type=int, default=1000)
    parser.add_argument("--folds", type=int, default=10)
    parser.add_argument("--scores", type=Path, help="a folder that keeps each fold's scores")
    options = parser.parse_args()
    # The first fit compiles.
    AutoMIL().fit([[[0.0]], [[1.0]]], [0, 1])
    table = pd.DataFrame(
        {n: evaluate(n, options.seed, options.folds, options.scores) for n in options.datasets}
    )
    table = table.T.groupby([dataset_info(n).family or n for n in table], sort=False).mean().T
    table["mean"] = table.mean(axis=1)
    table.index = pd.MultiIndex.from_tuples(table.index)
    for part in ("score", "alone", "gain", "weight"):
        print(f"\n{part}\n{table.xs(part).round(2).to_string()}")


if __name__ == "__main__":
    main()
