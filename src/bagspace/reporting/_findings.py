"""Sentences that say what a table of scores shows."""

from collections.abc import Callable

import pandas as pd

from bagspace.io.errors import counted
from bagspace.reporting._names import in_prose, ordered
from bagspace.reporting._results import Context


def best_choice(
    cells: pd.DataFrame, key: str, context: Context, spoken: Callable[[str], str] | None = None
) -> str:
    """Say which values of the column `key` score best and worst, and where that is significant.

    Means are over the datasets on which every value has a result. The text is empty if no lead is
    significant. `spoken` gives the words for a value.
    """
    done, metric = cells[cells["complete"].astype(bool)], context.scored_by
    means = done.pivot(index="dataset", columns=key, values="mean").dropna()
    if means.empty or means.shape[1] < 2:
        return ""
    order = means.mean().sort_values(ascending=not metric.higher_is_better, kind="stable")
    (best, top), *_, (worst, bottom) = [
        (spoken(name) if spoken else context.title(key, name), context.shown(mean))
        for name, mean in order.items()
    ]
    rivals = done[done["dataset"].isin(means.index) & (done[key] != order.index[0])]
    beaten = rivals["worse"].astype(bool)
    leads = beaten.groupby(rivals["dataset"]).all()
    lead = "The lead over every rival" if len(order) > 2 else "The lead"
    tested = f"{len(means)} datasets"
    if not leads.any():
        # Tests are against each dataset's best, which must then be the best overall.
        is_first = (metric.sign * means).idxmax(axis=1) == order.index[0]
        last = rivals[key] == order.index[-1]
        leads = beaten[last].set_axis(rivals["dataset"][last]) & is_first
        lead = "The gap between those two"
        if not is_first.all():
            tested = f"{counted(int(is_first.sum()), 'dataset')} that {best} leads"
    if not leads.any():
        return ""
    where = f" on {leads.sum()} of the {tested}" if len(means) > 1 else ""
    most, least = ("highest", "lowest") if metric.higher_is_better else ("lowest", "highest")
    return (
        f"The mean {metric.spoken} {on_datasets(means.index, context)} is {most} for {best} "
        f"({top}) and {least} for {worst} ({bottom}). {lead} is significant{where}."
    )


def given(condition: str, text: str) -> str:
    """Start a sentence with a condition, such as "With 5 bags per class"."""
    return f"{condition}, {text[0].lower()}{text[1:]}" if condition and text else text


def on_datasets(datasets: pd.Index, context: Context) -> str:
    """Return words such as "on Musk1 and Fox" or "over 13 datasets"."""
    if len(datasets) > 2:
        return f"over {len(datasets)} datasets"
    return "on " + in_prose(context.title("dataset", d) for d in ordered("dataset", datasets))
