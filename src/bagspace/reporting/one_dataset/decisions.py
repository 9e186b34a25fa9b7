"""How often the decisions for one class of two are right: sensitivity and the like."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from bagspace.evaluation.bootstrap import rates
from bagspace.evaluation.inference import Interval, interval
from bagspace.experiments import OfOneDataset
from bagspace.reporting.markup import Table, TableEntry
from bagspace.reporting.one_dataset.subject import Subject, of_scored_methods, with_span
from bagspace.reporting.report import Report
from bagspace.reporting.tables import ABSENT
from bagspace.tasks.catalog import RATES, Metric

_COLUMNS = ("method", "metric", "value", "ci_low", "ci_high", "right", "bags", "threshold")


@of_scored_methods
def add_decisions(view: OfOneDataset, subject: Subject, report: Report) -> None:
    """Add each method's sensitivity, specificity and predictive values on a fixed test set."""
    evidence, records, rows = subject.evidence, list[tuple[Any, ...]](), []
    if not (methods := [method for method in subject.ranked if _rates(subject, method)]):
        why = "This table needs a fixed test set, and predictions of one class of two."
        report.add_nothing(view.tables, why)
        return
    for method in methods:
        one = evidence.target.per_class(evidence.runs[method].folds[0].predictions)[_focus(subject)]
        found, entries = _rates(subject, method), []
        threshold = subject.context.models.get(method, {}).get("threshold")
        for metric, (right, among) in zip(RATES, rates(one).values(), strict=True):
            counts, own = (int(right[among].sum()), int(among.sum())), found.get(metric)
            records.append((method, metric.name, *(own or [None] * 3)[:3], *counts, threshold))
            text = with_span(metric, own, own.value) if own else ABSENT
            entries.append(TableEntry(text, mark=" {:,} of {:,}".format(*counts)))
        rows.append(([subject.title(method)], entries))
    notes = [
        f"All are × 100, for detecting “{_focus(subject)}”, with the {subject.level} interval in "
        "brackets and then the counts of bags. The predictive values hold where that class is as "
        f"common as it is here ({one.has.mean():.0%} of the bags)."
    ]
    notes += [
        f"“{method}” decides at {_threshold(subject, method)}."
        for method in methods
        if method in subject.context.models
    ]
    table = Table(["Method"], [metric.title for metric in RATES], rows, notes)
    report.add_table(view.tables[0], pd.DataFrame(records, columns=_COLUMNS), table)


def decision_sentences(subject: Subject) -> Iterator[str]:
    """Give the rates of the best of the models that were fitted beforehand."""
    if (best := subject.ranked[0]) in subject.context.models and (found := _rates(subject, best)):
        two = (metric for metric in RATES[:2] if metric in found)
        each = (f"a {m.spoken} of {with_span(m, found[m], found[m].value)}" for m in two)
        yield (
            f"At {_threshold(subject, best)}, “{best}” detected “{_focus(subject)}” "
            f"with {' and '.join(each)}."
        )


def _focus(subject: Subject) -> str:
    assert subject.evidence.target.focus is not None
    return subject.evidence.target.focus


def _rates(subject: Subject, method: str) -> dict[Metric, Interval]:
    own, alpha = subject.evidence.estimates[method], subject.context.alpha
    return {m: interval(own[m.name], m, alpha) for m in RATES if m.name in own}


def _threshold(subject: Subject, method: str) -> str:
    model = subject.context.models[method]
    if (threshold := model.get("threshold")) is None:
        return "its default threshold"
    aim = f" for {100 * model['level']:g}% {model['goal']}" if "goal" in model else ""
    if model["positive"] != _focus(subject):  # Its sensitivity is then the table's specificity.
        aim += f" in detecting “{model['positive']}”"
    return f"the threshold that was chosen in training{aim} (a score of {threshold:.3g})"
