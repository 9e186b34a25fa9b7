"""Views that only the model files of releases 1e67af0 and 65348b9 hold.

They give the scores that they gave then, and are never fitted.
"""

from typing import Any, ClassVar

import numpy as np
from scipy.sparse import csr_array, vstack

from bagspace.bags import Bags
from bagspace.bags.segments import TABLE_SIZE, bag_means, bag_minima, bag_runs, extremes_and_means
from bagspace.distances.source import DistanceSource
from bagspace.learners.auto.features import Columns, Ranks, signed_root, squared_distances
from bagspace.learners.auto.heads import Forest
from bagspace.learners.auto.views import Family, Scores, VectorViews
from bagspace.learners.base.parts import part
from bagspace.learners.milboost import MILBoost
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


@part("extreme views")
class ExtremeViews(VectorViews):
    VIEWS: ClassVar = {"extremes": ""}
    columns: Columns | None
    median: Floats

    def _describe(self, bags: Bags, source: DistanceSource) -> list[Any]:
        if self.columns is None:
            sides = (side.reshape(1, -1) for bag in bags for side in (bag.min(0), bag.max(0)))
            both = vstack(list(sides), dtype=np.float64).reshape(len(bags), -1)
            return [signed_root(csr_array(both))]
        extremes = self.columns.extremes_and_means(bags)[:, : 2 * len(self.columns.mean)]
        return [signed_root(extremes - self.median)]


@part("label boosting views")
class LabelBoostingViews(Family):
    VIEWS: ClassVar = {"milboost": ""}
    members: list[list[MILBoost]]

    def scores(self, bags: Bags, source: DistanceSource) -> Scores:
        each = [[model.decision_function(bags) for model in models] for models in self.members]
        return [("milboost", np.mean(each, axis=0).T)]


@part("boosting views")
class BoostingViews(LabelBoostingViews):
    def scores(self, bags: Bags, source: DistanceSource) -> Scores:
        ((name, log_odds),) = super().scores(bags, source)
        if log_odds.shape[1] == 2:
            return [(name, log_odds[:, 1:]), (name, -log_odds[:, :1])]
        return [(name, log_odds)]


@part("instance tree views")
class InstanceTreeViews(Family):
    VIEWS: ClassVar = {"instance_trees": ""}
    columns: Columns
    forest: Forest
    n_classes: int

    def scores(self, bags: Bags, source: DistanceSource) -> Scores:
        parts = []
        for run, values in self.columns.runs(bags):
            votes = 5 * self.forest.scores(values) / self.n_classes
            pooled = np.log(bag_means(np.exp(votes), run))
            if votes.shape[1] == 1:
                pooled -= np.log(bag_means(np.exp(-votes), run))
            parts.append(pooled)
        return [("instance_trees", np.concatenate(parts))]
