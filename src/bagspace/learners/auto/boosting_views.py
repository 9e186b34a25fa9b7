"""The view that finds a concept in a few of many features, where distances drown it."""

from typing import ClassVar

import numpy as np

from bagspace.bags import Bags
from bagspace.distances.source import DistanceSource
from bagspace.learners._arrays import Floats
from bagspace.learners.auto.training import Training
from bagspace.learners.auto.views import Family, Scores
from bagspace.learners.milboost import MILBoost
from bagspace.learners.parts import part

_ROUNDS = 30


@part("boosting views")
class BoostingViews(Family):
    """MILBoost on each inner fold, with each class in turn as the one that holds the concept.

    Of two classes both readings are passed on, and stacking finds which is right.
    """

    VIEWS: ClassVar = {"milboost": "boosted stumps under the noisy-OR, for each class"}
    # It is by far the slowest for what it adds.
    SHARE = 0.02

    @classmethod
    def cost(cls, training: Training) -> float:
        a_round = 10 * training.bags.matrix.size + 2000 * training.bags.n_instances
        return float(a_round) * _ROUNDS * training.concepts.shape[1] * len(training.splits)

    def fit(self, training: Training) -> Scores:
        concepts = training.concepts
        self.members, held_out = [], np.empty(concepts.shape)
        for train, test in training.splits:
            bags = training.bags[train]
            models = [
                MILBoost(n_rounds=_ROUNDS, scale=None, class_weight="balanced").fit(
                    bags, y == 1, sample_weight=training.emphasis[train]
                )
                for y in concepts[train].T
            ]
            self.members.append(models)
            held_out[test] = _log_odds(models, training.bags[test])
            for model in models:
                del model._bags  # Kept only for calibration; a saved model would hold ten copies.
        return self._readings(held_out)

    def scores(self, bags: Bags, source: DistanceSource) -> Scores:
        return self._readings(np.mean([_log_odds(models, bags) for models in self.members], axis=0))

    def _readings(self, log_odds: Floats) -> Scores:
        if log_odds.shape[1] == 2:
            return [("milboost", log_odds[:, 1:]), ("milboost", -log_odds[:, :1])]
        return [("milboost", log_odds)]


@part("label boosting views")
class LabelBoostingViews(BoostingViews):
    """Two labels are not two readings of one question."""

    def _readings(self, log_odds: Floats) -> Scores:
        return [("milboost", log_odds)]


def _log_odds(models: list[MILBoost], bags: Bags) -> Floats:
    return np.column_stack([model.decision_function(bags) for model in models])
