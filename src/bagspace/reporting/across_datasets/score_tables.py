"""Tables of scores and of times, from the cells of `summarize`, and what they show in words."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial

import pandas as pd

from bagspace.reporting.context import Context
from bagspace.reporting.markup import Table, TableEntry
from bagspace.reporting.names import in_prose, ordered
from bagspace.reporting.tables import (
    IN_BRACKETS,
    Record,
    decimals,
    estimate,
    fixed,
    pivot,
    why_empty,
)

TIME_COLUMNS = ("fit_seconds", "fit_seconds_se", "predict_seconds", "predict_seconds_se")
_DETAILS = ("folds_ok", "folds", "bold", "p_corrected", "note")


def score_data(
    cells: pd.DataFrame, keys: Sequence[str], context: Context, extra: Sequence[str] = ()
) -> pd.DataFrame:
    """The columns of a table's CSV file."""
    paper = [name for name in cells if name.startswith("paper_")]
    chosen = cells[[*keys, "mean", "se", *paper, *extra, *_DETAILS]]
    return chosen.rename(columns={"mean": context.metric})


def with_origin(data: pd.DataFrame, context: Context) -> pd.DataFrame:
    """Mark the rows of the methods whose scores are a published study's."""
    if not context.published:
        return data
    return data.assign(published=data["method"].isin(context.published))


def score_table(
    cells: pd.DataFrame, rows: Mapping[str, str], column: str, context: Context
) -> Table:
    """Mean ± standard error, with bold, failed folds and the paper's value."""
    notes = [
        f"Each cell is a mean ({context.score_label}) ± its standard error"
        f"{_protocol(cells, context)}."
    ]
    if cells["best"].any():
        notes.append("A dagger (†) marks the best of each row.")
    if cells["bold"].any():
        notes.append(
            f"Bold cells are not significantly worse than that at {context.shown_alpha}, by a "
            "t-test with Nadeau and Bengio's and Bonferroni's corrections. This test can miss a "
            "large difference."
        )
    notes += filter(None, [context.scored_by.note])
    notes += context.task_notes(lambda task: task.note)
    if "paper_auc" in cells and cells["paper_auc"].notna().any():
        notes.append(IN_BRACKETS)
    notes += failure_notes(cells)
    notes += _untested_notes(cells, context)
    return pivot(cells, rows, column, partial(_score_entry, context=context), context, notes)


def time_entry(record: Record, name: str) -> TableEntry:
    """Seconds to three digits, ± their standard error."""
    mean = record[name]
    text = estimate(mean, record[f"{name}_se"], decimals(mean, 3) if mean > 0 else 0)
    return TableEntry(text or why_empty(record), mark=_count(record))


def failure_notes(cells: pd.DataFrame) -> list[str]:
    """Explain the count beside a cell, if there is any."""
    if not (cells["folds_ok"] < cells["folds"]).any():
        return []
    return ["A mark such as (8/10) means that only 8 of 10 folds finished, and gives their mean."]


def _untested_notes(cells: pd.DataFrame, context: Context) -> list[str]:
    """Name the datasets whose rows have no test and so no bold, with the reason."""
    untested = cells[cells["best"].astype(bool) & ~cells["bold"].astype(bool)]
    datasets: dict[str, list[str]] = {}
    for cell in untested.drop_duplicates("dataset").to_dict("records"):
        datasets.setdefault(why_untested(cell), []).append(
            context.title("dataset", cell["dataset"])
        )
    if len(datasets) == 1 and not cells["bold"].any():
        return [f"With {next(iter(datasets))} there is no test here, so nothing is bold."]
    return [
        f"With {cause} there is no test on {in_prose(titles)}, so nothing is bold there."
        for cause, titles in datasets.items()
    ]


def why_untested(cell: Record) -> str:
    """What keeps a cell's scores from being tested, such as "one test set"."""
    if cell["pooled"]:
        return "pooled predictions"
    return "one test set" if pd.isna(cell["se"]) else "overlapping test sets"


def _protocol(cells: pd.DataFrame, context: Context) -> str:
    # The folds adapt to a small class, so the scores are the authority.
    counts = sorted(set(cells["folds"]) - {1})
    repeats, folds = context.repeats or 0, context.folds or 0
    if folds > 1 and counts == [repeats * folds]:
        return f" over {repeats} × {folds} folds"
    if not counts:
        return ""
    return f" over {counts[0]}{f' to {counts[-1]}' if len(counts) > 1 else ''} test sets"


def _score_entry(record: Record, context: Context) -> TableEntry:
    return TableEntry(
        context.shown(record["mean"], record["se"]) or why_empty(record),
        bold=record["bold"],
        mark="†" if record["best"] else _count(record),
        paper=fixed(record.get("paper_auc")),
    )


def _count(record: Record) -> str:
    failed = record["folds_ok"] < record["folds"]
    return f" ({record['folds_ok']}/{record['folds']})" if failed else ""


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
    n_tested, tested = len(means), "datasets"
    if not leads.any():
        # Tests are against each dataset's best, which must then be the best overall.
        is_first = (metric.sign * means).idxmax(axis=1) == order.index[0]
        last = rivals[key] == order.index[-1]
        leads = beaten[last].set_axis(rivals["dataset"][last]) & is_first
        lead = "The gap between those two"
        if not is_first.all():
            n_tested, tested = int(is_first.sum()), f"datasets that {best} leads"
    if not leads.any():
        return ""
    where = f" on {leads.sum()} of the {n_tested} {tested}"
    if n_tested == 1:
        where = f" on the one dataset that {best} leads" if len(means) > 1 else ""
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
