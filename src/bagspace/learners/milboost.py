"""MILBoost (Viola, Platt and Zhang, 2006)."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from bagspace.bags import Bags
from bagspace.bags.segments import noisy_or_log_odds
from bagspace.learners.base.classifier import InstanceLearner
from bagspace.learners.solvers.arrays import Codes, Floats, to_dense
from bagspace.learners.solvers.stumps import SortedColumns, likelihood_gradient
from bagspace.utils.validation import check_count, check_positive


@dataclass(eq=False, repr=False, kw_only=True)
class MILBoost(InstanceLearner):
    """MILBoost: boosted decision stumps that score instances, trained on the labels of the bags.

    This is the method of Viola, Platt and Zhang (2006). A stump compares one feature with a
    threshold, and votes +1 or −1. An instance's log-odds of being positive are a weighted sum of
    such votes. A bag's score is the log-odds that any of its instances is positive, which is known
    as the noisy-OR.

    Each round adds the stump that agrees best with the gradient of the labels' likelihood, with the
    weight at which that likelihood stops rising. Every threshold of every feature is tried. Ties go
    to the first feature and the lowest threshold.

    Parameters
    ----------
    n_rounds : int, default=100
        The number of stumps. Fewer are fitted if no further stump can raise the likelihood.
    max_step : float, default=10.0
        The largest weight that a stump can have.
    {scale, pos_label}
    class_weight : "balanced" or dict, optional
        The weight of each class's bags in the likelihood.
    {use_covariates}

    Attributes
    ----------
    stump_features_ : ndarray of int of shape (n_stumps,)
        The index of each stump's feature.
    stump_thresholds_ : ndarray of shape (n_stumps,)
        Each stump's threshold, in the units of the features as you gave them. A threshold of −∞
        makes the stump a constant, which serves as a bias.
    stump_weights_ : ndarray of shape (n_stumps,)
        What each stump adds to the log-odds above its threshold, and subtracts elsewhere.
    {estimators_}

    Examples
    --------
    >>> model = MILBoost().fit([[[0], [9]], [[8], [1]], [[0], [1]], [[2], [1]]], [1, 1, 0, 0])
    >>> model.predict([[[1], [7]], [[1], [2]]]).tolist()
    [1, 0]
    """

    n_rounds: int = 100
    max_step: float = 10.0

    def _fit(self, bags: Bags, y: Codes, weights: Floats) -> None:
        check_count("n_rounds", self.n_rounds)
        check_positive("max_step", self.max_step)
        columns, signed = SortedColumns(bags.instances), weights * (2 * y - 1)
        stumps = boost_stumps(columns, bags.offsets, signed, self.n_rounds, self.max_step)
        features, self._thresholds, self.stump_weights_ = stumps
        self.stump_features_ = features.astype(np.int64)
        origin, unit = (values[self.stump_features_] for values in self._units())
        self.stump_thresholds_ = origin + unit * self._thresholds

    def _score_instances(self, bags: Bags) -> Floats:
        scores = np.zeros(bags.n_instances)
        for feature in np.unique(self.stump_features_):
            values = to_dense(bags.instances[:, feature : feature + 1])[:, 0]
            for stump in np.flatnonzero(self.stump_features_ == feature):
                weight = self.stump_weights_[stump]
                scores += np.where(values > self._thresholds[stump], weight, -weight)
        return scores

    def _score(self, bags: Bags) -> Floats:
        return noisy_or_log_odds(self._score_instances(bags), bags.offsets)


def boost_stumps(
    columns: SortedColumns, offsets: Codes, signed: Floats, n_rounds: int, max_step: float
) -> Floats:
    """Return three rows, with the features, the thresholds and the weights of the stumps.

    `signed` has each bag's weight, negated for a negative bag. A bag of weight 0 teaches nothing.
    """
    scores, stumps = np.zeros(offsets[-1]), []
    for _ in range(n_rounds):
        gradient = likelihood_gradient(scores, offsets, signed)
        if not gradient.any():
            break
        feature, threshold, votes = columns.best_stump(gradient)
        step = _line_search(scores, votes, float(gradient @ votes), offsets, signed, max_step)
        if step == 0:
            break
        scores += step * votes
        stumps.append((feature, threshold, step))
    return np.array(stumps).reshape(-1, 3).T.copy()


def _line_search(
    scores: Floats, votes: Floats, edge: float, offsets: Codes, weights: Floats, limit: float
) -> float:
    """The multiple of `votes`, up to ±`limit`, at which the likelihood stops rising.

    `edge` is its slope at 0.
    """
    from scipy.optimize import brentq

    if edge == 0:
        return 0.0

    @cache
    def slope(step: float) -> float:
        if step == 0:
            return edge
        return float(likelihood_gradient(scores + step * votes, offsets, weights) @ votes)

    # Most steps are short, and on a short bracket the slope is nearly straight.
    near, far = 0.0, float(np.copysign(limit / 16, edge))
    while slope(far) * np.sign(edge) >= 0:
        if abs(far) >= limit:
            return far
        near, far = far, 2 * far
    return float(brentq(slope, near, far, xtol=1e-6))
