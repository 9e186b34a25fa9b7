"""ROC and precision-recall curves. Each is a mean over folds, so its area is the table's score."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from sklearn.metrics import precision_recall_curve, roc_curve

from bagspace.experiments import OfOneDataset
from bagspace.reporting._looks import GUIDE, look_of
from bagspace.reporting._report import Report
from bagspace.reporting.summary._classes import scored_parts
from bagspace.reporting.summary._subject import Subject, of_scored_methods
from bagspace.tasks.target import OneClass, Values
from bagspace.utils import style

# The middles of equal steps, so that a curve's mean height is its area.
GRID = (np.arange(500) + 0.5) / 500
_MOST_CURVES = 7


def roc_heights(one: OneClass) -> Values:
    false, true, _ = roc_curve(one.has, one.scores)
    return np.interp(GRID, false, true)


def precision_heights(one: OneClass) -> Values:
    """In the steps that average precision adds up."""
    precision, recall, _ = precision_recall_curve(one.has, one.scores)
    return precision[::-1][recall[::-1].searchsorted(GRID)]


@dataclass(frozen=True)
class _Kind:
    heights: Callable[[OneClass], Values]
    columns: tuple[str, str]
    labels: tuple[str, str]


_ROC = _Kind(
    roc_heights,
    ("false_positive_rate", "true_positive_rate"),
    ("False positive rate (1 − specificity)", "True positive rate (sensitivity)"),
)
_PRECISION = _Kind(precision_heights, ("recall", "precision"), ("Recall", "Precision"))


@of_scored_methods
def render(view: OfOneDataset, subject: Subject, report: Report) -> None:
    """Of two classes a curve for each method, and of more the best method's for each class."""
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
        report.add_figure(output, partial(_draw, subject, kind, curves, guess), pd.concat(frames))


def _draw(subject: Subject, kind: _Kind, curves: dict[Any, Values], guess: Any) -> Figure:
    figure, focus = style.new_figure(0.8 * style.WIDTH, 3.3), subject.evidence.target.focus
    ax, lines, labels = figure.add_subplot(), [], []
    for index, ((method, name), heights) in enumerate(curves.items()):
        if focus is None:
            dashes = ("-", "--", ":", "-.")[index // _MOST_CURVES % 4]
            look: dict[str, Any] = {"color": style.colour(index), "linestyle": dashes}
        else:
            look = look_of(method, subject.context.own_methods)
            look |= {"markevery": (30 + 13 * index, 120), "zorder": 3 - index / len(curves)}
        lines += ax.plot(
            np.r_[0, GRID, 1],
            np.r_[0, heights, 1] if kind is _ROC else np.pad(heights, 1, mode="edge"),
            **look,
        )
        title = name if focus is None else subject.title(method)
        labels.append(f"{style.shortened(title)} ({100 * heights.mean():.0f})")
    if guess is not None:
        ax.plot([0, 1], guess, **GUIDE)
    title = f"{subject.best_title}: each against the rest" if focus is None else f"Class “{focus}”"
    ax.set(xlabel=kind.labels[0], ylabel=kind.labels[1], xlim=(-0.01, 1.01), ylim=(-0.01, 1.01))
    ax.set(aspect="equal", title=style.wrapped(title, 50))
    style.add_side_legend(ax, lines, labels)
    mean = "On the test set." if subject.evidence.is_fixed else "The mean curve over the folds."
    dotted = [] if guess is None else ["Dotted: guessing."]
    style.add_notes(figure, [mean, "In brackets: the area under it × 100.", *dotted])
    return figure
