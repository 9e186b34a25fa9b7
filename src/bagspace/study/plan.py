"""From a config to the jobs of a study. The Snakefile reads this, so it imports nothing heavy."""

import os
from collections import defaultdict
from collections.abc import Collection
from dataclasses import asdict, replace
from itertools import product
from pathlib import Path
from typing import Any

from bagspace.distances.catalog import CATALOG, TABLE_MEASURES
from bagspace.evaluation.records import (
    Cell,
    CrossValidation,
    Level,
    MatrixSpec,
    SketchSpec,
    Splitting,
)
from bagspace.evaluation.specs import imported_modules
from bagspace.experiments import Experiment, Scope, View, declared_experiments
from bagspace.experiments.comparison import COMPARISON
from bagspace.experiments.descriptions import SIZES
from bagspace.experiments.summary import SUMMARY
from bagspace.study.code import spec_code
from bagspace.study.config import Config, results_folder
from bagspace.study.coverage import Coverage
from bagspace.study.datasets import StudyDatasets, families_of, source_of
from bagspace.study.jobs import DatasetSource, FitJob, MatrixJob, PropertyJob, SketchJob, SplitJob
from bagspace.study.published.manifest import REDRAWN, published_run
from bagspace.study.sizes import batch_count
from bagspace.study.yaml_reader import ConfigError
from bagspace.tasks.catalog import TASKS
from bagspace.utils.code import unlocated
from bagspace.utils.hashing import digest, stamp

Wildcards = Any  # Snakemake's, which the library does not import.

# These say where and how a run happens, and changing them must redo nothing.
_SETTINGS_OF_A_RUN = ("cache", "mirror", "results", "retry_failed", "overwrite", "device")


