"""The cost model: the time, memory and disk that work takes, from the shape of the data.

`demand` estimates one fold from what its method declares, and `forecast` adds those estimates up
for a whole comparison. `resources.py` turns them into requests to a cluster.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from importlib.util import find_spec
from typing import Any

from bagspace.distances.catalog import CATALOG, LANDMARK_METRICS, TABLE_MEASURES
from bagspace.experiments import described_method
from bagspace.learners.catalog import Cost, Method
from bagspace.study.jobs import is_optional_table_built, is_table_storable
from bagspace.study.sizes import MAPPED_ABOVE, Shape

# Seconds to store one value.
PER_STORED = 1.5e-8
# What PyTorch's int8 product leaves of the time of a pass over wide features.
_SCREENED, _WIDE = 0.15, 128
# The memory of Python with our libraries, and what PyTorch adds to it.
PROCESS_BYTES, TORCH_BYTES = 3.5e8, 2.5e8
# The bytes of an instance's id, coordinates and indices, and the same if it stays in its file.
_BYTES_PER_INSTANCE, _BYTES_IN_PLACE = 100, 30
# A fit holds its landmarks so many times over, and they are dense even if the bags are not.
_LANDMARK_COPIES = 6
# The seconds to start a run and draw its report, and those to start a job.
_START_UP, _PER_JOB = 2.5, 0.15
# The seconds to store a byte of the bags, and those that each job takes to hash it.
_PER_BYTE, _PER_BYTE_AND_JOB = 5e-9, 1e-9
# Bytes on disk: of a report, of one prediction, and of an instance that stays in its own file.
_REPORT_BYTES, _BYTES_PER_PREDICTION, _STORED_BYTES_IN_PLACE = 3e6, 150, 25
# The parameters that leave a method's cost as it is declared.
_HARMLESS = {"landmarks", "prototypes", "C", "direction", "class_weight", "random_state", "n_jobs"}
_HARMLESS |= {"quantile_sample"}
# The figures of a `Cost` that add up to seconds, and those that add up to bytes.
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
    """The cost of distances that are stored once, and then read by several methods.

    It has their CPU seconds and their bytes, and says whether each fold needs its own. If it
    `is_shared`, all the folds of a repeat get theirs in about the time that one takes.
    """

    seconds: float
    bytes: float
    per_fold: bool
    is_shared: bool = False


@dataclass(frozen=True)
class Demand:
    """What one fold of one method takes: CPU seconds, the bytes of its process, stored distances.

    Methods that read the same distances have the same key for them in `stored`.
    """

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
    if cost.summarises and shape.is_mapped:
        terms["per_value"] = shape.bags * shape.values / shape.instances
    seconds = total_cost(cost, terms, TIME_TERMS[:-1]) * shape.outputs**0.75
    if landmarks:
        stored = {f"{landmarks}": _landmark_pass(shape, landmarks)}
    else:
        seconds += max(cost.passes, bool(method.matrices and not stored)) * terms["passes"]
    memory = PROCESS_BYTES + fold_bytes(cost, shape, prototypes)
    memory += _LANDMARK_COPIES * 4 * (landmarks or 0) * shape.features
    memory += TORCH_BYTES * method.on_device
    seconds = min(seconds, cost.most_seconds or seconds)
    is_known = has_known_cost(entry) and not cost.is_erratic
    return Demand(entry["name"], seconds, memory, stored, is_known)


def _landmark_pass(shape: Shape, count: int) -> Stored:
    width = shape.values / shape.instances
    is_screened = width >= _WIDE and not shape.is_sparse and find_spec("torch")
    seconds = shape.pass_seconds(count) * (_SCREENED if is_screened else 1)
    points = 4 * count * shape.features * (0.25 if shape.are_alike else 1)
    return Stored(seconds, 8 * shape.bags * count + points, True, shape.are_alike)


def held_bytes(shape: Shape) -> float:
    """The memory that a loaded dataset takes, with the few bags that are being worked on."""
    if not shape.is_mapped:
        return _BYTES_PER_INSTANCE * shape.instances + 2 * shape.bytes
    each = _BYTES_IN_PLACE if shape.is_in_place else _BYTES_PER_INSTANCE
    return each * shape.instances + 4 * shape.bag_bytes


def fold_bytes(cost: Cost, shape: Shape, prototypes: int) -> float:
    """The memory that a fold takes beside that of Python and its libraries."""
    terms = shape.terms(prototypes)
    if cost.streams and shape.is_mapped:
        terms["copies"] = 8 * MAPPED_ABOVE
    return held_bytes(shape) + total_cost(cost, terms, MEMORY_TERMS)


def total_cost(cost: Cost, terms: Mapping[str, float], names: Sequence[str]) -> float:
    """The sum of the named figures of a cost, each times its term from `Shape.terms`."""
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
        if measure.name != "nearest" or is_table_storable(shape.bags, shape.instances):
            seconds = measure.cost * shape.pass_seconds() + PER_STORED * rows * shape.bags
            found[f"{measure.name} {per_fold}"] = Stored(seconds, 8 * rows * shape.bags, per_fold)
    return found


def has_known_cost(entry: Mapping[str, Any]) -> bool:
    """Whether a method's cost is declared. That of a user's code, or of a grid, is not."""
    if "cost" in entry or "predictions" in entry:
        return True
    params = entry.get("params", {})
    usual = {"measure": TABLE_MEASURES, "metric": LANDMARK_METRICS}
    is_plain = all(name in _HARMLESS or v in usual.get(name, ()) for name, v in params.items())
    return is_plain and not {"class", "grid"} & set(entry)


@dataclass(frozen=True)
class Forecast:
    """Seconds on the clock, and the bytes of the largest process, of the cache and of the results.

    They are lower bounds if the cost of some methods is `unknown`.
    """

    seconds: float
    memory: float
    cache: float
    results: float
    unknown: Sequence[str]


def forecast(
    demands: Sequence[Demand],
    shape: Shape,
    folds: int,
    cores: int,
    *,
    repeats: int = 1,
    permutations: int = 0,
    refit: bool = False,
) -> Forecast:
    """Forecast a comparison. The best method is not yet known, so `refit` counts the slowest."""
    passes = {name: stored for one in demands for name, stored in one.stored.items()}.values()
    counts = [(folds * repeats if stored.per_fold else 1, stored) for stored in passes]
    # Of bags that stay in their files, a study stores only summaries and coordinates.
    kept = _STORED_BYTES_IN_PLACE * shape.instances if shape.is_in_place else shape.bytes
    fits, per_job = folds * (repeats + permutations), _PER_JOB + _PER_BYTE_AND_JOB * kept
    jobs = [per_job + fits * one.seconds for one in demands]
    # The folds of a repeat that share a pass have a few more landmarks together than each has.
    shared = sum(
        per_job + count * stored.seconds / (max(folds - 1, 1) if stored.is_shared else 1)
        for count, stored in counts
    )
    again = refit * 1.5 * folds * max(one.seconds for one in demands)
    longest = max(jobs) / (repeats + permutations)
    busy = (shared + again) / cores + max(sum(jobs) / cores, longest)
    predictions = _BYTES_PER_PREDICTION * shape.bags * len(demands) * fits / folds
    return Forecast(
        seconds=_START_UP + _PER_BYTE * kept + busy,
        memory=max(one.memory for one in demands),
        cache=sum(count * stored.bytes for count, stored in counts),
        results=_REPORT_BYTES + kept * (1 if shape.is_mapped else 2) + predictions,
        unknown=[one.name for one in demands if not one.is_known],
    )
