"""What a predicted risk means for the test bags: hazard ratios, and survival by risk group."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from statsmodels.duration.survfunc import survdiff

from bagspace.evaluation.hazards import (
    NoEstimateError,
    at_risk,
    basis,
    hazard_ratio,
    survival_curve,
)
from bagspace.evaluation.inference import Floats, Interval
from bagspace.experiments import OfOneDataset
from bagspace.learners.base.baseline_hazard import BaselineHazard
from bagspace.learners.base.covariate_encoder import CovariateEncoder
from bagspace.reporting.markup import Table, TableEntry
from bagspace.reporting.names import in_prose
from bagspace.reporting.one_dataset.subject import Subject, of_scored_methods
from bagspace.reporting.report import Report
from bagspace.reporting.tables import ABSENT, p_clause
from bagspace.utils import style

_GROUPS = {"high": "High risk", "low": "Low risk"}
_BY_GROUP, _PER_SD = "high_vs_low", "per_sd"
_CONTRASTS = {_BY_GROUP: "High against low risk", _PER_SD: "Per standard deviation of risk"}
_MOST_NAMED = 5
_OF_A_RATIO = ["hazard_ratio", "ci_low", "ci_high", "p_value"]


@dataclass(frozen=True)
class Risks:
    """The risks that one method gave the test bags, in the first repeat if there are several."""

    subject: Subject
    method: str

    @property
    def baseline(self) -> BaselineHazard | None:
        """What the model fixed in training, if it is a saved model that has this."""
        return self.subject.evidence.baseline_hazards.get(self.method)

    @property
    def cutoff(self) -> float | None:
        return None if self.baseline is None else self.baseline.centre

    @cached_property
    def bags(self) -> pd.DataFrame:
        """A row for each tested bag, with its outcome, its `risk` group and its `z`-score.

        Each fold's model has a scale of its own, so bags are compared within their folds.
        """
        evidence, parts = self.subject.evidence, []
        for number, fold in enumerate(evidence.runs[self.method].first_repeat):
            risk = pd.Series(fold.predictions.scores, fold.bags)
            is_high = (
                risk.rank() > (len(risk) + 1) / 2 if self.cutoff is None else risk > self.cutoff
            )
            z = (risk - risk.mean()) / risk.std() if risk.nunique() > 1 else 0 * risk
            parts.append(pd.DataFrame({"fold": number, "score": risk, "z": z, "is_high": is_high}))
        bags = pd.concat(parts).loc[lambda rows: ~rows.index.duplicated()]
        y, group = evidence.y[bags.index], np.where(bags.pop("is_high"), "high", "low")
        units = evidence.units[bags.index]
        return bags.assign(time=y["time"], event=y["event"], unit=units, risk=group)

    def curve(self, group: str) -> pd.DataFrame:
        """A risk group's Kaplan-Meier curve, and the mean that a saved model `predicted` for it."""
        bags = self.bags[self.bags["risk"] == group]
        curve = survival_curve(bags, self.subject.context.alpha)
        if (baseline := self.baseline) is not None:
            times = curve["time"][curve["time"] <= baseline.times[-1]]
            scores = bags["score"].to_numpy()
            curve["predicted"] = times.map(lambda time: baseline.survival(scores, time).mean())
        return curve

    @property
    def has_groups(self) -> bool:
        return bool(self.bags["unit"].duplicated().any())

    @cached_property
    def covariates(self) -> Floats:
        tested = self.subject.evidence.dataset.bags[self.bags.index.to_numpy()]
        return CovariateEncoder(tested)(tested)

    def ratio(self, contrast: str, *, adjusted: bool) -> Interval:
        """Raises a `NoEstimateError` where there is none."""
        evidence, bags = self.subject.evidence, self.bags
        if not bags["z"].any():
            raise NoEstimateError(_no_spread(self.subject))
        events = bags.groupby("risk")["event"].sum()
        if contrast == _BY_GROUP and len(events) > 1 and not events.min():
            raise NoEstimateError(f"no bag of {events.idxmin()} risk had the event")
        exposure = np.array(bags["z"] if contrast == _PER_SD else bags["risk"] == "high", float)
        if adjusted and np.ptp(exposure):
            if np.abs(self._beyond_covariates(bags["z"].to_numpy())).max() < 1e-6:
                raise NoEstimateError("the covariates alone determine the risks of these bags")
            exposure = self._beyond_covariates(exposure)
        # Folds learn from each other's outcomes, which adds variance (Nadeau and Bengio).
        shared = 0 if evidence.is_fixed else len(bags) / evidence.runs[self.method].n_train
        return hazard_ratio(
            evidence.y[bags.index],
            exposure,
            bags["unit"].to_numpy(),
            self.subject.context.alpha,
            covariates=self.covariates if adjusted else None,
            variance_factor=1 + shared,
        )

    def _beyond_covariates(self, values: Floats) -> Floats:
        """The values, less what a linear model of the covariates gives within each fold.

        For one test set this changes no hazard ratio. Over folds it is needed: a fold's model
        weighs the covariates a little against that fold's own outcomes, having seen all others.
        """
        rest = values.copy()
        for rows in self.bags.groupby("fold").indices.values():
            axes, centred = basis(self.covariates[rows]), values[rows] - values[rows].mean()
            rest[rows] = centred - axes @ (axes.T @ centred)
        return rest


