"""What a family of views offers, and what several of them need."""

from collections.abc import Callable, Iterator
from typing import Any, ClassVar

import numpy as np

from bagspace.bags import Bags
from bagspace.bags.segments import bag_means
from bagspace.distances.source import DistanceSource
from bagspace.learners.auto.heads import InstanceRidge
from bagspace.learners.auto.training_set import TrainingSet
from bagspace.learners.solvers.arrays import Codes, Floats

Scores = list[tuple[str, Floats]]

# What a pair of instances costs beside its inner product, in multiplications.
PAIR = 100
# Tables of up to so many values are kept from one pass over the training bags to the next.
_KEPT = 2**24


class Family:
    """A family of views that share one computation.

    `fit` (held out) and `scores` return named arrays with a row per bag and the columns of
    `TrainingSet.targets`. A view that can be read in two ways returns two arrays under its name.
    """

    VIEWS: ClassVar[dict[str, str]]  # Each name with its meaning.
    FAVOURED: ClassVar[tuple[str, ...]] = ()  # Those that do well on most data.
    SHARE: ClassVar[float] = 1.0  # How much of the budget it may cost.

    @classmethod
    def cost(cls, training: TrainingSet) -> float:
        """An estimate in operations, from the shape of the data."""
        raise NotImplementedError

    def fit(self, training: TrainingSet) -> Scores:
        raise NotImplementedError

    def scores(self, bags: Bags, source: DistanceSource) -> Scores:
        raise NotImplementedError


class VectorViews(Family):
    """Views that each describe a bag by a vector, and fit one of the `heads` to it.

    A subclass sets `heads` in `_learn`, and gives each head its vectors in `_describe`.
    """

    heads: list[Any]

    def _learn(self, training: TrainingSet) -> list[Floats]:
        """Return the vectors of the training bags."""
        raise NotImplementedError

    def _describe(self, bags: Bags, source: DistanceSource) -> list[Floats]:
        raise NotImplementedError

    def fit(self, training: TrainingSet) -> Scores:
        parts = zip(self.VIEWS, self._learn(training), self.heads, strict=True)
        return [(name, head.fit(vectors, training)) for name, vectors, head in parts]

    def scores(self, bags: Bags, source: DistanceSource) -> Scores:
        parts = zip(self.VIEWS, self._describe(bags, source), self.heads, strict=True)
        return [(name, head.scores(vectors)) for name, vectors, head in parts]


class InstanceMeanViews(Family):
    """A linear model of the mean of a vector per instance. A subclass gives those in `_runs`."""

    def _runs(self, bags: Bags) -> Iterator[tuple[Bags, Floats]]:
        raise NotImplementedError

    def _fit_rows(self, training: TrainingSet, width: int, axes: Floats | None = None) -> Floats:
        """Return the bags' held-out scores."""
        runs = repeatable(lambda: self._runs(training.bags), training.bags.n_instances * width)
        means = np.concatenate([bag_means(table, run) for run, table in runs()])
        self.instances = InstanceRidge()
        return self.instances.fit(means, runs(), training, axes)[0]

    def instance_scores(self, bags: Bags, source: DistanceSource) -> tuple[Floats, Floats]:
        scores = [self.instances.scores(table) for _, table in self._runs(bags)]
        return np.concatenate(scores), self.instances.trust


def per_instance(bags: Bags) -> float:
    """The operations that compare one instance with all of these."""
    return float(bags.matrix.size + PAIR * bags.n_instances)


def repeatable(make: Callable[[], Iterator[Any]], size: int) -> Callable[[], Iterator[Any]]:
    """Return a function that yields what `make` does: from memory if `size` values are few."""
    return list(make()).__iter__ if size <= _KEPT else make


def without_own(gaps: Floats, owners: Codes) -> Floats:
    """Give the bag that each column was drawn from the least distance of any other bag.

    Rare classes are drawn more often, so a zero would give away a held-out bag's class.
    """
    gaps, columns = gaps.copy(), np.arange(len(owners))
    gaps[..., owners, columns] = gaps.max()
    gaps[..., owners, columns] = gaps.min(axis=-2)
    return gaps