class Plan:
    """Every job of a study, keyed as the rules' wildcards are.

    Attributes
    ----------
    datasets : StudyDatasets
        Those that are not skipped.
    settings : dict
        Those of each experiment that is asked for, with its `datasets` and `repeats`.
    matrices : dict of MatrixJob
        By dataset, scale and name.
    sketches : dict of SketchJob
        By dataset and name.
    jobs : dict of FitJob
        By experiment, dataset, unit (a measure or a method) and batch.
    properties : dict of PropertyJob
        By dataset.
    fitted, reports : list of str
        The experiments that have folds, and those that write tables or figures.
    superseded : list of str
        The experiments whose tables and figures are not written, because others replace them.
    notices, excluded : list
        As in `Coverage`.
    published : dict
        For each experiment and dataset, the methods whose scores are the published study's.
    """

    def __init__(self, config: Config) -> None:
        self.config = config
        self.folder = _checked_folder(config)
        cache_folder = config.get("cache") or os.environ.get("BAGSPACE_CACHE") or "cache"
        self.cache = str(Path(cache_folder).expanduser())
        self.saved_config = {k: v for k, v in config.items() if k not in _SETTINGS_OF_A_RUN}

        self.datasets = StudyDatasets(config)
        self._coverage = Coverage(config, self.datasets)
        self.notices, self.excluded = self._coverage.notices, self._coverage.excluded
        self.notices += [
            f"The module {name} cannot be found. If it is yours, name its folder in `import_paths`."
            for name in unlocated(*imported_modules([config["methods"], config["measures"]]))
        ]
        self.settings: dict[str, dict[str, Any]] = {}
        self.matrices: dict[tuple[str, str, str], MatrixJob] = {}
        self.jobs: dict[tuple[str, str, str, str], FitJob] = {}
        self.properties: dict[str, PropertyJob] = {}
        self.reports: list[str] = []
        self._batches: dict[str, int] = {}
        self._splittings: dict[tuple[str | None, str], Splitting] = {}
        for experiment in declared_experiments().values():
            if (settings := self._coverage.settings(experiment, self.jobs.values())) is not None:
                self.settings[experiment.name] = settings
                try:
                    self._add(experiment, settings)
                except ValueError as error:
                    raise ConfigError(f"{experiment.name}: {error}") from None
        self.superseded = self._superseded()
        self.reports = [report for report in self.reports if report not in self.superseded]
        self._add_tables()
        self.sketches = self._passes()
        self.fitted = list(dict.fromkeys(job.experiment for job in self.jobs.values()))
        self.published = self._published() if config["published"] else {}

    def job(self, wildcards: Wildcards) -> FitJob:
        return self.jobs[wildcards.experiment, wildcards.dataset, wildcards.unit, wildcards.batch]

    def matrix(self, wildcards: Wildcards) -> MatrixJob:
        return self.matrices[wildcards.dataset, wildcards.scale, wildcards.matrix]

    def sketch(self, wildcards: Wildcards) -> SketchJob:
        return self.sketches[wildcards.dataset, wildcards.sketch]

    def n_batches(self, dataset: str) -> int:
        """How many jobs share the pass over a dataset's bags."""
        if dataset not in self._batches:
            self._batches[dataset] = batch_count(self.datasets[dataset].entry)
        return self._batches[dataset]

    def mapped_pass(self, dataset: str) -> SketchJob | None:
        """The pass from which the map of a dataset's bags is drawn, if it has one."""
        own = [job for job in self.sketches.values() if job.dataset == dataset]
        is_scaled = self.datasets[dataset].applied_scaling != "none"
        fitting = (job for job in own if job.spec.standardize == is_scaled)
        return next((replace(job, folds=job.folds[:1]) for job in fitting), None)

    def n_blocks(self, wildcards: Wildcards) -> int:
        """How many jobs share a matrix's rows. One that is reduced from a table needs only one."""
        blocks = self.datasets[wildcards.dataset].entry.get("row_blocks", 1)
        return 1 if self.matrix(wildcards).table else int(blocks)

    def source(self, name: str) -> DatasetSource:
        """Where a dataset's bags come from, with stamps that change when its data does."""
        return source_of(self.datasets[name])

    def split_job(self, name: str, experiment: str | None = None) -> SplitJob:
        """An experiment's own splits, or the study's folds with the most repeats that any uses."""
        unused = CrossValidation(1, self.datasets[name].folds)
        return SplitJob(name, self.config["seed"], self._splittings.get((experiment, name), unused))

    def views(self, report: str) -> list[View]:
        """The views of an experiment that apply to this study's task and statistics."""
        tasks = [self.datasets[name].task for name in self.settings[report]["datasets"]]
        views = declared_experiments()[report].views_for(tasks[0] if len(tasks) == 1 else None)
        grouping = self.grouping(report)
        return [view for view in views if view.applies_to(grouping)]

    def grouping(self, report: str) -> dict[str, Any]:
        """The keys of a report's context that decide which of its views apply."""
        datasets = [self.datasets[name] for name in self.settings[report]["datasets"]]
        grouping = {"development": self.config["statistics"]["development"]}
        if self._coverage.counts_families:
            grouping["families"] = families_of(datasets)
        if self.config["published"] and report == COMPARISON.name:
            grouping["published_run"] = published_run(self.config)
        if report == SUMMARY.name and datasets:
            grouping["by"] = datasets[0].divided_by
        return {key: value for key, value in grouping.items() if value}

    def outputs(self, report: str) -> list[str]:
        """The files of an experiment's tables and figures, relative to the study's folder."""
        return [file for view in self.views(report) for file in view.files]

    def _superseded(self) -> list[str]:
        """The reports that have nothing to say in this study.

        A ranking against published scores reproduces nothing of the paper. A user's only dataset
        has no values in the paper, and no ranks over datasets.
        """
        if self.config["published"]:
            return [report for report in self.reports if report in ("reproduction", SIZES.name)]
        is_alone = [dataset.is_own for dataset in self.datasets.values()] == [True]
        replaced = (COMPARISON.name, SIZES.name) if SUMMARY.name in self.reports else ()
        return [report for report in self.reports if is_alone and report in replaced]

    def _add(self, experiment: Experiment, settings: dict[str, Any]) -> None:
        """Plan all the jobs of one experiment, and its report if it has anything to show."""
        methods, measures = (
            {e["name"]: e for e in self.config[k]} for k in ("methods", "measures")
        )
        needs_data = any(view.needs or view.also_reads for view in experiment.views)
        has_results = experiment.cells is None and (settings["datasets"] or not needs_data)
        for name in settings["datasets"] if experiment.cells else ():
            scope = Scope(self.datasets[name], settings, methods, measures)
            cells = self._coverage.cells(experiment, scope)
            self._add_properties(name, [cell for cell in cells if cell.level == Level.MATRIX])
            if fitted := [cell for cell in cells if cell.level != Level.MATRIX]:
                self._add_fits(experiment, scope, fitted)
            has_results = has_results or bool(cells)
        if has_results and experiment.report not in self.reports:
            self.reports.append(experiment.report)

    def _add_properties(self, dataset: str, cells: list[Cell]) -> None:
        matrices = {}
        for cell in cells:
            scale = "standard" if cell.scale == "fold" else cell.scale
            name = self._add_matrix(dataset, scale, cell.matrices[0])
            matrices[cell.measure] = name, scale, self.matrices[dataset, scale, name]
        if matrices:
            is_benchmark = not self.datasets[dataset].is_own
            self.properties[dataset] = PropertyJob(dataset, is_benchmark, matrices)

    def _add_matrix(
        self, dataset: str, scale: str, spec: MatrixSpec, read_in: Collection[str] = TASKS
    ) -> str:
        """Plan a matrix, and return its name."""
        name = _matrix_name(spec)
        if (job := self.matrices.get((dataset, scale, name))) is None:
            job = MatrixJob(spec, spec_code(asdict(spec)), read_in=())
        tasks = tuple(task for task in TASKS if task in read_in or task in job.read_in)
        self.matrices[dataset, scale, name] = replace(job, read_in=tasks)
        return name

    def _add_tables(self) -> None:
        """Plan the tables of nearest-neighbour distances from which minmin and its like follow.

        A measure is reduced from its table if a method, or a second such measure, needs that table
        anyway. Otherwise it is computed directly.
        """
        sharing = defaultdict(list)
        for (dataset, scale, name), job in self.matrices.items():
            if job.spec.measure in TABLE_MEASURES:
                table = MatrixSpec("nearest", job.spec.metric)
                sharing[dataset, scale, _matrix_name(table)].append((name, table))
        for (dataset, scale, table_name), members in sharing.items():
            if len(members) > 1:
                self._add_matrix(dataset, scale, members[0][1])
            for name, _ in members if (dataset, scale, table_name) in self.matrices else ():
                job = self.matrices[dataset, scale, name]
                self.matrices[dataset, scale, name] = replace(job, table=table_name)

    def _add_fits(self, experiment: Experiment, scope: Scope, cells: list[Cell]) -> None:
        """Divide the folds of these cells among jobs, and plan the matrices that they read."""
        dataset, size = scope.dataset, self.config["folds_per_job"]
        splits_of = experiment.name if experiment.splits else None
        splitting = self._add_splitting(experiment, scope)
        if stops := self.config["stop_after_timeout"]:
            # A cell's folds then share a job, so that batching cannot decide which are run.
            each = splitting.repeats * splitting.folds
            size = each * max(size // each, 1)
        units: dict[tuple[str, str], list[Cell]] = defaultdict(list)
        for cell in cells:
            units[cell.measure or cell.method, cell.scale].append(cell)

        batches: dict[str, int] = defaultdict(int)
        for (unit, scale), own in units.items():
            # Matrices for each fold are built on the study's folds alone.
            is_planned = not (scale == "fold" and splits_of)
            matrices = {
                self._add_matrix(dataset.name, scale, spec, cell.reads_in)
                for cell in own
                for spec in cell.matrices
                if cell.uses_store and is_planned
            }
            folds = [*product(range(len(own)), range(splitting.repeats), range(splitting.folds))]
            job = FitJob(
                experiment=experiment.name,
                dataset=dataset.name,
                cells=tuple(own),
                codes=tuple(map(_cell_code, own)),
                folds=(),
                splits_of=splits_of,
                matrices=tuple(sorted(matrices)),
                seed=self.config["seed"],
                time_limit=self.config["time_limit"],
                metric=self.config["metric"] if any(cell.grid for cell in own) else None,
                tasks=experiment.tasks,
                stop_after_timeout=stops,
            )
            if dataset.task:
                job.require(dataset.task)
            for start in range(0, len(folds), size):
                key = experiment.name, dataset.name, unit, str(batches[unit])
                self.jobs[key] = replace(job, folds=tuple(folds[start : start + size]))
                batches[unit] += 1

    def _passes(self) -> dict[tuple[str, str], SketchJob]:
        """One pass over a dataset's bags for each kind of landmarks, serving all its folds."""
        folds: dict[tuple[str, SketchSpec], set[tuple[int, int]]] = defaultdict(set)
        for job in self.jobs.values():
            for spec, repeat, fold in job.sketches:
                folds[job.dataset, spec].add((repeat, fold))
        return {
            (name, spec.name): SketchJob(name, spec, tuple(sorted(own)), self.config["seed"])
            for (name, spec), own in folds.items()
        }

    def _add_splitting(self, experiment: Experiment, scope: Scope) -> Splitting:
        """Plan the splits that an experiment needs on one dataset, and return them."""
        dataset = scope.dataset
        if experiment.splits:
            own = self._splittings[experiment.name, dataset.name] = experiment.splits(scope)
            return own
        if experiment.follows:  # Every permutation uses the folds of the study's first repeat.
            return CrossValidation(scope.settings["repeats"], dataset.folds)
        repeats = 1 if dataset.has_given_splits else scope.settings["repeats"]
        wanted = CrossValidation(repeats, dataset.folds)
        if repeats > self.split_job(dataset.name).splitting.repeats:
            self._splittings[None, dataset.name] = wanted
        return wanted

    def _published(self) -> dict[str, dict[str, list[str]]]:
        """Check that the published study had this protocol, and list the scores to take from it."""
        names = [name for name in self.fitted if declared_experiments()[name].takes_outside_scores]
        if not names:
            raise ConfigError(
                "To be ranked against the published study, list a method of your own under "
                "`methods`"
            )
        manifest, coverage = self.datasets.manifest, self._coverage
        listed = {entry["name"] for entry in self.config["methods"]}
        taken: dict[str, dict[str, list[str]]] = {}
        for experiment in names:
            settings, report = self.settings[experiment], declared_experiments()[experiment].report
            absent = manifest.contexts.get(report, {}).get("excluded", ())
            for name in settings["datasets"]:
                dataset, methods = self.datasets[name], []
                wanted = {**self.config, "repeats": settings["repeats"], **dataset.protocol}
                manifest.check(name, wanted)
                # Its splits are checked even if nothing is fitted on it here.
                scope = Scope(dataset, settings, {}, {})
                self._add_splitting(declared_experiments()[experiment], scope)
                for method in (method for method in manifest.methods if method not in listed):
                    place = {"experiment": experiment, "dataset": name, "method": method}
                    if coverage.is_excluded(place) or place in absent:
                        self.excluded.append(place)
                    elif coverage.runs_on(method, name):
                        methods.append(method)
                taken.setdefault(experiment, {})[name] = methods
        self.notices += manifest.notices([*self.datasets], self.datasets.skipped)
        return taken


def _matrix_name(spec: MatrixSpec) -> str:
    name = spec.measure if isinstance(spec.measure, str) and spec.measure in CATALOG else "own"
    return name if spec == MatrixSpec(name) else f"{name}-{digest(asdict(spec))[:8]}"


def _cell_code(cell: Cell) -> str:
    if cell.predictions:
        return stamp(cell.predictions)
    return spec_code([cell.estimator, cell.grid])


def _checked_folder(config: Config) -> Path:
    folder = results_folder(config)
    if set("{}") & set(str(folder)):
        raise ConfigError("`results` cannot contain { or }, which Snakemake takes for wildcards")
    if folder.resolve() == REDRAWN.resolve():
        raise ConfigError(f"{REDRAWN} is kept for `snakemake published`. Choose another name")
    return folder
