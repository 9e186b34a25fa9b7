"""The Mahalanobis distance between the means of two bags."""

import numpy as np

from bagspace.distances._metrics import _dense
from bagspace.distances._work import Matrix, Run, Work

SYMMETRIC = True


def compute(work: Work, *, shrinkage: float = 0.0) -> Matrix:
    def pair(x: Matrix, y: Matrix) -> float:
        gap = x.mean(0) - y.mean(0)
        factor = np.vstack([(z - z.mean(0)) / np.sqrt(2 * max(len(z) - 1, 1)) for z in (x, y)])
        _, roots, axes = np.linalg.svd(factor, full_matrices=False)
        values, along = roots**2, (axes @ gap) ** 2
        if ridge := shrinkage * values.sum() / len(gap):
            return (along / ((1 - shrinkage) * values + ridge)).sum() + (
                gap @ gap - along.sum()
            ) / ridge
        kept = values > 1e-10 * values[0]
        return (along[kept] / values[kept]).sum()

    def block(a: Run, b: Run) -> Matrix:
        return np.array(
            [[pair(_dense(x), _dense(y)) for y in work.others[b.bags]] for x in work.bags[a.bags]]
        )

    return work.fill(block)
