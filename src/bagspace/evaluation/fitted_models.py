"""Scoring models that were fitted beforehand, on the bags that are new to all of them."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from bagspace.bags import Bags
from bagspace.evaluation.inference import TestedFold
from bagspace.io.dataset import Dataset
from bagspace.io.errors import counted
from bagspace.learners.base.training_set import patient_digests, patients_of
from bagspace.models.predict import (
    Progress,
    batches,
    class_scores,
    first_learner,
    in_training,
    positive_class,
    predicted_labels,
)
from bagspace.tasks.classification import Classes
from bagspace.tasks.labels import as_text
from bagspace.tasks.multilabel import LabelSets
from bagspace.tasks.target import Predictions, Target, Values, finite_scores
from bagspace.utils.messages import option

IN_TRAINING, OF_TRAINING_PATIENTS = "in training", "of patients in training"


class Overlap(NamedTuple):
    """The bags that are new to every model, and sentences on how that was made sure of."""

    dataset: Dataset
    rows: Values
    sentences: list[str]


def without_training_bags(
    dataset: Dataset, models: Mapping[str, Any], read_for: Mapping[str, Bags]
) -> Overlap:
    """Leave out the bags that trained any of the models, and all bags of their patients.

    `read_for` has the dataset's bags as each model's recipe reads them.
    """
    bags, patients = dataset.bags, patients_of(dataset.bags, dataset.bag_columns)
    is_seen, is_related = np.zeros((2, len(bags)), dtype=bool)
    blind, forgetful = [], []
    for name, model in models.items():
        if (seen := in_training(model, read_for[name])) is None:
            blind.append(name)
        seen = np.zeros(len(bags), dtype=bool) if seen is None else seen
        known = getattr(first_learner(model, read_for[name][:1])[0], "_patient_digests", None)
        if known is None or not len(known):
            forgetful.append(name)
        elif not seen.any() and _is_numbering(known) and _is_numbering(patient_digests(patients)):
            dataset, known = dataset.with_notice(_NUMBERED, is_leak=True), None
        names = patient_digests(patients[bag] for bag in np.flatnonzero(seen))
        digests = {*names.tolist(), *(() if known is None else known.tolist())}
        is_seen |= seen
        is_related |= [not digests.isdisjoint(patient_digests([own]).tolist()) for own in patients]
    is_related &= ~is_seen
    whose = "a model" if len(models) > 1 else "the model"
    facts = [f"{counted(is_seen.sum(), 'bag')} that trained {whose}"] if is_seen.any() else []
    if is_related.any():
        facts.append(
            f"{counted(is_related.sum(), 'bag')} of patients or groups that trained {whose}"
        )
    way_out = ". If those only have the same names, give " + _unrelated(dataset)
    way_out = way_out if is_related.any() else ""
    if not len(rows := np.flatnonzero(~is_seen & ~is_related)):
        raise ValueError(
            f"No bag is left to evaluate: there are only {' and '.join(facts)}" + way_out
        )
    if facts:
        dataset = dataset.with_notice(f"Left out {' and '.join(facts)}" + way_out)
    if blind:
        dataset = dataset.with_notice(
            f"{_named(blind)} cannot tell its training bags from new ones. The scores hold only if "
            "none of these bags was in training",
            is_leak=True,
        )
    gone = {IN_TRAINING: bags.ids[is_seen], OF_TRAINING_PATIENTS: bags.ids[is_related]}
    left_out = dataset.left_out | {why: tuple(ids) for why, ids in gone.items() if len(ids)}
    sentences = [] if blind else ["None of the test bags was in training."]
    if any(patients) and not forgetful and _NUMBERED not in dataset.notices:
        sentences.append("Nor was any of their patients or groups." if sentences else "")
    elif any(patients) and forgetful:
        sentences.append(
            f"{_named(forgetful)} does not know its training patients by name, so a patient is "
            "recognised only by a training bag among these."
        )
    return Overlap(
        replace(_taken(dataset, rows), left_out=left_out), rows, [*filter(None, sentences)]
    )


_NUMBERED = (
    "The training and the test groups are both numbered from 0 or 1 without a gap, so equal "
    "numbers were taken for different patients"
)


def _is_numbering(digests: Values) -> bool:
    counts = (map(str, range(start, start + len(digests))) for start in (0, 1))
    return any(np.array_equal(digests, patient_digests([names])) for names in counts)


def _unrelated(dataset: Dataset) -> str:
    return option("group" if dataset.format else "groups", False)


def _named(models: list[str]) -> str:
    return ("Each of " if models[1:] else "") + ", ".join(f"“{name}”" for name in models)


def _taken(dataset: Dataset, rows: Values) -> Dataset:
    """Some of the bags, as a fixed test set without training bags."""
    assert dataset.y is not None
    return replace(
        dataset,
        bags=some_of(dataset.bags, rows),
        y=dataset.y[rows],
        bag_columns={name: cells[rows] for name, cells in dataset.bag_columns.items()},
        splits=((np.arange(0), np.arange(len(rows))),),
        instance_labels=None,
        merged_from=None,
    )


def some_of(bags: Bags, rows: Values) -> Bags:
    """These rows of the bags, with no copy if that is all of them."""
    return bags if len(rows) == len(bags) else bags[rows]


def tested(
    model: Any, bags: Bags, target: Target, y: Values, progress: Progress | None = None
) -> TestedFold:
    """The model's scores and decisions, which are those that `predict` writes."""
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
        scores = -scores  # Another of several models detects the other class.
    predictions = Predictions(truth, scores, predicted)
    return TestedFold(0, np.arange(len(bags)), predictions, target.metrics(predictions))


def with_probabilities(model: Any, bags: Bags, target: Target, fold: TestedFold) -> TestedFold:
    """The same fold, with the model's probabilities in place of its scores."""
    parts = [np.asarray(model.predict_proba(batch)) for batch in batches(bags, None)]
    chances = np.concatenate(parts)[:, _columns(model, target)]
    chances = chances.reshape(fold.predictions.scores.shape)
    return fold._replace(predictions=fold.predictions._replace(scores=chances))


def outputs_of(model: Any, target: Target) -> dict[str, Any]:
    """`target.outputs`, with each class or label as this model knows it."""
    if not isinstance(target, Classes | LabelSets):
        return target.outputs
    return dict(zip(target.outputs, model.classes_[_columns(model, target)].tolist(), strict=True))


def _columns(model: Any, target: Target) -> list[int]:
    """The place among the model's classes of each class or label that the target scores."""
    return [*map(as_text(model.classes_).tolist().index, target.outputs)]
