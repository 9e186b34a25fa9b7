"""From a fitted model to scores, and from scores to metrics."""

import warnings
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.metrics import average_precision_score, balanced_accuracy_score, roc_auc_score

Metrics = dict[str, float]


def bag_scores(
    model: Any, bags: Any, classes: NDArray[Any], seen: NDArray[Any], *, probabilities: bool = False
) -> NDArray[Any]:
    """Continuous scores: toward `classes[1]` for two classes, else a column per class.

    `seen` are the classes in the training bags, in case the model does not say. With
    `probabilities`, the scores are those of `predict_proba` even where there are margins.
    """
    if hasattr(model, "decision_function") and not probabilities:
        scores = model.decision_function(bags)
    elif hasattr(model, "predict_proba"):
        scores = model.predict_proba(bags)
    else:
        raise ValueError(f"{type(model).__name__} has no decision_function or predict_proba")
    scores = np.asarray(scores, dtype=np.float64)
    if len(seen) < len(classes):
        missing = np.setdiff1d(classes, seen).tolist()
        raise ValueError(f"The training bags have none of class {missing[0]!r}")
    if scores.shape == (len(bags), 1):
        scores = scores[:, 0]
    order = np.argsort(np.asarray(getattr(model, "classes_", seen)))
    if scores.shape == (len(bags), len(classes)):
        scores = scores[:, order[1]] if len(classes) == 2 else scores[:, order]
    elif scores.shape == (len(bags),) and len(classes) == 2:
        scores = scores if order[1] == 1 else -scores
    else:
        raise ValueError(
            f"Got scores of shape {scores.shape} for {len(bags)} bags and {len(classes)} classes"
        )
    if not np.isfinite(scores).all():
        raise ValueError("The method gave a score that is NaN or infinite")
    return scores


def class_codes(labels: Any, classes: NDArray[Any]) -> NDArray[np.int64]:
    """Each label's index in `classes`."""
    index = {label: code for code, label in enumerate(classes.tolist())}
    try:
        return np.array([index[label] for label in np.asarray(labels).tolist()], dtype=np.int64)
    except (KeyError, TypeError) as error:
        raise ValueError(f"Predicted {error}, which is none of {list(index)}") from None


def metrics(
    truth: NDArray[np.int64],
    scores: NDArray[np.float64],
    predicted: NDArray[np.int64] | None,
    *,
    has_positive: bool = True,
) -> Metrics:
    """The metrics that these test bags define, from class codes.

    Ranking metrics need every class. They are macro averages of one class against the rest,
    unless there are two classes and the second is known to be the positive one.
    """
    result = {}
    columns = np.column_stack([-scores, scores]) if scores.ndim == 1 else scores
    n_classes = columns.shape[1]
    if len(np.unique(truth)) == n_classes:
        codes = [1] if n_classes == 2 and has_positive else range(n_classes)
        for name, metric in ("auc", roc_auc_score), ("average_precision", average_precision_score):
            result[name] = float(np.mean([metric(truth == c, columns[:, c]) for c in codes]))
    if predicted is not None:
        result["accuracy"] = float(np.mean(truth == predicted))
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", UserWarning)  # A class may be absent from a fold.
            result["balanced_accuracy"] = float(balanced_accuracy_score(truth, predicted))
    return result
