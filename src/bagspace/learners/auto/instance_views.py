"""Views that fit a model of single instances: boosted stumps, and extra trees."""

from typing import ClassVar

import numpy as np

from bagspace.bags import Bags
from bagspace.bags.segments import bag_means
from bagspace.distances.source import DistanceSource
from bagspace.learners.auto.features import Columns, dense_width
from bagspace.learners.auto.heads import Forest
from bagspace.learners.auto.training_set import TrainingSet
from bagspace.learners.auto.views import Family, Scores
from bagspace.learners.base.parts import part
from bagspace.learners.milboost import MILBoost
from bagspace.learners.solvers.arrays import Floats

_ROUNDS = 30
# The trees are grown on a sample of this many instances.
_SAMPLE = 3000
_TREES = 50


@part("boosting views")
class BoostingViews(Family):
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
        concepts = training.concepts
        self.members, held_out = [], np.empty(concepts.shape)
        for train, test in training.splits:
            bags = training.bags[train]
            models = [
                MILBoost(n_rounds=_ROUNDS, scale=None, class_weight="balanced").fit(
                    bags, y == 1, sample_weight=training.sample_weights[train]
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
    """Boosting for several labels. Even two labels are separate outputs, not two readings."""

    def _readings(self, log_odds: Floats) -> Scores:
        return [("milboost", log_odds)]


def _log_odds(models: list[MILBoost], bags: Bags) -> Floats:
    return np.column_stack([model.decision_function(bags) for model in models])


@part("instance tree views")
class InstanceTreeViews(Family):
    """Extra trees on instances that inherit their bag's target, pooled by a soft maximum."""

    VIEWS: ClassVar = {"instance_trees": "instances with their bag's target; extra trees"}

    @classmethod
    def cost(cls, training: TrainingSet) -> float:
        rows, width = training.bags.n_instances, dense_width(training.bags)
        return float(1000 * _TREES * (min(rows, _SAMPLE) * np.sqrt(width) + rows) + rows * width)

    def fit(self, training: TrainingSet) -> Scores:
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
