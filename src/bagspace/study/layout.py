"""Where a study's files lie, and which of them each job reads."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from bagspace._csv import read_csv
from bagspace._sources import source_hash
from bagspace.reporting.catalog import REPORTS
from bagspace.study.journal import count_retries
from bagspace.study.plan import Plan

Files = dict[str, Any]
Wildcards = Any  # Snakemake's, which the library does not import.

_PATTERNS = {
    "config": "config.yaml",
    "download": "work/downloads/{dataset}.json",
    "bags": "work/bags/{dataset}/{scale}.npz",
    "summary": "work/bags/{dataset}/summary.json",
    "instance_labels": "work/bags/{dataset}/instance_labels.npy",
    "splits": "splits/{dataset}.csv",
    "curve_splits": "splits/curves/{dataset}.csv",
    "fixed_split": "splits/fixed/{dataset}.csv",
    "matrix": "work/distances/{dataset}/{scale}/{matrix}.json",
    "block": "work/distances/{dataset}/{scale}/{matrix}/block{block}.json",
    "properties": "work/properties/{dataset}.json",
    "fitted": "work/folds/{experiment}/{dataset}/{unit}/{batch}.json",
    "imported": "work/imported/{experiment}/{dataset}/{unit}/{batch}.json",
    "experiment_scores": "scores/{experiment}.csv",
    "predictions": "predictions/{experiment}",
    "scores": "scores.csv",
    "provenance": "provenance.json",
    "page": "report.html",
    "published": "work/published/{dataset}.json",
    "export": "published",
}


class _KeepMissing(dict[str, Any]):
    def __missing__(self, key: str) -> str:
        return f"{{{key}}}"


class Layout:
    """The paths, inputs and parameters of a plan's jobs, as the rules ask for them."""

    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        self._retries: dict[str, int] = {}

    def path(self, kind: str, **wildcards: Any) -> str:
        """A file of the study. Wildcards that are not given stay in the path."""
        return str(self.plan.folder / _PATTERNS[kind].format_map(_KeepMissing(wildcards)))

    def log(self, name: str) -> str:
        return str(self.plan.folder / "logs" / f"{name}.log")

    def downloads(self, wildcards: Wildcards) -> list[str]:
        dataset = self.plan.datasets[wildcards.dataset]
        is_local = dataset.is_own or dataset.artificial
        return [] if is_local else [self.path("download", dataset=wildcards.dataset)]

    def matrix(self, wildcards: Wildcards) -> Mapping[str, Any]:
        name = wildcards.get("matrix") or f"nearest{wildcards.variant}"
        return self.plan.matrices[wildcards.dataset, wildcards.scale, name] | {"name": name}

    def n_blocks(self, wildcards: Wildcards) -> int:
        """Reducing a stored table is too quick to be worth splitting."""
        blocks = self.plan.datasets[wildcards.dataset].entry.get("row_blocks", 1)
        return 1 if "table" in self.matrix(wildcards) else int(blocks)

    def threads(self, wildcards: Wildcards) -> int:
        return self.plan.datasets[wildcards.dataset].threads

    def block_inputs(self, wildcards: Wildcards) -> Files:
        dataset, scale = wildcards.dataset, wildcards.scale
        inputs = {"bags": self._bags(dataset, scale)}
        if scale == "fold":
            inputs["splits"] = self.path("splits", dataset=dataset)
        if table := self.matrix(wildcards).get("table"):
            inputs["table"] = self.path("matrix", dataset=dataset, scale=scale, matrix=table)
        return inputs

    def matrix_inputs(self, wildcards: Wildcards) -> Files:
        place = {"dataset": wildcards.dataset, "scale": wildcards.scale}
        name, count = self.matrix(wildcards)["name"], self.n_blocks(wildcards)
        blocks = [self.path("block", matrix=name, block=i, **place) for i in range(count)]
        return self.block_inputs(wildcards) | {"blocks": blocks if count > 1 else []}

    def property_matrices(self, wildcards: Wildcards) -> list[dict[str, Any]]:
        return [
            self.plan.matrices[key] | {"name": measure, "bags": self._bags(*key[:2])}
            for measure, key in self.plan.properties[wildcards.dataset].items()
        ]

    def property_inputs(self, wildcards: Wildcards) -> Files:
        keys = self.plan.properties[wildcards.dataset].values()
        return {
            "bags": sorted({self._bags(*key[:2]) for key in keys}),
            "matrices": [self.path("matrix", dataset=d, scale=s, matrix=m) for d, s, m in keys],
        }

    def job(self, wildcards: Wildcards) -> dict[str, Any]:
        return self.plan.jobs[
            wildcards.experiment, wildcards.dataset, wildcards.unit, wildcards.batch
        ]

    def retries(self, wildcards: Wildcards) -> int:
        """Read once, because the job changes its journal and Snakemake may ask again."""
        output = self.path("fitted", **dict(wildcards.items()))
        if output not in self._retries:
            self._retries[output] = count_retries(output, self.plan.config["retry_failed"])
        return self._retries[output]

    def n_failed(self) -> int:
        """How many of the scored folds are not `ok`."""
        paths = [Path(self.path("experiment_scores", experiment=e)) for e in self.plan.experiments]
        tables = [read_csv(path) for path in paths if path.is_file()]
        return sum(row[head.index("status")] != "ok" for head, rows in tables for row in rows)

    def job_inputs(self, wildcards: Wildcards) -> Files:
        job = self.job(wildcards)
        place = {"dataset": job["dataset"], "scale": job["scale"]}
        splits = {"curves": "curve_splits", "fixed_split": "fixed_split"}
        inputs = {
            "bags": self._bags(**place),
            "splits": self.path(splits.get(job["experiment"], "splits"), **place),
            "matrices": [self.path("matrix", matrix=name, **place) for name in job["matrices"]],
        }
        if job["experiment"] == "instances":
            inputs["instance_labels"] = self.path("instance_labels", **place)
        return inputs

    def outcomes(self, experiment: str | None = None) -> list[str]:
        """The output of every job of one experiment, or of all.

        The comparison's include the published folds, which no job of this study fitted.
        """
        taken = self.plan.published if experiment == "comparison" else ()
        return [self.path("published", dataset=name) for name in taken] + [
            self.path(
                "imported" if "predictions" in job["cells"][0] else "fitted",
                **dict(zip(("experiment", "dataset", "unit", "batch"), key, strict=True)),
            )
            for key, job in self.plan.jobs.items()
            if experiment in (None, key[0])
        ]

    def reports(self) -> list[str]:
        """The keys of the reports that this study has something for."""
        plan = self.plan
        present = {*plan.experiments, "datasets"}
        present |= {"properties"} if plan.properties else set()
        present |= {"illustrations"} & set(plan.sections)
        present |= (
            {"projections"} if plan.sections.get("projections", {}).get("datasets") else set()
        )
        if not all(dataset.is_own for dataset in plan.datasets.values()):
            present.add("reproduction")
        return [key for key in REPORTS if key in present]

    def report_outputs(self, key: str) -> list[str]:
        return [str(self.plan.folder / name) for name in REPORTS[key].outputs]

    def all_report_outputs(self) -> list[str]:
        return [file for key in self.reports() for file in self.report_outputs(key)]

    def report_inputs(self, key: str) -> Files:
        plan, needs = self.plan, REPORTS[key].needs
        experiments = [name for name in REPORTS[key].experiments if name in plan.experiments]
        datasets = plan.datasets if "datasets" in needs else ()
        properties = plan.properties if "properties" in needs else ()
        shown = plan.sections[key]["datasets"] if "bags" in needs else ()
        return {
            "scores": [self.path("experiment_scores", experiment=name) for name in experiments],
            "datasets": [self.path("summary", dataset=name) for name in datasets],
            "properties": [self.path("properties", dataset=name) for name in properties],
            "bags": [self._bags(name, self._as_mind_sees(name)) for name in shown],
        }

    def report_context(self, key: str) -> dict[str, Any]:
        """What a report says of the study. A change here redraws it, so it holds no more."""
        plan, config = self.plan, self.plan.config
        if key == "illustrations":
            return {}
        experiments = {key, *REPORTS[key].experiments}
        names = plan.sections[key]["datasets"] if key in plan.sections else list(plan.datasets)
        datasets = {name: plan.datasets[name] for name in names}
        folds = {d.folds for d in datasets.values() if not d.has_fixed_test}
        taken = self._published_methods()
        return {
            "skipped": plan.skipped,
            "excluded": [place for place in plan.excluded if place["experiment"] in experiments],
            "titles": {name: dataset.title for name, dataset in datasets.items()},
            "own": [name for name, dataset in datasets.items() if dataset.is_own],
            "fixed_test": [name for name, dataset in datasets.items() if dataset.has_fixed_test],
            "metric": config["metric"],
            "folds": folds.pop() if len(folds) == 1 else config["folds"],
            "repeats": plan.sections.get(key, config)["repeats"],
            **config["statistics"],
            **({"published": taken} if taken and "comparison" in experiments else {}),
        }

    def report_contexts(self) -> dict[str, dict[str, Any]]:
        return {key: self.report_context(key) for key in self.reports()}

    def export_inputs(self, _: Wildcards) -> Files:
        plan = self.plan
        return {
            "scores": self.path("scores"),
            "provenance": self.path("provenance"),
            "reports": self.all_report_outputs(),
            "datasets": [self.path("summary", dataset=name) for name in plan.datasets],
            "properties": [self.path("properties", dataset=name) for name in plan.properties],
            "splits": [self.path("splits", dataset=name) for name in self.manifest()["splits"]],
        }

    def manifest(self) -> dict[str, Any]:
        """The part of a published study's manifest that no job is needed for."""
        plan, config = self.plan, self.plan.config
        section = plan.sections.get("comparison", {"datasets": [], "repeats": config["repeats"]})
        datasets = {name: plan.datasets[name] for name in section["datasets"]}
        protocol = {key: config[key] for key in ("seed", "folds", "scaling")}
        return {
            "protocol": protocol | {"repeats": section["repeats"]},
            "methods": [*self._published_methods(), *(m["name"] for m in config["methods"])],
            "splits": {
                name: {"folds": dataset.folds, "scaling": dataset.scaling}
                for name, dataset in datasets.items()
                if not dataset.is_own
            },
            "contexts": self.report_contexts(),
        }

    def report_code(self, key: str) -> str:
        return source_hash(*REPORTS[key].modules)

    def _published_methods(self) -> list[str]:
        return list(dict.fromkeys(name for names in self.plan.published.values() for name in names))

    def _as_mind_sees(self, name: str) -> str:
        dataset = self.plan.datasets[name]
        return "none" if dataset.scaled(dataset.mind_scale) == "none" else "standard"

    def _bags(self, dataset: str, scale: str) -> str:
        """Scaling per fold starts from the unscaled bags."""
        return self.path("bags", dataset=dataset, scale="none" if scale == "fold" else scale)
