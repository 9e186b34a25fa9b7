"""From a config to the jobs of a study. The Snakefile reads this, so it imports nothing heavy."""

import os
import sys
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from itertools import product
from pathlib import Path
from typing import Any

from bagspace._hashing import digest, stamp
from bagspace._sources import locate, source_hash
from bagspace.datasets.registry import dataset_info
from bagspace.distances._registry import POINT_SET
from bagspace.evaluation.score_format import LABELS
from bagspace.study.config import FILE_KEYS, Config
from bagspace.study.experiments import UNCACHED, Cell, CellMaker
from bagspace.study.methods import Spec, code_stamp, default_scale, import_paths, matrices_used
from bagspace.study.published import REDRAWN, published_folder, read_manifest
from bagspace.study.yaml_reader import ConfigError

_NO_FITS = ("properties", "projections", "illustrations")
# Threads are worth reserving from about here; under it, starting the job takes most of its time.
_MANY_INSTANCES = 20_000
_MOST_THREADS = 8
# The dataset's keys that decide how it is studied, not what it holds.
_PROTOCOL_KEYS = ("title", "scaling", "folds", "row_blocks")
_SETTINGS_OF_A_RUN = ("cache", "mirror", "results", "retry_failed")


@cache
def step_code(module: str) -> str:
    """A hash of one step's own code. Learners and measures have theirs."""
    assert locate(f"bagspace.{module}"), f"{module} has moved, so editing it would rerun nothing"
    return source_hash(f"bagspace.{module}", ignore=["bagspace.distances"])


@dataclass(frozen=True)
class Dataset:
    """One dataset of a study, and the protocol that applies to it."""

    entry: Mapping[str, Any]
    title: str
    artificial: bool
    mind_scale: str
    scaling: str
    folds: int
    threads: int

    @property
    def is_own(self) -> bool:
        return "path" in self.entry

    @property
    def has_fixed_test(self) -> bool:
        return "test" in self.entry

    def scaled(self, scale: str) -> str:
        """How bags that a method wants at `scale` are scaled: `none`, `standard` or `fold`."""
        if "none" in (scale, self.scaling):
            return "none"
        return "fold" if self.scaling == "fold" else "standard"


