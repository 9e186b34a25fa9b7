"""Making one dataset of a training file and a test file."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bagspace.bags import Bags
from bagspace.bags.rows import new_matrix
from bagspace.io.dataset import Dataset
from bagspace.io.match import match_features
from bagspace.tasks.catalog import REGRESSION
from bagspace.tasks.labels import as_text
from bagspace.tasks.regression import as_numbers

_TEST_PREFIX = "test:"


def with_test_set(train: Dataset, test: Dataset) -> Dataset:
    """The training bags and then the test bags, with that as their one split."""
    if train.splits is not None:
        raise ValueError("A test file and splits= each say what is tested. Give one of them")
    if both := sorted(_related(train) & _related(test)):
        raise ValueError(f"The group {both[0]!r} is in both the training and the test set")
    notices = [*train.notices, *test.notices]
    bags = _joined(train.bags, test.bags, notices)
    bags.covariates = _covariates(train.bags, test.bags)
    bags.groups = _of_both(train.groups, test.groups)
    return replace(
        train,
        bags=bags,
        y=_targets(train, test),
        instance_labels=_of_both(train.instance_labels, test.instance_labels),
        notices=tuple(dict.fromkeys(notices)),
        splits=((np.arange(len(train.bags)), np.arange(len(train.bags), len(bags))),),
        bag_columns=_shared(train.bag_columns, test.bag_columns),
        left_out={
            reason: train.left_out.get(reason, ()) + test.left_out.get(reason, ())
            for reason in train.left_out | test.left_out
        },
        leaks=tuple(dict.fromkeys(train.leaks + test.leaks)),
    )


def _targets(train: Dataset, test: Dataset) -> NDArray[Any] | None:
    """The training file decides the task, since a few numbers may pass for classes."""
    if train.y is None or test.y is None:
        return None
    if train.y.ndim == 2:
        names = list(train.columns["label"])
        if absent := [name for name in names if name not in test.columns["label"]]:
            raise ValueError(f"The test set lacks the label {absent[0]!r}")
        return np.concatenate([train.y, test.named_y[names]])
    if train.task == REGRESSION.name:
        return np.concatenate([train.y, as_numbers(test.y, test.bags.ids, "label")])
    if train.y.dtype.kind != test.y.dtype.kind:
        return np.concatenate([as_text(train.y), as_text(test.y)])
    return np.concatenate([train.y, test.y])


def _covariates(train: Bags, test: Bags) -> pd.DataFrame | None:
    if train.covariates is None or test.covariates is None:
        return None
    if absent := [name for name in train.covariates if name not in test.covariates]:
        raise ValueError(f"The test set lacks the covariate {absent[0]!r}")
    both = pd.concat([train.covariates, test.covariates[train.covariates.columns]])
    return both.reset_index(drop=True)


def _related(dataset: Dataset) -> set[str]:
    """The groups, and the patients that are bags by merging."""
    groups = set(() if dataset.groups is None else dataset.groups)
    return groups | set(dataset.bags.ids) if "merge_by" in dataset.columns else groups


def _joined(train: Bags, test: Bags, notices: list[str]) -> Bags:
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
        notices.append(f"Both files have a bag {shared[0][0]!r}, so test ids start with {prefix!r}")
    return Bags.from_offsets(
        _stacked(train, test),
        np.concatenate([train.offsets, train.n_instances + test.offsets[1:]]),
        [*train.ids, *(prefix + name for name in test.ids)],
        feature_names=train.feature_names,
        instance_ids=_of_both(train.instance_ids, test.instance_ids),
        coords=_of_both(train.coords, test.coords),
        annotations=_shared(train.annotations or {}, test.annotations or {}),
        copy=False,
    )


def _stacked(train: Bags, test: Bags) -> Any:
    if train.is_sparse or test.is_sparse:
        return Bags([*train, *test]).instances
    shape = train.n_instances + test.n_instances, train.n_features
    parts = train.instances, test.instances
    return np.concatenate(parts, out=new_matrix(shape, np.result_type(*parts)))


def _of_both(first: NDArray[Any] | None, second: NDArray[Any] | None) -> NDArray[Any] | None:
    return None if first is None or second is None else np.concatenate([first, second])


def _shared(first: dict[str, Any], second: dict[str, Any]) -> dict[str, Any]:
    return {name: _of_both(first[name], second[name]) for name in first if name in second}
