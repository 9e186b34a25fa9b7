"""What a model says of each bag, and whether the bag was among its training bags."""

import pickle
import warnings
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import is_regressor

from bagspace.bags import Bags, as_bags
from bagspace.io.errors import listed
from bagspace.learners.base.baseline_hazard import baseline_hazard_of
from bagspace.learners.base.estimator import BagEstimator
from bagspace.learners.base.parts import final_estimator
from bagspace.learners.base.training_set import Far
from bagspace.learners.base.validation import align_features
from bagspace.tasks.catalog import CLASSIFICATION, MULTILABEL, REGRESSION, SURVIVAL, Task
from bagspace.tasks.multilabel import join_labels
from bagspace.utils.messages import option

Progress = Callable[[int, int], None]

# Enough for full speed, and few enough that memory does not grow with the file.
_INSTANCES_AT_ONCE = 10_000


def predict_bags(
    model: Any,
    bags: Any,
    *,
    probabilities: bool = False,
    level: float = 0.9,
    times: Any = None,
    progress: Progress | None = None,
) -> pd.DataFrame:
    """Return a table of a model's predictions, as `bagspace predict` writes it.

    Parameters
    ----------
    model : fitted model of bags
        A learner, or a pipeline or search that ends in one.
    bags : Bags or list of 2-D arrays
        The bags to predict.
    probabilities : bool, default=False
        Whether to add a column `probability_<class>` for each class or label.
    level : float, default=0.9
        For regression, the share of true values that the intervals should cover.
    times : sequence of numbers, optional
        For survival, adds a column `survival_<time>` with the probability of no event by each of
        these times.
    progress : callable, optional
        Called as `progress(done, total)` while the work goes on.

    Returns
    -------
    DataFrame
        A row per bag. The first column, `bag`, is its id. The next ones depend on the task:

        - A classifier gives `label` and `score`. With two classes, the score is higher for the
          positive one, whichever way the labels sort. That class is predicted above 0, or above the
          model's `decision_threshold_`. With more classes, the score is the predicted one's.
        - If a bag can have several labels, `label` joins the predicted ones with ";", and each
          label has a column `score_<label>`.
        - A regressor gives `predicted`, an interval from `lower` to `upper`, and `far`, which is 1
          for a bag that is unlike every training bag.
        - A survival model gives `risk`, and `risk_group`, which is "high" above the model's
          `risk_cutoff_` and otherwise "low".

        The last column, `in_training`, is 1 for a bag with the same instances as a training bag.
        Its prediction says nothing of how good the model is. It is None if the model cannot tell.

    Examples
    --------
    >>> from bagspace import MInD
    >>> bags, y = [[[0], [9]], [[1], [8]], [[0]], [[1]]], ["active"] * 2 + ["inactive"] * 2
    >>> table = predict_bags(MInD(pos_label="active").fit(bags, y), [[[1], [9]], [[0]]])
    >>> table["label"].tolist(), (table["score"] > 0).tolist()
    (['active', 'inactive'], [True, False])
    """
    task, bags = task_of(model), as_bags(bags, objects=True)
    if probabilities and not hasattr(model, "classes_"):
        raise ValueError(f"Only classes have probabilities, and this model is for {task.name}")
    if probabilities and not hasattr(model, "predict_proba"):
        raise ValueError("The model gives no probabilities, since its class has no predict_proba")
    if times is not None and task is not SURVIVAL:
        raise ValueError(option("times") + f" is for survival, and this model is for {task.name}")
    _warn_of_new_categories(model, bags)
    parts = []
    for batch in batches(bags, progress):
        columns = {"bag": batch.ids, **_columns(model, batch, task, level)}
        if probabilities:
            names = (f"probability_{label}" for label in model.classes_)
            columns |= dict(zip(names, model.predict_proba(batch).T, strict=True))
        if times is not None:
            columns |= _survival_columns(final_estimator(model), columns["risk"], times)
        seen = in_training(model, batch)
        columns["in_training"] = None if seen is None else seen.astype(np.int64)
        parts.append(pd.DataFrame(columns))
    if times is not None or decision_threshold(model) is not None:
        _warn_of_far_bags(model, bags)
    return pd.concat(parts, ignore_index=True)


def _columns(model: Any, bags: Bags, task: Task, level: float) -> dict[str, Any]:
    if task is SURVIVAL:
        risk, cutoff = model.predict(bags), getattr(final_estimator(model), "risk_cutoff_", None)
        groups = {} if cutoff is None else {"risk_group": np.where(risk > cutoff, "high", "low")}
        return {"risk": risk, **groups}
    if task is REGRESSION:
        predicted, best = model.predict(bags), getattr(model, "best_estimator_", model)
        if not hasattr(best, "margin_of_error"):
            return {"predicted": predicted}
        margin, far = best.margin_of_error(level), best.is_far(bags).astype(np.int64)
        return {
            "predicted": predicted,
            "lower": predicted - margin,
            "upper": predicted + margin,
            "far": far,
        }
    scores = class_scores(model, bags)
    labels = predicted_labels(model, scores, bags)
    if task is MULTILABEL:
        names = (f"score_{label}" for label in model.classes_)
        return {"label": labels, **dict(zip(names, scores.T, strict=True))}
    return {"label": labels, "score": scores.max(axis=1) if scores.ndim == 2 else scores}


def _survival_columns(model: Any, risks: NDArray[np.float64], times: Any) -> dict[str, Any]:
    baseline = baseline_hazard_of(model)
    names = (f"survival_{time:.15g}" for time in baseline.checked_times(times))
    return dict(zip(names, baseline.survival(risks, times).T, strict=True))


