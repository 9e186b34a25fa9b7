"""Exchanging the bags' targets, to see what a method scores when there is nothing to learn."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bagspace.bags.splits import Split, as_sides
from bagspace.evaluation.splits import Indices
from bagspace.utils.hashing import seed_from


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
