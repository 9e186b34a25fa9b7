"""EM-DD (Zhang and Goldman, 2002)."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from bagspace.bags import Bags
from bagspace.bags.rows import frozen
from bagspace.bags.segments import bag_argmax
from bagspace.learners.base.validation import check_count, check_positive
from bagspace.learners.diverse_density import ConceptLearner
from bagspace.learners.solvers import density
from bagspace.learners.solvers.arrays import Codes, Floats, as_rows
from bagspace.learners.solvers.density import WeightedBags


@dataclass(eq=False, repr=False, kw_only=True)
class EMDD(ConceptLearner):
    """Diverse Density on one instance per bag, picked anew in each round.

    An instance x is positive with probability exp(−Σ s²(x − t)²). A round picks each bag's most
    likely instance, then maximises the likelihood of the labels on those over the point t and
    the scales s. A bag scores as its most likely instance.

    Parameters
    ----------
    max_rounds : int
        The most rounds from each start.
    tol : float
        A start ends when a round lowers the training loss by less than this share.
    max_iter : int
        The most L-BFGS iterations in each round.
    n_starts, initial_scale, scale, pos_label, class_weight, random_state
        As for `DiverseDensity`.
    {use_covariates}

    Attributes
    ----------
    concept_, scales_, threshold_, loss_
        As for `DiverseDensity`. In the loss, each bag counts as its most likely instance.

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
