"""The best method's confusion matrix."""

from functools import partial

import numpy as np
import pandas as pd
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure

from bagspace.evaluation.inference import pooled_predictions
from bagspace.experiments import OfOneDataset
from bagspace.reporting._report import Report
from bagspace.reporting.summary._subject import Subject, of_scored_methods
from bagspace.tasks.target import Values
from bagspace.utils import style

_MOST_WITH_SHARES = 6


@of_scored_methods
def render(view: OfOneDataset, subject: Subject, report: Report) -> None:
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
    report.add_figure(view.figures[0], partial(_draw, subject, names, counts), data)


def _draw(subject: Subject, names: list[str], counts: Values) -> Figure:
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
    style.add_notes(figure, [f"Predictions {subject.source}, shaded by their share of the row."])
    return figure
