"""The steps that download or read a dataset, a benchmark or a user's file, and store it."""

import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import numpy as np

from bagspace.bags.splits import Side, as_splits
from bagspace.datasets import dataset_info, load_dataset, load_instance_labels
from bagspace.datasets.download import fetch
from bagspace.datasets.registry import file_info, needed_files
from bagspace.datasets.splits import published_sides
from bagspace.evaluation.checks import with_warnings
from bagspace.io.checks import checked
from bagspace.io.checks.related import keep_splits_apart
from bagspace.io.dataset import COPIES, RELATED, Dataset
from bagspace.io.dataset_file import write_dataset
from bagspace.io.errors import counted
from bagspace.io.options import ReadOptions
from bagspace.io.read import read_quietly
from bagspace.study.jobs import STORED, DatasetSource, Places
from bagspace.study.sizes import Shape
from bagspace.tasks.catalog import TASKS
from bagspace.utils.files import PathLike, atomic_path, write_json, write_typed
from bagspace.utils.hashing import digest
from bagspace.utils.messages import for_command


def build_bags(
    source: DatasetSource,
    places: Places,
    bags: PathLike,
    summary: PathLike,
    checks: PathLike,
    shape: PathLike | None = None,
) -> None:
    """Store a dataset, its row of Table 1, what the checks say of it, and its `Shape`."""
    if ready := read_already(source):
        dataset = Dataset.load(shutil.move(ready, bags))
    else:
        dataset = read_own_data(source) if source.path else read_benchmark(source, places)
        write_dataset(bags, dataset, link=True)
    notes = [notice for notice in dataset.notices if notice not in dataset.leaks]
    notes += dataset.target.remarks if source.path else []
    remarks = {"warnings": [*map(for_command, dataset.leaks)], "notes": [*map(for_command, notes)]}
    write_json(checks, {"version": 1, **remarks})
    sizes = dataset.bags.sizes
    row = {
        "dataset": source.name,
        **dataset.target.summary(dataset.study_y),
        "features": dataset.bags.n_features,
        "instances": dataset.bags.n_instances,
        "mean_bag_size": float(sizes.mean()),
        "min_bag_size": int(sizes.min()),
        "max_bag_size": int(sizes.max()),
    }
    write_json(summary, row)
    if shape:
        write_typed(shape, Shape.of(dataset.bags, len(dataset.target.score_columns)))


def label_instances(source: DatasetSource, places: Places, output: PathLike) -> None:
    """Store each instance's label: 1, 0, or -1 for none."""
    if not source.path:
        labels = load_instance_labels(source.name, cache=places.cache, mirror=places.mirror)
    elif (found := read_own_data(source).instance_labels) is None:
        files = " or ".join(filter(None, (source.path, source.test)))
        raise ValueError(f"{files} has no instance labels for the `instances` experiment")
    else:
        labels = found
    with atomic_path(output) as scratch:
        np.save(scratch, labels)


_HANDED_OVER = "BAGSPACE_DATASET_FILE"


def read_own_data(source: DatasetSource) -> Dataset:
    """Read and check the file, with its fixed test set if there is one."""
    assert source.path is not None
    if source.reading.get("format") == STORED:
        dataset = Dataset.load(source.path)
    else:
        dataset = with_warnings(read_quietly(source.path, source.test, **source.reading))
    if dataset.y is None:
        raise ValueError(f"{source.path} has no labels. Name their column with `label`")
    files, kind = [(source.path, dataset.named_y)], TASKS[dataset.task].target_class()
    return replace(dataset, positive=kind.read(files, dataset.bags.ids, source.positive)[1])


@contextmanager
def handed_over(dataset: Dataset, stamps: Iterable[str], folder: Path) -> Iterator[None]:
    """Let a study that starts meanwhile take this dataset, so that it is read and checked once.

    The `stamps` are those of its files before they were read, so a later edit is not missed.
    """
    path = folder.absolute() / f"{digest(sorted(stamps))}.npz"
    for earlier in folder.glob("*.npz"):  # A killed run may have left one.
        earlier.unlink()
    write_dataset(path, dataset, link=True)
    del dataset
    os.environ[_HANDED_OVER] = str(path)
    try:
        yield
    finally:
        del os.environ[_HANDED_OVER]
        path.unlink(missing_ok=True)


def read_already(source: DatasetSource) -> Path | None:
    """The file in which `handed_over` stored this source's dataset, if there is one."""
    if not isinstance(source.stamps, dict) or _HANDED_OVER not in os.environ:
        return None
    path = Path(os.environ[_HANDED_OVER])
    return path if path.stem == digest(sorted(source.stamps.values())) and path.exists() else None


def read_benchmark(source: DatasetSource, places: Places) -> Dataset:
    """Load a benchmark, on its published splits if the config asks for them."""
    bags, y = load_dataset(source.name, cache=places.cache, mirror=places.mirror)
    info = dataset_info(source.name)
    reasons = {RELATED: info.has_patients, COPIES: info.has_copies}
    dataset = Dataset(
        bags,
        y,
        columns={"label": tuple(info.labels)} if info.labels else {},
        format="benchmark",
        task=info.task,
        grouped_as=tuple(reason for reason, holds in reasons.items() if holds),
    )
    files = [(source.name, dataset.named_y)]
    dataset = replace(
        dataset, positive=TASKS[info.task].target_class().read(files, bags.ids, None)[1]
    )
    if "splits" in source.reading:
        dataset = _on_published_splits(dataset, source, places)
    return _without_patients(dataset) if "group" in source.reading else _kept_apart(dataset)


def _on_published_splits(whole: Dataset, source: DatasetSource, places: Places) -> Dataset:
    assert whole.y is not None
    sides = published_sides(source.name, whole.bags.ids, cache=places.cache, mirror=places.mirror)
    kept = np.flatnonzero((sides != Side.UNUSED).any(axis=0))
    splits = as_splits(sides[:, kept])
    dataset = replace(whole, bags=whole.bags[kept], y=whole.y[kept], splits=splits)
    if unlisted := len(whole.bags) - len(kept):
        left_out = f"Left out {counted(unlisted, 'bag')} that no published split lists"
        dataset = dataset.with_notice(left_out)
    return dataset


def _kept_apart(dataset: Dataset) -> Dataset:
    if dataset.groups is None:
        return dataset
    if dataset.splits is None:
        return dataset.with_notice(
            "Identical bags stay on one side of every split"
            if COPIES in dataset.grouped_as
            else "A patient's slides stay on one side of every split. "
            "To treat them as unrelated, set `group: none`"
        )
    return checked(dataset, ReadOptions(), (keep_splits_apart,))


def _without_patients(dataset: Dataset) -> Dataset:
    """Apply `group: none`."""
    leak = (
        "With `group: none`, one patient's slides may be in both the training and the test set, "
        "which flatters the scores"
    )
    ungrouped = replace(dataset, bags=dataset.bags.replace(groups=None), grouped_as=())
    return ungrouped.with_notice(leak, is_leak=True)


def download_dataset(source: DatasetSource, places: Places, pointer: PathLike) -> None:
    """Fetch and verify the dataset's files, and write which they are."""
    keys = needed_files(source.name, with_splits="splits" in source.reading)
    for key in keys:
        fetch(key, cache=places.cache, mirror=places.mirror, needed_by=[source.name])
    files = {file.path: file.checksum for file in map(file_info, keys)}
    write_json(pointer, {"version": 1, "files": files})
