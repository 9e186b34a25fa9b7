"""Regression: a number for each bag."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from bagspace.tasks.catalog import REGRESSION
from bagspace.tasks.labels import one_per_bag
from bagspace.tasks.target import Labels, Predictions, Target, Values, refuse_positive

_N_STRATA = 4


def as_numbers(y: Any, ids: Values, what: str = "target") -> Values:
    """Return a finite float for each bag, or say which bag has none."""
    numbers = []
    for name, item in zip(ids, one_per_bag(y, ids, what).tolist(), strict=True):
        try:
            number = float(item)
        except (TypeError, ValueError):
            number = math.nan
        if not math.isfinite(number):
            raise ValueError(f"Bag {name!r} has the {what} {item!r}, which is not a number")
        numbers.append(number)
    return np.array(numbers)


def training_numbers(y: Any, ids: Values) -> Values:
    """Do `as_numbers` for training bags, whose targets must also vary."""
    numbers = as_numbers(y, ids)
    if np.ptp(numbers) == 0:
        raise ValueError(f"All {len(ids)} bags have the target {numbers[0]:g}: it must vary")
    return numbers


def quantiles(y: Values, count: int = _N_STRATA) -> Values:
    """Cut the sorted targets into `count` equal parts, and return each bag's. Ties share a part."""
    return np.searchsorted(np.sort(y), y) * count // len(y)


def spearman(truth: Values, predicted: Values) -> float:
    """The rank correlation; NaN where the predictions are all the same."""
    from scipy.stats import spearmanr

    return float(spearmanr(truth, predicted).statistic) if np.ptp(predicted) else math.nan


@dataclass(frozen=True)
class Numbers(Target):
    """A method's score is its prediction."""

    score_alias = "predicted"
    error_title = "Absolute error"
    error_is_share = False

    @staticmethod
    def read(
        files: Sequence[tuple[str, Values]], ids: Values, positive: str | None
    ) -> tuple[Labels, str | None]:
        refuse_positive(positive, REGRESSION.name)
        training_numbers(files[0][1], ids)
        return Numbers.texts(np.concatenate([part for _, part in files])), None

    @staticmethod
    def texts(y: Any) -> Labels:
        return np.asarray(y).astype(np.float64).astype(str)

    def y(self, labels: Labels) -> Values:
        return labels.astype(np.float64)

    def truth(self, y: Values) -> Values:
        return y

    def strata(self, y: Values) -> Values:
        return quantiles(y)

    def needed(self, y: Values) -> dict[str, Values]:
        return {"The dataset": np.ones(len(y), dtype=bool)}

    def suffices(self, truth: Values) -> bool:
        return len(np.unique(truth)) > 1

    def summary(self, y: Values) -> dict[str, Any]:
        return {"target": f"{y.min():.4g} to {y.max():.4g}, median {np.median(y):.4g}"}

    def predicted(self, model: Any, bags: Any, scores: Values) -> Values:
        return scores

    def metrics(self, predictions: Predictions) -> dict[str, float]:
        truth, scores, _ = predictions
        # Errors are defined for a single bag; the others compare bags.
        defined = [m for m in REGRESSION.metrics if not m.pooled or self.suffices(truth)]
        found = {metric.name: metric.compute(truth, scores) for metric in defined}
        return {name: value for name, value in found.items() if math.isfinite(value)}

    def errors(self, predictions: Predictions) -> Values:
        return np.abs(predictions.scores - predictions.truth)

    def in_words(self, y: Values) -> str:
        return f"targets from {self.summary(y)['target']}, standard deviation {y.std():.3g}"

    @property
    def outputs(self) -> dict[str, Any]:
        return {"a higher prediction": None}

    def colourings(self, y: Values) -> dict[str, Values]:
        return {"target": y}
