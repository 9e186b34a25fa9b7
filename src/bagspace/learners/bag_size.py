"""The number of instances alone: what a method must beat to have learned from their features."""

from dataclasses import dataclass

import numpy as np

from bagspace.bags import Bags
from bagspace.learners.base.tasks import (
    BagRegressor,
    BagSurvival,
    LogOddsClassifier,
    VectorRepresentation,
)
from bagspace.learners.solvers.arrays import Floats


@dataclass(eq=False, repr=False, kw_only=True)
class _SizeBase(VectorRepresentation):
    _scales_instances = False
    _reads_instances = False

    use_covariates: bool = False

    def _vectors(self, bags: Bags) -> Floats:
        return np.log(bags.sizes)[:, None]


@dataclass(eq=False, repr=False, kw_only=True)
class BagSize(_SizeBase, LogOddsClassifier):
    """A baseline that sees only the number of instances in a bag.

    It fits logistic regression to the logarithm of that number, so either larger or smaller bags
    may speak for a class. A bag that was sampled, as by ``max_instances``, counts with the size of
    its sample, which is the size that every other method sees too.

    Parameters
    ----------
    use_covariates : bool, default=False
        Whether to also use the bags' ``covariates``.
    scale : {"standard", None}, default="standard"
        This has no effect, since the size is always z-scored.
    {pos_label_to_explain, class_weight}

    Examples
    --------
    >>> bags = [[[0]] * size for size in range(1, 21)]
    >>> model = BagSize().fit(bags, ["few"] * 10 + ["many"] * 10)
    >>> model.predict([[[0]] * 2, [[0]] * 30]).tolist()
    ['few', 'many']
    """


@dataclass(eq=False, repr=False, kw_only=True)
class BagSizeRegressor(_SizeBase, BagRegressor):
    """A baseline that predicts a number from the size of each bag alone, by ridge regression.

    Parameters
    ----------
    scale, use_covariates
        As in :class:`BagSize`.

    Examples
    --------
    >>> bags = [[[0]] * size for size in range(1, 21)]
    >>> low, high = BagSizeRegressor().fit(bags, range(20)).predict([[[0]] * 2, [[0]] * 20])
    >>> bool(low < 7 < 12 < high)
    True
    """

    def _domain_vectors(self, bags: Bags) -> list[tuple[Floats, bool]]:
        return [(self._vectors(bags), True), *super()._domain_vectors(bags)]


@dataclass(eq=False, repr=False, kw_only=True)
class BagSizeSurvival(_SizeBase, BagSurvival):
    """A baseline that predicts survival from the size of each bag alone, by a Cox model.

    Parameters
    ----------
    scale, use_covariates
        As in :class:`BagSize`.

    Examples
    --------
    >>> bags = [[[0]] * size for size in range(1, 21)]
    >>> y = np.array([(True, 20 - i) for i in range(20)], [("event", bool), ("time", float)])
    >>> BagSizeSurvival().fit(bags, y).score(bags, y) > 0.8
    True
    """
