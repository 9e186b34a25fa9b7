"""The steps that fill the store and describe its matrices."""

import sys
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from bagspace._files import PathLike, write_json
from bagspace.bags import Bags
from bagspace.datasets.registry import dataset_names
from bagspace.distances.store import DistanceStore
from bagspace.evaluation.estimators import build
from bagspace.evaluation.problem import Problem
from bagspace.evaluation.scaling import scaled_on
from bagspace.evaluation.split_files import fold_indices, read_splits

Request = Mapping[str, Any]

# Above this the table is not stored, and the bag measures are reduced tile by tile without it.
_LARGEST_TABLE_BYTES = 4 * 2**30


def open_store(config: Mapping[str, Any]) -> DistanceStore:
    """The store that all studies with this cache share. Users' modules become importable."""
    sys.path += [".", *config["import_paths"]]
    return DistanceStore(f"{config['cache']}/distances")


def build_distances(
    store: DistanceStore,
    request: Request,
    bags: PathLike,
    splits: PathLike | None,
    pointer: PathLike,
    *,
    threads: int,
    block: tuple[int, int] | None = None,
) -> None:
    """Store a dataset's matrix, or one for each fold of `splits`, and write where they are."""
    options = build({key: request[key] for key in ("measure", "metric", "params")})
    files = [
        store.build(scaled, n_jobs=threads, block=block, **options).name
        for scaled in _scalings(Problem.load(bags).bags, splits)
        if request["measure"] != "nearest"
        or 8 * scaled.n_instances * len(scaled) <= _LARGEST_TABLE_BYTES
    ]
    write_json(pointer, {"version": 1, "files": files})


def measure_properties(
    store: DistanceStore, dataset: str, matrices: Sequence[Request], output: PathLike
) -> None:
    """Write NEF, NER and NMF of each matrix, given as its `name`, its `bags` and its request."""
    from bagspace.distances.properties import matrix_properties

    rows = []
    for matrix in matrices:
        bags = Problem.load(matrix["bags"]).bags
        options = build({key: matrix[key] for key in ("measure", "metric", "params")})
        distances = store.distances(bags, bags, symmetrize="mean", **options)
        found = matrix_properties(distances)
        if dataset in dataset_names():
            # The paper counts a pair's own two bags among the third bags.
            found["nmf"] *= (len(bags) - 2) / len(bags)
        for name, value in found.items():
            place = {"property": name, "dataset": dataset, "measure": matrix["name"]}
            rows.append(place | {"value": float(value) if np.isfinite(value) else None})
    write_json(output, rows)


def _scalings(bags: Bags, splits: PathLike | None) -> Iterator[Bags]:
    if splits is None:
        yield bags
        return
    for folds in read_splits(splits):
        for fold in np.unique(folds[folds >= 0]):
            yield scaled_on(bags, fold_indices(folds, fold)[0])
