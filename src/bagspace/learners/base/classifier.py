"""The base of all classifiers: labels and weights, several classes, and probabilities."""

from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any, ClassVar, Self, cast

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, log_expit, softmax
from sklearn.base import BaseEstimator, ClassifierMixin, clone

from bagspace.bags import Bags, as_bags
from bagspace.bags.order import bag_order
from bagspace.bags.segments import bag_max
from bagspace.learners.base.estimator import FIT_REQUESTS, BagEstimator
from bagspace.learners.base.inner_folds import EarlierGroups, Folds
from bagspace.learners.base.objectives import LogOdds
from bagspace.learners.base.penalised import PenalisedHead
from bagspace.learners.base.validation import record_features
from bagspace.learners.base.weights import training_weights, weighted_bags
from bagspace.learners.solvers.arrays import Codes, Floats
from bagspace.tasks.labels import (
    class_index,
    encode_labels,
    positive_index,
)
from bagspace.tasks.multilabel import encode_label_matrix, has_several_labels

# The slope and intercept for scores that are log-odds already.
AS_THEY_ARE = np.array([[1.0, 0.0]])
# The sigmoid's least slope, so that even uninformative scores keep their order as probabilities.
_MIN_SLOPE = 1e-3


@dataclass(eq=False, repr=False, kw_only=True)
class BagClassifier(ClassifierMixin, BagEstimator):
    """The base of all classifiers. A subclass solves one clean two-class problem.

    As a dataclass, it adds its own parameters to those of this class. It has:

    `_fit(bags, y, weights)`
        Check the parameters (see `validation.py`) and set fitted attributes. `bags` is a valid,
        scaled `Bags`: dense or CSR, float32 or float64, read-only. `y` is 1 for a bag that holds
        the concept and otherwise 0, and both occur. `weights` has each bag's class weight.
    `_score(bags)`
        A finite score per bag, higher for class 1. The bags are scaled, and sparse if and only
        if the training bags were.
    `_score_instances(bags)`, if the method has the notion
        A score for each row of `bags.instances`. `instance_scores` exists only with it.

    It may also set:

    `needs_pos_label = False`
        if swapping the classes only changes the sign of the score.
    `_has_natural_zero = False`
        to have `threshold_` chosen on `_training_scores(bags)`, by default `_score(bags)`.
        It is subtracted from the scores of bags and of instances.
    `_is_multiclass = True`
        to get several classes at once, as `y` in 0..k-1, and return a column per class.
        Otherwise `estimators_` holds a copy per class, fitted against the rest.
    `_is_multilabel = True`
        to get several labels at once, as a column each of `y` and `weights`. Otherwise
        `estimators_` holds a copy per label.
    `_takes_covariates = True`
        to use `_covariates(bags)` itself. Otherwise it is fitted without them, and a logistic
        model weighs them against its scores of held-out bags.
    """

    needs_pos_label: ClassVar[bool] = True
    _has_natural_zero: ClassVar[bool] = True
    _is_multiclass: ClassVar[bool] = False
    _is_multilabel: ClassVar[bool] = False
    _takes_covariates: ClassVar[bool] = False
    __metadata_request__fit = FIT_REQUESTS
    # `fit_model` sets these. Unlike `threshold_`, they move the decision and leave the scores.
    decision_threshold_ = cast(Any, None)
    operating_point_ = cast(Any, None)

    use_covariates: bool = True
    pos_label: Any = None
    class_weight: Any = None

    def _fit(self, bags: Bags, y: Codes, weights: Floats) -> None:
        raise NotImplementedError

    def _score(self, bags: Bags) -> Floats:
        raise NotImplementedError

    def _training_scores(self, bags: Bags) -> Floats:
        return self._score(bags)

    def fit(self, bags: Any, y: Any, groups: Any = None, *, sample_weight: Any = None) -> Self:
        """Learn from bags and a label for each.

        Parameters
        ----------
        bags : Bags or list of 2-D arrays or sparse matrices
            Their `covariates` are used too, unless `use_covariates` is False.
        y : array of shape (n_bags,), or (n_bags, n_labels)
            A matrix of 0 and 1 gives each bag any number of labels. `classes_` are then its
            columns' numbers, or a data frame's names.
        groups : array of shape (n_bags,), optional
            Bags of one group, such as a patient, stay together in any inner split. The default
            is `bags.groups`. Copies of a bag always stay together.
        sample_weight : array of shape (n_bags,), optional
            Multiplies each bag's class weight. Bags of weight 0 are removed before the fit, so
            any index of a training bag, such as a prototype's, counts only the remaining bags.
        """
        return self._fit_input(bags, y, groups, sample_weight)

    def _fit_input(
        self, bags: Any, y: Any, groups: Any, sample_weight: Any, **other_bags: Any
    ) -> Self:
        """The steps of `fit`. Any `other_bags` are scaled, and reach `_fit` under their keyword."""
        # Check and scale the bags.
        if sample_weight is not None:
            bags = as_bags(bags, objects=True)
            bags, y, groups, sample_weight = weighted_bags(bags, y, groups, sample_weight)
        bags, self._given_weights = self._learn_input(bags), sample_weight
        self._parameters = _cloned_parameters(self.get_params(deep=False))

        # Number the classes, and weigh the bags.
        if has_several_labels(y):
            (classes, codes), positive = encode_label_matrix(y, bags.ids), None
            if self.pos_label not in (None, 1):
                raise ValueError(
                    f"With several labels, pos_label must be 1 and not {self.pos_label!r}"
                )
        else:
            classes, codes = encode_labels(y, bags.ids)
            positive = positive_index(self, classes)
        weights = training_weights(self.class_weight, classes, codes, sample_weight)

        # Fit the method. If it cannot use covariates, a logistic model adds them afterwards.
        self._learn_groups(bags, groups)
        bags = self._learn_covariates(bags, self.use_covariates)
        covariates = None if self._takes_covariates else self._covariates(bags)
        own = bags if covariates is None else bags.with_covariates(None)
        others = {name: self._prepare(other) for name, other in other_bags.items()}
        self._fit_encoded(own, 1 - codes if positive == 0 else codes, weights, others)
        if covariates is not None:
            self._add_covariates(covariates)
        self.classes_ = classes
        self.pos_label_ = None if positive is None else classes.tolist()[positive]
        return self

    def _fit_encoded(self, bags: Bags, y: Codes, weights: Floats, others: dict[str, Bags]) -> None:
        """Call `_fit` or, where it takes only two classes, fit a copy for each class or label."""
        # These are kept so that `predict_proba` can calibrate when it is first called.
        self._bags = bags if bags.covariates is None else bags.with_covariates(None)
        self._y, self._weights, self._other_bags = y, weights, others
        self._sigmoids: Floats | None = None
        self._deals_by_hash = True  # Earlier model files lack this; see `EarlierGroups`.
        self.threshold_ = 0.0
        if not (self._is_multilabel if y.ndim == 2 else self._is_multiclass or y.max() == 1):
            objective = self._objective
            pairs = zip(objective.members.T.astype(np.int64), objective.costs.T.copy(), strict=True)
            self.estimators_ = [self._fit_copy(bags, *pair, self._groups) for pair in pairs]
            return
        self._fit(bags, y, weights, **others)
        if not self._has_natural_zero:
            self.threshold_ = best_threshold(self._training_scores(bags), y, weights)

    @property
    def multilabel_(self) -> bool:
        """Whether it was fitted to several labels."""
        return bool(self._y.ndim == 2)

    @property
    def _objective(self) -> LogOdds:
        """The training bags' classes, weights and inner folds."""
        count = int(self._y.max()) + 1
        return LogOdds(self._y, self._groups, self._weights, count, order=self._order)

    @property
    def _sample_weights(self) -> Floats:
        return np.ones(len(self._y)) if self._given_weights is None else self._given_weights

    @property
    def _is_weighted(self) -> bool:
        return self.class_weight is not None or self._given_weights is not None

    def _fit_copy(
        self, bags: Bags, y: Codes, weights: Floats, groups: Codes | None, rows: Any = ...
    ) -> Self:
        """Fit the same method to some `rows` of the training bags, scaled and encoded already."""
        copy = type(self)(**self.get_params(deep=False))
        copy.scale, copy.pos_label = None, None  # A subclass's constructor may not take these.
        copy._learn_scaling(record_features(copy, bags))
        copy._order, copy._parameters = bag_order(bags), {}
        copy._given_weights = None if self._given_weights is None else self._given_weights[rows]
        copy._groups, copy.classes_ = groups, np.arange(y.shape[1] if y.ndim == 2 else y.max() + 1)
        copy.pos_label_ = 1 if y.ndim == 1 and y.max() == 1 else None
        if self.class_weight == "balanced":
            weights = training_weights("balanced", copy.classes_, y, copy._given_weights)
        copy._fit_encoded(bags, y, weights, self._other_bags)
        return copy

    def _add_covariates(self, covariates: Floats) -> None:
        """Fit a logistic model to the covariates and the method's out-of-fold scores."""
        scores, head = self._out_of_fold_scores(), PenalisedHead()
        head.fit(scores.reshape(len(scores), -1), covariates, self._objective)
        self._covariate_head, self._sigmoids = head, AS_THEY_ARE

    @property
    def _adds_covariates(self) -> bool:
        return self._covariate_head is not None and not self._takes_covariates

    def _margins(self, bags: Bags) -> Floats:
        """Scores of prepared bags that are above zero for the positive class, or for each class."""
        if hasattr(self, "estimators_"):
            own = np.column_stack([member._margins(bags) for member in self.estimators_])
        else:
            own = np.asarray(self._score(bags), dtype=np.float64) - self.threshold_
        if not self._adds_covariates:
            return own
        return self._covariate_head.scores(own.reshape(len(own), -1), self._covariates(bags))

    def _instance_margins(self, bags: Bags) -> Floats:
        if hasattr(self, "estimators_"):
            return np.column_stack([member._instance_margins(bags) for member in self.estimators_])
        return super()._instance_margins(bags) - self.threshold_

    @property
    def _positive_is_first(self) -> bool:
        return bool(self.pos_label_ == self.classes_.tolist()[0])

    def decision_function(self, bags: Any) -> Floats:
        """Return a score for each bag, which is above zero if it speaks for `classes_[1]`.

        With several classes or labels, there is a column for each.
        """
        margins = self._margins(self._checked(bags))
        return -margins if self._positive_is_first else margins

    def predict(self, bags: Any) -> NDArray[Any]:
        """Return each bag's class or, with several labels, a row with a 0 or 1 for each label."""
        margins = self._margins(self._checked(bags))
        if self.multilabel_:
            return (margins > 0).astype(np.int64)
        if margins.ndim == 2:
            return self.classes_[margins.argmax(axis=1)]
        is_positive = margins > (self.decision_threshold_ or 0.0)
        return self.classes_[(is_positive != self._positive_is_first).astype(np.int64)]

    def predict_proba(self, bags: Any) -> Floats:
        """Return each bag's probability of each of `classes_`.

        The first call fits a sigmoid to out-of-fold scores, at the cost of up to five more fits.
        If a class has fewer than three bags or groups, none can be held out. The training scores
        are then used, and the probabilities are kept well away from 0 and 1.
        """
        margins = self._margins(self._checked(bags))
        slopes, intercepts = self._calibration().T
        logits = margins * slopes + intercepts
        if self.multilabel_:
            return expit(logits)
        if logits.ndim == 2:
            return softmax(log_expit(logits), axis=1)
        return expit(np.outer(logits, [1, -1] if self._positive_is_first else [-1, 1]))

    def _calibration(self) -> Floats:
        """A row with a sigmoid's slope and intercept for each column of the scores."""
        if self._sigmoids is None:
            self._sigmoids = self._as_fitted()._calibrate()
        return self._sigmoids

    def _precompute(self) -> None:
        super()._precompute()
        # A model that cannot be fitted to its inner folds has no probabilities, but still predicts.
        with suppress(ValueError):
            self._calibration()

    def _as_fitted(self) -> Self:
        """The model with the parameters that it was fitted with, whatever was set since."""
        model = object.__new__(type(self))
        model.__dict__ = vars(self) | self._parameters
        return model

    def _calibrate(self) -> Floats:
        if not hasattr(self, "_groups"):
            raise ValueError(
                "This model was saved without probabilities, because it is a part of another or "
                "could not be fitted to its inner folds. Fit it again to get them"
            )
        scores, objective = self._out_of_fold_scores().reshape(len(self._y), -1), self._objective
        # Without folds these are training scores, which separate a few patients' bags perfectly.
        # The sigmoid then counts the patients and not their bags, so as to stay modest.
        is_held_out = objective.folds or isinstance(self._groups, EarlierGroups)
        fit = partial(fit_sigmoid, groups=None if is_held_out else self._groups)
        return np.array([*map(fit, scores.T, objective.members.T, objective.costs.T)])

    def _out_of_fold_scores(self) -> Floats:
        """Each training bag's score from a fit without it or, if bags are too few, from this."""
        if not (folds := self._objective.folds):
            return self._margins(self._bags)
        order = np.argsort(np.concatenate([test for _, test in folds]))
        return np.concatenate(self._scores_by_fold(folds))[order]

    def _scores_by_fold(self, folds: Folds) -> list[Floats]:
        """For each fold, the scores of its test bags under a fit to its training bags."""
        return [
            self._fit_copy(self._bags[train], *self._targets(train), train)._margins(
                self._bags[test]
            )
            for train, test in folds
        ]

    def _targets(self, rows: Codes) -> tuple[Codes, Floats, Codes | None]:
        """The classes, weights and groups of some of the training bags."""
        groups = None if self._groups is None else self._groups[rows]
        return self._y[rows], self._weights[rows], groups

    def _for_label(self, label: Any, scores: Floats, bags: Bags, repeats: Any) -> Floats:
        index = None if label is None else class_index(self.classes_, label, "label")
        if len(self.classes_) == 2 and not self.multilabel_:
            return scores if label is None or label == self.pos_label_ else -scores
        if index is not None:
            return scores[..., index]
        predicted = np.repeat(self._margins(bags).argmax(axis=1), repeats)
        return scores[np.arange(len(scores)), ..., predicted]

    def __setstate__(self, state: dict[str, Any]) -> None:
        # Model files of formats 1 and 2 lack these attributes.
        earlier: dict[str, Any] = {
            "_given_weights": None,
            "_parameters": {},
            "_deals_by_hash": False,
        }
        super().__setstate__(earlier | state if "_y" in state else state)
        if state.get("_groups") is not None and not self._deals_by_hash:
            self._groups = state["_groups"].view(EarlierGroups)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "classes_")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_label = True
        return tags


