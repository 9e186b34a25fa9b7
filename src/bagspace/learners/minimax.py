"""Minimax: a bag as the extremes of its features."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np

from bagspace.bags import Bags
from bagspace.learners.base.classifier import BagClassifier
from bagspace.learners.base.heads import Head, make_classifier
from bagspace.learners.solvers.arrays import Codes, Floats
from bagspace.utils.machine import require_memory
from bagspace.utils.validation import check_choice

_STATISTICS = ("min", "max", "mean", "median", "std")


@dataclass(eq=False, repr=False)
class Minimax(BagClassifier):
    """Minimax: classify a bag by the minimum and the maximum of each feature over its instances.

    These statistics are standardised, and an ordinary classifier is fitted to them.

    Parameters
    ----------
    {classifier}
    statistics : sequence of str, default=("min", "max")
        What is computed of each feature over a bag: any of "min", "max", "mean", "median" and
        "std".
    C : float, default=1.0
        The cost of errors in the three named classifiers.
    {scale, ignored_pos_label, class_weight, use_covariates}

    Attributes
    ----------
    classifier_ : estimator
        The fitted classifier. Its columns are the first statistic of all the features, then the
        second statistic of all the features, and so on.

    Examples
    --------
    >>> bags = [[[0], [9]], [[1], [8]], [[0], [1]], [[1], [2]]]
    >>> Minimax().fit(bags, [1, 1, 0, 0]).predict([[[1], [9]], [[1]]]).tolist()
    [1, 0]
    """

    needs_pos_label = False
    _is_multiclass = True

    classifier: Any = "svm"
    _: KW_ONLY
    statistics: Sequence[str] = ("min", "max")
    C: float = 1.0

    def _fit(self, bags: Bags, y: Codes, weights: Floats) -> None:
        self.classifier_ = make_classifier(self.classifier, self.C)
        self._head = Head(self.classifier_, self._vectors(bags), y, weights, self._groups)

    def _score(self, bags: Bags) -> Floats:
        return self._head.scores(self._vectors(bags))

    def _vectors(self, bags: Bags) -> Floats:
        names = [self.statistics] if isinstance(self.statistics, str) else self.statistics
        if not len(names):
            raise ValueError(f"statistics is empty. Choose from {', '.join(_STATISTICS)}")
        for name in names:
            check_choice("Each of statistics", name, _STATISTICS)
        shape = (len(bags), len(names), bags.n_features)
        require_memory(24.0 * np.prod(shape), "The table of statistics", "Use fewer features.")
        vectors = np.zeros(shape)
        for vector, bag in zip(vectors, bags, strict=True):
            # Every statistic of a column of zeros is zero.
            used = np.unique(bag.indices) if bags.is_sparse else slice(None)
            values = bag[:, used].toarray() if bags.is_sparse else bag
            vector[:, used] = [getattr(np, name)(values, axis=0) for name in names]
        return vectors.reshape(len(bags), -1)
