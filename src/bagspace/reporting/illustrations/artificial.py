"""Figures 4 and 5: the artificial problems."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from bagspace.datasets.artificial import generate
from bagspace.distances.pairwise import bag_distances
from bagspace.reporting.names import TITLES
from bagspace.reporting.projection import draw_instances
from bagspace.utils import style

_PROBLEMS = {"Concept": "concept", "Distribution": "distribution", "Multi-concept": "multiconcept"}


def prototype_distances() -> pd.DataFrame:
    """Each bag's directed dissimilarity to the first positive bag, in two problems."""
    parts = []
    for problem, measure in (("Distribution", "mahalanobis"), ("Multi-concept", "maxmin")):
        bags, y, _ = generate(_PROBLEMS[problem], 200, 0)
        values = bag_distances(bags[1:], bags[:1], measure=measure, symmetrize=None)[:, 0]
        columns = {"problem": problem, "measure": measure, "bag": bags.ids[1:], "label": y[1:]}
        parts.append(pd.DataFrame(columns | {"dissimilarity": values}))
    return pd.concat(parts)


def draw_prototype_distances(data: pd.DataFrame) -> Figure:
    figure, axes, _ = style.panel_grid(2, most=2, height=2.0)
    classes: dict[int, tuple[str, dict[str, Any]]] = {
        1: ("Positive bags", {"color": style.POSITIVE, "linestyle": "-"}),
        0: ("Negative bags", {"color": style.NEGATIVE, "linestyle": "--"}),
    }
    for ax, ((problem, measure), part) in zip(
        axes, data.groupby(["problem", "measure"], sort=False), strict=True
    ):
        edges = np.histogram_bin_edges(part["dissimilarity"], 22)
        for label, (_, look) in classes.items():
            counts = np.histogram(part.loc[part["label"] == label, "dissimilarity"], edges)[0]
            ax.stairs(counts, edges, fill=True, color=look["color"], alpha=0.15)
            ax.stairs(counts, edges, linewidth=1.1, **look)
        means = part.groupby("label")["dissimilarity"].mean()
        title = f"{problem}: positive bags are {'nearer' if means[1] < means[0] else 'further'}"
        ax.set(
            xlabel=f"{TITLES['measure'][measure]} to a positive prototype",
            ylabel="Bags",
            title=title,
        )
    style.add_legend(figure, dict(classes.values()))
    return figure


def instances() -> pd.DataFrame:
    """The instances of 10 bags per class of each problem."""
    parts = []
    for problem, name in _PROBLEMS.items():
        bags, y, is_concept = generate(name, 10, 0)
        owner = bags.bag_of_instance
        part = pd.DataFrame({"problem": problem, "bag": bags.ids[owner], "label": y[owner]})
        part[["x", "y"]] = bags.instances
        part["concept"] = is_concept
        parts.append(part)
    return pd.concat(parts)


def draw_problems(data: pd.DataFrame) -> Figure:
    figure, axes, _ = style.panel_grid(3, most=3, height=2.55)
    concept: dict[str, Any] = {"color": "black", "marker": "+", "linestyle": ""}
    for ax, (problem, part) in zip(axes, data.groupby("problem", sort=False), strict=True):
        looks = draw_instances(ax, part[["x", "y"]].to_numpy(), part["label"].to_numpy())
        ax.plot(*part.loc[part["concept"] == 1, ["x", "y"]].to_numpy().T, **concept, zorder=4)
        ax.set(xlabel="Feature 1", title=problem, xlim=(-5.3, 5.3), ylim=(-5.3, 5.3), aspect=1)
    axes[0].set_ylabel("Feature 2")
    style.add_legend(figure, looks | {"The instance that makes a bag positive": concept})
    return figure