def _cloned_parameters(parameters: dict[str, Any]) -> dict[str, Any]:
    """The parameters with copies of any estimators, which `set_params` would change in place."""
    kept = {name: value for name, value in parameters.items() if name not in ("source", "device")}
    nested = (name for name, value in kept.items() if isinstance(value, BaseEstimator))
    return kept | {name: clone(kept[name]) for name in nested}


class InstanceLearner(BagClassifier):
    """A classifier of instances. A bag scores as its best one, unless a subclass pools them."""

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


def best_threshold(scores: NDArray[Any], y: NDArray[Any], weights: NDArray[Any]) -> float:
    """Return the t for which "positive if score > t" has the best weighted accuracy.

    It lies midway between two scores. Among equally good ones, the widest gap wins.
    """
    values, ranks = np.unique(scores, return_inverse=True)
    if len(values) == 1:
        positives_lead = weights[y == 1].sum() > weights[y == 0].sum()
        return float(values[0] - max(1.0, abs(values[0])) if positives_lead else values[0])
    gain = np.cumsum(np.bincount(ranks, np.where(y == 1, -weights, weights)))[:-1]
    is_best = gain >= gain.max() - 1e-9 * weights.sum()
    cut = np.argmax(np.where(is_best, np.diff(values), -1.0))
    middle = (values[cut] + values[cut + 1]) / 2
    return float(middle if middle < values[cut + 1] else values[cut])


