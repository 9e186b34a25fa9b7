"""The training bags and their targets, as every view sees them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from bagspace.bags import Bags
from bagspace.bags.order import bag_order, row_order
from bagspace.distances.source import DistanceSource
from bagspace.learners.auto.features import Columns, Directions, is_wide
from bagspace.learners.base.inner_folds import Folds
from bagspace.learners.base.objectives import LogOdds, Objective
from bagspace.learners.solvers.arrays import Codes, Floats


@dataclass(frozen=True)
class TrainingSet:
    """Unscaled bags, and what is asked of their scores.

    Views only rank, so each is a regression on the `targets`, whatever the task. The objective's
    own loss enters when their scores are combined.
    """

    bags: Bags
    objective: Objective
    standardize: bool
    seed: int
    source: DistanceSource
    budget: float  # In operations.

    @property
    def folds(self) -> Folds:
        return self.objective.folds

    @property
    def has_groups(self) -> bool:
        return self.objective.groups is not None

    @cached_property
    def z_scores(self) -> Columns:
        return Columns(self.bags, standardize=True)

    @property
    def space(self) -> Columns | Directions:
        """The space in which instances are compared with sampled ones."""
        if is_wide(self.bags):
            return Directions()
        return self.z_scores if self.standardize else Columns(self.bags, standardize=False)

    @property
    def _classes(self) -> Codes | None:
        """Each bag's class in 0..k-1, where it has exactly one."""
        y = self.objective.y
        return y if isinstance(self.objective, LogOdds) and y.ndim == 1 else None

    @property
    def span(self) -> int:
        """About how far high targets lie from low ones."""
        return 2 if self._classes is None else int(self._classes.max()) + 1

    @cached_property
    def weights(self) -> Floats:
        """All classes weigh the same; the priors enter with calibration."""
        if (y := self._classes) is None:
            return self.sample_weights
        return self.sample_weights * len(y) / (self.span * np.bincount(y)[y])

    @cached_property
    def sample_weights(self) -> Floats:
        """Each bag's own weight, without its class's."""
        if not isinstance(self.objective, LogOdds):
            return np.ones(len(self.bags))
        y = self.objective.y.reshape(len(self.bags), -1)[:, 0]
        given = self.objective.weights.reshape(len(y), -1)[:, 0]
        return given * np.bincount(y)[y] / np.bincount(y, given)[y]

    @cached_property
    def targets(self) -> Floats:
        """A column per output, with a weighted mean of zero."""
        if self._classes is not None:
            return self.span * self.concepts[:, int(self.span == 2) :].astype(np.float64) - 1
        residuals = self.objective.residuals
        return residuals / np.maximum(residuals.std(axis=0), 1e-12)

    @property
    def concepts(self) -> Codes:
        """A 0/1 column for each class or label, any of which may be due to a single instance."""
        if self._classes is not None:
            return np.eye(self.span, dtype=np.int64)[self._classes]
        return self.objective.y

    @property
    def splits(self) -> Folds:
        """The inner folds, or else all the bags on both sides."""
        return self.folds or [(np.arange(len(self.bags)),) * 2]

    def spread(self, scores: Floats) -> Floats:
        """The weighted standard deviations along the bags' axis, the last but one, which stays."""
        shares = self.weights[None] / self.weights.sum()
        return np.maximum(np.sqrt(shares @ (scores - shares @ scores) ** 2), 1e-9)

    def correlations(self, scores: Floats) -> Floats:
        """Of each column with its targets, in the shape of `spread`."""
        shares = self.weights[None] / self.weights.sum()
        covariances = shares @ ((scores - shares @ scores) * self.targets)
        return covariances / self.spread(scores) / self.spread(self.targets)

    def sample_bags(self, at_most: int) -> Codes:
        """Draw bags, favouring those of rare classes."""
        return np.sort(self._sample(self.weights, self._bag_order, at_most))

    def sample_instances(self, at_most: int, *, balanced: bool = False) -> Codes:
        """Draw rows of the instances, so that all bags weigh the same, or all classes."""
        weights = (self.weights if balanced else self.sample_weights) / self.bags.sizes
        return self._sample(weights[self.bags.bag_of_instance], self._row_order, at_most)

    @cached_property
    def _row_order(self) -> Codes:
        return row_order(self.bags)

    @cached_property
    def _bag_order(self) -> Codes:
        return bag_order(self.bags)

    def _sample(self, weights: Floats, order: Codes, at_most: int) -> Codes:
        if len(order) <= at_most:
            return order
        rng, chances = np.random.default_rng(self.seed), weights[order] / weights.sum()
        return order[np.sort(rng.choice(len(order), at_most, replace=False, p=chances))]
