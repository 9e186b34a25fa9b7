"""MILBoost (Viola, Platt and Zhang, 2006)."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from bagspace.bags import Bags
from bagspace.bags.segments import noisy_or_log_odds
from bagspace.learners.base.classifier import InstanceLearner
from bagspace.learners.base.validation import check_count, check_positive
from bagspace.learners.solvers.arrays import Codes, Floats, to_dense
from bagspace.learners.solvers.stumps import SortedColumns, likelihood_gradient


@dataclass(eq=False, repr=False, kw_only=True)
class MILBoost(InstanceLearner):
    """Boosted decision stumps on instances, under the noisy-OR likelihood of the bags' labels.

    An instance's log-odds are a weighted sum of stumps that vote ±1. Each round adds the stump
    that agrees best with the likelihood's gradient, with a weight found by line search. A bag
    scores the log-odds that any of its instances is positive.

    Parameters
    ----------
    n_rounds : int
        The number of stumps; fewer are fitted if none can raise the likelihood.
    max_step : float
        The largest weight of a stump.
    {scale, pos_label}
    class_weight : "balanced" or dict, optional
        Weights each bag in the likelihood.
    {use_covariates}

    Attributes
    ----------
    stump_features_, stump_thresholds_, stump_weights_ : ndarray of shape (n_stumps,)
        A stump adds its weight where its feature, in the units in which it was given, is above
        its threshold, and subtracts it elsewhere. A threshold of −∞ makes it a constant.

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
