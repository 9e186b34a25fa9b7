"""The earth mover's distance."""

from itertools import pairwise

import numpy as np

from bagspace.distances._metrics import instance_costs
from bagspace.distances._work import Matrix, Run, Work

SYMMETRIC = True


def compute(work: Work, *, squared: bool = False) -> Matrix:
    import ot

    costs = instance_costs(work)
    power = (2 if squared else 1) / (2 if work.metric == "sqeuclidean" else 1)

    def block(a: Run, b: Run) -> Matrix:
        tile = costs(a.rows, b.rows) ** power
        return np.array(
            [
                [
                    ot.emd2([], [], tile[i:j, k:m].copy(), numItermax=2**31 - 1)
                    for k, m in pairwise(b.offsets)
                ]
                for i, j in pairwise(a.offsets)
            ]
        )

    return work.fill(block)
