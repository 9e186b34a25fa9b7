"""Finding copies of a bag, and joining all that relates bags into one group for each."""

import hashlib
import pickle
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bagspace.bags import Bags
from bagspace.bags.digests import bag_digests, row_keys


def duplicate_sets(bags: Bags) -> list[list[int]]:
    """The indices of bags that hold the same instances, in any order."""
    # Digests round to float32, so the few bags that share one are compared exactly.
    suspects = sorted(i for alike in sharing(bag_digests(bags).tolist()) for i in alike)
    contents = (hashlib.sha256(b"".join(sorted(_rows(bags[i])))).digest() for i in suspects)
    return [[suspects[i] for i in members] for members in sharing(contents)]


def find_copies(bags: Bags) -> list[list[int]]:
    """The indices of the copies of each bag that has any. Equal placeholders are no copies."""
    try:
        sets = duplicate_sets(bags) if bags.is_vector else sharing(bag_digests(bags).tolist())
    except (pickle.PicklingError, TypeError, AttributeError):
        return []  # Instances that are objects are compared by their pickles, if they have any.
    if not sets or not _has_few_values(bags, len(bags) - sum(len(some) - 1 for some in sets)):
        return sets
    return _copies_by_covariates(bags)


def groups_with_copies(bags: Bags, groups: NDArray[Any] | None) -> NDArray[Any] | None:
    """The groups, joined wherever they hold copies of one bag. Without copies, `groups` itself."""
    sets = find_copies(bags)
    return joined(bags.ids if groups is None else groups, sets) if sets else groups


def sharing(values: Iterable[Hashable]) -> list[list[int]]:
    """For each value that repeats, the positions at which it stands. None never repeats.

    Examples
    --------
    >>> sharing(["a", None, "b", "a", None])
    [[0, 3]]
    """
    positions = defaultdict(list)
    for position, value in enumerate(values):
        if value is not None:
            positions[value].append(position)
    return [members for members in positions.values() if len(members) > 1]


def joined(groups: NDArray[Any], related: Iterable[list[int]]) -> NDArray[np.object_]:
    """Merge the groups of each list of `related` bags. A merged group has its lowest name.

    Examples
    --------
    >>> joined(np.array(["p", "q", "q", "r"]), [[0, 1]]).tolist()
    ['p', 'p', 'p', 'r']
    """
    from scipy.cluster.hierarchy import DisjointSet

    names = groups.tolist()
    merged = DisjointSet(names)
    for first, *others in related:
        for other in others:
            merged.merge(names[first], names[other])
    lowest = {merged[name]: name for name in (min(some, key=str) for some in merged.subsets())}
    return np.array([lowest[merged[name]] for name in names], dtype=object)


def _rows(bag: Any) -> Iterator[bytes]:
    if isinstance(bag, np.ndarray):
        rows = (row.tobytes() for row in bag + 0.0)  # The sum turns -0 into 0.
    else:
        spans = map(slice, bag.indptr, bag.indptr[1:])
        rows = (bag.indices[span].tobytes() + bag.data[span].tobytes() for span in spans)
    return (hashlib.sha256(row).digest() for row in rows)


def _has_few_values(bags: Bags, n_distinct: int) -> bool:
    """Whether bags are equal because they are placeholders, or are made of a few common values.

    New bags will then equal training bags too, so equal bags are no copies.
    """
    if n_distinct == 1 and len(bags) > 2:
        return True
    if n_distinct > np.sqrt(len(bags)):
        return False
    instances = row_keys(bags.whole)[0][bags.whole.rows_of(bags.positions)]
    return len(np.unique(instances)) <= n_distinct


def _copies_by_covariates(bags: Bags) -> list[list[int]]:
    """Equal bags with equal covariates, if those are too varied for any pair to match by chance."""
    if bags.covariates is None:
        return []
    columns = [bag_digests(bags), *(column.factorize()[0] for _, column in bags.covariates.items())]
    shares = (np.unique(column, return_counts=True)[1] / len(bags) for column in columns)
    chance_matches = np.prod([share @ share for share in shares]) * len(bags) ** 2 / 2
    return sharing(zip(*columns, strict=True)) if chance_matches < 1 else []
