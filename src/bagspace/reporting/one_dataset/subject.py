"""What the parts of one dataset's report share: the best method, and how scores are printed."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, wraps

from bagspace.evaluation.inference import Interval, lacks_a_class
from bagspace.experiments import OfOneDataset, Output
from bagspace.reporting.context import Context, Results
from bagspace.reporting.one_dataset.evidence import Evidence, MethodFolds, ranked
from bagspace.reporting.report import Report
from bagspace.reporting.tables import NO_SCORE
from bagspace.tasks.catalog import Metric


@dataclass(frozen=True)
class Subject:
    """A dataset's evidence and its study's settings, with the methods ranked by its metric."""

    evidence: Evidence
    context: Context

    @property
    def metric(self) -> Metric:
        return self.evidence.task.metric(self.context.metric)

    @cached_property
    def ranked(self) -> list[str]:
        return ranked(self.evidence, self.metric)

    @property
    def best(self) -> MethodFolds:
        return self.evidence.runs[self.ranked[0]]

    @property
    def best_title(self) -> str:
        return self.title(self.ranked[0])

    @property
    def is_pooled(self) -> bool:
        return self.pools(self.metric)

    def pools(self, metric: Metric) -> bool:
        """Whether a metric is of all folds' predictions together, and no mean over the folds."""
        return self.lacks_a_class or (metric.pooled and not self.evidence.is_fixed)

    @cached_property
    def lacks_a_class(self) -> bool:
        """Whether some fold of a cross-validation lacks a class, so that every metric is pooled."""
        if self.evidence.is_fixed or not self.ranked:
            return False
        return lacks_a_class(self.evidence.target, self.best.folds)

    @property
    def level(self) -> str:
        """The confidence level of the intervals, such as "95%"."""
        return f"{100 * (1 - self.context.alpha):g}%"

    @property
    def source(self) -> str:
        """Words that say which bags the predictions of one repeat are for."""
        if self.evidence.is_fixed:
            return "on the test set"
        if self.best.overlaps:
            return "on held-out bags, each as often as a split tests it"
        has_repeats = self.best.folds[-1].repeat > 0
        return "on held-out bags" + (", in the first repeat" if has_repeats else "")

    def title(self, method: str) -> str:
        return self.context.title("method", method)


def subject_of(results: Results) -> Subject:
    assert results.evidence is not None
    return Subject(results.evidence, results.context)


def of_scored_methods(
    draw: Callable[[OfOneDataset, Subject, Report], None],
) -> Callable[[OfOneDataset, Results, Report], None]:
    """Decorate a renderer that needs a best method. If none has a score, its files say so."""

    @wraps(draw)
    def render(view: OfOneDataset, results: Results, report: Report) -> None:
        if (subject := subject_of(results)).ranked:
            draw(view, subject, report)
        else:
            report.add_nothing([*view.tables, *view.figures], NO_SCORE)

    return render


def shown(
    metric: Metric, value: float, beside: float | None = None, *, signed: bool = False
) -> str:
    """Format a metric's value as the tables print it, with as many decimals as `beside`."""
    text = metric.shown(metric.scale * value, None if beside is None else metric.scale * beside)
    if text and not float(text):
        return text.removeprefix("-")
    return text.replace("-", "−") if text[:1] == "-" or not (signed and text) else f"+{text}"


def span(metric: Metric, interval: Interval, beside: float, *, signed: bool = False) -> str:
    """Format an interval as "84.1 to 93.2", or return an empty text if there is none."""
    ends = (shown(metric, end, beside, signed=signed) for end in (interval.low, interval.high))
    return "" if math.isnan(interval.low) else " to ".join(ends)


def with_span(metric: Metric, interval: Interval, beside: float, *, signed: bool = False) -> str:
    """Format a value and its interval as "88.0 (84.1 to 93.2)"."""
    ends = span(metric, interval, beside, signed=signed)
    return shown(metric, interval.value, beside, signed=signed) + (f" ({ends})" if ends else "")


def add_lack(report: Report, subject: Subject, outputs: list[Output], what: str) -> None:
    """Say why these outputs are empty: the second fit of the best method gave no `what`."""
    if (examined := subject.evidence.examined) is None:
        why = f"There are no {what}, since no method was fitted again."
    else:
        fault = f": {examined.fault.rstrip('.')}" if examined.fault else ""
        why = f"{subject.title(examined.method)} gave no {what}{fault}."
    report.add_nothing(outputs, why)
    report.section.absences.append(why)


def captioned(output: Output, subject: Subject, method: str) -> Output:
    """Say in the caption if the method shown is not the best one.

    That happens when the best scores were imported from a file, and so cannot be fitted again.
    """
    if method == subject.ranked[0]:
        return output
    which = f"{subject.title(method)} is the best of the methods that were fitted here."
    return replace(output, caption=f"{output.caption} {which}")
