"""Cores, memory and time for a cluster to reserve, estimated from a dataset's size."""

import json
import math
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from bagspace.distances.catalog import CATALOG
from bagspace.study.plan import Plan, Wildcards

# Snakemake, Python with scikit-learn and Numba, and room to spare.
_BASE_MB = 1000
_BASE_MINUTES = 10
# A slow core, since asking for too much time only costs a place in the queue.
_OPERATIONS_PER_MINUTE = 1e11
_UNKNOWN_COST = max(measure.cost for measure in CATALOG.values())
# Threads are worth reserving from about here; under it, starting the job takes most of its time.
_MANY_INSTANCES = 20_000
_MOST_THREADS = 8


@dataclass(frozen=True)
class _Size:
    bags: int
    instances: int
    features: int

    @property
    def data_bytes(self) -> int:
        return 8 * self.instances * self.features

    @property
    def row_bytes(self) -> int:
        """What is in memory beside a mapped matrix: ids, coordinates and indices."""
        return 200 * self.instances

    @property
    def table_bytes(self) -> int:
        return 8 * self.instances * self.bags

    @property
    def matrix_bytes(self) -> int:
        return 8 * self.bags**2

    @property
    def pair_operations(self) -> float:
        return self.instances**2 * (self.features + 10.0)


class Needs:
    """Functions for the rules' `resources`. Each request doubles with each attempt.

    `summary_of` gives the path of a dataset's row of Table 1.
    """

    def __init__(self, plan: Plan, summary_of: Callable[[str], str]) -> None:
        self._plan, self._summary_of = plan, summary_of

    def threads(self, wildcards: Wildcards) -> int:
        info = self._plan.datasets[wildcards.dataset].info
        return 1 if info and info.n_instances < _MANY_INSTANCES else _MOST_THREADS

    def data_memory(self, wildcards: Wildcards, attempt: int) -> int:
        """For jobs that read or draw whole datasets; parsing holds several copies."""
        return _megabytes(6 * self._size(wildcards).data_bytes, attempt)

    def data_time(self, wildcards: Wildcards, attempt: int) -> int:
        return _minutes(500 * self._size(wildcards).data_bytes, attempt)

    def distance_memory(self, wildcards: Wildcards, attempt: int) -> int:
        size = self._size(wildcards)
        return _megabytes(4 * size.data_bytes + size.table_bytes + 3 * size.matrix_bytes, attempt)

    def distance_time(self, wildcards: Wildcards, attempt: int) -> int:
        plan, measure = self._plan, self._plan.matrix(wildcards).spec.measure
        declared = CATALOG.get(measure) if isinstance(measure, str) else None
        cost = declared.cost if declared else _UNKNOWN_COST
        operations = cost * self._size(wildcards).pair_operations
        if wildcards.scale == "fold":
            splitting = plan.split_job(wildcards.dataset).splitting
            operations *= splitting.folds * splitting.repeats
        if wildcards.get("block") is not None:
            operations /= plan.n_blocks(wildcards)
        return _minutes(operations, attempt)

    def sketch_memory(self, wildcards: Wildcards, attempt: int) -> int:
        size, count = self._size(wildcards), self._plan.sketch(wildcards).spec.landmarks
        return _megabytes(count * (400 * size.features + 16 * size.bags) + size.row_bytes, attempt)

    def sketch_time(self, wildcards: Wildcards, attempt: int) -> int:
        count = self._plan.sketch(wildcards).spec.landmarks
        return _minutes((count + 1000) * self._size(wildcards).data_bytes / 8, attempt)

    def property_memory(self, wildcards: Wildcards, attempt: int) -> int:
        size = self._size(wildcards)
        return _megabytes(size.data_bytes + 8 * size.matrix_bytes, attempt)

    def property_time(self, wildcards: Wildcards, attempt: int) -> int:
        n_measures = len(self._plan.properties[wildcards.dataset].matrices)
        return _minutes(4 * n_measures * self._size(wildcards).bags ** 3, attempt)

    def fit_memory(self, wildcards: Wildcards, attempt: int) -> int:
        size = self._size(wildcards)
        needed = 6 * size.data_bytes + 4 * size.table_bytes + 10 * size.matrix_bytes
        if wildcards.get("unit") and all(c.is_approximate for c in self._plan.job(wildcards).cells):
            needed = 10**9 + size.row_bytes + 10 * size.matrix_bytes
        return _megabytes(needed, attempt)

    def fit_time(self, wildcards: Wildcards, attempt: int) -> int:
        """A job that runs out of time loses one fold: the next attempt keeps the others."""
        return self._time_of_folds(len(self._plan.job(wildcards).folds), wildcards, attempt)

    def examination_time(self, wildcards: Wildcards, attempt: int) -> int:
        """Probabilities take five more fits a fold, and a job has half the folds."""
        count = 3 * self._plan.datasets[wildcards.dataset].folds
        return self._time_of_folds(count, wildcards, attempt)

    def report_memory(self, report: str, attempt: int) -> int:
        """Drawing takes a gigabyte, beside the datasets that some reports load."""
        loads_data = any({"bags", "evidence"} & {*view.needs} for view in self._plan.views(report))
        sizes = map(self._size_of, self._plan.settings[report]["datasets"] if loads_data else ())
        return _megabytes(10**9 + sum(2 * s.data_bytes + s.row_bytes for s in sizes), attempt)

    def _time_of_folds(self, count: int, wildcards: Wildcards, attempt: int) -> int:
        size = self._size(wildcards)
        limit = self._plan.config["time_limit"] / 60 * _OPERATIONS_PER_MINUTE
        per_fold = min(2 * size.pair_operations + 5 * size.bags**3 + 2e9, limit)
        # One fold may use its whole limit, and must be stopped by us and not by the scheduler.
        return _minutes(count * per_fold + limit, attempt)

    def _size(self, wildcards: Wildcards) -> _Size:
        return self._size_of(wildcards.dataset)

    def _size_of(self, name: str) -> _Size:
        dataset = self._plan.datasets[name]
        if info := dataset.info:
            return _Size(info.n_bags, info.n_instances, info.n_features)
        try:
            counts = json.loads(Path(self._summary_of(dataset.name)).read_bytes())
        except FileNotFoundError:
            # Until the file has been read, take every four of its bytes for a value.
            paths = [Path(dataset.entry[key]) for key in ("path", "test") if key in dataset.entry]
            files = [file for path in paths for file in (path, *path.rglob("*")) if file.is_file()]
            return _Size(1, 1, sum(file.stat().st_size for file in files) // 4)
        bags = round(counts["instances"] / counts["mean_bag_size"])
        return _Size(bags, counts["instances"], counts["features"])


def _megabytes(n_bytes: float, attempt: int) -> int:
    return math.ceil((_BASE_MB + n_bytes / 1e6) * 2 ** (attempt - 1))


def _minutes(operations: float, attempt: int) -> int:
    return math.ceil((_BASE_MINUTES + operations / _OPERATIONS_PER_MINUTE) * 2 ** (attempt - 1))