@of_scored_methods
def add_kaplan_meier(view: OfOneDataset, subject: Subject, report: Report) -> None:
    """Add every method's hazard ratios, and the curves of the best one's risk groups."""
    each = [Risks(subject, method) for method in subject.ranked]
    ratios, best = pd.DataFrame([row for risks in each for row in _rows(risks)]), each[0]
    report.add_table(view.tables[0], ratios, _table(each, ratios))
    own = ratios[ratios["method"] == best.method]
    if subject.evidence.is_fixed:
        report.section.verdict += _verdict(best, own)
    if not best.bags["z"].any():
        report.add_nothing(view.figures, f"There are no curves, because {_no_spread(subject)}.")
        return
    curves = {group: best.curve(group) for group in sorted(set(best.bags["risk"]))}
    data = pd.concat(curve.assign(risk=group) for group, curve in curves.items())
    data.insert(0, "method", best.method)
    draw, notes = partial(_draw, best, curves, own.iloc[0]), _figure_notes(best, own.iloc[0])
    report.add_figure(view.figures[0], draw, data, notes=notes)


def _no_spread(subject: Subject) -> str:
    """Risks are compared within folds, so a fold of one bag has no spread either."""
    if subject.evidence.is_fixed:
        return "every bag has the same risk"
    return "no fold has two bags of different risks"


def _covariate_names(subject: Subject) -> list[str]:
    table = subject.evidence.dataset.bags.covariates
    return [] if table is None else [str(name) for name in table.columns]


def _the_covariates(subject: Subject) -> str:
    names = _covariate_names(subject)
    return in_prose(names) if len(names) <= _MOST_NAMED else f"{len(names):,} covariates"


def _rows(risks: Risks) -> Iterator[dict[str, Any]]:
    names, bags = _covariate_names(risks.subject), risks.bags
    for contrast, adjusted in product(_CONTRASTS, [False, True] if names else [False]):
        try:
            ratio, note = risks.ratio(contrast, adjusted=adjusted), ""
        except NoEstimateError as error:
            ratio, note = Interval(math.nan), str(error)
        yield {
            "method": risks.method,
            "contrast": contrast,
            "adjusted_for": ", ".join(names) if adjusted else "",
            **dict(zip(_OF_A_RATIO, ratio, strict=True)),
            "bags": len(bags),
            "events": int(bags["event"].sum()),
            "cutoff": risks.cutoff if contrast == _BY_GROUP else None,
            "note": note,
        }


def _shown(row: Any, level: str = "") -> str:
    """Such as "2.10 (1.21 to 3.64)". No end is rounded to 0, or to 1 itself."""
    if row["note"]:
        return ABSENT
    value, low, high = (
        f"{x:.2g}" if x < 0.1 else f"{x:.4f}" if round(x, 2) == 1 else f"{x:.2f}"
        for x in row[_OF_A_RATIO[:3]]
    )
    return f"{value} ({f'{level} interval ' if level else ''}{low} to {high})"