def _warn_of_new_categories(model: Any, bags: Bags) -> None:
    if (encoder := getattr(final_estimator(model), "_encoder", None)) is None:
        return
    for name, values in encoder.unseen(bags).items():
        warnings.warn(
            f"No training bag had {listed(values, 5)} for the covariate {name!r}, so that counts "
            f"as average. The training bags had {listed(encoder.categories[name], 5)}",
            stacklevel=3,
        )


def _warn_of_far_bags(model: Any, bags: Bags) -> None:
    if (far := far_bags(model, bags)) is not None and (fact := far.excess()):
        warnings.warn(
            f"Many bags lie far from the training bags: {fact}. A threshold or a probability from "
            "training seldom holds for such bags. Check it on labelled bags, with `evaluate`",
            stacklevel=3,
        )


def task_of(model: Any) -> Task:
    """Return the task of a fitted model."""
    final = final_estimator(model)
    if hasattr(model, "classes_"):
        return MULTILABEL if getattr(final, "multilabel_", False) else CLASSIFICATION
    if isinstance(task := getattr(final, "task", None), Task):
        return task
    if hasattr(model, "__sklearn_tags__") and is_regressor(model):
        return REGRESSION
    raise ValueError(f"This {type(model).__name__} is not a fitted classifier or regressor")


def batches(bags: Bags, progress: Progress | None) -> Iterator[Bags]:
    """Yield the bags a few at a time, and report to `progress` after each batch."""
    starts = np.unique(bags.offsets[:-1] // _INSTANCES_AT_ONCE, return_index=True)[1].tolist()
    for start, stop in zip(starts, [*starts[1:], len(bags)], strict=True):
        yield bags[start:stop]
        if progress:
            progress(int(bags.offsets[stop]), bags.n_instances)


def positive_class(model: Any) -> Any:
    """Return the class that a high score speaks for, or None unless there are two classes."""
    if task_of(model) is not CLASSIFICATION or len(classes := model.classes_.tolist()) > 2:
        return None
    label = getattr(final_estimator(model), "pos_label_", None)
    return classes[1] if label is None else label


def class_scores(model: Any, bags: Bags) -> NDArray[np.float64]:
    """Return the scores for the positive class or, with several classes, a column for each.

    For a model without classes, these are its predictions.
    """
    if not hasattr(model, "classes_"):
        return np.asarray(model.predict(bags), dtype=np.float64)
    if hasattr(model, "decision_function"):
        scores = model.decision_function(bags)
    else:
        scores = model.predict_proba(bags)
        scores = scores[:, 1] - scores[:, 0] if scores.shape[1] == 2 else scores
    is_reversed = positive_class(model) == model.classes_.tolist()[0]
    return np.asarray(-scores if is_reversed else scores, dtype=np.float64)


def decision_threshold(model: Any) -> float | None:
    """Return the score above which a model predicts the positive class, if one was chosen."""
    threshold: float | None = getattr(final_estimator(model), "decision_threshold_", None)
    return threshold


def predicted_labels(model: Any, scores: NDArray[np.float64], bags: Bags) -> NDArray[Any]:
    """Return the labels that a classifier predicts for bags with these `class_scores`.

    Our learners decide by their scores, so no distance is computed again. For any other model,
    this calls its `predict`.
    """
    from bagspace.learners.base.classifier import BagClassifier

    is_asked = type(final_estimator(model)).predict is not BagClassifier.predict
    if task_of(model) is MULTILABEL:
        present = model.predict(bags) if is_asked else scores
        return np.array([join_labels(model.classes_[row > 0]) for row in present], dtype=object)
    if is_asked:
        return np.asarray(model.predict(bags))
    if scores.ndim == 2:
        return model.classes_[scores.argmax(axis=1)]
    positive = model.classes_.tolist().index(positive_class(model))
    is_positive = scores > (decision_threshold(model) or 0.0)
    return model.classes_[np.where(is_positive, positive, 1 - positive)]


def in_training(model: Any, bags: Bags) -> NDArray[np.bool_] | None:
    """Whether each bag has the same instances as a training bag; None if the model cannot tell."""
    model = getattr(model, "best_estimator_", model)
    if hasattr(model, "steps"):
        return _in_pipeline([step for _, step in model.steps if hasattr(step, "fit")], bags)
    if not hasattr(model, "_in_training"):
        return None
    try:
        found: NDArray[np.bool_] | None = model._in_training(bags)
    except (pickle.PicklingError, TypeError, AttributeError):
        if bags.is_vector:
            raise
        return None  # Instances that are objects are compared by their pickles, if they have any.
    return found


def _in_pipeline(steps: list[Any], bags: Any) -> NDArray[np.bool_] | None:
    """Ask the first step that can tell, about the bags as they reach it."""
    for step in steps[:-1]:
        if (found := in_training(step, bags)) is not None:
            return found
        if not isinstance(bags := step.transform(bags), Bags):
            return None
    return in_training(steps[-1], bags)


def first_learner(model: Any, bags: Bags) -> tuple[Any, Any]:
    """Return the first of our learners in a search or pipeline, and the bags as they reach it."""
    model = getattr(model, "best_estimator_", model)
    for _, step in getattr(model, "steps", ()):
        if isinstance(step, BagEstimator) or not isinstance(bags, Bags):
            return step, bags
        bags = step.transform(bags) if hasattr(step, "transform") else bags
    return model, bags


def far_bags(model: Any, bags: Bags) -> Far | None:
    """Return which bags lie far from the model's training bags, or None if it cannot tell."""
    learner, bags = first_learner(model, bags)
    if (extent := getattr(learner, "_extent", None)) is None:
        return None
    if hasattr(learner, "is_far"):  # A regressor's own verdict, which `predict` gives too.
        return Far(learner.is_far(bags), extent.n_groups)
    found: Far = extent.far(align_features(learner, bags))
    return found
