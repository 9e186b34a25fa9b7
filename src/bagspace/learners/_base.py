"""What every learner does the same way."""

from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, log_expit, softmax
from sklearn.base import ClassifierMixin
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from bagspace.bags import Bags, as_bags
from bagspace.bags.segments import bag_max
from bagspace.distances.catalog import UNSCALED_METRICS
from bagspace.distances.source import DistanceSource
from bagspace.learners._arrays import Codes, Floats
from bagspace.learners._calibration import best_threshold, fit_sigmoid, inner_folds
from bagspace.learners._checks import TakesBags, check_choice, match_storage
from bagspace.learners._docstrings import with_shared_entries
from bagspace.learners.bag_scaler import BagScaler
from bagspace.tasks.labels import (
    bag_weights,
    class_index,
    encode_labels,
    one_per_bag,
    positive_index,
)


@dataclass(eq=False, repr=False, kw_only=True)
class BagEstimator(TakesBags):
    """Checks and scales bags, heeding any `metric`, `measure` and `source` of a subclass."""

    scale: str | None = "standard"

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        if cls.__doc__ and cls.__module__.startswith("bagspace."):
            cls.__doc__ = with_shared_entries(cls.__doc__)

    def _learn_input(self, bags: Any) -> Bags:
        """Forget any earlier fit, learn the columns and their scaling, and apply it."""
        for name in [name for name in vars(self) if name.endswith("_") and name[0] != "_"]:
            delattr(self, name)
        check_choice("scale", self.scale, ("standard", None))
        bags = as_bags(bags, objects=self._has_own_distance())
        self._record_features(bags)
        self._is_sparse = bags.is_sparse
        unscaled = self._has_own_distance() or getattr(self, "metric", None) in UNSCALED_METRICS
        self.scaler_ = None if unscaled or self.scale is None else BagScaler().fit(bags)
        return self._prepare(bags)

    def _prepare(self, bags: Any) -> Bags:
        """Check bags and bring them into the space of the training bags."""
        if not self.n_features_in_:
            objects = bags if isinstance(bags, Bags) else Bags(bags, vectors=False)
            return as_bags(objects, objects=True)
        bags = match_storage(self._align_features(as_bags(bags)), self._is_sparse)
        return bags if self.scaler_ is None else self.scaler_.transform(bags)

    def _has_own_distance(self) -> bool:
        is_named = isinstance(getattr(self, "measure", ""), str)
        return callable(getattr(self, "metric", None)) or not is_named

    def _distance_source(self) -> DistanceSource:
        return getattr(self, "source", None) or DistanceSource()

    def __getstate__(self) -> dict[str, Any]:
        # A source names a folder on this machine, and changes no result.
        state = dict(super().__getstate__())
        return state | {"source": None} if "source" in state else state


