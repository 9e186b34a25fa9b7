"""Telling whether a new bag is far from every training bag."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.metrics import euclidean_distances
from sklearn.utils import gen_batches

from bagspace.bags import Bags
from bagspace.bags.rows import densified
from bagspace.bags.scaling import learn_scaling
from bagspace.bags.segments import TABLE_SIZE, bag_runs, pooled
from bagspace.learners._arrays import Codes, Floats
from bagspace.learners.parts import part

_QUANTILE = 0.99
_PROBES = 1000


def moments(bags: Bags) -> Floats:
    """Each feature's mean and standard deviation over each bag's instances."""
    rows = []
    for run in bag_runs(bags, TABLE_SIZE // bags.n_features):
        values = densified(run.instances)
        means = pooled(values, run)
        squares = (values - means[run.bag_of_instance]) ** 2
        rows.append(np.hstack([means, np.sqrt(pooled(squares, run))]))
    return np.concatenate(rows)


@part("domain")
class Domain:
    """Where the training bags lie, by a vector for each.

    A bag is far if its nearest training bag is further than that of 99 % of the training bags,
    not counting those of their own group.
    """

    def __init__(self, vectors: Floats, groups: Codes | None, *, standardize: bool) -> None:
        self.mean, scale = learn_scaling(vectors)
        self.scale = scale if standardize else 1.0
        self.points = (vectors - self.mean) / self.scale
        units = np.arange(len(vectors)) if groups is None or not groups.any() else groups
        probes = np.random.default_rng(0).permutation(len(vectors))[:_PROBES]
        distances = euclidean_distances(self.points[probes], self.points)
        distances[units[probes, None] == units] = np.inf
        self.reach = float(np.quantile(distances.min(axis=1), _QUANTILE))

    def is_far(self, vectors: Floats) -> NDArray[Any]:
        points = (vectors - self.mean) / self.scale
        batches = gen_batches(len(points), _PROBES)
        nearest = [euclidean_distances(points[rows], self.points).min(axis=1) for rows in batches]
        return np.concatenate(nearest) > self.reach + 1e-4  # A copy is never far, by rounding.
