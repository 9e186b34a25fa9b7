"""The classifiers that end a learner which turns each bag into a vector."""

from collections.abc import Callable
from numbers import Integral
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn import config_context
from sklearn.base import BaseEstimator, ClassifierMixin, clone, is_regressor
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, has_fit_parameter, validate_data

from bagspace.bags.scaling import learn_scaling
from bagspace.learners.base.inner_folds import inner_folds
from bagspace.learners.base.parts import final_estimator, part
from bagspace.learners.solvers.arrays import Floats
from bagspace.learners.solvers.hinge import fit_hinge
from bagspace.learners.solvers.logistic import fit_logistic
from bagspace.utils.validation import check_choice, check_positive

_NAMES = (None, "svm", "logistic", "sparse")
# Up to so many rows or columns, scikit-learn's logistic regression takes no time.
_SMALL = 300


def class_signs(y: NDArray[Any]) -> list[Floats]:
    """Return ±1 targets: for class 1 of two, or for each of several against the rest."""
    positives = [1] if y.max() == 1 else range(y.max() + 1)
    return [np.where(y == code, 1.0, -1.0) for code in positives]


class LinearClassifier(ClassifierMixin, BaseEstimator):
    """A linear classifier of vectors, which fits each class against the rest.

    A subclass gives `_solve(rows, signs, costs)`, which returns the weights and the bias.
    """

    _solve: Callable[[Floats, Floats, Floats], tuple[Floats, float]]

    def __init__(self, C: float = 1.0) -> None:
        self.C = C

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Learn from a dense matrix with a row per sample. A weight multiplies a row's loss."""
        check_positive("C", self.C)
        X, y = validate_data(self, X, y, dtype=np.float64)
        check_classification_targets(y)
        weights = np.ones(len(y)) if sample_weight is None else np.asarray(sample_weight, float)
        if weights.shape != y.shape or not (np.isfinite(weights) & (weights >= 0)).all():
            raise ValueError("sample_weight must hold a number of at least 0 for each row")
        if not weights.any():
            raise ValueError("Every sample weight is zero")
        if not weights.all():
            X, y, weights = X[weights > 0], y[weights > 0], weights[weights > 0]
        self.classes_, codes = np.unique(y, return_inverse=True)
        if len(self.classes_) < 2:
            raise ValueError("All rows are of one class; a classifier needs two")
        solutions = [self._solve(X, signs, self.C * weights) for signs in class_signs(codes)]
        self.coef_, self.intercept_ = map(np.array, zip(*solutions, strict=True))
        return self

    def decision_function(self, X: Any) -> Floats:
        """Return a score per row, above zero for `classes_[1]`; of several, a column per class."""
        check_is_fitted(self)
        scores = validate_data(self, X, reset=False) @ self.coef_.T + self.intercept_
        return scores[:, 0] if len(self.classes_) == 2 else scores

    def predict(self, X: Any) -> NDArray[Any]:
        """Return a label for each row."""
        scores = self.decision_function(X)
        return self.classes_[(scores > 0).astype(int) if scores.ndim == 1 else scores.argmax(1)]


@part("hinge classifier")
class HingeClassifier(LinearClassifier):
    """The model of `SVC(kernel="linear")`."""

    _solve = staticmethod(fit_hinge)


@part("logistic classifier")
class LogisticClassifier(LinearClassifier):
    """The model of `LogisticRegression`, at its optimum."""

    @staticmethod
    def _solve(rows: Floats, signs: Floats, costs: Floats) -> tuple[Floats, float]:
        from sklearn.linear_model import LogisticRegression

        if min(rows.shape) > _SMALL:
            return fit_logistic(rows, signs, costs)
        # On nearly collinear columns L-BFGS stops short, and a Hessian is slow to form.
        model = LogisticRegression(solver="newton-cg", tol=1e-10, max_iter=1000)
        model.fit(rows, signs, sample_weight=costs)
        return model.coef_[0], float(model.intercept_[0])


def make_classifier(classifier: Any, C: float) -> Any:
    """Return an unfitted classifier, given its name or one to copy."""
    if isinstance(classifier, type) or not hasattr(classifier, "fit"):
        check_choice("classifier, unless it is a scikit-learn classifier,", classifier, _NAMES)
        if classifier == "sparse":
            from bagspace.learners.one_norm_svm import OneNormSVM  # It imports this module.

            return OneNormSVM(C)
        return LogisticClassifier(C) if classifier == "logistic" else HingeClassifier(C)
    if hasattr(classifier, "__sklearn_tags__") and is_regressor(classifier):
        raise ValueError(
            f"{type(classifier).__name__} is a regressor; use MInDRegressor, or put it in a "
            "pipeline after BagDissimilarity"
        )
    return clone(classifier)


def is_linear(classifier: Any) -> bool:
    """Whether a classifier's scores will be `X @ coef_.T + intercept_`."""
    if classifier is None or isinstance(classifier, str | LinearClassifier):
        return True
    return any(base.__name__ == "LinearClassifierMixin" for base in type(classifier).__mro__)


