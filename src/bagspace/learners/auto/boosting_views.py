"""The view that looks for a concept in single instances, by boosted stumps."""

from typing import ClassVar

import numpy as np

from bagspace.bags import Bags
from bagspace.bags.segments import noisy_or_log_odds
from bagspace.distances.source import DistanceSource
from bagspace.learners.auto.training_set import TrainingSet
from bagspace.learners.auto.views import Family, Scores
from bagspace.learners.base.parts import part
from bagspace.learners.milboost import MILBoost, boost_stumps
from bagspace.learners.solvers.arrays import Floats, to_dense
from bagspace.learners.solvers.stumps import SortedColumns

_ROUNDS = 30


@part("stump views")
class StumpViews(Family):
    """MILBoost on each inner fold, with each class in turn as the one that holds the concept.

    It finds a concept in a few of many features, where distances drown it. With two classes both
    readings are passed on, and stacking finds which is right.
    """

    VIEWS: ClassVar = {"milboost": "boosted stumps under the noisy-OR, for each class"}
    # It is by far the slowest for what it adds.
    SHARE = 0.02

    @classmethod
    def cost(cls, training: TrainingSet) -> float:
        a_round = 10 * training.bags.matrix.size + 2000 * training.bags.n_instances
        return float(a_round) * _ROUNDS * training.concepts.shape[1] * len(training.splits)

    def fit(self, training: TrainingSet) -> Scores:
        bags, concepts = training.bags, training.concepts
        self.has_two_readings = concepts.shape[1] > training.targets.shape[1]
        self.members, held_out = [], np.empty(concepts.shape)
        # The instances are sorted once for all folds. Held-out bags have a weight of 0.
        columns = SortedColumns(bags.instances)
        for train, test in training.splits:
            weights = training.sample_weights * np.isin(np.arange(len(bags)), train)
            balanced = ((2 * y - 1) * weights / np.bincount(y, weights)[y] for y in concepts.T)
            models = [
                boost_stumps(columns, bags.offsets, signed, _ROUNDS, MILBoost.max_step)
                for signed in balanced
            ]
            self.members.append(models)
            held_out[test] = _log_odds(models, bags[test])
        return self._readings(held_out)

    def scores(self, bags: Bags, source: DistanceSource) -> Scores:
        return self._readings(np.mean([_log_odds(models, bags) for models in self.members], axis=0))

    def _readings(self, log_odds: Floats) -> Scores:
        if self.has_two_readings:
            return [("milboost", log_odds[:, 1:]), ("milboost", -log_odds[:, :1])]
        return [("milboost", log_odds)]


def _log_odds(models: list[Floats], bags: Bags) -> Floats:
    """A column for each model, which is a result of `boost_stumps`."""
    instances, columns = bags.instances, []
    for features, thresholds, weights in models:
        votes = 2.0 * (to_dense(instances[:, features.astype(np.int64)]) > thresholds) - 1
        columns.append(noisy_or_log_odds(votes @ weights, bags.offsets))
    return np.column_stack(columns)
