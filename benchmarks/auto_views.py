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

from bagspace import Bags, load_dataset
from bagspace.bags.splits import grouped_folds
from bagspace.datasets import dataset_info
from bagspace.learners import AutoMIL
from bagspace.learners.auto.stack import Stack
from bagspace.tasks.class_metrics import auc
from bagspace.utils.files import project_file, read_project_yaml

BENCHMARK = read_project_yaml(project_file("config/benchmark.yaml"))
DEVELOPMENT = [n for n in BENCHMARK["datasets"] if n in BENCHMARK["statistics"]["development"]]


def fit_fold(bags: Bags, y: Any, train: Any, test: Any) -> dict[str, Any]:
    """Return the views' held-out and test scores, and AutoMIL's CPU time."""
    start = time.process_time()
    model = AutoMIL().fit(bags[train], y[train])
    return {
        "names": np.array(model._names),
        "favour": model._favour,
        "held_out": model._held_out,
        "scores": model._view_scores(bags[test]),
        "seconds": time.process_time() - start,
    }


def measure(fold: dict[str, Any], output: int, y_train: Any, y_test: Any) -> dict[Any, float]:
    """Return the figures of one class in one fold, keyed by table and column."""
    names, held_out, scores = fold["names"], fold["held_out"][output], fold["scores"][output]
    # The folds only serve the calibration, which changes no AUC.
    weights, folds = np.ones(len(y_train)), [(np.arange(len(y_train)),) * 2]

    def stacked(used: Any) -> tuple[float, Stack]:
        stack = Stack(held_out[:, used], y_train, weights, folds, favour=fold["favour"][used])
        return 100 * auc(y_test, stack.log_odds(scores[:, used])), stack

    together, stack = stacked(slice(None))
    row = {("score", "AutoMIL"): together, ("score", "seconds"): float(fold["seconds"])}
    for view in dict.fromkeys(names):
        row["alone", view] = stacked(names == view)[0]
        row["gain", view] = together - stacked(names != view)[0]
        row["weight", view] = 100 * stack.weights[names == view].sum() / stack.weights.sum()
    return row


def evaluate(name: str, seed: int, n_folds: int, folder: Path | None) -> pd.Series:
    """Return the mean figures of one dataset. Folds found in `folder` are not fitted again."""
    bags, labels = load_dataset(name)
    classes, y = np.unique(labels, return_inverse=True)
    groups = np.arange(len(y)) if bags.groups is None else bags.groups
    fold_of, rows = grouped_folds(y, groups, n_folds, key=seed), []
    for index in range(n_folds):
        train, test = np.flatnonzero(fold_of != index), np.flatnonzero(fold_of == index)
        path = folder / f"{name}-{seed}-{index}-of-{n_folds}.npz" if folder else None
        if path and path.exists():
            fold = dict(np.load(path))
        else:
            fold = fit_fold(bags, y, train, test)
            if path:
                path.parent.mkdir(parents=True, exist_ok=True)
                np.savez(path, **fold)
        # Two classes have one output, which is that of the second.
        for output, code in enumerate(range(len(classes) == 2, len(classes))):
            rows.append(measure(fold, output, y[train] == code, y[test] == code))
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
