"""Bags that resemble each other for another reason than their label."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bagspace.bags.groups import duplicate_sets
from bagspace.bags.sides import count_shared
from bagspace.io import Dataset
from bagspace.io.cohort.bag_table import number_keys
from bagspace.io.columns.names import is_batch, is_group, is_id
from bagspace.io.columns.numbers import is_number
from bagspace.io.errors import counted, quoted
from bagspace.tasks.contrasts import Contrast

_BATCH_AUC, _BATCH_P = 0.7, 0.01
# Under any name, this many words that each mark a few bags are taken for patients.
_MANY_VALUES, _BAGS_PER_VALUE = 10, 10


def duplicates(dataset: Dataset) -> Iterator[str]:
    if not (sets := duplicate_sets(dataset.bags)):
        return
    ids, y = dataset.bags.ids, dataset.y
    shown = [" = ".join([*ids[some[:4]], *(["..."] if some[4:] else [])]) for some in sets[:5]]
    more = f" and {counted(len(sets) - 5, 'more set')}" if sets[5:] else ""
    clashes = 0 if y is None else sum(len(np.unique(y[members], axis=0)) > 1 for members in sets)
    yield (
        f"Duplicate bags hold the same instances: {', '.join(shown)}{more}. `compare` and `fit` "
        "never train on one copy and test on another, but count each."
        + (f" The labels differ in {counted(clashes, 'such set')}." if clashes else "")
    )


def repeated_patients(dataset: Dataset) -> Iterator[str]:
    for name, column in dataset.bag_columns.items():
        if not (is_group(name) or (not is_batch(name) and _is_like_patients(name, dataset))):
            continue
        values = _numbered(column)
        count = values.max() + 1
        if 1 < count < len(values) and _may_be_parted(values, dataset):
            yield (
                f"{quoted(name)} repeats: {len(values):,} bags have {count:,} values of it. "
                "Related bags on both sides of a split flatter every method, even on noise. Keep "
                f"them together with group={name!r}"
            )


def telling_batches(dataset: Dataset, targets: list[Contrast]) -> Iterator[str]:
    for name, column in dataset.bag_columns.items():
        if not (is_batch(name) and _may_be_parted(values := _numbered(column), dataset)):
            continue
        if (auc := max((_predicts(values, t.codes) for t in targets), default=0)) >= _BATCH_AUC:
            yield (
                f"{quoted(name)} predicts the label, with an AUC of {100 * auc:.0f}. A method may "
                "learn where a bag comes from, and not what it is. To test on values of it that "
                f"training has not seen, give group={name!r}"
            )


def _numbered(column: NDArray[Any]) -> NDArray[np.int64]:
    """A code for each value. Bags without a value have nothing in common."""
    return number_keys([f"={value}" if value else str(i) for i, value in enumerate(column)])[0]


def _is_like_patients(name: str, dataset: Dataset) -> bool:
    """Many values: under the name of an id, or words whose bags nearly always share their label."""
    column = dataset.bag_columns[name]
    words = set(column) - {None}
    is_many = len(words) >= max(_MANY_VALUES, len(column) / _BAGS_PER_VALUE)
    if is_many and is_id(name):
        return True
    if dataset.y is None or not is_many or any(map(is_number, words)):
        return False
    values, labels = _numbered(column), np.unique(dataset.y, axis=0, return_inverse=True)[1].ravel()
    mixed = len(set(zip(values, labels, strict=True))) - len(set(values))
    return mixed <= 0.05 * len(words) and _is_associated(values, labels)


def _may_be_parted(values: NDArray[np.int64], dataset: Dataset) -> bool:
    """Whether bags with one value can come to lie on both sides of a split."""
    if dataset.splits is not None:
        return any(count_shared(dataset.splits, values))
    groups = range(len(values)) if dataset.groups is None else dataset.groups
    return len(set(zip(values, groups, strict=True))) > len(set(values))


def _counts(values: NDArray[np.int64], codes: NDArray[np.int64]) -> NDArray[np.float64]:
    counts = np.zeros((values.max() + 1, codes.max() + 1))
    np.add.at(counts, (values, codes), 1)
    return counts


def _is_associated(values: NDArray[np.int64], codes: NDArray[np.int64]) -> bool:
    """Whether bags with one value share their class more often than with shuffled labels."""
    rng = np.random.default_rng(0)

    def agreeing(labels: NDArray[np.int64]) -> float:
        return float(np.sum(_counts(values, labels) ** 2 / np.bincount(values)[:, None]))

    shuffled = (agreeing(rng.permutation(codes)) for _ in range(round(2 / _BATCH_P)))
    return agreeing(codes) > max(shuffled) + 1e-9


def _predicts(values: NDArray[np.int64], codes: NDArray[np.int64]) -> float:
    """The best AUC of a class's share among the other bags with the same value; 0 if by chance."""
    from scipy.stats import mannwhitneyu

    if not _is_associated(values, codes):
        return 0.0
    best, others = 0.0, np.bincount(values)[values] - 1
    for code, column in enumerate(_counts(values, codes).T):
        own = codes == code
        shares = (column[values] - own + own.mean()) / (others + 1)
        statistic = mannwhitneyu(shares[own], shares[~own]).statistic
        best = max(best, statistic / (own.sum() * (~own).sum()))
    return best
