"""Draw the pictures of the README and of docs/explanation/bags.md into docs/figures."""

from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import PathPatch
from matplotlib.path import Path as Outline
from scipy.spatial.distance import cdist

from bagspace.utils.style import GREY, NEGATIVE, POSITIVE, new_figure, save, style

_FIGURES = Path(__file__).parents[1] / "docs/figures"
# Each bag's label and colour, and its instances as Matplotlib's markers.
_BAGS = (
    ("positive", POSITIVE, "os*^os"),
    ("negative", NEGATIVE, "^oso^so"),
    ("positive", POSITIVE, "s^o*o"),
    ("?", GREY, "o^so^*"),
)
_PLACES = np.array([(-42, 30), (2, 26), (44, 34), (-22, 64), (22, 66), (-4, 98), (-56, 68)]) / 100
# The right half of a sack, from its neck to the middle of its bottom, as two Bézier curves.
_SIDE = [(0.2, 1.35), (0.55, 1.15), (0.85, 0.8), (0.82, 0.4), (0.8, 0.05), (0.5, 0), (0, 0)]
_FRILL = [(-0.2, 1.35), (-0.36, 1.6), (-0.12, 1.55), (0, 1.63), (0.12, 1.55), (0.36, 1.6), _SIDE[0]]
_EXAMPLE = {"A": np.array([[0, 0], [1, 2], [5, 3]]), "B": np.array([[1, 0], [2, 2]])}
_COLOURS = {"A": POSITIVE, "B": NEGATIVE}


def labelled_bags() -> Figure:
    """Every mark has a background of its own, so the picture suits a dark page too."""
    figure = new_figure(6.4, 1.9)
    figure.set_facecolor("none")
    ax = figure.add_subplot(xlim=(-1, 7), ylim=(-0.6, 1.7), aspect="equal")
    ax.set_axis_off()
    outline = np.array([*_SIDE, *[(-x, y) for x, y in _SIDE[-2::-1]]])
    curves = [Outline.MOVETO, *[Outline.CURVE4] * (len(outline) - 1)]
    cloth = {"facecolor": "#F7F0E1", "edgecolor": "#A08B62", "linewidth": 1.5, "joinstyle": "round"}
    for number, (label, colour, markers) in enumerate(_BAGS):
        middle = np.array([2 * number, 0])
        ax.add_patch(PathPatch(Outline(outline + middle, curves), **cloth))
        ax.add_patch(PathPatch(Outline(_FRILL + middle), **cloth))
        ax.plot(middle[0] + np.array([-0.23, 0.23]), [1.35, 1.35], color=colour, linewidth=4)
        for marker, place in zip(markers, _PLACES + middle, strict=False):
            size = 17 if marker == "*" else 10
            ax.plot(*place, marker, color="#3D4852", markersize=size, markeredgewidth=0)
        tag = {"boxstyle": "round,pad=0.3,rounding_size=0.6", "color": colour}
        text = {"color": "white", "size": 14, "weight": "bold", "ha": "center", "va": "center"}
        ax.text(middle[0], -0.35, f" {label} ", bbox=tag, **text)
    return figure


def meanmin() -> Figure:
    figure = new_figure(6.4, 2.5)
    for ax, (source, target) in zip(figure.subplots(1, 2), ("AB", "BA"), strict=True):
        _draw_direction(ax, source, target)
    return figure


def _draw_direction(ax: Axes, source: str, target: str) -> None:
    distances = cdist(_EXAMPLE[source], _EXAMPLE[target], "sqeuclidean")
    for start, row in zip(_EXAMPLE[source], distances, strict=True):
        end = _EXAMPLE[target][row.argmin()]
        arrow = {"arrowstyle": "-|>", "color": "#333333", "shrinkA": 7, "shrinkB": 7}
        ax.annotate("", end, start, arrowprops=arrow)
        ax.text(*((start + end) / 2 + (0, 0.25)), f"{row.min():g}", size=13, ha="center")
    for (name, bag), marker in zip(_EXAMPLE.items(), "os", strict=True):
        ax.plot(*bag.T, marker, color=_COLOURS[name], markersize=10, label=f"bag {name}")
    ax.set(xlim=(-0.5, 5.5), ylim=(-0.5, 3.5), xticks=range(6), yticks=range(4), aspect="equal")
    ax.set_title(f"From {source} to {target}: mean {distances.min(axis=1).mean():g}", size=13)
    ax.tick_params(labelsize=10)
    ax.legend(loc="lower right", fontsize=12, handletextpad=0)
    ax.grid()


if __name__ == "__main__":
    with style({"savefig.dpi": 130}):
        save(labelled_bags(), _FIGURES / "bags.png")
        save(meanmin(), _FIGURES / "meanmin.png")
