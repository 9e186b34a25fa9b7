"""What each job asks of a cluster: its threads, memory, time and GPUs.

A request is the estimate of `costs.py` with a margin.
"""

import math
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache
from typing import Any

from msgspec import DecodeError

from bagspace.distances.catalog import CATALOG, LANDMARK_METRICS, TABLE_MEASURES
from bagspace.evaluation.records import Cell
from bagspace.evaluation.specs import nodes
from bagspace.experiments import declared_learners, described_method
from bagspace.experiments.summary import SUMMARY
from bagspace.learners.catalog import Cost
from bagspace.study.costs import (
    PER_STORED,
    PROCESS_BYTES,
    TIME_TERMS,
    TORCH_BYTES,
    demand,
    fold_bytes,
    has_known_cost,
    held_bytes,
    total_cost,
)
from bagspace.study.jobs import FitJob, is_table_storable
from bagspace.study.plan import Plan, Wildcards
from bagspace.study.sizes import MAPPED_ABOVE, PER_PRODUCT, Shape, data_files, total_bytes
from bagspace.tasks.catalog import CLASSIFICATION
from bagspace.utils.files import read_typed

# Seconds for a byte of instances that is read from its own file.
_PER_BYTE_IN_PLACE = 5e-10
# The bytes of an instance's id, coordinates and indices while it is read.
_BYTES_IN_READING = 150
# A cluster's job gets this much for Snakemake and Python, with room to spare.
_BASE_MB, _BASE_MINUTES = 1000, 10
# The margins on an estimate. Asking for too much time only costs a place in the queue.
_MEMORY_MARGIN, _TIME_MARGIN = 2, 20
# The cost that a cluster's job assumes of a method that declares none, or has a grid.
_UNDECLARED = Cost(per_triple=1.5e-10, passes=2, copies=3, tables=2, matrices=5)
_UNDECLARED_MEASURE = max(measure.cost for measure in CATALOG.values())
# Threads are worth reserving from about here; under it, starting the job takes most of its time.
_MANY_INSTANCES, _MANY_BYTES, _MOST_THREADS = 20_000, 2**21, 8
# The map decomposes the dissimilarities of up to 2,000 bags.
_MAP_MB = 400


