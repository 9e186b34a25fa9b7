"""Bags with a known concept, for the learners that claim to find it."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from bagspace import Bags

CONCEPT = np.array([1.5, -1.0])


class Planted(NamedTuple):
    bags: Bags
    y: np.ndarray
    rows: np.ndarray  # where in each bag the concept lies, if the bag is positive


def planted_concept(seed=0, *, n_bags=60, size=5, n_noise=2, unit=1.0, origin=0.0):
    """Every second bag has one instance near CONCEPT on the first two features; none else has."""
    rng = np.random.default_rng(seed)
    points = rng.uniform(-4, 4, (4 * n_bags * size, 2 + n_noise))
    points = points[np.linalg.norm(points[:, :2] - CONCEPT, axis=1) > 1.5]
    bags = points[: n_bags * size].reshape(n_bags, size, -1)
    y, rows = np.arange(n_bags) % 2, rng.integers(size, size=n_bags)
    bags[y == 1, rows[y == 1], :2] = CONCEPT + rng.uniform(-0.2, 0.2, (y.sum(), 2))
    return Planted(Bags(list(origin + unit * bags)), y, rows)


def found_rows(model, planted):
    """The share of positive bags whose top-scoring instance is the planted one."""
    tops = np.array([scores.argmax() for scores in model.instance_scores(planted.bags)])
    return (tops == planted.rows)[planted.y == 1].mean()


def random_bags(seed, *, n_bags=8, width=4, density=0.6):
    """Small bags of unequal sizes with many zeros, and alternating labels."""
    rng = np.random.default_rng(seed)
    shapes = [(size, width) for size in rng.integers(1, 6, n_bags)]
    bags = [rng.normal(size=shape) * (rng.random(shape) < density) for shape in shapes]
    return Bags(bags), np.arange(n_bags) % 2


def sparse(bags):
    return bags.with_instances(csr_array(bags.instances))
