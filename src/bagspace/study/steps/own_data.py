"""Reading a dataset that a config gives by path."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from bagspace.bags import Bags
from bagspace.evaluation.problem import Problem
from bagspace.io import Dataset, match_features, read_dataset
from bagspace.study.jobs import Source
from bagspace.tasks.catalog import TASKS
from bagspace.tasks.labels import as_text

_TEST_PREFIX = "test:"


def read_problem(source: Source) -> Problem:
    """Read the file, and its fixed test set if there is one."""
    parts = _read(source)
    for path, part in parts:
        if part.y is None:
            raise ValueError(f"{path} has no labels. Name their column with `label`")
    train, *tests = (part for _, part in parts)
    files = [(path, np.asarray(part.y)) for path, part in parts]
    target = TASKS[source.task].target_class()
    labels, positive = target.read(files, train.bags.ids, source.positive)
    groups = None
    if train.groups is not None:
        groups = np.concatenate([as_text(part.groups) for _, part in parts])
    if not tests:
        return Problem(train.bags, labels, positive, groups, task=source.task)

    is_test = np.arange(len(labels)) >= len(train.bags)
    if groups is not None and (both := np.intersect1d(groups[is_test], groups[~is_test]).tolist()):
        raise ValueError(f"The group {both[0]!r} is in both the training and the test set")
    bags = _joined(train.bags, tests[0].bags)
    return Problem(bags, labels, positive, groups, is_test, source.task)


def read_instance_labels(source: Source) -> NDArray[np.int64]:
    """The label of each instance, 1, 0 or -1 for none, in the order of `read_problem`."""
    labels = []
    for path, part in _read(source):
        if part.instance_labels is None:
            raise ValueError(f"{path} has no instance labels for the `instances` experiment")
        labels.append(part.instance_labels)
    return np.concatenate(labels).astype(np.int64)


def _read(source: Source) -> list[tuple[str, Dataset]]:
    paths = filter(None, (source.path, source.test))
    return [(path, read_dataset(path, **source.reading)) for path in paths]


def _joined(train: Bags, test: Bags) -> Bags:
    if train.is_sparse and test.is_sparse and train.n_features < test.n_features:
        train = match_features(train, test.feature_names, test.n_features)
    test = match_features(test, train.feature_names, train.n_features)
    places = {name: index for index, name in enumerate(train.ids)}
    shared = [(name, index) for index, name in enumerate(test.ids) if name in places]
    for name, index in shared:
        first, second = train[places[name]], test[index]
        if first.shape == second.shape and not abs(first - second).sum():
            raise ValueError(f"Bag {name!r} is in both the training and the test set")
    prefix = _TEST_PREFIX if shared else ""
    if shared:
        print(f"Both files have a bag {shared[0][0]!r}, so test ids start with {prefix!r}.")
    return Bags(
        [*train, *test],
        [*train.ids, *(prefix + name for name in test.ids)],
        feature_names=train.feature_names,
        instance_ids=_of_both(train.instance_ids, test.instance_ids),
        coords=_of_both(train.coords, test.coords),
    )


def _of_both(first: NDArray[Any] | None, second: NDArray[Any] | None) -> NDArray[Any] | None:
    return None if first is None or second is None else np.concatenate([first, second])
