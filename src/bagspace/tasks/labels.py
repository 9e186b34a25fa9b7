"""Checking bag labels, and telling which class is the positive one. Imports no scikit-learn."""

from collections.abc import Iterable
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bagspace.utils.messages import option

_NEGATIVE_AND_POSITIVE = (
    (0.0, 1.0),
    (-1.0, 1.0),
    ("false", "true"),
    ("no", "yes"),
    ("negative", "positive"),
    ("neg", "pos"),
)
# With more classes than this, labels that hardly ever repeat are taken for measurements.
_MANY_CLASSES = 10
# More different values than this are not the codes of classes or categories.
MOST_CODES = 20


def infer_pos_label(classes: Iterable[Any]) -> Any:
    """Return the positive one of two classes, or None where their names do not tell.

    Examples
    --------
    >>> infer_pos_label(["No", "Yes"]), infer_pos_label([1, -1, 1])
    ('Yes', 1)
    >>> infer_pos_label(["active", "inactive"]) is None
    True
    """
    labels = list(dict.fromkeys(c.item() if isinstance(c, np.generic) else c for c in classes))
    meanings = [_meaning(label) for label in labels]
    for pair in _NEGATIVE_AND_POSITIVE:
        if len(labels) == 2 and set(meanings) == set(pair):
            return labels[meanings.index(pair[1])]
    return None


def find_positive(classes: list[str], wanted: str | None) -> str | None:
    """Return the class that `wanted` names, or else the one that is plainly positive, if any."""
    if wanted is None:
        inferred: str | None = infer_pos_label(classes)
        return inferred
    return find_class(classes, wanted, "positive label")


def find_class(classes: list[str], wanted: str, what: str) -> str:
    """Return the class that a user means, even if they wrote "yes" for "Yes", or 2.0 for 2."""
    for same in (str, _meaning):
        if len(found := [name for name in classes if same(name) == same(wanted)]) == 1:
            return found[0]
    raise ValueError(f"The {what} {wanted!r} is none of {', '.join(map(repr, classes))}")


def rest_of(classes: list[str], positive: str) -> str:
    """What to call the bags that are not of the positive class."""
    others = [name for name in classes if name != positive]
    return others[0] if len(others) == 1 else f"not {positive}"


def as_text(values: Any) -> NDArray[np.str_]:
    """Labels or groups as text, in which 1.0 from one file and 1 from another are the same."""
    items = np.asarray(values).tolist()
    return np.array([str(int(v) if isinstance(v, float) and v.is_integer() else v) for v in items])


def _meaning(label: Any) -> float | str:
    try:
        return float(label)
    except (TypeError, ValueError):
        return str(label).strip().casefold()


def encode_labels(y: Any, ids: NDArray[np.object_]) -> tuple[NDArray[Any], NDArray[np.int64]]:
    """Return the sorted classes and each bag's index among them, or say what is wrong."""
    labels = one_per_bag(y, ids, "label")
    if labels.dtype == object and not any(isinstance(label, str) for label in labels):
        labels = np.array(labels.tolist())
    try:
        classes, codes = np.unique(labels, return_inverse=True)
    except TypeError:
        raise ValueError("The labels mix text and numbers; give them all as one kind") from None
    if len(classes) < 2:
        raise ValueError(
            f"All {len(labels)} bags are of one class, {classes.tolist()[0]!r}; "
            "a classifier needs two"
        )
    if looks_continuous(labels):
        raise ValueError(
            f"The labels look continuous: {len(classes)} values for {len(labels)} bags. To "
            "predict a quantity, use a regressor such as MInDRegressor, or "
            + option("task", "regression")
        )
    return classes, codes


def looks_continuous(labels: NDArray[Any]) -> bool:
    """Whether labels cannot be classes: they have fractions, or hardly ever repeat."""
    classes = np.unique(labels)
    fractional = classes.dtype.kind == "f" and bool((classes != np.round(classes)).any())
    return fractional or len(classes) > max(_MANY_CLASSES, len(labels) / 2)


def looks_like_quantity(labels: NDArray[Any]) -> bool:
    """Whether numbers are more likely a quantity, such as an age, than the codes of classes."""
    return looks_continuous(labels) or len(np.unique(labels)) > MOST_CODES


def one_per_bag(values: Any, ids: NDArray[np.object_], what: str) -> NDArray[Any]:
    """Return a label or a group for each bag as a 1-D array, none of them missing."""
    if values is None:
        raise ValueError(f"Fitting needs a {what} for each bag, and got None")
    if getattr(getattr(values, "dtype", None), "names", None):
        raise ValueError("Times and events need a survival model, such as MInDSurvival")
    # As objects, because NumPy turns a NaN among strings into the text "nan".
    items = np.asarray(values, dtype=object)
    if items.shape not in ((len(ids),), (len(ids), 1)):
        raise ValueError(
            f"Expected one {what} for each of {len(ids)} bags, got shape {items.shape}"
        )
    for name, item in zip(ids, items.ravel(), strict=True):
        if is_missing(item):
            raise ValueError(f"Bag {name!r} has no {what}: it is {item}")
    return np.array(values).ravel()


def is_missing(item: Any) -> bool:
    """Whether a value is None, NaN, infinite or pandas' NA."""
    if isinstance(item, Real):
        return not np.isfinite(float(item))
    return item is None or type(item).__name__ == "NAType"


def class_index(classes: NDArray[Any], label: Any, what: str) -> int:
    """Return the place of `label`, which the caller passed as `what`, among the classes."""
    names = classes.tolist()
    if label not in names:
        raise ValueError(f"{what} is {label!r}, which is not among the classes {names}")
    return int(names.index(label))


def positive_index(learner: Any, classes: NDArray[Any]) -> int | None:
    """Return which of two classes a learner takes as positive; None among several."""
    label = infer_pos_label(classes) if learner.pos_label is None else learner.pos_label
    index = 1 if label is None else class_index(classes, label, "pos_label")
    if len(classes) > 2:
        return None
    if label is None and learner.needs_pos_label:
        first, second = classes.tolist()
        raise ValueError(
            f"{type(learner).__name__} must know which class to detect: "
            f"pass pos_label={first!r} or pos_label={second!r}"
        )
    return index


def bag_weights(
    class_weight: Any, classes: NDArray[Any], codes: NDArray[np.int64]
) -> NDArray[np.float64]:
    """Return each bag's weight under None, "balanced" or a dict from label to weight."""
    if isinstance(class_weight, str) and class_weight == "balanced":
        counts = np.bincount(codes)
        return len(codes) / (np.count_nonzero(counts) * counts[codes])
    if not (class_weight is None or isinstance(class_weight, dict)):
        raise ValueError(f'class_weight must be None, "balanced" or a dict, not {class_weight!r}')
    weights = np.ones(len(classes))
    for label, weight in (class_weight or {}).items():
        if not (isinstance(weight, Real) and 0 < float(weight) < np.inf):
            raise ValueError(f"class_weight of {label!r} must be above 0, not {weight!r}")
        weights[class_index(classes, label, "A key of class_weight")] = weight
    return weights[codes]
