"""The mean of each bag's instances, known as pseudobulk, into a linear model."""

from dataclasses import dataclass

import numpy as np

from bagspace.bags import Bags
from bagspace.bags.segments import TABLE_SIZE, bag_runs, pooled
from bagspace.learners.base.tasks import (
    BagRegressor,
    BagSurvival,
    LogOddsClassifier,
    VectorRepresentation,
)
from bagspace.learners.solvers.arrays import Floats
from bagspace.utils.machine import require_memory


class _MeanPoolingBase(VectorRepresentation):
    _scales_instances = False

    @property
    def _standardizes(self) -> bool:
        return self.scale is not None

    def _vectors(self, bags: Bags) -> Floats:
        size = 4 * 8 * len(bags) * bags.n_features
        require_memory(size, "The bags' means", "Keep fewer features.")
        return pooled(bags.matrix, bags)

    def _score_instances(self, bags: Bags) -> Floats:
        runs = bag_runs(bags, TABLE_SIZE // (1 if bags.is_sparse else bags.n_features))
        terms = [np.asarray(run.instances @ self._head.weights) for run in runs]
        return self._contributions(np.concatenate(terms), bags)


@dataclass(eq=False, repr=False, kw_only=True)
class MeanPooling(_MeanPoolingBase, LogOddsClassifier):
    """Logistic regression on the mean of each bag's instances.

    The penalty is chosen within the training bags. `instance_scores` add up to the bag's score.

    Parameters
    ----------
    scale : {"standard", None}
        Whether to z-score the means on the training bags.
    {pos_label_to_explain}
    {class_weight, use_covariates}

    Examples
    --------
    >>> bags = [[[i], [i + 1]] for i in range(20)]
    >>> model = MeanPooling().fit(bags, ["low"] * 10 + ["high"] * 10)
    >>> model.predict([[[2], [3]], [[17], [18]]]).tolist()
    ['low', 'high']
    """


@dataclass(eq=False, repr=False, kw_only=True)
class MeanPoolingRegressor(_MeanPoolingBase, BagRegressor):
    """`MeanPooling` for a number, with ridge regression.

    Parameters
    ----------
    scale, use_covariates
        As for `MeanPooling`.

    Examples
    --------
    >>> bags = [[[i], [i + 1]] for i in range(20)]
    >>> low, high = MeanPoolingRegressor().fit(bags, range(20)).predict([[[2], [3]], [[17], [18]]])
    >>> bool(low < 7 < 12 < high)
    True
    """


@dataclass(eq=False, repr=False, kw_only=True)
class MeanPoolingSurvival(_MeanPoolingBase, BagSurvival):
    """`MeanPooling` for a time to an event, with a ridge-penalised Cox model.

    Parameters
    ----------
    scale, use_covariates
        As for `MeanPooling`.

    Examples
    --------
    >>> bags = [[[i], [i + 1]] for i in range(20)]
    >>> y = np.array([(True, 20 - i) for i in range(20)], [("event", bool), ("time", float)])
    >>> MeanPoolingSurvival().fit(bags, y).score(bags, y) > 0.8
    True
    """
