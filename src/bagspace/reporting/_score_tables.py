"""Tables of scores and of times, from the cells of `summarize`."""

from collections.abc import Mapping, Sequence
from functools import partial

import pandas as pd

from bagspace.reporting._markup import Entry, Table
from bagspace.reporting._results import Context
from bagspace.reporting._tables import (
    IN_BRACKETS,
    Record,
    decimals,
    estimate,
    fixed,
    pivot,
    why_empty,
)

TIME_COLUMNS = ("fit_seconds", "fit_seconds_se", "predict_seconds", "predict_seconds_se")
_DETAILS = ("folds_ok", "folds", "bold", "p_paired", "p_corrected", "note")


def score_data(
    cells: pd.DataFrame, keys: Sequence[str], context: Context, extra: Sequence[str] = ()
) -> pd.DataFrame:
    """The columns of a table's CSV file."""
    paper = [name for name in cells if name.startswith("paper_")]
    chosen = cells[[*keys, "mean", "se", *paper, *extra, *_DETAILS]]
    return chosen.rename(columns={"mean": context.metric})


def score_table(
    cells: pd.DataFrame, rows: Mapping[str, str], column: str, context: Context
) -> Table:
    """Mean ± standard error, with bold, failed folds and the paper's value."""
    is_own = cells["dataset"].isin(context.own)
    notes = [
        f"{context.score_label}, mean ± standard error{_protocol(cells, context)}.",
        "Bold: the best of its row, and those that a paired t-test at "
        f"{context.shown_alpha} does not find worse.",
    ]
    if is_own.any():
        where = "The" if is_own.all() else "On data other than the benchmarks, the"
        notes.append(
            f"{where} test allows for shared training bags and the number of columns. Without "
            "folds there is none."
        )
    notes += filter(None, [context.scored_by.note])
    notes += context.task_notes(lambda task: task.note)
    if (~cells["bold"].astype(bool) & (cells["p_corrected"] >= context.alpha)).any():
        notes.append("†: not worse once the test allows for overlapping folds (Nadeau-Bengio).")
    if "paper_auc" in cells and cells["paper_auc"].notna().any():
        notes.append(IN_BRACKETS)
    notes += failure_notes(cells)
    single = cells["se"].isna() & cells["complete"].astype(bool) & ~cells["pooled"].astype(bool)
    for chosen, remark in (
        (cells["pooled"], "predictions are pooled per repeat, so no test; only the best is bold"),
        (single, "one test set, so no standard error and no test; only the best is bold"),
    ):
        names = cells["dataset"][chosen.astype(bool)].unique()
        if titles := ", ".join(context.title("dataset", name) for name in names):
            notes.append(f"{titles}: {remark}.")
    return pivot(cells, rows, column, partial(_score_entry, context=context), context, notes)


def time_entry(record: Record, name: str) -> Entry:
    """Seconds to three digits, ± their standard error."""
    mean = record[name]
    text = estimate(mean, record[f"{name}_se"], decimals(mean, 3) if mean > 0 else 0)
    return Entry(text or why_empty(record), mark=_count(record))


def failure_notes(cells: pd.DataFrame) -> list[str]:
    """Explain the count beside a cell, if there is any."""
    if not (cells["folds_ok"] < cells["folds"]).any():
        return []
    return ["(m/n): only m of n folds finished; such a cell is their mean and is never bold."]


def _protocol(cells: pd.DataFrame, context: Context) -> str:
    # The folds adapt to a small class, so the scores are the authority.
    counts = sorted(set(cells["folds"]) - {1})
    repeats, folds = context.repeats or 0, context.folds or 0
    if folds > 1 and counts == [repeats * folds]:
        return f" over {repeats} × {folds} folds"
    if not counts:
        return ""
    return f" over {counts[0]}{f' to {counts[-1]}' if len(counts) > 1 else ''} test sets"


def _score_entry(record: Record, context: Context) -> Entry:
    spared = not record["bold"] and record["p_corrected"] >= context.alpha
    return Entry(
        context.shown(record["mean"], record["se"]) or why_empty(record),
        bold=record["bold"],
        mark="†" if spared else _count(record),
        paper=fixed(record.get("paper_auc")),
    )


def _count(record: Record) -> str:
    failed = record["folds_ok"] < record["folds"]
    return f" ({record['folds_ok']}/{record['folds']})" if failed else ""
