"""The ids and labels of a model's prototypes, from the model or from its training data."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from bagspace.bags import Bags, as_bags
from bagspace.bags.digests import bag_digests
from bagspace.models._predict import task_of
from bagspace.tasks.catalog import CLASSIFICATION, MULTILABEL, SURVIVAL
from bagspace.tasks.labels import one_per_bag
from bagspace.tasks.multilabel import encode_label_matrix, join_labels
from bagspace.tasks.survival import as_outcomes, outcome_texts

Names = NDArray[np.object_]


def prototype_names(model: Any, training: tuple[Any, Any] | None) -> tuple[Names, Names]:
    """Each prototype's id, or its number in a loaded model; and its label, or None."""
    if not hasattr(model, "prototype_scores"):
        return np.empty(0, object), np.empty(0, object)
    ids, labels = model.prototypes_.ids.copy(), _stored_labels(model)
    if training is None:
        return ids, labels
    bags, y = as_bags(training[0], objects=True), training[1]
    rows = _rows_among(model, bags)
    if not (is_found := rows >= 0).any():
        raise ValueError(
            "None of the model's prototypes is among the bags that were given as its training "
            "data. Give the bags that it was fitted to, read in the same way"
        )
    ids[is_found] = bags.ids[rows[is_found]]
    if y is not None:
        labels[is_found] = _given_labels(model, y, bags.ids)[rows[is_found]]
    return ids, labels


def _rows_among(model: Any, bags: Bags) -> NDArray[np.int64]:
    """For each prototype the position of a bag with the same instances, or −1."""
    indices = model.prototype_indices_
    if isinstance(model.prototypes_, Bags):
        wanted, given = bag_digests(model.prototypes_), bag_digests(model._prepare(bags))
    else:
        wanted, given = model._training_digests[indices], bag_digests(model._align_features(bags))
    position = {digest: row for row, digest in enumerate(given.tolist())}
    rows = np.array([position.get(digest, -1) for digest in wanted.tolist()])
    if indices is None or indices.max() >= len(given):
        return rows
    # Of several copies of a bag, the one in its place during training.
    return np.where(given[indices] == wanted, indices, rows)


def _stored_labels(model: Any) -> Names:
    if model.prototype_indices_ is None or not len(model._y):
        return np.full(len(model.prototypes_), None)
    codes, task = model._y[model.prototype_indices_], task_of(model)
    if task is MULTILABEL:
        return _joined(model.classes_, codes)
    if task is not CLASSIFICATION:
        return (outcome_texts(codes) if task is SURVIVAL else codes).astype(object)
    # A classifier keeps its labels as codes, with 1 for the positive class.
    return model.classes_.astype(object)[1 - codes if model._positive_is_first else codes]


def _given_labels(model: Any, y: Any, ids: Names) -> Names:
    if (task := task_of(model)) is MULTILABEL:
        names, matrix = encode_label_matrix(y, ids)
        return _joined(names if hasattr(y, "columns") else model.classes_, matrix)
    if task is SURVIVAL:
        return outcome_texts(as_outcomes(y, ids)).astype(object)
    return one_per_bag(y, ids, "label").astype(object)


def _joined(names: NDArray[Any], matrix: NDArray[Any]) -> Names:
    return np.array([join_labels(names[row > 0]) for row in matrix], dtype=object)
