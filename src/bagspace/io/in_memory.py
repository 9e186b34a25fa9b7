"""Making a `Dataset` of bags and labels that are given in Python, and not read from a file."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from bagspace.bags import Bags, as_bags
from bagspace.bags.splits import Split
from bagspace.io.checks import checked
from bagspace.io.dataset import Dataset
from bagspace.io.options import ReadOptions, check_choice
from bagspace.tasks.catalog import CLASSIFICATION, MULTILABEL, REGRESSION, SURVIVAL, TASKS
from bagspace.tasks.labels import as_text, looks_continuous, looks_like_quantity, one_per_bag
from bagspace.tasks.multilabel import encode_label_matrix, has_several_labels
from bagspace.tasks.regression import as_numbers
from bagspace.tasks.survival import are_outcomes, as_outcomes
from bagspace.utils.messages import option


def dataset_of(
    bags: Any,
    y: Any,
    groups: Any,
    splits: Iterable[Any] | None,
    task: str | None,
    keep_features: Iterable[str] = (),
) -> Dataset:
    """Validate the arguments as a learner does, and run the checks that a file's dataset passes.

    `groups` replace those that the bags carry, and False treats the bags as unrelated.
    """
    check_choice("task", task, list(TASKS))
    is_guessed, bags, task, names = task is None, as_bags(bags), task or _task_of(y), []
    if task == SURVIVAL.name:
        y = as_outcomes(y, bags.ids)
    elif task == MULTILABEL.name:
        if not has_several_labels(y):
            raise ValueError(
                "For several labels, y must be a matrix with a column of 0 and 1 for each label"
            )
        columns, y = encode_label_matrix(y, bags.ids)
        names = [*map(str, columns.tolist())]
    elif task == REGRESSION.name:
        y = as_numbers(y, bags.ids)
    else:
        y = one_per_bag(y, bags.ids, "label")
    read = bags.reading["options"] if bags.reading else {}
    options = ReadOptions(features=[*keep_features, *np.atleast_1d(read.get("features", []))])
    if groups is False or (groups is None and read.get("group") in (False, "none")):
        groups, options.group = None, False
    elif groups is not None:
        groups, options.group = one_per_bag(groups, bags.ids, "group"), "groups"
    else:
        groups, options.group = bags.groups, read.get("group")
    dataset = Dataset(
        bags.replace(groups=None if groups is None else as_text(groups)),
        y,
        columns={"label": tuple(names)} if names else {},
        splits=None if splits is None else _checked_splits(splits, bags),
        task=task,
    )
    if is_guessed and task == REGRESSION.name and not looks_continuous(y):
        dataset = dataset.with_notice(
            f"y has {len(np.unique(y))} different whole numbers, so the task is regression. If "
            "they are classes, give " + option("task", "classification")
        )
    return checked(dataset, options)


def _task_of(y: Any) -> str:
    if are_outcomes(y):
        return SURVIVAL.name
    if has_several_labels(y):
        return MULTILABEL.name
    values = np.asarray(y)
    is_number = values.dtype.kind in "if" and looks_like_quantity(values)
    return REGRESSION.name if is_number else CLASSIFICATION.name


def _checked_splits(splits: Iterable[Any], bags: Bags) -> tuple[Split, ...]:
    found = []
    for number, pair in enumerate(splits):
        try:
            train, test = (np.unique(np.arange(len(bags))[np.asarray(side)]) for side in pair)
        except (IndexError, TypeError, ValueError):
            raise ValueError(
                f"Split {number} is not a pair of training and test indices among {len(bags)} bags"
            ) from None
        if not (len(train) and len(test)):
            raise ValueError(f"Split {number} has no {'test' if len(train) else 'training'} bags")
        if len(both := np.intersect1d(train, test)):
            raise ValueError(
                f"Split {number} has bag {bags.ids[both[0]]!r} on both sides. A bag must not be "
                "tested if it trains"
            )
        found.append((train, test))
    if not found:
        raise ValueError("There are no splits. Give at least one pair of training and test indices")
    return tuple(found)
