"""Figures 1 to 3: what the measures do with two small bags."""

import math
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from bagspace.bags import Bags
from bagspace.distances.catalog import CATALOG
from bagspace.distances.pairwise import bag_distances, nearest_instance_distances
from bagspace.utils import style

_NAMES = ("B₁", "B₂")
_LOOKS: dict[str, dict[str, Any]] = {
    "B1": {"color": style.POSITIVE, "marker": "o", "linestyle": "", "markersize": 5},
    "B2": {"color": style.NEGATIVE, "marker": "s", "linestyle": "", "markersize": 5},
}
_TITLES = dict(zip(_LOOKS, _NAMES, strict=True))
_MINIMUM_MEASURES = [name for name, measure in CATALOG.items() if measure.statistic]
_SIGMA = 0.2


def _two_bags() -> Bags:
    return Bags([[[1, 1], [1, 4], [2, 2]], [[5, 1], [4, 4]]], ids=_LOOKS, instance_ids="abcde")


def representations() -> pd.DataFrame:
    """Each instance, its bag's dissimilarity to both bags, and its distance to both bags."""
    bags = _two_bags()
    owner = bags.bag_of_instance
    data = pd.DataFrame({"bag": bags.ids[owner], "instance": bags.instance_ids})
    data[["x", "y"]] = bags.instances
    data[[f"meanmin_to_{name}" for name in bags.ids]] = bag_distances(bags)[owner]
    data[[f"nearest_in_{name}" for name in bags.ids]] = nearest_instance_distances(bags)
    return data


def draw_representations(data: pd.DataFrame) -> Figure:
    figure, (original, by_bag, by_instance), _ = style.panel_grid(3, most=3, height=2.0)
    _draw_bags(original, data)
    original.set_title("(a) Bags of instances")
    for name, bag in data.groupby("bag"):
        at = bag[["meanmin_to_B1", "meanmin_to_B2"]].iloc[0]
        by_bag.plot(*at, **_LOOKS[name])
        by_bag.annotate(_TITLES[name], tuple(at), (6, 2), textcoords="offset points")
    by_bag.set(xlabel="meanmin to B₁", ylabel="meanmin to B₂", title="(b) Bag dissimilarities")
    by_bag.margins(0.2)
    table = data[["nearest_in_B1", "nearest_in_B2"]].to_numpy().T
    by_instance.pcolormesh(table, cmap="Greys", vmax=2.5 * table.max(), edgecolors="white")
    for (row, column), value in np.ndenumerate(table):
        by_instance.text(column + 0.5, row + 0.5, f"{value:g}", ha="center", va="center")
    by_instance.set_xticks(np.arange(len(data)) + 0.5, data["instance"])
    by_instance.set_yticks([0.5, 1.5], _NAMES)
    by_instance.set(xlabel="Prototype instance", ylabel="Bag", title="(c) Instance dissimilarities")
    by_instance.invert_yaxis()
    _bag_legend(figure)
    return figure


def minimum_distances() -> pd.DataFrame:
    """Each instance, its nearest in the other bag, and the directed measures from its bag."""
    bags = _two_bags()
    owner = bags.bag_of_instance
    pairs = nearest_instance_distances(bags, Bags(bags.instances[:, None, :]))
    pairs[owner[:, None] == owner] = np.inf
    data = pd.DataFrame({"bag": bags.ids[owner], "instance": bags.instance_ids})
    data[["x", "y"]] = bags.instances
    data[["nearest_x", "nearest_y"]] = bags.instances[pairs.argmin(axis=1)]
    data["squared_distance"] = pairs.min(axis=1)
    for measure in _MINIMUM_MEASURES:
        data[measure] = bag_distances(bags, measure=measure, symmetrize=None)[owner, 1 - owner]
    return data


