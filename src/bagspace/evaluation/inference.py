"""How sure a score on one dataset is: its interval, and tests against chance and other methods.

These tests decide what every table and report calls significant within a dataset.
`benchmarks/false_alarms.py` measures how often they find a difference in pure noise.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import stdtr, stdtrit

from bagspace.tasks.catalog import METRICS, Metric
from bagspace.tasks.target import Predictions, Target

Floats = NDArray[np.float64]
RESAMPLES = 400


class TestedFold(NamedTuple):
    """The indices of a fold's test bags, a method's predictions for them, and their metrics."""

    repeat: int
    bags: NDArray[np.int64]
    predictions: Predictions
    metrics: Mapping[str, float]


class Interval(NamedTuple):
    """A value, its confidence interval and its p-value. What is unknown is NaN."""

    value: float
    low: float = math.nan
    high: float = math.nan
    p_value: float = math.nan


@dataclass(frozen=True)
class Estimate:
    """A metric's `value`, with all that is needed to tell its standard error.

    `draws` has a row for each repeat, and a column for each fold or bootstrap sample. The variance
    of `value` is `factor` times the variance within a row, with `df` degrees of freedom. Two
    methods on the same test bags have paired draws. `units` is the number of independent bags or
    groups that were tested.
    """

    value: float
    draws: Floats
    factor: float
    df: int
    units: int

    @property
    def error(self) -> float:
        """The standard error; NaN without two draws."""
        rows = [known for row in self.draws if len(known := row[np.isfinite(row)]) > 1]
        if not rows or self.df < 1:
            return math.nan
        return math.sqrt(self.factor * np.mean([row.var(ddof=1) for row in rows]))


def by_repeat(folds: Sequence[TestedFold]) -> dict[int, list[TestedFold]]:
    """Group folds by their repeat. They must be sorted by it."""
    return {repeat: list(own) for repeat, own in groupby(folds, lambda fold: fold.repeat)}


def pooled_predictions(folds: Sequence[TestedFold]) -> Predictions:
    return Predictions.pooled([fold.predictions for fold in folds])


def lacks_a_class(target: Target, folds: Sequence[TestedFold]) -> bool:
    """Whether some fold lacks a class, so that metrics must be computed from whole repeats."""
    return not all(target.suffices(fold.predictions.truth) for fold in folds)


def over_folds(
    value: float, draws: Floats, test_train_ratio: float, units: int, count: int | None = None
) -> Estimate:
    """Return the estimate of a mean over repeats (rows of `draws`) and folds (columns).

    Its variance is (1 / k + `test_train_ratio`) s², after Nadeau and Bengio (2003). Repeats reuse
    the same bags, so k is the number of folds in one repeat, and s² is the variance within a
    repeat. If the folds overlap, give k as `count`.
    """
    count = count or draws.shape[1]
    return Estimate(value, draws, 1 / count + test_train_ratio, count - 1, units)


def distinct_folds(n_folds: int, n_tests: float, n_bags: float) -> int:
    """Return the number of folds that the tested bags would fill if each were tested only once.

    `n_folds` folds hold `n_tests` test bags in all, of which `n_bags` are distinct. The two differ
    only where given splits test some bag twice.
    """
    return min(n_folds, max(2, round(n_folds * n_bags / n_tests)))


def cross_validated(
    target: Target, folds: Sequence[TestedFold], test_train_ratio: float, units: int
) -> dict[str, Estimate]:
    """Estimate each metric from cross-validation folds, which must be sorted by repeat.

    A metric that is computed from a whole repeat's predictions has no score per fold. Its jackknife
    pseudo-values are used instead: k · (the score of all k folds) − (k − 1) · (the score without
    this fold).
    """
    pools_all = lacks_a_class(target, folds)
    repeats = list(by_repeat(folds).values())
    values = [_of_repeat(target, own, pools_all) for own in repeats]
    names = [name for name in METRICS if all(name in found for found in values)]
    pooled = [name for name in names if pools_all or METRICS[name].pooled]
    rest = [_without_each(target, own) if pooled else [] for own in repeats]
    tested = np.concatenate([fold.bags for fold in repeats[0]])
    estimates, count = {}, distinct_folds(len(repeats[0]), len(tested), len(np.unique(tested)))
    for name in names:
        whole = np.array([found[name] for found in values])
        if name in pooled:
            others = np.array([[found.get(name, math.nan) for found in row] for row in rest])
            draws = others.shape[1] * whole[:, None] - (others.shape[1] - 1) * others
        else:
            draws = np.array([[fold.metrics[name] for fold in own] for own in repeats])
        estimates[name] = over_folds(float(whole.mean()), draws, test_train_ratio, units, count)
    return estimates


def bootstrapped(
    target: Target, fold: TestedFold, groups: NDArray[np.int64]
) -> dict[str, Estimate]:
    """Estimate each metric on a fixed test set, by bootstrap samples of its bags' `groups`.

    Every method gets the same samples, so their draws are paired.
    """
    order = np.argsort(groups, kind="stable")
    members = np.split(order, np.flatnonzero(np.diff(groups[order])) + 1)
    count, rng = len(members), np.random.default_rng(0)
    found = []
    for _ in range(RESAMPLES if count > 1 else 0):
        rows = np.concatenate([members[index] for index in rng.integers(count, size=count)])
        found.append(target.metrics(fold.predictions.take(rows)))
    return {
        name: Estimate(
            value,
            np.array([[metrics.get(name, math.nan) for metrics in found]]),
            count / max(count - 1, 1),
            count - 1,
            count,
        )
        for name, value in fold.metrics.items()
    }


def repeat_score(target: Target, folds: Sequence[TestedFold]) -> dict[str, float]:
    """The metrics of one repeat."""
    return _of_repeat(target, folds, lacks_a_class(target, folds))


def interval(estimate: Estimate, metric: Metric, alpha: float) -> Interval:
    """Return the confidence interval, and the p-value against chance if that level is known.

    A proportion such as the AUC gets Wilson's interval, which stays within 0 and 1 and is not empty
    at a perfect score. Its sample size is the one that the standard error implies (Korn and
    Graubard, 1998), and at most the number of units. Other metrics get Student's interval. The
    p-value is under `alpha` exactly when the interval lies wholly on the better side of chance.
    """
    value, error, chance = estimate.value, estimate.error, metric.chance
    if math.isnan(error):
        return Interval(value)
    quantile = stdtrit(estimate.df, 1 - alpha / 2)
    if metric.bounds == (0, 1):
        variance = value * (1 - value)
        size = min(estimate.units, variance / error**2) if variance and error else estimate.units
        pull = quantile**2 / size
        centre = (value + pull / 2) / (1 + pull)
        reach = quantile * math.sqrt((variance + pull / 4) / size) / (1 + pull)
        error = math.nan if chance is None else math.sqrt(chance * (1 - chance) / size)
    else:
        centre, reach = value, quantile * error
    low = min(value, max(centre - reach, metric.bounds[0]))
    high = max(value, min(centre + reach, metric.bounds[1]))
    if chance is None:
        return Interval(value, low, high)
    t = _ratio(metric.sign * (value - chance), error)
    return Interval(value, low, high, min(1.0, float(2 * stdtr(estimate.df, -t))))


def difference(a: Estimate, b: Estimate, metric: Metric, alpha: float, n_methods: int) -> Interval:
    """Return a − b, with its interval and its two-sided p-value.

    Both have Bonferroni's correction for all pairs of `n_methods`, so they also hold when b was
    picked as the best. A proportion moves in steps, and a few folds may show the very same lead by
    chance. Its standard error is therefore taken to be at least 1 / units.
    """
    lead, least = a.value - b.value, 1 / a.units if metric.bounds == (0, 1) else 0
    if math.isnan(error := float(np.maximum(replace(a, draws=a.draws - b.draws).error, least))):
        return Interval(lead)
    # Tukey's range would assume one variance for all pairs, and each has its own few folds.
    tails = n_methods * (n_methods - 1)
    p_value = min(1, tails * stdtr(a.df, -abs(_ratio(lead, error))))
    reach = error * stdtrit(a.df, 1 - alpha / tails)
    most = metric.bounds[1] - metric.bounds[0]
    return Interval(lead, max(lead - reach, -most), min(lead + reach, most), float(p_value))


def permutation_p_values(observed: Floats, permuted: Floats) -> tuple[Floats, Floats]:
    """Return each method's p-value by permutation, plain and adjusted for the number of methods.

    `permuted` has a row for each permutation and a column for each method. The plain p-value is the
    share of permutations in which the method scores as high as `observed`. The adjusted one counts
    those in which any method does (Westfall and Young, 1993). A permutation without a score counts
    against its own method only.
    """
    bar, count = observed - 1e-12, len(permuted) + 1
    reached = ~(permuted < bar)
    by_any = reached | (np.nan_to_num(permuted, nan=-np.inf).max(axis=1, keepdims=True) >= bar)
    return (1 + reached.sum(axis=0)) / count, (1 + by_any.sum(axis=0)) / count


def _of_repeat(target: Target, folds: Sequence[TestedFold], pools_all: bool) -> dict[str, float]:
    names = [name for name in METRICS if all(name in fold.metrics for fold in folds)]
    means = {
        name: float(np.mean([fold.metrics[name] for fold in folds]))
        for name in names
        if not (pools_all or METRICS[name].pooled)
    }
    is_whole = all(name in means for fold in folds for name in fold.metrics) and not pools_all
    return means if is_whole else _pooled_metrics(target, folds) | means


def _without_each(target: Target, folds: list[TestedFold]) -> list[dict[str, float]]:
    return [_pooled_metrics(target, folds[:k] + folds[k + 1 :]) for k in range(len(folds))]


def _pooled_metrics(target: Target, folds: Sequence[TestedFold]) -> dict[str, float]:
    return target.metrics(pooled_predictions(folds))


def _ratio(lead: float, error: float) -> float:
    return lead / max(error, 1e-12 * abs(lead), 1e-300)
