"""The cost model: the time and memory that work takes, from the shape of the data.

`demand` estimates one fold from what its method declares. `compare` and `fit` add those estimates
up to choose methods and to forecast a run. `Needs` adds a margin, to reserve a cluster's nodes.
"""

import json
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from bagspace.distances.catalog import CATALOG, LANDMARK_METRICS, TABLE_MEASURES
from bagspace.evaluation.records import Cell
from bagspace.experiments import described_method
from bagspace.learners.catalog import Cost, Method
from bagspace.study.jobs import LARGEST_TABLE_BYTES, is_optional_table_built
from bagspace.study.plan import Plan, Wildcards
from bagspace.tasks.catalog import CLASSIFICATION

if TYPE_CHECKING:
    from bagspace.bags import Bags

# Dense bags of more values stay in their file. This is `bags.rows.SMALL`, whose module loads NumPy.
MAPPED_ABOVE = 2**24
# Seconds for a pair of instances and for each of its features, and for a stored value.
_PER_PAIR, _PER_PRODUCT, _PER_STORED = 1.2e-9, 3e-11, 1.5e-8
# A sparse product gets no help from BLAS.
_SPARSE_PENALTY = 10
_PROCESS_BYTES, _BYTES_PER_INSTANCE = 3.5e8, 100
# The parameters that leave a method's cost as it is declared.
_HARMLESS = {"landmarks", "prototypes", "C", "direction", "class_weight", "random_state", "n_jobs"}

# A cluster's job gets this much for Snakemake and Python, with room to spare.
_BASE_MB, _BASE_MINUTES = 1000, 10
# The margins on an estimate. Asking for too much time only costs a place in the queue.
_MEMORY_MARGIN, _TIME_MARGIN = 2, 20
# The cost that a cluster's job assumes of a method that declares none, or has a grid.
_UNDECLARED = Cost(per_triple=1.5e-10, passes=2, copies=3, tables=2, matrices=5)
_ANY_CELL = Cell(method="")
_UNDECLARED_MEASURE = max(measure.cost for measure in CATALOG.values())
# Threads are worth reserving from about here; under it, starting the job takes most of its time.
_MANY_INSTANCES, _MOST_THREADS = 20_000, 8


@dataclass(frozen=True)
class Shape:
    """The size of a dataset. For sparse bags, `values` counts only those that are stored."""

    bags: int
    instances: int
    values: int
    value_bytes: int
    is_sparse: bool
    is_mapped: bool
    outputs: int = 1

    @classmethod
    def of(cls, bags: "Bags", outputs: int = 1) -> Self:
        matrix, is_sparse = bags.matrix, bags.is_sparse
        size = matrix.dtype.itemsize + 4 * is_sparse
        is_mapped = math.prod(matrix.shape) > MAPPED_ABOVE and not is_sparse
        return cls(len(bags), bags.n_instances, matrix.size, size, is_sparse, is_mapped, outputs)

    @property
    def bytes(self) -> int:
        return self.values * self.value_bytes

    def pass_seconds(self, others: float | None = None) -> float:
        """The time to compare every instance with so many `others`, by default with half of all."""
        width = self.values / self.instances * (_SPARSE_PENALTY if self.is_sparse else 1)
        pairs = self.instances * (self.instances / 2 if others is None else others)
        return pairs * (_PER_PAIR + _PER_PRODUCT * width)

    def terms(self, prototypes: int) -> dict[str, float]:
        """What each of a `Cost`'s figures is multiplied by."""
        entries = self.instances * prototypes
        others = None if prototypes == self.bags else entries / self.bags
        return {
            "per_fit": 1,
            "per_bag": self.bags,
            "per_instance": self.instances,
            "per_value": self.values,
            "per_entry": entries,
            "per_triple": self.bags * prototypes**2,
            "passes": self.pass_seconds(others),
            "copies": 8 * self.values,
            "tables": 8 * entries,
            "matrices": 8 * self.bags * prototypes,
        }


TIME_TERMS = (
    "per_fit",
    "per_bag",
    "per_instance",
    "per_value",
    "per_entry",
    "per_triple",
    "passes",
)
MEMORY_TERMS = ("copies", "tables", "matrices")


@dataclass(frozen=True)
class Stored:
    """A pass that methods share: its CPU seconds, its bytes, and whether each fold has its own."""

    seconds: float
    bytes: float
    per_fold: bool


@dataclass(frozen=True)
class Demand:
    """One fold of one method: CPU seconds, the bytes of its process, and what it reads by name."""

    name: str
    seconds: float
    memory: float
    stored: Mapping[str, Stored]
    is_known: bool

    @property
    def seconds_alone(self) -> float:
        """Its time with the passes that it reads, as when no other method shares them."""
        return self.seconds + sum(stored.seconds for stored in self.stored.values())


