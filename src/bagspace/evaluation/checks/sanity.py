"""Features and classes that will teach little."""

from collections import Counter
from collections.abc import Iterator

import numpy as np

from bagspace.bags.rows import densified
from bagspace.bags.scaling import learn_scaling
from bagspace.io import Dataset
from bagspace.io.errors import counted, listed
from bagspace.tasks.contrasts import Contrast

_SCALE_RATIO = 100
_FEW_BAGS = 5
_IMBALANCE = 10


def scales(dataset: Dataset) -> Iterator[str]:
    bags, names = dataset.bags, dataset.feature_columns
    extent = bags.instances.max(axis=0) - bags.instances.min(axis=0)
    varies = densified(extent).ravel() > 0
    # Sparse data is expected to have columns that are never used.
    if not (varies.all() or bags.is_sparse):
        constant = [names[index] for index in np.flatnonzero(~varies)]
        yield f"Constant features tell nothing: {listed(constant, 5)}."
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


def balance(targets: list[Contrast], *, has_classes: bool) -> Iterator[str]:
    for classes, codes, numbers in targets:
        (_, most), *_, (code, least) = Counter(codes.tolist()).most_common()
        if least < _FEW_BAGS and numbers is None:
            few = f"has only {counted(least, 'bag')}"
            yield f"Class {classes[code]!r} {few}: scores will be uncertain."
        elif most >= _IMBALANCE * least and has_classes:
            yield (
                f"Class {classes[code]!r} is outnumbered {most / least:.0f} to 1. Accuracy will "
                "mislead; consider `fit --param class_weight=balanced`."
            )
