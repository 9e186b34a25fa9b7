"""What each report is told of the study, and what a published study says of itself."""

from pathlib import Path
from typing import Any

from bagspace.distances.catalog import CATALOG
from bagspace.experiments import declared_experiments, described_method
from bagspace.experiments.comparison import COMPARISON, SECOND_RUN
from bagspace.learners.catalog import declared_methods
from bagspace.study.config import LOOK_KEYS
from bagspace.study.jobs import STORED
from bagspace.study.plan import Plan
from bagspace.study.published.manifest import Manifest, published_folder, read_manifest
from bagspace.tasks.catalog import CLASSIFICATION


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
        "own_methods": _own_looks(plan),
        "own_measures": [
            e["name"] for e in config["measures"] if len(e) > 1 and e["name"] in CATALOG
        ],
    }
    return {
        "skipped": plan.skipped,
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
    return {report: report_context(plan, report) for report in plan.reports}


def redrawable_reports(plan: Plan) -> list[str]:
    """Those that need no predictions, which are not published."""
    return [report for report in plan.reports if not declared_experiments()[report].follows]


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
        contexts={report: report_context(plan, report) for report in redrawable_reports(plan)},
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
        "max_instances": dataset.entry.get("max_instances"),
    }
    used = {key: value for key, value in shortcuts.items() if value}
    return {**names, "scaling": dataset.scaling, "seed": plan.config["seed"], **used}


def _published_methods(plan: Plan) -> list[str]:
    lists = (names for datasets in plan.published.values() for names in datasets.values())
    return list(dict.fromkeys(name for names in lists for name in names))


def _own_looks(plan: Plan) -> dict[str, dict[str, str]]:
    """Users' methods that say how they look, or that have the name of one of ours."""
    entries = [entry for entry in plan.config["methods"] if len(entry) > 1]
    looks = {e["name"]: {key: e[key] for key in LOOK_KEYS if key in e} for e in entries}
    approximate = {c.method for job in plan.jobs.values() for c in job.cells if c.is_approximate}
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
