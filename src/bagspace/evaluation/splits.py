"""Cross-validation folds, learning-curve subsamples and label noise, all drawn by hashes."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from bagspace.bags.splits import grouped_folds, iterative_folds
from bagspace.bags.splits import shuffled_ranks as shuffled_ranks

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
        raise ValueError(f"{n_folds} folds need as many {kind}, and there are {units}")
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
    """`TEST` for test bags, and ranks for the others: ranks under n give n bags per class."""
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
        raise ValueError(f"Label noise needs two classes, and there are {len(classes)}")
    flipped = shuffled_ranks(ids, y, key) < np.floor(percent / 100 * _class_counts(y) + 0.5)
    return np.where(flipped, np.where(y == classes[0], classes[1], classes[0]), y)


def _class_counts(y: NDArray[Any]) -> Indices:
    _, codes, counts = np.unique(y, return_inverse=True, return_counts=True)
    return counts[codes]
