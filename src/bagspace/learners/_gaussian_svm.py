"""The RBF SVM of `MILDBag`, alone and under self-training."""

import math
from typing import Any

import numpy as np
from numba import njit
from scipy.special import expit
from sklearn.semi_supervised import SelfTrainingClassifier
from sklearn.svm import SVC
from sklearn.utils.validation import check_is_fitted, validate_data

from bagspace.learners._arrays import Floats
from bagspace.learners.parts import Borrowed, part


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

    def predict_proba(self, X: Any) -> Floats:
        """Self-training asks for this; a squashed margin serves, and needs no inner folds."""
        return expit(np.outer(self.decision_function(X), [-1, 1]))


@part("self-training")
class SelfTraining(Borrowed, SelfTrainingClassifier):
    _stored = (
        *("estimator", "threshold", "estimator_", "n_features_in_", "classes_"),
        *("n_iter_", "termination_condition_"),
    )


@njit(cache=True, nogil=True)
def _expand(rows: Floats, support: Floats, coefficients: Floats, gamma: float) -> Floats:
    """Σ coefficient · exp(−gamma ‖row − support vector‖²), rounded as LibSVM rounds it."""
    sums = np.zeros(len(rows))
    for i in range(len(rows)):
        for j in range(len(support)):
            gap = rows[i] - support[j]
            sums[i] += coefficients[j] * math.exp(-gamma * np.dot(gap, gap))
    return sums
