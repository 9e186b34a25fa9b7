"""From a score for each instance to one for each bag, whose first rows are `offsets`."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

Vector = NDArray[np.float64]
Indices = NDArray[np.int64]


def bag_max(scores: Vector, offsets: Indices) -> Vector:
    """Each bag's highest score."""
    return np.maximum.reduceat(scores, offsets[:-1])


def bag_argmax(scores: Vector, offsets: Indices) -> Indices:
    """The row of each bag's highest score; the first, if several tie."""
    tops = np.flatnonzero(scores == np.repeat(bag_max(scores, offsets), np.diff(offsets)))
    return tops[np.searchsorted(tops, offsets[:-1])]


def mean_log_odds(log_odds: Vector, offsets: Indices) -> Vector:
    """The log-odds of the mean of each bag's probabilities."""
    positive = np.logaddexp.reduceat(-np.logaddexp(0, -log_odds), offsets[:-1])
    return positive - np.logaddexp.reduceat(-np.logaddexp(0, log_odds), offsets[:-1])


def noisy_or_log_odds(log_odds: Vector, offsets: Indices) -> Vector:
    """The log-odds of 1 − Π(1 − p) for each bag; the probability itself soon rounds to 1."""
    # Tiny odds simply add up, so they can be raised clear of underflow and lowered afterwards.
    shift = np.maximum(-40 - bag_max(log_odds, offsets), 0)
    raised = log_odds + np.repeat(shift, np.diff(offsets))
    surprise = np.add.reduceat(np.logaddexp(0, raised), offsets[:-1])
    return surprise + np.log(-np.expm1(-surprise)) - shift
