"""The time, memory and disk that work will take, from the data's shape and what methods declare."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

from bagspace.bags import Bags
from bagspace.bags.rows import SMALL, is_large
from bagspace.distances.catalog import CATALOG, LANDMARK_METRICS, TABLE_MEASURES
from bagspace.experiments import described_method
from bagspace.io.errors import counted
from bagspace.learners.catalog import Cost, Method
from bagspace.study.jobs import LARGEST_TABLE_BYTES, is_optional_table_built

# Seconds: to start and to report; for a job; for each byte of the bags, to store and to hash it.
_START_UP, _PER_JOB, _PER_BYTE, _PER_BYTE_AND_JOB = 25.0, 1.5, 1.5e-8, 1.5e-9
# Seconds for a pair of instances and for each of its features, and for a stored value.
_PER_PAIR, _PER_PRODUCT, _PER_STORED = 1.2e-9, 3e-11, 1.5e-8
# A sparse product gets no help from BLAS.
_SPARSE_PENALTY = 10
_PROCESS_BYTES, _REPORT_BYTES, _BYTES_PER_INSTANCE, _BYTES_PER_PREDICTION = 3.5e8, 3e6, 100, 150
# The parameters that leave a method's cost as it is declared.
_HARMLESS = {"landmarks", "prototypes", "C", "direction", "class_weight", "random_state", "n_jobs"}


@dataclass(frozen=True)
class Shape:
    """Of sparse bags, `values` are those that are stored."""

    bags: int
    instances: int
    values: int
    value_bytes: int
    is_sparse: bool
    is_mapped: bool
    outputs: int = 1

    @classmethod
    def of(cls, bags: Bags, outputs: int = 1) -> Self:
        matrix, is_sparse = bags.matrix, bags.is_sparse
        size = matrix.dtype.itemsize + 4 * is_sparse
        is_mapped = is_large(matrix.shape) and not is_sparse
        return cls(len(bags), bags.n_instances, matrix.size, size, is_sparse, is_mapped, outputs)

    @property
    def bytes(self) -> int:
        return self.values * self.value_bytes

    def pass_seconds(self, others: float | None = None) -> float:
        """To set every instance against so many others, or against half of them all."""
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
        """With the passes that it reads, where no other method shares them."""
        return self.seconds + sum(stored.seconds for stored in self.stored.values())


def demand(entry: Mapping[str, Any], shape: Shape, task: str, scaling: str = "none") -> Demand:
    """`entry` is one of a config's `methods`."""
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
    if cost.streams and shape.is_mapped:
        terms["copies"] = 8 * SMALL
    held = _BYTES_PER_INSTANCE * shape.instances + (0 if shape.is_mapped else 2 * shape.bytes)
    memory = _PROCESS_BYTES + held + _total(cost, terms, MEMORY_TERMS)
    seconds = min(seconds, cost.most_seconds or seconds)
    return Demand(
        entry["name"], seconds, memory, stored, _is_known(entry, params) and not cost.is_erratic
    )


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


@dataclass(frozen=True)
class Estimate:
    """Seconds on the clock, and the bytes of the largest process, of the cache and of the results.

    They are lower bounds if the cost of some methods is `unknown`.
    """

    seconds: float
    memory: float
    cache: float
    results: float
    unknown: Sequence[str]


def estimate(
    demands: Sequence[Demand],
    shape: Shape,
    folds: int,
    cores: int,
    *,
    repeats: int = 1,
    permutations: int = 0,
    refit: bool = False,
) -> Estimate:
    """Of a comparison. Which method is refitted only the scores tell, so take the dearest."""
    passes = {name: stored for one in demands for name, stored in one.stored.items()}.values()
    counts = [(folds * repeats if stored.per_fold else 1, stored) for stored in passes]
    fits, per_job = folds * (repeats + permutations), _PER_JOB + _PER_BYTE_AND_JOB * shape.bytes
    jobs = [per_job + fits * one.seconds for one in demands]
    shared = sum(per_job + count * stored.seconds for count, stored in counts)
    again = refit * 1.5 * folds * max(one.seconds for one in demands)
    longest = max(jobs) / (repeats + permutations)
    busy = (shared + again) / cores + max(sum(jobs) / cores, longest)
    predictions = _BYTES_PER_PREDICTION * shape.bags * len(demands) * fits / folds
    return Estimate(
        seconds=_START_UP + _PER_BYTE * shape.bytes + busy,
        memory=max(one.memory for one in demands),
        cache=sum(count * stored.bytes for count, stored in counts),
        results=_REPORT_BYTES + shape.bytes * (1 if shape.is_mapped else 2) + predictions,
        unknown=[one.name for one in demands if not one.is_known],
    )


def in_words(seconds: float) -> str:
    """No more exact than the estimate is."""
    if seconds < 40:
        return "under a minute"
    unit, length = ("minute", 60) if seconds < 5400 else ("hour", 3600)
    count = round(seconds / length)
    return f"about {counted(count if count < 10 else 5 * round(count / 5), unit)}"


def in_bytes(size: float) -> str:
    unit, scale = ("GB", 1e9) if size >= 1e9 else ("MB", 1e6)
    return f"{float(f'{max(size / scale, 1):.2g}'):g} {unit}"
