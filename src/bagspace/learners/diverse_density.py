"""Diverse Density (Maron and Lozano-Pérez, 1998)."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.utils import check_random_state

from bagspace.bags import Bags
from bagspace.bags.order import bag_order, in_order
from bagspace.bags.rows import frozen
from bagspace.learners.base.classifier import InstanceLearner
from bagspace.learners.solvers.arrays import Codes, Floats, as_rows, recentre, to_dense
from bagspace.learners.solvers.density import WeightedBags, concept_distances, minimize
from bagspace.utils.validation import check_count, check_positive

# The search squares a gradient that holds the squares of the features.
_LARGEST = 1e50


@dataclass(eq=False, repr=False, kw_only=True)
class ConceptLearner(InstanceLearner):
    """What `DiverseDensity` and `EMDD` share. Neither is a kind of the other."""

    _has_natural_zero = False
    _magnifies_rounding = True

    n_starts: int = 10
    initial_scale: float = 0.1
    max_iter: int = 100
    random_state: Any = 0

    def _search(self, instances: Any, problem: WeightedBags, start: Floats) -> tuple[Floats, float]:
        """Return the concept that is reached from `start`, and its loss."""
        return minimize(problem, start, int(self.max_iter))

    def _fit(self, bags: Bags, y: Codes, weights: Floats) -> None:
        check_count("n_starts", self.n_starts)
        check_count("max_iter", self.max_iter)
        check_positive("initial_scale", self.initial_scale)
        order = bag_order(bags)
        bags, y, weights = in_order(bags), y[order], weights[order]
        instances, shift = recentre(bags.instances)
        if float(max(instances.max(), -instances.min())) > _LARGEST:
            raise ValueError(
                f"Some feature is above {_LARGEST:g}, which would overflow the search. Scale the "
                "features"
            )
        problem = as_rows(instances), frozen(bags.offsets, np.int64), weights * (2 * y - 1)
        candidates = bags.rows_of(np.flatnonzero(y))
        rows = check_random_state(self.random_state).permutation(candidates)[: self.n_starts]
        scales = np.full(bags.n_features, float(self.initial_scale))
        starts = (np.concatenate([to_dense(instances[[row]])[0], scales]) for row in rows)
        found = (self._search(instances, problem, start) for start in starts)
        concept, self.loss_ = min(found, key=lambda result: result[1])
        self._point, self._scales = concept[: len(shift)] + shift, np.abs(concept[len(shift) :])
        origin, unit = self._units()
        self.concept_, self.scales_ = origin + unit * self._point, self._scales / unit

    def _score_instances(self, bags: Bags) -> Floats:
        instances, shift = recentre(bags.instances)
        concept = np.concatenate([self._point - shift, self._scales])
        return -concept_distances(as_rows(instances), concept)


class DiverseDensity(ConceptLearner):
    """Diverse Density: find one point that every positive bag comes near, and no negative bag does.

    This is the method of Maron and Lozano-Pérez (1998). That point t is called the concept. An
    instance x is positive with probability exp(−Σ s²(x − t)²), where each feature has its own scale
    s. A bag is positive if any of its instances is, which is known as the noisy-OR. L-BFGS finds
    the point and the scales under which the training labels are most likely. A bag gets the score
    of its most likely instance.

    Parameters
    ----------
    {n_starts, initial_scale}
    max_iter : int, default=100
        The largest number of L-BFGS iterations in each search.
    {scale, pos_label}
    class_weight : "balanced" or dict, optional
        The weight of each class's bags in the likelihood, and in the choice of the threshold.
    random_state : int, RandomState or None, default=0
        The seed with which the starting instances are drawn.
    {use_covariates}

    Attributes
    ----------
    concept_, scales_ : ndarray of shape (n_features,)
        The point t and the scales s, in the units of the features as you gave them.
    threshold_ : float
        A bag is predicted as positive if it has an instance with ``Σ s²(x − t)² < -threshold_``.
    loss_ : float
        The negative log-likelihood of the training labels.
    {estimators_}

    Examples
    --------
    >>> bags = [[[5, 5], [0, 9]], [[5, 5], [9, 0]], [[0, 9], [1, 1]], [[9, 0], [9, 9]]]
    >>> DiverseDensity().fit(bags, [1, 1, 0, 0]).concept_.round(1).tolist()
    [5.0, 5.0]
    """
