"""Fitting a comparison to the data's size: its shortcuts, its methods and the room it needs."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from bagspace.distances.landmarks import check_approximable
from bagspace.experiments import described_method
from bagspace.io.errors import counted
from bagspace.launch.methods import Entry, extended, is_ours
from bagspace.launch.targets import Tell
from bagspace.study.costs import Demand, Forecast, demand
from bagspace.study.sizes import Shape
from bagspace.utils.machine import memory_limit, require_disk, require_memory
from bagspace.utils.messages import option


def in_words(seconds: float) -> str:
    """Return a time in words, rounded so that it seems no more exact than a forecast is."""
    if seconds < 55:
        return f"about {5 if seconds < 7.5 else 10 * round(seconds / 10)} seconds"
    unit, length = ("minute", 60) if seconds < 5400 else ("hour", 3600)
    count = round(seconds / length)
    return f"about {counted(count if count < 10 else 5 * round(count / 5), unit)}"


def in_bytes(size: float) -> str:
    unit, scale = ("GB", 1e9) if size >= 1e9 else ("MB", 1e6)
    return f"{float(f'{max(size / scale, 1):.2g}'):g} {unit}"


LANDMARKS, PROTOTYPES, QUANTILE_SAMPLE = 1024, 500, 500
# Exact distances stay while a pass takes at most so many CPU seconds, and the bags are so few.
_PASS_SECONDS, _MOST_BAGS = 10, 3000
# Landmarks lose accuracy on smaller bags than these, and save little.
_LARGE_BAG = 100
# Quantiles stay exact while sorting all the values takes no more than a few seconds.
_MOST_SORTED = 5e8
# A default method is left out if one fold would take more than these seconds or bytes.
_FOLD_SECONDS, _FOLD_MEMORY, _FOLD_DISK = 30, 2e9, 4e8
_WAY_OUT = "Choose other methods, give them prototypes or landmarks, or sample with "
_WAY_OUT += option("max_instances")


def shortcuts(shape: Shape) -> dict[str, int]:
    """The parameters that make data of this shape affordable. Small data needs none."""
    is_slow = shape.pass_seconds() > _PASS_SECONDS
    has_large_bags = shape.instances >= _LARGE_BAG * shape.bags
    found = {"landmarks": LANDMARKS} if is_slow and has_large_bags else {}
    if shape.bags > (2 * PROTOTYPES if is_slow and not found else _MOST_BAGS):
        found["prototypes"] = PROTOTYPES
    is_worth_sampling = shape.instances >= 2 * QUANTILE_SAMPLE * shape.bags and not shape.is_sparse
    if shape.values > _MOST_SORTED and is_worth_sampling:
        found["quantile_sample"] = QUANTILE_SAMPLE
    return found


def with_shortcuts(entries: Sequence[Entry], shape: Shape, tell: Tell) -> list[Entry]:
    """Give the shortcuts to the built-in methods that can take them and were told nothing else."""
    offered = shortcuts(shape)
    taken = {entry["name"]: _takes(entry, offered) for entry in entries}
    for name, count in offered.items():
        if takers := ", ".join(method for method, params in taken.items() if name in params):
            reason = _REASONS[name](shape, takers, count)
            tell("note", f"{reason} To overrule that, give " + option("exact"))
    return [_given(entry, taken[entry["name"]]) for entry in entries]


def _why_landmarks(shape: Shape, takers: str, count: int) -> str:
    return (
        f"The bags are large, with {shape.instances:,} instances in all, so {takers} will "
        f"approximate the distances with {count:,} landmarks."
    )


def _why_prototypes(shape: Shape, takers: str, count: int) -> str:
    return f"There are {shape.bags:,} bags, so {takers} will take {count:,} of them as prototypes."


def _why_sample(shape: Shape, takers: str, count: int) -> str:
    return (
        f"The bags hold {shape.values:,} values, so {takers} will approximate each bag's "
        f"quantiles from {count:,} of its instances."
    )


_REASONS = {
    "landmarks": _why_landmarks,
    "prototypes": _why_prototypes,
    "quantile_sample": _why_sample,
}


def _takes(entry: Entry, offered: Mapping[str, int]) -> dict[str, int]:
    params, method = entry.get("params", {}), described_method(entry)
    if not is_ours(entry) or _REASONS.keys() & {*params, *entry.get("grid", ())}:
        return {}
    able = {"landmarks": method.takes_landmarks, "prototypes": method.takes_prototypes}
    able["quantile_sample"] = method.takes_quantile_sample
    try:
        check_approximable(params.get("measure", "meanmin"), params.get("metric", "euclidean"))
    except ValueError:
        able["landmarks"] = False
    return {name: count for name, count in offered.items() if able[name]}


def _given(entry: Entry, params: Mapping[str, Any]) -> Entry:
    if not params:
        return entry
    suffix = f" ({params['prototypes']} prototypes)" if "prototypes" in params else ""
    return extended(entry, params, suffix)


def affordable(
    entries: Sequence[Entry], shape: Shape, task: str, scaling: str, tell: Tell
) -> list[Entry]:
    """The default methods, less those that are too expensive and have no shortcut."""
    expensive = [
        entry["name"]
        for entry in entries
        if not (described_method(entry).takes_landmarks or described_method(entry).baseline)
        and _is_expensive(demand(entry, shape, task, scaling))
    ]
    if expensive:
        names = ", ".join(expensive)
        left_out = f"These methods are left out as too costly at this size: {names}. "
        left_out += "To include them, give "
        tell("note", left_out + option("methods"))
    return [entry for entry in entries if entry["name"] not in expensive]


def _is_expensive(fold: Demand) -> bool:
    disk = sum(stored.bytes for stored in fold.stored.values())
    return fold.seconds_alone > _FOLD_SECONDS or fold.memory > _FOLD_MEMORY or disk > _FOLD_DISK


def require_fitting_memory(demands: Sequence[Demand], shape: Shape) -> None:
    """Refuse a method that cannot fit in memory."""
    for one in (one for one in demands if one.is_known):
        what = f"{one.name} on {counted(shape.bags, 'bag')} of {shape.instances:,} instances"
        require_memory(one.memory, what, _WAY_OUT)


def require_room(expected: Forecast, out: Path, cache: Path) -> None:
    """Refuse what cannot fit on the disk. What an earlier run left there may serve again."""
    cached = expected.cache - _size(cache / "distances")
    require_disk(cache, cached, "The cache of distances", "Set BAGSPACE_CACHE. " + _WAY_OUT)
    is_shared = _device(cache) == _device(out)
    needed = expected.results - _size(out / "work") + (max(cached, 0) if is_shared else 0)
    require_disk(out, needed, "The comparison", "Choose a folder with more room.")


def fitting_cores(cores: int, demands: Sequence[Demand], tell: Tell) -> int:
    """As many jobs at once as fit in memory together."""
    fitting = max(1, int(memory_limit() // max(one.memory for one in demands)))
    if fitting < cores:
        tell("note", f"There is memory for {counted(fitting, 'job')} at a time, and not {cores}.")
    return min(cores, fitting)


def _size(folder: Path) -> int:
    return sum(file.stat().st_size for file in folder.rglob("*.np[yz]"))


def _device(folder: Path) -> int:
    place = folder.absolute()
    return next(path for path in (place, *place.parents) if path.exists()).stat().st_dev
