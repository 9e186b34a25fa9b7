"""Splits as data: the CSV files that every method reads, ours or anyone's."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np

from bagspace._csv import read_csv, write_csv
from bagspace._files import PathLike
from bagspace.evaluation.problem import Problem
from bagspace.evaluation.splits import TEST, Indices, assign_curve_ranks, assign_folds, hold_out

NEVER_TESTED = -1  # The fold of a training bag, where the test set is fixed.


def write_folds(path: PathLike, problem: Problem, key: object, folds: int, repeats: int) -> None:
    """Write `bag, label, repeat, fold`. A bag is tested in its fold and trains in the others."""
    if problem.is_test is not None:
        rounds = [np.where(problem.is_test, 0, NEVER_TESTED)]
    else:
        ids, y = problem.bags.ids, problem.y
        rounds = [assign_folds(ids, y, problem.groups, folds, (key, r)) for r in range(repeats)]
    _write(path, problem, "fold", rounds)


def write_fixed_split(path: PathLike, problem: Problem, n_training_bags: int) -> None:
    """Write the one fold that tests every bag after the first `n_training_bags`."""
    is_test = np.arange(len(problem.bags)) >= n_training_bags
    _write(path, problem, "fold", [np.where(is_test, 0, NEVER_TESTED)])


def write_curve_splits(
    path: PathLike, problem: Problem, key: object, test_fraction: float, iterations: int
) -> None:
    """Write `bag, label, repeat, rank`, a repeat for each iteration of the learning curves."""
    ids, y, rounds = problem.bags.ids, problem.y, []
    for iteration in range(iterations):
        own = (key, "curve", iteration)
        is_test = problem.is_test
        if is_test is None:
            is_test = hold_out(ids, y, problem.groups, test_fraction, own)
        rounds.append(assign_curve_ranks(ids, y, is_test, own))
    _write(path, problem, "rank", rounds)


def read_splits(path: PathLike) -> Indices:
    """Return the folds or ranks, with a row per repeat and a column per bag."""
    _, rows = read_csv(Path(path))
    values = np.array([int(row[3]) for row in rows], dtype=np.int64)
    return values.reshape(int(rows[-1][2]) + 1, -1)


def fold_indices(folds: Indices, fold: int) -> tuple[Indices, Indices]:
    """The training and test bags of one fold."""
    return np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)


def curve_indices(ranks: Indices, bags_per_class: int) -> tuple[Indices, Indices]:
    """The training and test bags of one point on a learning curve."""
    is_test = ranks == TEST
    return np.flatnonzero(~is_test & (ranks < bags_per_class)), np.flatnonzero(is_test)


def _write(path: PathLike, problem: Problem, column: str, rounds: Iterable[Indices]) -> None:
    ids, labels = problem.bags.ids, problem.labels.tolist()
    rows = (
        (bag, label, repeat, value)
        for repeat, values in enumerate(rounds)
        for bag, label, value in zip(ids, labels, values.tolist(), strict=True)
    )
    write_csv(path, ("bag", "label", "repeat", column), rows)
