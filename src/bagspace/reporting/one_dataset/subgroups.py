"""Each subgroup's metrics with their intervals, as a table and a forest plot."""

import math
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from bagspace.evaluation.inference import Estimate, Interval, interval
from bagspace.experiments import OfOneDataset
from bagspace.io.errors import counted
from bagspace.reporting.looks import GUIDE, look_of
from bagspace.reporting.markup import Table, TableEntry
from bagspace.reporting.one_dataset.subject import Subject, of_scored_methods, shown, with_span
from bagspace.reporting.report import Report
from bagspace.reporting.tables import ABSENT
from bagspace.tasks.catalog import RATES, SURVIVAL, Metric
from bagspace.tasks.target import Predictions, Values
from bagspace.utils import style

COLUMNS = ("subgroup", "bags", "method", "metric", "value", "ci_low", "ci_high")
_MOST_ROWS, _MOST_METHODS = 40, 3


class _Row(NamedTuple):
    """A subgroup or the whole: its bags' indices, and its estimates by method and by metric."""

    name: str
    members: Values
    estimates: dict[str, dict[str, Estimate]]

    @property
    def bags(self) -> int:
        return len(self.members)

    def interval(self, method: str, metric: Metric, alpha: float) -> Interval:
        estimate = self.estimates[method].get(metric.name)
        return Interval(math.nan) if estimate is None else interval(estimate, metric, alpha)


@of_scored_methods
def add_subgroups(view: OfOneDataset, subject: Subject, report: Report) -> None:
    evidence, alpha = subject.evidence, subject.context.alpha
    if not (rows := _rows(subject)):
        report.add_nothing([*view.tables, *view.figures], "The bags were not divided.")
        return
    metrics = evidence.metrics_of(rows[0].estimates, *(row.estimates for row in rows[1:]))
    records = (
        (row.name, row.bags, method, metric.name, *row.interval(method, metric, alpha)[:3])
        for row in rows
        for method in subject.ranked
        for metric in dict.fromkeys([subject.metric, *metrics])
    )
    data = pd.DataFrame(records, columns=COLUMNS)
    report.add_table(view.tables[0], data, _table(subject, rows, metrics))

    methods = subject.ranked[:_MOST_METHODS]
    defined = [row for row in rows if subject.metric.name in row.estimates[methods[0]]]
    if not (drawn := defined[:_MOST_ROWS]):
        report.add_nothing(view.figures, f"No subgroup has its own {subject.metric.spoken}.")
        return
    is_drawn = data["subgroup"].isin([row.name for row in drawn]) & data["method"].isin(methods)
    report.add_figure(
        view.figures[0],
        partial(_draw, subject, drawn, methods),
        data[is_drawn & (data["metric"] == subject.metric.name)],
        notes=_figure_notes(subject, len(defined), len(rows)),
    )


def subgroup_sentences(subject: Subject) -> Iterator[str]:
    """Say how the best method's score differs between the subgroups."""
    if not (rows := _rows(subject)):
        return
    metric, best = subject.metric, subject.ranked[0]
    values = f"{counted(len(rows), 'value')} of “{_column(subject)}”"
    scored = [
        (own[metric.name].value, row) for row in rows if metric.name in (own := row.estimates[best])
    ]
    if subject.evidence.is_fixed or subject.is_pooled:
        yield f"The {metric.spoken} is pooled over the {values}."
        values = "these"
    else:
        values = f"the {values}"
    if not scored[1:]:
        how_many = "only one" if scored else "none"
        yield f"The {metric.spoken} can be computed within {how_many} of {values}."
        return
    mean = np.average([value for value, _ in scored], weights=[row.bags for _, row in scored])
    low, high = (
        f"{shown(metric, value)} (“{row.name}”, {_size(subject, row)})"
        for value, row in (pick(scored, key=lambda pair: pair[0]) for pick in (min, max))
    )
    if len(scored) < len(rows):
        values = f"the {len(scored)} of {values} that have a score of their own"
    owner = f"the {metric.spoken}" + (f" of {subject.best_title}" if subject.ranked[1:] else "")
    yield (
        f"Within {values}, {owner} runs from {low} to {high}, and its mean, weighted by their "
        f"bags, is {shown(metric, float(mean))}."
    )


def _size(subject: Subject, row: _Row) -> str:
    """Such as "14 bags, 1 with the event". An extreme score often rests on a case or two."""
    cases = (f"{mask[row.members].sum():,} {words}" for words, mask in _cases(subject).items())
    return ", ".join([counted(row.bags, "bag"), *cases])


def _column(subject: Subject) -> str:
    return subject.evidence.dataset.columns["by"][0]


def _rows(subject: Subject) -> list[_Row]:
    """The subgroups, from the largest to the smallest."""
    evidence = subject.evidence
    rows = (
        _Row(name, bags, evidence.subgroup_estimates[name])
        for name, bags in evidence.subgroups.items()
    )
    return sorted(rows, key=lambda row: -row.bags)


def _overall(subject: Subject) -> _Row:
    """The scores of the ranking, so that the report has only one figure for all the bags."""
    evidence = subject.evidence
    is_pooled = evidence.is_fixed or subject.is_pooled
    name = "All, pooled" if is_pooled else "All, mean of the folds"
    return _Row(name, np.concatenate([*evidence.subgroups.values()]), evidence.estimates)


