"""Instance scores for bags that are too large to be prototypes themselves."""

from collections.abc import Iterator
from typing import ClassVar

import numpy as np

from bagspace.bags import Bags
from bagspace.bags.order import in_order
from bagspace.bags.segments import TABLE_SIZE, bag_runs
from bagspace.distances import nearest_instance_distances, summarize_bags
from bagspace.distances.source import DistanceSource
from bagspace.learners._arrays import Codes, Floats
from bagspace.learners.auto.training import Training
from bagspace.learners.auto.views import InstanceMeanViews, Scores, per_instance
from bagspace.learners.parts import part

_CENTRES = 50
# Prototypes get fewer, down to the least, so as to cost no more than this share of the budget.
_SHARE, _LEAST_PROTOTYPES, _MOST_PROTOTYPES = 1 / 10, 8, 40


@part("centre scores")
class CentreScores(InstanceMeanViews):
    """Prototypes are the k-means centres of a few bags, which keep rare kinds of instance.

    It has no view, and so no part in a bag's score.
    """

    VIEWS: ClassVar = {}

    @classmethod
    def cost(cls, training: Training) -> float:
        return len(_prototypes(training)) * _CENTRES * per_instance(training.bags)

    def fit(self, training: Training) -> Scores:
        chosen = (in_order(training.bags[[index]]) for index in _prototypes(training))
        self.prototypes = Bags(
            [
                summarize_bags(bag, _CENTRES, method="kmeans", random_state=training.seed)[0]
                for bag in chosen
            ]
        )
        self._fit_rows(training, len(self.prototypes))
        return []

    def scores(self, bags: Bags, source: DistanceSource) -> Scores:
        return []

    def _runs(self, bags: Bags) -> Iterator[tuple[Bags, Floats]]:
        for run in bag_runs(bags, TABLE_SIZE // len(self.prototypes)):
            yield run, nearest_instance_distances(run, self.prototypes, metric="euclidean")


def _prototypes(training: Training) -> Codes:
    affordable = _SHARE * training.budget / per_instance(training.bags) / _CENTRES
    return training.sample_bags(int(np.clip(affordable, _LEAST_PROTOTYPES, _MOST_PROTOTYPES)))
