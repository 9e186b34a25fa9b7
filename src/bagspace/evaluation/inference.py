"""How sure a score on one dataset is: its interval, and tests against chance and other methods.

These tests decide what every table and report calls significant within a dataset.
`benchmarks/false_alarms.py` measures how often they find a difference in pure noise.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import stdtr, stdtrit

from bagspace.evaluation.bootstrap import effective_sizes, resampled_metrics
from bagspace.tasks.catalog import METRICS, Metric
from bagspace.tasks.target import Predictions, Target, Values

Floats = NDArray[np.float64]

# An interval of an error reaches at most this many times above and below its value.
_WIDEST_FACTOR = 1000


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
    groups that were tested, or for a bootstrap the number of trials that a proportion is worth.
    """

    value: float
    draws: Floats
    factor: float
    df: int
    units: float
    is_bootstrap: bool = False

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


def bootstrapped(target: Target, predictions: Predictions, units: Values) -> dict[str, Estimate]:
    """Estimate each metric that these test bags define, by bootstrap samples of their `units`.

    Every method gets the same samples, so their draws are paired. A few large errors decide the
    variance of an error metric, which is therefore itself uncertain. For squared normal errors it
    has a seventh of the units as its degrees of freedom (Satterthwaite).
    """
    count, sizes = len(np.unique(units)), effective_sizes(target, predictions, units)
    estimates = {}
    for name, own in resampled_metrics(target, predictions, units).items():
        is_error = name in METRICS and not METRICS[name].higher_is_better
        df = min(count - 1, 2 + count // 7) if is_error else count - 1
        if math.isfinite(value := float(own[0])):
            factor, size = count / max(count - 1, 1), sizes.get(name, count)
            estimates[name] = Estimate(value, own[None, 1:], factor, df, size, is_bootstrap=True)
    return estimates


def of_some_bags(
    target: Target, folds: Sequence[TestedFold], bags: Values, units: Values
) -> dict[str, Estimate]:
    """Estimate each metric on some of the tested `bags`, from the folds' pooled predictions.

    `units` has an entry for every bag of the dataset. Repeats are averaged sample by sample.
    """
    repeats = []
    for own in by_repeat(folds).values():
        tested = np.concatenate([fold.bags for fold in own])
        rows = np.flatnonzero(np.isin(tested, bags))
        repeats.append(
            bootstrapped(target, pooled_predictions(own).take(rows), units[tested[rows]])
        )
    return {
        name: replace(
            first,
            value=float(np.mean([found[name].value for found in repeats])),
            draws=np.mean([found[name].draws for found in repeats], axis=0),
        )
        for name, first in repeats[0].items()
        if all(name in found for found in repeats)
    }


def repeat_score(target: Target, folds: Sequence[TestedFold]) -> dict[str, float]:
    """The metrics of one repeat."""
    return _of_repeat(target, folds, lacks_a_class(target, folds))


def interval(estimate: Estimate, metric: Metric, alpha: float) -> Interval:
    """Return the confidence interval, and the p-value against chance if that level is known.

    A proportion such as the AUC gets Wilson's interval, which stays within 0 and 1 and is not empty
    at a perfect score. Its sample size is the one that the standard error implies (Korn and
    Graubard, 1998), and at most the number of units. Other metrics get Student's interval, which
    for a bootstrap is taken on the scale of `_unbounded`. The p-value is under `alpha` exactly when
    the interval lies wholly on the better side of chance.
    """
    value, error, chance = estimate.value, estimate.error, metric.chance
    if math.isnan(error):
        return Interval(value)
    quantile = stdtrit(estimate.df, 1 - alpha / 2)
    lead = math.nan if chance is None else value - chance
    if metric.bounds == (0, 1):
        variance = value * (1 - value)
        size = min(estimate.units, variance / error**2) if variance and error else estimate.units
        pull = quantile**2 / size
        centre = (value + pull / 2) / (1 + pull)
        reach = quantile * math.sqrt((variance + pull / 4) / size) / (1 + pull)
        low, high = centre - reach, centre + reach
        error = math.nan if chance is None else math.sqrt(chance * (1 - chance) / size)
    elif estimate.is_bootstrap:
        if not metric.bounds[0] < value < metric.bounds[1] or error <= 1e-12 * abs(value):
            return Interval(value)  # The bags are too few or too alike to show any spread.
        forth, back, slope = _unbounded(metric)
        error *= slope(value)
        if quantile * error > math.log(_WIDEST_FACTOR):
            return Interval(value)  # The bags are so few that an interval would rule out nothing.
        low, high = (float(back(forth(value) + side * quantile * error)) for side in (-1, 1))
        lead = math.nan if chance is None else forth(value) - forth(chance)
    else:
        low, high = value - quantile * error, value + quantile * error
    low, high = min(value, max(low, metric.bounds[0])), max(value, min(high, metric.bounds[1]))
    if chance is None:
        return Interval(value, low, high)
    t = _ratio(metric.sign * lead, error)
    return Interval(value, low, high, min(1.0, float(2 * stdtr(estimate.df, -t))))


def _unbounded(metric: Metric) -> tuple[Callable[[Any], Any], ...]:
    """A function that takes a metric's range to all numbers, its inverse and its derivative.

    These are the logarithm of an error, that of 1 − R², and Fisher's z of a correlation. On these
    scales a metric's spread hardly depends on its value, so that an interval covers as it should.
    """
    if metric.bounds == (-1, 1):
        return np.arctanh, np.tanh, lambda x: 1 / (1 - x**2)
    if metric.bounds[0] == 0:
        return np.log, np.exp, lambda x: 1 / x
    return lambda x: -np.log1p(-x), lambda z: -np.expm1(-z), lambda x: 1 / (1 - x)


def difference(a: Estimate, b: Estimate, metric: Metric, alpha: float, n_methods: int) -> Interval:
    """Return a − b, with its interval and its two-sided p-value.

    Both have Bonferroni's correction for all pairs of `n_methods`, so they also hold when b was
    picked as the best. A proportion moves in steps, and a few folds may show the very same lead by
    chance. Its standard error is therefore taken to be at least 1 / units.

    With very few folds, an interval may hold both zero and the largest difference that is possible.
    That says nothing, so there is then only the p-value.
    """
    lead, least = a.value - b.value, 1 / min(a.units, b.units) if metric.bounds == (0, 1) else 0
    if math.isnan(error := float(np.maximum(replace(a, draws=a.draws - b.draws).error, least))):
        return Interval(lead)
    # Tukey's range would assume one variance for all pairs, and each has its own few folds.
    tails = n_methods * (n_methods - 1)
    p_value = min(1, tails * stdtr(a.df, -abs(_ratio(lead, error))))
    reach = error * stdtrit(a.df, 1 - alpha / tails)
    most = metric.bounds[1] - metric.bounds[0]
    if reach >= max(abs(lead), most - abs(lead)):
        return Interval(lead, p_value=float(p_value))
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
