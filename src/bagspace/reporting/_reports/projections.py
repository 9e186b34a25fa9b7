"""Figure 6: the instances of real datasets in two dimensions."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from bagspace.reporting import _style
from bagspace.reporting._names import ordered
from bagspace.reporting._plots import write_figure
from bagspace.reporting._scatter import draw_projection
from bagspace.reporting._study import Context, Study
from bagspace.reporting.projection import project_instances


def report_projections(study: Study) -> None:
    context = study.context.about("projections")
    parts = []
    for name in ordered("dataset", study.bags):
        bags, y = study.bags[name]
        if bags.is_vector:
            per_bag = {"bag": bags.ids, "label": np.asarray(y)}
            columns = {key: np.repeat(values, bags.sizes) for key, values in per_bag.items()}
            points = pd.DataFrame(project_instances(bags), columns=["x", "y"])
            parts.append(pd.DataFrame({"dataset": name, **columns}).join(points))
    data = (
        pd.concat(parts) if parts else pd.DataFrame(columns=["dataset", "bag", "label", "x", "y"])
    )
    write_figure(
        study.figure("figure6_projections"), lambda: draw_projections(parts, context), data
    )


def draw_projections(parts: list[pd.DataFrame], context: Context) -> Figure:
    if not parts:
        return _style.message(["There is no dataset of vectors to project.", *context.omissions()])
    figure, axes, _ = _style.panel_grid(len(parts), most=2, height=3.1)
    for ax, part in zip(axes, parts, strict=True):
        title = context.title("dataset", part["dataset"].iloc[0])
        draw_projection(ax, part[["x", "y"]].to_numpy(), part["label"].to_numpy(), title)
    note = "Classical multidimensional scaling of the instances, each marked by its bag's label."
    _style.add_notes(figure, [note, *context.omissions()])
    return figure