@dataclass(eq=False, repr=False, kw_only=True)
class BagClassifier(ClassifierMixin, BagEstimator):
    """The base of all learners. A subclass solves one clean two-class problem.

    As a dataclass, it adds its own parameters to `scale`, `pos_label` and `class_weight`. It has:

    `_fit(bags, y, weights)`
        Check the parameters (see `_checks`) and set fitted attributes. `bags` is a valid, scaled
        `Bags`: dense or CSR, float32 or float64, read-only. `y` is 1 for a bag that holds the
        concept and otherwise 0, and both occur. `weights` has each bag's class weight.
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
    """

    needs_pos_label: ClassVar[bool] = True
    _has_natural_zero: ClassVar[bool] = True
    _is_multiclass: ClassVar[bool] = False

    pos_label: Any = None
    class_weight: Any = None

    def _fit(self, bags: Bags, y: Codes, weights: Floats) -> None:
        raise NotImplementedError

    def _score(self, bags: Bags) -> Floats:
        raise NotImplementedError

    def _training_scores(self, bags: Bags) -> Floats:
        return self._score(bags)

    def fit(self, bags: Any, y: Any, groups: Any = None) -> Self:
        """Learn from bags and a label for each.

        Parameters
        ----------
        bags : Bags or list of 2-D arrays or sparse matrices
        y : array of shape (n_bags,)
        groups : array of shape (n_bags,), optional
            Bags of one group, such as a patient, stay together in any inner split.
        """
        return self._fit_input(bags, y, groups)

    def _fit_input(self, bags: Any, y: Any, groups: Any, **other_bags: Any) -> Self:
        """Do `fit`. Other bags are checked, scaled and passed to `_fit` under their keyword."""
        bags = self._learn_input(bags)
        classes, codes = encode_labels(y, bags.ids)
        positive = positive_index(self, classes)
        weights = bag_weights(self.class_weight, classes, codes)
        if groups is not None:
            names = one_per_bag(groups, bags.ids, "group").astype(str)
            groups = np.unique(names, return_inverse=True)[1]
        self._groups = groups
        others = {name: self._prepare(other) for name, other in other_bags.items()}
        self._fit_codes(bags, 1 - codes if positive == 0 else codes, weights, others)
        self.classes_ = classes
        self.pos_label_ = None if positive is None else classes.tolist()[positive]
        return self

    def _fit_codes(self, bags: Bags, y: Codes, weights: Floats, others: dict[str, Bags]) -> None:
        # Kept so that `predict_proba` can calibrate when it is first called.
        self._bags, self._y, self._weights, self._other_bags = bags, y, weights, others
        self._sigmoids: Floats | None = None
        self.threshold_ = 0.0
        if y.max() > 1 and not self._is_multiclass:
            targets = ((y == code).astype(np.int64) for code in range(y.max() + 1))
            self.estimators_ = [self._fit_copy(bags, t, weights, self._groups) for t in targets]
            return
        self._fit(bags, y, weights, **others)
        if not self._has_natural_zero:
            self.threshold_ = best_threshold(self._training_scores(bags), y, weights)

    def _fit_copy(self, bags: Bags, y: Codes, weights: Floats, groups: Codes | None) -> Self:
        """Fit the same method to bags that are scaled and labels that are encoded already."""
        copy = type(self)(**self.get_params(deep=False))
        copy.scale, copy.pos_label = None, None  # A subclass's constructor may not take these.
        copy._learn_input(bags)
        copy._groups, copy.classes_ = groups, np.arange(y.max() + 1)
        copy.pos_label_ = 1 if y.max() == 1 else None
        if self.class_weight == "balanced":
            weights = bag_weights("balanced", copy.classes_, y)
        copy._fit_codes(bags, y, weights, self._other_bags)
        return copy

    def _margins(self, bags: Bags) -> Floats:
        """Scores of prepared bags that are above zero for the positive class, or for each class."""
        if hasattr(self, "estimators_"):
            return np.column_stack([member._margins(bags) for member in self.estimators_])
        return np.asarray(self._score(bags), dtype=np.float64) - self.threshold_

    def _instance_margins(self, bags: Bags) -> Floats:
        if hasattr(self, "estimators_"):
            return np.column_stack([member._instance_margins(bags) for member in self.estimators_])
        scores = self._score_instances(bags)
        return np.asarray(scores, dtype=np.float64) - self.threshold_

    def _checked(self, bags: Any) -> Bags:
        check_is_fitted(self)
        return self._prepare(bags)

    @property
    def _positive_is_first(self) -> bool:
        return bool(self.pos_label_ == self.classes_.tolist()[0])

    def decision_function(self, bags: Any) -> Floats:
        """Return a score per bag, above zero for `classes_[1]`; of several, a column per class."""
        margins = self._margins(self._checked(bags))
        return -margins if self._positive_is_first else margins

    def predict(self, bags: Any) -> NDArray[Any]:
        """Return a label for each bag."""
        margins = self._margins(self._checked(bags))
        if margins.ndim == 2:
            return self.classes_[margins.argmax(axis=1)]
        return self.classes_[((margins > 0) != self._positive_is_first).astype(np.int64)]

    def predict_proba(self, bags: Any) -> Floats:
        """Return each bag's probability of each of `classes_`.

        The first call fits a sigmoid to out-of-fold scores, at the cost of up to five more fits.
        Where a class has under three bags or groups, the training scores stand in for them.
        """
        margins = self._margins(self._checked(bags))
        if self._sigmoids is None:
            self._sigmoids = self._calibrate()
        logits = margins * self._sigmoids[:, 0] + self._sigmoids[:, 1]
        if logits.ndim == 2:
            return softmax(log_expit(logits), axis=1)
        return expit(np.outer(logits, [1, -1] if self._positive_is_first else [-1, 1]))

    def _calibrate(self) -> Floats:
        y = self._y
        if folds := inner_folds(y, self._groups):
            order = np.argsort(np.concatenate([test for _, test in folds]))
            scores = np.concatenate(self._held_out_margins(folds))[order]
        else:
            scores = self._margins(self._bags)
        if scores.ndim == 1:
            return np.array([fit_sigmoid(scores, y, self._weights)])
        return np.array([fit_sigmoid(s, y == k, self._weights) for k, s in enumerate(scores.T)])

    def _held_out_margins(self, folds: list[tuple[Codes, Codes]]) -> list[Floats]:
        return [
            self._fit_copy(self._bags[train], *self._targets(train))._margins(self._bags[test])
            for train, test in folds
        ]

    def _targets(self, rows: Codes) -> tuple[Codes, Floats, Codes | None]:
        """The classes, weights and groups of some of the training bags."""
        groups = None if self._groups is None else self._groups[rows]
        return self._y[rows], self._weights[rows], groups

    def _can_score_instances(self) -> bool:
        return hasattr(self, "_score_instances")

    @available_if(lambda self: self._can_score_instances())
    def instance_scores(self, bags: Any, *, label: Any = None) -> list[Floats]:
        """Return an array per bag with a score for each of its instances, in row order.

        A higher score speaks for `label`: by default the positive class or, among several
        classes, the one predicted for the bag.
        """
        bags = self._checked(bags)
        return bags.split(self._towards(label, self._instance_margins(bags), bags, bags.sizes))

    def _towards(self, label: Any, scores: Floats, bags: Bags, repeats: Any) -> Floats:
        """Orient scores, of which each bag has `repeats` rows, so that they speak for `label`."""
        index = None if label is None else class_index(self.classes_, label, "label")
        if len(self.classes_) == 2:
            return scores if label is None or label == self.pos_label_ else -scores
        if index is not None:
            return scores[..., index]
        predicted = np.repeat(self._margins(bags).argmax(axis=1), repeats)
        return scores[np.arange(len(scores)), ..., predicted]

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "classes_")


class SymmetricClassifier(BagClassifier):
    """A learner in which no class is special, so that it takes any number of them at once."""

    needs_pos_label = False
    _is_multiclass = True


class InstanceLearner(BagClassifier):
    """A bag scores as its best instance, unless a subclass pools in another way."""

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
