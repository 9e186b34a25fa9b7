"""EM-DD (Zhang and Goldman, 2002)."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from bagspace.bags import Bags
from bagspace.bags.rows import frozen
from bagspace.bags.segments import bag_argmax
from bagspace.learners.diverse_density import ConceptLearner
from bagspace.learners.solvers import density
from bagspace.learners.solvers.arrays import Codes, Floats, as_rows
from bagspace.learners.solvers.density import WeightedBags
from bagspace.utils.validation import check_count, check_positive


@dataclass(eq=False, repr=False, kw_only=True)
class EMDD(ConceptLearner):
    """EM-DD: a faster form of :class:`DiverseDensity`, which looks at one instance of each bag.

    This is the method of Zhang and Goldman (2002). It seeks a point t, called the concept, that
    every positive bag comes near. An instance x is positive with probability exp(−Σ s²(x − t)²),
    where each feature has its own scale s. Each round picks the most likely instance of every bag,
    and then finds the t and s under which the labels are most likely, given only those instances.
    A bag gets the score of its most likely instance.

    Parameters
    ----------
    {n_starts, initial_scale}
    max_rounds : int, default=10
        The largest number of rounds in each search.
    tol : float, default=0.01
        A search ends when a round lowers the training loss by less than this share.
    max_iter : int, default=100
        The largest number of L-BFGS iterations in each round.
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
        The negative log-likelihood of the training labels, given each bag's most likely instance.
    {estimators_}

    Examples
    --------
    >>> bags = [[[5, 5], [0, 9]], [[5, 5], [9, 0]], [[0, 9], [1, 1]], [[9, 0], [9, 9]]]
    >>> model = EMDD().fit(bags, [1, 1, 0, 0])
    >>> int(model.instance_scores([[[0, 0], [5, 5], [9, 1]]])[0].argmax())
    1
    """

    max_rounds: int = 10
    tol: float = 0.01

    def _fit(self, bags: Bags, y: Codes, weights: Floats) -> None:
        check_count("max_rounds", self.max_rounds)
        check_positive("tol", self.tol)
        super()._fit(bags, y, weights)

    def _search(self, instances: Any, problem: WeightedBags, start: Floats) -> tuple[Floats, float]:
        concept, loss = start, np.inf
        picked = _most_likely(instances, problem, start)
        for _ in range(self.max_rounds):
            update = density.minimize(picked, concept, int(self.max_iter))[0]
            # Judged on fresh picks: the update may have come near other negative instances.
            picked = _most_likely(instances, problem, update)
            last_loss, update_loss = loss, density.loss_and_gradient(picked, update)[0]
            if update_loss < loss:
                concept, loss = update, update_loss
            if loss >= (1 - self.tol) * last_loss:
                break
        return concept, loss


def _most_likely(instances: Any, problem: WeightedBags, concept: Floats) -> WeightedBags:
    """The same problem with each bag cut down to its most likely instance."""
    rows, offsets, weights = problem
    nearest = bag_argmax(-density.concept_distances(rows, concept), offsets)
    return as_rows(instances[nearest]), frozen(np.arange(len(offsets)), np.int64), weights
