"""Co-training (Blum and Mitchell, 1998): two classifiers guess labels for each other."""

import math
from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from sklearn.base import clone

from bagspace.bags import Bags
from bagspace.bags.order import bag_order
from bagspace.learners.base.classifier import BagClassifier
from bagspace.learners.solvers.arrays import Codes, Floats

ROUNDS = 10
# In a round, each view may enlarge each class by this share. The classes so keep their proportions,
# and no view guesses many more labels than it has learned from.
GROWTH = 0.1
# The rounds end once this share of the unlabelled bags has a label. Otherwise the last ones would
# label just those bags of which both views are least sure.
MOST_GUESSED = 0.5
_UNKNOWN = -1

Training = tuple[Bags, Codes, Floats]


class SemiSupervised(BagClassifier):
    """A classifier whose `_fit` also takes the keyword `unlabelled`."""

    def fit(
        self,
        bags: Any,
        y: Any,
        groups: Any = None,
        *,
        sample_weight: Any = None,
        unlabelled: Any = None,
    ) -> Self:
        """Learn from bags and their labels, and from any `unlabelled` bags.

        `groups` and `sample_weight` are as for `MInD`.
        """
        if unlabelled is None or not len(unlabelled):
            return self._fit_input(bags, y, groups, sample_weight)
        return self._fit_input(bags, y, groups, sample_weight, unlabelled=unlabelled)


def fit_views(views: Sequence[BagClassifier], bags: Bags, y: Codes, weights: Floats) -> list[Any]:
    """Return a fitted copy of each view."""
    return [clone(view).fit(bags, y, sample_weight=weights) for view in views]


def co_train(
    views: Sequence[BagClassifier], bags: Bags, y: Codes, weights: Floats, unlabelled: Bags
) -> Training:
    """Return the training bags, labels and weights, followed by the bags that the views labelled.

    In each round, the views are fitted to all the bags that have a label so far. Each then labels
    the bags that it scores highest as 1, and those that it scores lowest as 0. A label is never
    revised, and a bag that the views label differently waits for a later round. A guessed label
    has the mean weight of its class.
    """
    # This order breaks ties between scores, so the order of the caller's list does not.
    pool = _joined(bags, unlabelled[bag_order(unlabelled)])
    labels = np.append(y, np.full(len(unlabelled), _UNKNOWN))
    of_class = np.array([weights[y == code].mean() for code in (0, 1)])

    def training() -> Training:
        known = np.flatnonzero(labels != _UNKNOWN)
        return pool[known], labels[known], np.append(weights, of_class[labels[known[len(y) :]]])

    for _ in range(ROUNDS):
        waiting = np.flatnonzero(labels == _UNKNOWN)
        if len(waiting) <= (1 - MOST_GUESSED) * len(unlabelled):
            break
        quotas = [math.ceil(round(GROWTH * (labels == code).sum(), 9)) for code in (0, 1)]
        fitted, candidates = fit_views(views, *training()), pool[waiting]
        votes = sum(_surest(view.decision_function(candidates), *quotas) for view in fitted)
        if not (chosen := np.flatnonzero(votes)).size:
            break
        labels[waiting[chosen]] = np.asarray(votes)[chosen] > 0
    return training()


def _surest(scores: Floats, negatives: int, positives: int) -> Codes:
    """Return +1 for the highest scores above zero, −1 for the lowest below it, and 0 otherwise."""
    votes = np.zeros(len(scores), dtype=np.int64)
    for sign, count in ((-1, negatives), (1, positives)):
        best = np.argsort(-sign * scores, kind="stable")[:count]
        votes[best[sign * scores[best] > 0]] = sign
    return votes


def _joined(bags: Bags, others: Bags) -> Bags:
    """Slices of one dataset stay a slice of it, so that a store can serve their distances."""
    ids = np.concatenate([bags.ids, others.ids])
    are_distinct = len(set(ids)) == len(ids)
    if bags.whole is others.whole and are_distinct:
        return bags.whole[np.concatenate([bags.positions, others.positions])]
    return Bags([*bags, *others], ids if are_distinct else None, feature_names=bags.feature_names)
