"""Views of the similarities between a bag's instances and a sample of the training instances."""

from collections.abc import Iterator
from typing import Any, ClassVar

import numpy as np

from bagspace.bags import Bags
from bagspace.bags.segments import bag_means, bag_minima
from bagspace.distances.source import DistanceSource
from bagspace.learners.auto.features import Whitened, dense_width, squared_distances, unit
from bagspace.learners.auto.heads import Ridge, whitening
from bagspace.learners.auto.training_set import TrainingSet
from bagspace.learners.auto.views import (
    PAIR,
    Family,
    InstanceMeanViews,
    Scores,
    VectorViews,
    without_own,
)
from bagspace.learners.base.parts import part
from bagspace.learners.solvers.arrays import Codes, Floats


class _SampledInstances(Family):
    """Compares every instance exactly with `COUNT` training instances, drawn at random."""

    COUNT: ClassVar[int]
    space: Any
    # The sample. Model files know it by this name; it is unrelated to AutoMIL's `landmarks`.
    landmarks: Any

    @classmethod
    def cost(cls, training: TrainingSet) -> float:
        rows = training.bags.n_instances
        return float(rows) * min(rows, cls.COUNT) * (dense_width(training.bags) + PAIR)

    def _draw(self, training: TrainingSet, *, balanced: bool) -> Codes:
        """Draw the sample, and return the bag that each of its instances came from."""
        rows = training.sample_instances(self.COUNT, balanced=balanced)
        self.space = training.space
        self.landmarks = self.space(training.bags.matrix[rows])
        return training.bags.bag_of_instance[rows]


@part("nearest instance views")
class NearestViews(_SampledInstances, VectorViews):
    """Describes a bag by how near it comes to each sampled instance, as MILES does."""

    VIEWS: ClassVar = {"nearest_instances": "its nearest instance to each sampled one; linear"}
    COUNT = 600

    def _learn(self, training: TrainingSet) -> list[Floats]:
        owners = self._draw(training, balanced=True)
        nearest = without_own(self._nearest(training.bags), owners)
        self.reach, self.heads = float(unit(np.median(nearest))), [Ridge(standardize=True)]
        return [np.exp(-nearest / self.reach)]

    def _describe(self, bags: Bags, source: DistanceSource) -> list[Floats]:
        return [np.exp(-self._nearest(bags) / self.reach)]

    def _nearest(self, bags: Bags) -> Floats:
        runs = self.space.runs(bags, self.landmarks.shape[0])
        least = [bag_minima(squared_distances(values, self.landmarks), run) for run, values in runs]
        return np.sqrt(np.concatenate(least))


@part("embedding views")
class EmbeddingViews(_SampledInstances, InstanceMeanViews):
    """A linear model of the mean of a bag's instances in an RBF kernel's space."""

    VIEWS: ClassVar = {"distribution": "kernel mean embedding of the instances; linear"}
    COUNT = 400

    def fit(self, training: TrainingSet) -> Scores:
        # A sampled instance shows in its own bag's embedding, so the draw must ignore the classes.
        self._draw(training, balanced=False)
        self.whitened = Whitened(self.landmarks)
        self.landmarks = self.whitened(self.landmarks)
        among = squared_distances(self.landmarks, self.landmarks)
        self.width = float(unit(among.mean())) / 4
        axes = whitening(np.exp(-among / self.width))
        return [("distribution", self._fit_rows(training, len(among), axes))]

    def scores(self, bags: Bags, source: DistanceSource) -> Scores:
        return [("distribution", bag_means(self.instance_scores(bags, source)[0], bags))]

    def _runs(self, bags: Bags) -> Iterator[tuple[Bags, Floats]]:
        for run, values in self.space.runs(bags, self.landmarks.shape[0]):
            table = squared_distances(self.whitened(values), self.landmarks)
            table /= -self.width
            yield run, np.exp(table, out=table)
