"""Dividing a linear model's score in the dissimilarity space among instances and prototypes."""

from typing import Any

import numpy as np
from sklearn.utils.metaestimators import available_if

from bagspace.bags import Bags
from bagspace.distances.catalog import CATALOG
from bagspace.learners._arrays import Floats
from bagspace.learners._attribution import Attribution, ExactAttribution, LandmarkAttribution
from bagspace.learners._estimator import BagLearner, spread_over_instances
from bagspace.learners._penalised import squeezed
from bagspace.learners._prototypes import DissimilaritySpace

_REFERENCE_BAGS = (10, 200)
_REFERENCE_INSTANCES = 20_000


class LinearSpace(BagLearner, DissimilaritySpace):
    """MInD's explanations in every task. A subclass keeps `_bags`, their `_y`, and a `_head`."""

    _bags: Bags
    _y: Any
    _head: Any

    @property
    def _is_linear(self) -> bool:
        return True

    def _slopes(self) -> tuple[Floats, Any]:
        """The v and b of the scores `(vectors - _head.mean) @ v + b`, covariates aside."""
        slopes: tuple[Floats, Any] = self._head.slopes()
        return slopes

    def _vectors(self, bags: Bags, prototypes: Bags | None = None) -> Floats:
        others = self.prototypes_ if prototypes is None else prototypes
        return np.asarray(self._dissimilarities(bags, others), dtype=np.float64)

    def _can_score_instances(self) -> bool:
        entry = CATALOG.get(self.measure) if isinstance(self.measure, str) else None
        return self._is_linear and entry is not None and entry.divisible

    def _score_instances(self, bags: Bags) -> Floats:
        scores = self._attribution().scores(bags, self.direction, self._head.mean, *self._slopes())
        if (covariates := self._covariates(bags)) is None:
            return scores
        rest = covariates @ self._covariate_head.covariate_weights
        return scores + squeezed(spread_over_instances(rest, bags))

    def _attribution(self) -> Attribution:
        has_landmarks = hasattr(self, "landmarks_")
        if (reference := getattr(self, "_usual_distances", None)) is None:
            reference = self._bags if has_landmarks else self._reference_bags()
        if has_landmarks:
            return LandmarkAttribution(
                self.prototypes_, reference, self.measure, self.landmarks_, self.metric
            )
        options = {"metric": self.metric, "n_jobs": self.n_jobs, "dtype": self.dtype}
        return ExactAttribution(
            self.prototypes_, reference, self.measure, self._distance_source(), options
        )

    def _finish(self) -> None:
        super()._finish()
        if self._can_score_instances():
            self._usual_distances = self._attribution().usual_distances()

    def _reference_bags(self) -> Bags:
        """A stratified sample of the training bags, enough to tell which distances are usual."""
        count = np.clip(_REFERENCE_INSTANCES / self._bags.sizes.mean(), *_REFERENCE_BAGS)
        order = np.lexsort(self._y.T) if self._y.ndim == 2 else np.argsort(self._y, kind="stable")
        return self._bags[order[:: int(np.ceil(len(order) / count))]]

    @available_if(lambda self: self._is_linear)
    def prototype_scores(self, bags: Any, *, label: Any = None) -> Floats:
        """Return what each of `prototypes_` (columns) adds to the score of each bag (rows).

        An entry is the prototype's weight times how much the dissimilarity departs from the
        training bags' mean. It speaks for `label`, as in `instance_scores`.
        """
        bags = self._checked(bags)
        terms = np.einsum(
            "ij,j...->ij...", self._vectors(bags) - self._head.mean, self._slopes()[0]
        )
        by_direction = terms.reshape(len(bags), -1, len(self.prototypes_), *terms.shape[2:])
        return self._towards(label, by_direction.sum(axis=1), bags, 1)
