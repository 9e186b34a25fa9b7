"""Weighted ridge regression over a range of penalties, with held-out scores in closed form."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy.special import softmax

from bagspace.bags.segments import TABLE_SIZE
from bagspace.learners._arrays import Codes, Floats
from bagspace.learners.auto.features import unit
from bagspace.learners.auto.training import Training

# For points at a root mean square of 1 from their centre.
PENALTIES = 10.0 ** np.arange(-4, 3)
# A hundred bags cannot tell neighbouring penalties apart, so their likelihoods are tempered.
_TEMPERATURE = 12.0


class RidgePath:
    """A blend of the fits at all `PENALTIES`, in which those that predict held-out bags count most.

    Each bag is held out alone, or with its inner fold where there are groups. Held-out scores are
    relative to the mean target of the other bags, which would otherwise betray the bag's own.

    Attributes
    ----------
    held_out : ndarray of shape (n_bags, n_outputs)
    slopes : ndarray of shape (n_columns, n_outputs)
        New points, centred as the given ones, score `points @ slopes`.
    """

    def __init__(self, points: Floats, training: Training) -> None:
        """`points` have a weighted mean of zero."""
        weights = training.weights[:, None]
        targets = training.targets - np.average(training.targets, axis=0, weights=weights[:, 0])
        radius = unit(np.sqrt((points**2).sum() / len(points)))
        rooted = np.sqrt(weights) / radius * points
        spectrum, axes = np.linalg.eigh(rooted.T @ rooted)
        self._training, self._axes = training, axes / radius
        # The last column is the intercept's, which has no penalty.
        self._design = design = np.c_[points @ self._axes, np.ones(len(points))]
        self._inverses = 1 / np.c_[spectrum + PENALTIES[:, None], [weights.sum()] * len(PENALTIES)]
        coefficients = self._inverses[..., None] * (design.T @ (weights * targets))
        errors = self._held_out_errors(targets - design @ coefficients)
        self._pulls = weights * errors * bool(training.folds)
        rest = self._summed(weights * targets) / (self._summed(weights) - weights.sum())
        self._others_mean = rest * bool(training.folds)
        scores = targets - errors - self._others_mean
        self._blend = _blend(scores, training)
        self.held_out = (self._blend * scores).sum(axis=0)
        self._coefficients = (self._blend * coefficients).sum(axis=0)
        self.slopes = self._axes @ self._coefficients[:-1]

    def without(self, axes: Floats) -> Iterator[tuple[Floats, Floats]]:
        """For each bag in turn, `axes @` the slopes, and the bias, of its `held_out` scores."""
        training, axes = self._training, axes @ self._axes
        folds = training.folds if training.has_groups else []
        of_folds, fold_of = [], np.zeros(len(self._design), np.int64)
        for index, (_, test) in enumerate(folds):
            of_folds.append(sum(self._moves(bags).sum(axis=0) for bags in self._pieces(test)))
            fold_of[test] = index
        for bags in self._pieces(np.arange(len(fold_of))):
            moves = np.array(of_folds)[fold_of[bags]] if folds else self._moves(bags)
            kept = self._coefficients - moves
            biases = kept[:, -1] - self._blend.sum(axis=0) * self._others_mean[bags]
            yield from zip(np.tensordot(kept[:, :-1], axes, (1, 1)).mT, biases, strict=True)

    def _pieces(self, bags: Codes) -> list[Codes]:
        return np.array_split(bags, 1 + len(bags) * self._coefficients.size // TABLE_SIZE)

    def _moves(self, bags: Codes) -> Floats:
        """What each bag adds to the coefficients: bags × coefficients × outputs."""
        pulls = np.tensordot((self._blend * self._pulls[:, bags]), self._inverses, (0, 0))
        return (pulls * self._design[bags, None]).mT

    def _summed(self, values: Floats) -> Floats:
        """For each bag, the sum over those that are held out with it."""
        sums = values.copy()
        for _, test in self._training.folds if self._training.has_groups else ():
            sums[test] = values[test].sum(axis=0)
        return sums

    def _held_out_errors(self, errors: Floats) -> Floats:
        """(I − H)⁻¹ errors, where H is the hat matrix among the bags that are held out together."""
        training, design = self._training, self._design
        weighted = training.weights[:, None] * design
        if training.folds and not training.has_groups:
            return errors / (1 - self._inverses @ (weighted * design).T)[..., None]
        for _, test in training.folds:
            for inverse, own in zip(self._inverses, errors, strict=True):
                own[test] = _solve_low_rank(design[test] * inverse, weighted[test].T, own[test])
        return errors


def _solve_low_rank(left: Floats, right: Floats, values: Floats) -> Any:
    """(I − left · right)⁻¹ values, through the smaller of the two products (Woodbury)."""
    if len(left) <= len(right):
        return np.linalg.solve(np.eye(len(left)) - left @ right, values)
    return values + left @ np.linalg.solve(np.eye(len(right)) - right @ left, right @ values)


def _blend(scores: Floats, training: Training) -> Floats:
    """The factor of each penalty's scores: its share of the blend over their spread."""
    weights, explained = training.weights, np.clip(training.correlations(scores), 0, 0.9999) ** 2
    # Without folds the scores are not held out, and the least penalty would always win.
    n_bags = weights.sum() ** 2 / (weights**2).sum() if training.folds else 0
    likelihood = -n_bags / 2 * np.log1p(-explained)
    return softmax(likelihood / _TEMPERATURE, axis=0) / training.spread(scores)
