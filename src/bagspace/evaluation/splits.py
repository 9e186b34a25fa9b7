"""Folds, subsamples, label noise and permutations, drawn by hashes, and the files of splits."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bagspace.bags.splits import Side, Split, as_sides, as_splits, grouped_folds, iterative_folds
from bagspace.bags.splits import shuffled_ranks as shuffled_ranks
from bagspace.evaluation.records import CrossValidation, FixedSplit, Splitting, Subsamples
from bagspace.io.dataset import Dataset
from bagspace.utils.files import PathLike
from bagspace.utils.hashing import seed_from
from bagspace.utils.text import read_csv, write_csv

Indices = NDArray[np.int64]
TEST = -1  # A curve's test bags, in place of a rank.


def assign_folds(
    ids: NDArray[Any], y: NDArray[Any], groups: NDArray[Any] | None, n_folds: int, key: Any
) -> Indices:
    """The fold in which each bag is tested: stratified, and with no group in two folds.

    `y` has a class for each bag, or a 0/1 column for each of several labels.
    """
    units, kind = (len(y), "bags") if groups is None else (len(np.unique(groups)), "groups")
    if units < n_folds:
        raise ValueError(f"{n_folds} folds need at least {n_folds} {kind}, but there are {units}")
    if groups is not None:
        return grouped_folds(y, groups, n_folds, key)
    if y.ndim == 2:
        return iterative_folds(y, shuffled_ranks(ids, np.zeros(len(ids)), key), n_folds)
    folds = np.empty(len(y), dtype=np.int64)
    # Dealing class after class in one round keeps both the folds and their classes even.
    folds[np.lexsort((shuffled_ranks(ids, y, key), y))] = np.arange(len(y)) % n_folds
    return folds


def assign_curve_ranks(
    ids: NDArray[Any], y: NDArray[Any], is_test: NDArray[np.bool_], key: Any
) -> Indices:
    """Mark the test bags as `TEST`, and rank the others. The ranks under n are n bags per class."""
    ranks = np.full(len(y), TEST, dtype=np.int64)
    ranks[~is_test] = shuffled_ranks(ids[~is_test], y[~is_test], (key, "subsample"))
    return ranks


def hold_out(
    ids: NDArray[Any], y: NDArray[Any], groups: NDArray[Any] | None, fraction: float, key: Any
) -> NDArray[np.bool_]:
    """Mark a stratified share of the bags, at least one of each class and never all of it."""
    if groups is not None:
        n_folds = min(max(2, round(1 / fraction)), len(np.unique(groups)))
        return np.asarray(assign_folds(ids, y, groups, n_folds, key) == 0)
    counts = _class_counts(y)
    wanted = np.minimum(np.maximum(np.rint(fraction * counts), 1), counts - 1)
    return np.asarray(shuffled_ranks(ids, y, key) < wanted)


def flip_labels(ids: NDArray[Any], y: NDArray[Any], percent: float, key: Any) -> NDArray[Any]:
    """Give the other label to `percent` of each class. Higher levels include the lower ones."""
    classes = np.unique(y)
    if len(classes) != 2:
        raise ValueError(f"Label noise needs two classes, but there are {len(classes)}")
    flipped = shuffled_ranks(ids, y, key) < np.floor(percent / 100 * _class_counts(y) + 0.5)
    return np.where(flipped, np.where(y == classes[0], classes[1], classes[0]), y)


def _class_counts(y: NDArray[Any]) -> Indices:
    _, codes, counts = np.unique(y, return_inverse=True, return_counts=True)
    return counts[codes]


NEVER_TESTED = -1  # The fold of a training bag, where the test set is fixed.
_NEVER_DRAWN = 2**31 - 1
_COLUMNS = ("bag", "label", "repeat")


def write_splits(path: PathLike, dataset: Dataset, splitting: Splitting, key: object) -> None:
    """Write `bag, label, repeat, fold`: a bag is tested in its fold and trains in the others.

    Subsamples have a `rank` in place of the fold. Given splits may not fit that form, as when they
    test a bag twice. The file then has a row for each bag in each fold, with its `side`.
    """
    bags = list(zip(dataset.bags.ids, dataset.labels.tolist(), strict=True))
    sides = dataset.sides if isinstance(splitting, CrossValidation) else None
    if sides is not None and len(sides) != splitting.folds:
        raise ValueError(
            f"`splits` makes {len(sides)} folds, so give the dataset `folds: {len(sides)}`"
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

    def beyond_curve(self, repeat: int, bags_per_class: int) -> Indices:
        """Return the training bags that a point of a learning curve leaves unused."""
        ranks = self._repeats[repeat]
        return np.flatnonzero((ranks >= bags_per_class) & (ranks != _NEVER_DRAWN))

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


def donors(
    labels: NDArray[Any], groups: NDArray[Any] | None, splits: Sequence[Split], key: Any
) -> Indices:
    """Return, for each bag, the index of the bag whose target it gets in one permutation.

    Whole groups exchange their targets. A group takes those of another in random order, and reuses
    them if it has more bags. If the splits are folds, groups exchange only within a fold, so that
    the folds stay stratified.
    """
    rng = np.random.default_rng(seed_from(key))
    owners = np.arange(len(labels)) if groups is None else groups
    places = np.unique(as_sides(splits, len(labels)).T, axis=0, return_inverse=True)[1].ravel()
    # Splits that overlap, or that test one group each, would leave a group few others or none.
    if places.max() > len(splits) + 1 or 2 * (places.max() + 1) > len(set(owners.tolist())):
        places[:] = 0
    blocks: dict[int, dict[Any, list[int]]] = defaultdict(lambda: defaultdict(list))
    for bag, (place, group) in enumerate(zip(places.tolist(), owners.tolist(), strict=True)):
        blocks[place][group].append(bag)

    found = np.arange(len(labels))
    for members in ([*block.values()] for block in blocks.values()):
        for bags, other in zip(members, rng.permutation(len(members)), strict=True):
            found[bags] = np.resize(rng.permutation(members[other]), len(bags))
    return found
