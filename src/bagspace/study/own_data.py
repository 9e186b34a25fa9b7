"""Reading a dataset that a config gives by path."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bagspace import io
from bagspace.bags import Bags
from bagspace.evaluation.problem import Problem
from bagspace.tasks.labels import encode_labels, infer_pos_label

_NOT_FOR_THE_READER = ("name", "title", "path", "test", "positive", "stamps")
_TEST_PREFIX = "test:"


def read_problem(source: Mapping[str, Any]) -> Problem:
    """Read the file, and its fixed test set if there is one."""
    parts = _read(source)
    for key, part in parts.items():
        if part.y is None:
            raise ValueError(f"{source[key]} has no labels. Name their column with `label`")
    train = parts["path"]
    encode_labels(train.y, train.bags.ids)  # Refuses one class, and continuous targets.
    labels = np.concatenate([_as_text(part.y) for part in parts.values()])
    groups = None
    if train.groups is not None:
        groups = np.concatenate([_as_text(part.groups) for part in parts.values()])
    positive = find_positive(np.unique(labels).tolist(), source.get("positive"))
    if "test" not in parts:
        return Problem(train.bags, labels, positive, groups)

    is_test = np.arange(len(labels)) >= len(train.bags)
    if len(unseen := np.setdiff1d(labels[is_test], labels[~is_test]).tolist()):
        raise ValueError(f"{source['test']} has the label {unseen[0]!r}, which no training bag has")
    if groups is not None and (both := np.intersect1d(groups[is_test], groups[~is_test]).tolist()):
        raise ValueError(f"The group {both[0]!r} is in both the training and the test set")
    return Problem(_joined(train.bags, parts["test"].bags), labels, positive, groups, is_test)


def read_instance_labels(source: Mapping[str, Any]) -> NDArray[np.int64]:
    """The label of each instance, 1, 0 or -1 for none, in the order of `read_problem`."""
    parts = _read(source)
    for key, part in parts.items():
        if part.instance_labels is None:
            raise ValueError(f"{source[key]} has no instance labels for the `instances` experiment")
    return np.concatenate([part.instance_labels for part in parts.values()]).astype(np.int64)


def find_positive(classes: list[str], wanted: str | None) -> str | None:
    """The class that `wanted` names, or the one that is plainly positive, if any."""
    if wanted is None:
        inferred: str | None = infer_pos_label(classes)
        return inferred
    for same in (str, str.casefold, _as_number):
        if len(found := [name for name in classes if same(name) == same(wanted)]) == 1:
            return found[0]
    raise ValueError(f"The positive label {wanted!r} is none of {', '.join(map(repr, classes))}")


def _as_number(text: str) -> float | str:
    try:
        return float(text)
    except ValueError:
        return text


def _as_text(values: Any) -> NDArray[np.str_]:
    """1.0 in one file and 1 in another are the same label."""
    items = np.asarray(values).tolist()
    return np.array([str(int(v) if isinstance(v, float) and v.is_integer() else v) for v in items])


def _read(source: Mapping[str, Any]) -> dict[str, Any]:
    options = {key: value for key, value in source.items() if key not in _NOT_FOR_THE_READER}
    return {
        key: io.read_dataset(source[key], **options) for key in ("path", "test") if key in source
    }


def _joined(train: Bags, test: Bags) -> Bags:
    if train.is_sparse and test.is_sparse and train.n_features < test.n_features:
        train = io.match_features(train, test.feature_names, test.n_features)
    test = io.match_features(test, train.feature_names, train.n_features)
    places = {name: index for index, name in enumerate(train.ids)}
    shared = [(name, index) for index, name in enumerate(test.ids) if name in places]
    for name, index in shared:
        first, second = train[places[name]], test[index]
        if first.shape == second.shape and not abs(first - second).sum():
            raise ValueError(f"Bag {name!r} is in both the training and the test set")
    if shared:
        print(f"Both files have a bag {shared[0][0]!r}, so test ids start with {_TEST_PREFIX!r}.")
    ids = [*train.ids, *(_TEST_PREFIX * bool(shared) + name for name in test.ids)]
    return Bags([*train, *test], ids, feature_names=train.feature_names)
