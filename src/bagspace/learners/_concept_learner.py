"""What Diverse Density and EM-DD share: the model, the starts and the choice among them."""

from __future__ import annotations

from typing import Any

import numpy as np
from sklearn.utils import check_random_state

from bagspace.bags import Bags
from bagspace.learners._base import Codes, Floats
from bagspace.learners._checks import check_count, check_positive
from bagspace.learners._instance_learner import InstanceLearner
from bagspace.learners.solvers.density import WeightedBags, concept_distances
from bagspace.learners.solvers.rows import as_rows, frozen, recentre, to_dense

# The search squares a gradient that holds the squares of the features.
_LARGEST = 1e50


class ConceptLearner(InstanceLearner):
    """Looks for a point t and scales s from several starts. An instance scores −Σ s²(x − t)²."""

    _has_natural_zero = False

    n_starts: int
    initial_scale: float
    max_iter: int
    random_state: Any

    def _search(self, instances: Any, problem: WeightedBags, start: Floats) -> tuple[Floats, float]:
        """Return the concept that is reached from `start`, and its loss."""
        raise NotImplementedError

    def _fit(self, bags: Bags, y: Codes, weights: Floats) -> None:
        check_count("n_starts", self.n_starts)
        check_count("max_iter", self.max_iter)
        check_positive("initial_scale", self.initial_scale)
        instances, shift = recentre(bags.instances)
        if float(max(instances.max(), -instances.min())) > _LARGEST:
            raise ValueError(f"Features above {_LARGEST:g} overflow the search: scale them")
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
