"""The panels in one bag's row of the picture."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, NullFormatter, PercentFormatter, StrMethodFormatter

from bagspace.models._explain import Explanation
from bagspace.models._heat_map import draw_heat_map
from bagspace.models.marks import Floats, Marks, are_alike
from bagspace.models.wording import short, value_label
from bagspace.tasks.survival import CENSORED
from bagspace.utils.style import GREY, NEGATIVE, POSITIVE

ORDER = ("instances", "features", "annotations", "prototypes")
_ROWS = 8
# Orange and blue mean for and against, so what has no such sign takes other colours.
_TOP, _OTHERS = "#5E3C99", "#BBBBBB"


def panels_of(why: Explanation) -> dict[str, Callable[[Axes], None]]:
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
        draw_heat_map(axes, why.coords, why.departures, value_label(why), signed=is_signed)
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
