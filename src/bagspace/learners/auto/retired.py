"""Views that only model files of release 1e67af0 hold.

They give the scores that they gave then, and are never fitted.
"""

from typing import ClassVar

import numpy as np

from bagspace.bags import Bags
from bagspace.bags.segments import TABLE_SIZE, bag_means, bag_minima, bag_runs, extremes_and_means
from bagspace.distances.source import DistanceSource
from bagspace.learners.auto.features import Columns, Ranks, squared_distances
from bagspace.learners.auto.views import VectorViews
from bagspace.learners.base.parts import part
from bagspace.learners.solvers.arrays import Floats


@part("point set views")
class PointSetViews(VectorViews):
    VIEWS: ClassVar = dict.fromkeys(["meanmin", "meanmin_rbf", "point_sets"], "")
    prototypes: Bags
    length: float

    def _describe(self, bags: Bags, source: DistanceSource) -> list[Floats]:
        back = _directed(self.prototypes, bags, source)[2].T
        measures = [*_directed(bags, self.prototypes, source), back]
        meanmin = np.mean(measures[2:], axis=0) / self.length
        return [np.exp(-2 * meanmin), meanmin, np.hstack(measures)]


def _directed(bags: Bags, others: Bags, source: DistanceSource) -> Floats:
    runs = bag_runs(bags, TABLE_SIZE // len(others))
    parts = [extremes_and_means(np.sqrt(source.nearest(run, others)), run) for run in runs]
    return np.concatenate(parts, axis=1)


@part("landmark views")
class LandmarkViews(VectorViews):
    VIEWS: ClassVar = dict.fromkeys(["nearest_instances", "distribution"], "")
    columns: Columns
    landmarks: Floats
    projection: Floats
    width: float
    reach: float

    def _transform(self, values: Floats) -> Floats:
        return values

    def _describe(self, bags: Bags, source: DistanceSource) -> list[Floats]:
        nearest, means = [], []
        for run, values in self.columns.runs(bags, len(self.landmarks)):
            costs = squared_distances(self._transform(values), self.landmarks)
            nearest.append(np.exp(-bag_minima(costs, run) / self.reach))
            means.append(bag_means(np.exp(-costs / self.width), run))
        both = [np.concatenate(nearest), np.concatenate(means) @ self.projection]
        return both[-len(self.VIEWS) :]


@part("rank views")
class RankViews(LandmarkViews):
    VIEWS: ClassVar = {"rank_distribution": ""}
    ranks: Ranks

    def _transform(self, values: Floats) -> Floats:
        return self.ranks(values)
