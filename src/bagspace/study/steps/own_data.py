"""Reading a dataset that a config gives by path."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from bagspace.evaluation.checks import with_warnings
from bagspace.io.dataset import Dataset
from bagspace.io.read import read_quietly
from bagspace.study.jobs import STORED, Source
from bagspace.tasks.catalog import TASKS
from bagspace.utils.hashing import digest

_HANDED_OVER = "BAGSPACE_DATASET_FILE"


def read_own_data(source: Source) -> Dataset:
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
    dataset.save(path)
    del dataset
    os.environ[_HANDED_OVER] = str(path)
    try:
        yield
    finally:
        del os.environ[_HANDED_OVER]
        path.unlink(missing_ok=True)


def read_already(source: Source) -> Path | None:
    """The file that `handed_over` wrote of this source, if there is one."""
    if not isinstance(source.stamps, dict) or _HANDED_OVER not in os.environ:
        return None
    path = Path(os.environ[_HANDED_OVER])
    return path if path.stem == digest(sorted(source.stamps.values())) and path.exists() else None
