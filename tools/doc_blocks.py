"""The Markdown that stands between `<!-- generated: NAME -->` and `<!-- end -->` in the docs."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import pandas as pd

from bagspace.reporting._markup import Cell, Row, Table, to_markdown
from bagspace.reporting._names import in_order, ordered
from bagspace.reporting._tables import ABSENT, fixed, pivot
from bagspace.reporting.catalog import REPORTS
from bagspace.reporting.page import findings, overviews
from bagspace.reporting.page.overviews import COMPARISON, estimate, seconds
from bagspace.reporting.page.results import Results
from bagspace.study.config import unknown

_LEADERS = 5


def block(name: str, results: Results) -> str:
    """A block by its name. Any table's name gives that table, unless a shorter one is defined."""
    blocks = {table: (table, partial(_as_written, name=table)) for table in _TABLES} | _BLOCKS
    if name not in blocks:
        raise unknown("block", name, blocks)
    table, make = blocks[name]
    if not results.has(table):
        raise ValueError(f"the block {name!r} needs {table}, which the published study lacks")
    return make(results)


def _markdown(table: Table) -> str:
    return to_markdown(replace(table, caption="")).strip()


def _as_written(results: Results, name: str) -> str:
    return _markdown(results.table(name))


def _headline(results: Results) -> str:
    parts = [_markdown(overviews.standings(results, first=_LEADERS))]
    parts += [findings.agreement(results)] if results.has("reproduction") else []
    return "\n\n".join(parts)


def _differing_cells(results: Results) -> str:
    table = overviews.differing_cells(results)
    return _markdown(table) if table.rows else "No cell differs from the paper's."


def _cpu_time(results: Results) -> str:
    scores, context = results.scores, results.context(COMPARISON)
    scores = scores.assign(time=scores[["fit_seconds", "predict_seconds"]].sum(axis=1, min_count=1))
    folds = scores[scores["experiment"] == "comparison"]
    rows: list[Row] = []
    for method in folds.groupby("method")["time"].mean().sort_values().index:
        own = folds[folds["method"] == method]
        times = own.loc[own["status"] == "ok", "time"].dropna()
        longest = context.title("dataset", own["dataset"][times.idxmax()]) if len(times) else ABSENT
        texts = [seconds(times.mean()), seconds(times.max()), longest, seconds(times.sum())]
        count = f"{len(times)}" + f" of {len(own)}" * (len(times) < len(own))
        rows.append(([context.title("method", method)], [*map(Cell, [*texts, count])]))
    notes = [
        "CPU time to fit and predict in the comparison, on one thread, over the folds that "
        "finished. The distances that methods share are computed once and are not included.",
        f"The folds of all experiments took {scores['time'].sum() / 60:.1f} CPU minutes.",
    ]
    columns = ["Mean fold (s)", "Longest fold (s)", "Longest on", "Total (s)", "Folds"]
    return _markdown(Table("", ["Method"], columns, rows, notes))


def _auto(results: Results) -> str:
    data, context = results.data(COMPARISON), results.context(COMPARISON)
    done = data[data["complete"]].sort_values("mean", ascending=False, kind="stable")
    others = done[~done["method"].isin(["auto", "mind"])].drop_duplicates("dataset")
    parts = [done[done["method"] == "auto"], done[done["method"] == "mind"], others]
    columns = [part.set_index("dataset") for part in parts]
    shared = pd.concat([part["mean"] for part in columns], axis=1).dropna()
    if shared.empty:
        raise ValueError("the block 'auto' needs the scores of auto, mind and another method")
    rows: list[Row] = []
    for name in ordered("dataset", data["dataset"]):
        texts = [
            estimate(part["mean"][name], part["se"][name]) if name in part.index else ABSENT
            for part in columns
        ]
        texts.append(context.title("method", columns[2]["method"].get(name, ABSENT)))
        rows.append(([context.title("dataset", name)], [*map(Cell, texts)]))
    means = ([f"Mean over {len(shared)}"], [*(Cell(fixed(m)) for m in shared.mean()), Cell("")])
    notes = [
        f"{context.score_label}, mean ± standard error.",
        "The best other method is picked on these same scores, which flatters it.",
    ]
    headings = ["AutoMIL", "MInD", "Best other", "Which"]
    return _markdown(Table("", ["Dataset"], headings, rows, notes, footer=means))


def _averaged(results: Results, name: str, key: str, heading: str) -> str:
    """A row for each method and a column for each value of a setting, averaged over datasets."""
    data, context = results.data(name), results.context(name)
    datasets = ordered("dataset", data["dataset"])
    scores = data.assign(mean=data["mean"].where(data["complete"]))
    means = scores.groupby(["method", key])["mean"].agg(["mean", "count"]).reset_index()
    titles = ", ".join(context.title("dataset", dataset) for dataset in datasets)
    notes = [f"{context.score_label}, averaged over {titles}."]
    if (means["count"] < len(datasets)).any():
        notes.append("(m/n): only m of the n datasets have a complete result.")
    table = pivot(
        in_order(means, ["method", key]),
        {"method": "Method"},
        key,
        lambda cell: Cell(
            fixed(cell["mean"]) or ABSENT,
            mark=f" ({cell['count']}/{len(datasets)})" * (cell["count"] < len(datasets)),
        ),
        context,
        caption="",
        notes=notes,
    )
    return _markdown(replace(table, columns=[heading.format(value) for value in table.columns]))


_TABLES = [
    name.removeprefix("tables/").removesuffix(".md")
    for report in REPORTS.values()
    for name in report.outputs
    if name.endswith(".md")
]
# Each block's name, the table that it needs, and what makes it.
_BLOCKS: dict[str, tuple[str, Callable[[Results], str]]] = {
    "headline": (COMPARISON, _headline),
    "standings": (COMPARISON, lambda results: _markdown(overviews.standings(results))),
    "significance": (COMPARISON, lambda results: " ".join(findings.verdict(results))),
    "comparison": (COMPARISON, partial(_as_written, name=COMPARISON)),
    "cpu_time": (COMPARISON, _cpu_time),
    "auto": (COMPARISON, _auto),
    "verdicts": ("reproduction", partial(_as_written, name="reproduction")),
    "differing_cells": ("reproduction", _differing_cells),
    "noise": ("noise", lambda r: _averaged(r, "noise", "flipped_percent", "{}% flipped")),
    "curves": ("curves", lambda r: _averaged(r, "curves", "bags_per_class", "{} per class")),
}