@part("head")
class Head:
    """Standardises columns and fits a classifier to them. `vectors` is overwritten."""

    def __init__(
        self, classifier: Any, vectors: Floats, y: Any, weights: Floats, groups: Any = None
    ) -> None:
        self.mean, self.scale = learn_scaling(vectors)
        vectors -= self.mean
        vectors /= self.scale
        if groups is not None:
            _keep_groups_whole(classifier, y, groups)
        options = _weight_argument(classifier, weights)
        # Under routing, a pipeline would refuse weights that name their step.
        with config_context(enable_metadata_routing=False if options else None):
            classifier.fit(vectors, y, **options)
        self.classifier, self.n_classes = classifier, int(y.max()) + 1

    def scores(self, vectors: Floats) -> Floats:
        """Return a score per row, above zero for class 1; of several, a column per class."""
        standard = (vectors - self.mean) / self.scale
        if hasattr(self.classifier, "decision_function"):
            if self.n_classes > 2:
                _score_by_class(self.classifier)
            scores = self.classifier.decision_function(standard)
        else:
            if hasattr(self.classifier, "predict_proba"):
                scores = self.classifier.predict_proba(standard)
            else:
                scores = np.eye(self.n_classes)[self.classifier.predict(standard)]
            scores = scores[:, 1] - scores[:, 0] if self.n_classes == 2 else scores
        shape = (len(vectors),) if self.n_classes == 2 else (len(vectors), self.n_classes)
        if scores.shape != shape or not np.isfinite(scores).all():
            name = type(self.classifier).__name__
            raise ValueError(f"{name} did not give a finite score for each bag and class")
        return scores

    def slopes(self) -> tuple[Floats, Any]:
        """Return the v and b of a linear classifier's scores, `(vectors - mean) @ v + b`."""
        slopes = (np.atleast_2d(self.classifier.coef_) / self.scale).T
        biases = np.broadcast_to(self.classifier.intercept_, slopes.shape[1])
        return (slopes[:, 0], float(biases[0])) if self.n_classes == 2 else (slopes, biases.copy())


@part("label heads")
class LabelHeads:
    """A `Head` for each of several labels, on the same vectors."""

    def __init__(self, heads: list[Head]) -> None:
        self.heads, self.mean = heads, heads[0].mean
        self.classifier = [head.classifier for head in heads]

    def scores(self, vectors: Floats) -> Floats:
        return np.column_stack([head.scores(vectors) for head in self.heads])

    def slopes(self) -> tuple[Floats, Floats]:
        slopes, biases = zip(*(head.slopes() for head in self.heads), strict=True)
        return np.column_stack(slopes), np.array(biases)


def fit_head(
    classifier: Any, vectors: Floats, y: Any, weights: Floats, groups: Any = None
) -> Head | LabelHeads:
    """Fit a `Head` or, if `y` and `weights` have a column per label, one for each.

    `vectors` may be overwritten.
    """
    if y.ndim == 1:
        return Head(classifier, vectors, y, weights, groups)
    pairs = zip(y.T, weights.T, strict=True)
    return LabelHeads([Head(clone(classifier), vectors.copy(), *pair, groups) for pair in pairs])


def _score_by_class(classifier: Any) -> None:
    """Make an SVM score each class, not each pair. With three classes the shapes are the same."""
    model = final_estimator(classifier)
    if getattr(model, "decision_function_shape", None) == "ovo":
        model.decision_function_shape = "ovr"


def _weight_argument(classifier: Any, weights: Floats) -> dict[str, Floats]:
    if (weights == 1).all():
        return {}
    if hasattr(classifier, "steps"):
        name, last = classifier.steps[-1]
        return {f"{name}__{key}": value for key, value in _weight_argument(last, weights).items()}
    if all(hasattr(classifier, name) for name in ("cv", "refit", "estimator")):
        return _weight_argument(classifier.estimator, weights)
    if not has_fit_parameter(classifier, "sample_weight"):
        name = type(classifier).__name__
        raise ValueError(f"Weights need a classifier that takes sample_weight, unlike {name}")
    return {"sample_weight": weights}


def _keep_groups_whole(classifier: Any, y: NDArray[Any], groups: NDArray[Any]) -> None:
    """Give a classifier that tunes itself folds that respect the groups."""
    from sklearn.model_selection import check_cv

    for name, cv in classifier.get_params().items():
        if name.rpartition("__")[2] != "cv":
            continue
        if "Group" in type(cv).__name__:
            classifier.set_params(**{name: list(cv.split(y, y, groups))})
        elif cv is None or isinstance(cv, Integral) or hasattr(cv, "n_splits"):
            if not (folds := inner_folds(y, groups, check_cv(cv).n_splits)):
                raise ValueError("A class has too few groups for the classifier's own folds")
            classifier.set_params(**{name: folds})
