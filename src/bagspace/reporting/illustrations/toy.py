"""Nine bags that show what one wrong label does to APR, Diverse Density and MILD."""

import math
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Ellipse, Rectangle

from bagspace.bags import Bags
from bagspace.learners.apr import APR
from bagspace.learners.disambiguation import MILDDisambiguation
from bagspace.learners.diverse_density import DiverseDensity
from bagspace.reporting.looks import look_of
from bagspace.utils import style

# The first instances of bags 1 to 4 are the concept. Li and Yeung print no coordinates.
_BAGS = [
    [[4.9, 4.8], [1.0, 8.8]],
    [[3.8, 5.6], [8.9, 8.9]],
    [[5.9, 5.9], [9.0, 1.4]],
    [[5.4, 3.7], [0.9, 1.2]],
    [[8.4, 7.6], [2.2, 0.6]],
    [[7.3, 6.8], [2.0, 7.8]],
    [[7.9, 2.2], [3.8, 9.2]],
    [[1.6, 2.4], [7.4, 9.2]],
    [[1.0, 5.4], [5.4, 0.8]],
]
_LABELLINGS = {
    "True labels": [1, 1, 1, 1, 0, 0, 0, 0, 0],
    "Bag 5 wrongly positive": [1, 1, 1, 1, 1, 0, 0, 0, 0],
    "Bag 1 wrongly negative": [0, 1, 1, 1, 0, 0, 0, 0, 0],
}
_MARKS: dict[str, dict[str, Any]] = {
    "Labelled positive": {"color": style.POSITIVE, "marker": "+", "linestyle": ""},
    "Labelled negative": {"color": style.NEGATIVE, "marker": "o", "linestyle": "", "ms": 3},
}
_KEPT: dict[str, Any] = look_of("mild_disambiguation") | {"marker": "o", "linestyle": ""}
_KEPT |= {"markerfacecolor": "none", "markersize": 8.5}


def concepts() -> pd.DataFrame:
    """Under each labelling: the instances, those that MILD keeps, APR's box and DD's ellipse."""
    bags = Bags(_BAGS, ids=range(1, len(_BAGS) + 1))
    owner = bags.bag_of_instance
    rows = []
    for title, y in _LABELLINGS.items():
        apr = APR(scale=None).fit(bags, y)
        density = DiverseDensity(scale=None).fit(bags, y)
        kept = bags.instances[MILDDisambiguation(scale=None).fit(bags, y).concept_rows_]
        radii = math.sqrt(-density.threshold_) / np.abs(density.scales_)
        shapes = [
            ("instance", bags.ids[bag], y[bag], point, point)
            for bag, point in zip(owner, bags.instances, strict=True)
        ]
        shapes += [("mild", None, None, point, point) for point in kept]
        shapes += [
            ("apr", None, None, apr.tight_lower_, apr.tight_upper_),
            ("diverse_density", None, None, density.concept_ - radii, density.concept_ + radii),
        ]
        rows += [(title, *names, *lower, *upper) for *names, lower, upper in shapes]
    bounds = ["x_min", "y_min", "x_max", "y_max"]
    return pd.DataFrame(rows, columns=["labelling", "shape", "bag", "label", *bounds])


def draw_concepts(data: pd.DataFrame) -> Figure:
    figure, axes, _ = style.panel_grid(3, most=3, height=2.45)
    for ax, (title, part) in zip(axes, data.groupby("labelling", sort=False), strict=True):
        _draw_panel(ax, part)
        ax.set(xlim=(0, 10), ylim=(0, 10), aspect="equal", title=title, xlabel="Feature 1")
    axes[0].set_ylabel("Feature 2")
    methods = {
        "APR's box": look_of("apr") | {"marker": ""},
        "Diverse Density": look_of("diverse_density") | {"linestyle": "--"},
        "Kept by MILD": _KEPT,
    }
    style.add_legend(figure, _MARKS | methods)
    return figure


def _draw_panel(ax: Axes, part: pd.DataFrame) -> None:
    positive, negative = _MARKS.values()
    for row in part.itertuples():
        # A side is infinite where the method ignores that feature.
        bounds = np.clip([row.x_min, row.y_min, row.x_max, row.y_max], -1e3, 1e3)
        corner, size = bounds[:2], bounds[2:] - bounds[:2]
        look = look_of(row.shape)
        if row.shape == "instance":
            ax.plot(*corner, **(positive if row.label else negative))
            ax.annotate(
                row.bag, corner, (-8, 4), textcoords="offset points", size=style.points(6.5)
            )
        elif row.shape == "mild":
            ax.plot(*corner, **_KEPT)
        elif row.shape == "apr":
            ax.add_patch(Rectangle(corner, *size, fill=False, color=look["color"]))
        else:
            centre = corner + size / 2
            ax.add_patch(Ellipse(centre, *size, fill=False, color=look["color"], linestyle="--"))
            ax.plot(*centre, **look, markersize=6)
