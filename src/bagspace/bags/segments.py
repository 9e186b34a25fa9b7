"""Small operations on arrays that have a row per instance."""

import sys
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bagspace.bags import Bags
from bagspace.bags.rows import bag_blocks, densified
from bagspace.bags.survey import summaries

# The most values that a temporary table holds.
TABLE_SIZE = 2**22
# From so many values in a bag, a loop over the bags beats `reduceat`.
_LONG = 1024


def singletons(instances: Any, ids: Any = None, **names: Any) -> Bags:
    """Make a bag of each instance, so that distances to bags become distances to instances."""
    return Bags.from_offsets(instances, np.arange(instances.shape[0] + 1), ids, copy=False, **names)


def instances_alone(bags: Bags) -> Bags:
    """Each instance as a bag that a model can score: with its features' names and covariates."""
    alone = singletons(bags.instances, feature_names=bags.feature_names)
    if bags.covariates is not None:
        alone.covariates = bags.covariates.take(bags.bag_of_instance).reset_index(drop=True)
    return alone


def bag_runs(bags: Bags, max_instances: int, max_bags: int = sys.maxsize) -> Iterator[Bags]:
    """Cut bags into consecutive slices of at most so many instances and bags, or of one bag."""
    return (bags[part] for part in bag_blocks(bags.offsets, max_instances, max_bags))


def tie_width(values: NDArray[Any]) -> NDArray[Any]:
    """How far from each value another may lie and differ only by rounding."""
    return np.abs(values) * (1e-5 if values.dtype == np.float32 else 1e-10)


def shares(table: NDArray[Any], bags: Bags, statistic: str) -> NDArray[np.float64]:
    """Return the weights with which a bag's rows make its "mean", "min" or "max" of each column.

    Rows that tie share equally, so their order does not matter.
    """
    starts, owner = bags.offsets[:-1], bags.bag_of_instance
    if statistic == "mean":
        return np.broadcast_to(1 / bags.sizes[owner, None], table.shape)
    extreme = (np.minimum if statistic == "min" else np.maximum).reduceat(table, starts)[owner]
    is_extreme = np.abs(table - extreme) <= tie_width(extreme)
    return is_extreme / np.add.reduceat(is_extreme, starts, dtype=np.float64)[owner]


def bag_means(values: NDArray[Any], bags: Bags) -> NDArray[Any]:
    """The mean of each bag's rows."""
    return _reduced(np.add, values, bags) / bags.sizes[:, None]


def bag_minima(values: NDArray[Any], bags: Bags) -> NDArray[Any]:
    """The least of each bag's rows."""
    return _reduced(np.minimum, values, bags)


def _reduced(fold: np.ufunc, values: NDArray[Any], bags: Bags) -> NDArray[Any]:
    """Reduce each bag's rows. `reduceat` goes down one column at a time, which is slow if long."""
    if values.size < _LONG * len(bags):
        return fold.reduceat(values, bags.offsets[:-1])
    return np.array([fold.reduce(rows, axis=0) for rows in bags.split(values)])


def pooled(matrix: Any, bags: Bags) -> NDArray[np.float64]:
    """The mean of each bag's rows of a dense or sparse matrix, summed in float64.

    Only a few bags are read at a time, and the instances of large bags are not read at all.
    """
    from scipy.sparse import csr_array

    if matrix is bags.matrix and (known := summaries(bags)) is not None:
        return np.array([summary.mean for summary in known])
    sums = []
    for block in bag_blocks(bags.offsets, TABLE_SIZE // max(matrix.shape[1], 1)):
        ends = bags.offsets[block.start : block.stop + 1]
        count = ends[-1] - ends[0]
        members = csr_array((np.ones(count), np.arange(count), ends - ends[0]))
        sums.append(densified(members @ matrix[ends[0] : ends[-1]]))
    return np.asarray(np.concatenate(sums) / bags.sizes[:, None])


def extremes_and_means(values: NDArray[Any], bags: Bags) -> list[NDArray[Any]]:
    """The minimum, the maximum and the mean of each bag's rows."""
    extremes = [_reduced(fold, values, bags) for fold in (np.minimum, np.maximum)]
    return [*extremes, bag_means(values, bags)]


def bag_max(scores: NDArray[Any], offsets: NDArray[np.int64]) -> NDArray[Any]:
    """Each bag's highest score."""
    return np.maximum.reduceat(scores, offsets[:-1])


def bag_argmax(scores: NDArray[Any], offsets: NDArray[np.int64]) -> NDArray[np.int64]:
    """The row of each bag's highest score; the first, if several tie."""
    tops = np.flatnonzero(scores == np.repeat(bag_max(scores, offsets), np.diff(offsets)))
    return tops[np.searchsorted(tops, offsets[:-1])]


def mean_log_odds(log_odds: NDArray[Any], offsets: NDArray[np.int64]) -> NDArray[Any]:
    """The log-odds of the mean of each bag's probabilities."""
    positive = np.logaddexp.reduceat(-np.logaddexp(0, -log_odds), offsets[:-1])
    return positive - np.logaddexp.reduceat(-np.logaddexp(0, log_odds), offsets[:-1])


def noisy_or_log_odds(log_odds: NDArray[Any], offsets: NDArray[np.int64]) -> NDArray[Any]:
    """The log-odds of 1 − Π(1 − p) for each bag; the probability itself soon rounds to 1."""
    # Tiny odds simply add up, so they can be raised clear of underflow and lowered afterwards.
    shift = np.maximum(-40 - bag_max(log_odds, offsets), 0)
    raised = log_odds + np.repeat(shift, np.diff(offsets))
    surprise = np.add.reduceat(np.logaddexp(0, raised), offsets[:-1])
    return surprise + np.log(-np.expm1(-surprise)) - shift


def sampled_rows(offsets: NDArray[np.int64], size: int, seed: int | None) -> list[NDArray[Any]]:
    """For each bag, at most `size` of its rows, in order. Every bag starts from the seed."""
    return [
        start + np.sort(np.random.default_rng(seed).permutation(stop - start)[:size])
        for start, stop in pairwise(offsets)
    ]
