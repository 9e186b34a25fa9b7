"""The methods from best to worst, and the table of every metric."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import combinations
from typing import Any

import pandas as pd
from matplotlib.figure import Figure

from bagspace.evaluation.inference import Interval, difference, interval
from bagspace.experiments import OfOneDataset
from bagspace.reporting.context import Results
from bagspace.reporting.looks import GUIDE, look_of
from bagspace.reporting.markup import Table, TableEntry
from bagspace.reporting.one_dataset.cautions import cautions
from bagspace.reporting.one_dataset.evidence import BEST, Standing, ranked, standings
from bagspace.reporting.one_dataset.opening import (
    data_sentences,
    protocol_sentences,
    result_sentences,
)
from bagspace.reporting.one_dataset.subject import (
    Subject,
    of_scored_methods,
    shown,
    span,
    subject_of,
    with_span,
)
from bagspace.reporting.report import Report
from bagspace.reporting.tables import ABSENT, NO_SCORE, p_text
from bagspace.utils import style

_COLUMNS = (
    "method",
    "metric",
    "value",
    "ci_low",
    "ci_high",
    "p_value",
    "p_adjusted",
    "permutations",
)
_OF_A_DIFFERENCE = ("diff_{}", "diff_{}_low", "diff_{}_high", "p_{}")


def add_ranking(view: OfOneDataset, results: Results, report: Report) -> None:
    """Add the sentences that open the report, and the table and figure of the ranking."""
    subject, section = subject_of(results), report.section
    baselines = [name for name in view.baselines if name in subject.ranked and subject.ranked[1:]]
    places = standings(subject.evidence, subject.metric, subject.context.alpha, baselines)
    paragraphs = data_sentences(subject), protocol_sentences(subject)
    section.opening = [" ".join(sentences) for sentences in paragraphs]
    section.verdict = list(result_sentences(subject, baselines))
    section.cautions = list(cautions(subject))
    section.standings = _for_the_console(subject, places, baselines)

    differences = [name.format(other) for other in (BEST, *baselines) for name in _OF_A_DIFFERENCE]
    columns = [*_COLUMNS, *differences, "folds_ok", "folds", "pooled"]
    data = pd.DataFrame(_rows(subject, baselines), columns=columns)
    output, has_several = view.tables[0], len(subject.evidence.runs) > 1
    output = output if has_several else replace(output, title="Score", caption="The main metric.")
    report.add_table(output, data, _table(subject, places, baselines))
    if places:
        drawn = data[data["metric"] == subject.metric.name]
        draw = partial(_draw, subject, places, baselines[:1])
        notes = _legend(subject, places, baselines[:1])
        report.add_figure(view.figures[0], draw, drawn, notes=notes, on_page=has_several)
    else:
        report.add_nothing(view.figures, NO_SCORE)


def _rows(subject: Subject, baselines: Sequence[str]) -> Iterator[dict[str, Any]]:
    evidence = subject.evidence
    for metric in dict.fromkeys([subject.metric, *evidence.metrics_of(evidence.estimates)]):
        places = {
            p.method: p for p in standings(evidence, metric, subject.context.alpha, baselines)
        }
        for method in dict.fromkeys([*places, *evidence.runs]):
            run = evidence.runs[method]
            row: dict[str, Any] = {"method": method, "metric": metric.name}
            if place := places.get(method):
                row |= zip(
                    _COLUMNS[2:], (*place.score, place.p_adjusted, place.permutations), strict=True
                )
                for other, lead in place.against.items():
                    row |= zip((n.format(other) for n in _OF_A_DIFFERENCE), lead, strict=True)
            counts = {"folds_ok": len(run.folds), "folds": run.planned}
            yield row | counts | {"pooled": subject.pools(metric)}


def _table(subject: Subject, places: list[Standing], baselines: Sequence[str]) -> Table:
    metric, others, rows = subject.metric, [BEST, *baselines] if places[1:] else [], []
    is_tested = any(not math.isnan(place.p_adjusted) for place in places)
    is_compared = any(not math.isnan(place.against[BEST].p_value) for place in places[1:])
    for place in places:
        value, is_behind = place.score.value, _is_clear(subject, place.against.get(BEST))
        entries = [TableEntry(shown(metric, value), bold=is_compared and not is_behind)]
        entries.append(TableEntry(span(metric, place.score, value) or ABSENT))
        entries += [TableEntry(p_text(place.p_adjusted) or ABSENT)] if is_tested else []
        entries += (_difference(subject, place.against.get(other), value) for other in others)
        rows.append(([subject.title(place.method)], entries))
    columns = [
        metric.label + (", pooled" if subject.lacks_a_class else ""),
        f"{subject.level} interval",
        *(["p against chance"] if is_tested else []),
    ]
    columns += [f"Against {'the best' if n == BEST else subject.title(n)}" for n in others]
    for method, why in _unranked(subject):
        rows.append(
            ([subject.title(method)], [TableEntry(why), *[TableEntry("")] * (len(columns) - 1)])
        )
    return Table(["Method"], columns, rows, list(_notes(subject, places)))


def _difference(subject: Subject, lead: Interval | None, beside: float) -> TableEntry:
    text = with_span(subject.metric, lead, beside, signed=True) if lead else ABSENT
    return TableEntry(text, mark=" *" if _is_clear(subject, lead) else "")


def _difference_notes(subject: Subject, leads: Iterable[Interval]) -> Iterator[str]:
    yield (
        "Each difference has its interval in brackets, and * if it is significant at "
        f"{subject.context.shown_alpha}, which is when that interval excludes zero. Differences "
        "are measured on the same bags, so one can be significant although the two scores' own "
        "intervals overlap. One that is not significant does not show that two methods are equal."
    )
    if any(math.isnan(lead.low) for lead in leads):
        few = "test groups" if subject.evidence.is_fixed else "folds"
        yield f"Some differences have no interval, because there are too few {few} to bound them."


def _notes(subject: Subject, places: list[Standing]) -> Iterator[str]:
    if places[1:]:
        yield "Bold type marks the best method, and those that are not significantly worse."
        yield from _difference_notes(subject, (d for p in places for d in p.against.values()))
        yield (
            "Differences and p-values are corrected for the number of methods. A score's own "
            "interval is not, so it can exclude chance where the p-value does not. The best score "
            "is somewhat optimistic, because it was picked from several."
        )
    if count := max((place.permutations for place in places), default=0):
        yield f"The test against chance permuted the targets {count:,} times."
    yield from filter(None, [subject.metric.note, subject.evidence.task.note])


def _for_the_console(subject: Subject, places: list[Standing], baselines: Sequence[str]) -> Table:
    metric, rows = subject.metric, []
    for rank, place in enumerate(places, start=1):
        value, lag = place.score.value, place.against.get(BEST)
        verdict = "worse" if _is_clear(subject, lag) else "not clearly worse"
        verdict = "tied" if math.isclose(value, places[0].score.value) else verdict
        cells = [shown(metric, value), span(metric, place.score, value)]
        cells.append("" if lag is None or math.isnan(lag.p_value) else verdict)
        for lead in map(place.against.get, baselines):
            cells.append(with_span(metric, lead, value, signed=True) if lead else "")
        rows.append(
            ([str(rank), subject.title(place.method), place.method], [*map(TableEntry, cells)])
        )
    for method, why in _unranked(subject):
        cells = ["", "", why, *[""] * len(baselines)]
        rows.append((["", subject.title(method), method], [*map(TableEntry, cells)]))
    title = metric.title + (", pooled" if subject.lacks_a_class else "")
    columns = [title, f"{subject.level} interval", "Against the best"]
    if len(rows) == len(places) == 1:  # There is nothing to set it against.
        return Table(["Rank", "Method", "Name"], columns[:2], [(rows[0][0], rows[0][1][:2])])
    return Table(["Rank", "Method", "Name"], columns + [f"Against {n}" for n in baselines], rows)


def _unranked(subject: Subject) -> Iterator[tuple[str, str]]:
    for method, run in subject.evidence.runs.items():
        if not run.is_complete:
            yield method, f"{run.planned - len(run.folds)} of {run.planned} folds failed"
        elif method not in subject.ranked:
            able = list(subject.evidence.estimates[method])
            advice = f"; try the metric {able[0]}" if able else ""
            yield method, f"no score: its test bags do not define it{advice}"


def _is_clear(subject: Subject, lead: Interval | None) -> bool:
    return lead is not None and lead.p_value <= subject.context.alpha


def _legend(subject: Subject, places: list[Standing], baselines: Sequence[str]) -> Iterator[str]:
    yield f"Lines are {subject.level} intervals."
    if subject.metric.chance is not None:
        yield "The dotted line among the scores is what guessing would give."
    if baselines:
        yield "The intervals of the differences are corrected for the number of methods."
        leads = (place.against.get(baselines[0]) for place in places)
        if any(lead is not None and math.isnan(lead.low) for lead in leads):
            yield "A difference without a line is too uncertain for an interval."


def _draw(subject: Subject, places: list[Standing], baselines: Sequence[str]) -> Figure:
    metric = subject.metric
    figure = style.new_figure(
        (1 if baselines else 0.65) * style.WIDTH, 0.6 + 0.24 * max(3, len(places))
    )
    scores, *leads = figure.subplots(1, 1 + len(baselines), sharey=True, squeeze=False)[0]
    for row, place in enumerate(places):
        look = look_of(place.method, subject.context.own_methods)
        intervals = [place.score, *(place.against.get(name, Interval(0)) for name in baselines)]
        for ax, shown_interval in zip((scores, *leads), intervals, strict=True):
            value, low, high = (metric.scale * number for number in shown_interval[:3])
            ax.plot([low, high], [row, row], color=look["color"])
            ax.plot(value, row, **look, clip_on=False)
    guide = GUIDE | {"linewidth": 1.2}
    if metric.chance is not None:
        scores.axvline(metric.scale * metric.chance, **guide)
    scores.set_yticks(
        range(len(places)), [style.shortened(subject.title(p.method)) for p in places]
    )
    scores.set(ylim=(len(places) - 0.4, -0.6), xlabel=metric.label)
    for ax, name in zip(leads, baselines, strict=True):
        ax.axvline(0, **guide)
        ax.set_xlabel(f"Difference from {style.shortened(subject.title(name))}")
    for ax in (scores, *leads):
        ax.xaxis.grid(True)
    return figure


@of_scored_methods
def add_pairs(view: OfOneDataset, subject: Subject, report: Report) -> None:
    """Add the difference between every two methods, the better one first."""
    evidence, leads = subject.evidence, {}
    for metric in dict.fromkeys([subject.metric, *evidence.metrics_of(evidence.estimates)]):
        own = {name: evidence.estimates[name][metric.name] for name in ranked(evidence, metric)}
        for a, b in combinations(own, 2):
            lead = difference(own[a], own[b], metric, subject.context.alpha, len(own))
            leads[a, b, metric.name] = lead
    shown_leads = {
        (a, b): lead for (a, b, name), lead in leads.items() if name == subject.metric.name
    }
    beside = evidence.estimates[subject.ranked[0]][subject.metric.name].value
    rows = [
        (
            [*map(subject.title, pair)],
            [_difference(subject, lead, beside), TableEntry(p_text(lead.p_value) or ABSENT)],
        )
        for pair, lead in shown_leads.items()
    ]
    notes = [
        *_difference_notes(subject, shown_leads.values()),
        "The intervals and p-values are corrected for the number of pairs.",
    ]
    table = Table(["Model", "Against"], [f"Difference in {subject.metric.label}", "p"], rows, notes)
    columns = ["method", "other", "metric", "difference", "ci_low", "ci_high", "p_value"]
    data = pd.DataFrame([(*key, *lead) for key, lead in leads.items()], columns=columns)
    report.add_table(view.tables[0], data, table, on_page=len(rows) > 1)


@of_scored_methods
def add_metrics(view: OfOneDataset, subject: Subject, report: Report) -> None:
    """Add the table of every metric of every method, per bag and per group."""
    evidence, records, rows = subject.evidence, [], []
    levels = {"bag": evidence.estimates, "group": evidence.estimates_by_group}
    levels = {level: estimates for level, estimates in levels.items() if estimates}
    for method in subject.ranked:
        for level, estimates in levels.items():
            entries = []
            for metric in evidence.task.metrics:
                if (estimate := estimates[method].get(metric.name)) is None:
                    entries.append(TableEntry(ABSENT))
                    continue
                found = interval(estimate, metric, subject.context.alpha)
                records.append((method, level, metric.name, *found[:3]))
                entries.append(TableEntry(with_span(metric, found, found.value)))
            rows.append(([subject.title(method), level][: len(levels)], entries))
    notes = [f"The {subject.level} interval is in brackets."]
    if "group" in levels:
        notes.append(
            "A group's score is the mean of its bags' scores. Groups get no predicted class."
        )
    elif evidence.group_numbers is not None:
        notes.append("There are no scores per group, since a group's bags differ in their target.")
    notes += filter(None, [*(metric.note for metric in evidence.task.metrics), evidence.task.note])
    columns = [metric.label for metric in evidence.task.metrics]
    data = pd.DataFrame(records, columns=["method", "per", "metric", "value", "ci_low", "ci_high"])
    table = Table(["Method", "Per"][: len(levels)], columns, rows, notes)
    report.add_table(view.tables[0], data, table, on_page=len(columns) * len(levels) > 1)
