"""Small problems for the learners' tests."""

import numpy as np
from scipy.spatial.distance import cdist

from bagspace import Bags


def planted(counts=(12, 12), *, seed=0, shift=6.0):
    """Noise in three features; a bag of class k > 0 has two instances at its own concept."""
    rng = np.random.default_rng(seed)
    y = rng.permutation(np.repeat(np.arange(len(counts)), counts))
    bags = [rng.normal(size=(rng.integers(3, 6), 3)) for _ in y]
    for bag, label in zip(bags, y, strict=True):
        if label or len(counts) > 2:
            rows = rng.choice(len(bag), 2, replace=False)
            bag[rows] = 0.2 * bag[rows] + shift * (1 - 2 * np.eye(3)[label])
    return Bags(bags, [f"b{i}" for i in range(len(y))]), y


def noise(n_bags=20, *, seed=0, width=3):
    """Bags of one to five instances, with labels that mean nothing."""
    rng = np.random.default_rng(seed)
    bags = Bags([rng.normal(size=(rng.integers(1, 6), width)) for _ in range(n_bags)])
    return bags, rng.permutation(np.arange(n_bags) % 2)


def pairwise(bags, others, reduce):
    """`reduce` of the squared distances between each pair of bags."""
    return np.array([[reduce(cdist(a, b, "sqeuclidean")) for b in others] for a in bags])


def meanmin(bags, others):
    return pairwise(bags, others, lambda costs: costs.min(axis=1).mean())


def nearest(points, bags):
    """The Euclidean distance from each point (rows) to each bag."""
    return np.column_stack([cdist(points, bag).min(axis=1) for bag in bags])
