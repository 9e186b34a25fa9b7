"""The view that lets trees judge single instances."""

from typing import ClassVar

import numpy as np

from bagspace.bags import Bags
from bagspace.bags.segments import bag_means
from bagspace.distances.source import DistanceSource
from bagspace.learners._arrays import Floats
from bagspace.learners.auto.features import Columns, dense_width
from bagspace.learners.auto.heads import Forest
from bagspace.learners.auto.training import Training
from bagspace.learners.auto.views import Family, Scores
from bagspace.learners.parts import part

_SAMPLE = 3000
_TREES = 50


@part("instance tree views")
class InstanceTreeViews(Family):
    """Extra trees on instances that inherit their bag's target, pooled by a soft maximum."""

    VIEWS: ClassVar = {"instance_trees": "instances with their bag's target; extra trees"}

    @classmethod
    def cost(cls, training: Training) -> float:
        rows, width = training.bags.n_instances, dense_width(training.bags)
        return float(1000 * _TREES * (min(rows, _SAMPLE) * np.sqrt(width) + rows) + rows * width)

    def fit(self, training: Training) -> Scores:
        bags, rows = training.bags, training.sample_instances(_SAMPLE)
        self.columns, self.forest = Columns(bags, standardize=True), Forest(_TREES, leaf_size=3)
        self.n_classes = training.span
        values, owner = self.columns(bags.matrix[rows]), bags.bag_of_instance[rows]
        targets, weights = (
            training.targets[owner],
            training.weights[owner] / np.bincount(owner)[owner],
        )
        held_out = np.empty_like(training.targets)
        for train, test in training.splits:
            used = np.isin(owner, train)
            self.forest.grow(values[used], targets[used], weights[used], training)
            held_out[test] = self._pooled(bags[test], member=-1)
        return [("instance_trees", held_out)]

    def scores(self, bags: Bags, source: DistanceSource) -> Scores:
        return [("instance_trees", self._pooled(bags))]

    def _pooled(self, bags: Bags, member: int | None = None) -> Floats:
        parts = []
        for run, values in self.columns.runs(bags):
            votes = 5 * self.forest.scores(values, member) / self.n_classes
            pooled = np.log(bag_means(np.exp(votes), run))
            if votes.shape[1] == 1:  # Either side may hold the concept.
                pooled -= np.log(bag_means(np.exp(-votes), run))
            parts.append(pooled)
        return np.concatenate(parts)
