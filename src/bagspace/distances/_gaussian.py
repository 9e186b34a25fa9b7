"""Normalised sums of Gaussian kernels over the instance pairs of two bags."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from bagspace.bags import Bags
from bagspace.distances._tiles import instance_distances, pair_means, reduce_bags
from bagspace.distances._work import BagSpan, Matrix, Work, spans

# Exponents stop here, short of subnormal numbers, which are slow.
_FLOOR = -650.0
# A mean under this may owe a visible part to the floor.
_UNDERFLOW = 1e-250


def log_cosines(work: Work, gamma: float, weigh: Callable[[Bags], Matrix] | None = None) -> Matrix:
    """log( K(A, B) / √(K(A, A) K(B, B)) ), where K = Σ w w′ exp(−gamma c) and `weigh` gives w."""

    def prepare(bags: Bags) -> tuple[Matrix | None, Matrix]:
        weights = None if weigh is None else weigh(bags)
        within = _log_means(replace(work, bags=bags, others=bags), gamma, weights, weights)
        return weights, np.concatenate([within(span, span).diagonal() for span in spans(bags, 96)])

    row_weights, left = prepare(work.bags)
    column_weights, right = (row_weights, left) if work.is_square else prepare(work.others)
    between = _log_means(work, gamma, row_weights, column_weights)

    def block(a: BagSpan, b: BagSpan) -> Matrix:
        return np.minimum(between(a, b) - (left[a.bags, None] + right[b.bags]) / 2, 0)

    return work.fill(block)


def _log_means(
    work: Work, gamma: float, row_weights: Matrix | None, column_weights: Matrix | None
) -> Callable[[BagSpan, BagSpan], Matrix]:
    distances = instance_distances(work)

    def means(a: BagSpan, b: BagSpan, shifts: Matrix | None = None) -> Matrix:
        def tile(p: BagSpan, q: BagSpan) -> Matrix:
            values = distances(p, q).astype(np.float64, copy=False)
            if shifts is not None:
                values -= shifts.repeat(q.sizes, axis=1).repeat(p.sizes, axis=0)
            values *= -gamma
            np.exp(np.maximum(values, _FLOOR, out=values), out=values)
            if row_weights is not None and column_weights is not None:
                values *= np.outer(row_weights[p.rows], column_weights[q.rows])
            return values

        return pair_means(tile, a, b)

    def block(a: BagSpan, b: BagSpan) -> Matrix:
        plain = means(a, b)
        if plain.min() > _UNDERFLOW:
            return np.log(plain)
        # Log-sum-exp: for each pair of bags, factor the largest term out of the sum.
        least = reduce_bags(distances, a, b, "min", "min")[0].astype(np.float64)
        shifted = np.log(means(a, b, least)) - gamma * least
        return np.where(plain > _UNDERFLOW, np.log(plain), shifted)

    return block
