"""The datasets of a study: each one's task, folds and scaling, and where its bags come from.

The Snakefile reads this, so it imports nothing heavy and reads no data.
"""

from collections.abc import Collection
from functools import cached_property
from pathlib import Path

from bagspace.datasets.registry import (
    AS_PUBLISHED,
    DatasetInfo,
    dataset_info,
    family_titles,
    file_info,
    published_splits,
)
from bagspace.experiments import ConfigEntry, StudyDataset
from bagspace.io.split_folder import split_files, splits_path
from bagspace.study.config import PROTOCOL_KEYS, Config, dataset_files
from bagspace.study.jobs import DatasetSource
from bagspace.study.published.manifest import Manifest, published_folder, read_manifest
from bagspace.study.sizes import state_in_place
from bagspace.study.yaml_reader import ConfigError
from bagspace.tasks.catalog import DEFAULT_METRIC, MULTILABEL, SURVIVAL, TASKS
from bagspace.utils.hashing import digest, stamp


class StudyDatasets(dict[str, StudyDataset]):
    """A study's datasets by name. The names of those that it skips are in `skipped`.

    The second run of one, on its splits as published, can be looked up, since it has jobs of its
    own. It is never listed, and so enters only the table that asks for it.
    """

    def __init__(self, config: Config) -> None:
        self._config, entries, skip = config, config["datasets"], config["skip"]
        self.update({e["name"]: self._dataset(e) for e in entries if e["name"] not in skip})
        self.skipped = [entry["name"] for entry in entries if entry["name"] in skip]
        _check_metric(config["metric"], self.values())

    def __missing__(self, name: str) -> StudyDataset:
        if not name.endswith(AS_PUBLISHED):
            raise KeyError(name)
        return self[name.removesuffix(AS_PUBLISHED)].as_published()

    @cached_property
    def manifest(self) -> Manifest:
        """The description of the published study that this one is ranked against."""
        return read_manifest(published_folder(self._config))

    def _dataset(self, entry: ConfigEntry) -> StudyDataset:
        info = None if "path" in entry else dataset_info(entry["name"])
        scaling = self._config["scaling"]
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
        if self._config["published"]:
            return self.manifest.splits.get(info.name, {}).get("feature_kind")
        return None if scaling == "dataset" else info.feature_kind

    def _folds(self, entry: ConfigEntry) -> int:
        """The number of folds. Planning reads no data, so columns of folds need `folds` too."""
        if "test" in entry:
            return 1
        if "splits" in entry and "path" not in entry:
            return len(published_splits(entry["name"]))
        if "folds" in entry or not (path := splits_path(entry.get("splits"))):
            return int(entry.get("folds", self._config["folds"]))
        try:
            return len(split_files(path))
        except ValueError as error:
            raise ConfigError(str(error)) from None


def source_of(dataset: StudyDataset) -> DatasetSource:
    """Where a dataset's bags come from, with stamps that change when its data does."""
    reading = {key: value for key, value in dataset.entry.items() if key not in PROTOCOL_KEYS}
    if (info := dataset.info) and "splits" in reading:
        published = published_splits(info.name)
        marks = info.digest, file_info(published.folder).checksum, published.tested
        return DatasetSource(info.name, digest(marks), reading=reading)
    if info:
        return DatasetSource(dataset.name, info.digest, reading=reading)
    stamps = {file: stamp(file) for file in dataset_files(reading) if Path(file).exists()}
    files = {key: reading.pop(key, None) for key in ("path", "test", "positive")}
    in_place = state_in_place(dataset.entry)
    return DatasetSource(dataset.name, stamps, **files, reading=reading, in_place=in_place)


def families_of(datasets: Collection[StudyDataset]) -> dict[str, str]:
    """Each dataset's family. A user's dataset is its own, even under the name of one of ours."""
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
        raise ConfigError(
            f"metric: {name} does not suit the task of any dataset. Choose from {', '.join(known)}."
        )
