"""Bag measures that are a statistic of the distances to the nearest instances."""

import numpy as np
from numpy.typing import NDArray

from bagspace.distances._metrics import instance_costs
from bagspace.distances._nearest import nearest_in_tile
from bagspace.distances._work import Matrix, Run, Work


def reduce_table(table: Matrix, offsets: NDArray[np.int64], statistic: str) -> Matrix:
    """Reduce each bag's rows of a nearest-instance table."""
    fold = {"min": np.minimum, "mean": np.add, "max": np.maximum}[statistic]
    result = fold.reduceat(table, offsets[:-1], axis=0)
    return result / np.diff(offsets)[:, None] if statistic == "mean" else result


def reduce_tiles(work: Work, statistic: str) -> Matrix:
    """Compute a directed measure without holding the table."""
    costs = instance_costs(work)

    def block(a: Run, b: Run) -> Matrix:
        return reduce_table(nearest_in_tile(costs, a, b), a.offsets, statistic)

    return work.fill(block, half=False)
