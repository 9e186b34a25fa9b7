"""Splits into training and test bags, and dealing bags into folds that keep groups whole.

Bags and groups are shuffled by a hash of a key and their name. A library's random stream may change
with its version, and published splits must not.
"""

import hashlib
from collections.abc import Sequence
from enum import IntEnum
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bagspace.utils.hashing import digest

Split = tuple[NDArray[np.int64], NDArray[np.int64]]  # The indices of training and of test bags.


class Side(IntEnum):
    """A bag that is made of several is on the highest side that any of them is."""

    UNUSED = 0
    TRAIN = 1
    TEST = 2


def as_splits(sides: NDArray[Any]) -> tuple[Split, ...]:
    """From a row per split with each bag's `Side`."""
    return tuple((np.flatnonzero(r == Side.TRAIN), np.flatnonzero(r == Side.TEST)) for r in sides)


def as_sides(splits: Sequence[Split], n_bags: int) -> NDArray[np.int8]:
    sides = np.full((len(splits), n_bags), Side.UNUSED, dtype=np.int8)
    for row, (train, test) in zip(sides, splits, strict=True):
        row[train], row[test] = Side.TRAIN, Side.TEST
    return sides


def keep_apart(splits: Sequence[Split], groups: NDArray[Any]) -> tuple[Split, ...]:
    """The same test sets, without the training bags that share a group with a test bag."""
    codes = np.unique(groups, return_inverse=True)[1]
    return tuple((train[~np.isin(codes[train], codes[test])], test) for train, test in splits)


def count_shared(splits: Sequence[Split], groups: NDArray[Any]) -> list[int]:
    """For each split, how many groups are on both of its sides."""
    return [len(set(groups[train]) & set(groups[test])) for train, test in splits]


Indices = NDArray[np.int64]

# A group that fills more than this share of a fold is dealt before the smaller ones.
_LARGE = 0.1


def shuffled_ranks(ids: Sequence[str] | NDArray[Any], y: NDArray[Any], key: Any) -> Indices:
    """Each bag's place, from 0, in a seeded random order of its own class."""
    salt = digest(key)
    draws = np.array([hashlib.sha256(f"{salt}{name}".encode()).hexdigest() for name in ids])
    ranks = np.empty(len(y), dtype=np.int64)
    for label in np.unique(y):
        members = np.flatnonzero(y == label)
        ranks[members[np.argsort(draws[members], kind="stable")]] = np.arange(len(members))
    return ranks


def grouped_folds(y: NDArray[Any], groups: NDArray[Any], n_folds: int, key: Any) -> Indices:
    """A fold for each bag, such that no group is in two folds and each class is shared out.

    `y` has a class for each bag, or a 0/1 column for each of several labels. No fold is empty if
    there are at least `n_folds` groups. Large groups are dealt first, so that the small ones,
    which come in a random order, can even out the folds.

    Examples
    --------
    >>> y, patients = np.array([1, 1, 1, 0, 0, 0]), np.array(list("aabccd"))
    >>> folds = grouped_folds(y, patients, 2, key=0)
    >>> [sorted(y[folds == fold].tolist()) for fold in (0, 1)]
    [[0, 1, 1], [0, 0, 1]]
    """
    names, owners, sizes = np.unique(groups.astype(str), return_inverse=True, return_counts=True)
    shuffled = shuffled_ranks(names, np.zeros(len(names)), key)
    turns = np.argsort(np.lexsort((shuffled, -(sizes // (_LARGE * len(y) / n_folds)))))
    # Counted in n_folds-ths, each fold's due is a whole number, so that rounding breaks no tie.
    return iterative_folds(n_folds * label_columns(y), turns[owners], n_folds)


def label_columns(y: NDArray[Any]) -> NDArray[Any]:
    """A 0/1 column for each class. A matrix of several labels is returned as it is."""
    return y if y.ndim == 2 else y[:, None] == np.unique(y)


def iterative_folds(y: NDArray[Any], units: Indices, n_folds: int) -> Indices:
    """A fold for each bag, by the iterative stratification of Sechidis and others (2011).

    Bags of one of the `units`, numbered from 0 in the order of dealing, stay together. The label
    that is left in the fewest units is dealt first, each unit to the fold that lacks most of it;
    of equals, to the one that lacks most of the unit's other labels and bags.
    """
    # The last column counts bags, and so deals those without a label.
    counts = np.zeros((units.max() + 1, y.shape[1] + 1))
    np.add.at(counts, units, np.c_[y, np.ones(len(y))])
    lacking = np.tile(counts.sum(axis=0) / n_folds, (n_folds, 1))
    folds, is_empty = np.full(len(counts), -1), np.ones(n_folds, dtype=bool)
    while (is_left := folds < 0).any():
        holders = np.count_nonzero(counts[is_left], axis=0)
        label = np.where(holders > 0, holders, np.inf).argmin()
        for unit in np.flatnonzero(is_left & (counts[:, label] > 0)):
            must_fill = is_empty & (np.count_nonzero(folds < 0) <= is_empty.sum())
            keys = lacking @ counts[unit], lacking[:, label], must_fill
            folds[unit] = fold = np.lexsort(keys)[-1]
            lacking[fold] -= counts[unit]
            is_empty[fold] = False
    return folds[units]
