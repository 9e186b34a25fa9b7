"""From a job to its folds, and from their outcomes to its file."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from functools import cache
from typing import Any

import numpy as np

from bagspace.evaluation.records import Fold, Outcome, Parts
from bagspace.evaluation.resampling import usable_bags
from bagspace.evaluation.score_format import LABELS
from bagspace.evaluation.splits import SplitFile, donors
from bagspace.io.dataset import Dataset
from bagspace.study.jobs import FitJob
from bagspace.study.outcomes import Outcomes, ScoredFold
from bagspace.tasks.catalog import TASKS
from bagspace.utils.files import PathLike
from bagspace.utils.hashing import digest

_LONGEST_MESSAGE = 500


def folds_of(
    job: FitJob, splits: PathLike, bags: PathLike | None = None, instance_labels: str | None = None
) -> list[Fold]:
    """List a job's folds, each with its training and test bags and its seed.

    A fold's seed, and a permutation, are the same for every method and experiment.
    Permuted and resampled cells need the file of `bags`, and diluted ones `instance_labels` too.
    """
    file, folds = SplitFile(splits), []
    wanted = {repeat for index, repeat, _ in job.folds if job.cells[index].permuted}
    reads_bags = wanted or any(cell.resampling for cell in job.cells)
    dataset = Dataset.load(bags) if bags and reads_bags else None
    permutations = _permutations(job, wanted, file, dataset) if dataset and wanted else {}
    labels = np.load(instance_labels) if instance_labels else None
    parts = cache(lambda repeat: repeat_parts(file, repeat, job.seed_of(repeat, 0)))
    for index, repeat, fold in job.folds:
        cell = job.cells[index]
        drawn, given = (0, permutations[repeat]) if cell.permuted else (repeat, None)
        if cell.bags_per_class is None:
            train, test = file.fold(drawn, fold)
        elif cell.resampling:
            assert dataset is not None
            usable = usable_bags(dataset.bags, dataset.study_y, cell.resampling, labels)
            train, test = file.few(drawn, cell.bags_per_class, dataset, usable)
        else:
            train, test = file.curve(drawn, cell.bags_per_class)
        seed = job.seed_of(drawn, fold)
        own = parts(drawn)[fold] if cell.sketches and not job.splits_of else None
        folds.append(Fold(cell, repeat, fold, seed, train.tolist(), test.tolist(), given, own))
        if cell.takes_unlabelled and cell.bags_per_class:
            unlabelled = file.beyond_curve(drawn, cell.bags_per_class)
            folds[-1] = replace(folds[-1], unlabelled=unlabelled.tolist())
    return folds


def repeat_parts(file: SplitFile, repeat: int, seed: int) -> list[Parts]:
    """For each fold of one repeat, the parts of its training bags. Only the splits decide them."""
    trains = [file.fold(repeat, fold)[0] for fold, _ in enumerate(file.folds(repeats=1))]
    is_member = np.zeros((1 + max(train.max(initial=0) for train in trains), len(trains)), bool)
    for fold, train in enumerate(trains):
        is_member[train, fold] = True
    numbers = np.unique(is_member, axis=0, return_inverse=True)[1].ravel()
    fewest = min(filter(None, map(len, trains)), default=0)
    return [Parts(numbers[train].tolist(), fewest, seed) for train in trains]


def _permutations(
    job: FitJob, numbers: set[int], file: SplitFile, dataset: Dataset
) -> dict[int, list[int]]:
    first, key = list(file.folds(repeats=1)), (job.seed, job.dataset, "permutation")
    return {n: donors(dataset.labels, dataset.groups, first, (key, n)).tolist() for n in numbers}


def _held_out(dataset: Dataset, fold: Fold) -> str:
    """The value that the fold's test bags share in the column that gave the splits, if any."""
    cells = dataset.bag_columns.get(dataset.columns.get("splits", [""])[0])
    values = set() if cells is None else set(cells[fold.test])
    return (values.pop() or "") if len(values) == 1 else ""


def write_outcomes(
    output: PathLike,
    job: FitJob,
    dataset: Dataset,
    results: Sequence[tuple[Fold, Outcome, dict[str, Any]]],
) -> None:
    """Write a job's file. Each result has its own environment, as it may be from an earlier run."""
    truth, scored = dataset.target.truth(dataset.study_y), []
    for fold, outcome, environment in results:
        test = [] if outcome.scores is None else fold.test
        message = " ".join(outcome.message.split())[:_LONGEST_MESSAGE]
        scored.append(
            ScoredFold(
                **{name: getattr(fold.cell, name) for name in LABELS},
                **vars(replace(outcome, message=message)),
                n_train=len(fold.train),
                repeat=fold.repeat,
                fold=fold.fold,
                bags=dataset.bags.ids[test].tolist(),
                truth=truth[[fold.donors[i] for i in test] if fold.donors else test].tolist(),
                made_by=digest(environment),
                held_out=_held_out(dataset, fold),
                fold_score=outcome.metrics.get(TASKS[dataset.task].metrics[0].name),
            )
        )
    Outcomes(
        experiment=job.experiment,
        dataset=job.dataset,
        task=dataset.task,
        target=asdict(dataset.target),
        environments={digest(environment): environment for *_, environment in results},
        folds=scored,
    ).write(output)
