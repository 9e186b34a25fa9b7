"""Scoring models that were fitted beforehand, on the bags that are new to all of them."""

from collections.abc import Mapping
from dataclasses import replace
from itertools import compress
from typing import Any, NamedTuple

import numpy as np

from bagspace.bags import Bags
from bagspace.evaluation.inference import TestedFold
from bagspace.io.dataset import Dataset
from bagspace.io.errors import counted
from bagspace.learners.base.patients import patients_of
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
    dataset: Dataset, models: Mapping[str, Any], read_for: Mapping[str, Bags], *, new_patients: bool
) -> Overlap:
    """Leave out the bags that trained any of the models, and all bags of their patients.

    `read_for` has the dataset's bags as each model's recipe reads them. With `new_patients`, a
    test patient who shares an id with a training patient counts as another person, and stays.
    """
    bags, patients = dataset.bags, patients_of(dataset.bags)
    seen = {name: in_training(model, read_for[name]) for name, model in models.items()}
    is_seen = np.any([np.zeros(len(bags), bool), *(s for s in seen.values() if s is not None)], 0)
    known = {
        name: getattr(first_learner(model, read_for[name][:1])[0], "_patients", None)
        for name, model in models.items()
    }
    names = set[str]().union(*patients)
    of_seen = set[str]().union(*compress(patients, is_seen))
    by_name = [own.among(names) for own in known.values() if own and not new_patients]
    trained = of_seen.union(*by_name)
    is_related = np.array([not own.isdisjoint(trained) for own in patients]) & ~is_seen

    whose = "a model" if len(models) > 1 else "the model"
    kinds = (is_seen, ""), (is_related, " of patients or groups")
    facts = " and ".join(
        f"{counted(mask.sum(), 'bag')}{of} that trained {whose}" for mask, of in kinds if mask.any()
    )
    if trained - of_seen:
        facts += ". If those are other patients with the same ids, give "
        facts += option("new_patients", True)
    if not len(rows := np.flatnonzero(~is_seen & ~is_related)):
        raise ValueError("No bag is left to evaluate: there are only " + facts)
    if facts:
        dataset = dataset.with_notice("Left out " + facts)
    if blind := [name for name, own in seen.items() if own is None]:
        dataset = dataset.with_notice(
            f"{_named(blind)} cannot tell its training bags from new ones. The scores hold only if "
            "none of these bags was in training",
            is_leak=True,
        )
    gone = {IN_TRAINING: bags.ids[is_seen], OF_TRAINING_PATIENTS: bags.ids[is_related]}
    left_out = dataset.left_out | {why: tuple(ids) for why, ids in gone.items() if len(ids)}
    sentences = [] if blind else ["None of the test bags was in training."]
    if new_patients:
        sentences.append("The test patients were declared new, so their ids were not checked.")
    elif doubt := _doubt_about_patients(known, dataset, has_names=bool(names)):
        dataset = dataset.with_notice(doubt, is_leak=True)
    elif names:
        sentences.append("No test patient or group has the id of one in training.")
    else:
        sentences.append("No patients or groups are named, so none could be checked for overlap.")
    return Overlap(replace(_taken(dataset, rows), left_out=left_out), rows, sentences)


def _doubt_about_patients(known: Mapping[str, Any], dataset: Dataset, *, has_names: bool) -> str:
    """Why some bags may still be of training patients. `known` has each model's patients."""
    if not has_names and any(known.values()):
        return (
            "The test bags name no patients, so other bags of the training patients cannot be left "
            "out. Name the patients with "
            + option("group" if dataset.format else "groups")
            + " or, if all are new, give "
            + option("new_patients", True)
        )
    if has_names and (forgetful := [name for name, own in known.items() if not own]):
        return (
            f"{_named(forgetful)} does not know the ids of its training patients, so a patient is "
            "left out only if the data has one of that patient's training bags. If all the "
            "patients are new, give " + option("new_patients", True)
        )
    return ""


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
