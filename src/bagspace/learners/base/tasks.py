"""The base classes of learners that serve every task.

Such a learner is written once, as a `Representation`. Combined with `LogOddsClassifier`,
`BagRegressor` or `BagSurvival`, it becomes a classifier, a regressor or a survival model.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import RegressorMixin, clone
from sklearn.utils.validation import check_is_fitted

from bagspace.bags import Bags, as_bags
from bagspace.learners.base.baseline_hazard import BaselineHazard, baseline_hazard_of
from bagspace.learners.base.classifier import AS_THEY_ARE, BagClassifier
from bagspace.learners.base.estimator import FIT_REQUESTS, BagEstimator, spread_over_instances
from bagspace.learners.base.objectives import Objective, PartialLikelihood, Squares
from bagspace.learners.base.penalised import PenalisedHead, squeezed
from bagspace.learners.base.training_set import Domain, moments
from bagspace.learners.solvers.arrays import Codes, Floats
from bagspace.tasks.catalog import REGRESSION, SURVIVAL
from bagspace.tasks.regression import training_numbers
from bagspace.tasks.survival import Survival, as_outcomes, concordance, training_outcomes

# This many errors fix a 90 % interval's coverage to about one point, so refitting can stop there.
_ENOUGH_ERRORS = 500


def cross_predictions(objective: Objective, predict: Callable[[Codes, Codes], Any]) -> Floats:
    """Call `predict(train, test)` on the inner folds. Bags that it was not asked about get NaN."""
    predictions = np.full(len(objective.y), np.nan)
    # The folds ignore the targets. Stratified folds would make held-out bags easier than new ones.
    for train, test in replace(objective, y=np.zeros(len(predictions))).folds:
        predictions[test] = predict(train, test)
        if np.count_nonzero(~np.isnan(predictions)) >= _ENOUGH_ERRORS:
            break
    return predictions


@dataclass(eq=False, repr=False, kw_only=True)
class Representation(BagEstimator):
    """A way to score bags that can learn from any `Objective`, and that uses the covariates."""

    _reads_instances: ClassVar[bool] = True
    # True where `_learn` returns a regressor's `cross_predictions`, on which the held-out targets
    # had no influence. Any other regressor is fitted again when its intervals are first asked for.
    _refits_in_learn: ClassVar[bool] = False
    __metadata_request__fit = FIT_REQUESTS

    use_covariates: bool = True

    def _learn(self, bags: Bags, objective: Objective) -> Floats:
        """Return the scores of held-out bags, a column per output, and NaN for other bags."""
        raise NotImplementedError

    def _score(self, bags: Bags) -> Floats:
        """A score per bag; of several outputs, a column for each."""
        raise NotImplementedError


class VectorRepresentation(Representation):
    """Turns each bag into a vector, and fits the task's linear model to those.

    A subclass gives `_vectors(bags)`, and also `_learn_vectors(bags)` if they must be learned.
    """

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


@dataclass(eq=False, repr=False, kw_only=True)
class LogOddsClassifier(Representation, BagClassifier):
    """A classifier whose scores are log-odds."""

    needs_pos_label = False
    _is_multiclass = True
    _is_multilabel = True
    _takes_covariates = True

    def _fit(self, bags: Bags, y: Codes, weights: Floats) -> None:
        self._learn(bags, self._objective)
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
            Their `covariates` are used too, unless `use_covariates` is False.
        y : array of shape (n_bags,)
            The number to predict for each bag.
        groups : array of shape (n_bags,), optional
            Bags of one group, such as a scaffold, stay together in any inner split. Intervals
            then hold for bags of new groups. The default is `bags.groups`. Copies of a bag always
            stay together.
        """
        given = as_bags(bags, objects=self._has_own_distance())
        bags = self._learn_input(given)
        self._y = y = training_numbers(y, bags.ids)
        self._learn_groups(bags, groups)
        bags = self._learn_covariates(bags, self.use_covariates)
        self._target_spread = float(y.std())
        objective = Squares(y, self._groups, self._target_spread, order=self._order)
        held_out = self._learn(bags, objective)[:, 0]
        self._domains = [
            Domain(vectors, self._groups, standardize=standardize)
            for vectors, standardize in self._domain_vectors(bags)
        ]
        if self._reads_instances and bags.sizes.min() == 1:
            self._keeps_instances = True  # A domain holds each bag's mean.
        self._group_size = 1.0 if self._groups is None else len(y) / len(set(self._groups))
        if self._refits_in_learn:
            self.residuals_ = self._sorted_errors(held_out)
        else:
            self._unmeasured = given, clone(self)
        self.mean_target_ = float(y.mean())
        return self

    @cached_property
    def residuals_(self) -> Floats:
        """The training bags' absolute errors under fits that never saw their targets, sorted."""
        check_is_fitted(self)
        (bags, unfitted), y, groups = self._unmeasured, self._y, self._groups

        def refitted(train: Codes, test: Codes) -> Any:
            if not np.ptp(y[train]):
                return y[train[0]]
            own = None if groups is None else groups[train]
            return clone(unfitted).fit(bags[train], y[train], own).predict(bags[test])

        objective = Squares(y, groups, self._target_spread, order=self._order)
        errors = self._sorted_errors(cross_predictions(objective, refitted))
        del self._unmeasured
        return errors

    def _sorted_errors(self, predictions: Floats) -> Floats:
        return np.sort(np.abs(predictions - self._y)[~np.isnan(predictions)])

    def _precompute(self) -> None:
        super()._precompute()
        self.margin_of_error()

    def _forget_training(self) -> None:
        super()._forget_training()
        self.__dict__.pop("_unmeasured", None)

    def predict(self, bags: Any) -> Floats:
        """Return a number for each bag."""
        return self._score(self._checked(bags))

    def predict_interval(self, bags: Any, level: float = 0.9) -> Floats:
        """Return the lower and upper end of an interval around each bag's prediction.

        Among new bags like the training bags, the share `level` have their target within their
        interval. The interval is conformal: it is the prediction ± the ⌈level · (n + m)⌉-th
        smallest of the n held-out `residuals_`, where m is the number of bags in an average group,
        or 1. If there are too few bags or groups for the level, the ends are infinite. AutoMIL, the
        trees and the networks measure the residuals at the first call, in up to five more fits.
        """
        return self.predict(bags)[:, None] + np.array([-1, 1]) * self.margin_of_error(level)

    def margin_of_error(self, level: float = 0.9) -> float:
        """Return half the width of the intervals of `predict_interval`."""
        if isinstance(level, bool) or not 0 < level < 1:
            raise ValueError(f"level must lie between 0 and 1, such as 0.9, and not be {level!r}")
        # The bags of a group may err alike, so a new group counts as all its bags.
        count = len(self.residuals_)
        rank = max(int(np.ceil(round(level * (count + self._group_size), 9))), 1)
        return float(self.residuals_[rank - 1]) if rank <= count else np.inf

    def is_far(self, bags: Any) -> NDArray[np.bool_]:
        """Return whether each bag is far from every training bag, where no interval can be trusted.

        Bags are compared by their features' means and standard deviations, and by their
        covariates. Each of the two comparisons flags about 1 % of bags like the training bags.
        """
        bags = self._checked(bags)
        pairs = zip(self._domains, self._domain_vectors(bags), strict=True)
        far = [domain.is_far(vectors) for domain, (vectors, _) in pairs]
        return np.any([np.zeros(len(bags), dtype=bool), *far], axis=0)

    def _domain_vectors(self, bags: Bags) -> list[tuple[Floats, bool]]:
        """The vectors by which bags are near or far, and whether each is yet to be z-scored."""
        found = [(moments(bags), True)] if bags.is_vector and self._reads_instances else []
        covariates = self._covariates(bags)
        return found if covariates is None or not covariates.size else [*found, (covariates, False)]

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "mean_target_")

    def __setstate__(self, state: dict[str, Any]) -> None:
        if "_y" in state and "_target_spread" not in state:  # A model file of format 2.
            state = state | {"_target_spread": float(state["_y"].std()), "_group_size": 1.0}
        super().__setstate__(state)


