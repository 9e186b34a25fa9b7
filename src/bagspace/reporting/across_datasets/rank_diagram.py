"""The diagram of the methods' mean ranks."""

import math
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from bagspace.experiments import Output
from bagspace.reporting.across_datasets.plots import dots, plot_notes, score
from bagspace.reporting.across_datasets.score_tables import score_data, with_origin
from bagspace.reporting.across_datasets.significance import Significance
from bagspace.reporting.context import Context
from bagspace.reporting.looks import look_of
from bagspace.reporting.report import Report
from bagspace.utils import style

_UNRANKED = {
    "title": "Scores of the methods",
    "caption": "Each method's mean score on the test bags.",
}
_BARS = "A bar joins the methods that Nemenyi's test cannot tell apart."


def add_rank_figure(
    figure: Output,
    tests: Significance,
    cells: pd.DataFrame,
    context: Context,
    report: Report,
    *,
    on_page: bool = True,
    needs_test: bool = True,
) -> None:
    """Add the rank diagram. If it `needs_test` and there is none, a plot of the scores replaces it.

    `tests` are of one metric, while `cells` and `context` cover every metric of the study.
    """
    if tests.friedman or (len(tests.ranks) > 1 and not needs_test):
        data = tests.sorted_ranks.rename("mean_rank").rename_axis("method").reset_index()
        data["critical_difference"] = tests.friedman and tests.friedman.critical_difference
        opening = _BARS if tests.friedman else f"The ranks are over {tests.counted}."
        draw, notes = partial(rank_diagram, tests), [opening, *tests.sentences()]
    else:
        figure = replace(figure, **_UNRANKED)
        data = score_data(cells, ["dataset", "method"], context)
        draw = partial(dots, cells, "method", score(context), context)
        notes = [*plot_notes(cells, score(context)), *tests.sentences()]
    report.add_figure(
        figure, draw, with_origin(data, context), context, notes=notes, on_page=on_page
    )


def rank_diagram(tests: Significance) -> Figure:
    """Mean ranks on an axis, with a bar joining methods that Nemenyi's test cannot tell apart."""
    import scikit_posthocs

    context, ranks, count = tests.context, tests.ranks, len(tests.ranks)
    # An article's text is narrower than our other figures, and the names must stay legible there.
    figure = style.new_figure(0.85 * style.WIDTH, 1)
    ax = figure.add_subplot()
    if tests.friedman:
        # Older scikit-posthocs takes no level, and p-values of 0 and 1 mean the same at any.
        alike = (tests.friedman.nemenyi >= context.alpha).astype(float)
        width = tests.friedman.critical_difference
        ax.plot([1, 1 + width], [2.4, 2.4], color=style.ink(), marker="|", clip_on=False)
        ax.text(1 + width / 2, 2.7, f"Critical difference {width:.2f}", ha="center", va="bottom")
    else:
        alike, width = pd.DataFrame(np.eye(count), ranks.index, ranks.index), 0
    artists = scikit_posthocs.critical_difference_diagram(
        ranks,
        alike,
        ax=ax,
        label_fmt_left="{label}",
        label_fmt_right="{label}",
        color_palette={name: look_of(name, context.own_methods)["color"] for name in ranks.index},
        marker_props={"s": 0},
        elbow_props={"linewidth": 0.9},
    )
    end = max(count, 1 + width)
    pad = 0.02 * (end - 1)
    for label, elbow in zip(artists["labels"], artists["elbows"], strict=True):
        name, left = label.get_text(), label.get_horizontalalignment() == "right"
        title = style.shortened(context.marked_title(name), 22)
        # Labels stand clear of the axis, and are easier to read without their colour.
        label.set(text=f"{title} ({ranks[name]:.2f})", color=style.ink())
        label.set_x(1 - 2 * pad if left else count + 2 * pad)
        elbow.set_xdata([1 - pad if left else count + pad, ranks[name], ranks[name]])
        if context.ran_here(name):
            label.set_fontweight("bold")
            elbow.set_linewidth(2)
        look = look_of(name, context.own_methods)
        on_top = 5 if context.ran_here(name) else 4
        ax.plot(ranks[name], 0, **look, markersize=6, zorder=on_top, clip_on=False)
    lowest = min(label.get_position()[1] for label in artists["labels"])
    highest = 3.6 if tests.friedman else 2.2
    ax.text(count, 1.25, "Mean rank (1 is best)", ha="right", va="bottom")
    ax.spines["top"].set(visible=True, bounds=(1, count))
    ax.set_xticks(range(1, count + 1, 1 if count <= 15 else math.ceil(count / 12)))
    ax.set(xlim=(1 - pad, end + pad), ylim=(lowest - 0.6, highest))
    figure.set_figheight(0.19 * (highest + 0.6 - lowest) + 0.15)
    return figure
