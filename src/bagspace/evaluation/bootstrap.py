"""The metrics of bootstrap samples of a test set, computed for all samples at once.

A sample is a row of `weights`, which counts how often it holds each bag. A metric is NaN in a
sample that does not define it.

With weights of one these are the metrics of `bagspace.tasks`, and a test holds the two together.
Those are kept apart, since their sums round differently and stored scores must not change, and
since their C-index takes n log² n steps where this one takes n².
"""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
from numpy.typing import NDArray

from bagspace.tasks.survival import Survival
from bagspace.tasks.target import OneClass, Predictions, Target, Values

Floats = NDArray[np.float64]
RESAMPLES = 400
_CELLS_AT_ONCE = 2**22


def resampled_metrics(target: Target, predictions: Predictions, units: Values) -> dict[str, Floats]:
    """Return each metric of the bags as they are, and then of `RESAMPLES` samples of their `units`.

    The samples depend on the units alone, so those of two methods are paired.
    """
    with np.errstate(divide="ignore", invalid="ignore"):
        parts = [weighted_metrics(target, predictions, weights) for weights in _samples(units)]
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}


def _samples(units: Values) -> Iterator[Floats]:
    owners = np.unique(units, return_inverse=True)[1]
    count, rng = owners.max() + 1, np.random.default_rng(0)
    step = max(1, _CELLS_AT_ONCE // len(units))
    for start in range(0, RESAMPLES, step):
        drawn = rng.integers(count, size=(min(step, RESAMPLES - start), count))
        cells = drawn + count * np.arange(len(drawn))[:, None]
        weights = np.bincount(cells.ravel(), minlength=cells.size).reshape(cells.shape)[:, owners]
        yield np.vstack([np.ones((int(start == 0), len(units))), weights])


def weighted_metrics(
    target: Target, predictions: Predictions, weights: Floats
) -> dict[str, Floats]:
    """Return the task's metrics for each row of `weights`, and the rates of one class of two."""
    truth, scores, predicted = predictions
    if isinstance(target, Survival):
        return {"c_index": _concordance(truth, scores, weights)}
    if not (every := target.per_class(predictions)):
        return _of_numbers(truth, scores, weights)
    each = [_of_scores(one, weights) for one in target.scored_classes(predictions)]
    found = dict(zip(("auc", "average_precision"), np.mean(each, axis=0), strict=True))
    if predicted is None or truth.ndim == 2:
        return found
    recalls = np.array([_share(one.predicted, one.has, weights) for one in every.values()])
    found["accuracy"] = weights @ (truth == predicted) / weights.sum(axis=1)
    found["balanced_accuracy"] = np.nansum(recalls, axis=0) / np.isfinite(recalls).sum(axis=0)
    if target.focus is not None:
        for name, (right, among) in rates(every[target.focus]).items():
            found[name] = _share(right, among, weights)
    return found


def rates(one: OneClass) -> dict[str, tuple[Values, Values]]:
    """Return, for each rate, which decisions are right, and which bags are in its denominator."""
    assert one.predicted is not None
    among = {"sensitivity": one.has, "specificity": ~one.has}
    among |= {"ppv": one.predicted, "npv": ~one.predicted}
    return {name: (one.has == one.predicted, bags) for name, bags in among.items()}


def effective_sizes(target: Target, predictions: Predictions, units: Values) -> dict[str, float]:
    """Return, for each metric that is a proportion, the largest sample size for its interval.

    Resampling cannot show how a class varies if it has only a bag or two, or if all its bags happen
    to be right, and the interval would then be too narrow. So the sample size is limited to:

    - for a rate such as the sensitivity, the number of units in its denominator;
    - for average precision, the number of positive units;
    - for an AUC of p positive and n negative units, 4 p n / (p + n), which Newcombe's (2006)
      variance approaches at a perfect score;
    - for a C-index, three times the events, like the AUC of a rare class near chance.
    """

    def count(mask: Values) -> int:
        return len(np.unique(units[mask]))

    if isinstance(target, Survival):
        return {"c_index": 3 * count(predictions.truth[:, 1] > 0)}
    if not (every := target.per_class(predictions)):
        return {}
    scored = target.scored_classes(predictions)
    sizes = {
        "auc": _of_mean([_of_mean([count(one.has), count(~one.has)]) for one in scored]),
        "average_precision": _of_mean([count(one.has) for one in scored]),
        "balanced_accuracy": _of_mean([n for one in every.values() if (n := count(one.has))]),
    }
    if target.focus is not None and predictions.predicted is not None:
        sizes |= {name: count(among) for name, (_, among) in rates(scored[0]).items()}
    # A group may have bags of several classes, and is still only one trial for a class.
    total = len(np.unique(units)) * (len(scored) if predictions.truth.ndim == 2 else 1)
    return {name: min(size, total) for name, size in sizes.items()}


def _of_mean(sizes: list[float]) -> float:
    """Return the effective sample size of a mean of independent proportions of these sizes."""
    return len(sizes) ** 2 / sum(1 / size for size in sizes) if all(sizes) else 0


def _share(is_right: Values | None, among: Values, weights: Floats) -> Floats:
    return np.asarray(weights @ (among & np.asarray(is_right)) / (weights @ among))


def _by_value(values: Values) -> tuple[Callable[[Floats], Floats], Values]:
    """Return a function that sums the weights of each distinct value, and each bag's column there.

    The columns run from the lowest value to the highest.
    """
    order = np.argsort(values)
    _, starts, columns = np.unique(values[order], return_index=True, return_inverse=True)
    summed = partial(np.add.reduceat, indices=starts, axis=1)
    return lambda weights: summed(weights[:, order]), columns[np.argsort(order)]


def _of_scores(one: OneClass, weights: Floats) -> tuple[Floats, Floats]:
    """The AUC and the average precision."""
    summed = _by_value(-one.scores)[0]
    positives, negatives = summed(weights * one.has), summed(weights * ~one.has)
    hits, alarms = positives.cumsum(axis=1), negatives.cumsum(axis=1)
    auc = (negatives * (hits - positives / 2)).sum(axis=1) / (hits[:, -1] * alarms[:, -1])
    precision = (positives * hits / np.maximum(hits + alarms, 1)).sum(axis=1) / hits[:, -1]
    return auc, np.where(np.isnan(auc), np.nan, precision)


def _of_numbers(truth: Values, scores: Values, weights: Floats) -> dict[str, Floats]:
    def mean(values: Values) -> Floats:
        return np.asarray((weights * values).sum(axis=1) / weights.sum(axis=1))

    def centred_ranks(values: Values) -> Floats:
        summed, columns = _by_value(values)
        counts = summed(weights)
        middle = weights.sum(axis=1, keepdims=True) / 2
        return np.asarray((counts.cumsum(axis=1) - counts / 2)[:, columns] - middle)

    a, b, squares = centred_ranks(truth), centred_ranks(scores), mean((scores - truth) ** 2)
    variance = np.where(mean(a**2) > 0, mean((truth - mean(truth)[:, None]) ** 2), np.nan)
    return {
        "r2": 1 - squares / variance,
        "rmse": np.sqrt(squares),
        "mae": mean(np.abs(scores - truth)),
        "spearman": mean(a * b) / np.sqrt(mean(a**2) * mean(b**2)),
    }


def _concordance(truth: Values, risk: Values, weights: Floats) -> Floats:
    time, event = truth[:, 0], truth[:, 1] > 0
    agreeing, pairs = np.zeros((2, len(weights)))
    events, step = np.flatnonzero(event), max(1, _CELLS_AT_ONCE // len(time))
    for some in np.split(events, range(step, len(events), step)):
        is_later = (time > time[some, None]) | ((time == time[some, None]) & ~event)
        in_order = is_later * (1 + np.sign(risk[some, None] - risk)) / 2
        agreeing += (weights[:, some] @ in_order * weights).sum(axis=1)
        pairs += (weights[:, some] @ is_later * weights).sum(axis=1)
    return np.asarray(agreeing / pairs)
