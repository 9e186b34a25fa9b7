"""Scores of the training bags as a fitted model would give them if it had never seen those bags."""

from collections.abc import Callable
from typing import Any

import numpy as np

from bagspace.bags import Bags
from bagspace.learners.base.inner_folds import Folds
from bagspace.learners.solvers.arrays import Codes, Floats

# This many bags tell the mean and the spread of a model's scores well enough.
_REFERENCE_BAGS = 200


def held_out_scores(
    model: Any,
    bags: Bags,
    folds: Folds,
    refit: Callable[[Codes], Any],
    score: Callable[[Any, Bags], Floats],
) -> Floats:
    """Return each bag's score under `refit(train)` of its fold, on the scale of `model`.

    Each fit has a scale of its own, since it chooses its own penalty or offset. So a fold's scores
    are shifted and stretched, until those of its training bags have the mean and the standard
    deviation that `model` gives the same bags.
    """
    final, held_out = score(model, bags), np.empty(len(bags))
    for train, test in folds:
        shared = train[:: -(-len(train) // _REFERENCE_BAGS)]
        known, new = np.split(score(refit(train), bags[np.r_[shared, test]]), [len(shared)])
        stretch = final[shared].std() / known.std() if np.ptp(known) else 1.0
        held_out[test] = final[shared].mean() + stretch * (new - known.mean())
    return held_out
