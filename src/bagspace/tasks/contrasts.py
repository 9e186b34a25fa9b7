"""Cutting any target into classes, for the checks that ask whether a column gives it away."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from bagspace.tasks.catalog import MULTILABEL, REGRESSION, SURVIVAL
from bagspace.tasks.regression import quantiles
from bagspace.tasks.target import Values


class Contrast(NamedTuple):
    """Names of classes, each bag's index among them, and the numbers that they were cut from."""

    classes: list[Any]
    codes: Values
    numbers: Values | None = None


def contrasts(task: str, y: Values, label_names: Sequence[str] = ()) -> Iterator[Contrast]:
    """Yield each way to divide the bags by their target, unless it puts them all in one class."""
    if task == MULTILABEL.name:
        columns = zip(label_names, y.T, strict=True)
        found = [Contrast([f"not {name}", name], column) for name, column in columns]
    elif task == SURVIVAL.name:
        by_time = Contrast(["short time", "long time"], quantiles(y["time"], 2), y["time"])
        found = [Contrast(["censored", "event"], y["event"].astype(np.int64)), by_time]
    elif task == REGRESSION.name:
        found = [Contrast(["low target", "high target"], quantiles(y, 2), y)]
    else:
        classes, codes = np.unique(y, return_inverse=True)
        found = [Contrast(classes.tolist(), codes)]
    return (contrast for contrast in found if np.ptp(contrast.codes))
