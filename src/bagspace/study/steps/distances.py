"""The steps that fill the store and describe its matrices."""

import sys
from collections.abc import Iterator
from dataclasses import asdict

from bagspace.bags import Bags
from bagspace.distances import DistanceStore
from bagspace.evaluation.specs import build
from bagspace.evaluation.splits import SplitFile
from bagspace.io.dataset import Dataset
from bagspace.study.jobs import MatrixJob, Places, is_optional_table_built, is_table_storable
from bagspace.utils.files import PathLike, write_json


def open_store(places: Places) -> DistanceStore:
    """The store of a run. Users' modules become importable."""
    sys.path += [".", *places.import_paths]
    return DistanceStore(places.make_store()).on(places.device)


def build_distances(
    store: DistanceStore,
    job: MatrixJob,
    bags: PathLike,
    splits: PathLike | None,
    pointer: PathLike,
    *,
    threads: int,
    block: tuple[int, int] | None = None,
) -> None:
    """Store a dataset's matrix, or one for each fold of `splits`, and write where they are."""
    options, dataset = build(asdict(job.spec)), Dataset.load(bags)
    files = [
        store.build(scaled, n_jobs=threads, block=block, **options).name
        for scaled in (_scalings(dataset, splits) if _will_be_read(job, dataset) else ())
    ]
    write_json(pointer, {"version": 1, "files": files})


def _will_be_read(job: MatrixJob, dataset: Dataset) -> bool:
    bags = dataset.bags
    if not job.read_in:
        return is_optional_table_built(len(bags), bags.n_instances, bags.matrix.size)
    fits = job.spec.measure != "nearest" or is_table_storable(len(bags), bags.n_instances)
    return dataset.task in job.read_in and fits


def _scalings(dataset: Dataset, splits: PathLike | None) -> Iterator[Bags]:
    if splits is None:
        yield dataset.bags
        return
    for train, _ in SplitFile(splits).folds():
        yield dataset.scaled_on(train)
