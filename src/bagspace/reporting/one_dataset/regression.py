"""The best method's predictions against the observed targets."""

from functools import partial
from typing import Any

import pandas as pd
from matplotlib.figure import Figure

from bagspace.experiments import OfOneDataset
from bagspace.reporting.looks import GUIDE
from bagspace.reporting.one_dataset.subject import Subject, of_scored_methods
from bagspace.reporting.report import Report
from bagspace.utils import style


@of_scored_methods
def add_predicted(view: OfOneDataset, subject: Subject, report: Report) -> None:
    ids = subject.evidence.ids
    rows = [
        (subject.ranked[0], ids[bag], observed, predicted)
        for _, bags, (truth, scores, _), _ in subject.best.first_repeat
        for bag, observed, predicted in zip(bags, truth, scores, strict=True)
    ]
    data = pd.DataFrame(rows, columns=["method", "bag", "observed", "predicted"])
    note = f"The predictions were made {subject.source}. A perfect one lies on the dotted line."
    report.add_figure(view.figures[0], partial(_draw, subject, data), data, notes=[note])


def _draw(subject: Subject, data: pd.DataFrame) -> Figure:
    figure, evidence = style.new_figure(0.55 * style.WIDTH, 3.6), subject.evidence
    ax, values = figure.add_subplot(), data[["observed", "predicted"]].to_numpy()
    ends, is_many = [values.min(), values.max()], len(data) > 300
    ax.plot(ends, ends, **GUIDE)
    marks: dict[str, Any] = {
        "s": 7 if is_many else 14,
        "alpha": 0.5 if is_many else 0.8,
        "linewidths": 0,
    }
    ax.scatter(*values.T, color=style.colour(1), rasterized=len(data) > 5000, **marks)
    name = style.shortened(" ".join(evidence.dataset.columns.get("label", ["target"])))
    ax.set(aspect="equal", xlabel=f"Observed {name}", ylabel=f"Predicted {name}")
    ax.set_title(style.wrapped(subject.best_title, 40))
    return figure
