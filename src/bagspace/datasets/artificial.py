"""Three problems in two dimensions, each of which favours another dissimilarity."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from bagspace.bags import Bags
from bagspace.utils.validation import check_count

Seed = int | np.random.Generator | np.random.RandomState | None
_Points = NDArray[np.float64]
_Labels = NDArray[np.int64]


@dataclass(frozen=True)
class _Problem:
    """An artificial problem, whose bags have `size` instances drawn from the `background`.

    In a positive bag, `informative` instances replace one of those if the problem `has_concept`,
    and otherwise all of them.
    """

    size: int
    background: Callable[[np.random.Generator, tuple[int, ...]], _Points]
    informative: Callable[[np.random.Generator, _Points], _Points]
    has_concept: bool


def make_concept(n_per_class: int = 50, *, random_state: Seed = None) -> tuple[Bags, _Labels]:
    """Generate bags in which one instance near the origin makes a bag positive.

    A bag has 30 instances of two features, which are uniform on the square [−5, 5]² outside
    [−0.5, 0.5]². In a positive bag, one of them is drawn from N(0, 0.1² I) instead. The region that
    makes a bag positive is called its concept. The measure "minmin" suits this problem.

    Parameters
    ----------
    n_per_class : int, default=50
        The number of positive bags, and also the number of negative bags.
    random_state : int, numpy.random.Generator or RandomState, optional
        The random seed. By default, each call gives different bags.

    Returns
    -------
    bags : Bags
        The positive bags, and then the negative ones.
    y : ndarray of int
        1 for each positive bag, and 0 for each negative one.

    Examples
    --------
    >>> make_concept(25, random_state=0)[0]
    Bags(50 bags, 1500 instances, 2 features)
    """
    return generate("concept", n_per_class, random_state)[:2]


def make_distribution(n_per_class: int = 50, *, random_state: Seed = None) -> tuple[Bags, _Labels]:
    """Generate bags in which every instance says a little about the label.

    A bag has 30 instances of two features, which are drawn from N(0, I). In a positive bag, all of
    them are shifted by (0.9, 0). The measures "meanmin" and "meanmean" suit this problem.

    Parameters
    ----------
    n_per_class : int, default=50
        The number of positive bags, and also the number of negative bags.
    random_state : int, numpy.random.Generator or RandomState, optional
        The random seed. By default, each call gives different bags.

    Returns
    -------
    bags : Bags
        The positive bags, and then the negative ones.
    y : ndarray of int
        1 for each positive bag, and 0 for each negative one.

    Examples
    --------
    >>> make_distribution(2, random_state=0)[1].tolist()
    [1, 1, 0, 0]
    """
    return generate("distribution", n_per_class, random_state)[:2]


def make_multiconcept(n_per_class: int = 50, *, random_state: Seed = None) -> tuple[Bags, _Labels]:
    """Generate bags in which one outlier, in any direction, makes a bag positive.

    A bag has 10 instances of two features, which are drawn from N(0, I). In a positive bag, one of
    them lies at a distance of 3 to 4 from the origin instead. The measure "maxmin" suits this
    problem.

    Parameters
    ----------
    n_per_class : int, default=50
        The number of positive bags, and also the number of negative bags.
    random_state : int, numpy.random.Generator or RandomState, optional
        The random seed. By default, each call gives different bags.

    Returns
    -------
    bags : Bags
        The positive bags, and then the negative ones.
    y : ndarray of int
        1 for each positive bag, and 0 for each negative one.

    Examples
    --------
    >>> make_multiconcept(25, random_state=0)[0]
    Bags(50 bags, 500 instances, 2 features)
    """
    return generate("multiconcept", n_per_class, random_state)[:2]


def generate(problem: str, n_per_class: int, seed: Seed) -> tuple[Bags, _Labels, _Labels]:
    """Return the bags, their labels, and a 1 for each instance drawn from the concept."""
    check_count("n_per_class", n_per_class)
    if isinstance(seed, np.random.RandomState):
        seed = seed.randint(2**31 - 1)
    rng, own = np.random.default_rng(seed), _PROBLEMS[problem]
    points = own.background(rng, (2 * n_per_class, own.size, 2))
    is_concept = np.zeros(points.shape[:2], dtype=np.int64)
    if own.has_concept:
        concepts = own.informative(rng, points[:n_per_class, 0])
        # A fixed row would reward a method that breaks ties by position.
        where = np.arange(n_per_class), rng.integers(own.size, size=n_per_class)
        points[where], is_concept[where] = concepts, 1
    else:
        points[:n_per_class] = own.informative(rng, points[:n_per_class])
    return Bags(points), np.repeat(np.array([1, 0], np.int64), n_per_class), is_concept.ravel()


def draw_instances(
    problem: str, y: _Labels, size: int, share: float | None, rng: np.random.Generator
) -> _Points:
    """Draw `size` instances for each label, as (bags, size, 2).

    On average, `share` of a positive bag's are informative; by default as many as in the problem's
    own bags. Where that is less than one, some have none, as if sampled from a larger bag.
    """
    own = _PROBLEMS[problem]
    if share is None:
        share = 1 / own.size if own.has_concept else 1
    points = own.background(rng, (len(y), size, 2))
    counts = y * np.floor(share * size + rng.random(len(y)))
    chosen = rng.permuted(np.arange(size) < counts[:, None], axis=1)
    points[chosen] = own.informative(rng, points[chosen])
    return points


def _around_origin(rng: np.random.Generator, shape: tuple[int, ...]) -> _Points:
    points = rng.uniform(-5, 5, shape)
    while (inside := np.abs(points).max(axis=2) <= 0.5).any():
        points[inside] = rng.uniform(-5, 5, (inside.sum(), 2))
    return points


def _normal(rng: np.random.Generator, shape: tuple[int, ...]) -> _Points:
    return rng.standard_normal(shape)


def _at_origin(rng: np.random.Generator, replaced: _Points) -> _Points:
    return rng.normal(0, 0.1, replaced.shape)


def _shifted(_rng: np.random.Generator, replaced: _Points) -> _Points:
    return replaced + np.array([0.9, 0])


def _outlying(rng: np.random.Generator, replaced: _Points) -> _Points:
    radius, angle = rng.uniform(3, 4, len(replaced)), rng.uniform(0, 2 * np.pi, len(replaced))
    return np.column_stack([radius * np.cos(angle), radius * np.sin(angle)])


_PROBLEMS = {
    "concept": _Problem(30, _around_origin, _at_origin, has_concept=True),
    "distribution": _Problem(30, _normal, _shifted, has_concept=False),
    "multiconcept": _Problem(10, _normal, _outlying, has_concept=True),
}
