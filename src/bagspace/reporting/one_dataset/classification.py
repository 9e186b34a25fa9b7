"""Results for classes and labels: curves, the confusion matrix, each class, and calibration."""

import math
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure

from bagspace.evaluation.inference import by_repeat, lacks_a_class, pooled_predictions
from bagspace.experiments import OfOneDataset
from bagspace.reporting.looks import GUIDE, look_of
from bagspace.reporting.markup import Table, TableEntry
from bagspace.reporting.one_dataset.evidence import MethodFolds
from bagspace.reporting.one_dataset.subject import Subject, add_lack, captioned, of_scored_methods
from bagspace.reporting.report import Report
from bagspace.reporting.tables import ABSENT, fixed
from bagspace.tasks.class_metrics import auc, average_precision
from bagspace.tasks.target import OneClass, Target, Values
from bagspace.utils import style

# The middles of equal steps, so that a curve's mean height is its area.
GRID = (np.arange(500) + 0.5) / 500
_MOST_CURVES = 7


def _flagged(one: OneClass) -> tuple[Values, Values]:
    """The bags with and without the class that reach each distinct score, from the highest down."""
    steps = np.unique(-one.scores, return_inverse=True)[1]
    return np.bincount(steps, one.has).cumsum(), np.bincount(steps, ~one.has).cumsum()


def roc_heights(one: OneClass) -> Values:
    hits, alarms = _flagged(one)
    return np.interp(GRID, np.r_[0, alarms] / alarms[-1], np.r_[0, hits] / hits[-1])


def precision_heights(one: OneClass) -> Values:
    """Return the precision at each recall of `GRID`, in the steps that average precision sums."""
    hits, alarms = _flagged(one)
    return (hits / (hits + alarms))[(hits / hits[-1]).searchsorted(GRID)]


@dataclass(frozen=True)
class _CurveKind:
    heights: Callable[[OneClass], Values]
    metric: str
    columns: tuple[str, str]
    labels: tuple[str, str]


_ROC = _CurveKind(
    roc_heights,
    "auc",
    ("false_positive_rate", "true_positive_rate"),
    ("False positive rate (1 − specificity)", "True positive rate (sensitivity)"),
)
_PRECISION = _CurveKind(
    precision_heights, "average_precision", ("recall", "precision"), ("Recall", "Precision")
)


@of_scored_methods
def add_curves(view: OfOneDataset, subject: Subject, report: Report) -> None:
    """Add the ROC and precision-recall curves.

    With two classes there is a curve for each method, and otherwise the best method has one for
    each class. A curve is the mean over the folds, so its area is the score in the tables.
    """
    evidence, focus = subject.evidence, subject.evidence.target.focus
    parts = {
        (method, name): own
        for method in subject.ranked[: 1 if focus is None else None]
        for name, own in scored_parts(evidence.target, evidence.runs[method]).items()
        if focus in (None, name)
    }
    if not parts:
        report.add_nothing(view.figures, "The test bags are all of one class.")
        return
    for output, kind in zip(view.figures, (_ROC, _PRECISION), strict=True):
        curves = {key: np.mean([*map(kind.heights, own)], axis=0) for key, own in parts.items()}
        frames = (
            pd.DataFrame(
                {"method": method, "class": name, **dict(zip(kind.columns, (GRID, y), strict=True))}
            )
            for (method, name), y in curves.items()
        )
        share = np.mean([one.has.mean() for one in next(iter(parts.values()))])
        guess = [0, 1] if kind is _ROC else None if focus is None else [share, share]
        notes = [_curves_source(subject), "The legend gives the area under each curve × 100."]
        notes += [] if guess is None else ["The dotted line is what guessing would give."]
        if _operating_point(subject, kind, subject.ranked[0]):
            notes.append("A mark shows the decisions at the threshold.")
        elif focus is not None:
            notes.append("The marks serve only to tell the curves apart.")
        draw = partial(_draw_curves, subject, kind, curves, guess)
        report.add_figure(output, draw, pd.concat(frames), notes=notes)


def _operating_point(subject: Subject, kind: _CurveKind, method: str) -> tuple[float, float] | None:
    """Where a method's decisions on a fixed test set lie in the plot."""
    own = subject.evidence.estimates[method]
    if not own.keys() >= {"sensitivity", "specificity", "ppv"}:
        return None
    found, spared, right = (own[name].value for name in ("sensitivity", "specificity", "ppv"))
    return (1 - spared, found) if kind is _ROC else (found, right)


def _curves_source(subject: Subject) -> str:
    if subject.evidence.is_fixed:
        return "The curves are those of the test set."
    if subject.lacks_a_class:
        return "The curves are those of all folds' predictions, pooled."
    return "Each curve is the mean over the folds."


