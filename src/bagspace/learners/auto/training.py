"""The training problem as every view sees it."""

from dataclasses import dataclass

import numpy as np

from bagspace.bags import Bags
from bagspace.distances.source import DistanceSource
from bagspace.learners._base import Codes, Floats

Folds = list[tuple[Codes, Codes]]


@dataclass(frozen=True)
class Training:
    """Unscaled bags, their classes in 0..k-1, and inner folds, if the classes allow any."""

    bags: Bags
    y: Codes
    folds: Folds
    has_groups: bool
    standardize: bool
    seed: int
    source: DistanceSource

    @property
    def n_classes(self) -> int:
        return int(self.y.max()) + 1

    @property
    def weights(self) -> Floats:
        """Views only rank, so all classes weigh the same; the priors enter with calibration."""
        return len(self.y) / (self.n_classes * np.bincount(self.y)[self.y])

    @property
    def targets(self) -> Floats:
        """A column per class with a weighted mean of zero; of two classes, only the second's."""
        columns = self.n_classes * np.eye(self.n_classes)[self.y] - 1
        return columns[:, 1:] if self.n_classes == 2 else columns

    @property
    def splits(self) -> Folds:
        """The inner folds, or else all the bags on both sides."""
        return self.folds or [(np.arange(len(self.y)),) * 2]

    def sample_bags(self, at_most: int) -> Codes:
        """Draw bags, favouring those of rare classes."""
        return self._sample(self.weights, at_most)

    def sample_instances(self, at_most: int) -> Codes:
        """Draw rows of the instances, favouring those of rare classes and of small bags."""
        return self._sample((self.weights / self.bags.sizes)[self.bags.bag_of_instance], at_most)

    def _sample(self, weights: Floats, at_most: int) -> Codes:
        if len(weights) <= at_most:
            return np.arange(len(weights))
        rng = np.random.default_rng(self.seed)
        return np.sort(rng.choice(len(weights), at_most, replace=False, p=weights / weights.sum()))
