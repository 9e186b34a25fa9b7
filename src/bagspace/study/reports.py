"""Planning a study's reports: the jobs that draw them, and what each is told of the study.

A report is the tables and figures of one experiment, with its section of the page. The report of
one dataset also needs its best method to be fitted again, which `examinations` plans.
"""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from bagspace.distances.catalog import CATALOG
from bagspace.evaluation.records import Level
from bagspace.experiments import View, declared_experiments, described_method, numbered_targets
from bagspace.experiments.comparison import COMPARISON, SECOND_RUN
from bagspace.experiments.descriptions import SIZES
from bagspace.experiments.summary import SUMMARY
from bagspace.learners.catalog import declared_methods
from bagspace.study.config import LOOK_KEYS
from bagspace.study.jobs import STORED, FitJob
from bagspace.study.plan import Plan
from bagspace.study.published.manifest import Manifest, published_folder, read_manifest
from bagspace.tasks.catalog import CLASSIFICATION

_SCALINGS = {"fold": "z-scored by fold", "dataset": "z-scored over all bags", "none": "not scaled"}


@dataclass(frozen=True)
class ReportJob:
    """Draws a report, or a part of one. Tables and figures are named as in `View.stems`.

    Attributes
    ----------
    report : str
        The experiment.
    views : list of View
        Those that the job renders.
    section : str
        The name of the section of the page that it writes.
    only : str, optional
        The one table or figure that it draws. Its section then holds nothing but faults.
    skip : tuple of str
        The tables and figures that it leaves to other jobs.
    """

    report: str
    views: list[View]
    section: str
    only: str | None = None
    skip: tuple[str, ...] = ()

    @property
    def files(self) -> list[str]:
        """What it writes, relative to the study's folder."""
        stems = {file: file.rpartition(".")[0] for view in self.views for file in view.files}
        if self.only:
            return [file for file, stem in stems.items() if stem == self.only]
        return [file for file, stem in stems.items() if stem not in self.skip]


def report_jobs(plan: Plan) -> dict[str, ReportJob]:
    """The jobs that draw a study's tables and figures, by the names of their rules.

    A table or figure with a number in the paper has a job of its own, such as `table2`, so that it
    waits for no fit that it does not show. Another job, such as `draw_measures`, draws the rest of
    that report. A report without such numbers is one job, which has the experiment's name.
    """
    jobs = {}
    for report in plan.reports:
        views, declared = plan.views(report), declared_experiments()[report].numbered
        stems = [stem for view in views for stem in view.stems]
        numbered = {target: stem for target, stem in declared.items() if stem in stems}
        if not numbered:
            jobs[report] = ReportJob(report, views, section=report)
        elif len(stems) == 1:  # There is no rest.
            (target,) = numbered
            jobs[target] = ReportJob(report, views, section=report)
        else:
            for target, stem in numbered.items():
                own = [view for view in views if stem in view.stems]
                jobs[target] = ReportJob(report, own, section=target, only=stem)
            skip = tuple(numbered.values())
            jobs[f"draw_{report}"] = ReportJob(report, views, section=report, skip=skip)
    return jobs


def shown_fits(plan: Plan, job: ReportJob) -> list[tuple[str, str, str, str]]:
    """The keys in `plan.jobs` of the fits that a job with `only` one table or figure shows."""
    assert job.only is not None
    (view,), own_measures = job.views, _own_measures(plan)
    return [
        key
        for key, fit in plan.jobs.items()
        if fit.experiment == job.report
        and any(view.shows(job.only, cell, own_measures) for cell in fit.cells)
    ]


def why_absent(plan: Plan, target: str) -> str:
    """The message for a user who asks for a table or figure that the study does not have."""
    experiment = numbered_targets()[target]
    if plan.config["published"] and experiment.name in (COMPARISON.name, *plan.superseded):
        return f"A study with `published: true` has no {target}. Ask for `comparison` instead"
    if experiment.name in plan.superseded:
        return f"A study of one dataset of your own has no {target}. Ask for `summary` instead"
    if experiment.name in plan.settings:
        return f"There is nothing to show in {target}: `{experiment.name}` runs on no dataset"
    if experiment.implied_by and not plan.config[experiment.implied_by]:
        return f"{target} needs the config to list some `{experiment.implied_by}`"
    return f"{target} needs `{experiment.name}: {{}}` under `experiments` in the config"


def report_context(plan: Plan, report: str) -> dict[str, Any]:
    """The context of `build_report`. A change here redraws the report, so it holds no more."""
    config, settings = plan.config, plan.settings[report]
    experiment = declared_experiments()[report]
    datasets = {name: plan.datasets[name] for name in settings["datasets"]}
    if not datasets:
        return {}
    folds = {dataset.folds for dataset in datasets.values() if not dataset.has_fixed_test}
    rare = {
        "protocol": _protocol(plan, *datasets) if experiment.follows else {},
        "published": _published_methods(plan) if experiment.takes_outside_scores else [],
        "tasks": {
            name: dataset.task
            for name, dataset in datasets.items()
            if dataset.task not in (None, CLASSIFICATION.name)
        },
        "scalings": {
            name: f"{dataset.feature_kind}, {_SCALINGS[dataset.applied_scaling]}"
            for name, dataset in datasets.items()
            if dataset.feature_kind and report == SIZES.name
        },
        "own_methods": _own_looks(plan),
        "own_measures": _own_measures(plan),
    }
    return {
        "skipped": plan.datasets.skipped,
        "excluded": [place for place in plan.excluded if place["experiment"] in experiment.reads],
        "titles": {name: dataset.title for name, dataset in datasets.items()},
        "own": [name for name, dataset in datasets.items() if dataset.is_own],
        "fixed_test": [name for name, dataset in datasets.items() if dataset.has_fixed_test],
        "metric": config["metric"],
        "folds": folds.pop() if len(folds) == 1 else config["folds"],
        "repeats": settings["repeats"],
        **{key: config["statistics"][key] for key in ("alpha", "missing", "reference")},
        **plan.grouping(report),
        **{key: value for key, value in rare.items() if value},
    }


