"""Instances in the plane, marked by the label of their bag."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import NDArray

from bagspace import _style

_MARKERS = "+o^xsvD"
_LAYERS = 16
# More marks than this make a PDF slow to open.
_MOST_VECTOR_MARKS = 20_000


def draw_instances(ax: Axes, points: NDArray[Any], labels: NDArray[Any] | None) -> dict[str, Any]:
    """Mark the labels 1 and 0 by + and ○, and return each class's look for a legend."""
    names = np.full(len(points), "") if labels is None else labels.astype(str)
    classes = {name: f"Bags labelled {name}" for name in np.unique(names).tolist()}
    if set(classes) == {"0", "1"}:
        classes = {"1": "Positive bags", "0": "Negative bags"}
    elif labels is None or len(classes) > len(_MARKERS):
        names, classes = np.full(len(points), ""), {"": "All bags"}
    looks: dict[str, Any] = {}
    for i, (name, label) in enumerate(classes.items()):
        looks[label] = {"color": _style.CLASS_COLOURS[i], "marker": _MARKERS[i], "linestyle": ""}
        looks[label]["markerfacecolor"] = "none"
        # The classes take turns in layers, or the one drawn last would hide the others.
        for layer in range(_LAYERS):
            ax.plot(
                *points[names == name][layer::_LAYERS].T,
                **looks[label],
                markersize=4 if _MARKERS[i] == "+" else 3,
                markeredgewidth=0.55,
                alpha=0.8,
                zorder=2 + layer / (2 * _LAYERS),
                rasterized=len(points) > _MOST_VECTOR_MARKS,
                label=None if layer else _style.shortened(label),
            )
    return looks


def draw_projection(
    ax: Axes, points: NDArray[Any], labels: NDArray[Any] | None, title: str
) -> None:
    """A panel of projected instances, with its own legend."""
    draw_instances(ax, points, labels)
    ax.set(xlabel="MDS dimension 1", ylabel="MDS dimension 2", title=_style.wrapped(title, 40))
    ax.set_aspect("equal", adjustable="datalim")
    ax.legend(loc="upper center", bbox_to_anchor=(0.5, -0.17), ncols=2, handletextpad=0.1)
    _magnify_centre(ax, points, labels)


def _magnify_centre(ax: Axes, points: NDArray[Any], labels: NDArray[Any] | None) -> None:
    """Where outliers shrink all the rest to a speck, show that in the emptiest corner."""
    centre = np.median(points, axis=0)
    offsets = np.abs(points - centre).max(axis=1)
    reach = np.quantile(offsets, 0.99)
    if not 0 < reach < 0.05 * offsets.max():
        return
    far = points > (points.min(axis=0) + points.max(axis=0)) / 2
    right, top = min([(1, 1), (0, 1), (1, 0), (0, 0)], key=lambda c: (far == c).all(axis=1).sum())
    inset = ax.inset_axes((0.15 + 0.33 * right, 0.1 + 0.35 * top, 0.47, 0.47))
    near = offsets <= reach
    draw_instances(inset, points, labels)
    low, high = points[near].min(axis=0) - 0.1 * reach, points[near].max(axis=0) + 0.1 * reach
    inset.set(xlim=(low[0], high[0]), ylim=(low[1], high[1]), facecolor="none")
    inset.set_title("The central 99%, magnified", fontsize=7)
    inset.spines[:].set_visible(True)
    inset.locator_params(nbins=3)