def _table(subject: Subject, rows: list[_Row], metrics: list[Metric]) -> Table:
    """Several methods each have a column. A single one has a column for each of some metrics."""
    if subject.ranked[1:]:
        pairs = [(method, subject.metric) for method in subject.ranked]
        titles, notes = [*map(subject.title, subject.ranked)], [f"{subject.metric.label}."]
    else:
        rates = [metric for metric in RATES[:2] if metric in metrics]
        chosen = dict.fromkeys([subject.metric, *(rates or metrics)])
        pairs = [(subject.ranked[0], metric) for metric in chosen]
        titles, notes = [metric.label for metric in chosen], []

    cases = _cases(subject)

    def line(row: _Row) -> tuple[list[str], list[TableEntry]]:
        found = ((m, row.interval(method, m, subject.context.alpha)) for method, m in pairs)
        texts = (with_span(metric, own, own.value) or ABSENT for metric, own in found)
        counts = row.bags, *(int(mask[row.members].sum()) for mask in cases.values())
        return [row.name], [*map(TableEntry, (*(f"{count:,}" for count in counts), *texts))]

    lines = [*map(line, rows[:_MOST_ROWS])]
    notes.append(
        f"The {subject.level} interval is in brackets, and is not corrected for the number of "
        "subgroups. Small subgroups differ widely by chance alone, and one patient gives no "
        "interval."
    )
    if any(entry.text == ABSENT for _, entries in lines for entry in entries):
        notes.append(
            "A dash means that the metric is undefined, as when a subgroup lacks a class or events."
        )
    if not subject.evidence.is_fixed:
        notes.append(
            "A subgroup's score pools the held-out predictions for its bags, from whichever folds "
            "tested them. Its interval holds only for these folds' models. The interval for all "
            "the bags also covers other training sets, and so can be wider."
        )
    if rows[_MOST_ROWS:]:
        notes.append(f"These are the {_MOST_ROWS} largest of {len(rows):,} subgroups.")
    columns = ["Bags", *(words[0].upper() + words[1:] for words in cases), *titles]
    return Table([_column(subject)], columns, lines, notes, line(_overall(subject)))


def _cases(subject: Subject) -> dict[str, Values]:
    """Which bags have the event or the class to detect, under the words for them."""
    evidence, target = subject.evidence, subject.evidence.target
    if evidence.task is SURVIVAL:
        return {"with the event": evidence.y["event"]}
    if target.focus is None:
        return {}
    unscored = Predictions(target.truth(evidence.y), np.zeros(len(evidence.y)), None)
    return {f"of “{target.focus}”": target.per_class(unscored)[target.focus].has}


def _figure_notes(subject: Subject, n_defined: int, n_subgroups: int) -> Iterator[str]:
    yield f"Lines are {subject.level} intervals, and larger marks stand for more bags."
    chance = "" if subject.metric.chance is None else ", and the dotted line is chance"
    yield f"The thin upright line is the score of all bags{chance}."
    if lacking := n_subgroups - n_defined:
        yield f"The {subject.metric.spoken} is not defined in {counted(lacking, 'other subgroup')}."
    if n_defined > _MOST_ROWS:
        yield f"Only the {_MOST_ROWS} largest of {n_defined:,} subgroups are drawn."
    if subject.ranked[_MOST_METHODS:]:
        yield f"Only the {_MOST_METHODS} best methods are drawn."


def _draw(subject: Subject, subgroups: list[_Row], methods: list[str]) -> Figure:
    metric, rows = subject.metric, [*subgroups, _overall(subject)]
    places = [*range(len(subgroups)), len(subgroups) + 0.5]
    width = style.WIDTH if methods[1:] else 0.8 * style.WIDTH
    figure = style.new_figure(width, 0.9 + 0.19 * max(4, len(rows)))
    axes = figure.subplots(1, len(methods), sharex=True, sharey=True, squeeze=False)[0]
    for ax, method in zip(axes, methods, strict=True):
        colour = look_of(method, subject.context.own_methods)["color"]
        found = [row.interval(method, metric, subject.context.alpha) for row in rows]
        values, lows, highs, _ = metric.scale * np.array(found).T
        sizes = [8 + 40 * row.bags / subgroups[0].bags for row in subgroups]
        ax.hlines(places, lows, highs, color=colour, linewidth=1)
        ax.scatter(values[:-1], places[:-1], sizes, colour, marker="s", zorder=3, clip_on=False)
        ax.plot(values[-1], places[-1], "D", color=style.ink(), markersize=5.5, clip_on=False)
        ax.axvline(values[-1], color=style.ink(), linewidth=0.5)
        if metric.chance is not None:
            ax.axvline(metric.scale * metric.chance, **GUIDE)
        ax.set(xlabel=metric.label, title=style.wrapped(subject.title(method), 60 // len(methods)))
        if not methods[1:]:
            texts = [with_span(metric, own, found[-1].value) for own in found]
            numbers = ax.secondary_yaxis("right")
            numbers.set_yticks(places, texts)
            numbers.tick_params(length=0)
            numbers.spines["right"].set_visible(False)
    labels = [f"{style.shortened(row.name, 26)} ({row.bags:,})" for row in rows]
    axes[0].set_yticks(places, labels)
    axes[0].set(ylim=(places[-1] + 0.7, -0.7))
    axes[0].set_ylabel(f"{style.shortened(_column(subject), 20)} (bags)")
    if metric.bounds[0] == -math.inf and axes[0].get_xlim()[0] < -1:
        # The R² of a few bags has no floor, and would squeeze all the others together.
        lowest = min(row.interval(m, metric, 0.05).value for row in rows for m in methods)
        axes[0].set_xlim(max(axes[0].get_xlim()[0], min(-1, 1.1 * lowest)), 1.05)
    return figure
