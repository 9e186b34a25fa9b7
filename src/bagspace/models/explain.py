"""Which instances and prototypes drove a bag's score."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bagspace.bags import Bags, as_bags
from bagspace.bags.digests import bag_digests
from bagspace.bags.segments import instances_alone
from bagspace.distances import PrecomputedMeasure
from bagspace.learners.base.parts import final_estimator
from bagspace.learners.base.validation import align_features
from bagspace.models.marks import Floats, Marks, bag_marks
from bagspace.models.predict import (
    Progress,
    batches,
    class_scores,
    decision_threshold,
    in_training,
    positive_class,
    predicted_labels,
    task_of,
)
from bagspace.tasks.catalog import CLASSIFICATION, MULTILABEL, SURVIVAL
from bagspace.tasks.labels import class_index, one_per_bag
from bagspace.tasks.multilabel import encode_label_matrix, join_labels
from bagspace.tasks.survival import as_outcomes, outcome_texts

Names = NDArray[np.object_]


@dataclass(frozen=True, eq=False)
class Explanation:
    """Why one bag got its score: a value for each of its instances, prototypes and covariates.

    The higher a value is, the more it speaks for the class `towards`. In regression it speaks for a
    higher prediction, and in survival for a higher risk.

    Attributes
    ----------
    bag : str
        The bag's id.
    label : class or None
        The predicted label, as from `predict_bags`. None in regression and survival.
    score : float
        The bag's score for `towards`. In regression it is the prediction, and in survival the risk.
    towards : class or None
        The class that was asked for. By default it is the positive class or, if there are several
        classes or labels, the likeliest. None in regression and survival.
    kind : {"contribution", "score", "alone"}
        What the `instance_scores` are. Contributions add up to `score`. Scores are the method's
        own, and only rank the instances. "alone" means that the method cannot score instances, so
        each was scored as a bag of its own.
    instance_ids, instance_scores : ndarray of shape (n_instances,)
        Each instance's id and value, in the order of the bag's rows. Instances without ids are
        numbered from 1.
    coords : ndarray of shape (n_instances, 2) or None
        Where each instance lies, such as a tile on its slide.
    prototype_ids, prototype_labels, prototype_scores : ndarray of shape (n_prototypes,)
        Prototypes are the training bags that the model compares a new bag with. These are their
        ids, their labels (None if unknown), and what each adds to `score`. They are empty for a
        model without prototypes. A loaded model calls them "#1", "#2" and so on, unless
        `explain_bags` is given the `training` data.
    annotations : dict of str to ndarray of shape (n_instances,)
        What else the file says of each instance, such as a cell's type.
    task : {"classification", "regression", "survival", "multilabel"}
        What the model predicts.
    usual : float
        The score of a bag about which nothing is known. It is a regressor's mean training target,
        and otherwise 0.
    covariate_scores : dict of str to float
        What each covariate adds to `score`, if the model can tell. Each instance's contribution
        includes an equal share of these.
    n_classes : int
        How many classes or labels the model has. With more than two classes, the predicted one
        scores highest, but not always above 0.
    marks : Marks or None
        For a bag with over 30 instances, the `features` and `annotations` in which its `n_top`
        highest-scoring instances, about 5 %, differ most from its others.
    in_training : bool or None
        Whether a training bag had the same instances, which makes the score optimistic. None if
        the model cannot tell.
    has_feature_names : bool
        False if the features are only numbered, as those of an embedding are.
    threshold : float
        With two classes, the score above which `towards` is predicted.
    path : str or None
        The file or folder that the bag was read from, if any.
    """

    bag: str
    label: Any
    score: float
    towards: Any
    kind: str
    instance_ids: NDArray[np.object_]
    instance_scores: Floats
    coords: Floats | None
    prototype_ids: NDArray[np.object_]
    prototype_labels: NDArray[np.object_]
    prototype_scores: Floats
    annotations: dict[str, NDArray[Any]] = field(default_factory=dict)
    task: str = CLASSIFICATION.name
    usual: float = 0.0
    covariate_scores: dict[str, float] = field(default_factory=dict)
    n_classes: int = 0
    marks: Marks | None = None
    in_training: bool | None = None
    has_feature_names: bool = True
    threshold: float = 0.0
    path: str | None = None

    @property
    def departures(self) -> Floats:
        """The `instance_scores` without the part that is due to the `usual` score."""
        return self.instance_scores - self.usual / (
            len(self.instance_ids) if self.kind == "contribution" else 1
        )

    @property
    def value_name(self) -> str:
        """What files call the `instance_scores`: "contribution" or "score"."""
        return "contribution" if self.kind == "contribution" else "score"

    def top_instances(self, count: int) -> NDArray[np.intp]:
        """Return the rows of the `count` instances that decided most, the strongest first."""
        # Unless scores are parts of a sum, a negative bag too is decided by its highest instance.
        sign = self._sign if self.kind == "contribution" else 1
        return np.argsort(-sign * self.instance_scores, kind="stable")[:count]

    def top_prototypes(self, count: int) -> NDArray[np.intp]:
        """Return the indices of the `count` prototypes that speak most for the prediction."""
        order = np.argsort(-self._sign * self.prototype_scores, kind="stable")
        return order[self.prototype_scores[order] != 0][:count]

    @property
    def is_against(self) -> bool:
        """Whether `towards` was not predicted. Without classes, whether the score is low."""
        if self.task == CLASSIFICATION.name:
            return bool(self.label != self.towards)
        return not self.score > self.usual

    @property
    def _sign(self) -> int:
        return -1 if self.is_against else 1


def explain_bags(
    model: Any,
    bags: Any,
    *,
    label: Any = None,
    training: tuple[Any, Any] | None = None,
    progress: Progress | None = None,
) -> list[Explanation]:
    """Find out which instances and prototypes led to each bag's score.

    Parameters
    ----------
    model : fitted model of bags
        A learner, or a pipeline or search that ends in one. A search is explained by its best
        estimator.
    bags : Bags or list of 2-D arrays
        The bags to explain.
    label : class, optional
        The class or label whose score is explained. The default is the positive class or, if there
        are several, the likeliest for each bag.
    training : tuple of (bags, y), optional
        The data that the model was fitted to, in any order. `y` may be None. A model file holds no
        ids and no labels, so a loaded model needs this to name its prototypes.
    progress : callable, optional
        Called as `progress(done, total)` while the work goes on.

    Returns
    -------
    list of Explanation
        One for each bag, in their order.

    Examples
    --------
    >>> from bagspace import MInD
    >>> model = MInD().fit([[[0], [9]], [[1], [8]], [[0]], [[1]]], [1, 1, 0, 0])
    >>> (why,) = explain_bags(model, [[[1], [9], [0]]])
    >>> why.label, why.instance_ids[why.top_instances(1)].tolist()
    (1, ['2'])
    >>> bool(np.isclose(why.instance_scores.sum(), why.score))
    True
    """
    bags, model = as_bags(bags, objects=True), getattr(model, "best_estimator_", model)
    _refuse_precomputed(model)
    names = _prototype_names(model, training)
    found = [w for batch in batches(bags, progress) for w in _explained(model, batch, label, names)]
    if not hasattr(model, "instance_scores"):
        return found
    sums, scores = zip(*((why.instance_scores.sum(), why.score) for why in found), strict=True)
    # Loose enough for a model that computes in float32.
    adds_up = np.allclose(sums, scores, rtol=1e-4, atol=1e-4 * min(1, np.abs(scores).max()))
    return [replace(why, kind="contribution" if adds_up else "score") for why in found]


def _explained(
    model: Any, bags: Bags, label: Any, names: tuple[Names, Names]
) -> Iterator[Explanation]:
    """Explain one batch. `explain_bags` sets the `kind` later, once it has seen all the bags."""
    all_scores, unknown = class_scores(model, bags), [None] * len(bags)
    orientation, classes = _orientation(model, all_scores, label), getattr(model, "classes_", ())
    labels = predicted_labels(model, all_scores, bags).tolist() if len(classes) else unknown
    scores = orientation.pick(all_scores, np.arange(len(bags)))
    asked = {} if label is None else {"label": label}
    by_instance = _instance_scores(model, bags, orientation, asked)
    (prototype_ids, prototype_labels), by_prototype = names, np.empty((len(bags), 0))
    if len(prototype_ids):
        by_prototype = model.prototype_scores(bags, **asked)
    by_covariate = _covariate_scores(model, bags, asked)
    coords = unknown if bags.coords is None else bags.split(bags.coords)
    annotations = {name: bags.split(values) for name, values in (bags.annotations or {}).items()}
    marks, seen = bag_marks(bags, by_instance), in_training(model, bags)
    is_named = has_feature_names(bags)
    for i, instance_ids in enumerate(_instance_ids(bags)):
        yield Explanation(
            bag=bags.ids[i],
            label=labels[i],
            score=float(scores[i]),
            towards=orientation.towards[i],
            kind="alone",
            instance_ids=instance_ids,
            instance_scores=by_instance[i],
            coords=coords[i],
            prototype_ids=prototype_ids,
            prototype_labels=prototype_labels,
            prototype_scores=by_prototype[i],
            annotations={name: parts[i] for name, parts in annotations.items()},
            task=task_of(model).name,
            usual=getattr(final_estimator(model), "mean_target_", 0.0),
            covariate_scores=by_covariate[i],
            n_classes=len(classes),
            marks=marks[i],
            in_training=None if seen is None else bool(seen[i]),
            has_feature_names=is_named,
            threshold=orientation.sign * (decision_threshold(model) or 0.0),
            path=bags.path,
        )


def has_feature_names(bags: Bags) -> bool:
    """Whether the features are more than numbered, as 1, 2, 3 and emb_0, emb_1, emb_2 are.

    Examples
    --------
    >>> names = ["f0", "f1"], ["CD3", "CD4"], None
    >>> [has_feature_names(Bags([[[0, 0]]], feature_names=some)) for some in names]
    [False, True, False]
    """
    if bags.feature_names is None:
        return False
    parts = [re.fullmatch(r"(.*?)([0-9]+)", name) for name in bags.feature_names]
    found = sorted((part[1], int(part[2])) for part in parts if part)
    stem, first = found[0] if found else ("", 0)
    return first > 1 or found != [(stem, first + step) for step in range(len(parts))]


@dataclass(frozen=True)
class _Orientation:
    """The class that each bag's values speak for, and how to get its score.

    With several classes, that is one of the `columns`. With two, it is the one score times `sign`.
    """

    towards: list[Any]
    columns: NDArray[np.intp] | None = None
    sign: int = 1

    def pick(self, scores: Floats, bag_of_row: NDArray[Any]) -> Floats:
        if self.columns is None:
            return self.sign * scores
        return scores[np.arange(len(scores)), self.columns[bag_of_row]]


def _orientation(model: Any, scores: Floats, label: Any) -> _Orientation:
    if not hasattr(model, "classes_"):
        if label is not None:
            raise ValueError(f"A model for {task_of(model).name} has no class {label!r}")
        return _Orientation([None] * len(scores))
    index = None if label is None else class_index(model.classes_, label, "label")
    if scores.ndim == 1:
        positive = positive_class(model)
        towards = positive if label is None else label
        return _Orientation([towards] * len(scores), sign=1 if towards == positive else -1)
    columns = scores.argmax(axis=1) if index is None else np.full(len(scores), index)
    return _Orientation(model.classes_[columns].tolist(), columns)


def _instance_scores(
    model: Any, bags: Bags, orientation: _Orientation, asked: dict[str, Any]
) -> list[Floats]:
    if hasattr(model, "instance_scores"):
        return list(model.instance_scores(bags, **asked))
    return bags.split(
        orientation.pick(class_scores(model, instances_alone(bags)), bags.bag_of_instance)
    )


def _covariate_scores(model: Any, bags: Bags, asked: dict[str, Any]) -> list[dict[str, float]]:
    if not hasattr(model, "covariate_scores"):
        return [{} for _ in range(len(bags))]
    rows = model.covariate_scores(bags, **asked).tolist()
    return [dict(zip(model.covariate_names_in_, row, strict=True)) for row in rows]


def _refuse_precomputed(model: Any) -> None:
    """An instance scored as a bag of its own would be looked up under another bag's id."""
    parameters = model.get_params() if hasattr(model, "get_params") else {}
    if any(isinstance(value, PrecomputedMeasure) for value in parameters.values()):
        raise ValueError(
            "A precomputed measure says nothing of single instances, so they cannot be scored. "
            "A linear MInD's prototype_scores gives each prototype's part."
        )


def _instance_ids(bags: Bags) -> list[NDArray[np.object_]]:
    if bags.instance_ids is not None:
        return bags.split(bags.instance_ids)
    return [np.arange(1, size + 1).astype(str).astype(object) for size in bags.sizes]


def _prototype_names(model: Any, training: tuple[Any, Any] | None) -> tuple[Names, Names]:
    """Return the prototypes' ids and labels. A loaded model has only numbers, and None."""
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
    """Return, for each prototype, the position of a bag with the same instances, or −1."""
    indices = model.prototype_indices_
    if isinstance(model.prototypes_, Bags):
        wanted, given = bag_digests(model.prototypes_), bag_digests(model._prepare(bags))
    else:
        wanted, given = model._training_digests[indices], bag_digests(align_features(model, bags))
    position = {digest: row for row, digest in enumerate(given.tolist())}
    rows = np.array([position.get(digest, -1) for digest in wanted.tolist()])
    if indices is None or indices.max() >= len(given):
        return rows
    # If a bag has copies, take the one that stands where the prototype stood in training.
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
