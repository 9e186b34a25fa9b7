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
                f"{type(self).__name__} learns from the bags' covariates alone, and these bags "
                "have none. "
                "Name their columns with " + option("covariates")
            )


@dataclass(eq=False, repr=False, kw_only=True)
class Covariates(_CovariatesBase, LogOddsClassifier):
    """A baseline that predicts from the bags' covariates alone, and ignores their instances.

    Covariates are facts about a whole bag, such as a patient's age. A method that does not beat
    this baseline has learned nothing further from the instances. The model is logistic regression,
    whose penalty is chosen by cross-validation within the training bags. ``covariate_scores`` gives
    what each covariate adds to a bag's score.

    Parameters
    ----------
    {ignored_scale}
    use_covariates : bool, default=True
        This must stay true, since the model has nothing else to learn from.
    {pos_label_to_explain, class_weight}

    Examples
    --------
    >>> bags = Bags([[[0]]] * 20, covariates={"age": range(40, 60)})
    >>> model = Covariates().fit(bags, ["low"] * 10 + ["high"] * 10)
    >>> model.predict(bags[[2, 17]]).tolist()
    ['low', 'high']
    """


@dataclass(eq=False, repr=False, kw_only=True)
class CovariatesRegressor(_CovariatesBase, BagRegressor):
    """A baseline that predicts a number from the bags' covariates alone, by ridge regression.

    It is the regressor that corresponds to :class:`Covariates`.

    Parameters
    ----------
    {ignored_scale}
    use_covariates : bool, default=True
        This must stay true, since the model has nothing else to learn from.

    Examples
    --------
    >>> bags = Bags([[[0]]] * 20, covariates={"age": range(40, 60)})
    >>> low, high = CovariatesRegressor().fit(bags, range(20)).predict(bags[[2, 17]])
    >>> bool(low < 7 < 12 < high)
    True
    """


@dataclass(eq=False, repr=False, kw_only=True)
class CovariatesSurvival(_CovariatesBase, BagSurvival):
    """A baseline that predicts survival from the bags' covariates alone, by a Cox model.

    It is the survival model that corresponds to :class:`Covariates`, and has a ridge penalty.

    Parameters
    ----------
    {ignored_scale}
    use_covariates : bool, default=True
        This must stay true, since the model has nothing else to learn from.

    Examples
    --------
    >>> bags = Bags([[[0]]] * 20, covariates={"age": range(40, 60)})
    >>> import numpy as np
    >>> y = np.array([(True, 20 - i) for i in range(20)], [("event", bool), ("time", float)])
    >>> CovariatesSurvival().fit(bags, y).score(bags, y) > 0.8
    True
    """
