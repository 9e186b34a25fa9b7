"""Views of the Euclidean distances between a bag's instances and prototype bags."""

from collections.abc import Iterator
from typing import ClassVar

import numpy as np

from bagspace.bags import Bags
from bagspace.bags.order import in_order
from bagspace.bags.segments import TABLE_SIZE, bag_means, bag_runs, extremes_and_means
from bagspace.distances import nearest_instance_distances, summarize_bags
from bagspace.distances.source import DistanceSource
from bagspace.learners.auto.features import unit
from bagspace.learners.auto.heads import BASIS_SIZE, InstanceRidge, Ridge, linear_head, whitening
from bagspace.learners.auto.training_set import TrainingSet
from bagspace.learners.auto.views import (
    Family,
    InstanceMeanViews,
    Scores,
    per_instance,
    repeatable,
    without_own,
)
from bagspace.learners.base.parts import part
from bagspace.learners.solvers.arrays import Codes, Floats

# Prototypes are as many as this share of the budget pays for, but no fewer than the least.
_SHARE, _LEAST_PROTOTYPES = 1 / 30, 100
# The same for the bags that `CentreScores` summarizes, each by this many centres.
_CENTRES_SHARE, _LEAST_SUMMARIZED, _MOST_SUMMARIZED = 1 / 10, 8, 40
_CENTRES = 50

# Some bags, their instances' distances to the prototypes, and meanmin from the prototypes to them.
_Run = tuple[Bags, Floats, Floats]


@part("prototype views")
class PrototypeViews(Family):
    """The views of point-set distances to prototype bags, on the features as given."""

    VIEWS: ClassVar = {
        "meanmin": "exp(−meanmin) as a kernel between bags",
        "mind": "meanmin to prototype bags; linear",
        "meanmin_rbf": "meanmin to prototype bags; RBF",
        "point_sets": "meanmin to and from prototype bags, minmin and maxmin; RBF",
        "concept": "the most telling instances, by their distances to prototype bags",
    }
    FAVOURED = ("meanmin", "mind", "meanmin_rbf")

    @classmethod
    def cost(cls, training: TrainingSet) -> float:
        return training.bags.sizes[_prototypes(training)].sum() * per_instance(training.bags)

    def fit(self, training: TrainingSet) -> Scores:
        bags, chosen = training.bags, _prototypes(training)
        self.prototypes = bags if len(chosen) == len(bags) else bags[chosen]
        runs = repeatable(lambda: self._runs(bags, training.source), bags.n_instances * len(chosen))
        measures = np.concatenate([_measures(*run) for run in runs()], axis=1)
        self.length = float(unit(measures[2:].mean()))
        vectors = self._vectors(measures)
        if len(chosen) < len(bags):
            vectors[1:] = self._vectors(without_own(measures, chosen))[1:]
        kernel, linear = Ridge(), [linear_head(training)] if "mind" in self.VIEWS else []
        others = [*linear, *(Ridge(rbf=True, standardize=True) for _ in range(2))]
        self.heads = [kernel, *others]
        held_out = [kernel.fit(vectors[0], training, whitening(vectors[0][chosen]))]
        held_out += [
            head.fit(rows, training) for head, rows in zip(others, vectors[1:], strict=True)
        ]
        self.instances = InstanceRidge()
        tables = ((run, table) for run, table, _ in runs())
        return self._named(held_out, self.instances.fit(measures[2], tables, training))

    def scores(self, bags: Bags, source: DistanceSource) -> Scores:
        measures, by_instance = [], []
        for run in self._runs(bags, source):
            measures.append(_measures(*run))
            by_instance.append(self.instances.scores(run[1]))
        parts = zip(self.heads, self._vectors(np.concatenate(measures, axis=1)), strict=True)
        pooled = self.instances.pooled(np.concatenate(by_instance), bags)
        return self._named([head.scores(rows) for head, rows in parts], pooled)

    def instance_scores(self, bags: Bags, source: DistanceSource) -> tuple[Floats, Floats]:
        scores = [self.instances.scores(table) for _, table, _ in self._runs(bags, source)]
        return np.concatenate(scores), self.instances.trust

    def _named(self, of_bags: list[Floats], pooled: list[Floats]) -> Scores:
        sides = pooled[1:]
        return [*zip(self.VIEWS, of_bags, strict=False), *(("concept", side) for side in sides)]

    def _runs(self, bags: Bags, source: DistanceSource) -> Iterator[_Run]:
        prototypes = self.prototypes
        for run in bag_runs(
            bags, TABLE_SIZE // len(prototypes), TABLE_SIZE // prototypes.n_instances
        ):
            # Bags against themselves take half the work.
            own = bags if len(run) == len(bags) else run
            table, back = map(np.sqrt, source.nearest_both_ways(own, prototypes))
            yield run, table, bag_means(back, prototypes).T

    def _vectors(self, measures: Floats) -> list[Floats]:
        meanmin = measures[2:].mean(axis=0) / self.length
        linear = [meanmin] if "mind" in self.VIEWS else []
        return [np.exp(-meanmin), *linear, meanmin, np.hstack(list(measures))]


@part("class prototype views")
class ClassPrototypeViews(PrototypeViews):
    """For classes and labels, `mind` adds nothing to the other views."""

    VIEWS: ClassVar = {name: text for name, text in PrototypeViews.VIEWS.items() if name != "mind"}


def _measures(bags: Bags, table: Floats, back: Floats) -> Floats:
    """minmin, maxmin, and meanmin to and from the prototypes, along the first axis."""
    return np.array([*extremes_and_means(table, bags), back])


def _prototypes(training: TrainingSet) -> Codes:
    affordable = _SHARE * training.budget / per_instance(training.bags) / training.bags.sizes.mean()
    return training.sample_bags(int(np.clip(affordable, _LEAST_PROTOTYPES, BASIS_SIZE)))


@part("centre scores")
class CentreScores(InstanceMeanViews):
    """Scores the instances of bags that are too large to be prototypes themselves.

    Its prototypes are the k-means centres of a few bags, which keep rare kinds of instance. It has
    no view, and so no part in a bag's score.
    """

    VIEWS: ClassVar = {}

    @classmethod
    def cost(cls, training: TrainingSet) -> float:
        return len(_bags_to_summarize(training)) * _CENTRES * per_instance(training.bags)

    def fit(self, training: TrainingSet) -> Scores:
        chosen = (in_order(training.bags[[index]]) for index in _bags_to_summarize(training))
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


def _bags_to_summarize(training: TrainingSet) -> Codes:
    affordable = _CENTRES_SHARE * training.budget / per_instance(training.bags) / _CENTRES
    return training.sample_bags(int(np.clip(affordable, _LEAST_SUMMARIZED, _MOST_SUMMARIZED)))
