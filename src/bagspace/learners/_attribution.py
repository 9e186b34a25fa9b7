"""Dividing a point-set dissimilarity among the instances of a bag."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from bagspace.bags import Bags
from bagspace.bags.segments import TABLE_SIZE, bag_runs, shares, singletons
from bagspace.distances.catalog import CATALOG
from bagspace.distances.source import DistanceSource
from bagspace.learners._base import Floats


@dataclass
class Attribution:
    """Gives each instance a part of its bag's dissimilarity to each prototype.

    The value that is usual among the `reference` bags is spread evenly over a bag. Only the
    departure from it goes to the instances that cause it; otherwise an instance would be blamed
    for a large distance merely by being the nearest.
    """

    prototypes: Bags
    reference: Bags
    measure: str
    source: DistanceSource
    options: dict[str, Any]

    @property
    def _statistic(self) -> str | None:
        """None for the mean over all pairs of instances."""
        return CATALOG[self.measure].statistic

    def parts(self, bags: Bags, direction: str) -> Floats:
        """Return a row per instance; a bag's rows add up to its vector of dissimilarities."""
        if direction in ("to", "from"):
            return self._to(bags) if direction == "to" else self._from(bags)
        to, back = self._to(bags), self._from(bags)
        if direction == "both":
            return np.hstack([to, back])
        if direction == "mean":
            return (to + back) / 2
        to_is_larger = np.add.reduceat(to - back, bags.offsets[:-1])[bags.bag_of_instance] > 0
        return np.where(to_is_larger == (direction == "max"), to, back)

    def _to(self, bags: Bags) -> Floats:
        sizes = bags.sizes[bags.bag_of_instance, None]
        if self._statistic is None:
            return self._directed(singletons(bags.instances), self.prototypes) / sizes
        table = self.source.nearest(bags, self.prototypes, **self.options)
        if self._statistic == "mean":
            return table / sizes
        credit = shares(table, bags, self._statistic)
        return credit * (table - self._usual_to) + self._usual_to / sizes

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
    def _usual_to(self) -> Floats:
        return self._directed(self.reference, self.prototypes).mean(axis=0)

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
