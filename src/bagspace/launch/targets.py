"""What a dataset's bags are to predict, checked before any work starts."""

from collections.abc import Callable
from typing import Any

import numpy as np

from bagspace.io import Dataset
from bagspace.tasks.catalog import CLASSIFICATION, TASKS
from bagspace.tasks.labels import encode_labels, find_positive, rest_of
from bagspace.tasks.target import Target
from bagspace.utils.messages import Message, option

# Passes a "note" or a "warning" on to the user.
Tell = Callable[[str, str], None]


def checked_targets(dataset: Dataset, wanted: str | None, name: str, tell: Tell) -> tuple[Any, Any]:
    """Return what a method is to learn, and the positive class if there is one.

    Naming one of several classes as positive sets it against the rest, as the workflow does.
    """
    if dataset.task != CLASSIFICATION.name:
        TASKS[dataset.task].target_class().read([(name, dataset.named_y)], dataset.bags.ids, wanted)
        return dataset.named_y, None
    classes, codes = encode_labels(dataset.y, dataset.bags.ids)
    names = [str(label) for label in classes.tolist()]
    if (positive := find_positive(names, wanted)) is None:
        return dataset.y, None
    index = names.index(positive)
    if len(names) == 2:
        return dataset.y, classes.tolist()[index]
    tell("note", f"{positive!r} is set against the other {len(names) - 1} classes together.")
    return np.where(codes == index, positive, rest_of(names, positive)), positive


def as_studied(dataset: Dataset, y: Any) -> tuple[Target, Any]:
    """Return the task's description of the targets `y`, and `y` as a study passes it to a fit."""
    kind = TASKS[dataset.task].target_class()
    labels = kind.read([("", y)], dataset.bags.ids[: len(y)], None)[0]
    target = kind.of(labels, None)
    return target, target.y(labels)


def positive_advice(y: Any) -> str:
    """List the options that would make each class positive, for a message."""
    first, *others = (option("positive", str(label)) for label in sorted(set(y.tolist())))
    return Message(first, *(" or " + other for other in others))
