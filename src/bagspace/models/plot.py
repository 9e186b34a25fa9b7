"""The picture of explanations: a row per bag, with its instances, their marks and prototypes."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, NullFormatter, PercentFormatter, StrMethodFormatter
from numpy.typing import NDArray

from bagspace.io.raw.record import REGION_SIDES
from bagspace.io.slides import rows_by_slide, squares_around
from bagspace.models.explain import Explanation
from bagspace.models.marks import Floats, Marks
from bagspace.models.regions import Colours, draw_regions, photo_regions
from bagspace.models.wording import heading, sameness, short, value_label
from bagspace.tasks.survival import CENSORED
from bagspace.utils.files import PathLike
from bagspace.utils.style import GREY, NEGATIVE, POSITIVE, WIDTH, new_figure, save, style

MOST_BAGS = 40
# The bags share these rows equally, and one that was merged takes a row for each slide.
_MOST_ROWS = 80
# The picture's width for one to four panels, in widths of a page.
_WIDTHS = {1: 0.8, 2: 1.2, 3: 1.5, 4: 1.9}
_PANEL_ORDER = ("instances", "features", "annotations", "prototypes")
_ROWS = 8
# Orange and blue mean for and against, so what has no such sign takes other colours.
_TOP, _OTHERS = "#5E3C99", "#BBBBBB"

# What draws each panel of a row.
Panels = dict[str, Callable[[Axes], None]]


def plot_explanations(explanations: Sequence[Explanation], path: PathLike) -> None:
    """Draw the explanations of up to 40 bags, and save the picture.

    Each bag gets a row, on its own scale, with its instances and any prototypes. Instances with
    coordinates are drawn as a heat map, and a bag of several slides gets a row for each. For a bag
    with over 30 instances, the row also shows the named features and the annotations in which the
    highest-scoring instances differ from the others.

    Parameters
    ----------
    explanations : list of Explanation
        What `explain_bags` returned.
    path : path
        The file to write. Its name must end in .png, .pdf or .svg.
    """
    if not 0 < len(explanations) <= MOST_BAGS:
        raise ValueError(f"A picture holds 1 to {MOST_BAGS} bags, not {len(explanations)}")
    most = _MOST_ROWS // len(explanations)
    rows = [(why, panels) for why in explanations for panels in _rows_of(why, most)]
    columns = [name for name in _PANEL_ORDER if any(name in panels for _, panels in rows)]
    height = 2.3 if explanations[0].coords is None else 2.9
    with style():
        figure = new_figure(WIDTH * _WIDTHS[len(columns)], height * len(rows))
        parts = figure.subfigures(len(rows), squeeze=False)[:, 0]
        for part, (why, panels) in zip(parts, rows, strict=True):
            part.suptitle(heading(why, figure.get_figwidth()), fontsize="large")
            for name, draw in panels.items():
                draw(part.add_subplot(1, len(columns), columns.index(name) + 1))
        save(figure, path)


def _rows_of(why: Explanation, most: int) -> list[Panels]:
    """Return a row for each of a bag's slides, strongest first. The first has the other panels."""
    if why.coords is None:
        return [{"instances": partial(_draw_instances, why=why), **_panels_of(why)}]
    slides, values = rows_by_slide(why.bag, len(why.coords), why.annotations), why.departures
    names = sorted(slides, key=lambda name: -values[slides[name]].max())
    colours, rows = Colours.of(why), list[Panels]()
    for number, name in enumerate(names[:most], 1):
        title = "" if names == [why.bag] else f"Slide {number} of {len(names)}: {short(name, 30)}"
        draw = partial(
            _draw_heat_map,
            boxes=_boxes(why, slides[name]),
            values=values[slides[name]],
            colours=colours,
            title="\n".join(filter(None, [title, sameness(values)])),
        )
        rows.append({"instances": draw})
    rows[0] |= _panels_of(why)
    return rows


def _panels_of(why: Explanation) -> Panels:
    """The panels beside the instances, for which this bag has something to show."""
    panels: Panels = {}
    if why.marks and why.marks.features and why.has_feature_names:
        panels["features"] = partial(_draw_features, marks=why.marks)
    if why.marks and why.marks.annotations:
        panels["annotations"] = partial(_draw_annotations, marks=why.marks)
    if len(why.prototype_ids):
        panels["prototypes"] = partial(_draw_prototypes, why=why)
    return panels


def _boxes(why: Explanation, rows: NDArray[np.intp]) -> Floats:
    is_photo = REGION_SIDES[0] in why.annotations
    return photo_regions(why)[rows] if is_photo else squares_around(np.asarray(why.coords)[rows])


def _draw_heat_map(axes: Axes, boxes: Floats, values: Floats, colours: Colours, title: str) -> None:
    draw_regions(axes, boxes, values, colours)
    colours.add_bar(axes)
    axes.set_title(title, fontsize="medium")
    axes.set(xlabel="x", ylabel="y")


def _draw_instances(axes: Axes, why: Explanation) -> None:
    """Draw a histogram if the instances are many, and otherwise each of them by name."""
    axes.set_title(sameness(why.departures), fontsize="medium")
    if why.marks is not None:
        _histogram(axes, why.departures, why.marks.n_top)
    elif why.kind == "contribution":
        _contributions(axes, why)
    else:
        _ranking(axes, why)
    axes.set_xlabel(value_label(why))


def _draw_features(axes: Axes, marks: Marks) -> None:
    """The features in which the top instances differ most from the others."""
    shown = marks.features[:_ROWS]
    axes.barh(range(len(shown)), [mark.difference for mark in shown], color=_TOP)
    axes.axvline(0, color=GREY, linewidth=0.6)
    _name_rows(axes, [short(mark.name) for mark in shown])
    axes.set_xlabel(
        f"Features: top {marks.n_top:,} instances minus the others\n"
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
    has_labels = any(why.prototype_labels[index] is not None for index in chosen)
    known = " (target)" if why.towards is None else " (class)"
    axes.set_ylabel("Prototypes" + known * has_labels)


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
    """Draw dots. With bars, the weakest of scores below 0 would look the strongest."""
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
