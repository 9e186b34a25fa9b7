"""The picture of explanations: a row per bag, with its instances, their marks and prototypes."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.colors import LinearSegmentedColormap, Normalize, TwoSlopeNorm
from matplotlib.ticker import MaxNLocator, NullFormatter, PercentFormatter, StrMethodFormatter
from scipy.spatial import KDTree

from bagspace.models.explain import Explanation
from bagspace.models.marks import Floats, Marks, are_alike
from bagspace.models.wording import short, value_label, verdict
from bagspace.tasks.survival import CENSORED
from bagspace.utils.files import PathLike
from bagspace.utils.style import (
    GREY,
    NEGATIVE,
    POSITIVE,
    WIDTH,
    add_notes,
    new_figure,
    save,
    style,
    wrapped,
)

MOST_BAGS = 40
# The picture's width for one to four panels, in widths of a page.
_WIDTHS = {1: 0.8, 2: 1.2, 3: 1.5, 4: 1.9}
_LETTERS_PER_INCH = 13
_PANEL_ORDER = ("instances", "features", "annotations", "prototypes")
_ROWS = 8
# Orange and blue mean for and against, so what has no such sign takes other colours.
_TOP, _OTHERS = "#5E3C99", "#BBBBBB"
_NEUTRAL = "#EEEEEE"
_CORNERS = np.array([[-0.5, -0.5], [0.5, -0.5], [0.5, 0.5], [-0.5, 0.5]])


def plot_explanations(explanations: Sequence[Explanation], path: PathLike) -> None:
    """Draw up to 40 bags, each on its own scale: a heat map where instances have coordinates.

    Of a bag with over 30 instances, it shows what sets the highest-scoring apart from the others.

    Parameters
    ----------
    explanations : list of Explanation
        From `explain_bags`.
    path : path
        Its suffix picks the format: .png, .pdf or .svg.
    """
    if not 0 < len(explanations) <= MOST_BAGS:
        raise ValueError(f"A picture holds 1 to {MOST_BAGS} bags, not {len(explanations)}")
    panels = [_panels_of(why) for why in explanations]
    columns = [name for name in _PANEL_ORDER if any(name in of_bag for of_bag in panels)]
    height = 2.3 if explanations[0].coords is None else 2.9
    with style():
        figure = new_figure(WIDTH * _WIDTHS[len(columns)], height * len(explanations))
        rows = figure.subfigures(len(explanations), squeeze=False)[:, 0]
        for row, why, of_bag in zip(rows, explanations, panels, strict=True):
            row.suptitle(_title(why, figure.get_figwidth()), fontsize="large")
            for name, draw in of_bag.items():
                draw(row.add_subplot(1, len(columns), columns.index(name) + 1))
        if len(explanations) > 1:
            add_notes(figure, ["Each bag has its own scale: compare bags by the numbers."])
        save(figure, path)


def _title(why: Explanation, inches: float) -> str:
    name = short(why.bag, 70)
    if why.in_training:
        name = f"{short(why.bag, 30)} (in training, so its score is optimistic)"
    return f"{name}\n{wrapped(verdict(why), int(_LETTERS_PER_INCH * inches))}"


def _panels_of(why: Explanation) -> dict[str, Callable[[Axes], None]]:
    """What draws each panel for which this bag has something to show."""
    panels: dict[str, Callable[[Axes], None]] = {"instances": partial(_draw_instances, why=why)}
    if why.marks and why.marks.features:
        panels["features"] = partial(_draw_features, marks=why.marks)
    if why.marks and why.marks.annotations:
        panels["annotations"] = partial(_draw_annotations, marks=why.marks)
    if len(why.prototype_ids):
        panels["prototypes"] = partial(_draw_prototypes, why=why)
    return panels


def _draw_instances(axes: Axes, why: Explanation) -> None:
    """A heat map if they have coordinates, a histogram if they are many, and else each by name."""
    is_signed = why.kind == "contribution"
    axes.set_title(_sameness(why.departures), fontsize="medium")
    if why.coords is not None:
        _draw_heat_map(axes, why.coords, why.departures, value_label(why), signed=is_signed)
        return
    if why.marks is not None:
        _histogram(axes, why.departures, why.marks.n_top)
    elif is_signed:
        _contributions(axes, why)
    else:
        _ranking(axes, why)
    axes.set_xlabel(value_label(why))


def _sameness(values: Floats) -> str:
    """On a scale of its own, a bag in which nothing stands out would not look so."""
    if len(values) > 1 and are_alike(values):
        return f"Every instance has the value {values[0]:.3g}"
    is_narrow = 0 < np.ptp(values) < 0.01 * np.abs(values).max()
    return f"Instances differ by only {np.ptp(values):.2g}" if is_narrow else ""


def _draw_features(axes: Axes, marks: Marks) -> None:
    """The features in which the top instances differ most from the others."""
    shown = marks.features[:_ROWS]
    axes.barh(range(len(shown)), [mark.difference for mark in shown], color=_TOP)
    axes.axvline(0, color=GREY, linewidth=0.6)
    _name_rows(axes, [short(mark.name) for mark in shown])
    axes.set_xlabel(
        f"Features: top {marks.n_top:,} instances less the others\n"
        "(standard deviations in this bag)"
    )


def _draw_annotations(axes: Axes, marks: Marks) -> None:
    """The annotations' values whose shares differ most between the top instances and the others."""
    shown = marks.annotations[:_ROWS]
    places, top = np.arange(len(shown)), f"Top {marks.n_top:,}"
    axes.barh(places - 0.2, [mark.top for mark in shown], 0.4, color=_TOP, label=top)
    axes.barh(places + 0.2, [mark.others for mark in shown], 0.4, color=_OTHERS, label="Others")
    _name_rows(axes, [f"{short(mark.name, 14)}: {short(mark.value, 20)}" for mark in shown])
    axes.set(xlabel="Share of instances", xlim=(0, 1))
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    axes.legend(
        loc="lower center", bbox_to_anchor=(0.5, 1), ncols=2, fontsize="small", borderaxespad=0
    )