def _table(each: list[Risks], ratios: pd.DataFrame) -> Table:
    subject, rows = each[0].subject, []
    for (method, contrast), own in ratios.groupby(["method", "contrast"], sort=False):
        entries = [TableEntry(_shown(row)) for _, row in own.iterrows()]
        rows.append(([subject.title(method), _CONTRASTS[contrast]], entries))
    columns = [f"Hazard ratio ({subject.level} interval)"]
    columns += ["Adjusted for covariates"] if _covariate_names(subject) else []
    lacking = ratios[ratios["note"] != ""].groupby("note", sort=False)["method"].unique()
    dashes = [
        f"A dash for {in_prose(map(subject.title, methods))}: there is no estimate, because {why}."
        for why, methods in lacking.items()
    ]
    return Table(["Method", "Comparison"], columns, rows, [*_table_notes(each), *dashes])


def _table_notes(each: list[Risks]) -> Iterator[str]:
    subject = each[0].subject
    first = " in the first repeat" if subject.best.folds[-1].repeat else ""
    yield (
        f"These are Cox models of the {len(each[0].bags):,} test bags{first}, of which "
        f"{each[0].bags['event'].sum():,} had the event, with Wald's intervals. A standard "
        "deviation is that of the bags' predicted risks."
    )
    yield from dict.fromkeys(_how_divided(risks) for risks in each)
    if _covariate_names(subject):
        yield f"An adjusted ratio shows what the predicted risk adds to {_the_covariates(subject)}."
    table = subject.evidence.dataset.bags.covariates
    if table is not None and (gaps := table.iloc[each[0].bags.index].isna().any(axis=1).sum()):
        yield f"A covariate is missing for {gaps:,} of the bags, and was filled in for that ratio."
    if each[0].has_groups:
        yield "The intervals allow for related bags, by a sandwich estimate over their groups."
    if not subject.evidence.is_fixed:
        yield (
            "The intervals are widened, because each fold's risks were learned from the outcomes "
            "of the other folds."
        )
    if each[1:]:
        yield "No interval allows for picking the best of several methods."
    yield (
        "A hazard ratio and the C-index weigh the bags differently, and their intervals come from "
        "different methods. So one may clearly differ from chance when the other does not."
    )


def _how_divided(risks: Risks) -> str:
    subject = risks.subject
    if risks.cutoff is not None:
        high = (risks.bags["risk"] == "high").sum()
        return (
            f"{subject.title(risks.method)} calls a risk high above {risks.cutoff:.4g}, the "
            f"cut-off that it fixed in training. That holds for {high:,} of the test bags."
        )
    if not subject.evidence.is_fixed:
        return "A risk is high if it is above the median of its fold."
    return "With no cut-off from training, a risk is high if it is above the test bags' median."


def _verdict(risks: Risks, ratios: pd.DataFrame) -> Iterator[str]:
    """The best method's ratio of its risk groups or, if there is none, per standard deviation."""
    subject = risks.subject
    whose = f" of {subject.best_title}" if subject.ranked[1:] else ""
    for contrast, words in _CONTRASTS.items():
        plain, *adjusted = (row for _, row in ratios[ratios["contrast"] == contrast].iterrows())
        if not plain["note"]:
            yield f"The hazard ratio{whose}, {words.lower()}, is {_shown(plain, subject.level)}."
            for row in (row for row in adjusted if not row["note"]):
                yield f"Adjusted for {_the_covariates(subject)}, it is {_shown(row)}."
            break
    if risks.cutoff is not None:
        high, count = (risks.bags["risk"] == "high").sum(), len(risks.bags)
        yield f"The stored cut-off{whose} calls {high:,} of the {count:,} test bags high risk."


