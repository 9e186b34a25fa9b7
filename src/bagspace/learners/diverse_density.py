"""Diverse Density (Maron and Lozano-Pérez, 1998)."""

from __future__ import annotations

from typing import Any

from bagspace.learners._base import Floats
from bagspace.learners._concept_learner import ConceptLearner
from bagspace.learners.solvers.density import WeightedBags, minimize


class DiverseDensity(ConceptLearner):
    """Find the point that is near an instance of every positive bag and far from negative ones.

    An instance x is positive with probability exp(−Σ s²(x − t)²), and a bag with the noisy-OR
    of its instances. L-BFGS maximises the likelihood of the labels over the point t and the
    scales s. A bag scores as its most likely instance.

    Parameters
    ----------
    n_starts : int
        How many instances of positive bags, drawn at random, to start from; all, if fewer.
    initial_scale : float
        Every feature's s at the start.
    max_iter : int
        The most L-BFGS iterations from each start.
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
        The negative log-likelihood of the training labels.

    Examples
    --------
    >>> bags = [[[5, 5], [0, 9]], [[5, 5], [9, 0]], [[0, 9], [1, 1]], [[9, 0], [9, 9]]]
    >>> DiverseDensity().fit(bags, [1, 1, 0, 0]).concept_.round(1).tolist()
    [5.0, 5.0]
    """

    def __init__(
        self,
        *,
        n_starts: int = 10,
        initial_scale: float = 0.1,
        max_iter: int = 100,
        scale: str | None = "standard",
        pos_label: Any = None,
        class_weight: Any = None,
        random_state: Any = 0,
    ) -> None:
        self.n_starts, self.initial_scale, self.max_iter = n_starts, initial_scale, max_iter
        self.scale, self.pos_label, self.class_weight = scale, pos_label, class_weight
        self.random_state = random_state

    def _search(self, instances: Any, problem: WeightedBags, start: Floats) -> tuple[Floats, float]:
        return minimize(problem, start, int(self.max_iter))
