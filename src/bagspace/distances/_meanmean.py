"""meanmean: the mean distance over all pairs of instances."""

import numpy as np

from bagspace.distances._metrics import instance_costs
from bagspace.distances._work import Matrix, Run, Work

SYMMETRIC = True


def compute(work: Work) -> Matrix:
    costs = instance_costs(work)

    def block(a: Run, b: Run) -> Matrix:
        sums = np.add.reduceat(
            np.add.reduceat(costs(a.rows, b.rows), b.offsets[:-1], 1), a.offsets[:-1]
        )
        return sums / np.outer(np.diff(a.offsets), np.diff(b.offsets))

    return work.fill(block)