def _draw(risks: Risks, curves: dict[str, pd.DataFrame], ratio: Any) -> Figure:
    subject, figure = risks.subject, style.new_figure(0.72 * style.WIDTH, 3.8)
    ax, table = figure.subplots(2, sharex=True, height_ratios=[6, 1])
    colours = {group: style.colour(index) for index, group in enumerate(_GROUPS)}
    for group, curve in curves.items():
        colour, ticks = colours[group], curve[curve["censored"] > 0]
        events, count = curve["events"].sum(), curve["at_risk"].iloc[0]
        label = f"{_GROUPS[group]}: {events:,} of {count:,} had the event"
        ax.step(
            [0, *curve["time"]], [1, *curve["survival"]], where="post", color=colour, label=label
        )
        band = curve["time"], curve["ci_low"], curve["ci_high"]
        ax.fill_between(*band, step="post", color=colour, alpha=0.15, linewidth=0)
        ax.plot(ticks["time"], ticks["survival"], "|", color=colour, markeredgewidth=0.6)
        if "predicted" in curve:
            ax.plot(curve["time"], curve["predicted"], "--", color=colour, linewidth=0.9)
    if risks.baseline is not None:
        ax.plot([], [], "--", color=style.GREY, linewidth=0.9, label="Predicted by the model")
    name = ", ".join(subject.evidence.dataset.columns.get("time", ["Time"]))
    title = style.wrapped(subject.best_title, 50)
    title += "" if ratio["note"] else f"\nHazard ratio {_shown(ratio, subject.level)}"
    ax.set(ylim=(0, 1.03), xlim=(0, None), xlabel=style.shortened(name))
    ax.set(ylabel="Share without the event", title=title)
    ax.tick_params(labelbottom=True)
    figure.legend(loc="outside lower center", ncols=2, fontsize=style.points(7))
    times = np.array([time for time in ax.get_xticks() if time <= ax.get_xlim()[1]])
    for row, (group, colour) in enumerate(colours.items()):
        counts = at_risk(risks.bags[risks.bags["risk"] == group], times)
        for time, count in zip(times, counts, strict=True):
            table.text(time, row, f"{count:,}", ha="center", va="center", color=colour)
    table.set_yticks(range(2), list(_GROUPS.values()))
    table.set_ylim(1.6, -0.6)
    table.set_title("Number at risk", loc="left", size=style.points(7))
    table.tick_params(length=0, labelbottom=False, pad=14)
    table.set_frame_on(False)
    table.grid(False)
    return figure


def _figure_notes(risks: Risks, ratio: Any) -> Iterator[str]:
    subject, bags = risks.subject, risks.bags
    yield _how_divided(risks)
    related = (
        " They allow for related bags, but the counts are of bags." if risks.has_groups else ""
    )
    yield (
        "A tick marks a censored bag, whose follow-up ended before any event. Bands are "
        f"{subject.level} intervals at each time, and begin at a curve's first event.{related}"
    )
    if risks.baseline is not None:
        yield (
            "A dashed line is the mean survival that the model predicts for its group. Where it "
            "leaves the band, the model's probabilities do not hold for these bags."
        )
    if bags["risk"].nunique() < 2:
        yield f"Every bag has a {bags['risk'].iloc[0]} risk, so there is only one curve."
    elif not subject.evidence.is_fixed:
        yield (
            "Each fold's risks were learned from the outcomes of the other folds. The bands do not "
            "allow for that, and neither would a log-rank test, so judge by the hazard ratio."
        )
    elif risks.has_groups:
        yield "There is no log-rank test, since it needs bags that are independent."
    elif not has_log_rank_variance(bags):
        yield (
            "The log-rank test cannot be computed. It needs a time when both groups are at risk, "
            "and some of those bags have the event while others do not."
        )
    else:
        yield from _log_rank(risks, ratio)


def _log_rank(risks: Risks, ratio: Any) -> Iterator[str]:
    bags, alpha = risks.bags, risks.subject.context.alpha
    p_value = survdiff(bags["time"], bags["event"].astype(np.int64), bags["risk"])[1]
    choice = ", not allowing for the choice of the method" if risks.subject.ranked[1:] else ""
    yield f"The log-rank test gives {p_clause(p_value)}{choice}."
    if not ratio["note"] and (p_value <= alpha) != (ratio["p_value"] <= alpha):
        yield (
            "That test and the hazard ratio's interval are different approximations. Only one of "
            "them is significant here, so the evidence is borderline."
        )


def has_log_rank_variance(bags: pd.DataFrame) -> bool:
    """Whether the log-rank statistic has a variance above zero, without which it is undefined.

    A time with d events among n₁ + n₂ = n bags at risk adds a multiple of d (n − d) n₁ n₂ to it.
    """
    times, events = np.unique(bags["time"][bags["event"].astype(bool)], return_counts=True)
    high, low = (at_risk(bags[bags["risk"] == group], times) for group in _GROUPS)
    return bool(((high > 0) & (low > 0) & (high + low > events)).any())