class Needs:
    """Functions for the rules' `threads` and `resources`. Each request doubles with each attempt.

    `shape_of` gives the path at which a dataset's `Shape` is written when it is read.
    """

    def __init__(self, plan: Plan, shape_of: Callable[[str], str]) -> None:
        self._plan, self._shape_of = plan, shape_of
        self._guess = cache(lambda name: Shape.of_files(plan.datasets[name].entry))
        self._methods = {entry["name"]: entry for entry in plan.config["methods"]}

    def threads(self, wildcards: Wildcards) -> int:
        """A user's data counts as small if its file is, since threads are fixed before reading."""
        dataset = self._plan.datasets[wildcards.dataset]
        if dataset.info:
            return 1 if dataset.info.n_instances < _MANY_INSTANCES else _MOST_THREADS
        return 1 if total_bytes(data_files(dataset.entry)) < _MANY_BYTES else _MOST_THREADS

    def reading_memory(self, wildcards: Wildcards, attempt: int) -> int:
        """Parsing holds several copies, but arrays are only looked through, a few at a time."""
        is_own = self._plan.datasets[wildcards.dataset].is_own
        shape = (self._guess if is_own else self._shape)(wildcards.dataset)
        if shape.is_in_place:
            return _megabytes(_BYTES_IN_READING * shape.instances + 8 * shape.bag_bytes, attempt)
        return _megabytes(3 * shape.bytes, attempt)

    def data_memory(self, wildcards: Wildcards, attempt: int) -> int:
        """For jobs that load a stored dataset, and may scale it."""
        shape = self._shape(wildcards.dataset)
        return _megabytes(held_bytes(shape) + (0 if shape.is_mapped else shape.bytes), attempt)

    def data_time(self, wildcards: Wildcards, attempt: int) -> int:
        shape = self._shape(wildcards.dataset)
        # A cluster's shared disk is far slower than the memory that holds a local file.
        each = 4 * _PER_BYTE_IN_PLACE if shape.is_in_place else PER_STORED
        return _minutes(each * shape.bytes, attempt)

    def map_memory(self, wildcards: Wildcards, attempt: int) -> int:
        return self.data_memory(wildcards, attempt) + _MAP_MB * 2 ** (attempt - 1)

    def distance_memory(self, wildcards: Wildcards, attempt: int) -> int:
        """Mapped bags are compared a tile at a time, and their largest table is not stored."""
        shape = self._shape(wildcards.dataset)
        cost = Cost(copies=2, tables=0.5, matrices=1.5, streams=True)
        if not is_table_storable(shape.bags, shape.instances):
            cost = replace(cost, tables=0)
        return _megabytes(TORCH_BYTES / 2 + fold_bytes(cost, shape, shape.bags), attempt)

    def distance_time(self, wildcards: Wildcards, attempt: int) -> int:
        plan, measure = self._plan, self._plan.matrix(wildcards).spec.measure
        declared = CATALOG.get(measure) if isinstance(measure, str) else None
        passes = declared.cost if declared else _UNDECLARED_MEASURE
        if wildcards.scale == "fold":
            splitting = plan.split_job(wildcards.dataset).splitting
            passes *= splitting.folds * splitting.repeats
        if wildcards.get("block") is not None:
            passes /= plan.n_blocks(wildcards)
        return _minutes(passes * self._shape(wildcards.dataset).pass_seconds(), attempt)

    def distance_gpus(self, wildcards: Wildcards) -> int:
        """A job that only reduces a table, or merges blocks of rows, compares no instances."""
        job, is_block = self._plan.matrix(wildcards), wildcards.get("block") is not None
        compares = not job.table and (is_block or self._plan.n_blocks(wildcards) == 1)
        is_searched = _is_searched(job.spec.measure, job.spec.metric)
        return self._gpus(compares and is_searched and not self._shape(wildcards.dataset).is_sparse)

    def landmark_memory(self, wildcards: Wildcards, attempt: int) -> int:
        """A draw holds 32 candidates for each landmark, three times over."""
        shape, count = self._shape(wildcards.dataset), self._plan.sketch(wildcards).spec.landmarks
        candidates = 3 * 32 * count * shape.bytes / shape.instances
        drawing = candidates + 40 * shape.instances + self._points(wildcards)
        return _megabytes(held_bytes(shape) + drawing, attempt)

    def landmark_time(self, wildcards: Wildcards, attempt: int) -> int:
        shape, job = self._shape(wildcards.dataset), self._plan.sketch(wildcards)
        share = min(32 * job.spec.landmarks / shape.instances, 1)
        return _minutes(len(job.folds) * share * shape.pass_seconds(job.spec.landmarks), attempt)

    def sketch_threads(self, wildcards: Wildcards, cores: int | None) -> int:
        """On one machine, the batches share its `cores`. A cluster runs them side by side."""
        return min(max((cores or 1) // int(wildcards.batches), 1), _MOST_THREADS)

    def sketch_memory(self, wildcards: Wildcards, attempt: int) -> int:
        shape, job = self._shape(wildcards.dataset), self._plan.sketch(wildcards)
        sketches = 8 * len(job.folds) * job.spec.landmarks * shape.bags / int(wildcards.batches)
        own = TORCH_BYTES / 2 + 4 * self._points(wildcards) + sketches
        return _megabytes(held_bytes(shape) + own, attempt)

    def sketch_time(self, wildcards: Wildcards, attempt: int) -> int:
        """The node may lack the instructions for int8, and the features may need scaling."""
        shape, job = self._shape(wildcards.dataset), self._plan.sketch(wildcards)
        seconds = self._landmark_sets(wildcards) * shape.pass_seconds(job.spec.landmarks)
        seconds += _PER_BYTE_IN_PLACE * shape.bytes
        return _minutes(seconds / int(wildcards.batches), attempt)

    def sketch_gpus(self, wildcards: Wildcards) -> int:
        return self._gpus(not self._shape(wildcards.dataset).is_sparse)

    def _landmark_sets(self, wildcards: Wildcards) -> int:
        """The sets of landmarks in a pass. Folds that share theirs need under two a repeat."""
        shape, job = self._shape(wildcards.dataset), self._plan.sketch(wildcards)
        return 2 * len({repeat for repeat, _ in job.folds}) if shape.are_alike else len(job.folds)

    def _points(self, wildcards: Wildcards) -> float:
        """The bytes of all folds' landmarks, which are dense even if the bags are not."""
        shape, job = self._shape(wildcards.dataset), self._plan.sketch(wildcards)
        count = self._landmark_sets(wildcards) * job.spec.landmarks
        return 4 * count * (shape.features or shape.values / shape.instances)

    def property_memory(self, wildcards: Wildcards, attempt: int) -> int:
        shape = self._shape(wildcards.dataset)
        return _megabytes(fold_bytes(Cost(matrices=4), shape, shape.bags), attempt)

    def property_time(self, wildcards: Wildcards, attempt: int) -> int:
        """Each measure's matrix is decomposed, and its triangle inequalities are counted."""
        n_measures = len(self._plan.properties[wildcards.dataset].matrices)
        triples = self._shape(wildcards.dataset).bags ** 3
        return _minutes(4 * PER_PRODUCT * n_measures * triples, attempt)

    def fit_memory(self, wildcards: Wildcards, attempt: int) -> int:
        cells = self._plan.job(wildcards).cells
        return _megabytes(max(self._fold(cell, wildcards.dataset)[1] for cell in cells), attempt)

    def fit_time(self, wildcards: Wildcards, attempt: int) -> int:
        """A job that runs out of time loses one fold: the next attempt keeps the others."""
        job = self._plan.job(wildcards)
        seconds = [self._fold(cell, job.dataset)[0] for cell in job.cells]
        return self._time_of_folds([seconds[index] for index, *_ in job.folds], attempt)

    def fit_gpus(self, wildcards: Wildcards) -> int:
        return self._gpus_of(self._plan.job(wildcards))

    def fit_priority(self, wildcards: Wildcards) -> int:
        """From 0 to 9, so that the longest fits start first, but after any distances."""
        job = self._plan.job(wildcards)
        seconds = sum(self._fold(cell, job.dataset)[0] for cell in job.cells) / len(job.cells)
        return min(int(math.log(1 + 10 * seconds * len(job.folds), 3)), 9)

    def examination_gpus(self, wildcards: Wildcards) -> int:
        return max(map(self._gpus_of, self._compared()))

    def examination_memory(self, wildcards: Wildcards, attempt: int) -> int:
        """Explaining a bag holds it in float64, and a row for each of its instances."""
        shape = self._shape(wildcards.dataset)
        explaining = 4 * shape.bag_bytes + 5 * 8 * shape.largest_bag * shape.bags
        return _megabytes(max(size for _, size in self._compared_folds()) + explaining, attempt)

    def examination_time(self, wildcards: Wildcards, attempt: int) -> int:
        """Probabilities take five more fits a fold, and a job has half the folds."""
        count = 3 * self._plan.datasets[wildcards.dataset].folds
        return self._time_of_folds(count * [max(self._compared_folds())[0]], attempt)

    def _compared(self) -> list[FitJob]:
        """The jobs of the comparison. Any of their methods may be the best, and be examined."""
        return [job for job in self._plan.jobs.values() if job.experiment == SUMMARY.follows]

    def _compared_folds(self) -> list[tuple[float, float]]:
        return [self._fold(cell, job.dataset) for job in self._compared() for cell in job.cells]

    def report_memory(self, report: str, attempt: int) -> int:
        """Drawing takes half a gigabyte, beside the datasets that some reports load."""
        loads_data = any({"bags", "evidence"} & {*view.needs} for view in self._plan.views(report))
        shapes = map(self._shape, self._plan.settings[report]["datasets"] if loads_data else ())
        loaded = (held_bytes(s) - (0 if s.is_mapped else s.bytes) for s in shapes)
        return _megabytes(5e8 + sum(loaded), attempt)

    def _fold(self, cell: Cell, dataset: str) -> tuple[float, float]:
        """The seconds and bytes of one fold: as its method declares, or else `_UNDECLARED`."""
        shape, entry = self._shape(dataset), self._methods.get(cell.method)
        cost = replace(_UNDECLARED, tables=0, streams=True) if cell.is_approximate else _UNDECLARED
        seconds = total_cost(cost, shape.terms(shape.bags), TIME_TERMS)
        if cell.measure or not (entry and has_known_cost(entry)):
            return seconds, fold_bytes(cost, shape, shape.bags)
        fold = demand(entry, shape, self._plan.datasets[dataset].task or CLASSIFICATION.name)
        if fold.is_known:  # An erratic method's memory is known, although its time is not.
            seconds = fold.seconds if cell.sketches else fold.seconds_alone
        read = sum(stored.bytes for stored in fold.stored.values())
        return seconds, fold.memory - PROCESS_BYTES + read

    def _time_of_folds(self, seconds: Sequence[float], attempt: int) -> int:
        limit = self._plan.config["time_limit"] / _TIME_MARGIN
        # One fold may use its whole limit, and must be stopped by us and not by the scheduler.
        return _minutes(sum(min(fold, limit) for fold in seconds) + limit, attempt)

    def _gpus(self, is_useful: bool) -> int:
        return int(is_useful and self._plan.config["device"] != "cpu")

    def _gpus_of(self, job: FitJob) -> int:
        """A network uses the device, and so does a method whose distances no other job stores."""
        is_useful = False
        for cell in (cell for cell in job.cells if cell.estimator):
            if entry := self._methods.get(cell.method):
                is_useful |= described_method(entry).on_device
            for node in nodes(cell.estimator):
                if str(node.get("params", {}).get("device")).startswith("cuda"):
                    return 1
            for method, node in declared_learners(cell.estimator or {}):
                params = node.get("params", {})
                measures = [params.get("measure", wanted.measure) for wanted in method.matrices]
                searches = any(_is_searched(m, params.get("metric", "euclidean")) for m in measures)
                is_useful |= method.on_device or (searches and not cell.uses_store)
        return self._gpus(is_useful)

    def _shape(self, name: str) -> Shape:
        """A dataset's shape. Until it is read, a benchmark counts as dense, in float64."""
        with suppress(FileNotFoundError, DecodeError):
            return read_typed(self._shape_of(name), Shape)
        if not (info := self._plan.datasets[name].info):
            return self._guess(name)
        values = info.n_instances * info.n_features
        return Shape(info.n_bags, info.n_instances, values, 8, False, values > MAPPED_ABOVE)


def _is_searched(measure: Any, metric: Any) -> bool:
    """Whether these distances come from a search for nearest instances, which a GPU can do."""
    return measure in (*TABLE_MEASURES, "nearest") and metric in LANDMARK_METRICS


def _megabytes(n_bytes: float, attempt: int) -> int:
    return math.ceil((_BASE_MB + _MEMORY_MARGIN * n_bytes / 1e6) * 2 ** (attempt - 1))


def _minutes(seconds: float, attempt: int) -> int:
    return math.ceil((_BASE_MINUTES + _TIME_MARGIN * seconds / 60) * 2 ** (attempt - 1))
