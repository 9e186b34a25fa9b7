"""The Mahalanobis distance between the means of two bags, under their mean covariance."""

import warnings
from numbers import Real

import numpy as np

from bagspace.bags import Bags
from bagspace.bags.rows import densified
from bagspace.distances._work import BagSpan, Matrix, Work, check_range
from bagspace.utils.machine import require_memory


def compute(work: Work, *, shrinkage: float = 0.0) -> Matrix:
    """Δμᵀ S⁺ Δμ for S = ½Σ_A + ½Σ_B, shrunk to (1 − shrinkage) S + shrinkage (tr S / d) I."""
    from bagspace.distances.kernels.quadratic import NO_SPREAD, Summaries, quadratic_forms

    if work.metric not in ("sqeuclidean", "euclidean"):
        raise ValueError(
            "The measure mahalanobis works on the features themselves and takes no metric, but "
            f"it was given {work.metric!r}"
        )
    if not isinstance(shrinkage, Real) or not 0 <= float(shrinkage) <= 1:
        raise ValueError(f"shrinkage must be a number from 0 to 1, not {shrinkage!r}")
    check_range(work)
    left = Summaries.of(_summarize(work.bags))
    right = left if work.is_square else Summaries.of(_summarize(work.others))

    def block(a: BagSpan, b: BagSpan) -> Matrix:
        half = work.is_square and a.bags == b.bags
        return quadratic_forms(
            left, right, a.bags, b.bags, half, float(shrinkage), work.bags.n_features
        )

    result = work.fill(block)
    if not np.isfinite(result.max()):
        i, j = np.argwhere(~np.isfinite(result))[0]
        raise ValueError(
            f"The Mahalanobis distance between bags {work.bags.ids[i]!r} and "
            f"{work.others.ids[j]!r} is too large for {work.dtype}"
        )
    if len(points := np.argwhere(result == NO_SPREAD)):
        i, j = points[0]
        warnings.warn(
            f"Bags {work.bags.ids[i]!r} and {work.others.ids[j]!r} have one distinct instance "
            "each, so they have no covariance. The measure mahalanobis puts such bags at "
            "distance 0",
            stacklevel=7,
        )
        result[tuple(points.T)] = 0
    return result


def _summarize(bags: Bags) -> list[tuple[Matrix, Matrix]]:
    """For each bag, the columns that it uses and, on those, the rows that `Summaries` holds."""
    from bagspace.distances.kernels.quadratic import USE_MEANMEAN

    found = []
    for name, bag in zip(bags.ids, bags, strict=True):
        columns = np.unique(bag.indices) if bags.is_sparse else np.flatnonzero(bag.any(axis=0))
        n = bag.shape[0]
        require_memory(32 * n * len(columns), f"The covariance of bag {name!r}", USE_MEANMEAN)
        rows = np.ascontiguousarray(densified(bag[:, columns]), dtype=np.float64)
        factor = rows[1:] - rows[0]
        total = factor.sum(axis=0)
        # A Householder reflection centres n instances into n − 1 rows with the same scatter.
        factor -= total / (n + n**0.5)
        if n - 1 > len(columns):
            factor = np.linalg.qr(factor, mode="r")
        factor /= max(2 * (n - 1), 1) ** 0.5
        found.append((columns, np.vstack([rows[0], total / n, factor])))
    return found
