"""The critical-difference diagram."""

import math

from matplotlib.figure import Figure

from bagspace.reporting._looks import look_of
from bagspace.reporting._significance import Significance
from bagspace.utils import style


def critical_difference_diagram(tests: Significance) -> Figure:
    """Mean ranks on an axis, with a bar joining methods that Nemenyi's test cannot tell apart."""
    import scikit_posthocs

    assert tests.friedman is not None
    context, ranks, width = tests.context, tests.friedman.ranks, tests.friedman.critical_difference
    count = len(ranks)
    figure = style.new_figure(style.WIDTH, 1)
    ax = figure.add_subplot()
    # Older scikit-posthocs takes no level, and p-values of 0 and 1 mean the same at any.
    alike = (tests.friedman.nemenyi >= context.alpha).astype(float)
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
        title = style.shortened(context.title("method", name))
        # Labels stand clear of the axis, and are easier to read without their colour.
        label.set(text=f"{title} ({ranks[name]:.2f})", color=style.ink())
        label.set_x(1 - 2 * pad if left else count + 2 * pad)
        elbow.set_xdata([1 - pad if left else count + pad, ranks[name], ranks[name]])
        ax.plot(
            ranks[name],
            0,
            **look_of(name, context.own_methods),
            markersize=6,
            zorder=4,
            clip_on=False,
        )
    lowest = min(label.get_position()[1] for label in artists["labels"])
    ax.plot([1, 1 + width], [2.2, 2.2], color=style.ink(), marker="|", clip_on=False)
    ax.text(1 + width / 2, 2.5, f"Critical difference {width:.2f}", ha="center", va="bottom")
    ax.text(count, 1.25, "Mean rank (1 is best)", ha="right", va="bottom")
    ax.spines["top"].set(visible=True, bounds=(1, count))
    ax.set_xticks(range(1, count + 1, math.ceil(count / 20)))
    ax.set(xlim=(1 - pad, end + pad), ylim=(lowest - 0.6, 3.4))
    figure.set_figheight(0.19 * (4 - lowest) + 0.15)
    bars = "A bar joins methods that do not differ significantly."
    style.add_notes(figure, [bars, *tests.sentences(), *context.omissions()])
    return figure
