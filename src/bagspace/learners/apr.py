"""Axis-parallel rectangles by iterated discrimination (Dietterich et al., 1997)."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.optimize import brentq
from scipy.sparse import csr_array, vstack
from scipy.special import ndtr, ndtri

from bagspace.bags import Bags
from bagspace.bags.order import in_order
from bagspace.bags.rows import frozen, row_blocks
from bagspace.learners.base.classifier import InstanceLearner, best_threshold
from bagspace.learners.solvers.arrays import Codes, Floats, as_rows, recentre, to_dense
from bagspace.learners.solvers.box_growth import grow
from bagspace.utils.machine import require_memory
from bagspace.utils.validation import check_count, check_positive

# How many values are made dense at a time.
_BLOCK = 2**16
# A side of no length is opened by this share of the margin, so that the box has an inside.
_SLIT = 1e-9


@dataclass(eq=False, repr=False, kw_only=True)
class APR(InstanceLearner):
    """Axis-parallel rectangles: a small box that holds an instance of every positive bag.

    This is the iterated discrimination of Dietterich, Lathrop and Lozano-Pérez (1997). It grows a
    tight box around one instance of each positive bag, and keeps the features that are needed to
    exclude the instances of negative bags. It repeats both steps until no feature is dropped. A
    kernel density estimate of the positive instances inside then widens each side.

    An instance's score is its Euclidean distance to the box's surface, which counts as positive
    inside the box and as negative outside. A bag gets the score of its best instance. The original
    method gives only a label, and these scores were added so that bags can be ranked.

    The box must reach every positive bag, so one wrong label or many irrelevant features can spoil
    it. It suits the Musk datasets, for which it was made, and is near chance on Fox, Tiger and
    text.

    Parameters
    ----------
    n_starts : int, default=32
        The largest number of instances from which a box is grown. The tightest box is kept. The
        first start is the only one of the original method, and the others are instances of the
        smallest positive bag.
    margin : float, default=1.0
        A feature excludes a negative instance that lies this far outside its bounds, or further
        outside than on any other feature. The unit is a standard deviation, unless `scale` is None.
    tau : float, default=0.999
        This sets the width of the kernels that widen the box. It is the share of a kernel, centred
        in the tight box, that falls within that box.
    epsilon : float, default=0.01
        The share of the estimated density that is left outside the widened bounds.
    {scale, pos_label}
    class_weight : "balanced" or dict, optional
        If given, the decision moves from the box's surface to the distance that has the best
        weighted accuracy on the training bags. The box stays the same.
    {use_covariates}

    Attributes
    ----------
    features_ : ndarray of int
        The indices of the features that were kept.
    lower_, upper_ : ndarray of shape (n_features,)
        The bounds of the box, in the units of the features as you gave them. They are infinite for
        a feature that was not kept.
    tight_lower_, tight_upper_ : ndarray of shape (n_features,)
        The bounds before they were widened.
    {estimators_}

    Examples
    --------
    >>> bags = [[[4, 4], [0, 9]], [[5, 6], [9, 0]], [[0, 5], [5, 0]], [[9, 5], [4, 9]]]
    >>> model = APR().fit(bags, [1, 1, 0, 0])
    >>> model.tight_lower_.round().tolist(), model.tight_upper_.round().tolist()
    ([4.0, 4.0], [5.0, 6.0])
    """

    n_starts: int = 32
    margin: float = 1.0
    tau: float = 0.999
    epsilon: float = 0.01

    def _fit(self, bags: Bags, y: Codes, weights: Floats) -> None:
        check_count("n_starts", self.n_starts)
        check_positive("margin", self.margin)
        for name, share in (("tau", self.tau), ("epsilon", self.epsilon)):
            check_positive(name, share)
            if share >= 1:
                raise ValueError(f"{name} must be below 1, not {share!r}")
        positives, negatives = in_order(bags[y == 1]), bags[y == 0].instances
        features = np.arange(bags.n_features)
        while True:
            lower, upper = _tight_box(positives, self.n_starts)
            kept = _discriminating_features(negatives, lower, upper, self.margin)
            if len(kept) in (0, len(features)):
                break
            features, negatives = features[kept], negatives[:, kept]
            positives = positives.with_instances(positives.instances[:, kept])
        self.features_ = features
        self.tight_lower_, self.tight_upper_ = self._in_given_units(lower, upper)
        lower, upper = _widen(positives.instances, lower, upper, self.tau, self.epsilon)
        slit = np.where(lower == upper, _SLIT * np.maximum(self.margin, np.abs(lower)), 0)
        self._lower, self._upper = lower - slit, upper + slit
        self.lower_, self.upper_ = self._in_given_units(self._lower, self._upper)
        if self._is_weighted:
            self.threshold_ = best_threshold(self._score(bags), y, weights)

    def _in_given_units(self, lower: Floats, upper: Floats) -> Floats:
        bounds = np.outer([-np.inf, np.inf], np.ones(self.n_features_in_))
        bounds[:, self.features_] = lower, upper
        origin, unit = self._units()
        return origin + unit * bounds

    def _score_instances(self, bags: Bags) -> Floats:
        distances = [
            np.linalg.norm(np.maximum(excess, 0), axis=1) + np.minimum(excess.max(axis=1), 0)
            for excess in _excesses(bags.instances[:, self.features_], self._lower, self._upper)
        ]
        return -np.concatenate(distances)


def _dense_blocks(instances: Any) -> Iterator[Floats]:
    return (to_dense(instances[rows]) for rows in row_blocks(instances, _BLOCK))


def _excesses(instances: Any, lower: Floats, upper: Floats) -> Iterator[Floats]:
    """How far each value lies outside its bounds, negative within them, in blocks of rows."""
    return (np.maximum(lower - block, block - upper) for block in _dense_blocks(instances))


def _tight_box(bags: Bags, n_starts: int) -> tuple[Floats, Floats]:
    """The box with the least sum of sides among those grown from the seeds."""
    require_memory(24 * len(bags) * bags.n_features, "Growing APR's box", "Use fewer features.")
    problem = as_rows(recentre(bags.instances)[0]), frozen(bags.offsets, np.int64)
    choices = (grow(*problem, bags.bag_of_instance, seed) for seed in _seeds(bags, n_starts))
    corners = (to_dense(bags.instances[rows]) for rows in choices)
    points = min(corners, key=lambda points: np.ptp(points, axis=0).sum())
    return points.min(axis=0), points.max(axis=0)


def _seeds(bags: Bags, count: int) -> list[int]:
    """The instance nearest the centre of the minimax box, then those of the smallest bag.

    The minimax box is the smallest that reaches every bag's range on each feature separately.
    Its centre can lie in the background, whereas the tightest box holds an instance of any bag.
    """
    lowest_top, highest_bottom = np.full((2, bags.n_features), [[np.inf], [-np.inf]])
    for bag in bags:
        lowest_top = np.minimum(lowest_top, to_dense(bag.max(axis=0)).ravel())
        highest_bottom = np.maximum(highest_bottom, to_dense(bag.min(axis=0)).ravel())
    centre = (lowest_top + highest_bottom) / 2
    blocks = _dense_blocks(bags.instances)
    gaps = np.concatenate([np.linalg.norm(block - centre, axis=1) for block in blocks])
    rows = bags.rows_of([bags.sizes.argmin()])
    # Where there are too many, they are spread from the furthest to the nearest.
    places = np.linspace(0, len(rows) - 1, min(count - 1, len(rows))).round().astype(np.int64)
    return [int(gaps.argmin()), *rows[np.argsort(-gaps[rows])[places]].tolist()]


def _discriminating_features(negatives: Any, lower: Floats, upper: Floats, margin: float) -> Codes:
    """Keep taking the feature that excludes most of the negative instances that remain."""
    blocks = []
    for excess in _excesses(negatives, lower, upper):
        furthest = excess.max(axis=1, keepdims=True)
        blocks.append(csr_array((excess > margin) | ((excess == furthest) & (furthest > 0))))
    excludes = vstack(blocks, format="csr")
    by_feature = excludes.tocsc()
    counts, remains = np.diff(by_feature.indptr), np.ones(negatives.shape[0], dtype=bool)
    kept = []
    while counts.any():
        kept.append(feature := counts.argmax())
        rows = by_feature.indices[by_feature.indptr[feature] : by_feature.indptr[feature + 1]]
        rows = rows[remains[rows]]
        remains[rows] = False
        counts = counts - np.bincount(excludes[rows].indices, minlength=len(counts))
    return np.sort(np.array(kept, dtype=np.int64))


def _widen(
    positives: Any, lower: Floats, upper: Floats, tau: float, epsilon: float
) -> tuple[Floats, Floats]:
    """Move each bound out until `epsilon` / 2 of the density of the instances inside is beyond."""
    is_inside = [excess.max(axis=1) <= 0 for excess in _excesses(positives, lower, upper)]
    inside = positives[np.concatenate(is_inside)]
    widths = (upper - lower) / (2 * ndtri((1 + tau) / 2))
    lower, upper = lower.copy(), upper.copy()
    for k in np.flatnonzero(widths > 0):
        values = to_dense(inside[:, k : k + 1])
        lower[k] -= widths[k] * _reach((lower[k] - values) / widths[k], epsilon / 2)
        upper[k] += widths[k] * _reach((values - upper[k]) / widths[k], epsilon / 2)
    return lower, upper


def _reach(centres: Floats, tail: float) -> float:
    """The least r ≥ 0 with at most `tail` of the unit Gaussians' mass above it; centres are ≤ 0."""

    def surplus(r: float) -> float:
        return float(ndtr(centres - r).mean() - tail)

    return float(brentq(surplus, 0, 1 - ndtri(tail))) if surplus(0) > 0 else 0.0
