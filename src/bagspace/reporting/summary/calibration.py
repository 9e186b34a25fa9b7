"""The best method's probabilities against how often they came true."""

from functools import partial

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from bagspace.evaluation.inference import pooled_predictions
from bagspace.experiments import OfOneDataset
from bagspace.reporting._looks import GUIDE, look_of
from bagspace.reporting._report import Report
from bagspace.reporting.summary._examined import add_lack, captioned
from bagspace.reporting.summary._subject import Subject, of_scored_methods
from bagspace.tasks.target import Values
from bagspace.utils import style

_MOST_BINS, _BAGS_PER_BIN = 10, 15


@of_scored_methods
def render(view: OfOneDataset, subject: Subject, report: Report) -> None:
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
    draw = partial(
        _draw, subject, examined.method, event, bins, said, np.mean((said - happened) ** 2)
    )
    output = captioned(view.figures[0], subject, examined.method)
    report.add_figure(output, draw, bins.assign(method=examined.method))


def binned(said: Values, happened: Values) -> pd.DataFrame:
    """Equal steps of probability, joined until each has enough predictions."""
    steps = np.minimum((said * _MOST_BINS).astype(np.int64), _MOST_BINS - 1)
    owners, number, held = np.zeros(_MOST_BINS, dtype=np.int64), 0, 0
    for step, count in enumerate(counts := np.bincount(steps, minlength=_MOST_BINS)):
        if held >= _BAGS_PER_BIN and counts[step:].sum() >= _BAGS_PER_BIN:
            number, held = number + 1, 0
        owners[step], held = number, held + count
    groups = pd.DataFrame({"probability": said, "observed": happened}).groupby(owners[steps])
    return groups.mean().assign(predictions=groups.size()).reset_index(drop=True)


def _draw(
    subject: Subject, method: str, event: str, bins: pd.DataFrame, said: Values, brier: float
) -> Figure:
    figure = style.new_figure(0.55 * style.WIDTH, 3.9)
    curve, counts = figure.subplots(2, sharex=True, height_ratios=[4, 1])
    look = look_of(method, subject.context.own_methods)
    curve.plot([0, 1], [0, 1], **GUIDE)
    curve.plot(bins["probability"], bins["observed"], **look, clip_on=False)
    curve.set(ylabel="Observed share", title=style.wrapped(subject.title(method), 40))
    counts.stairs(*np.histogram(said, 20, (0, 1)), fill=True, color=look["color"], alpha=0.5)
    counts.set(xlabel=f"Predicted probability of {style.shortened(event)}", ylabel="Count")
    style.add_notes(figure, [f"Predictions {subject.source}. Brier score: {brier:.3f}."])
    return figure
