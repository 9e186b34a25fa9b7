"""How often the 95 % intervals of `evaluate` hold the truth, on simulated test sets.

    python benchmarks/intervals.py [--sets 200] [--bags 120] [--task classification]

For each task, mean pooling is fitted once to 150 simulated bags. Its true scores are those on
40,000 further bags. Each test set then goes through `bagspace.evaluate`. Grouped, a patient has one
to five bags, which share their target and most of their noise.
"""

import argparse
import warnings
from typing import Any

import numpy as np
import pandas as pd

from bagspace import Bags, evaluate, learners
from bagspace.evaluation.bootstrap import weighted_metrics
from bagspace.evaluation.fitted_models import tested
from bagspace.evaluation.labelled_bags import target_of
from bagspace.tasks.catalog import CLASSIFICATION, MULTILABEL, REGRESSION, SURVIVAL, TASKS
from bagspace.tasks.survival import outcomes

LEARNERS = {
    CLASSIFICATION.name: "MeanPooling",
    REGRESSION.name: "MeanPoolingRegressor",
    SURVIVAL.name: "MeanPoolingSurvival",
    MULTILABEL.name: "MeanPooling",
}
_BAGS_IN_A_PART = 2000


def simulated(
    task: str, count: int, rng: np.random.Generator, *, grouped: bool
) -> tuple[Bags, Any]:
    """Bags of two instances, whose three features each show one hidden value through noise."""
    owners = np.repeat(np.arange(count), rng.integers(1, 6, count) if grouped else 1)[:count]
    hidden = rng.normal(size=(count, 3))
    shared = (hidden + 0.8 * rng.normal(size=(count, 3)))[owners, None]
    names = [f"{rng.integers(2**60)}" for _ in range(count)]
    groups = np.array(names)[owners] if grouped else None
    bags = Bags(shared + 0.5 * rng.normal(size=(count, 2, 3)), groups=groups)
    event, censoring = rng.exponential(np.exp(-hidden[:, 0])), rng.exponential(1.5, count)
    targets = {
        CLASSIFICATION.name: (hidden[:, 0] > 0.4).astype(np.int64),
        REGRESSION.name: hidden[:, 0],
        SURVIVAL.name: outcomes(event < censoring, np.minimum(event, censoring)),
        MULTILABEL.name: (hidden > [0, 0.4, 0.7]).astype(np.int64),
    }
    return bags, targets[task][owners]


def coverage(task: str, n_sets: int, n_bags: int, *, grouped: bool, n_parts: int = 20) -> pd.Series:
    """The share of test sets on which each metric's interval holds its true value."""
    rng = np.random.default_rng(0)
    model = getattr(learners, LEARNERS[task])().fit(*simulated(task, 150, rng, grouped=False))
    target, parts = target_of(model), []
    for _ in range(n_parts):
        bags, y = simulated(task, _BAGS_IN_A_PART, rng, grouped=False)
        predictions = tested(model, bags, target, y).predictions
        parts.append(pd.DataFrame(weighted_metrics(target, predictions, np.ones((1, len(y))))))
    truth, held = pd.concat(parts).mean(), []
    for _ in range(n_sets):
        found = evaluate(model, *simulated(task, n_bags, rng, grouped=grouped), new_patients=True)
        found = found.summary.set_index("metric").reindex(truth.index)
        held.append((found["ci_low"] <= truth) & (truth <= found["ci_high"]))
    return pd.DataFrame(held).mean()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--sets", type=int, default=200)
    parser.add_argument("--bags", type=int, default=120)
    parser.add_argument("--task", choices=list(TASKS), nargs="+", default=list(TASKS))
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    columns = {
        title: pd.concat(
            {t: coverage(t, options.sets, options.bags, grouped=grouped) for t in options.task}
        )
        for title, grouped in (("not grouped", False), ("grouped", True))
    }
    print((100 * pd.DataFrame(columns)).round(1).to_string())


if __name__ == "__main__":
    main()
