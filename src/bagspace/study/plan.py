"""From a config to the jobs of a study. The Snakefile reads this, so it imports nothing heavy."""

import os
from collections import defaultdict
from collections.abc import Collection
from dataclasses import asdict, replace
from functools import cached_property
from itertools import product
from pathlib import Path
from typing import Any

from bagspace.datasets.registry import (
    AS_PUBLISHED,
    DatasetInfo,
    dataset_info,
    family_titles,
    file_info,
    published_splits,
)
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
from bagspace.experiments import (
    ConfigEntry,
    Experiment,
    Scope,
    StudyDataset,
    View,
    declared_experiments,
)
from bagspace.experiments.comparison import COMPARISON
from bagspace.experiments.descriptions import SIZES
from bagspace.experiments.summary import SUMMARY
from bagspace.io.split_folder import split_files, splits_path
from bagspace.study.code import spec_code
from bagspace.study.config import PROTOCOL_KEYS, Config, dataset_files, results_folder
from bagspace.study.jobs import DatasetSource, FitJob, MatrixJob, PropertyJob, SketchJob, SplitJob
from bagspace.study.published.manifest import (
    REDRAWN,
    Manifest,
    published_folder,
    published_run,
    read_manifest,
)
from bagspace.study.sizes import batch_count, state_in_place
from bagspace.study.yaml_reader import ConfigError
from bagspace.tasks.catalog import DEFAULT_METRIC, MULTILABEL, SURVIVAL, TASKS
from bagspace.utils.code import unlocated
from bagspace.utils.hashing import digest, stamp

Wildcards = Any  # Snakemake's, which the library does not import.

# These say where and how a run happens, and changing them must redo nothing.
_SETTINGS_OF_A_RUN = ("cache", "mirror", "results", "retry_failed", "overwrite", "device")


class _Datasets(dict[str, StudyDataset]):
    """A study's datasets by name.

    The second run of one, on its splits as published, can be looked up, since it has jobs of its
    own. It is never listed, and so enters only the table that asks for it.
    """

    def __missing__(self, name: str) -> StudyDataset:
        if not name.endswith(AS_PUBLISHED):
            raise KeyError(name)
        return self[name.removesuffix(AS_PUBLISHED)].as_published()


