"""The instances of real datasets in two dimensions."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from bagspace.experiments import Projections
from bagspace.reporting.context import Context, Results
from bagspace.reporting.names import ordered
from bagspace.reporting.projection import draw_projection, project_instances
from bagspace.reporting.report import Report
from bagspace.utils import style


def add_projections(view: Projections, results: Results, report: Report) -> None:
    (output,) = view.figures
    data = results.drawn_data(output.name, text=["dataset", "bag", "label"])
    if data is None:
        data = _projected(results)
    parts = [part for _, part in data.dropna(subset="x").groupby("dataset", sort=False)]
    report.add_figure(
        output, lambda: _draw(parts, results.context), data, notes=results.context.omissions()
    )


def _projected(results: Results) -> pd.DataFrame:
    parts = []
    for name in ordered("dataset", results.bags):
        bags, y = results.bags[name]
        if bags.is_vector:
            per_bag = {"bag": bags.ids, "label": np.asarray(y)}
            columns = {key: np.repeat(values, bags.sizes) for key, values in per_bag.items()}
            points = pd.DataFrame(project_instances(bags), columns=["x", "y"])
            parts.append(pd.DataFrame({"dataset": name, **columns}).join(points))
    return (
        pd.concat(parts) if parts else pd.DataFrame(columns=["dataset", "bag", "label", "x", "y"])
    )


def _draw(parts: list[pd.DataFrame], context: Context) -> Figure:
    if not parts:
        return style.message(["There is no dataset of vectors to project.", *context.omissions()])
    figure, axes, _ = style.panel_grid(len(parts), most=2, height=3.1)
    for ax, part in zip(axes, parts, strict=True):
        title = context.title("dataset", part["dataset"].iloc[0])
        draw_projection(ax, part[["x", "y"]].to_numpy(), part["label"].to_numpy(), title)
    return figure
