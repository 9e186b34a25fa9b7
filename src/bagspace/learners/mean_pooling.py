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
        require_memory(size, "The table of the bags' means", "Use fewer features.")
        return pooled(bags.matrix, bags)

    def _score_instances(self, bags: Bags) -> Floats:
        runs = bag_runs(bags, TABLE_SIZE // (1 if bags.is_sparse else bags.n_features))
        terms = [np.asarray(run.instances @ self._head.weights) for run in runs]
        return self._contributions(np.concatenate(terms), bags)


@dataclass(eq=False, repr=False, kw_only=True)
class MeanPooling(_MeanPoolingBase, LogOddsClassifier):
    """A baseline that averages each bag's instances, and fits logistic regression to the means.

    In single-cell work, such a mean is called a pseudobulk. The penalty is chosen by
    cross-validation within the training bags. The ``instance_scores`` of a bag add up to its score.

    Parameters
    ----------
    {scale_of_means, pos_label_to_explain, class_weight, use_covariates}

    Examples
    --------
    >>> bags = [[[i], [i + 1]] for i in range(20)]
    >>> model = MeanPooling().fit(bags, ["low"] * 10 + ["high"] * 10)
    >>> model.predict([[[2], [3]], [[17], [18]]]).tolist()
    ['low', 'high']
    """


@dataclass(eq=False, repr=False, kw_only=True)
class MeanPoolingRegressor(_MeanPoolingBase, BagRegressor):
    """A baseline that predicts a number from the mean of each bag's instances, by ridge regression.

    It is the regressor that corresponds to :class:`MeanPooling`.

    Parameters
    ----------
    {scale_of_means, use_covariates}

    Examples
    --------
    >>> bags = [[[i], [i + 1]] for i in range(20)]
    >>> low, high = MeanPoolingRegressor().fit(bags, range(20)).predict([[[2], [3]], [[17], [18]]])
    >>> bool(low < 7 < 12 < high)
    True
    """


@dataclass(eq=False, repr=False, kw_only=True)
class MeanPoolingSurvival(_MeanPoolingBase, BagSurvival):
    """A baseline that predicts survival from the mean of each bag's instances, by a Cox model.

    It is the survival model that corresponds to :class:`MeanPooling`, and has a ridge penalty.

    Parameters
    ----------
    {scale_of_means, use_covariates}

    Examples
    --------
    >>> bags = [[[i], [i + 1]] for i in range(20)]
    >>> y = np.array([(True, 20 - i) for i in range(20)], [("event", bool), ("time", float)])
    >>> MeanPoolingSurvival().fit(bags, y).score(bags, y) > 0.8
    True
    """
