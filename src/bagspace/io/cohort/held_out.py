"""Making one dataset of a training file and a test file."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bagspace.bags import Bags
from bagspace.bags.gaps import refilled
from bagspace.bags.rows import concatenated
from bagspace.io.columns.names import is_person, is_scaffold, snake_case
from bagspace.io.dataset import Dataset
from bagspace.io.errors import counted
from bagspace.io.ids import Spellings
from bagspace.tasks.catalog import CLASSIFICATION, REGRESSION
from bagspace.tasks.labels import as_text
from bagspace.tasks.regression import as_numbers
from bagspace.utils.messages import option

_TEST_PREFIX = "test:"


def with_test_set(train: Dataset, test: Dataset, name: str) -> Dataset:
    """The training bags and then the test bags, with that as their one split.

    The test bags, from the file `name`, must have been read by the training bags' recipe.
    """
    if train.splits is not None:
        raise ValueError(
            "A test file and "
            + option("splits")
            + " both say which bags are tested. Give only one of them"
        )
    if train.y is not None and test.y is None:
        raise ValueError(f"{name} has no labels. Name their column with " + option("label"))
    notices = [*train.notices, *test.notices]
    bags = _joined(train.bags, test.bags, _test_ids(train, test, notices))
    if train.groups is not None or test.groups is not None:
        parts = zip((train, test), np.split(bags.ids, [len(train.bags)]), strict=True)
        bags.groups = np.concatenate([ids if d.groups is None else d.groups for d, ids in parts])
    return replace(
        train,
        bags=bags,
        y=_targets(train, test, name),
        instance_labels=_of_both(train.instance_labels, test.instance_labels),
        merged_from=_of_both(train.merged_from, test.merged_from),
        notices=tuple(dict.fromkeys(notices)),
        splits=((np.arange(len(train.bags)), np.arange(len(train.bags), len(bags))),),
        bag_columns=_bag_columns(train, test),
        left_out={
            reason: train.left_out.get(reason, ()) + test.left_out.get(reason, ())
            for reason in train.left_out | test.left_out
        },
    )


def _targets(train: Dataset, test: Dataset, name: str) -> NDArray[Any] | None:
    """Join the targets. The training file decides the task, since the test file may be small."""
    if train.y is None or test.y is None:
        return None
    if train.y.ndim == 2:
        names = list(train.columns["label"])
        if absent := [label for label in names if label not in test.columns["label"]]:
            raise ValueError(f"{name} lacks the label {absent[0]!r}, which the training file has")
        return np.concatenate([train.y, test.named_y[names]])
    if train.task == REGRESSION.name:
        return np.concatenate([train.y, as_numbers(test.y, test.bags.ids, "label")])
    if train.task == CLASSIFICATION.name:
        known = Spellings(sorted(set(as_text(train.y).tolist())), are_loose=True)
        labels = as_text(test.y).tolist()
        if unseen := [label for label in labels if known.find(label) is None]:
            raise ValueError(
                f"{name} has the label {unseen[0]!r}, which no training bag has. Correct it, or "
                "list the classes to keep with " + option("classes")
            )
        if "U" in train.y.dtype.kind + test.y.dtype.kind:
            return np.array([*as_text(train.y), *map(known.find, labels)])
    return np.concatenate([train.y, test.y])


def _covariates(train: Bags, test: Bags) -> pd.DataFrame | None:
    if train.covariates is None or test.covariates is None:
        return None
    if absent := [name for name in train.covariates if name not in test.covariates]:
        raise ValueError(
            f"The test set lacks the covariate {absent[0]!r}, which the training set has"
        )
    both = pd.concat([train.covariates, test.covariates[train.covariates.columns]])
    return both.reset_index(drop=True)


def _test_ids(train: Dataset, test: Dataset, notices: list[str]) -> list[str]:
    """The test bags' ids. One that is in both files is an error, unless the ids are row numbers."""
    places = {name: index for index, name in enumerate(train.bags.ids)}
    shared = [(name, index) for index, name in enumerate(test.bags.ids) if name in places]
    if not shared:
        return list(test.bags.ids)
    are_numbered = _are_row_numbers(train) and _are_row_numbers(test)
    for name, index in shared:
        first, second = train.bags[places[name]], test.bags[index]
        if not are_numbered or (first.shape == second.shape and not abs(first - second).sum()):
            raise ValueError(
                f"Bag {name!r} is in both the training and the test set, which share "
                f"{counted(len(shared), 'id')}. Remove such bags from one of them or, if they are "
                "different objects, give them different ids"
            )
    notices.append(
        "The training and test files both number their bags, so the ids of the test bags now start "
        f"with {_TEST_PREFIX!r}"
    )
    return [_TEST_PREFIX + name for name in test.bags.ids]


def _are_row_numbers(dataset: Dataset) -> bool:
    """Whether the ids count from 0 or 1 without a gap. Those of merged bags name patients."""
    ids = {*dataset.bags.ids, *(name for some in dataset.left_out.values() for name in some)}
    counts = ({*map(str, range(start, start + len(ids)))} for start in (0, 1))
    return "merge_by" not in dataset.columns and ids in counts


def _bag_columns(train: Dataset, test: Dataset) -> dict[str, NDArray[np.object_]]:
    """The columns of both files, with None where one lacks them.

    A column of patients or of scaffolds may have another name in each file.
    """
    known = dict(test.bag_columns)
    for name in (name for name in train.bag_columns if name not in known):
        kinds = [is_kind for is_kind in (is_person, is_scaffold) if is_kind(name)]
        alike = [
            n
            for n in known
            if snake_case(n) == snake_case(name) or any(is_kind(n) for is_kind in kinds)
        ]
        if own := next((n for n in alike if n not in train.bag_columns), None):
            known[name] = known.pop(own)
    blanks = np.full(len(train.bags), None), np.full(len(test.bags), None)
    return {
        name: np.concatenate([train.bag_columns.get(name, blanks[0]), known.get(name, blanks[1])])
        for name in train.bag_columns | known
    }


def _joined(train: Bags, test: Bags, test_ids: list[str]) -> Bags:
    bags = Bags.from_offsets(
        _stacked(train, test),
        np.concatenate([train.offsets, train.n_instances + test.offsets[1:]]),
        [*train.ids, *test_ids],
        feature_names=train.feature_names,
        instance_ids=_of_both(train.instance_ids, test.instance_ids),
        coords=_of_both(train.coords, test.coords),
        annotations=_shared(train.annotations or {}, test.annotations or {}),
        covariates=_covariates(train, test),
        copy=False,
    )
    if train.gaps and test.gaps:
        from scipy.sparse import vstack

        cells = vstack([train.gaps.cells, test.gaps.cells], format="csr")
        bags.gaps = replace(train.gaps, cells=cells)
    return refilled(bags, slice(len(train)))


def _stacked(train: Bags, test: Bags) -> Any:
    if train.is_sparse or test.is_sparse:
        return Bags([*train, *test]).instances
    return concatenated(train.matrix, test.matrix)


def _of_both(first: NDArray[Any] | None, second: NDArray[Any] | None) -> NDArray[Any] | None:
    return None if first is None or second is None else np.concatenate([first, second])


def _shared(first: dict[str, Any], second: dict[str, Any]) -> dict[str, Any]:
    return {name: _of_both(first[name], second[name]) for name in first if name in second}
