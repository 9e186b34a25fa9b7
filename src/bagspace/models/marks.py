"""The features and annotations in which a bag's highest-scoring instances differ from the rest.

Each such difference is called a mark.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bagspace.bags import Bags
from bagspace.bags.scaling import learn_scaling
from bagspace.io.columns.numbers import MISSING
from bagspace.io.input_table import cell_text
from bagspace.io.raw.record import SHOWN

Floats = NDArray[np.float64]

TOP_PERCENT = 5
# A bag with more instances than this is summarised, since nobody would read them one by one.
LARGEST_LISTED = 30
_MOST_MARKS = 20
# More values than this are ids or measurements, and not kinds of instance.
_MOST_VALUES = 50


@dataclass(frozen=True)
class Mark:
    """A feature, or one `value` of an annotation, in a bag's `top` instances and in its `others`.

    For a feature those are means, and their `difference` is in the bag's standard deviations.
    For an annotation all three are shares.
    """

    name: str
    value: str | None
    top: float
    others: float
    difference: float


@dataclass(frozen=True)
class Marks:
    """What sets a bag's `n_top` highest instances apart: up to 20 of each kind, strongest first."""

    n_top: int
    features: list[Mark]
    annotations: list[Mark]


def bag_marks(bags: Bags, scores: list[Floats]) -> list[Marks | None]:
    """Return the marks of each bag. A bag has None if it is small, or its scores are all alike."""
    names, found = feature_names(bags), list[Marks | None]()
    for index, values in enumerate(scores):
        if len(values) <= LARGEST_LISTED or are_alike(values):
            found.append(None)
            continue
        bag, is_top = bags[index : index + 1], top_instances(values)
        features = _feature_marks(bag.instances, names, is_top) if bags.is_vector else []
        annotations = _annotation_marks(bag.annotations, is_top)
        marks = Marks(int(is_top.sum()), features, annotations)
        found.append(marks if features or annotations else None)
    return found


def are_alike(scores: Floats) -> bool:
    """Whether the scores differ by no more than rounding."""
    return bool(np.ptp(scores) <= 1e-9 * np.abs(scores).max())


def top_instances(scores: Floats) -> NDArray[np.bool_]:
    """Which of a bag's instances are among its highest 5 %; at least one.

    Instances that tie at the cut go in or out together, so the order of the rows does not matter.
    """
    count = max(1, len(scores) * TOP_PERCENT // 100)
    cut = np.sort(scores)[-count]
    choices = [top for top in (scores >= cut, scores > cut) if top.any() and not top.all()]
    return min(choices, key=lambda top: abs(top.sum() - count), default=scores >= cut)


def feature_names(bags: Bags) -> list[str]:
    """The features' names, or "feature 1", "feature 2", ... if they have none."""
    if bags.feature_names is not None:
        return list(bags.feature_names)
    return [f"feature {number}" for number in range(1, bags.n_features + 1)]


def annotation_columns(
    annotations: Mapping[str, NDArray[Any]] | None, count: int
) -> tuple[list[tuple[str, str]], Floats]:
    """Pairs of an annotation and a value, and a 0/1 matrix of `count` rows with a column for each.

    Only annotations with 2 to 50 distinct values count. A missing value has no column.
    """
    pairs: list[tuple[str, str]] = []
    columns = [np.empty((count, 0))]
    for name, values in (annotations or {}).items():
        if name in SHOWN:  # It holds the instance itself, and no kind of instance.
            continue
        codes, distinct = pd.factorize(values, sort=True)
        texts = [cell_text(value) for value in distinct.tolist()]
        present = [code for code, text in enumerate(texts) if text.lower() not in MISSING]
        if 2 <= len(present) <= _MOST_VALUES:
            pairs += [(name, texts[code]) for code in present]
            columns.append(codes[:, None] == present)
    return pairs, np.hstack(columns)


def _feature_marks(instances: Any, names: list[str], is_top: NDArray[np.bool_]) -> list[Mark]:
    top, others = _means(instances, is_top), _means(instances, ~is_top)
    differences = (top - others) / learn_scaling(instances)[1]
    return [
        Mark(names[i], None, float(top[i]), float(others[i]), float(differences[i]))
        for i in _strongest(differences)
    ]


def _annotation_marks(
    annotations: Mapping[str, NDArray[Any]] | None, is_top: NDArray[np.bool_]
) -> list[Mark]:
    pairs, columns = annotation_columns(annotations, len(is_top))
    top, others = _means(columns, is_top), _means(columns, ~is_top)
    # A value that only one instance has, such as its barcode, is no kind of instance.
    differences = np.where(columns.sum(axis=0) > 1, top - others, 0)
    return [
        Mark(pairs[i][0], pairs[i][1], float(top[i]), float(others[i]), float(differences[i]))
        for i in _strongest(differences)
    ]


def _means(matrix: Any, rows: NDArray[np.bool_]) -> Floats:
    return np.asarray(matrix[rows].astype(np.float64).sum(axis=0)).ravel() / rows.sum()


def _strongest(differences: Floats) -> NDArray[np.intp]:
    """Return the largest differences, ignoring rounding. Of +x and −x, the positive goes first."""
    sizes = np.abs(differences).round(6)
    found = np.flatnonzero(sizes)
    return found[np.lexsort((differences[found] < 0, -sizes[found]))][:_MOST_MARKS]
