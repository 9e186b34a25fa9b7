"""A table's result in words. Each sentence is computed, and says when a lead is not significant."""

from collections.abc import Callable, Iterable

import pandas as pd

from bagspace.reporting._names import ordered
from bagspace.reporting._results import Context


def best_choice(
    cells: pd.DataFrame, key: str, context: Context, spoken: Callable[[str], str] | None = None
) -> str:
    """The best and the worst value of a key column, on the datasets where all have a result."""
    done, metric = cells[cells["complete"].astype(bool)], context.scored_by
    means = done.pivot(index="dataset", columns=key, values="mean").dropna()
    if means.empty or means.shape[1] < 2:
        return ""
    order = means.mean().sort_values(ascending=not metric.higher_is_better, kind="stable")
    (best, top), *_, (worst, bottom) = [
        (spoken(name) if spoken else context.title(key, name), context.shown(mean))
        for name, mean in order.items()
    ]
    subject = f"The mean {metric.spoken} {on_datasets(means.index, context)}"
    if top == bottom:
        return f"{subject} is {top} for all {len(order)}."
    rivals = done[done["dataset"].isin(means.index) & (done[key] != order.index[0])]
    p_values = rivals["p_corrected"].fillna(rivals["p_paired"])
    beaten = ~rivals["bold"].astype(bool) & (p_values < context.alpha)
    clear = int(beaten.groupby(rivals["dataset"]).all().sum())
    if rivals["p_paired"].isna().all():
        outcome = "is not tested"
    elif len(means) == 1:
        outcome = "is significant" if clear else "is not significant"
    else:
        outcome = f"is significant on {clear or 'none'} of the {len(means)} datasets"
    most, least = ("highest", "lowest") if metric.higher_is_better else ("lowest", "highest")
    lead = "The lead over every rival" if len(order) > 2 else "The lead"
    return (
        f"{subject} is {most} for {best} ({top}) and {least} for {worst} ({bottom}). "
        f"{lead} {outcome}."
    )


def given(condition: str, text: str) -> str:
    """The sentence, under a condition."""
    return f"{condition}, {text[0].lower()}{text[1:]}" if condition and text else text


def on_datasets(datasets: pd.Index, context: Context) -> str:
    if len(datasets) > 2:
        return f"over {len(datasets)} datasets"
    return "on " + in_prose(context.title("dataset", d) for d in ordered("dataset", datasets))


def in_prose(items: Iterable[str]) -> str:
    """Such as "a, b and c"."""
    words = list(items)
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))
