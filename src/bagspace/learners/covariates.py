"""The covariates alone: what the instances must improve on."""

from dataclasses import dataclass

from bagspace.bags import Bags
from bagspace.learners.base.tasks import (
    BagRegressor,
    BagSurvival,
    LogOddsClassifier,
    VectorRepresentation,
)
from bagspace.utils.messages import option


class _CovariatesBase(VectorRepresentation):
    _scales_instances = False
    _reads_instances = False

    def _vectors(self, bags: Bags) -> None:
        if self._encoder is None:
            raise ValueError(
                f"{type(self).__name__} learns from the bags' covariates alone, and has none. "
                "Name their columns with " + option("covariates")
            )


@dataclass(eq=False, repr=False, kw_only=True)
class Covariates(_CovariatesBase, LogOddsClassifier):
    """Logistic regression on the bags' covariates, without their instances.

    The penalty is chosen within the training bags. `covariate_scores` explains the result.

    Parameters
    ----------
    scale, use_covariates
        As every learner has them. The covariates are always z-scored, and must be used.
    {pos_label_to_explain}
    {class_weight}

    Examples
    --------
    >>> bags = Bags([[[0]]] * 20, covariates={"age": range(40, 60)})
    >>> model = Covariates().fit(bags, ["low"] * 10 + ["high"] * 10)
    >>> model.predict(bags[[2, 17]]).tolist()
    ['low', 'high']
    """


@dataclass(eq=False, repr=False, kw_only=True)
class CovariatesRegressor(_CovariatesBase, BagRegressor):
    """`Covariates` for a number, with ridge regression.

    Parameters
    ----------
    scale, use_covariates
        As for `Covariates`.

    Examples
    --------
    >>> bags = Bags([[[0]]] * 20, covariates={"age": range(40, 60)})
    >>> low, high = CovariatesRegressor().fit(bags, range(20)).predict(bags[[2, 17]])
    >>> bool(low < 7 < 12 < high)
    True
    """


@dataclass(eq=False, repr=False, kw_only=True)
class CovariatesSurvival(_CovariatesBase, BagSurvival):
    """`Covariates` for a time to an event, with a ridge-penalised Cox model.

    Parameters
    ----------
    scale, use_covariates
        As for `Covariates`.

    Examples
    --------
    >>> bags = Bags([[[0]]] * 20, covariates={"age": range(40, 60)})
    >>> import numpy as np
    >>> y = np.array([(True, 20 - i) for i in range(20)], [("event", bool), ("time", float)])
    >>> CovariatesSurvival().fit(bags, y).score(bags, y) > 0.8
    True
    """
