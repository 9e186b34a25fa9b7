"""Small operations on arrays that have a row per instance."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bagspace.bags import Bags

# The most values that a temporary table holds.
TABLE_SIZE = 2**22


def singletons(instances: Any, ids: Any = None) -> Bags:
    """Make a bag of each instance, so that distances to bags become distances to instances."""
    return Bags.from_offsets(instances, np.arange(instances.shape[0] + 1), ids, copy=False)


def bag_runs(bags: Bags, max_instances: int) -> Iterator[Bags]:
    """Cut bags into consecutive slices of at most so many instances, or of one larger bag."""
    first = 0
    while first < len(bags):
        end = np.searchsorted(bags.offsets, bags.offsets[first] + max_instances, side="right") - 1
        stop = max(int(end), first + 1)
        yield bags[first:stop]
        first = stop


def tie_width(values: NDArray[Any]) -> NDArray[Any]:
    """How far from each value another may lie and differ only by rounding."""
    return np.abs(values) * (1e-5 if values.dtype == np.float32 else 1e-10)


def shares(table: NDArray[Any], bags: Bags, statistic: str) -> NDArray[np.float64]:
    """Return the weights with which a bag's rows make its "mean", "min" or "max" of each column.

    Rows that tie share equally, so their order does not matter.
    """
    starts, owner = bags.offsets[:-1], bags.bag_of_instance
    if statistic == "mean":
        return np.broadcast_to(1 / bags.sizes[owner, None], table.shape)
    extreme = (np.minimum if statistic == "min" else np.maximum).reduceat(table, starts)[owner]
    is_extreme = np.abs(table - extreme) <= tie_width(extreme)
    return is_extreme / np.add.reduceat(is_extreme, starts, dtype=np.float64)[owner]