def demand(entry: Mapping[str, Any], shape: Shape, task: str, scaling: str = "none") -> Demand:
    """Estimate one fold of a method. `entry` is one of a config's `methods`."""
    method, params = described_method(entry).for_task(task), entry.get("params", {})
    landmarks = _count(params.get("landmarks")) if method.takes_landmarks else None
    cost = method.landmark_cost if landmarks and method.landmark_cost else method.cost
    prototypes = min(_count(params.get("prototypes")) or cost.prototypes or shape.bags, shape.bags)
    terms, stored = shape.terms(prototypes), _stored(method, params, shape, scaling)
    seconds = _total(cost, terms, TIME_TERMS[:-1]) * shape.outputs**0.75
    if landmarks:
        sketch_bytes = 8 * shape.bags * landmarks
        stored = {f"{landmarks}": Stored(shape.pass_seconds(landmarks), sketch_bytes, True)}
    else:
        seconds += max(cost.passes, bool(method.matrices and not stored)) * terms["passes"]
    memory = _PROCESS_BYTES + _fold_bytes(cost, shape, prototypes)
    seconds = min(seconds, cost.most_seconds or seconds)
    return Demand(
        entry["name"], seconds, memory, stored, _is_known(entry, params) and not cost.is_erratic
    )


def _fold_bytes(cost: Cost, shape: Shape, prototypes: int) -> float:
    """The memory that a fold takes beside that of Python and its libraries."""
    terms = shape.terms(prototypes)
    if cost.streams and shape.is_mapped:
        terms["copies"] = 8 * MAPPED_ABOVE
    held = _BYTES_PER_INSTANCE * shape.instances + (0 if shape.is_mapped else 2 * shape.bytes)
    return held + _total(cost, terms, MEMORY_TERMS)


def _total(cost: Cost, terms: Mapping[str, float], names: Sequence[str]) -> float:
    return float(sum(getattr(cost, name) * terms[name] for name in names))


def _count(value: Any) -> int | None:
    return value if type(value) is int and value > 0 else None


def _stored(
    method: Method, params: Mapping[str, Any], shape: Shape, scaling: str
) -> dict[str, Stored]:
    per_fold, found = scaling == "fold" and method.scale != "none", {}
    for wanted in method.matrices:
        is_small = is_optional_table_built(shape.bags, shape.instances, shape.values)
        if not wanted.applies_to(params) or (wanted.optional and not is_small):
            continue
        measure = CATALOG.get(str(params.get("measure", wanted.measure)), CATALOG[wanted.measure])
        rows = shape.instances if measure.name == "nearest" else 2 * shape.bags
        if (size := 8 * rows * shape.bags) <= LARGEST_TABLE_BYTES or measure.name != "nearest":
            seconds = measure.cost * shape.pass_seconds() + _PER_STORED * rows * shape.bags
            found[f"{measure.name} {per_fold}"] = Stored(seconds, size, per_fold)
    return found


def _is_known(entry: Mapping[str, Any], params: Mapping[str, Any]) -> bool:
    """Nothing tells what a user's code, a grid, or most other parameters will cost."""
    if "cost" in entry or "predictions" in entry:
        return True
    usual = {"measure": TABLE_MEASURES, "metric": LANDMARK_METRICS}
    is_plain = all(name in _HARMLESS or v in usual.get(name, ()) for name, v in params.items())
    return is_plain and not {"class", "grid"} & set(entry)


