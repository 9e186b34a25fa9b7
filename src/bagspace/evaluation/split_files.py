"""Splits as data: the CSV files that every method reads, ours or anyone's."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from bagspace.bags.splits import Side, Split, as_splits
from bagspace.evaluation.records import CrossValidation, FixedSplit, Splitting, Subsamples
from bagspace.evaluation.splits import (
    TEST,
    Indices,
    assign_curve_ranks,
    assign_folds,
    hold_out,
    shuffled_ranks,
)
from bagspace.io.dataset import Dataset
from bagspace.utils.files import PathLike
from bagspace.utils.text import read_csv, write_csv

NEVER_TESTED = -1  # The fold of a training bag, where the test set is fixed.
_NEVER_DRAWN = 2**31 - 1
_COLUMNS = ("bag", "label", "repeat")


def write_splits(path: PathLike, dataset: Dataset, splitting: Splitting, key: object) -> None:
    """Write `bag, label, repeat, fold`: a bag is tested in its fold and trains in the others.

    Subsamples have a `rank` in place of the fold. Given splits that cannot be said so have a row
    for each bag in each fold, and its `side`.
    """
    bags = list(zip(dataset.bags.ids, dataset.labels.tolist(), strict=True))
    sides = dataset.sides if isinstance(splitting, CrossValidation) else None
    if sides is not None and len(sides) != splitting.folds:
        raise ValueError(
            f"`splits` makes {len(sides)} folds: give the dataset `folds: {len(sides)}`"
        )
    if sides is not None and not _are_folds(sides):
        given = (
            (*bag, 0, fold, Side(side).name.lower())
            for fold, row in enumerate(sides.tolist())
            for bag, side in zip(bags, row, strict=True)
        )
        write_csv(path, (*_COLUMNS, "fold", "side"), given)
        return
    rows = (
        (*bag, repeat, value)
        for repeat, values in enumerate(_repeats(dataset, splitting, key))
        for bag, value in zip(bags, values.tolist(), strict=True)
    )
    write_csv(path, (*_COLUMNS, "rank" if isinstance(splitting, Subsamples) else "fold"), rows)


class SplitFile:
    """The training and test bags that a file of `write_splits` gives."""

    def __init__(self, path: PathLike) -> None:
        header, rows = read_csv(Path(path))
        self._given: tuple[Split, ...] | None = None
        if "side" in header:
            sides = np.array([Side[row[4].upper()] for row in rows])
            self._given = as_splits(sides.reshape(int(rows[-1][3]) + 1, -1))
        values = np.array([int(row[3]) for row in rows], dtype=np.int64)
        self._repeats = values.reshape(int(rows[-1][2]) + 1, -1)

    def fold(self, repeat: int, fold: int) -> Split:
        return self._given[fold] if self._given else fold_indices(self._repeats[repeat], fold)

    def folds(self, repeats: int | None = None) -> Iterator[Split]:
        """Yield the splits of the first `repeats` repeats, or of all."""
        for repeat, folds in enumerate(self._repeats[:repeats]):
            yield from (self.fold(repeat, fold) for fold in np.unique(folds[folds >= 0]))

    def curve(self, repeat: int, bags_per_class: int) -> Split:
        return curve_indices(self._repeats[repeat], bags_per_class)

    def few(self, repeat: int, most: int, dataset: Dataset, usable: NDArray[np.bool_]) -> Split:
        """Return up to `most` usable bags of each class to train on, and as many to test."""
        ranks, strata = self._repeats[repeat], dataset.strata
        train, test = curve_indices(ranks, len(ranks))
        # The file ranks only training bags.
        test_ranks = shuffled_ranks(dataset.bags.ids[test], strata[test], (repeat, "tested"))

        def first(side: Indices, order: Indices) -> Indices:
            queue = side[np.argsort(order, kind="stable")]
            each = [queue[usable[queue] & (strata[queue] == s)][:most] for s in np.unique(strata)]
            return np.sort(np.concatenate(each))

        return first(train, ranks[train]), first(test, test_ranks)


def fold_indices(folds: Indices, fold: int) -> Split:
    """The training and test bags of one fold."""
    return np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)


def curve_indices(ranks: Indices, bags_per_class: int) -> Split:
    """The training and test bags of one point on a learning curve."""
    is_test = ranks == TEST
    return np.flatnonzero(~is_test & (ranks < bags_per_class)), np.flatnonzero(is_test)


def _are_folds(sides: NDArray[np.int8]) -> bool:
    """Whether each bag trains wherever it is not tested, and is tested at most once."""
    return bool((sides != Side.UNUSED).all() and ((sides == Side.TEST).sum(axis=0) <= 1).all())


def _repeats(dataset: Dataset, splitting: Splitting, key: object) -> Iterator[Indices]:
    ids, strata, groups = dataset.bags.ids, dataset.strata, dataset.groups
    match splitting:
        case FixedSplit(n_training_bags):
            yield np.where(np.arange(len(ids)) >= n_training_bags, 0, NEVER_TESTED)
        case CrossValidation() if dataset.sides is not None:
            tested = dataset.sides == Side.TEST
            yield np.where(tested.any(axis=0), tested.argmax(axis=0), NEVER_TESTED)
        case CrossValidation(repeats, folds):
            kinds = dataset.target.balanced(dataset.study_y)
            yield from (assign_folds(ids, kinds, groups, folds, (key, r)) for r in range(repeats))
        case Subsamples(repeats, _) if dataset.sides is not None and len(dataset.sides) == 1:
            # A copy of a test bag must not train, and so gets a rank that no curve reaches.
            (sides,) = dataset.sides
            for repeat in range(repeats):
                own = key, "curve", repeat
                ranks = assign_curve_ranks(ids, strata, sides != Side.TRAIN, own)
                yield np.where(sides == Side.UNUSED, _NEVER_DRAWN, ranks)
        case Subsamples(repeats, test_fraction):
            for repeat in range(repeats):
                own = key, "curve", repeat
                is_test = hold_out(ids, strata, groups, test_fraction, own)
                yield assign_curve_ranks(ids, strata, is_test, own)
