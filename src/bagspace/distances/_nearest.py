"""The distance from each instance to its nearest neighbour in each bag."""

import numpy as np

from bagspace.distances._metrics import Costs, instance_costs
from bagspace.distances._work import Matrix, Run, Work, pieces


def compute(work: Work) -> Matrix:
    """The table, with a row per instance of `work.bags` and a column per bag of `work.others`."""
    table = work.allocate(work.bags.n_instances)
    costs = instance_costs(work)

    def task(a: Run, b: Run) -> None:
        table[a.rows, b.bags] = nearest_in_tile(costs, a, b)

    work.each_tile(task, half=False)
    return table


def nearest_in_tile(costs: Costs, a: Run, b: Run) -> Matrix:
    """The part of the table for two runs."""
    return np.vstack(
        [
            np.min(
                [
                    np.minimum.reduceat(costs(p.rows, q.rows), q.offsets[:-1], axis=1)
                    for q in pieces(b)
                ],
                axis=0,
            )
            for p in pieces(a)
        ]
    )
