"""How often the report of one dataset finds something in noise, and how often in a real signal.

    python benchmarks/false_alarms.py [--datasets 200] [--task classification] [--signal 0]

A dataset has 60 bags of 5 × 8 random values. Grouped, they are 20 patients' three bags, which share
a target and an offset. The methods are one linear model on disjoint features, and so are equally
good. With `--signal`, the first one's features tell the target. The splits, metrics and tests are
those of a study; the models are quick stand-ins, so that the fits take minutes.
"""

import argparse
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from scipy.stats import ttest_rel

from bagspace import Bags
from bagspace.evaluation.bag_map import BagMap
from bagspace.evaluation.inference import TestedFold
from bagspace.evaluation.splits import assign_folds, donors, fold_indices
from bagspace.io import Dataset
from bagspace.reporting.one_dataset.evidence import BEST, Evidence, MethodFolds, standings
from bagspace.tasks.catalog import CLASSIFICATION, REGRESSION, SURVIVAL, TASKS
from bagspace.tasks.survival import outcome_texts, outcomes
from bagspace.tasks.target import Predictions, Target

BAGS, FOLDS, FEATURES, ALPHA = 60, 10, 8, 0.05
FIXED = 0  # In place of the repeats: half the bags are one test set.


def noise(task: str, seed: int, n_methods: int, *, grouped: bool, signal: float) -> tuple[Any, ...]:
    """Each method's means of the bags, their labels as a study stores them, and their groups."""
    rng, groups = np.random.default_rng(seed), np.arange(BAGS) // (3 if grouped else 1)
    hidden = rng.permutation(np.linspace(-1.7, 1.7, groups.max() + 1))[groups]
    means = rng.normal(size=(n_methods, BAGS, 5, FEATURES)).mean(axis=2)
    means += grouped * rng.normal(size=(n_methods, groups.max() + 1, FEATURES))[:, groups]
    means[0, :, 0] += signal * means.std() * hidden
    has_event = (rng.random(groups.max() + 1) < 0.7)[groups]
    labels = {
        CLASSIFICATION.name: (hidden > 0).astype(np.int64).astype(str),
        REGRESSION.name: hidden.astype(str),
        SURVIVAL.name: outcome_texts(outcomes(has_event, np.exp(-hidden))),
    }
    return means, labels[task], groups


def tested(target: Target, y: Any, means: Any, split: Any, repeat: int) -> TestedFold:
    """Ridge regression on the class, the number, or how early the time is."""
    train, test = split
    aim = -np.log(y["time"]) if y.dtype.names else y.astype(np.float64)
    centred = means - means[train].mean(axis=0)
    gram = centred[train].T @ centred[train] + np.eye(FEATURES)
    scores = aim[train].mean() + centred[test] @ np.linalg.solve(
        gram, centred[train].T @ aim[train]
    )
    predictions = Predictions(target.truth(y[test]), scores, None)
    return TestedFold(repeat, test, predictions, target.metrics(predictions))


def claims(seed: int, repeats: int, grouped: bool, options: argparse.Namespace) -> dict[str, bool]:
    """What the report would say of one dataset."""
    task, ids = TASKS[options.task], np.arange(BAGS).astype(str)
    means, labels, groups = noise(
        task.name, seed, options.methods, grouped=grouped, signal=options.signal
    )
    positive = "1" if task is CLASSIFICATION else None
    target = task.target_class().of(labels, positive)
    y, count = target.y(labels), 2 if repeats == FIXED else FOLDS
    splits = []
    for repeat in range(max(1, repeats)):
        folds = assign_folds(
            ids, target.balanced(y), groups if grouped else None, count, (seed, repeat)
        )
        splits.append(
            [fold_indices(folds, fold) for fold in range(1 if repeats == FIXED else count)]
        )
    permuted = [
        y[donors(labels, groups, splits[0], (seed, n))] for n in range(options.permutations)
    ]

    def run(own: Any, targets: list[Any], each: list[Any]) -> MethodFolds:
        pairs = enumerate(zip(targets, each, strict=True))
        folds = [tested(target, t, own, split, r) for r, (t, some) in pairs for split in some]
        return MethodFolds(folds, len(folds), len(splits[0][0][0]))

    runs = {str(m): run(own, [y] * len(splits), splits) for m, own in enumerate(means)}
    others = {str(m): run(own, permuted, splits[:1] * len(permuted)) for m, own in enumerate(means)}
    dataset = Dataset(
        Bags(np.zeros((BAGS, 1, 1)), ids, groups=groups),
        y,
        splits=tuple(splits[0]) if repeats == FIXED else None,
        task=task.name,
        positive=positive,
    )
    no_map = BagMap(bags=[], points=[], nearest=[], explained=(0, 0))
    evidence = Evidence(dataset, runs, others if permuted else {}, None, no_map)
    best, *rest = standings(evidence, metric := task.metrics[0], ALPHA)
    by_fold = [
        evidence.estimates[place.method][metric.name].draws.ravel() for place in (best, *rest)
    ]
    return {
        "worse": any(place.against[BEST].p_value <= ALPHA for place in rest),
        "better than chance": best.p_adjusted <= ALPHA,
        "worse, by a plain t-test": repeats != FIXED
        and any(ttest_rel(by_fold[0], other).pvalue <= ALPHA for other in by_fold[1:]),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--datasets", type=int, default=200)
    parser.add_argument("--methods", type=int, default=2)
    parser.add_argument("--permutations", type=int, default=0)
    parser.add_argument("--signal", type=float, default=0)
    parser.add_argument("--task", choices=list(TASKS)[:3], default=CLASSIFICATION.name)
    parser.add_argument("--repeats", type=int, nargs="+", default=[1, 5, FIXED])
    options = parser.parse_args()
    rows = {}
    for repeats, grouped in product(options.repeats, (False, True)):
        jobs = (delayed(claims)(s, repeats, grouped, options) for s in range(options.datasets))
        protocol = "fixed test set" if repeats == FIXED else f"{repeats} × {FOLDS} folds"
        rows[protocol, "grouped" if grouped else "not grouped"] = pd.DataFrame(
            Parallel(-1)(jobs)
        ).mean()
    print((100 * pd.DataFrame(rows).T).round(1).to_string())


if __name__ == "__main__":
    main()