class BagSurvival(Representation):
    """Predicts each bag's risk: the logarithm of its hazard over that of an average bag.

    Attributes
    ----------
    risk_cutoff_ : float
        The median risk of the training bags, each scored while it was held out. A bag above it is
        at high risk.
    baseline_hazard_ : BaselineHazard
        The cumulative hazard of a bag with that risk: its `values` at some `times`.
    """

    task = SURVIVAL

    def fit(self, bags: Any, y: Any, groups: Any = None) -> Self:
        """Learn from bags and how long each was followed.

        Parameters
        ----------
        bags : Bags or list of 2-D arrays or sparse matrices
            Their `covariates` are used too, unless `use_covariates` is False.
        y : structured array of shape (n_bags,)
            First whether the event was seen, as a bool, and then the time of it or of censoring.
            Fields or a data frame's columns named `event` and `time` may come in any order.
        groups : array of shape (n_bags,), optional
            Bags of one group, such as a patient, stay together in any inner split. The default
            is `bags.groups`. Copies of a bag always stay together.
        """
        bags = self._learn_input(bags)
        self._y = y = training_outcomes(y, bags.ids)
        self._learn_groups(bags, groups)
        bags = self._learn_covariates(bags, self.use_covariates)
        objective = PartialLikelihood(y, self._groups, order=self._order)
        # Held-out risks are spread as those of new bags will be. Attention holds out only a fifth.
        risks = self._learn(bags, objective)[:, 0]
        if (is_seen := np.isnan(risks)).any():
            risks[is_seen] = self._score(bags[is_seen])
        slope = self._hazard_slope(risks, objective)
        self.baseline_hazard_ = BaselineHazard(objective, risks, slope)
        self.risk_cutoff_ = self.baseline_hazard_.centre
        self.n_events_ = int(y["event"].sum())
        return self

    def _hazard_slope(self, risks: Floats, objective: PartialLikelihood) -> float:
        """How much the logarithm of the hazard rises with the risk. Our risks are on that scale."""
        return 1.0

    def predict(self, bags: Any) -> Floats:
        """Return each bag's risk, which is higher where the event is expected sooner."""
        return self._score(self._checked(bags))

    def predict_survival(self, bags: Any, times: Any) -> Floats:
        """Return the probability that each bag (rows) has had no event by each time (columns).

        The times are in the unit of the training times, and within their follow-up. Hazards are
        taken to be proportional: the ratio between two bags is the same at all times.
        """
        check_is_fitted(self)
        return baseline_hazard_of(self).survival(self.predict(bags), times)

    def score(self, bags: Any, y: Any, sample_weight: None = None) -> float:
        """Return Harrell's C: how often, of two bags, the one with the sooner event is riskier.

        `sample_weight` must be None, which is what a pipeline passes to its last step.
        """
        if sample_weight is not None:
            raise ValueError("Harrell's C weighs all pairs alike, and takes no sample_weight")
        bags = self._checked(bags)
        return concordance(Survival().truth(as_outcomes(y, bags.ids)), self._score(bags))

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "n_events_")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags
