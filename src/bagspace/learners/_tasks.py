"""A base class for each task. With any of them, one `Representation` of bags makes a learner."""

from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import RegressorMixin

from bagspace.bags import Bags
from bagspace.learners._arrays import Codes, Floats
from bagspace.learners._base import AS_THEY_ARE, SymmetricClassifier
from bagspace.learners._domain import Domain, moments
from bagspace.learners._estimator import BagLearner
from bagspace.learners._objectives import Objective, PartialLikelihood, Squares
from bagspace.tasks.catalog import REGRESSION, SURVIVAL
from bagspace.tasks.regression import training_numbers
from bagspace.tasks.survival import Survival, as_outcomes, concordance, training_outcomes


class Representation(BagLearner):
    """A way to score bags that can learn from any `Objective`, and that uses the covariates."""

    _reads_instances: ClassVar[bool] = True

    def _learn(self, bags: Bags, objective: Objective) -> Floats:
        """Return the scores of held-out bags, a column per output, and NaN for other bags."""
        raise NotImplementedError

    def _score(self, bags: Bags) -> Floats:
        """A score per bag; of several outputs, a column for each."""
        raise NotImplementedError


class LogOddsClassifier(Representation, SymmetricClassifier):
    """A classifier whose scores are log-odds."""

    _is_multilabel = True
    _takes_covariates = True

    def _fit(self, bags: Bags, y: Codes, weights: Floats) -> None:
        self._learn(bags, self._log_odds)
        del self._bags  # Log-odds need no calibration, which is what they are kept for.

    def _calibrate(self) -> Floats:
        return AS_THEY_ARE


class BagRegressor(RegressorMixin, Representation):
    """Predicts a number for each bag, with an interval."""

    task = REGRESSION

    def fit(self, bags: Any, y: Any, groups: Any = None) -> Self:
        """Learn from bags and a number for each.

        Parameters
        ----------
        bags : Bags or list of 2-D arrays or sparse matrices
        y : array of shape (n_bags,)
        groups : array of shape (n_bags,), optional
            Bags of one group, such as a scaffold, stay together in any inner split. Intervals
            then hold for bags of new groups. The default is `bags.groups`. Copies of a bag always
            stay together.
        """
        bags = self._learn_input(bags)
        self._y = y = training_numbers(y, bags.ids)
        bags = self._learn_bag_facts(bags, groups)
        self.mean_target_ = float(y.mean())
        objective = Squares(y, self._groups, float(y.std()), order=self._order)
        errors = np.abs(self._learn(bags, objective)[:, 0] - y)
        self._domains = [
            Domain(vectors, self._groups, standardize=standardize)
            for vectors, standardize in self._whereabouts(bags)
        ]
        self.residuals_ = np.sort(errors[~np.isnan(errors)] if objective.folds else [])
        return self

    def predict(self, bags: Any) -> Floats:
        """Return a number for each bag."""
        return self._score(self._checked(bags))

    def predict_interval(self, bags: Any, level: float = 0.9) -> Floats:
        """Return a row per bag with the ends of an interval that holds so many targets.

        It is conformal: the prediction ± the ⌈level · (n + 1)⌉-th smallest of the n held-out
        `residuals_`. That holds on average over bags like the training bags. Where they are too few
        for the level, the ends are infinite.
        """
        return self.predict(bags)[:, None] + np.array([-1, 1]) * self.margin_of_error(level)

    def margin_of_error(self, level: float = 0.9) -> float:
        """Return half the width of the intervals of `predict_interval`."""
        if isinstance(level, bool) or not 0 < level < 1:
            raise ValueError(f"level must lie between 0 and 1, such as 0.9, and not be {level!r}")
        rank = int(np.ceil(round(level * (len(self.residuals_) + 1), 9)))
        return float(np.r_[self.residuals_, np.inf][max(rank, 1) - 1])

    def is_far(self, bags: Any) -> NDArray[np.bool_]:
        """Return whether each bag is far from every training bag, where no interval can be trusted.

        Bags are compared by their features' means and standard deviations, and by their
        covariates. About one in a hundred bags like the training bags is far by each.
        """
        bags = self._checked(bags)
        pairs = zip(self._domains, self._whereabouts(bags), strict=True)
        far = [domain.is_far(vectors) for domain, (vectors, _) in pairs]
        return np.any([np.zeros(len(bags), dtype=bool), *far], axis=0)

    def _whereabouts(self, bags: Bags) -> list[tuple[Floats, bool]]:
        """The vectors by which bags are near or far, and whether each is yet to be z-scored."""
        found = [(moments(bags), True)] if bags.is_vector and self._reads_instances else []
        covariates = self._covariates(bags)
        return found if covariates is None or not covariates.size else [*found, (covariates, False)]

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "residuals_")


class BagSurvival(Representation):
    """Predicts each bag's risk: the logarithm of its hazard over that of an average bag."""

    task = SURVIVAL

    def fit(self, bags: Any, y: Any, groups: Any = None) -> Self:
        """Learn from bags and how long each was followed.

        Parameters
        ----------
        bags : Bags or list of 2-D arrays or sparse matrices
        y : structured array of shape (n_bags,)
            First whether the event was seen, as a bool, and then the time of it or of censoring.
            Fields or a data frame's columns named `event` and `time` may come in any order.
        groups : array of shape (n_bags,), optional
            Bags of one group, such as a patient, stay together in any inner split. The default
            is `bags.groups`. Copies of a bag always stay together.
        """
        bags = self._learn_input(bags)
        self._y = y = training_outcomes(y, bags.ids)
        bags = self._learn_bag_facts(bags, groups)
        self._learn(bags, PartialLikelihood(y, self._groups, order=self._order))
        self.n_events_ = int(y["event"].sum())
        return self

    def predict(self, bags: Any) -> Floats:
        """Return each bag's risk, which is higher where the event is expected sooner."""
        return self._score(self._checked(bags))

    def score(self, bags: Any, y: Any) -> float:
        """Return Harrell's C: the share of comparable pairs that the risks put in order."""
        bags = self._checked(bags)
        return concordance(Survival().truth(as_outcomes(y, bags.ids)), self._score(bags))

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "n_events_")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags
