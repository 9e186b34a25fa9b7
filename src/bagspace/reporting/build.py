"""Making the tables and figures of one target."""

from collections.abc import Callable, Mapping
from dataclasses import fields, replace
from functools import partial
from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

import pandas as pd

from bagspace import experiments
from bagspace.experiments import OfOneDataset, View, declared_experiments
from bagspace.reporting.context import Context, Results, with_metric
from bagspace.reporting.report import Report as Report
from bagspace.reporting.scores import read_scores
from bagspace.reporting.tables import NOTHING
from bagspace.tasks.catalog import TASKS
from bagspace.utils.files import PathLike

if TYPE_CHECKING:
    from bagspace.reporting.one_dataset.evidence import Evidence

# The function that adds each kind of view, or each part of one dataset's report, to a report. They
# are imported on demand, since most of them need Matplotlib or scikit-learn.
_RENDERERS: dict[type[View] | str, str] = {
    experiments.ByMethod: "across_datasets.sweeps:add_by_method",
    experiments.BySetting: "across_datasets.sweeps:add_by_setting",
    experiments.HeadToHead: "across_datasets.head_to_head:add_head_to_head",
    experiments.SivalClaims: "across_datasets.sival:add_sival_claims",
    experiments.FitTimes: "across_datasets.sweeps:add_fit_times",
    experiments.Ranking: "across_datasets.comparison:add_ranking",
    experiments.ByFamily: "across_datasets.ranking_table:add_families",
    experiments.HeldOut: "across_datasets.ranking_table:add_held_out",
    experiments.OnCommonDatasets: "across_datasets.ranking_table:add_common",
    experiments.Reported: "across_datasets.reported:add_reported",
    experiments.ByMeasure: "across_datasets.measures:add_measures",
    experiments.MeasureCurves: "across_datasets.measures:add_measure_curves",
    experiments.Conventions: "across_datasets.measures:add_conventions",
    experiments.Verdicts: "across_datasets.reproduction:add_verdicts",
    experiments.Sizes: "across_datasets.datasets:add_sizes",
    experiments.Properties: "across_datasets.datasets:add_properties",
    experiments.Projections: "across_datasets.projections:add_projections",
    experiments.Illustrations: "illustrations.figures:add_illustrations",
    "ranking": "one_dataset.ranking:add_ranking",
    "metrics": "one_dataset.ranking:add_metrics",
    "pairs": "one_dataset.ranking:add_pairs",
    "decisions": "one_dataset.decisions:add_decisions",
    "subgroups": "one_dataset.subgroups:add_subgroups",
    "curves": "one_dataset.classification:add_curves",
    "confusion": "one_dataset.classification:add_confusion",
    "classes": "one_dataset.classification:add_classes",
    "calibration": "one_dataset.classification:add_calibration",
    "predicted": "one_dataset.regression:add_predicted",
    "kaplan_meier": "one_dataset.survival:add_kaplan_meier",
    "errors": "one_dataset.errors:add_errors",
    "bag_map": "one_dataset.bag_map:add_bag_map",
    "drivers": "one_dataset.drivers:add_drivers",
}


def build_report(
    key: str,
    folder: PathLike,
    context: Mapping[str, Any],
    *,
    scores: pd.DataFrame | None = None,
    datasets: pd.DataFrame | None = None,
    properties: pd.DataFrame | None = None,
    bags: Mapping[str, tuple[Any, Any]] | None = None,
    style: Any = None,
) -> None:
    """Write all the tables and figures of one experiment, even if there is little to show.

    Parameters
    ----------
    key : str
        The experiment's name, such as "comparison".
    folder : path
        The folder in which to write `tables/` and `figures/`.
    context : dict
        The facts about the study that the tables need. Every key is optional:

        - `metric`, `folds`, `repeats`, `alpha`, `missing` and `reference` are as in a config. A
          task that lacks the metric shows its own default.
        - `titles`, `tasks` and `families` give those of each dataset. With `families`, the families
          are ranked, separately for each metric.
        - `skipped`, `own`, `fixed_test` and `development` list datasets: those that were left out,
          the user's own, those with one test set, and those that a second ranking leaves out.
        - `excluded` lists what did not run, as dicts of experiment, method and dataset.
        - `own_methods` gives the user's methods, each with any of `title`, `colour` and `marker`.
          `own_measures` names the user's measures.
        - `published` lists the methods whose scores come from a published study, and
          `published_run` describes that study.
    scores : DataFrame, optional
        The scores of every fold, as `read_scores` returns them.
    datasets : DataFrame, optional
        The columns of the table of datasets. It has `classes` if no class is the positive one, or
        `target` if there are no classes.
    properties : DataFrame, optional
        The properties of the measures, with the columns property, dataset, measure and value.
    bags : dict, optional
        `(Bags, y)` under each dataset's name, for figures of the instances.
    style : str or dict, optional
        A Matplotlib style: its name, its file or its settings.

    Examples
    --------
    >>> import tempfile
    >>> nef = pd.DataFrame([dict(property="nef", dataset="musk1", measure="minmin", value=31.0)])
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     build_report("properties", folder, {}, properties=nef)
    ...     "31.0 [31.2]" in Path(folder, "tables/table4_properties.md").read_text("utf-8")
    True
    """
    report = compose_report(
        key, context, scores=scores, datasets=datasets, properties=properties, bags=bags
    )
    report.write(Path(folder), style)


def compose_report(
    key: str,
    context: Mapping[str, Any],
    *,
    scores: pd.DataFrame | None = None,
    datasets: pd.DataFrame | None = None,
    properties: pd.DataFrame | None = None,
    bags: Mapping[str, tuple[Any, Any]] | None = None,
    drawn: Path | None = None,
    evidence: "Evidence | None" = None,
    only: str | None = None,
) -> Report:
    """Compute the tables and figures of `build_report`, without drawing or writing them yet.

    `drawn` is the folder with the data of a published study's figures. `only` names the one table
    or figure to keep, such as "tables/table2_point_set".
    """
    targets = [name for name, found in declared_experiments().items() if found.part_of is None]
    if key not in targets:
        raise ValueError(f"There is no report {key!r}; choose from {', '.join(targets)}")
    if unknown := set(context) - {field.name for field in fields(Context)}:
        raise ValueError(f"The context has unknown keys: {', '.join(sorted(unknown))}")
    report = Report()
    for experiment in declared_experiments()[key].parts:
        given = read_scores() if scores is None else scores
        settings, scored = with_metric(Context(**context), given, experiment.name)
        results = Results(
            experiment.name,
            settings if experiment.takes_outside_scores else replace(settings, published=()),
            scored,
            pd.DataFrame() if datasets is None else datasets,
            pd.DataFrame() if properties is None else properties,
            bags or {},
            drawn,
            evidence,
        )
        for view in experiment.views:
            if only is not None and only not in view.stems:
                continue
            if not view.applies_to(context):
                continue
            if why := _why_empty(view, evidence):
                # A workflow has promised the files of the task that it planned for.
                if view in experiment.views_for(next(iter(settings.tasks.values()), None)):
                    report.add_nothing([*view.tables, *view.figures], why)
            else:
                report.attempt(view, partial(renderer_of(view), view, results, report))
    return report if only is None else report.only(only)


def renderer_of(view: View) -> Callable[[Any, Results, Report], None]:
    """Import the function that adds a view's tables and figures to a report."""
    kind = view.part if isinstance(view, OfOneDataset) else type(view)
    return resolve_name(f"bagspace.reporting.{_RENDERERS[kind]}")


def _why_empty(view: View, evidence: "Evidence | None") -> str:
    """Return why a part of one dataset's report has nothing to show, or an empty text if it has."""
    if "evidence" not in view.needs:
        return ""
    if evidence is None:
        return NOTHING
    return "" if evidence.dataset.task in (view.tasks or TASKS) else "The task has no such result."
