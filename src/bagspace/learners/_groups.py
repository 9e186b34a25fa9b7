"""Which training bags stay together in a learner's inner splits."""

import pickle
from typing import Any

import numpy as np

from bagspace.bags import Bags
from bagspace.bags.digests import bag_digests, row_keys
from bagspace.bags.groups import duplicate_sets, joined, sharing
from bagspace.learners._arrays import Codes
from bagspace.tasks.labels import one_per_bag


def inner_groups(bags: Bags, groups: Any, order: Codes) -> Codes | None:
    """A number for each bag, which the bags of one group and the copies of one bag share.

    `groups` take the place of those that the bags carry. The numbers follow `order`, so that the
    groups' names change no fit. The result is None where there are neither groups nor copies.
    """
    given = bags.groups if groups is None else one_per_bag(groups, bags.ids, "group")
    copies = _copies(bags)
    if given is None and not copies:
        return None
    names = (np.arange(len(bags)) if given is None else given).astype(str)
    names = joined(names, copies) if copies else names
    numbers = {name: number for number, name in enumerate(dict.fromkeys(names[order]))}
    return np.array([numbers[name] for name in names], dtype=np.int64)


def _copies(bags: Bags) -> list[list[int]]:
    """The indices of the copies of each bag that has any."""
    try:
        sets = duplicate_sets(bags) if bags.is_vector else sharing(bag_digests(bags).tolist())
    except (pickle.PicklingError, TypeError, AttributeError):
        return []  # Instances that are objects are compared by their pickles, if they have any.
    if not sets or not _has_few_values(bags, len(bags) - sum(len(some) - 1 for some in sets)):
        return sets
    return _copies_by_covariates(bags)


def _has_few_values(bags: Bags, n_distinct: int) -> bool:
    """Whether bags are equal because they are placeholders, or are made of a few common values.

    New bags will then equal training bags too, so equal bags are no copies.
    """
    instances = row_keys(bags.whole)[0][bags.whole.rows_of(bags.positions)]
    return n_distinct == 1 or len(np.unique(instances)) <= n_distinct <= np.sqrt(len(bags))


def _copies_by_covariates(bags: Bags) -> list[list[int]]:
    """Equal bags with equal covariates, if those are too varied for any pair to match by chance."""
    if bags.covariates is None:
        return []
    columns = [bag_digests(bags), *(column.factorize()[0] for _, column in bags.covariates.items())]
    shares = (np.unique(column, return_counts=True)[1] / len(bags) for column in columns)
    chance_matches = np.prod([share @ share for share in shares]) * len(bags) ** 2 / 2
    return sharing(zip(*columns, strict=True)) if chance_matches < 1 else []
