"""SimpleMIL: ordinary supervised learning on instances that inherit their bag's label."""

from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np
from scipy.special import logit
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.utils.validation import has_fit_parameter

from bagspace.bags import Bags
from bagspace.bags.segments import bag_max, mean_log_odds, noisy_or_log_odds
from bagspace.learners.base.classifier import InstanceLearner
from bagspace.learners.base.parts import Borrowed, part
from bagspace.learners.solvers.arrays import Codes, Floats
from bagspace.utils.validation import check_choice

_POOLINGS = {"max": bag_max, "mean": mean_log_odds, "noisy_or": noisy_or_log_odds}
# A tree's probabilities of 0 and 1 must give finite log-odds.
_LEAST_PROBABILITY = 1e-12
# Up to this width Newton's few steps cost less than the hundreds of L-BFGS.
_NEWTON_FEATURES = 300


@part("instance logistic")
class InstanceLogistic(Borrowed, LogisticRegression):
    _stored = ("solver", "max_iter", "n_features_in_", "classes_", "coef_", "intercept_", "n_iter_")


@dataclass(eq=False, repr=False)
class SimpleMIL(InstanceLearner):
    """Give each instance the label of its bag, and fit an ordinary classifier to the instances.

    A bag's score combines the predicted probabilities of its instances. The threshold between the
    classes is the one that is most accurate on the training bags.

    Parameters
    ----------
    classifier : scikit-learn classifier, optional
        The classifier of instances. The default is logistic regression with C = 1. Its
        ``decision_function`` is read as log-odds. If it has none, its ``predict_proba`` is used.
    combine : {"max", "mean", "noisy_or"}, default="max"
        How the instances' probabilities give that of the bag. "noisy_or" is the probability that at
        least one instance is positive. "mean" suits bags in which many instances carry the label.
    {scale, pos_label}
    class_weight : "balanced" or dict, optional
        The weight of each class's bags in the choice of the threshold. Their instances have the
        same weight in the fit, if the classifier takes a ``sample_weight``.
    {use_covariates}

    Attributes
    ----------
    classifier_ : estimator
        The fitted copy of the classifier. Its class 1 is the positive one.
    {estimators_}

    Examples
    --------
    >>> model = SimpleMIL().fit([[[0], [9]], [[8], [1]], [[0], [1]], [[2], [1]]], [1, 1, 0, 0])
    >>> model.predict([[[1], [7]], [[1], [2]]]).tolist()
    [1, 0]
    """

    _has_natural_zero = False

    classifier: Any = None
    _: KW_ONLY
    combine: str = "max"

    def _fit(self, bags: Bags, y: Codes, weights: Floats) -> None:
        check_choice("combine", self.combine, _POOLINGS)
        classifier, options = self._new_classifier(bags), {}
        if self._is_weighted and has_fit_parameter(classifier, "sample_weight"):
            options["sample_weight"] = np.repeat(weights, bags.sizes)
        self.classifier_ = classifier.fit(bags.instances, np.repeat(y, bags.sizes), **options)
        if not hasattr(self.classifier_, "coef_") or hasattr(self.classifier_, "support_vectors_"):
            self._keeps_instances = True  # Such as support vectors or neighbours.

    def _new_classifier(self, bags: Bags) -> Any:
        if self.classifier is None:
            is_narrow = bags.n_features <= min(_NEWTON_FEATURES, bags.n_instances)
            solver = "newton-cholesky" if is_narrow else "lbfgs"
            return InstanceLogistic(solver=solver, max_iter=5000)
        if not any(hasattr(self.classifier, m) for m in ("decision_function", "predict_proba")):
            raise ValueError(
                "classifier must be a scikit-learn classifier with decision_function or "
                f"predict_proba, not {self.classifier!r}"
            )
        return clone(self.classifier)

    def _score_instances(self, bags: Bags) -> Floats:
        if hasattr(self.classifier_, "decision_function"):
            return self.classifier_.decision_function(bags.instances).astype(np.float64)
        positive = self.classifier_.predict_proba(bags.instances)[:, 1].astype(np.float64)
        return logit(np.clip(positive, _LEAST_PROBABILITY, 1 - _LEAST_PROBABILITY))

    def _score(self, bags: Bags) -> Floats:
        return _POOLINGS[self.combine](self._score_instances(bags), bags.offsets)
