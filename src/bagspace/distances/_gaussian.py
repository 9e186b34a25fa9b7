"""Normalised sums of Gaussian kernels over the instance pairs of two bags."""

import numpy as np

from bagspace.bags import Bags
from bagspace.distances._metrics import instance_costs
from bagspace.distances._work import Matrix, Run, Work, runs


def log_cosines(work: Work, gamma: float, weights: tuple[Matrix, Matrix]) -> Matrix:
    """log K(A, B) / √(K(A, A) K(B, B)), where K sums w w' exp(−gamma c)."""

    def sums(part: Work, u: Matrix, v: Matrix, a: Run, b: Run) -> Matrix:
        logs = np.log(np.outer(u[a.rows], v[b.rows])) - gamma * instance_costs(part)(a.rows, b.rows)
        return np.logaddexp.reduceat(np.logaddexp.reduceat(logs, b.offsets[:-1], 1), a.offsets[:-1])

    def own(bags: Bags, w: Matrix) -> Matrix:
        return np.array(
            [sums(Work(bags, bags, work.metric), w, w, r, r)[0, 0] for r in runs(bags, 1)]
        )

    left, right = own(work.bags, weights[0]), own(work.others, weights[1])
    return work.fill(
        lambda a, b: np.minimum(
            sums(work, *weights, a, b) - (left[a.bags, None] + right[b.bags]) / 2, 0
        )
    )