def fit_sigmoid(
    scores: NDArray[Any], y: NDArray[Any], weights: NDArray[Any], groups: NDArray[Any] | None = None
) -> tuple[Any, Any]:
    """Return the slope, above zero, and the intercept of Platt's sigmoid.

    Platt's smoothed targets keep the slope finite on separable scores and tiny classes. They count
    the bags of each class or, if `groups` are given, its groups.
    """
    from scipy.optimize import minimize

    units = np.arange(len(y)) if groups is None else groups
    n_positive, n_negative = (len(np.unique(units[side])) for side in (y != 0, y == 0))
    targets = np.where(y, (n_positive + 1) / (n_positive + 2), 1 / (n_negative + 2))
    centre, spread = scores.mean(), scores.std() if np.ptp(scores) else 1.0
    design = np.column_stack([(scores - centre) / spread, np.ones(len(y))])
    shares = weights / weights.sum()

    def loss(line: NDArray[Any]) -> tuple[float, NDArray[Any]]:
        logits = design @ line
        value = shares @ (np.logaddexp(0, logits) - targets * logits)
        return value, (shares * (expit(logits) - targets)) @ design

    bounds = [(_MIN_SLOPE, None), (None, None)]
    slope, intercept = minimize(loss, [1.0, 0.0], jac=True, bounds=bounds, tol=1e-12).x
    return slope / spread, intercept - slope * centre / spread
