"""MILD at the level of bags."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numba import njit
from sklearn.base import clone
from sklearn.svm import SVC
from sklearn.utils.validation import check_is_fitted, validate_data

from bagspace.bags import Bags
from bagspace.learners.base.co_training import SemiSupervised, co_train
from bagspace.learners.base.heads import Head
from bagspace.learners.base.parts import Borrowed, part
from bagspace.learners.disambiguation import MILDClassifier
from bagspace.learners.mild_instance import MILDInstance
from bagspace.learners.solvers.arrays import Codes, Floats


@part("gaussian svm")
class GaussianSVM(Borrowed, SVC):
    """`SVC` on two classes, which scores from its public attributes so that they suffice."""

    _stored = (
        *("C", "gamma", "class_weight", "n_features_in_", "classes_"),
        *("support_", "support_vectors_", "dual_coef_", "intercept_"),
    )

    def decision_function(self, X: Any) -> Floats:
        check_is_fitted(self)
        rows = validate_data(self, X, reset=False, dtype=np.float64, order="C")
        gamma = 1 / self.n_features_in_ if self.gamma == "auto" else float(self.gamma)
        return _expand(rows, self.support_vectors_, self.dual_coef_[0], gamma) + self.intercept_

    def predict(self, X: Any) -> Any:
        return self.classes_[(self.decision_function(X) >= 0).astype(np.int64)]


@part("self-training")
class SelfTraining:
    """What earlier model files hold around the SVM of a fit with unlabelled bags."""

    estimator_: GaussianSVM


@njit(cache=True, nogil=True)
def _expand(rows: Floats, support: Floats, coefficients: Floats, gamma: float) -> Floats:
    """Σ coefficient · exp(−gamma ‖row − support vector‖²), rounded as LibSVM rounds it."""
    sums = np.zeros(len(rows))
    for i in range(len(rows)):
        for j in range(len(support)):
            gap = rows[i] - support[j]
            sums[i] += coefficients[j] * math.exp(-gamma * np.dot(gap, gap))
    return sums


@dataclass(eq=False, repr=False, kw_only=True)
class MILDBag(SemiSupervised, MILDClassifier):
    """MILD for bags: classify a bag by its distances to one chosen instance of each positive bag.

    :class:`MILDDisambiguation` chooses those instances, as Li and Yeung (2010) describe. The
    distances are standardised, and an RBF SVM is fitted to them. This classifier, and the way that
    it learns from unlabelled bags, are our reading of that paper and may differ from the authors'.

    Parameters
    ----------
    C : float, default=10.0
        The SVM's cost of errors.
    gamma : float, optional
        The coefficient of the SVM's kernel. The default is 1 divided by the number of chosen
        instances.
    semi_supervised : estimator, optional
        An estimator of :mod:`sklearn.semi_supervised`, which replaces the SVM if ``fit`` is given
        ``unlabelled`` bags. By default, such bags are labelled as in :class:`MILDCoTraining`, and
        the SVM then learns from them too.
    {criterion, scale, pos_label, class_weight, n_jobs, source, device, use_covariates}

    Attributes
    ----------
    disambiguation_ : MILDDisambiguation
        The fitted first step, which holds the chosen instances.
    classifier_ : estimator
        The fitted SVM, or the fitted `semi_supervised` estimator.
    {estimators_}

    Examples
    --------
    >>> bags = [[[0.0], [5.0]], [[5.1], [1.0]], [[0.0], [1.0]], [[0.5]]]
    >>> model = MILDBag().fit(bags, [1, 1, 0, 0], unlabelled=[[[4.8]], [[0.2]]])
    >>> model.predict([[[0.3], [4.9]], [[0.3]]]).tolist()
    [1, 0]
    """

    semi_supervised: Any = None

    def _fit(self, bags: Bags, y: Codes, weights: Floats, unlabelled: Bags | None = None) -> None:
        if unlabelled is not None and self.semi_supervised is None:
            bags, y, weights = co_train(two_views(self), bags, y, weights, unlabelled)
        vectors = self._start().fit_transform(bags, y)
        if unlabelled is None or self.semi_supervised is None:
            self.classifier_ = GaussianSVM(C=self.C, gamma=self.gamma or "auto")
        else:
            self.classifier_ = self._given_estimator()
            vectors = np.vstack([vectors, self.disambiguation_.transform(unlabelled)])
            y, weights = np.append(y, np.full(len(unlabelled), -1)), np.ones(len(vectors))
        self._head = Head(self.classifier_, vectors, y, weights)

    def _given_estimator(self) -> Any:
        if self._is_weighted:
            raise ValueError(
                "Bags cannot be weighted together with semi_supervised. Give class weights to that "
                "estimator itself"
            )
        estimator = clone(self.semi_supervised)
        # Any other classifier would learn the unlabelled bags as a class of their own.
        if not any("semi_supervised" in base.__module__ for base in type(estimator).__mro__):
            raise ValueError(
                "semi_supervised must be an estimator of sklearn.semi_supervised, not "
                + type(estimator).__name__
            )
        return estimator

    def _score(self, bags: Bags) -> Floats:
        return self._head.scores(self.disambiguation_.transform(bags))

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        if isinstance(earlier := state.get("classifier_"), SelfTraining):
            self.classifier_ = self._head.classifier = earlier.estimator_


def two_views(model: MILDClassifier) -> list[MILDClassifier]:
    """Return MILD's two classifiers with a model's parameters, for bags that it has scaled."""
    names = ("C", "gamma", "criterion", "n_jobs", "source", "device")
    shared = {name: getattr(model, name) for name in names}
    return [view(scale=None, use_covariates=False, **shared) for view in (MILDInstance, MILDBag)]
