"""Figures of the cells of `summarize`, with a panel per dataset."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullLocator

from bagspace.reporting.context import Context
from bagspace.reporting.looks import look_of, measure_look
from bagspace.reporting.names import ordered
from bagspace.reporting.tables import NOTHING, why_empty
from bagspace.utils import style


@dataclass(frozen=True)
class Quantity:
    """A column of cells, and the label of its axis."""

    column: str
    label: str
    log: bool = False
    ceiling: float = math.inf

    @property
    def error(self) -> str:
        return "se" if self.column == "mean" else f"{self.column}_se"


TIMES = {
    "fit_seconds": Quantity("fit_seconds", "Training time (CPU s)", log=True),
    "predict_seconds": Quantity("predict_seconds", "Test time (CPU s)", log=True),
}


def score(context: Context) -> Quantity:
    metric = context.scored_by
    return Quantity("mean", metric.label, ceiling=metric.scale * metric.bounds[1])


def curves(
    cells: pd.DataFrame, x: Quantity, ys: Sequence[Quantity], context: Context, by: str = "method"
) -> Figure:
    """A line per method, or `by` measure. With several `ys`, each has a row of panels."""
    if not (cells[x.column].notna() & cells[ys[0].column].notna()).any():
        return _nothing(cells, context)
    datasets = ordered("dataset", cells["dataset"])
    most = 4 if len(ys) > 1 or len(datasets) > 6 else 3
    bands = [datasets[i : i + most] for i in range(0, len(datasets), most)]
    if len(ys) > 1:
        most = len(bands[0])
        panels = [(name, y) for band in bands for y in ys for name in (band + [""] * most)[:most]]
    else:
        panels = [(name, ys[0]) for name in datasets]
    figure, axes, columns = style.panel_grid(len(panels), most=most, height=1.9 if ys[1:] else 2.1)
    for i, (ax, (name, y)) in enumerate(zip(axes, panels, strict=True)):
        if not name:
            ax.set_axis_off()
            continue
        own = cells[cells["dataset"] == name].dropna(subset=x.column)
        _draw_curves(ax, own, x, y, context, by)
        ax.set_xlabel(x.label if y == ys[-1] else "")
        ax.set_ylabel(y.label if i % columns == 0 else "")
        if y == ys[0]:
            ax.set_title(style.wrapped(context.title("dataset", name), 80 // columns))
    lines = ordered(by, cells[by])
    style.add_legend(figure, {context.title(by, n): _line_look(by, n, context) for n in lines})
    return figure


def dots(
    cells: pd.DataFrame,
    category: str,
    x: Quantity,
    context: Context,
    *,
    by_classifier: bool = False,
) -> Figure:
    """A dot for each value of the key column `category`, in its method's colour."""
    if cells[x.column].isna().all():
        return _nothing(cells, context)
    datasets, names = ordered("dataset", cells["dataset"]), ordered(category, cells[category])
    series = ordered("classifier", cells["classifier"]) if by_classifier else [""]
    looks = {name: _classifier_look(name) for name in series}
    height = 0.75 + 0.17 * max(len(names), 3) * (1 + 0.15 * (len(series) - 1))
    figure, axes, columns = style.panel_grid(len(datasets), most=4, height=height)
    for i, (ax, dataset) in enumerate(zip(axes, datasets, strict=True)):
        part = cells[cells["dataset"] == dataset]
        for record in part.to_dict("records"):
            row = float(names.index(record[category]))
            look = look_of(record["method"], context.own_methods)
            if by_classifier:
                row += 0.6 * ((series.index(record["classifier"]) + 0.5) / len(series) - 0.5)
                look = looks[record["classifier"]]
            _draw_dot(ax, record, x, row, look)
        for row, name in enumerate(names):
            if not (part[category] == name).any():
                _remark(ax, row, "not run")
        labels = [style.shortened(context.title(category, name)) for name in names]
        ax.set_yticks(range(len(names)), labels if i % columns == 0 else [])
        ax.set_ylim(len(names) - 0.4, -0.6)
        ax.set_xlabel(x.label if i + columns >= len(datasets) else "")
        ax.set_title(style.wrapped(context.title("dataset", dataset), 72 // columns))
        _scale(ax, ax.xaxis, x, part)
    if by_classifier:
        style.add_legend(
            figure, {context.title("classifier", name): looks[name] for name in series}
        )
    return figure


def _classifier_look(name: str) -> dict[str, Any]:
    """MInD's own look for its own SVM, and the same but hollow for logistic regression."""
    if name == "logistic":
        return look_of("mind") | {"markerfacecolor": "white"}
    return look_of("mind" if name == "svm" else name)


def _line_look(by: str, name: str, context: Context) -> dict[str, Any]:
    return measure_look(name) if by == "measure" else look_of(name, context.own_methods)


def _draw_curves(
    ax: Axes, cells: pd.DataFrame, x: Quantity, y: Quantity, context: Context, by: str
) -> None:
    for drawn, line in cells.sort_values(x.column).groupby(by):
        look = _line_look(by, str(drawn), context)
        at, mean, error = (line[name].to_numpy(float) for name in (x.column, y.column, y.error))
        low = _lower(mean, error, y)
        ax.fill_between(at, low, mean + error, color=look["color"], alpha=0.15, linewidth=0)
        if len(at) == 1:
            ax.vlines(at, low, mean + error, color=look["color"])
        ax.plot(at, mean, **look, zorder=3 if drawn == context.reference else 2)
        for record in line.dropna(subset=y.column).to_dict("records"):
            _mark_failures(ax, record, (record[x.column], record[y.column]), look)
    # The axis also spans the values at which every fold failed.
    ax.update_datalim(cells[[x.column] * 2].to_numpy(float), updatey=False)
    if x.log and len(cells) and (cells[x.column] > 0).all():
        ax.set_xscale("log")
        ax.xaxis.set_minor_locator(NullLocator())
    ticks = _spaced(np.unique(cells[x.column]), ax.get_xscale() == "log")
    ax.set_xticks(ticks, [f"{tick:.0f}" if tick >= 10 else f"{tick:.3g}" for tick in ticks])
    _scale(ax, ax.yaxis, y, cells)
    if cells[y.column].isna().all():
        ax.text(0.5, 0.5, "no result", ha="center", color=style.GREY, transform=ax.transAxes)


def _draw_dot(ax: Axes, record: Mapping[Any, Any], x: Quantity, row: float, look: Any) -> None:
    mean, error = record[x.column], record[x.error]
    if pd.isna(mean):
        _remark(ax, row, why_empty(record))
        return
    ax.plot([_lower(mean, error, x), mean + error], [row, row], color=look["color"])
    ax.plot(mean, row, **look, clip_on=False)
    _mark_failures(ax, record, (mean, row), look)


def _lower(mean: Any, error: Any, quantity: Quantity) -> Any:
    # One slow fold can bring the error up to the mean, and a log axis has no zero.
    return np.maximum(mean - error, mean / 10) if quantity.log else mean - error


def _remark(ax: Axes, row: float, text: str) -> None:
    where = ax.get_yaxis_transform()
    ax.text(0.04, row, text, va="center", size=style.points(6), color=style.GREY, transform=where)


def _mark_failures(ax: Axes, record: Mapping[Any, Any], at: tuple[float, float], look: Any) -> None:
    if record["folds_ok"] < record["folds"]:
        count = f"{record['folds_ok']}/{record['folds']}"
        text = {"size": style.points(5.5), "color": look["color"]}
        ax.annotate(count, at, (3, 2), textcoords="offset points", **text)


def _spaced(values: Any, log: bool) -> list[float]:
    """Choose ticks among the values, including the largest, so that no labels touch."""
    places = np.log(values) if log else values
    kept: list[int] = []
    for i in reversed(range(len(values))):
        if not kept or places[kept[-1]] - places[i] >= np.ptp(places) / 8.5:
            kept.append(i)
    return [float(values[i]) for i in reversed(kept)]


def _scale(ax: Axes, axis: Axis, quantity: Quantity, cells: pd.DataFrame) -> None:
    which: Any = "x" if axis is ax.xaxis else "y"
    values = cells[quantity.column].dropna().to_numpy(float)
    axis.grid(True)
    if not len(values):
        axis.set_major_locator(NullLocator())
    elif quantity.log and values.min() > 0:
        ax.set(**{f"{which}scale": "log"})
        low, high = min(values.min() / 1.3, values.max() / 5), 1.3 * values.max()
        low, high = min(low, axis.get_view_interval()[0]), max(high, axis.get_view_interval()[1])
        ax.set(**{f"{which}lim": (low, high)})
        steps = (1,) if high / low > 100 else (1, 3) if which == "x" else (1, 2, 5)
        axis.set_major_locator(LogLocator(subs=steps))
        axis.set_minor_locator(NullLocator())
        axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
    else:
        axis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
        if math.isfinite(quantity.ceiling):
            ax.autoscale_view()
            low, high = axis.get_view_interval()
            # A narrow axis would make much of nothing, and no score passes the ceiling.
            least = 0.04 * quantity.ceiling
            margin = max(0, least - (high - low)) / 2
            high = min(high + margin, quantity.ceiling + 0.04 * max(least, high - low))
            ax.set(**{f"{which}lim": (min(low - margin, high - least), high)})


def plot_notes(cells: pd.DataFrame, quantity: Quantity) -> Iterator[str]:
    """The sentences that the caption of `curves` or `dots` needs."""
    if cells[quantity.error].notna().any():
        yield "It shows the mean ± one standard error."
    if (cells["folds_ok"] < cells["folds"]).any():
        yield "A mark such as 8/10 means that only 8 of 10 folds finished."


def _nothing(cells: pd.DataFrame, context: Context) -> Figure:
    failed = len(cells) > 0 and not cells["folds_ok"].any()
    why = ["Every fold failed."] if failed else []
    return style.message([NOTHING, *why, *context.omissions()])