def draw_minimum_distances(data: pd.DataFrame) -> Figure:
    figure, axes, _ = style.panel_grid(2, most=2, height=3.3)
    for ax, (name, bag), other in zip(axes, data.groupby("bag"), _NAMES[::-1], strict=True):
        _draw_bags(ax, data)
        arrow = {"arrowstyle": "-|>", "color": _LOOKS[name]["color"], "shrinkA": 5, "shrinkB": 5}
        for row in bag.itertuples():
            ax.annotate("", (row.nearest_x, row.nearest_y), (row.x, row.y), arrowprops=arrow)
            x, y = (row.x + row.nearest_x) / 2, (row.y + row.nearest_y) / 2
            box = {"color": "white", "pad": 1.5}
            ax.text(x, y, f"{row.squared_distance:g}", ha="center", va="center", bbox=box)
        values = ", ".join(f"{measure} {bag[measure].iloc[0]:.3g}" for measure in _MINIMUM_MEASURES)
        ax.set_aspect("equal")
        ax.set_title(f"From {_TITLES[name]} to {other}\n{values}")
    _bag_legend(figure)
    return figure


def distributions() -> pd.DataFrame:
    """Two bags on a line as the densities that each measure assumes, and the measure's value."""
    bags = Bags([[[0.5], [1.0], [2.5]], [[2.0], [3.5], [4.0]]], ids=_LOOKS)
    grid = np.linspace(-2, 6.5, 171)
    parts = []
    for measure in ("mahalanobis", "emd", "cauchy_schwarz"):
        params: dict[str, Any] = {"sigma": _SIGMA} if measure == "cauchy_schwarz" else {}
        value = bag_distances(bags, measure=measure, **params)[0, 1]
        for name, bag in zip(bags.ids, bags, strict=True):
            at = bag[:, 0]
            if measure == "emd":
                x, height = at, np.full(len(at), 1 / len(at))
            elif measure == "mahalanobis":
                x, height = grid, _normal(grid, at.mean(), at.std(ddof=1))
            else:
                # Two windows of this width convolve to the measure's kernel, of width 2σ.
                x, height = grid, _normal(grid[:, None], at, math.sqrt(2) * _SIGMA).mean(axis=1)
            columns = {"measure": measure, "value": value, "bag": name, "x": x, "height": height}
            parts.append(pd.DataFrame(columns))
    return pd.concat(parts)


def draw_distributions(data: pd.DataFrame) -> Figure:
    figure, axes, _ = style.panel_grid(3, most=3, height=1.8)
    models = {"mahalanobis": "Normal", "cauchy_schwarz": "Parzen density", "emd": "Point masses"}
    masses = data[data["measure"] == "emd"]
    for ax, (measure, model) in zip(axes, models.items(), strict=True):
        part = data[data["measure"] == measure]
        for name, bag in part.groupby("bag"):
            colour, at = _LOOKS[name]["color"], masses.loc[masses["bag"] == name, "x"]
            if measure == "emd":
                ax.vlines(bag["x"], 0, bag["height"], color=colour, linewidth=1.8)
            else:
                ax.plot(bag["x"], bag["height"], color=colour)
                ax.fill_between(bag["x"], bag["height"], color=colour, alpha=0.15, linewidth=0)
            ax.plot(at, 0 * at, **_LOOKS[name], clip_on=False, zorder=3)
        ax.set(xlabel="Feature", ylabel="Mass" if measure == "emd" else "Density")
        ax.set(xlim=(data["x"].min(), data["x"].max()), ylim=(0, 1.05 * data["height"].max()))
        ax.set_title(f"{model}\n{CATALOG[measure].title} {part['value'].iloc[0]:.2f}")
    _bag_legend(figure)
    return figure


def _normal(x: Any, mean: Any, deviation: float) -> Any:
    return np.exp(-0.5 * ((x - mean) / deviation) ** 2) / (deviation * math.sqrt(2 * math.pi))


def _draw_bags(ax: Axes, data: pd.DataFrame) -> None:
    for name, bag in data.groupby("bag"):
        ax.plot(bag["x"], bag["y"], **_LOOKS[name], label=_TITLES[name])
    for row in data.itertuples():
        ax.annotate(row.instance, (row.x, row.y), (-2, 6), textcoords="offset points")
    ax.set(xlabel="Feature 1", ylabel="Feature 2", xlim=(0, 6), ylim=(0, 5))


def _bag_legend(figure: Figure) -> None:
    style.add_legend(figure, {f"Bag {_TITLES[name]}": look for name, look in _LOOKS.items()})
