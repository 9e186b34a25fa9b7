"""Survival of the test bags to which the best method gives a low and a high risk."""

from functools import partial

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from statsmodels.duration.survfunc import SurvfuncRight, survdiff

from bagspace.experiments import OfOneDataset
from bagspace.reporting.one_dataset.subject import Subject, of_scored_methods
from bagspace.reporting.report import Report
from bagspace.reporting.tables import p_text
from bagspace.tasks.target import Values
from bagspace.utils import style

_HALVES = {"high": "High risk", "low": "Low risk"}


@of_scored_methods
def add_kaplan_meier(view: OfOneDataset, subject: Subject, report: Report) -> None:
    bags = _halved(subject)
    if bags["risk"].nunique() < 2:
        report.add_nothing(view.figures, f"{subject.best_title} gives every bag the same risk.")
        return
    curves = {half: survival_curve(bags[bags["risk"] == half]) for half in _HALVES}
    data = pd.concat(curve.assign(risk=half) for half, curve in curves.items())
    data.insert(0, "method", subject.ranked[0])
    report.add_figure(view.figures[0], partial(_draw, subject, bags, curves), data)


def _halved(subject: Subject) -> pd.DataFrame:
    """Split the test bags into high and low risk.

    Each fold's model has a scale of its own, so bags are ranked within their folds.
    """
    ranks = pd.concat(
        (pd.Series(fold.predictions.scores, fold.bags).rank() - 0.5) / len(fold.bags)
        for fold in subject.best.folds
    )
    mean = ranks.groupby(level=0).mean()
    y = subject.evidence.y[mean.index]
    risk = np.where(mean > 0.5 + 1e-9, "high", "low")
    return pd.DataFrame({"time": y["time"], "event": y["event"], "risk": risk}, mean.index)


def survival_curve(bags: pd.DataFrame) -> pd.DataFrame:
    """A row for the start, and for each time at which a bag has its event or is censored."""
    estimate = SurvfuncRight(bags["time"].to_numpy(), bags["event"].to_numpy(np.int64))
    counts = bags.groupby("time")["event"].agg(events="sum", leaving="size")
    counts = counts.reindex(np.union1d(0.0, counts.index), fill_value=0)
    times = counts.index.to_numpy()
    return pd.DataFrame(
        {
            "time": times,
            "survival": np.r_[1, estimate.surv_prob][
                estimate.surv_times.searchsorted(times, "right")
            ],
            "at_risk": _at_risk(bags, times),
            "events": counts["events"].to_numpy(),
            "censored": (counts["leaving"] - counts["events"]).to_numpy(),
        }
    )


def _at_risk(bags: pd.DataFrame, times: Values) -> Values:
    return len(bags) - np.sort(bags["time"]).searchsorted(times)


def _draw(subject: Subject, bags: pd.DataFrame, curves: dict[str, pd.DataFrame]) -> Figure:
    figure = style.new_figure(0.72 * style.WIDTH, 3.5)
    ax, table = figure.subplots(2, sharex=True, height_ratios=[6, 1])
    for index, (half, curve) in enumerate(curves.items()):
        colour, ticks = style.colour(index), curve[curve["censored"] > 0]
        label = f"{_HALVES[half]}: {curve['events'].sum():,} events"
        ax.step(
            [0, *curve["time"]], [1, *curve["survival"]], where="post", color=colour, label=label
        )
        ax.plot(ticks["time"], ticks["survival"], "|", color=colour, markeredgewidth=0.6)
    name = ", ".join(subject.evidence.dataset.columns.get("time", ["Time"]))
    ax.set(ylim=(0, 1.03), xlim=(0, None), xlabel=style.shortened(name))
    ax.set(ylabel="Share without the event", title=style.wrapped(subject.best_title, 50))
    ax.tick_params(labelbottom=True)
    ax.legend(loc="best")
    times = np.array([time for time in ax.get_xticks() if time <= ax.get_xlim()[1]])
    for row, half in enumerate(curves):
        for time, count in zip(times, _at_risk(bags[bags["risk"] == half], times), strict=True):
            table.text(time, row, f"{count:,}", ha="center", va="center", color=style.colour(row))
    table.set_yticks(range(2), list(_HALVES.values()))
    table.set_ylim(1.6, -0.6)
    table.set_title("Number at risk", loc="left", size=style.points(7))
    table.tick_params(length=0, labelbottom=False, pad=14)
    table.set_frame_on(False)
    table.grid(False)
    style.add_notes(figure, _notes(subject, bags))
    return figure


def _notes(subject: Subject, bags: pd.DataFrame) -> list[str]:
    evidence, ticks = subject.evidence, "Ticks are censored bags."
    if not evidence.is_fixed:
        return [
            "Held-out bags, halved at the median risk of their fold.",
            ticks,
            "There is no log-rank test, because each fold's risks were learned from the outcomes "
            "of the other folds. See the test of the C-index instead.",
        ]
    notes = ["The test bags, halved at their median risk.", ticks]
    if len({evidence.units[bag] for bag in bags.index}) < len(bags):
        return [*notes, "There is no log-rank test, since it needs bags that are independent."]
    if not has_log_rank_variance(bags):
        return [
            *notes,
            "The log-rank test cannot be computed. It needs a time when both halves are at risk, "
            "and some of those bags have the event while others do not.",
        ]
    p_value = p_text(survdiff(bags["time"], bags["event"].astype(np.int64), bags["risk"])[1])
    return [*notes, f"Log-rank p: {p_value}, not allowing for the choice of the method."]


def has_log_rank_variance(bags: pd.DataFrame) -> bool:
    """Whether the log-rank statistic has a variance above zero, without which it is undefined.

    A time with d events among n₁ + n₂ = n bags at risk adds a multiple of d (n − d) n₁ n₂ to it.
    """
    times, events = np.unique(bags["time"][bags["event"].astype(bool)], return_counts=True)
    high, low = (_at_risk(bags[bags["risk"] == half], times) for half in _HALVES)
    return bool(((high > 0) & (low > 0) & (high + low > events)).any())