class Plan:
    """Every job of a study, keyed as the rules' wildcards are.

    Attributes
    ----------
    datasets : dict of StudyDataset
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
    published : dict
        For each experiment and dataset, the methods whose scores are the published study's.
    """

    def __init__(self, config: Config) -> None:
        self.config = config
        self.folder = _checked_folder(config)
        cache_folder = config.get("cache") or os.environ.get("BAGSPACE_CACHE") or "cache"
        self.cache = str(Path(cache_folder).expanduser())
        self.saved_config = {k: v for k, v in config.items() if k not in _SETTINGS_OF_A_RUN}

        entries = [entry for entry in config["datasets"] if entry["name"] not in config["skip"]]
        self.datasets = _Datasets({entry["name"]: self._dataset(entry) for entry in entries})
        self.skipped = [e["name"] for e in config["datasets"] if e["name"] in config["skip"]]
        _check_metric(config["metric"], self.datasets.values())
        self.notices = [
            f"The module {name} cannot be found. If it is yours, name its folder in `import_paths`."
            for name in unlocated(*imported_modules([config["methods"], config["measures"]]))
        ]
        self._counts_families = config["statistics"]["over"] == "families"
        self.excluded: list[dict[str, str]] = []
        self.settings: dict[str, dict[str, Any]] = {}
        self.matrices: dict[tuple[str, str, str], MatrixJob] = {}
        self.jobs: dict[tuple[str, str, str, str], FitJob] = {}
        self.properties: dict[str, PropertyJob] = {}
        self.reports: list[str] = []
        self._batches: dict[str, int] = {}
        self._splittings: dict[tuple[str | None, str], Splitting] = {}
        for experiment in declared_experiments().values():
            if (settings := self._settings(experiment)) is not None:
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
        dataset = self.datasets[name]
        reading = {key: value for key, value in dataset.entry.items() if key not in PROTOCOL_KEYS}
        if (info := dataset.info) and "splits" in reading:
            published = published_splits(info.name)
            marks = info.digest, file_info(published.folder).checksum, published.tested
            return DatasetSource(info.name, digest(marks), reading=reading)
        if info:
            return DatasetSource(name, info.digest, reading=reading)
        stamps = {file: stamp(file) for file in dataset_files(reading) if Path(file).exists()}
        files = {key: reading.pop(key, None) for key in ("path", "test", "positive")}
        return DatasetSource(
            name, stamps, **files, reading=reading, in_place=state_in_place(dataset.entry)
        )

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
        if self._counts_families:
            grouping["families"] = _families(datasets)
        if self.config["published"] and report == COMPARISON.name:
            grouping["published_run"] = published_run(self.config)
        if report == SUMMARY.name and datasets:
            grouping["by"] = datasets[0].divided_by
        return {key: value for key, value in grouping.items() if value}

    def outputs(self, report: str) -> list[str]:
        """The files of an experiment's tables and figures, relative to the study's folder."""
        return [file for view in self.views(report) for file in view.files]

    def _dataset(self, entry: ConfigEntry) -> StudyDataset:
        info = None if "path" in entry else dataset_info(entry["name"])
        scaling = self.config["scaling"]
        scaling = entry.get("scaling", scaling if info or scaling == "none" else "fold")
        return StudyDataset(
            entry,
            info,
            scaling=scaling,
            folds=self._folds(entry),
            task=info.task if info else _declared_task(entry),
            feature_kind=entry.get("feature_kind") or self._feature_kind(info, scaling),
        )

    def _feature_kind(self, info: DatasetInfo | None, scaling: str) -> str | None:
        """The kind of a dataset whose entry states none, or None for the paper's convention."""
        if info is None:
            return "measurements"
        if self.config["published"]:
            return self._manifest.splits.get(info.name, {}).get("feature_kind")
        return None if scaling == "dataset" else info.feature_kind

    @cached_property
    def _manifest(self) -> Manifest:
        return read_manifest(published_folder(self.config))

    def _folds(self, entry: ConfigEntry) -> int:
        """The number of folds. Planning reads no data, so columns of folds need `folds` too."""
        if "test" in entry:
            return 1
        if "splits" in entry and "path" not in entry:
            return len(published_splits(entry["name"]))
        if "folds" in entry or not (path := splits_path(entry.get("splits"))):
            return int(entry.get("folds", self.config["folds"]))
        try:
            return len(split_files(path))
        except ValueError as error:
            raise ConfigError(str(error)) from None

    def _settings(self, experiment: Experiment) -> dict[str, Any] | None:
        """The experiment's section with its defaults, or None if it is not to run."""
        section = self.config["experiments"].get(experiment.report)
        is_implied = experiment.settings is None or self.config.get(experiment.implied_by or "")
        if (section is None and not is_implied) or not (section or {}).get("enabled", True):
            return None
        schemas = (experiment.settings or {}).items()
        defaults = {key: schema["default"] for key, schema in schemas if "default" in schema}
        settings = {"repeats": self.config["repeats"], **defaults, **(section or {})}
        if experiment.follows:
            names = self._followed(experiment.follows)
            if section and not names and not experiment.part_of:
                self.notices.append(
                    f"{experiment.name} is left out: it needs a {experiment.follows} of one "
                    "dataset, without published scores."
                )
        elif "datasets" not in settings:
            names = [dataset.name for dataset in experiment.datasets([*self.datasets.values()])]
        else:
            names = [name for name in settings["datasets"] if name in self.datasets]
            absent = ", ".join(sorted({*settings["datasets"]} - {*names, *self.skipped}))
            if absent and not experiment.part_of:
                self.notices.append(f"{experiment.name} leaves out {absent}: not among `datasets`.")
        if others := [n for n in names if self.datasets[n].task not in (None, *experiment.tasks)]:
            names = [name for name in names if name not in others]
            if experiment.settings is not None and not experiment.part_of:
                serves = f"it is for {', '.join(experiment.tasks)}"
                self.notices.append(f"{experiment.name} leaves out {', '.join(others)}: {serves}.")
        repeats = settings.get(str(experiment.repeats), experiment.repeats)
        return settings | {"datasets": names, "repeats": repeats}

    def _followed(self, experiment: str) -> list[str]:
        names = {job.dataset for job in self.jobs.values() if job.experiment == experiment}
        return list(names) if len(names) == 1 and not self.config["published"] else []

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
        methods, measures = (
            {e["name"]: e for e in self.config[k]} for k in ("methods", "measures")
        )
        needs_data = any(view.needs or view.also_reads for view in experiment.views)
        has_results = experiment.cells is None and (settings["datasets"] or not needs_data)
        for name in settings["datasets"] if experiment.cells else ():
            scope = Scope(self.datasets[name], settings, methods, measures)
            cells = self._cells(experiment, scope)
            self._add_properties(name, [cell for cell in cells if cell.level == Level.MATRIX])
            if fitted := [cell for cell in cells if cell.level != Level.MATRIX]:
                self._add_fits(experiment, scope, fitted)
            has_results = has_results or bool(cells)
        if has_results and experiment.report not in self.reports:
            self.reports.append(experiment.report)

    def _cells(self, experiment: Experiment, scope: Scope) -> list[Cell]:
        assert experiment.cells is not None
        cells = []
        wanted = [c for c in experiment.cells(scope) if self._runs_on(c.method, scope.dataset.name)]
        for cell in self._served(experiment, scope.dataset, wanted):
            place = {"experiment": experiment.name, "dataset": scope.dataset.name}
            place |= {"method": cell.method} | ({"measure": cell.measure} if cell.measure else {})
            if not self._is_excluded(
                place | {"experiment": experiment.follows or experiment.report}
            ):
                cells.append(cell if experiment.uses_store else replace(cell, uses_store=False))
            elif place not in self.excluded:
                self.excluded.append(place)
        return cells

    def _served(
        self, experiment: Experiment, dataset: StudyDataset, cells: list[Cell]
    ) -> list[Cell]:
        """The cells without those whose method cannot serve the dataset's task.

        They may be left out only where families are ranked, since that is done for each metric
        apart. Any other study refuses such a method.
        """
        if not (self._counts_families and dataset.task):
            return cells
        unable = [cell.method for cell in cells if cell.tasks and dataset.task not in cell.tasks]
        names = ", ".join(dict.fromkeys(unable))
        notice = f"{experiment.report} leaves out what cannot serve {dataset.task}: {names}."
        if unable and notice not in self.notices:
            self.notices.append(notice)
        return [cell for cell in cells if cell.method not in unable]

    def _runs_on(self, method: str, dataset: str) -> bool:
        """A method that `only_on` keeps from a dataset is not `excluded`, which would rank last."""
        names = self.config["only_on"].get(method)
        return names is None or dataset.removesuffix(AS_PUBLISHED) in names

    def _is_excluded(self, place: dict[str, str]) -> bool:
        place = place | {"dataset": place["dataset"].removesuffix(AS_PUBLISHED)}
        return any(
            all(place.get(key) in names for key, names in rule.items())
            for rule in self.config["exclude"]
        )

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
            code = spec_code(asdict(spec))
            job = MatrixJob(spec, code, read_in=())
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
        folds: dict[tuple[str, SketchSpec], set[tuple[int, int]]] = defaultdict(set)
        for job in self.jobs.values():
            for spec, repeat, fold in job.sketches:
                folds[job.dataset, spec].add((repeat, fold))
        return {
            (name, spec.name): SketchJob(name, spec, tuple(sorted(own)), self.config["seed"])
            for (name, spec), own in folds.items()
        }

    def _add_splitting(self, experiment: Experiment, scope: Scope) -> Splitting:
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
        names = [name for name in self.fitted if declared_experiments()[name].takes_outside_scores]
        if not names:
            raise ConfigError("published: list a method of your own under `methods`, to be ranked")
        manifest, listed = self._manifest, {entry["name"] for entry in self.config["methods"]}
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
                    if self._is_excluded(place) or place in absent:
                        self.excluded.append(place)
                    elif self._runs_on(method, name):
                        methods.append(method)
                taken.setdefault(experiment, {})[name] = methods
        self.notices += manifest.notices([*self.datasets], self.skipped)
        return taken


