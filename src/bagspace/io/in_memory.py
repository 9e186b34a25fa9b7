"""A dataset of bags that are in memory already."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from bagspace.bags import Bags, as_bags
from bagspace.bags.sides import Split, count_shared
from bagspace.io.dataset import Dataset
from bagspace.io.input_table import positions
from bagspace.io.leaks import find_leaks
from bagspace.io.options import check_choice
from bagspace.tasks.catalog import CLASSIFICATION, MULTILABEL, REGRESSION, SURVIVAL, TASKS
from bagspace.tasks.contrasts import contrasts
from bagspace.tasks.labels import as_text, looks_continuous, one_per_bag
from bagspace.tasks.multilabel import encode_label_matrix, has_several_labels
from bagspace.tasks.regression import as_numbers
from bagspace.tasks.survival import as_outcomes


def dataset_of(
    bags: Any, y: Any, groups: Any, splits: Iterable[Any] | None, task: str | None
) -> Dataset:
    """Check the parts, as a learner takes them, and look for leaks as a reader does."""
    check_choice("task", task, list(TASKS))
    bags, task, names = as_bags(bags), task or _task_of(y), []
    if task == SURVIVAL.name:
        y = as_outcomes(y, bags.ids)
    elif task == MULTILABEL.name:
        if not has_several_labels(y):
            raise ValueError("Several labels are a matrix, with a column of 0 and 1 for each")
        columns, y = encode_label_matrix(y, bags.ids)
        names = [*map(str, columns.tolist())]
    else:
        y = (
            as_numbers(y, bags.ids)
            if task == REGRESSION.name
            else one_per_bag(y, bags.ids, "label")
        )
    if groups is not None:
        groups = as_text(one_per_bag(groups, bags.ids, "group")).astype(object)
    given = None if splits is None else _checked_splits(splits, bags)
    features = positions(bags.n_features) if bags.feature_names is None else bags.feature_names
    leaks = [*find_leaks(bags, [*contrasts(task, y, names)], list(features), of_a_file=False)]
    if given and groups is not None and any(count_shared(given, groups)):
        leaks.append(
            "The splits part some groups. Their training bags are left out of those splits."
        )
    columns_of = {"label": tuple(names)} if names else {}
    return Dataset(
        bags.replace(groups=groups),
        y,
        None,
        columns_of,
        (),
        "",
        given,
        leaks=tuple(leaks),
        task=task,
    )


def _task_of(y: Any) -> str:
    fields = getattr(getattr(y, "dtype", None), "names", None)
    if fields or {"event", "time"} <= set(getattr(y, "columns", ())):
        return SURVIVAL.name
    if has_several_labels(y):
        return MULTILABEL.name
    values = np.asarray(y)
    is_number = values.dtype.kind in "if" and looks_continuous(values)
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
            raise ValueError(f"Split {number} has no {'test' if len(train) else 'training'} bag")
        if len(both := np.intersect1d(train, test)):
            raise ValueError(f"Split {number} has bag {bags.ids[both[0]]!r} on both sides")
        found.append((train, test))
    if not found:
        raise ValueError("There are no splits")
    return tuple(found)
