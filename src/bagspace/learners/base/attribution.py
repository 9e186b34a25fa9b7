"""Dividing a point-set dissimilarity among the instances of a bag."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from bagspace.bags import Bags
from bagspace.bags.segments import TABLE_SIZE, bag_runs, shares, singletons
from bagspace.distances.catalog import CATALOG
from bagspace.distances.landmarks import Landmarks, Sketches, approximate
from bagspace.distances.source import DistanceSource
from bagspace.learners.solvers.arrays import Floats

_INSTANCES_AT_ONCE = 2048


@dataclass
class Attribution:
    """Gives each instance a part of its bag's dissimilarity to each prototype.

    The value that is usual among the `reference` bags is spread evenly over a bag. Only the
    departure from it goes to the instances that cause it; otherwise an instance would be blamed
    for a large distance merely by being the nearest. The `usual_distances` can take the place of
    the `reference` bags.
    """

    prototypes: Any
    reference: Any
    measure: str

    def __post_init__(self) -> None:
        if isinstance(self.reference, dict):
            vars(self).update(self.reference)

    def usual_distances(self) -> dict[str, Floats]:
        """All that the scores need of the reference bags."""
        needed = {None: [], "mean": ["_usual_from"]}.get(
            self._statistic, ["_usual_from", "_usual_to"]
        )
        return {name: getattr(self, name) for name in needed}

    @property
    def _statistic(self) -> str | None:
        """How the measure pools nearest distances; None if it is the mean over all pairs."""
        return CATALOG[self.measure].statistic

    def scores(self, bags: Bags, direction: str, mean: Floats, slopes: Floats, bias: Any) -> Floats:
        """Each instance's part of the score `(vector - mean) @ slopes + bias`."""
        scores = []
        for run in bag_runs(bags, min(_INSTANCES_AT_ONCE, TABLE_SIZE // len(slopes))):
            share = 1 / run.sizes[run.bag_of_instance]
            parts = self.parts(run, direction) - np.outer(share, mean)
            scores.append(parts @ slopes + np.multiply.outer(share, bias))
        return np.concatenate(scores)

    def parts(self, bags: Bags, direction: str) -> Floats:
        """Return a row per instance; a bag's rows add up to its vector of dissimilarities."""
        if direction in ("to", "from"):
            return self._to(bags) if direction == "to" else self._from(bags)
        to, back = self._to(bags), self._from(bags)
        if direction == "both":
            return np.hstack([to, back])
        if direction == "mean":
            return (to + back) / 2
        to_sum, back_sum = (np.add.reduceat(own, bags.offsets[:-1]) for own in (to, back))
        # Where both directions are equal, as those of minmin are, rounding must not choose one.
        is_tied = np.isclose(to_sum, back_sum, rtol=1e-6, atol=0)
        share = np.where(is_tied, 0.5, (to_sum > back_sum) == (direction == "max"))
        return back + share[bags.bag_of_instance] * (to - back)

    def _to(self, bags: Bags) -> Floats:
        raise NotImplementedError

    def _from(self, bags: Bags) -> Floats:
        raise NotImplementedError

    def _directed(self, bags: Any, others: Any) -> Floats:
        raise NotImplementedError

    def _divided(self, table: Floats, bags: Bags) -> Floats:
        """The parts towards the prototypes, from each instance's distance to each of them."""
        sizes = bags.sizes[bags.bag_of_instance, None]
        if self._statistic in (None, "mean"):
            return table / sizes
        credit = shares(table, bags, str(self._statistic))
        return credit * (table - self._usual_to) + self._usual_to / sizes

    @cached_property
    def _usual_to(self) -> Floats:
        return self._directed(self.reference, self.prototypes).mean(axis=0)


@dataclass
class ExactAttribution(Attribution):
    """Attribution from the exact distances between instances."""

    source: DistanceSource
    options: dict[str, Any]

    def _to(self, bags: Bags) -> Floats:
        if self._statistic is None:
            return self._divided(self._directed(singletons(bags.instances), self.prototypes), bags)
        return self._divided(self.source.nearest(bags, self.prototypes, **self.options), bags)

    def _from(self, bags: Bags) -> Floats:
        """Each instance of a prototype passes its term to the instance nearest to it."""
        owner, points = bags.bag_of_instance, singletons(bags.instances)
        if self._statistic is None:
            return self._directed(self.prototypes, points).T / bags.sizes[owner, None]
        columns, first = [], 0
        for run in bag_runs(self.prototypes, TABLE_SIZE // bags.n_instances):
            usual = self._usual_from[first : first + run.n_instances, None]
            first += run.n_instances
            costs = DistanceSource().nearest(run, points, **self.options)
            table = np.minimum.reduceat(costs, bags.offsets[:-1], axis=1)
            credit = shares(table, run, self._statistic)
            terms = shares(costs.T, bags, "min") * (credit * (table - usual)).T[owner]
            spread = np.add.reduceat(credit * usual, run.offsets[:-1]) / bags.sizes
            columns.append(np.add.reduceat(terms, run.offsets[:-1], axis=1) + spread.T[owner])
        return np.hstack(columns)

    @cached_property
    def _usual_from(self) -> Floats:
        """A value for each instance of the prototypes."""
        if self._statistic != "mean":
            usual = self._directed(self.prototypes, self.reference).mean(axis=1)
            return usual[self.prototypes.bag_of_instance]
        runs = bag_runs(self.prototypes, TABLE_SIZE // len(self.reference))
        tables = (self.source.nearest(run, self.reference, **self.options) for run in runs)
        return np.concatenate([table.mean(axis=1) for table in tables])

    def _directed(self, bags: Bags, others: Bags) -> Floats:
        return self.source.distances(
            bags, others, measure=self.measure, symmetrize=None, **self.options
        )


@dataclass
class LandmarkAttribution(Attribution):
    """Attribution for `Sketches`, where a landmark stands for the instances nearest to it."""

    landmarks: Landmarks
    metric: str
    source: DistanceSource

    def parts(self, bags: Bags, direction: str) -> Floats:
        self._located = self.source.located(bags, self.landmarks)
        return super().parts(bags, direction)

    def _to(self, bags: Bags) -> Floats:
        cells = np.concatenate([found.cells for found in self._located])
        return self._divided(self.prototypes.table(self.metric).T[cells], bags)

    def _from(self, bags: Bags) -> Floats:
        """Each landmark passes its term to the instance nearest to it."""
        weights, reach = self.prototypes.shares, np.array([found.reach for found in self._located])
        tables = replace(self.prototypes, reach=reach).table(self.metric)
        parts = np.zeros((bags.n_instances, len(weights)))
        for own, found, table in zip(bags.split(parts), self._located, tables, strict=True):
            credit = weights
            if self._statistic != "mean":
                signed = table if self._statistic == "max" else -table
                extremes = np.where(weights > 0, signed, -np.inf).argmax(axis=1)
                credit = np.arange(len(table)) == extremes[:, None]
            np.add.at(own, found.holders, (credit * (table - self._usual_from)).T)
            own += (credit * self._usual_from).sum(axis=1) / len(own)
        return parts

    @cached_property
    def _usual_from(self) -> Floats:
        """A value for each landmark; of an extreme, a column with one for each prototype."""
        if self._statistic == "mean":
            return self.reference.table(self.metric).mean(axis=0)
        return self._directed(self.prototypes, self.reference).mean(axis=1, keepdims=True)

    def _directed(self, bags: Sketches, others: Sketches) -> Floats:
        return approximate(bags, others, self.measure, None, self.metric)