class Needs:
    """Functions for the rules' `threads` and `resources`. Each request doubles with each attempt.

    `summary_of` gives the path of a dataset's row of Table 1, which has its size.
    """

    def __init__(self, plan: Plan, summary_of: Callable[[str], str]) -> None:
        self._plan, self._summary_of = plan, summary_of
        self._methods = {entry["name"]: entry for entry in plan.config["methods"]}

    def threads(self, wildcards: Wildcards) -> int:
        info = self._plan.datasets[wildcards.dataset].info
        return 1 if info and info.n_instances < _MANY_INSTANCES else _MOST_THREADS

    def data_memory(self, wildcards: Wildcards, attempt: int) -> int:
        """For jobs that read or draw whole datasets. Parsing holds several copies."""
        return _megabytes(3 * self._shape(wildcards.dataset).bytes, attempt)

    def data_time(self, wildcards: Wildcards, attempt: int) -> int:
        return _minutes(_PER_STORED * self._shape(wildcards.dataset).bytes, attempt)

    def distance_memory(self, wildcards: Wildcards, attempt: int) -> int:
        return self._memory(Cost(copies=2, tables=0.5, matrices=1.5), wildcards, attempt)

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

    def sketch_memory(self, wildcards: Wildcards, attempt: int) -> int:
        shape, count = self._shape(wildcards.dataset), self._plan.sketch(wildcards).spec.landmarks
        per_landmark = 200 * shape.values / shape.instances + 8 * shape.bags
        return _megabytes(count * per_landmark + _BYTES_PER_INSTANCE * shape.instances, attempt)

    def sketch_time(self, wildcards: Wildcards, attempt: int) -> int:
        """Choosing the landmarks takes about as long as a pass against a thousand more."""
        count = self._plan.sketch(wildcards).spec.landmarks
        return _minutes(self._shape(wildcards.dataset).pass_seconds(count + 1000), attempt)

    def property_memory(self, wildcards: Wildcards, attempt: int) -> int:
        return self._memory(Cost(copies=0.5, matrices=4), wildcards, attempt)

    def property_time(self, wildcards: Wildcards, attempt: int) -> int:
        """Each measure's matrix is decomposed, and its triangle inequalities are counted."""
        n_measures = len(self._plan.properties[wildcards.dataset].matrices)
        triples = self._shape(wildcards.dataset).bags ** 3
        return _minutes(4 * _PER_PRODUCT * n_measures * triples, attempt)

    def fit_memory(self, wildcards: Wildcards, attempt: int) -> int:
        """The job that examines the best method has no `unit`, and may run any method."""
        cells = self._plan.job(wildcards).cells if wildcards.get("unit") else [_ANY_CELL]
        return _megabytes(max(self._fold(cell, wildcards.dataset)[1] for cell in cells), attempt)

    def fit_time(self, wildcards: Wildcards, attempt: int) -> int:
        """A job that runs out of time loses one fold: the next attempt keeps the others."""
        job = self._plan.job(wildcards)
        seconds = [self._fold(cell, job.dataset)[0] for cell in job.cells]
        return self._time_of_folds([seconds[index] for index, *_ in job.folds], attempt)

    def examination_time(self, wildcards: Wildcards, attempt: int) -> int:
        """Probabilities take five more fits a fold, and a job has half the folds."""
        count = 3 * self._plan.datasets[wildcards.dataset].folds
        return self._time_of_folds(count * [self._fold(_ANY_CELL, wildcards.dataset)[0]], attempt)

    def report_memory(self, report: str, attempt: int) -> int:
        """Drawing takes half a gigabyte, beside the datasets that some reports load."""
        loads_data = any({"bags", "evidence"} & {*view.needs} for view in self._plan.views(report))
        shapes = map(self._shape, self._plan.settings[report]["datasets"] if loads_data else ())
        loaded = sum(shape.bytes + _BYTES_PER_INSTANCE * shape.instances for shape in shapes)
        return _megabytes(5e8 + loaded, attempt)

    def _fold(self, cell: Cell, dataset: str) -> tuple[float, float]:
        """The seconds and bytes of one fold: as its method declares, or else `_UNDECLARED`."""
        shape, entry = self._shape(dataset), self._methods.get(cell.method)
        if entry and not cell.measure:
            task = self._plan.datasets[dataset].task or CLASSIFICATION.name
            if (fold := demand(entry, shape, task)).is_known:
                read = sum(stored.bytes for stored in fold.stored.values())
                return fold.seconds_alone, fold.memory - _PROCESS_BYTES + read
        cost = replace(_UNDECLARED, tables=0, streams=True) if cell.is_approximate else _UNDECLARED
        seconds = _total(cost, shape.terms(shape.bags), TIME_TERMS)
        return seconds, _fold_bytes(cost, shape, shape.bags)

    def _time_of_folds(self, seconds: Sequence[float], attempt: int) -> int:
        limit = self._plan.config["time_limit"] / _TIME_MARGIN
        # One fold may use its whole limit, and must be stopped by us and not by the scheduler.
        return _minutes(sum(min(fold, limit) for fold in seconds) + limit, attempt)

    def _memory(self, cost: Cost, wildcards: Wildcards, attempt: int) -> int:
        shape = self._shape(wildcards.dataset)
        return _megabytes(_total(cost, shape.terms(shape.bags), MEMORY_TERMS), attempt)

    def _shape(self, name: str) -> Shape:
        """The values count as dense, at eight bytes each."""
        dataset, summary = self._plan.datasets[name], Path(self._summary_of(name))
        if info := dataset.info:
            bags, instances, features = info.n_bags, info.n_instances, info.n_features
        elif summary.is_file():
            counts = json.loads(summary.read_bytes())
            instances, features = counts["instances"], counts["features"]
            bags = round(instances / counts["mean_bag_size"])
        else:
            # Until the data has been read, take every four bytes of its files for a value.
            paths = [Path(dataset.entry[key]) for key in ("path", "test") if key in dataset.entry]
            files = [file for path in paths for file in (path, *path.rglob("*")) if file.is_file()]
            bags, instances, features = 1, 1, sum(file.stat().st_size for file in files) // 4
        values = instances * features
        return Shape(bags, instances, values, 8, False, values > MAPPED_ABOVE)


def _megabytes(n_bytes: float, attempt: int) -> int:
    return math.ceil((_BASE_MB + _MEMORY_MARGIN * n_bytes / 1e6) * 2 ** (attempt - 1))


def _minutes(seconds: float, attempt: int) -> int:
    return math.ceil((_BASE_MINUTES + _TIME_MARGIN * seconds / 60) * 2 ** (attempt - 1))
