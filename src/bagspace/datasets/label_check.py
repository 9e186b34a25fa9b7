"""A dataset's labels against its second source: public copies are often mislabelled."""

import hashlib
import warnings
from collections import Counter
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bagspace.datasets.registry import DatasetInfo
from bagspace.tasks.catalog import CLASSIFICATION


def label_digest(y: Iterable[int]) -> str:
    """The start of the SHA-256 of the labels, written as one string of 0s and 1s."""
    text = "".join(str(int(label)) for label in y)
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def check_labels(info: DatasetInfo, y: NDArray[Any]) -> None:
    """Raise ValueError unless the labels are those that the manifest expects."""
    if not (mismatch := _mismatch(info, y)):
        return
    message = f"The labels of dataset {info.name!r} fail their check: {mismatch}."
    if not (info.untested and _is_near(info, y)):
        raise ValueError(f"{message} Its entry in data/datasets.yaml or its source is wrong.")
    # Nobody has counted this file, so the expectation may be what is wrong.
    warnings.warn(f"{message} The expected counts are approximate.", stacklevel=3)


def _is_near(info: DatasetInfo, y: NDArray[Any]) -> bool:
    """Whether each class is within 5 % of its expected size, as if a few bags were missing."""
    found = np.sum(y == 1), np.sum(y == 0)
    return np.allclose(found, (info.n_positive, info.n_bags - info.n_positive), rtol=0.05)


def _mismatch(info: DatasetInfo, y: NDArray[Any]) -> str | None:
    if info.n_events is not None and (events := int(y["event"].sum())) != info.n_events:
        return f"{events} bags have the event, against {info.n_events} in the manifest"
    if info.task != CLASSIFICATION.name:
        measured = [len(y), *(y.sum(axis=0).tolist() if info.labels else ())]
        listed = [info.n_bags, *(info.labels or {}).values()]
        return (
            None if measured == listed else f"the counts of bags are {measured}, against {listed}"
        )
    if info.classes:
        counts = Counter(y.tolist())
        return None if counts == info.classes else f"{dict(counts)}, against {info.classes}"
    positive, negative = int(np.sum(y == 1)), int(np.sum(y == 0))
    found = f"{positive} bags are positive and {negative} negative"
    if (reported := info.reported_counts) and (
        (positive, negative) != (reported.positive, reported.negative)
    ):
        return f"{found}, against {reported.positive} and {reported.negative} in {reported.by}"
    if (positive, len(y)) != (info.n_positive, info.n_bags):
        expected = f"{info.n_positive} and {info.n_bags - info.n_positive}"
        return f"{found}, against {expected} in the manifest"
    if (copy := info.second_copy) and label_digest(y) != copy.labels:
        return f"the class counts agree, but other bags are positive than in {copy.name}"
    return None
