"""The normalised set kernel, and miGraph's weighting of it."""

import numpy as np

from bagspace.bags import Bags
from bagspace.distances._gaussian import log_cosines
from bagspace.distances._metrics import instance_costs
from bagspace.distances._work import Matrix, Work, runs

SYMMETRIC = True


def compute(work: Work, *, gamma: float = 1.0, weighting: str = "uniform") -> Matrix:
    def weights(bags: Bags) -> Matrix:
        if weighting == "uniform":
            return np.ones(bags.n_instances)
        costs = instance_costs(Work(bags, bags))
        within = [np.sqrt(costs(r.rows, r.rows)) for r in runs(bags, 1)]
        return np.concatenate([1 / (d <= d.sum() / max(d.size - len(d), 1)).sum(1) for d in within])

    return np.exp(log_cosines(work, gamma, (weights(work.bags), weights(work.others))))
