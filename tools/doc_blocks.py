"""The Markdown that stands between `<!-- generated: NAME -->` and `<!-- end -->` in the docs."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from bagspace.experiments import declared_experiments
from bagspace.reporting.markup import Row, Table, TableEntry
from bagspace.reporting.names import in_order, in_prose, ordered
from bagspace.reporting.tables import ABSENT, Record, fixed, pivot, seconds
from bagspace.study.config import unknown
from tools.dataset_block import dataset_block
from tools.published_study import Published, markdown
from tools.reference_blocks import commands_block, config_block, experiments_block
from tools.study_blocks import STUDY_BLOCKS

_LEADERS = 5


def block(name: str, study: Published | None) -> str:
    """A block by its name. Any table's name gives that table, unless a shorter one is defined.

    Of a study that is not published it is empty.
    """
    tables = {
        table.name: partial(_as_written, key=experiment.report, name=table.name)
        for experiment in declared_experiments().values()
        for view in experiment.views
        for table in view.tables
    }
    if name not in (blocks := tables | _BLOCKS | STUDY_BLOCKS):
        raise unknown("block", name, blocks)
    return blocks[name](study) if study else ""


def _as_written(study: Published, key: str, name: str) -> str:
    return markdown(study.report(key).tables[name])


def _headline(study: Published) -> str:
    standings = study.report("comparison").section.standings
    assert standings is not None
    leaders = replace(standings, rows=standings.rows[:_LEADERS])
    return f"{markdown(leaders)}\n\n{study.report('reproduction').section.findings[0].text}"


def _cpu_time(study: Published) -> str:
    scores, context = study.scores, study.contexts["comparison"]
    scores = scores.assign(time=scores[["fit_seconds", "predict_seconds"]].sum(axis=1, min_count=1))
    folds = scores[scores["experiment"] == "comparison"]
    rows: list[Row] = []
    for method in folds.groupby("method")["time"].mean().sort_values().index:
        own = folds[folds["method"] == method]
        times = own.loc[own["status"] == "ok", "time"].dropna()
        longest = context.title("dataset", own["dataset"][times.idxmax()]) if len(times) else ABSENT
        texts = [seconds(times.mean()), seconds(times.max()), longest, seconds(times.sum())]
        count = f"{len(times)} of {len(own)}" if len(times) < len(own) else str(len(own))
        rows.append(([context.title("method", method)], [*map(TableEntry, [*texts, count])]))
    notes = [
        "These are the CPU times to fit and predict on one thread, in the comparison's folds that "
        "finished. The distances that methods share are computed once and are not included.",
        f"The folds of all experiments took {scores['time'].sum() / 60:.1f} CPU minutes.",
    ]
    columns = ["Mean fold (s)", "Longest fold (s)", "Longest on", "Total (s)", "Folds"]
    return markdown(Table(["Method"], columns, rows, notes))


def _averaged(study: Published, name: str, heading: str) -> str:
    """A row for each method and a column for each value of a setting, averaged over datasets."""
    data, context = study.cells(name), study.contexts[name]
    datasets = ordered("dataset", data["dataset"])
    scores = data.assign(mean=data["mean"].where(data["complete"]))
    means = scores.groupby(["method", "value"])["mean"].agg(["mean", "count"]).reset_index()
    titles = in_prose(context.title("dataset", dataset) for dataset in datasets)
    notes = [f"The scores are {context.score_label}, averaged over {titles}."]
    if (means["count"] < len(datasets)).any():
        notes.append("A mark such as (2/3) means that only 2 of 3 datasets have a full result.")

    def entry(cell: Record) -> TableEntry:
        mark = f" ({cell['count']}/{len(datasets)})" if cell["count"] < len(datasets) else ""
        return TableEntry(fixed(cell["mean"]) or ABSENT, mark=mark)

    rows = in_order(means, ["method", "value"])
    table = pivot(rows, {"method": "Method"}, "value", entry, context, notes)
    return markdown(replace(table, columns=[heading.format(value) for value in table.columns]))


def _picture(study: Published, key: str, name: str) -> str:
    """A figure and its caption. `refresh_docs` must list the figure, so that it is drawn."""
    (shown,) = (figure for figure in study.report(key).section.figures if figure.name == name)
    return f"![{shown.title}](../figures/{name}.png)\n\n{shown.caption}"


_BLOCKS: dict[str, Callable[[Published], str]] = {
    "headline": _headline,
    "dataset_families": lambda _: dataset_block(),
    "commands": lambda _: commands_block(),
    "config_keys": lambda _: config_block(),
    "config_experiments": lambda _: experiments_block(),
    "comparison": partial(_as_written, key="comparison", name="table5_extended"),
    "cpu_time": _cpu_time,
    "verdicts": partial(_as_written, key="reproduction", name="reproduction"),
    "differing_cells": lambda study: markdown(study.report("reproduction").section.differing),
    "noise": partial(_averaged, name="noise", heading="{}% flipped"),
    "curves": partial(_averaged, name="curves", heading="{} per class"),
    "sival_nearest_figure": partial(_picture, key="sival", name="sival_nearest"),
    "sival_curves_figure": partial(_picture, key="sival", name="sival_curves"),
    "unlabelled_figure": partial(_picture, key="unlabelled", name="unlabelled"),
}
