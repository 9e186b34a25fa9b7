"""Which training bags stay together in a learner's inner splits."""

from typing import Any

import numpy as np

from bagspace.bags import Bags
from bagspace.bags.groups import find_copies, joined
from bagspace.learners._arrays import Codes
from bagspace.tasks.labels import one_per_bag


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
