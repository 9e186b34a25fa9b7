"""The map of the bags, with a panel coloured by each of the target, groups and batches."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from bagspace.bags.splits import Side
from bagspace.evaluation.bag_map import BagMap
from bagspace.experiments import OfOneDataset
from bagspace.reporting.context import Results
from bagspace.reporting.one_dataset.cautions import likeness, site_columns
from bagspace.reporting.one_dataset.evidence import Evidence
from bagspace.reporting.one_dataset.subject import subject_of
from bagspace.reporting.report import Report
from bagspace.utils import style

_MOST_COLOURS, _MOST_CODES = 7, 5
_MOST_COLOURINGS = 4
_OTHERS = "#CCCCCC"


def add_bag_map(view: OfOneDataset, results: Results, report: Report) -> None:
    evidence = subject_of(results).evidence
    mapped = evidence.bag_map
    if results.context.models and not mapped.bags:
        report.add_nothing(view.figures, "These bags cannot be placed in a plane.")
        return
    if not mapped.bags:
        raise ValueError("the bags could not be placed in a plane, and logs/map_bags/ says why")
    colourings = [
        (name, pd.Series(values).take(mapped.bags).reset_index(drop=True))
        for name, values in _colourings(evidence)
    ]
    data = pd.DataFrame(mapped.points, columns=["x", "y"])
    data.insert(0, "bag", [evidence.ids[bag] for bag in mapped.bags])
    data = pd.concat([data, *(values.rename(name) for name, values in colourings)], axis=1)
    draw = partial(_draw, evidence, colourings)
    report.add_figure(view.figures[0], draw, data, notes=_notes(evidence))


def _colourings(evidence: Evidence) -> list[tuple[str, Any]]:
    dataset = evidence.dataset
    found: list[tuple[str, Any]] = list(evidence.target.colourings(evidence.y).items())
    if evidence.is_fixed and dataset.sides is not None and np.ptp(dataset.sides):
        found.append(("set", [Side(side).name.lower() for side in dataset.sides[0]]))
    if evidence.group_numbers is not None:
        found.append(("group", evidence.groups))
    others = {name: [*cells] for name, cells in site_columns(dataset).items()}
    # A map for each of a thousand fingerprint bits would show nothing.
    if (table := dataset.bags.covariates) is not None and table.shape[1] <= 3 * _MOST_COLOURINGS:
        others |= table.to_dict("list")
    varying = [(name, values) for name, values in others.items() if len(set(values)) > 1]
    return [*found, *varying[:_MOST_COLOURINGS]]


def _draw(evidence: Evidence, colourings: list[tuple[str, pd.Series]]) -> Figure:
    mapped = evidence.bag_map
    units = evidence.units[mapped.bags]
    figure, axes, _ = style.panel_grid(len(colourings), most=2, height=2.6)
    for ax, (name, values) in zip(axes, colourings, strict=True):
        title = f"By {style.shortened(name)}"
        if values.dtype.kind in "if" and values.nunique() > _MOST_CODES:
            _draw_numbers(ax, mapped, values)
        else:
            _draw_categories(ax, mapped, values)
            # The nearest bag is sought outside a bag's group, and so is never alike in that.
            is_of_group = pd.Series(units).groupby(values).nunique().max() == 1
            title += "" if is_of_group else _likeness(mapped, values)
        ax.set_title(title, size=style.points(8))
        ax.set(xticks=[], yticks=[], aspect="equal", adjustable="datalim")
    return figure


def _notes(evidence: Evidence) -> Iterator[str]:
    mapped = evidence.bag_map
    first, second = (f"{share:.0%}" for share in mapped.explained)
    yield (
        "Each dot is a bag, and similar bags lie close together. The distance between two bags is "
        "the mean Euclidean distance from an instance to the nearest one in the other bag "
        "(meanmin). The map is a classical multidimensional scaling of those distances, and its "
        f"axes hold {first} and {second} of the variance. “Alike” is the share of bags whose "
        "nearest bag, outside their group, has the same value."
    )
    if len(mapped.bags) < len(evidence.ids):
        yield f"It shows a sample of {len(mapped.bags):,} bags."
    if mapped.sampled_to:
        yield f"It is an approximation, from at most {mapped.sampled_to:,} instances a bag."
    if mapped.landmarks:
        yield f"It is an approximation, through {mapped.landmarks:,} landmarks."


def _likeness(mapped: BagMap, values: pd.Series) -> str:
    return "\n{:.0%} alike, {:.0%} by chance".format(*likeness(mapped, values))


def _marks(mapped: BagMap) -> dict[str, Any]:
    return {"s": float(np.clip(4000 / len(mapped.bags), 4, 18)), "linewidths": 0, "alpha": 0.85}


def _draw_numbers(ax: Axes, mapped: BagMap, values: pd.Series) -> None:
    (x, y), (low, high) = np.transpose(mapped.points), values.quantile([0.02, 0.98])
    dots = ax.scatter(
        x,
        y,
        c=values,
        vmin=low,
        vmax=high,
        plotnonfinite=True,
        **_marks(mapped),
    )
    dots.set_cmap(dots.get_cmap().with_extremes(bad=_OTHERS))
    ax.figure.colorbar(dots, ax=ax, shrink=0.7, aspect=25)


def _draw_categories(ax: Axes, mapped: BagMap, values: pd.Series) -> None:
    """Colour the commonest values. They are drawn in random order, over the rest in grey."""
    named = sorted(
        values.value_counts(sort=False)
        .sort_values(ascending=False, kind="stable")
        .index[:_MOST_COLOURS],
        key=str,
    )
    if len(named) == 2:  # The first colour is the loudest, and goes to the rarer.
        named.sort(key=lambda value: (values == value).sum())
    colours = {value: style.colour(index) for index, value in enumerate(named)}
    is_named = values.isin(named).to_numpy()
    order = np.lexsort([np.random.default_rng(0).random(len(values)), is_named])
    shades = [colours.get(value, _OTHERS) for value in values.take(order)]
    x, y = np.array(mapped.points)[order].T
    ax.scatter(x, y, c=shades, **_marks(mapped))
    labels = [_short(f"{value:g}" if isinstance(value, float) else str(value)) for value in named]
    if not is_named.all():
        labels.append("others" if values.nunique() > len(named) else "missing")
    keys = [Line2D([], [], marker="o", linestyle="", color=c) for c in (*colours.values(), _OTHERS)]
    style.add_side_legend(ax, keys[: len(labels)], labels)


def _short(text: str) -> str:
    return style.shortened(text, 16) or "none"
