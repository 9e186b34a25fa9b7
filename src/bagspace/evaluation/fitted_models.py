"""Scoring models that were fitted beforehand, on labelled bags."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from bagspace.bags import Bags
from bagspace.evaluation.inference import TestedFold
from bagspace.evaluation.labelled_bags import target_of
from bagspace.io.dataset import Dataset
from bagspace.io.errors import listed
from bagspace.models.predict import (
    Progress,
    batches,
    class_scores,
    positive_class,
    predicted_labels,
    task_of,
)
from bagspace.tasks.catalog import TASKS, Metric
from bagspace.tasks.classification import Classes
from bagspace.tasks.labels import as_text
from bagspace.tasks.multilabel import LabelSets
from bagspace.tasks.target import Predictions, Target, Values, finite_scores


def require_one_problem(models: Mapping[str, Any]) -> None:
    """Refuse models that differ in their task or their classes, or that are not fitted."""
    if not models:
        raise ValueError("There is no model to evaluate")
    (first, problem), *others = ((name, _problem(model)) for name, model in models.items())
    for name, other in others:
        if other != problem:
            raise ValueError(
                f"The models cannot be compared: {first!r} is for {problem}, and {name!r} is "
                f"for {other}"
            )


def _problem(model: Any) -> str:
    """Describe what a model predicts, such as "classification ('IDC', 'ILC')"."""
    if hasattr(model, "__sklearn_is_fitted__") and not model.__sklearn_is_fitted__():
        raise ValueError(f"This {type(model).__name__} is not fitted. Fit it, and then evaluate it")
    task = task_of(model).name
    if not hasattr(model, "classes_"):
        return task
    return f"{task} ({listed(sorted(as_text(model.classes_).tolist()), 1000)})"


def scorable(dataset: Dataset, model: Any) -> tuple[Dataset, Target]:
    """Return the dataset, and the part of the model's target that can be scored on it.

    If a bag can have several labels, those that no bag or every bag has are left out, since no
    metric is defined for them.
    """
    if not isinstance(target := target_of(model), LabelSets):
        return dataset, target
    assert dataset.y is not None
    names, varies = np.array(dataset.columns["label"]), np.ptp(dataset.y, axis=0) > 0
    if varies.sum() < 2:
        raise ValueError(
            "Fewer than two of the labels differ between these bags, so nothing can be scored"
        )
    if not varies.all():
        kept = dataset.columns | {"label": tuple(names[varies].tolist())}
        dataset = replace(dataset, y=dataset.y[:, varies], columns=kept).with_notice(
            f"The scores leave out the labels {listed(names[~varies].tolist())}, which no bag or "
            "every bag has",
            is_leak=True,
        )
    return dataset, LabelSets(sorted(dataset.columns["label"]))


def with_defined_metric(
    metric: Metric, dataset: Dataset, target: Target, defined: Mapping[str, float]
) -> tuple[Dataset, Metric]:
    """If the metric is not defined on these bags, take the first one that is, and note that."""
    if metric.name in defined:
        return dataset, metric
    targets = target.in_words(target.y(dataset.labels))
    facts = f"The {metric.spoken} is not defined on these bags: {targets}"
    if not (others := [own for own in TASKS[dataset.task].metrics if own.name in defined]):
        raise ValueError(facts)
    instead = f"{facts}. The report leads with the {others[0].spoken} instead"
    return dataset.with_notice(instead, is_leak=True), others[0]


def tested(
    model: Any, bags: Bags, target: Target, y: Values, progress: Progress | None = None
) -> TestedFold:
    """Return the model's scores, decisions and metrics. They are those that `predict` writes."""
    has_classes, scored, decided = isinstance(target, Classes | LabelSets), [], []
    for batch in batches(bags, progress):
        scored.append(own := class_scores(model, batch))
        decided.append(predicted_labels(model, own, batch) if has_classes else own)
    scores, truth = np.concatenate(scored), target.truth(y)
    scores, predicted = finite_scores(scores, scores.shape), None
    if isinstance(target, Classes):
        predicted = np.array([*map(target.parse, as_text(np.concatenate(decided)).tolist())])
    elif isinstance(target, LabelSets):
        every = LabelSets(as_text(model.classes_).tolist())
        predicted = every.y(np.concatenate(decided))[:, _columns(model, target)]
    else:
        scores = scores.reshape(len(bags))
        predicted = target.predicted(model, bags, scores)
    if scores.ndim == 2:
        scores = scores[:, _columns(model, target)]
    elif has_classes and as_text([positive_class(model)])[0] != target.focus:
        scores = -scores  # The first model chose the class to detect, and this one differs.
    predictions = Predictions(truth, scores, predicted)
    return TestedFold(0, np.arange(len(bags)), predictions, target.metrics(predictions))


def with_probabilities(model: Any, bags: Bags, target: Target, fold: TestedFold) -> TestedFold:
    """Return the same fold, with the model's probabilities in place of its scores."""
    parts = [np.asarray(model.predict_proba(batch)) for batch in batches(bags, None)]
    chances = np.concatenate(parts)[:, _columns(model, target)]
    chances = chances.reshape(fold.predictions.scores.shape)
    return fold._replace(predictions=fold.predictions._replace(scores=chances))


def outputs_of(model: Any, target: Target) -> dict[str, Any]:
    """Return `target.outputs`, with each class or label spelled as this model spells it."""
    if not isinstance(target, Classes | LabelSets):
        return target.outputs
    return dict(zip(target.outputs, model.classes_[_columns(model, target)].tolist(), strict=True))


def _columns(model: Any, target: Target) -> list[int]:
    """The place among the model's classes of each class or label that the target scores."""
    return [*map(as_text(model.classes_).tolist().index, target.outputs)]
