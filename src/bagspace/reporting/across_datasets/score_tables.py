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
_DETAILS = ("folds_ok", "folds", "bold", "p_corrected", "note")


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
    notes = [f"{context.score_label}, mean ± standard error{_protocol(cells, context)}."]
    if cells["bold"].any():
        notes.append(
            "Bold: the best of its row, and those that are not significantly worse at "
            f"{context.shown_alpha}. The t-test is corrected for overlapping training sets (Nadeau "
            "and Bengio) and for the number of columns (Bonferroni)."
        )
    notes += filter(None, [context.scored_by.note])
    notes += context.task_notes(lambda task: task.note)
    if "paper_auc" in cells and cells["paper_auc"].notna().any():
        notes.append(IN_BRACKETS)
    notes += failure_notes(cells)
    notes += _untested_notes(cells, context)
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
        f"{', '.join(titles)}: with {cause} there is no test here, so nothing is bold."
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


def _score_entry(record: Record, context: Context) -> Entry:
    return Entry(
        context.shown(record["mean"], record["se"]) or why_empty(record),
        bold=record["bold"],
        mark=_count(record),
        paper=fixed(record.get("paper_auc")),
    )


def _count(record: Record) -> str:
    failed = record["folds_ok"] < record["folds"]
    return f" ({record['folds_ok']}/{record['folds']})" if failed else ""
