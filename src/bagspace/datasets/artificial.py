"""Three problems in two dimensions, each of which favours another dissimilarity."""

from collections.abc import Callable
from numbers import Integral

import numpy as np
from numpy.typing import NDArray

from bagspace.bags import Bags

Seed = int | np.random.Generator | np.random.RandomState | None
_Points = NDArray[np.float64]
_Labels = NDArray[np.int64]
# The instances as (bags, size, 2), and the concept instance of each positive bag, if any.
_Draw = Callable[[np.random.Generator, int], tuple[_Points, _Points | None]]


def make_concept(n_per_class: int = 50, *, random_state: Seed = None) -> tuple[Bags, _Labels]:
    """Draw bags in which one instance near the origin makes a bag positive.

    A bag has 30 instances, uniform on [−5, 5]² outside [−0.5, 0.5]². In a positive bag one
    is N(0, 0.1² I) instead. `minmin` suits this problem.

    Parameters
    ----------
    n_per_class : int
        The number of positive bags, which come first, and of negative bags.
    random_state : int or NumPy generator, optional

    Examples
    --------
    >>> make_concept(25, random_state=0)[0]
    Bags(50 bags, 1500 instances, 2 features)
    """
    return generate("concept", n_per_class, random_state)[:2]


def make_distribution(n_per_class: int = 50, *, random_state: Seed = None) -> tuple[Bags, _Labels]:
    """Draw bags in which every instance says a little about the label.

    A bag has 30 instances from N(0, I), shifted by (0.9, 0) if it is positive. `meanmin` and
    `meanmean` suit this problem. The parameters are those of `make_concept`.

    Examples
    --------
    >>> make_distribution(2, random_state=0)[1].tolist()
    [1, 1, 0, 0]
    """
    return generate("distribution", n_per_class, random_state)[:2]


def make_multiconcept(n_per_class: int = 50, *, random_state: Seed = None) -> tuple[Bags, _Labels]:
    """Draw bags in which one outlier, in any direction, makes a bag positive.

    A bag has 10 instances from N(0, I). In a positive bag one lies at radius 3 to 4 instead.
    `maxmin` suits this problem. The parameters are those of `make_concept`.

    Examples
    --------
    >>> make_multiconcept(25, random_state=0)[0]
    Bags(50 bags, 500 instances, 2 features)
    """
    return generate("multiconcept", n_per_class, random_state)[:2]


def generate(problem: str, n_per_class: int, seed: Seed) -> tuple[Bags, _Labels, _Labels]:
    """Return the bags, their labels, and a 1 for each instance drawn from the concept."""
    if not isinstance(n_per_class, Integral) or n_per_class < 1:
        raise ValueError(f"n_per_class must be a whole number of 1 or more, not {n_per_class!r}")
    if isinstance(seed, np.random.RandomState):
        seed = seed.randint(2**31 - 1)
    rng = np.random.default_rng(seed)
    points, concepts = _PROBLEMS[problem](rng, n_per_class)
    is_concept = np.zeros(points.shape[:2], dtype=np.int64)
    if concepts is not None:
        # A fixed row would reward a method that breaks ties by position.
        where = np.arange(n_per_class), rng.integers(points.shape[1], size=n_per_class)
        points[where], is_concept[where] = concepts, 1
    return Bags(points), np.repeat(np.array([1, 0], np.int64), n_per_class), is_concept.ravel()


def _concept(rng: np.random.Generator, n: int) -> tuple[_Points, _Points]:
    points = rng.uniform(-5, 5, (2 * n, 30, 2))
    while (inside := np.abs(points).max(axis=2) <= 0.5).any():
        points[inside] = rng.uniform(-5, 5, (inside.sum(), 2))
    return points, rng.normal(0, 0.1, (n, 2))


def _distribution(rng: np.random.Generator, n: int) -> tuple[_Points, None]:
    points = rng.standard_normal((2 * n, 30, 2))
    points[:n, :, 0] += 0.9
    return points, None


def _multiconcept(rng: np.random.Generator, n: int) -> tuple[_Points, _Points]:
    points = rng.standard_normal((2 * n, 10, 2))
    radius, angle = rng.uniform(3, 4, n), rng.uniform(0, 2 * np.pi, n)
    return points, np.column_stack([radius * np.cos(angle), radius * np.sin(angle)])


_PROBLEMS: dict[str, _Draw] = {
    "concept": _concept,
    "distribution": _distribution,
    "multiconcept": _multiconcept,
}
