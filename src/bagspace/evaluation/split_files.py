"""Splits as data: the CSV files that every method reads, ours or anyone's."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from bagspace._csv import read_csv, write_csv
from bagspace._files import PathLike
from bagspace.evaluation.problem import Problem
from bagspace.evaluation.records import CrossValidation, FixedSplit, Splitting, Subsamples
from bagspace.evaluation.splits import TEST, Indices, assign_curve_ranks, assign_folds, hold_out

NEVER_TESTED = -1  # The fold of a training bag, where the test set is fixed.


def write_splits(path: PathLike, problem: Problem, splitting: Splitting, key: object) -> None:
    """Write `bag, label, repeat, fold`: a bag is tested in its fold and trains in the others.

    Subsamples have a `rank` in place of the fold.
    """
    ids, labels = problem.bags.ids, problem.labels.tolist()
    rows = (
        (bag, label, repeat, value)
        for repeat, values in enumerate(_repeats(problem, splitting, key))
        for bag, label, value in zip(ids, labels, values.tolist(), strict=True)
    )
    column = "rank" if isinstance(splitting, Subsamples) else "fold"
    write_csv(path, ("bag", "label", "repeat", column), rows)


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


def _repeats(problem: Problem, splitting: Splitting, key: object) -> Iterator[Indices]:
    ids, strata, groups = problem.bags.ids, problem.strata, problem.groups
    match splitting:
        case FixedSplit(n_training_bags):
            yield np.where(np.arange(len(ids)) >= n_training_bags, 0, NEVER_TESTED)
        case CrossValidation() if problem.is_test is not None:
            yield np.where(problem.is_test, 0, NEVER_TESTED)
        case CrossValidation(repeats, folds):
            yield from (assign_folds(ids, strata, groups, folds, (key, r)) for r in range(repeats))
        case Subsamples(repeats, test_fraction):
            for repeat in range(repeats):
                own, is_test = (key, "curve", repeat), problem.is_test
                if is_test is None:
                    is_test = hold_out(ids, strata, groups, test_fraction, own)
                yield assign_curve_ranks(ids, strata, is_test, own)