class Plan:
    """Every job of a study, keyed as the rules' wildcards are.

    Attributes
    ----------
    datasets : dict of Dataset
        Those that are not skipped.
    sections : dict
        The settings of each experiment that runs, with its `datasets`.
    matrices : dict
        `(dataset, scale, name)` to what the store is asked for.
    jobs : dict
        `(experiment, dataset, unit, batch)` to the cells and folds of one fitting job.
    properties : dict
        For each dataset, each measure's key in `matrices`.
    published : dict
        For each dataset, the methods whose fold scores are taken from the published study.
    """

    def __init__(self, config: Config) -> None:
        self.config = config
        self.folder = Path(config.get("results", f"results/{config['name']}")).expanduser()
        if set("{}") & set(str(self.folder)):
            raise ConfigError(
                "`results` cannot contain { or }, which Snakemake takes for wildcards"
            )
        if self.folder.resolve() == REDRAWN.resolve():
            raise ConfigError(f"{REDRAWN} is kept for `snakemake published`: choose another name")
        cache_folder = config.get("cache") or os.environ.get("BAGSPACE_CACHE") or "cache"
        self.cache = str(Path(cache_folder).expanduser())
        # These say where and how a run happens, and changing them must redo nothing.
        self.saved_config = {k: v for k, v in config.items() if k not in _SETTINGS_OF_A_RUN}
        # Last, so that a user's file can hide no module of Snakemake's.
        sys.path += [folder for folder in config["import_paths"] if folder not in sys.path]

        entries = [entry for entry in config["datasets"] if entry["name"] not in config["skip"]]
        self.datasets = {entry["name"]: self._dataset(entry) for entry in entries}
        self.skipped = [e["name"] for e in config["datasets"] if e["name"] in config["skip"]]
        self.notices: list[str] = []
        self.excluded: list[dict[str, str]] = []
        self.sections = self._sections()
        self.matrices: dict[tuple[str, str, str], Spec] = {}
        self.jobs: dict[tuple[str, str, str, str], dict[str, Any]] = {}
        self.properties: dict[str, dict[str, tuple[str, str, str]]] = {}
        for experiment, section in self.sections.items():
            for dataset in section["datasets"]:
                if experiment == "properties":
                    self._add_properties(dataset)
                elif experiment not in _NO_FITS:
                    self._add_jobs(experiment, section, dataset)
        self.experiments = list(dict.fromkeys(key[0] for key in self.jobs))
        self.published = self._published() if config["published"] else {}

    def source(self, name: str) -> dict[str, Any]:
        """What a dataset's bags are built from, with a stamp that changes when that does."""
        entry = {k: v for k, v in self.datasets[name].entry.items() if k not in _PROTOCOL_KEYS}
        if self.datasets[name].is_own:
            files = [entry[key] for key in FILE_KEYS if key in entry]
            return entry | {"stamps": {file: stamp(file) for file in files}}
        return entry | {"stamps": dataset_info(name).digest}

    def reader_code(self, name: str) -> str:
        """A hash of the code that reads a dataset."""
        if self.datasets[name].is_own:
            return digest(*map(step_code, ("study.own_data", "io._read", "io._match")))
        return step_code("datasets.load")

    def repeats(self, name: str) -> int:
        """The most repeats that an experiment wants of a dataset."""
        wanted = [
            section["repeats"]
            for experiment, section in self.sections.items()
            if name in section["datasets"]
            and experiment not in (*_NO_FITS, "curves", "fixed_split")
        ]
        return max(wanted, default=1)

    def _published(self) -> dict[str, list[str]]:
        if "comparison" not in self.experiments:
            raise ConfigError("published: list a method of your own under `methods`, to be ranked")
        manifest, section = (
            read_manifest(published_folder(self.config)),
            self.sections["comparison"],
        )
        listed = {entry["name"] for entry in self.config["methods"]}
        run = {"seed": self.config["seed"], "repeats": section["repeats"]}
        taken: dict[str, list[str]] = {}
        for name in section["datasets"]:
            dataset, taken[name] = self.datasets[name], []
            manifest.check(name, run | {"folds": dataset.folds, "scaling": dataset.scaling})
            for method in (method for method in manifest.methods if method not in listed):
                place = {"experiment": "comparison", "dataset": name, "method": method}
                if self._is_excluded(place) or place in manifest.contexts["comparison"]["excluded"]:
                    self.excluded.append(place)
                else:
                    taken[name].append(method)
        return taken

    def _dataset(self, entry: Mapping[str, Any]) -> Dataset:
        info = None if "path" in entry else dataset_info(entry["name"])
        scaling = self.config["scaling"]
        return Dataset(
            entry,
            title=entry.get("title", info.title if info else entry["name"]),
            artificial=bool(info and info.artificial),
            mind_scale=(info.mind_scale or "none") if info else "standard",
            scaling=entry.get("scaling", scaling if info or scaling == "none" else "fold"),
            folds=1 if "test" in entry else entry.get("folds", self.config["folds"]),
            threads=1 if info and info.n_instances < _MANY_INSTANCES else _MOST_THREADS,
        )

    def _sections(self) -> dict[str, dict[str, Any]]:
        config = self.config
        implied: dict[str, Any] = {"comparison": {}} if config["methods"] else {}
        if config["measures"]:
            implied |= {"measures": {"classifiers": ["logistic", "svm"]}, "properties": {}}
        sections = {}
        for name, given in {**implied, **config["experiments"]}.items():
            if given.get("enabled", True):
                repeats = given.get("iterations", config["repeats"])
                datasets = self._datasets_of(name, given)
                sections[name] = {"repeats": repeats, **given, "datasets": datasets}
        if "noise" in sections:
            sections["concept_time"] = {**sections["noise"], "repeats": 1}
        return sections

    def _datasets_of(self, experiment: str, section: Mapping[str, Any]) -> list[str]:
        if "datasets" in section:
            absent = set(section["datasets"]) - set(self.datasets) - set(self.skipped)
            if absent:
                names = ", ".join(sorted(absent))
                self.notices.append(f"{experiment} leaves out {names}: not among `datasets`.")
            return [name for name in section["datasets"] if name in self.datasets]
        if experiment == "instances":
            return [
                name
                for name, dataset in self.datasets.items()
                if dataset.is_own or dataset_info(name).has_instance_labels
            ]
        if experiment == "fixed_split":
            return [
                name
                for name, dataset in self.datasets.items()
                if not dataset.is_own and dataset_info(name).n_training_bags
            ]
        real = [name for name, dataset in self.datasets.items() if not dataset.artificial]
        return list(self.datasets) if experiment == "measures" or not real else real

    def _cells(self, experiment: str, section: Mapping[str, Any], name: str) -> list[Cell]:
        dataset, cells = self.datasets[name], []
        artificial = dataset.artificial and experiment != "properties"
        maker = CellMaker(self.config, name, artificial, dataset.is_own)
        for cell in maker.cells("measures" if experiment == "properties" else experiment, section):
            place = {"experiment": experiment, "dataset": name, "method": cell["method"]}
            place |= {"measure": cell["measure"]} if "measure" in cell else {}
            if self._is_excluded(place):
                self.excluded += [] if place in self.excluded else [place]
                continue
            usual = default_scale(cell.get("estimator"), cell.get("grid", {}), dataset.mind_scale)
            cells.append(cell | {"scale": dataset.scaled(cell.get("scale", usual))})
        return cells

    def _is_excluded(self, place: dict[str, str]) -> bool:
        if place["experiment"] == "concept_time":
            place = place | {"experiment": "noise"}
        return any(
            all(place.get(key) in names for key, names in rule.items())
            for rule in self.config["exclude"]
        )

    def _add_properties(self, name: str) -> None:
        for cell in self._cells("properties", {"classifiers": ["svm"]}, name):
            scale = "standard" if cell["scale"] == "fold" else cell["scale"]
            key = self._add_matrix(name, scale, matrices_used(cell["estimator"])[0])
            self.properties.setdefault(name, {})[cell["measure"]] = key

    def _add_matrix(self, dataset: str, scale: str, request: Spec) -> tuple[str, str, str]:
        measure = request["measure"]
        name = measure if isinstance(measure, str) else "own"
        if name == "own" or request["params"] or request["metric"] != "sqeuclidean":
            name = f"{name if name.isidentifier() else 'own'}-{digest(request)[:8]}"
        if (key := (dataset, scale, name)) not in self.matrices:
            self.matrices[key] = request | {"code": code_stamp(request)}
            if measure in POINT_SET:
                table = self._add_matrix(dataset, scale, request | {"measure": "nearest"})
                self.matrices[key]["table"] = table[2]
        return key

    def _add_jobs(self, experiment: str, section: Mapping[str, Any], name: str) -> None:
        dataset, size = self.datasets[name], self.config["folds_per_job"]
        is_curve = experiment == "curves"
        repeats = 1 if dataset.has_fixed_test and not is_curve else section["repeats"]
        folds = list(product(range(repeats), range(1 if is_curve else dataset.folds)))
        if experiment == "fixed_split":
            if dataset.is_own or not dataset_info(name).n_training_bags:
                raise ConfigError(f"fixed_split: the makers of {name} fixed no split")
            if dataset.scaling == "fold":
                raise ConfigError("fixed_split needs `scaling: dataset` or `scaling: none`")
            folds = [(0, 0)]
        units: dict[str, list[Cell]] = defaultdict(list)
        for cell in self._cells(experiment, section, name):
            by_measure = experiment in ("measures", "likely_causes") and "measure" in cell
            units[cell["measure" if by_measure else "method"]].append(cell)

        for unit, cells in units.items():
            scale, cached = cells[0]["scale"], experiment not in UNCACHED
            requests = [r for cell in cells if cached for r in matrices_used(cell.get("estimator"))]
            matrices = sorted({self._add_matrix(name, scale, r)[2] for r in requests})
            described = [self._describe(cell) for cell in cells]
            tasks = [[index, *fold] for index in range(len(cells)) for fold in folds]
            for batch, start in enumerate(range(0, len(tasks), size)):
                self.jobs[experiment, name, unit, str(batch)] = {
                    "experiment": experiment,
                    "dataset": name,
                    "scale": scale,
                    "cached": cached,
                    "matrices": matrices,
                    "cells": described,
                    "folds": tasks[start : start + size],
                    "seed": self.config["seed"],
                    "time_limit": self.config["time_limit"],
                    # Only a grid's choice depends on the metric.
                    "metric": self.config["metric"] if "grid" in cells[0] else "auc",
                }

    def _describe(self, cell: Cell) -> Cell:
        labelled = dict.fromkeys(LABELS, "") | cell
        if "predictions" in cell:
            return labelled | {
                "code": digest(stamp(cell["predictions"]), step_code("study.imports"))
            }
        spec = [cell["estimator"], cell.get("grid")]
        # A trial fit of a user's code could hang or crash before any limit for folds applies.
        is_trusted = all(p.startswith(("bagspace.", "sklearn.")) for p in import_paths(spec))
        code = digest(code_stamp(spec), step_code("evaluation.fold"))
        return labelled | {"code": code, "warm_up": is_trusted}