def _draw_curves(
    subject: Subject, kind: _CurveKind, curves: dict[Any, Values], guess: Any
) -> Figure:
    figure, focus = style.new_figure(0.8 * style.WIDTH, 3.3), subject.evidence.target.focus
    ax, lines, labels = figure.add_subplot(), [], []
    for index, ((method, name), heights) in enumerate(curves.items()):
        if focus is None:
            dashes = ("-", "--", ":", "-.")[index // _MOST_CURVES % 4]
            look: dict[str, Any] = {"color": style.colour(index), "linestyle": dashes}
        else:
            look = look_of(method, subject.context.own_methods)
            look |= {"markevery": (30 + 13 * index, 120), "zorder": 3 - index / len(curves)}
            if point := _operating_point(subject, kind, method):
                ax.plot(*point, look["marker"], color=look["color"], markersize=6, clip_on=False)
                look["markevery"] = []
        lines += ax.plot(
            np.r_[0, GRID, 1],
            np.r_[0, heights, 1] if kind is _ROC else np.pad(heights, 1, mode="edge"),
            **look,
        )
        title = name if focus is None else subject.title(method)
        # The grid gives the area only roughly, and the tables have that of a whole method.
        exact = None if focus is None else subject.evidence.estimates[method].get(kind.metric)
        area = f"{100 * exact.value:.1f}" if exact else f"{100 * heights.mean():.0f}"
        labels.append(f"{style.shortened(title)} ({area})")
    if guess is not None:
        ax.plot([0, 1], guess, **GUIDE)
    title = f"{subject.best_title}: each against the rest" if focus is None else f"Class “{focus}”"
    ax.set(xlabel=kind.labels[0], ylabel=kind.labels[1], xlim=(-0.01, 1.01), ylim=(-0.01, 1.01))
    ax.set(aspect="equal", title=style.wrapped(title, 50))
    style.add_side_legend(ax, lines, labels)
    return figure


_MOST_WITH_SHARES = 6


@of_scored_methods
def add_confusion(view: OfOneDataset, subject: Subject, report: Report) -> None:
    """Add the best method's confusion matrix, from the first repeat."""
    pooled = pooled_predictions(subject.best.first_repeat)
    if pooled.predicted is None:
        report.add_nothing(
            view.figures, f"{subject.best_title} has scores and no predicted classes."
        )
        return
    names = list(subject.evidence.target.per_class(pooled))
    counts = np.zeros((len(names), len(names)), dtype=np.int64)
    np.add.at(counts, (pooled.truth, pooled.predicted), 1)
    rows = [(subject.ranked[0], names[i], names[j], n) for (i, j), n in np.ndenumerate(counts)]
    data = pd.DataFrame(rows, columns=["method", "label", "predicted", "bags"])
    note = f"The predictions were made {subject.source}. A cell is shaded by its share of its row."
    draw = partial(_draw_confusion, subject, names, counts)
    report.add_figure(view.figures[0], draw, data, notes=[note])


def _draw_confusion(subject: Subject, names: list[str], counts: Values) -> Figure:
    side = min(style.WIDTH, 2.6 + 0.25 * len(names))
    figure = style.new_figure(side + 0.6, side - 0.3)
    ax, shares = figure.add_subplot(), counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    colours = LinearSegmentedColormap.from_list("share", ["white", style.NEGATIVE])
    ax.pcolormesh(*[np.arange(len(names))] * 2, shares, cmap=colours, vmin=0, vmax=1)
    is_small = len(names) <= _MOST_WITH_SHARES
    for (row, column), count in np.ndenumerate(counts):
        share = shares[row, column]
        text = f"{count:,}\n{share:.0%}" if is_small else f"{count or ''}"
        ax.text(
            column, row, text, ha="center", va="center", color="white" if share > 0.6 else "black"
        )
    labels = [style.wrapped(name, 14) if is_small else style.shortened(name) for name in names]
    ax.set_xticks(range(len(names)), labels, rotation=0 if len(names) < 4 else 90)
    ax.set_yticks(range(len(names)), labels)
    ax.invert_yaxis()
    ax.set(aspect="equal", xlabel="Predicted class", ylabel="True class")
    ax.set_title(style.wrapped(subject.best_title, 40))
    return figure


_TITLES = {
    "auc": "AUC",
    "average_precision": "Average precision",
    "sensitivity": "Sensitivity",
    "specificity": "Specificity",
    "precision": "Precision",
}


@of_scored_methods
def add_classes(view: OfOneDataset, subject: Subject, report: Report) -> None:
    """Add the best method's results for each class or label against the rest."""
    target, run = subject.evidence.target, subject.best
    parts = scored_parts(target, run)
    pooled = pooled_predictions(run.folds)
    once = np.unique(np.concatenate([fold.bags for fold in run.folds]), return_index=True)[1]
    records: list[tuple[Any, ...]] = [
        (name, int(one.has[once].sum()), *_of_scores(parts[name]), *_of_decisions(one))
        for name, one in target.per_class(pooled).items()
    ]
    rows = [
        (
            [name],
            [TableEntry(f"{count:,}"), *(TableEntry(fixed(100 * v) or ABSENT) for v in values)],
        )
        for name, count, *values in records
    ]
    notes = [
        f"These are the scores of {subject.best_title}, × 100. Sensitivity, specificity and "
        "precision come from its predicted classes, for all test bags together."
    ]
    data = pd.DataFrame(records, columns=["class", "test_bags", *_TITLES])
    data.insert(0, "method", subject.ranked[0])
    table = Table(["Class"], ["Test bags", *_TITLES.values()], rows, notes)
    # The table of decisions then has the same, with intervals.
    is_told = "sensitivity" in subject.evidence.estimates[subject.ranked[0]]
    report.add_table(view.tables[0], data, table, on_page=not is_told)


def _of_scores(parts: list[OneClass]) -> list[float]:
    return [
        _mean(np.array([score(one.has, one.scores) for one in parts]))
        for score in (auc, average_precision)
    ]


def _of_decisions(one: OneClass) -> list[float]:
    if (given := one.predicted) is None:
        return [math.nan] * 3
    return [_mean(given[one.has]), _mean(~given[~one.has]), _mean(one.has[given])]


def _mean(values: Values) -> float:
    return float(values.mean()) if len(values) else math.nan


_MOST_BINS, _BAGS_PER_BIN = 10, 15


@of_scored_methods
def add_calibration(view: OfOneDataset, subject: Subject, report: Report) -> None:
    """Add the plot of the best method's probabilities against how often they came true."""
    examined, target = subject.evidence.examined, subject.evidence.target
    if examined is None or not examined.probabilities.is_complete:
        add_lack(report, subject, list(view.figures), "probabilities")
        return
    pooled = pooled_predictions(examined.probabilities.folds)
    classes = target.per_class(pooled)
    if pooled.scores.ndim == 1:  # Those of the second class.
        name, one = classes.popitem()
        said, happened, event = one.scores, one.has, f"“{name}”"
    else:
        said, event = pooled.scores.T.ravel(), "a class, all pooled"
        happened = np.concatenate([one.has for one in classes.values()])
    bins = binned(said, happened)
    draw = partial(_draw_calibration, subject, examined.method, event, bins, said)
    brier = np.mean((said - happened) ** 2)
    note = (
        f"The predictions were made {subject.source}. Their Brier score is {brier:.3f}. That is "
        "the mean squared error of the probabilities, so lower is better."
    )
    output = captioned(view.figures[0], subject, examined.method)
    report.add_figure(output, draw, bins.assign(method=examined.method), notes=[note])


def binned(said: Values, happened: Values) -> pd.DataFrame:
    """Bin the probabilities in tenths, joining neighbours until each has enough predictions."""
    steps = np.minimum((said * _MOST_BINS).astype(np.int64), _MOST_BINS - 1)
    owners, number, held = np.zeros(_MOST_BINS, dtype=np.int64), 0, 0
    for step, count in enumerate(counts := np.bincount(steps, minlength=_MOST_BINS)):
        if held >= _BAGS_PER_BIN and counts[step:].sum() >= _BAGS_PER_BIN:
            number, held = number + 1, 0
        owners[step], held = number, held + count
    groups = pd.DataFrame({"probability": said, "observed": happened}).groupby(owners[steps])
    return groups.mean().assign(predictions=groups.size()).reset_index(drop=True)


def _draw_calibration(
    subject: Subject, method: str, event: str, bins: pd.DataFrame, said: Values
) -> Figure:
    figure = style.new_figure(0.55 * style.WIDTH, 3.9)
    curve, counts = figure.subplots(2, sharex=True, height_ratios=[4, 1])
    look = look_of(method, subject.context.own_methods)
    curve.plot([0, 1], [0, 1], **GUIDE)
    curve.plot(bins["probability"], bins["observed"], **look, clip_on=False)
    curve.set(ylabel="Observed share", title=style.wrapped(subject.title(method), 40))
    counts.stairs(*np.histogram(said, 20, (0, 1)), fill=True, color=look["color"], alpha=0.5)
    counts.set(xlabel=f"Predicted probability of {style.shortened(event)}", ylabel="Count")
    return figure


def scored_parts(target: Target, run: MethodFolds) -> dict[str, list[OneClass]]:
    """Return each class's predictions for each fold, or for each repeat if folds are pooled."""
    parts = [fold.predictions for fold in run.folds]
    if lacks_a_class(target, run.folds):
        parts = [pooled_predictions(own) for own in by_repeat(run.folds).values()]
    found = defaultdict(list)
    for part in parts:
        for name, one in target.per_class(part).items():
            if one.has.any() and not one.has.all():
                found[name].append(one)
    return found
