"""Splitting the training bags inside a fit, so that related bags stay together."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from bagspace.bags import Bags
from bagspace.bags.groups import find_copies, joined
from bagspace.bags.splits import Split, grouped_folds, iterative_folds, label_columns
from bagspace.learners.solvers.arrays import Codes
from bagspace.tasks.labels import one_per_bag

Folds = list[Split]


class EarlierGroups(np.ndarray):
    """The groups of a model from a file of format 1 or 2, which calibrates when it is first asked.

    They are split as that release split them, so that the model keeps its probabilities.
    """


def inner_groups(bags: Bags, groups: Any, order: Codes) -> Codes | None:
    """A number for each bag, which the bags of one group and the copies of one bag share.

    `groups` take the place of those that the bags carry. The numbers follow `order`, so that the
    groups' names change no fit. The result is None where there are neither groups nor copies.
    """
    given = bags.groups if groups is None else one_per_bag(groups, bags.ids, "group")
    copies = find_copies(bags)
    if given is None and not copies:
        return None
    names = (np.arange(len(bags)) if given is None else given).astype(str)
    names = joined(names, copies) if copies else names
    numbers = {name: number for number, name in enumerate(dict.fromkeys(names[order]))}
    return np.array([numbers[name] for name in names], dtype=np.int64)


def inner_folds(y: NDArray[Any], groups: NDArray[Any] | None, at_most: int = 5) -> Folds:
    """Return stratified (train, test) pairs that keep groups whole and train on every class.

    The list is empty where a class has too few bags or groups for that. `y` may have a 0/1 column
    for each of several labels.
    """
    from sklearn.model_selection import StratifiedGroupKFold, StratifiedKFold

    if y.ndim == 2:
        pairs = spread_folds(y, groups, at_most)
        return pairs if all(np.ptp(y[train], axis=0).all() for train, _ in pairs) else []
    units = np.arange(len(y)) if groups is None else groups
    n_folds = min(at_most, *(len(np.unique(units[y == code])) for code in np.unique(y)))
    if n_folds < min(at_most, 3):
        return []
    if groups is None:
        pairs = list(StratifiedKFold(n_folds, shuffle=True, random_state=0).split(y, y))
    elif isinstance(groups, EarlierGroups):
        folds = StratifiedGroupKFold(n_folds, shuffle=True, random_state=0).split(y, y, groups)
        pairs = [(train, test) for train, test in folds if len(test)]
    else:
        pairs = _pairs(grouped_folds(y, groups, n_folds, key=0))
    return pairs if all(set(y[train]) == set(y) for train, _ in pairs) else []


def spread_folds(strata: NDArray[Any], groups: NDArray[Any] | None, at_most: int = 5) -> Folds:
    """Return folds that spread classes, or 0/1 columns, evenly, even those too rare for each fold.

    The list is empty where there are fewer than three bags or groups.
    """
    names, units = np.unique(
        np.arange(len(strata)) if groups is None else groups, return_inverse=True
    )
    if (n_folds := min(at_most, len(names))) < 3:
        return []
    if groups is None or isinstance(groups, EarlierGroups):
        turns = np.random.default_rng(0).permutation(len(names))
        return _pairs(iterative_folds(label_columns(strata), turns[units], n_folds))
    return _pairs(grouped_folds(strata, groups, n_folds, key=0))


def _pairs(folds: NDArray[Any]) -> Folds:
    return [(np.flatnonzero(folds != k), np.flatnonzero(folds == k)) for k in np.unique(folds)]
