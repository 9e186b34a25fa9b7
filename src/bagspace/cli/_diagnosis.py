"""What in a dataset could mislead a study of it."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Any

import numpy as np

from bagspace.bags import Bags
from bagspace.bags.scaling import learn_scaling
from bagspace.cli._console import counted, listed
from bagspace.io import Dataset
from bagspace.tasks.labels import encode_labels

_SCALE_RATIO = 100
_SIZE_AUC, _SIZE_P = 0.7, 0.01
_FEW_BAGS = 5
_IMBALANCE = 10


def diagnose(dataset: Dataset) -> Iterator[str]:
    """A sentence or two for each finding."""
    yield from _scales(dataset.bags)
    yield from _duplicates(dataset.bags, dataset.y)
    if dataset.bags.sizes.max() == 1:
        yield "Every bag has one instance. Is the bag column the right one?"
    if dataset.y is None:
        return
    try:
        classes, codes = encode_labels(dataset.y, dataset.bags.ids)
    except ValueError as error:
        yield str(error)
        return
    yield from _balance(classes.tolist(), codes)
    yield from _sizes(dataset.bags, classes.tolist(), codes)


def _scales(bags: Bags) -> Iterator[str]:
    names = range(1, bags.n_features + 1) if bags.feature_names is None else bags.feature_names
    extent = bags.instances.max(axis=0) - bags.instances.min(axis=0)
    varies = (extent.toarray() if bags.is_sparse else extent).ravel() > 0
    # Sparse data is expected to have columns that are never used.
    if not (varies.all() or bags.is_sparse):
        constant = [names[index] for index in np.flatnonzero(~varies)]
        yield f"Constant features tell nothing: {listed(constant)}."
    if not varies.any():
        return
    spread = np.where(varies, learn_scaling(bags.instances)[1], np.nan)
    low, high = int(np.nanargmin(spread)), int(np.nanargmax(spread))
    if spread[high] > _SCALE_RATIO * spread[low]:
        yield (
            f"Features are on very different scales: the standard deviation is {spread[high]:.3g} "
            f"for {names[high]!r} and {spread[low]:.3g} for {names[low]!r}. `fit` and `compare` "
            "z-score them; `distances` does so with --scale."
        )


def _duplicates(bags: Bags, y: Any) -> Iterator[str]:
    alike = defaultdict(list)
    for index, bag in enumerate(bags):
        alike[hashlib.sha256(b"".join(sorted(_row_hashes(bag)))).digest()].append(index)
    if not (sets := [members for members in alike.values() if len(members) > 1]):
        return
    shown = [" = ".join([*bags.ids[some[:4]], *(["..."] if some[4:] else [])]) for some in sets]
    clashes = 0 if y is None else sum(len(set(y[members])) > 1 for members in sets)
    yield (
        f"Duplicate bags hold the same instances: {listed(shown)}. On both sides of a split they "
        "flatter every method: remove them, or give them one group."
        + (f" The labels differ in {counted(clashes, 'such set')}." if clashes else "")
    )


def _row_hashes(bag: Any) -> Iterator[bytes]:
    if isinstance(bag, np.ndarray):
        rows = (row.tobytes() for row in bag + 0.0)  # The sum turns -0 into 0.
    else:
        spans = map(slice, bag.indptr, bag.indptr[1:])
        rows = (bag.indices[span].tobytes() + bag.data[span].tobytes() for span in spans)
    return (hashlib.sha256(row).digest() for row in rows)


def _balance(classes: list[Any], codes: Any) -> Iterator[str]:
    (_, most), *_, (code, least) = Counter(codes.tolist()).most_common()
    if least < _FEW_BAGS:
        yield f"Class {classes[code]!r} has only {counted(least, 'bag')}: scores will be uncertain."
    elif most >= _IMBALANCE * least:
        yield (
            f"Class {classes[code]!r} is outnumbered {most / least:.0f} to 1. Accuracy will "
            "mislead; consider `fit --param class_weight=balanced`."
        )


def _sizes(bags: Bags, classes: list[Any], codes: Any) -> Iterator[str]:
    from scipy.stats import mannwhitneyu

    if np.ptp(bags.sizes) == 0:
        return
    found = []
    for code, label in enumerate(classes):
        own, rest = bags.sizes[codes == code], bags.sizes[codes != code]
        test = mannwhitneyu(own, rest)
        auc = test.statistic / (len(own) * len(rest))
        if max(auc, 1 - auc) >= _SIZE_AUC and test.pvalue < _SIZE_P:
            found.append((round(max(auc, 1 - auc), 9), auc > 0.5, label))
    if found:
        auc, is_larger, label = max(found)
        yield (
            f"Bag size predicts the label, with an AUC of {100 * auc:.0f}: bags of class {label!r} "
            f"are {'larger' if is_larger else 'smaller'}. A method may learn only that."
        )
