"""The base of learners that score instances first and bags from them."""

from __future__ import annotations

import numpy as np

from bagspace.bags import Bags
from bagspace.learners._base import BagClassifier, Floats
from bagspace.learners._pooling import bag_max


class InstanceLearner(BagClassifier):
    """A bag scores as its best instance, unless a subclass pools in another way."""

    def _score_instances(self, bags: Bags) -> Floats:
        raise NotImplementedError

    def _score(self, bags: Bags) -> Floats:
        return bag_max(self._score_instances(bags), bags.offsets)

    def _units(self) -> tuple[Floats, Floats]:
        """Each feature's origin and unit: the caller's value is origin + unit × the scaled one."""
        origin = np.zeros(self.n_features_in_)
        if self.scaler_ is None:
            return origin, origin + 1
        return origin if self.scaler_.mean_ is None else self.scaler_.mean_, self.scaler_.scale_
