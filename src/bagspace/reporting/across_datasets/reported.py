"""Our scores beside those that others report on the same test sets."""

from dataclasses import replace

import pandas as pd

from bagspace.datasets.registry import AS_PUBLISHED
from bagspace.experiments import Reported, declared_experiments
from bagspace.reporting.across_datasets.cells import summarize
from bagspace.reporting.across_datasets.score_tables import score_data, score_table, with_origin
from bagspace.reporting.context import Context, Results, with_metric
from bagspace.reporting.markup import Table, TableEntry
from bagspace.reporting.report import Report
from bagspace.reporting.tables import ABSENT, fixed
from bagspace.tasks.catalog import DEFAULT_METRIC
from bagspace.utils.files import project_file, read_project_yaml


def add_reported(view: Reported, results: Results, report: Report) -> None:
    (output,), (experiment,) = view.tables, view.also_reads
    figures = pd.read_csv(project_file(f"{view.folder}/figures.csv"))
    # A second run, on the splits as published, is an experiment that shares this target.
    parts = declared_experiments()[results.experiment].parts
    experiments = [experiment, *(part.name for part in parts)]
    scores = pd.concat(map(results.scores_of, experiments)).assign(experiment=experiment)
    # The figures are of each task's first metric, whichever the study shows.
    context = replace(results.study_context.about(*experiments), metric=DEFAULT_METRIC)
    shown = (set(figures["dataset"]) & set(context.titles)) - set(context.own)
    again = {n + AS_PUBLISHED: f"{context.titles[n]} (splits as published)" for n in shown}
    context = replace(context, titles={**context.titles, **again})
    scores = scores[scores["dataset"].isin([*shown, *again])]
    context, scores = with_metric(context, scores, experiment)
    cells = summarize(scores, ["dataset"], ["method"], context)
    rows = list(cells["dataset"].unique())
    datasets = [name.removesuffix(AS_PUBLISHED) for name in rows]
    theirs = figures.pivot(index="dataset", columns="method", values="value")
    theirs = theirs.reindex(index=datasets, columns=figures["method"].unique()).set_axis(rows)

    table = _beside(score_table(cells, {"dataset": "Dataset"}, "method", context), theirs)
    table = table.noting("The protocols differ.", *_differences_of_protocol(view, rows))
    data = score_data(cells, ["dataset", "method"], context)
    data = data.join(theirs.rename(columns=lambda name: f"reported_{name.lower()}"), on="dataset")
    report.add_table(output, with_origin(data, context), table, context)
    report.add_finding(output, _finding(cells[cells["dataset"].isin(shown)], theirs, context))


def _differences_of_protocol(view: Reported, datasets: list[str]) -> list[str]:
    """Return the differences of protocol that concern any of these datasets."""
    entries = read_project_yaml(project_file(f"{view.folder}/protocol.yaml"))["differences"]
    return [e["text"] for e in entries if set(e.get("datasets", datasets)) & set(datasets)]


def _beside(ours: Table, theirs: pd.DataFrame) -> Table:
    theirs = theirs.dropna(axis=1, how="all")
    rows = [
        (labels, [*entries, *(TableEntry(fixed(value) or ABSENT) for value in values)])
        for (labels, entries), values in zip(ours.rows, theirs.to_numpy(), strict=True)
    ]
    columns = [*ours.columns, *(f"{name} (reported)" for name in theirs.columns)]
    notes = [*ours.notes, "Reported figures were not rerun, and take no part in bold or any test."]
    return replace(ours, columns=columns, rows=rows, notes=notes)


def _finding(cells: pd.DataFrame, theirs: pd.DataFrame, context: Context) -> str:
    """Count each method's wins. Taking our best method on each dataset would be optimistic."""
    done, rival = cells[cells["complete"].astype(bool)], theirs.columns[0]
    if done.empty:
        return ""
    is_above = done["mean"].round(1) > done["dataset"].map(theirs[rival])
    counts = ", ".join(
        f"{context.title('method', str(method))} on {own.sum()} of {len(own)}"
        for method, own in is_above.groupby(done["method"], sort=False)
    )
    return (
        f"The datasets on which a method scores above the figure reported for {rival}: {counts}. "
        "These counts were not tested, and the protocols differ as the table's notes say."
    )
