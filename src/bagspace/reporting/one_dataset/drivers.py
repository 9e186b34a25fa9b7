"""What sets the best method's top instances apart, and how well the folds agree on it.

A "mark" is a feature, the value of an annotation, or a covariate.
"""

from collections.abc import Iterator
from functools import partial
from itertools import combinations

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from bagspace.experiments import OfOneDataset
from bagspace.models.explain import has_feature_names
from bagspace.models.marks import TOP_PERCENT, feature_names
from bagspace.reporting.markup import Table, TableEntry
from bagspace.reporting.one_dataset.evidence import Examined
from bagspace.reporting.one_dataset.opening import chance_standing
from bagspace.reporting.one_dataset.subject import Subject, add_lack, captioned, of_scored_methods
from bagspace.reporting.report import Report
from bagspace.reporting.tables import ABSENT
from bagspace.utils import style

_KEYS = ["towards", "kind", "name"]
_UNITS = {
    "feature": "Top instances minus all (standard deviations)",
    "annotation": "Share of top instances minus all (% points)",
    "covariate": "Standard deviation of what it adds to the score",
}
_MOST_SHOWN, _MOST_PANELS, _MOST_ROWS = 8, 8, 24
_UNNAMED = (
    "The features are only numbered, so there is no chart of those that drove the scores. They "
    "are in tables/drivers.csv."
)


