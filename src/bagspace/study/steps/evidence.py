"""Gathering all that the report of one dataset rests on."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from bagspace.evaluation.bag_map import BagMap
from bagspace.evaluation.inference import TestedFold
from bagspace.io.dataset import Dataset
from bagspace.reporting.one_dataset.evidence import Evidence, Examined, MethodFolds
from bagspace.study.outcomes import ScoredFold, read_outcomes
from bagspace.utils.files import read_typed


def read_evidence(
    *,
    dataset: str,
    bag_map: str,
    compared: Sequence[str],
    permuted: Sequence[str],
    examined: Sequence[str],
) -> Evidence:
    """Read the files that the report of one dataset is made from.

    `compared`, `permuted` and `examined` list the outcome files of the comparison, of the
    permutations and of the best method's second fit.
    """
    known = Dataset.load(dataset)
    places = {name: index for index, name in enumerate(known.bags.ids)}

    def run(folds: list[ScoredFold]) -> MethodFolds:
        tested = [
            TestedFold(
                f.repeat, np.array([places[name] for name in f.bags]), f.predictions, f.metrics
            )
            for f in folds
            if f.scores is not None
        ]
        return MethodFolds(
            tested, len(folds), float(np.mean([fold.n_train or 0 for fold in folds]))
        )

    best = None
    for method, folds in _by_method(examined).items():
        drivers = [fold.drivers for fold in folds if fold.drivers]
        fault = next(filter(None, (fold.message for fold in folds)), "")
        best = Examined(method, run(folds), drivers, fault)
    return Evidence(
        known,
        {method: run(folds) for method, folds in _by_method(compared).items()},
        {method: run(folds) for method, folds in _by_method(permuted).items()},
        best,
        read_typed(bag_map, BagMap),
    )


def _by_method(files: Sequence[str]) -> dict[str, list[ScoredFold]]:
    folds: dict[str, list[ScoredFold]] = defaultdict(list)
    for outcomes in map(read_outcomes, files):
        for fold in outcomes.folds:
            folds[fold.method].append(fold)
    return {name: sorted(own, key=lambda f: (f.repeat, f.fold)) for name, own in folds.items()}