def _families(datasets: Collection[StudyDataset]) -> dict[str, str]:
    """A user's dataset is a family of its own, even under the name of one of ours."""
    own = {name: f"{name} (own)" for name in family_titles()}
    return {d.name: d.info.family if d.info else own.get(d.name, d.name) for d in datasets}


def _declared_task(entry: ConfigEntry) -> str | None:
    """The task, if the config's entry tells it. Planning reads no labels, so it may be unknown."""
    if "time" in entry:
        return SURVIVAL.name
    has_several = isinstance(entry.get("label"), list) and len(entry["label"]) > 1
    return entry.get("task", MULTILABEL.name if has_several else None)


def _check_metric(name: str, datasets: Collection[StudyDataset]) -> None:
    """Refuse a metric that suits no dataset. The default stands for each task's first metric."""
    tasks = [TASKS[dataset.task] for dataset in datasets if dataset.task]
    known = list(dict.fromkeys(metric.name for task in tasks for metric in task.metrics))
    if len(tasks) == len(datasets) and name not in (DEFAULT_METRIC, *known):
        raise ConfigError(f"metric: {name} is of another task. Choose from {', '.join(known)}.")


def _is_built_in(spec: MatrixSpec) -> bool:
    return isinstance(spec.measure, str) and spec.measure in CATALOG


def _matrix_name(spec: MatrixSpec) -> str:
    name = spec.measure if _is_built_in(spec) else "own"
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
        raise ConfigError(f"{REDRAWN} is kept for `snakemake published`: choose another name")
    return folder
