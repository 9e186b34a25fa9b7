"""EM-DD (Zhang and Goldman, 2002)."""

from __future__ import annotations

from typing import Any

import numpy as np

from bagspace.bags import Bags
from bagspace.learners._base import Codes, Floats
from bagspace.learners._checks import check_count, check_positive
from bagspace.learners._concept_learner import ConceptLearner
from bagspace.learners._pooling import bag_argmax
from bagspace.learners.solvers.density import (
    WeightedBags,
    concept_distances,
    loss_and_gradient,
    minimize,
)
from bagspace.learners.solvers.rows import as_rows, frozen


class EMDD(ConceptLearner):
    """Diverse Density on one instance per bag, picked anew in each round.

    An instance x is positive with probability exp(−Σ s²(x − t)²). A round picks each bag's most
    likely instance, then maximises the likelihood of the labels on those over the point t and
    the scales s. A bag scores as its most likely instance.

    Parameters
    ----------
    n_starts : int
        How many instances of positive bags, drawn at random, to start from; all, if fewer.
    initial_scale : float
        Every feature's s at the start.
    max_rounds : int
        The most rounds from each start.
    tol : float
        A start ends when a round lowers the training loss by less than this share.
    max_iter : int
        The most L-BFGS iterations in each round.
    scale : "standard" or None
        Whether to z-score the features on the training bags.
    pos_label : optional
        The class that holds the concept, where its name does not tell.
    class_weight : "balanced" or dict, optional
        Weights each bag in the likelihood and in the choice of the threshold.
    random_state : int, RandomState or None
        Draws the starts.

    Attributes
    ----------
    concept_, scales_ : ndarray of shape (n_features,)
        The point t and the scales s, in the units of the features as they were given.
    threshold_ : float
        A bag is positive if it has an instance with Σ s²(x − t)² < −`threshold_`.
    loss_ : float
        The negative log-likelihood of the training labels, each bag counting as its most
        likely instance.

    Examples
    --------
    >>> bags = [[[5, 5], [0, 9]], [[5, 5], [9, 0]], [[0, 9], [1, 1]], [[9, 0], [9, 9]]]
    >>> model = EMDD().fit(bags, [1, 1, 0, 0])
    >>> int(model.instance_scores([[[0, 0], [5, 5], [9, 1]]])[0].argmax())
    1
    """

    def __init__(
        self,
        *,
        n_starts: int = 10,
        initial_scale: float = 0.1,
        max_rounds: int = 10,
        tol: float = 0.01,
        max_iter: int = 100,
        scale: str | None = "standard",
        pos_label: Any = None,
        class_weight: Any = None,
        random_state: Any = 0,
    ) -> None:
        self.n_starts, self.initial_scale, self.max_iter = n_starts, initial_scale, max_iter
        self.max_rounds, self.tol, self.random_state = max_rounds, tol, random_state
        self.scale, self.pos_label, self.class_weight = scale, pos_label, class_weight

    def _fit(self, bags: Bags, y: Codes, weights: Floats) -> None:
        check_count("max_rounds", self.max_rounds)
        check_positive("tol", self.tol)
        super()._fit(bags, y, weights)

    def _search(self, instances: Any, problem: WeightedBags, start: Floats) -> tuple[Floats, float]:
        concept, loss = start, np.inf
        picked = _most_likely(instances, problem, start)
        for _ in range(self.max_rounds):
            update = minimize(picked, concept, int(self.max_iter))[0]
            # Judged on fresh picks: the update may have come near other negative instances.
            picked = _most_likely(instances, problem, update)
            last_loss, update_loss = loss, loss_and_gradient(picked, update)[0]
            if update_loss < loss:
                concept, loss = update, update_loss
            if loss >= (1 - self.tol) * last_loss:
                break
        return concept, loss


def _most_likely(instances: Any, problem: WeightedBags, concept: Floats) -> WeightedBags:
    """The same problem with each bag cut down to its most likely instance."""
    rows, offsets, weights = problem
    nearest = bag_argmax(-concept_distances(rows, concept), offsets)
    return as_rows(instances[nearest]), frozen(np.arange(len(offsets)), np.int64), weights