def report_contexts(plan: Plan) -> dict[str, dict[str, Any]]:
    """Superseded reports are among them, since the page says what the config left out of each."""
    return {report: report_context(plan, report) for report in (*plan.reports, *plan.superseded)}


def planned_manifest(plan: Plan) -> Manifest:
    """The part of a published study's manifest that no job is needed for."""
    config = plan.config
    settings = plan.settings.get(COMPARISON.name, {"datasets": [], "repeats": config["repeats"]})
    again = [job.dataset for job in plan.jobs.values() if job.experiment == SECOND_RUN.name]
    datasets = [plan.datasets[name] for name in (*settings["datasets"], *again)]
    protocol = {key: config[key] for key in ("seed", "folds", "scaling")}
    return Manifest(
        protocol=protocol | {"repeats": settings["repeats"]},
        methods=[*_published_methods(plan), *(entry["name"] for entry in config["methods"])],
        splits={d.name: d.protocol for d in datasets if not d.is_own},
        # A report that follows another needs its predictions, which are not published.
        contexts={
            report: context
            for report, context in report_contexts(plan).items()
            if not declared_experiments()[report].follows
        },
        summaries=[],
        properties=[],
    )


def _protocol(plan: Plan, name: str) -> dict[str, Any]:
    """How one dataset was studied, for its report's opening sentences."""
    dataset = plan.datasets[name]
    files = {key: dataset.entry[key] for key in ("path", "test", "splits") if key in dataset.entry}
    has_names = dataset.entry.get("format") != STORED
    names = {key: Path(file).name if has_names else "" for key, file in files.items()}
    cells = (cell for job in plan.jobs.values() if job.dataset == name for cell in job.cells)
    shortcuts = {
        "landmarks": sorted({spec.landmarks for cell in cells for spec in cell.sketches}),
        "quantile_sample": sorted({*_quantile_samples(plan).values()}),
        "max_instances": dataset.entry.get("max_instances"),
    }
    used = {key: value for key, value in shortcuts.items() if value}
    return {**names, "scaling": dataset.applied_scaling, "seed": plan.config["seed"], **used}


def _quantile_samples(plan: Plan) -> dict[str, int]:
    """The methods that approximate a bag's quantiles, and from how many of its instances."""
    given = {e["name"]: e.get("params", {}).get("quantile_sample") for e in plan.config["methods"]}
    return {name: count for name, count in given.items() if isinstance(count, int)}


def _published_methods(plan: Plan) -> list[str]:
    lists = (names for datasets in plan.published.values() for names in datasets.values())
    return list(dict.fromkeys(name for names in lists for name in names))


def _own_measures(plan: Plan) -> list[str]:
    """Users' measures that have the name of one of ours."""
    return [e["name"] for e in plan.config["measures"] if len(e) > 1 and e["name"] in CATALOG]


def _own_looks(plan: Plan) -> dict[str, dict[str, str]]:
    """Users' methods that say how they look, or that have the name of one of ours."""
    entries = [entry for entry in plan.config["methods"] if len(entry) > 1]
    looks = {e["name"]: {key: e[key] for key in LOOK_KEYS if key in e} for e in entries}
    approximate = {c.method for job in plan.jobs.values() for c in job.cells if c.is_approximate}
    approximate |= _quantile_samples(plan).keys()
    for entry in (entry for entry in entries if entry["name"] in approximate):
        is_variant = "title" not in entry and entry["name"] not in declared_methods()
        title = entry["name"] if is_variant else described_method(entry).title
        looks[entry["name"]]["title"] = f"{title} (approximate)"
    looks = {name: look for name, look in looks.items() if look or name in declared_methods()}
    return _published_looks(plan) | looks


def _published_looks(plan: Plan) -> dict[str, dict[str, str]]:
    if not (taken := _published_methods(plan)):
        return {}
    theirs = read_manifest(published_folder(plan.config)).comparison.get("own_methods", {})
    return {name: look for name, look in theirs.items() if name in taken}


# These fits come after all others, so they are split into two jobs to keep a second core busy.
_BATCHES, _FEWEST_TO_HALVE = 2, 4


def examinations(plan: Plan) -> list[dict[str, FitJob]]:
    """For each batch of the first repeat's folds, the job that would examine each method."""
    if SUMMARY.name not in plan.reports or not plan.settings[SUMMARY.name]["refit"]:
        return []
    jobs = {
        job.cells[0].method: job
        for job in plan.jobs.values()
        if job.experiment == SUMMARY.follows and not job.is_imported
    }
    count = plan.datasets[plan.settings[SUMMARY.name]["datasets"][0]].folds
    step = _BATCHES if count >= _FEWEST_TO_HALVE else 1
    return [
        {method: _examining(job, range(first, count, step)) for method, job in jobs.items()}
        for first in range(step if jobs else 0)
    ]


def _examining(job: FitJob, folds: range) -> FitJob:
    cells = (replace(job.cells[0], level=Level.EXAMINED),)
    return replace(job, cells=cells, folds=tuple((0, 0, fold) for fold in folds))
