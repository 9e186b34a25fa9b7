"""Learners that turn each bag into a vector, for the linear head of any task."""

import numpy as np

from bagspace.bags import Bags
from bagspace.learners._arrays import Codes, Floats
from bagspace.learners._estimator import spread_over_instances
from bagspace.learners._objectives import Objective, Squares
from bagspace.learners._penalised import PenalisedHead, squeezed
from bagspace.learners._tasks import Representation, cross_predictions


class VectorRepresentation(Representation):
    """A subclass gives `_vectors(bags)`, after `_learn_vectors(bags)` if they must be learned."""

    _refits_in_learn = True

    def _learn_vectors(self, bags: Bags) -> Floats | None:
        return self._vectors(bags)

    def _vectors(self, bags: Bags) -> Floats | None:
        raise NotImplementedError

    def _vectors_from(self, train: Codes, vectors: Floats | None) -> Floats | None:
        """The training bags' vectors as they would be if only those of `train` were known."""
        return vectors

    @property
    def _standardizes(self) -> bool:
        return True

    def _learn(self, bags: Bags, objective: Objective) -> Floats:
        vectors, covariates = self._learn_vectors(bags), self._covariates(bags)
        self._head = PenalisedHead()
        held_out = self._head.fit(vectors, covariates, objective, standardize=self._standardizes)
        if covariates is not None:
            self._covariate_head = self._head
        if not isinstance(objective, Squares):
            return held_out

        def refitted(train: Codes, test: Codes) -> Floats:
            centred = None if covariates is None else covariates - covariates[train].mean(axis=0)
            blocks = self._vectors_from(train, vectors), centred
            known, new = (
                [None if block is None else block[rows] for block in blocks]
                for rows in (train, test)
            )
            head = PenalisedHead()
            head.fit(known[0], known[1], objective.take(train), standardize=self._standardizes)
            return head.scores(*new)

        return cross_predictions(objective, refitted)[:, None]

    def _score(self, bags: Bags) -> Floats:
        return self._head.scores(self._vectors(bags), self._covariates(bags))

    def _contributions(self, terms: Floats, bags: Bags) -> Floats:
        """Parts that add up to each bag's score. A bag's mean of `terms` is `vector @ weights`."""
        rest = self._head.rest(self._covariates(bags)) - self._head.mean @ self._head.weights
        own = terms / np.repeat(bags.sizes, bags.sizes)[:, None]
        return squeezed(own + spread_over_instances(rest, bags))