@of_scored_methods
def add_drivers(view: OfOneDataset, subject: Subject, report: Report) -> None:
    examined = subject.evidence.examined
    rows = _rows(examined, feature_names(subject.evidence.dataset.bags)) if examined else ()
    folds = pd.DataFrame(rows, columns=["fold", *_KEYS, "value"])
    if examined is None or not folds["value"].any():
        add_lack(report, subject, [*view.tables, *view.figures], "explanations")
        return
    every = across_folds(folds)
    # That an embedding's 17th column is high tells a reader nothing.
    has_names = has_feature_names(subject.evidence.dataset.bags)
    marks = every if has_names else every[every["kind"] != "feature"]
    panels = [own for _, own in (marks if len(marks) else every).groupby(_KEYS[:2], sort=False)]
    if len(marks):
        shown = [own.head(_MOST_SHOWN) for own in panels[:_MOST_PANELS]]
        report.add_figure(
            captioned(view.figures[0], subject, examined.method),
            partial(_draw, shown, folds),
            pd.concat(shown)[_KEYS].merge(folds),
            notes=_notes(subject, examined, len(panels)),
        )
    else:
        report.add_nothing(view.figures, _UNNAMED)
        report.section.absences.append(_UNNAMED)

    count = min(_MOST_SHOWN, max(2, _MOST_ROWS // len(panels)))
    table = _table(pd.concat(own.head(count) for own in panels), _agreement(folds))
    is_shown = len(marks) > 0 and len(examined.drivers) > 1
    report.add_table(view.tables[0], every.assign(method=examined.method), table, on_page=is_shown)


def _rows(examined: Examined, features: list[str]) -> Iterator[tuple[int, str, str, str, float]]:
    for fold, each in enumerate(examined.drivers):
        for own in each:
            values = {
                "annotation": {name: 100 * (a - b) for name, (a, b) in own.annotations.items()},
                "feature": dict(zip(features, own.features, strict=False)),
                "covariate": own.covariates,
            }
            for kind, named in values.items():
                yield from ((fold, own.towards, kind, *pair) for pair in named.items())


def across_folds(folds: pd.DataFrame) -> pd.DataFrame:
    """Average each mark over the folds, and sort the strongest first.

    `same_sign` counts the folds that agree with the mean's sign, and `leading` those in which the
    mark is also among the strongest of its kind.
    """
    mean = folds.groupby(_KEYS)["value"].transform("mean")
    strength = folds["value"].abs().groupby([folds[key] for key in ("fold", *_KEYS[:2])])
    agrees = folds["value"] * mean > 0
    leads = agrees & (
        strength.rank(ascending=False, method="min") <= _leading(strength.transform("size"))
    )
    marks = (
        folds.assign(agrees=agrees, leads=leads)
        .groupby(_KEYS, sort=False)
        .agg(
            value=("value", "mean"),
            same_sign=("agrees", "sum"),
            leading=("leads", "sum"),
            folds=("fold", "size"),
        )
        .reset_index()
    )
    panel = marks.groupby(_KEYS[:2], sort=False).ngroup()
    return marks.take(np.lexsort([-marks["value"].abs(), panel])).reset_index(drop=True)


def _leading(count: pd.Series) -> pd.Series:
    return np.minimum(10, -(-count // 4))


def _agreement(folds: pd.DataFrame) -> float:
    """The mean correlation between two folds' values of all features."""
    table = folds[folds["kind"] == "feature"].pivot_table("value", _KEYS, "fold")
    if len(table) < 5 or table.shape[1] < 2:
        return np.nan
    matrix = table.corr().to_numpy()
    return float(pd.Series([matrix[pair] for pair in combinations(range(len(matrix)), 2)]).mean())


def _table(marks: pd.DataFrame, agreement: float) -> Table:
    rows = []
    for mark in marks.to_dict("records"):
        is_spread = mark["kind"] == "covariate"
        value = f"{mark['value']:.3g}" if is_spread else f"{mark['value']:+.2f}".replace("-", "−")
        counts = [f"{mark[name]} of {mark['folds']}" for name in ("same_sign", "leading")]
        cells = [mark["kind"], value, ABSENT if is_spread else counts[0], counts[1]]
        rows.append(([mark["towards"], mark["name"]], [*map(TableEntry, cells)]))
    notes = [
        "“Same sign” counts the folds in which the value has the same sign as its mean. “Leading” "
        "counts those in which it is also among the strongest quarter of its kind, and among the "
        "first ten."
    ]
    if not np.isnan(agreement):
        notes.append(
            f"The features' values in two folds have a mean correlation of {agreement:.2f}."
        )
    notes.append("Folds share most of their training bags, so they may agree on noise too.")
    return Table(["For", "Name"], ["Kind", "Mean", "Same sign", "Leading"], rows, notes)


def _notes(subject: Subject, examined: Examined, n_panels: int) -> Iterator[str]:
    yield (
        f"The top instances are the {TOP_PERCENT}% to which {subject.title(examined.method)} gives "
        "the highest scores, in the test bags that score highest."
    )
    if len(examined.drivers) > 1:
        yield "A bar is the mean over the folds, and each dot is one fold."
    if n_panels > _MOST_PANELS:
        yield f"These are the first {_MOST_PANELS} of {n_panels} panels; the table's file has all."
    if not chance_standing(subject, examined.method)[0].p_adjusted <= subject.context.alpha:
        yield "The method is not shown to beat chance, so all this may be noise."


def _draw(shown: list[pd.DataFrame], folds: pd.DataFrame) -> Figure:
    height = 0.9 + 0.17 * max(3, *map(len, shown))
    figure, axes, _ = style.panel_grid(len(shown), most=2, height=height)
    for ax, marks in zip(axes, shown, strict=True):
        _draw_marks(ax, marks, folds)
    return figure


def _draw_marks(ax: Axes, marks: pd.DataFrame, folds: pd.DataFrame) -> None:
    towards, kind = marks.iloc[0][_KEYS[:2]]
    rows = marks[_KEYS].assign(row=range(len(marks)))
    colours = [style.colour(int(value < 0)) for value in marks["value"]]
    ax.barh(rows["row"], marks["value"], color=colours, alpha=0.6)
    dots = rows.merge(folds)
    ax.plot(dots["value"], dots["row"], ".", color=style.ink(), markersize=3)
    ax.axvline(0, color=style.GREY, linewidth=0.6)
    ax.set_yticks(rows["row"], [style.shortened(name, 26) for name in marks["name"]])
    ax.set(ylim=(max(3, len(marks)) - 0.4, -0.6))
    ax.set_xlabel(_UNITS[kind], size=style.points(7))
    ax.set_title(f"{kind.capitalize()}s, for {style.shortened(towards, 26)}")
