"""Splits into training and test bags, and keeping each group on one side of a split."""

from collections.abc import Sequence
from enum import IntEnum
from typing import Any

import numpy as np
from numpy.typing import NDArray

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
