"""What Diverse Density and EM-DD share: the model, the starts and the choice among them."""

from __future__ import annotations

from typing import Any

import numpy as np
from sklearn.utils import check_random_state

from bagspace.bags import Bags
from bagspace.learners._base import Codes, Floats
from bagspace.learners._checks import check_count, check_positive
from bagspace.learners._density import Problem, concept_distances
from bagspace.learners._instance_learner import InstanceLearner
from bagspace.learners._rows import as_rows, frozen, to_dense


class ConceptLearner(InstanceLearner):
    """Looks for a point t and scales s from several starts. An instance scores −Σ s²(x − t)²."""

    _has_natural_zero = False

    n_starts: int
    initial_scale: float
    max_iter: int
    random_state: Any

    def _search(self, bags: Bags, problem: Problem, start: Floats) -> tuple[Floats, float]:
        """Return the concept that is reached from `start`, and its loss."""
        raise NotImplementedError

    def _fit(self, bags: Bags, y: Codes, weights: Floats) -> None:
        check_count("n_starts", self.n_starts)
        check_count("max_iter", self.max_iter)
        check_positive("initial_scale", self.initial_scale)
        problem = as_rows(bags.instances), frozen(bags.offsets, np.int64), weights * (2 * y - 1)
        candidates = bags.rows_of(np.flatnonzero(y))
        rows = check_random_state(self.random_state).permutation(candidates)[: self.n_starts]
        scales = np.full(bags.n_features, float(self.initial_scale))
        starts = (np.concatenate([to_dense(bags.instances[[row]])[0], scales]) for row in rows)
        found = (self._search(bags, problem, start) for start in starts)
        self._concept, self.loss_ = min(found, key=lambda result: result[1])
        point, scales = np.split(self._concept, 2)
        origin, unit = self._units()
        self.concept_, self.scales_ = origin + unit * point, np.abs(scales) / unit

    def _score_instances(self, bags: Bags) -> Floats:
        # A copy, because a model that was loaded memory-mapped would be compiled for anew.
        return -concept_distances(as_rows(bags.instances), np.array(self._concept))
