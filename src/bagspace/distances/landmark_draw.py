"""Drawing landmarks: from all the training bags, or from each part that several folds share.

The bags that train in the same folds of a cross-validation form a *part*. Each part draws landmarks
from its own bags, and a fold takes those of its training parts. One pass against the landmarks of
all parts then serves every fold, and no fold's landmarks depend on its test bags.
"""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bagspace.bags import Bags, as_bags
from bagspace.bags.digests import bag_digests
from bagspace.bags.order import bag_order, row_order
from bagspace.bags.rows import densified
from bagspace.bags.scaling import are_alike, learn_scaling
from bagspace.distances._work import Matrix
from bagspace.distances.landmark_search import augmented, factors
from bagspace.distances.landmarks import FEWER_LANDMARKS, Landmarks, Selection
from bagspace.utils.machine import require_memory
from bagspace.utils.validation import check_count

_ROUNDS = 8
# A kind of instance that is one in a thousand then has some thirty candidates for 1,024 places.
_CANDIDATES_PER_LANDMARK = 32
# Values keep their digits in float32 if their spread is within this factor of 1, and their means
# are within so many spreads of 0.
_USUAL_SIZE, _USUAL_MEAN = 1e6, 100


def draw(bags: Bags, count: int, *, standardize: bool, seed: int) -> Landmarks:
    """Draw `count` landmarks from the bags. `Landmarks.draw` describes how."""
    check_count("landmarks", count)
    bags, rng = as_bags(bags), np.random.default_rng(seed)
    count, turns = min(int(count), bags.n_instances), bag_order(bags)
    needed = 12.0 * count * bags.n_features
    require_memory(needed, f"Drawing {count:,} landmarks", FEWER_LANDMARKS)
    weights = np.repeat(1 / bags.sizes[turns], bags.sizes[turns])
    places = _weighted(rng, weights, _CANDIDATES_PER_LANDMARK * count)
    candidates = bags.matrix[rows := row_order(bags)[places]]
    origin, spread, unit = _frame(candidates, standardize and not are_alike(bags))
    table = augmented(candidates, origin, spread)
    chosen = _spread_out(table, count, rng)
    owners = np.searchsorted(bags.offsets, rows[chosen], side="right") - 1
    points = densified(table[chosen])[:, :-2].copy()
    return Landmarks(points, origin, spread, unit, bag_digests(bags)[owners])


def select(
    bags: Bags,
    parts: Sequence[int],
    count: int,
    fewest_bags: int,
    draw_from: Callable[[Bags, int], Landmarks],
) -> Selection | None:
    """One fold's landmarks, where `parts` has a number for each of its training `bags`.

    Each part gives its share of `count`. It draws as many as it must give to the fold with the
    `fewest_bags`, and so draws the same for every fold. The result is None if some part's values
    must be shifted or scaled to fit float32, since its landmarks cannot then join the others.
    """
    check_count("landmarks", count)
    numbers, sizes = np.unique(parts, return_counts=True)
    shares, remainders = np.divmod(count * sizes, len(bags))
    shares[np.argsort(-remainders, kind="stable")[: count - shares.sum()]] += 1
    selection = []
    for number, size, share in zip(numbers, sizes, shares.tolist(), strict=True):
        if share:
            own = draw_from(bags[np.equal(parts, number)], math.ceil(count * size / fewest_bags))
            if not own.is_plain:
                return None
            selection.append((own, min(share, len(own))))
    return selection


def _frame(sample: Any, standardize: bool) -> tuple[Any, Any, float]:
    """The `origin`, `spread` and `unit` of `Landmarks` that are drawn from this sample.

    Without `standardize`, features stay as they are unless float32 would lose their digits.
    """
    mean, deviation = learn_scaling(sample)
    origin = np.zeros_like(deviation) if mean is None else mean
    # `learn_scaling` gives a constant feature a deviation of 1, which must not set the unit.
    varies = densified(sample.max(axis=0) - sample.min(axis=0)).ravel() > 0
    unit = float(deviation[varies].max()) if varies.any() else 1.0
    if standardize:
        return origin, deviation, 1.0
    if 1 / _USUAL_SIZE < unit < _USUAL_SIZE and np.abs(origin).max() < _USUAL_MEAN * unit:
        return np.zeros_like(origin), np.ones_like(origin), 1.0
    return origin, np.full_like(deviation, unit), unit


def _spread_out(table: Any, count: int, rng: np.random.Generator) -> NDArray[np.intp]:
    """Choose rows in rounds, by their squared distance to those chosen so far, as k-means++ does.

    They are listed round after round, so the first few of them are spread out too.
    """
    gaps, chosen = np.ones(table.shape[0]), np.empty(0, np.intp)
    for number, part in enumerate(np.array_split(range(count), min(_ROUNDS, count))):
        weights = np.maximum(gaps, 1e-30)
        weights[chosen] = 0
        chosen = np.r_[chosen, new := _weighted(rng, weights, len(part))]
        if len(chosen) < count:
            nearest = (table @ factors(densified(table[new])[:, :-2])).min(axis=1)
            gaps = np.minimum(gaps, nearest) if number else nearest.astype(np.float64)
    return chosen


def _weighted(rng: np.random.Generator, weights: Matrix, count: int) -> NDArray[np.intp]:
    """Draw `count` indices without replacement, with chances in proportion to the `weights`.

    Each item gets an exponential waiting time divided by its weight, and the shortest are taken.
    """
    if count >= len(weights):
        return np.arange(len(weights))
    clocks = rng.exponential(size=len(weights))
    with np.errstate(divide="ignore"):
        clocks /= weights
    return np.sort(np.argpartition(clocks, count)[:count])
