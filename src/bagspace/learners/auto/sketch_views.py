"""The views of large bags, which all come from one pass against the landmarks."""

from typing import ClassVar

import numpy as np

from bagspace.bags import Bags
from bagspace.distances.catalog import TABLE_MEASURES
from bagspace.distances.landmarks import Landmarks, Sketches, approximate
from bagspace.distances.source import DistanceSource
from bagspace.learners.auto.features import unit
from bagspace.learners.auto.heads import BASIS_SIZE, Ridge, Tuned
from bagspace.learners.auto.training_set import TrainingSet
from bagspace.learners.auto.views import VectorViews
from bagspace.learners.base.attribution import LandmarkAttribution
from bagspace.learners.base.parts import part
from bagspace.learners.solvers.arrays import Floats

_METRIC = "euclidean"


@part("sketch views")
class SketchViews(VectorViews):
    """Approximate views, for AutoMIL with `landmarks`."""

    VIEWS: ClassVar = {
        "mind": "approximate meanmin to prototype bags; linear",
        "point_sets": "approximate minmin, meanmin and maxmin to prototype bags; RBF",
        "nearest_instances": "similarity of the nearest instance to each landmark; linear",
        "distribution": "share of the instances that are nearest to each landmark; linear",
    }

    def __init__(self, landmarks: Landmarks) -> None:
        self.landmarks, self.linear = landmarks, Tuned()
        self.heads = [self.linear, Ridge(rbf=True, standardize=True), Ridge(), Ridge()]

    def _learn(self, training: TrainingSet) -> list[Floats]:
        sketches = training.source.sketches(training.bags, self.landmarks)
        self.prototypes = sketches[training.sample_bags(BASIS_SIZE)]
        self.usual_reach = float(unit(np.median(sketches.reach)))
        return self._vectors(sketches)

    def _describe(self, bags: Bags, source: DistanceSource) -> list[Floats]:
        return self._vectors(source.sketches(bags, self.landmarks))

    def _vectors(self, sketches: Sketches) -> list[Floats]:
        measures = {
            name: approximate(sketches, self.prototypes, name, "mean", _METRIC)
            for name in TABLE_MEASURES
        }
        return [
            measures["meanmin"],
            np.hstack([*measures.values()]),
            np.exp(-sketches.reach.astype(np.float64) / self.usual_reach),
            np.sqrt(sketches.shares, dtype=np.float64),
        ]

    def instance_scores(self, bags: Bags, source: DistanceSource) -> tuple[Floats, float]:
        """Scores whose mean over a bag is its score in the `mind` view, and their weight."""
        bases = self.prototypes, self.prototypes
        attribution = LandmarkAttribution(*bases, "meanmin", self.landmarks, _METRIC, source)
        head = self.linear.head
        parts = attribution.scores(bags, "mean", head.mean, head.weights, head.bias)
        return parts * bags.sizes[bags.bag_of_instance, None], 1.0