def _draw_prototypes(axes: Axes, why: Explanation) -> None:
    """The prototypes that add most for what was predicted."""
    chosen = why.top_prototypes(_ROWS)
    names = [_prototype_name(why, index) for index in chosen]
    _signed_bars(axes, names, why.prototype_scores[chosen])
    axes.set_xlabel("Contribution")
    axes.set_ylabel("Prototypes (target)" if why.towards is None else "Prototypes (class)")


def _prototype_name(why: Explanation, index: int) -> str:
    name, label = short(why.prototype_ids[index]), why.prototype_labels[index]
    if label is None:
        return name
    if why.towards is not None:
        return f"{name} ({short(label) or 'no label'})"
    censored = CENSORED if str(label).endswith(CENSORED) else ""
    return f"{name} ({float(str(label).removesuffix(CENSORED)):.4g}{censored})"


def _contributions(axes: Axes, why: Explanation) -> None:
    rows, total = np.argsort(-why.instance_scores, kind="stable"), len(why.instance_ids)
    if total <= _ROWS:
        shown = "Instances"
    elif why.is_against:
        # The lowest decided the bag, and the highest speak most for the class.
        rows = np.r_[rows[: _ROWS // 2], rows[-_ROWS // 2 :]]
        shown = f"Highest and lowest\nof {total:,} instances"
    else:
        rows, shown = rows[:_ROWS], f"Highest\nof {total:,} instances"
    _signed_bars(axes, [short(name) for name in why.instance_ids[rows]], why.departures[rows])
    axes.set_ylabel(shown)


def _ranking(axes: Axes, why: Explanation) -> None:
    """Dots, since of scores below 0 the weakest would have the longest bar."""
    rows = np.argsort(-why.instance_scores, kind="stable")
    named = rows if len(rows) <= _ROWS else rows[: _ROWS - 1]
    names, others = [short(name) for name in why.instance_ids[named]], rows[len(named) :]
    axes.plot(why.departures[named], range(len(named)), "o", color=_TOP)
    if len(others):
        axes.plot(why.departures[others], np.full(len(others), len(named)), "o", color=_OTHERS)
        names.append(f"{len(others):,} others")
    _name_rows(axes, names)
    axes.grid(axis="y")
    axes.set_ylabel("Instances")


def _histogram(axes: Axes, values: Floats, n_top: int) -> None:
    ranked = np.sort(values)
    parts, names = [ranked[-n_top:], ranked[:-n_top]], [f"Top {n_top:,}", "Others"]
    axes.hist(parts, 30, stacked=True, log=True, color=[_TOP, _OTHERS], label=names)
    axes.set(ylabel="Instances", ylim=(0.6, 4 * len(values)))
    axes.yaxis.set(major_formatter=StrMethodFormatter("{x:,.0f}"), minor_formatter=NullFormatter())
    axes.xaxis.set_major_locator(MaxNLocator(4))
    axes.legend(loc="upper center", ncols=2, fontsize="small")


def _signed_bars(axes: Axes, names: Sequence[str], values: Floats) -> None:
    colours = [POSITIVE if value > 0 else NEGATIVE for value in values]
    axes.barh(range(len(names)), values, color=colours)
    axes.axvline(0, color=GREY, linewidth=0.6)
    _name_rows(axes, names)


def _name_rows(axes: Axes, names: Sequence[str]) -> None:
    axes.set_yticks(range(len(names)), names)
    axes.set_ylim(_ROWS - 0.4, -0.6)
    axes.xaxis.set_major_locator(MaxNLocator(4))


def _draw_heat_map(axes: Axes, coords: Floats, values: Floats, label: str, *, signed: bool) -> None:
    """A square per tile, as wide as the usual step between tiles; y runs down, as in images.

    The colours span this bag's values. Their hue tells the sign only where that is `signed`.
    """
    places = np.unique(coords, axis=0)
    side = np.median(KDTree(places).query(places, k=2, p=np.inf)[0][:, 1]) if len(places) > 1 else 1
    order = np.argsort(np.abs(values) if signed else values)  # The strongest tile lies on top.
    squares = list(coords[order, None] + side * _CORNERS)
    tiles = PolyCollection(squares, antialiased=False, rasterized=True)
    axes.add_collection(tiles)
    axes.autoscale_view()
    axes.invert_yaxis()
    axes.set(aspect="equal", xlabel="x", ylabel="y")
    axes.locator_params(nbins=4)
    if are_alike(values):
        tiles.set(facecolor=GREY, alpha=0.4)
        return
    scale = _signed_scale(values) if signed else _ranking_scale(values)
    tiles.set(array=values[order], **scale)
    low = max(scale["norm"].vmin, values.min())
    is_cut = low > values.min()
    bar = axes.figure.colorbar(tiles, ax=axes, label=label, extend="min" if is_cut else "neither")
    # Even steps of value, also where the two signs are coloured at different rates.
    bar.ax.set_yscale("linear")
    bar.ax.set_ylim(low, values.max())


def _ranking_scale(values: Floats) -> dict[str, Any]:
    # A few very low instances must not leave one colour for all the rest.
    low, high = np.quantile(values, 0.02, method="lower"), values.max()
    return {"cmap": "viridis", "norm": Normalize(low if low < high else values.min(), high)}


def _signed_scale(values: Floats) -> dict[str, Any]:
    low, high = values.min(), values.max()
    if low < 0 < high:
        reach = max(-low, high)
        # What speaks for the class shows even beside much more that speaks against it.
        norm: Normalize = TwoSlopeNorm(0, -reach, max(high, reach / 4))
        colours = [NEGATIVE, _NEUTRAL, POSITIVE]
    else:
        norm = Normalize(low, high)
        colours = [_NEUTRAL, POSITIVE] if high > 0 else [NEGATIVE, _NEUTRAL]
    return {"cmap": LinearSegmentedColormap.from_list("contribution", colours), "norm": norm}
