"""Decision stumps on columns that are sorted once, and the noisy-OR likelihood that guides them."""

import math
from typing import Any

import numpy as np
from numba import njit
from numpy.typing import NDArray

from bagspace.learners.solvers.arrays import FEWER_INSTANCES, Floats, Indices
from bagspace.utils.machine import require_memory


class SortedColumns:
    """Every column's entries in rising order, for finding the best stump in one pass.

    One value of each column, its pivot, has a single entry however many instances hold it: zero
    in sparse data, the median in dense. A pass works inwards from both ends and never visits it.
    """

    def __init__(self, instances: Any) -> None:
        require_memory(40 * instances.size, "Sorting the features", FEWER_INSTANCES)
        sort = _sort_dense if isinstance(instances, np.ndarray) else _sort_sparse
        rows, self._values, is_pivot, sizes = sort(instances)
        self._rows = rows.astype(np.uint32)
        self._pivots = np.flatnonzero(is_pivot)
        self._starts = np.concatenate([[0], np.cumsum(sizes)])
        self._can_cut = self._values[:-1] < self._values[1:]

    def best_stump(self, weights: Floats) -> tuple[int, float, Floats]:
        """The stump h that maximises |Σ weight · h(x)|: its feature, threshold and values.

        Ties go to the first feature and the lowest threshold. A threshold of −∞ is the constant
        stump. Its values are 1 above the threshold and −1 elsewhere.
        """
        # Sums of integers do not depend on their order, so that equal stumps tie exactly.
        units = np.rint(weights / np.abs(weights).sum() * 2.0**60).astype(np.int64)
        cut = int(_best_cut(self._rows, self._can_cut, self._starts, self._pivots, units))
        feature, threshold, votes = 0, -np.inf, np.ones(len(weights))
        if cut >= 0:
            feature = int(np.searchsorted(self._starts, cut, side="right")) - 1
            below, above = map(float, self._values[cut : cut + 2])
            middle = below / 2 + above / 2
            threshold = middle if middle < above else below
            if cut < self._pivots[feature]:
                votes[self._rows[self._starts[feature] : cut + 1]] = -1
            else:
                votes[:] = -1
                votes[self._rows[cut + 1 : self._starts[feature + 1]]] = 1
        return feature, threshold, votes


def _sort_dense(instances: Floats) -> tuple[Indices, Floats, NDArray[np.bool_], Indices]:
    columns = np.ascontiguousarray(instances.T)
    rows = np.argsort(columns, axis=1)
    values = np.take_along_axis(columns, rows, axis=1)
    middle = len(instances) // 2
    is_pivot = np.broadcast_to(np.arange(len(instances)) == middle, values.shape)
    kept = (values != values[:, [middle]]) | is_pivot
    return rows[kept], values[kept], is_pivot[kept], kept.sum(axis=1)


def _sort_sparse(instances: Any) -> tuple[Indices, Floats, NDArray[np.bool_], Indices]:
    entries, width = instances.tocoo(), instances.shape[1]
    columns = np.concatenate([entries.col, np.arange(width)])
    values = np.concatenate([entries.data, np.zeros(width)])
    order = np.lexsort((values, columns))
    rows = np.concatenate([entries.row, np.zeros(width, np.int64)])
    return rows[order], values[order], order >= entries.nnz, np.bincount(columns)


@njit(cache=True, nogil=True)
def _best_cut(
    rows: NDArray[np.uint32],
    can_cut: NDArray[np.bool_],
    starts: Indices,
    pivots: Indices,
    weights: Indices,
) -> np.int64:
    """The entry after which to cut, or −1 if no cut beats the constant stump."""
    total = 0
    for weight in weights:
        total += weight
    best, cut = abs(total), np.int64(-1)
    for column in range(len(pivots)):
        # Unsigned positions spare the check for a negative index.
        edge = total
        for entry in range(np.uint64(starts[column]), np.uint64(pivots[column])):
            edge -= 2 * weights[rows[entry]]
            if abs(edge) > best and can_cut[entry]:
                best, cut = abs(edge), np.int64(entry)
        edge = total
        for entry in range(starts[column + 1] - 1, pivots[column], -1):
            edge -= 2 * weights[rows[np.uint64(entry)]]
            if abs(edge) >= best and can_cut[entry - 1] and (abs(edge) > best or entry <= cut):
                best, cut = abs(edge), np.int64(entry - 1)
    return cut


@njit(cache=True, nogil=True, error_model="numpy")
def likelihood_gradient(scores: Floats, offsets: Indices, weights: Floats) -> Floats:
    """The derivative of the bags' log-likelihood by each instance's log-odds.

    A bag is positive with probability P = 1 − Π(1 − p). The derivative is p · (1 − P) / P in a
    positive bag and −p in a negative one, which has a negative entry in `weights`.
    """
    gradient = np.empty(len(scores))
    for bag in range(len(weights)):
        first, last, weight = offsets[bag], offsets[bag + 1], weights[bag]
        # Where all of a positive bag's odds are tiny only their ratios matter: raise them.
        shift = 0.0
        if weight > 0:
            top = scores[first]
            for i in range(first + 1, last):
                top = max(top, scores[i])
            shift = max(-40.0 - top, 0.0)
        some, none = 0.0, 1.0
        for i in range(first, last):
            odds = math.exp(min(scores[i] + shift, 700.0))
            miss = 1 / (1 + odds)
            gradient[i] = weight * odds * miss
            some += odds * miss * none
            none *= miss
        if weight > 0:
            for i in range(first, last):
                gradient[i] *= none / some
    return gradient
