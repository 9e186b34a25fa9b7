"""Forecasting the time, memory and disk of a whole comparison, from the demands of its folds."""

from collections.abc import Sequence
from dataclasses import dataclass

from bagspace.io.errors import counted
from bagspace.study.resources import MEMORY_TERMS, TIME_TERMS, Demand, Shape, demand  # noqa: F401

# Seconds: to start and to report; for a job; for each byte of the bags, to store and to hash it.
_START_UP, _PER_JOB, _PER_BYTE, _PER_BYTE_AND_JOB = 25.0, 1.5, 1.5e-8, 1.5e-9
_REPORT_BYTES, _BYTES_PER_PREDICTION = 3e6, 150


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


def estimate(
    demands: Sequence[Demand],
    shape: Shape,
    folds: int,
    cores: int,
    *,
    repeats: int = 1,
    permutations: int = 0,
    refit: bool = False,
) -> Forecast:
    """Forecast a comparison. Any method may be the best, so the most expensive is the refitted."""
    passes = {name: stored for one in demands for name, stored in one.stored.items()}.values()
    counts = [(folds * repeats if stored.per_fold else 1, stored) for stored in passes]
    fits, per_job = folds * (repeats + permutations), _PER_JOB + _PER_BYTE_AND_JOB * shape.bytes
    jobs = [per_job + fits * one.seconds for one in demands]
    shared = sum(per_job + count * stored.seconds for count, stored in counts)
    again = refit * 1.5 * folds * max(one.seconds for one in demands)
    longest = max(jobs) / (repeats + permutations)
    busy = (shared + again) / cores + max(sum(jobs) / cores, longest)
    predictions = _BYTES_PER_PREDICTION * shape.bags * len(demands) * fits / folds
    return Forecast(
        seconds=_START_UP + _PER_BYTE * shape.bytes + busy,
        memory=max(one.memory for one in demands),
        cache=sum(count * stored.bytes for count, stored in counts),
        results=_REPORT_BYTES + shape.bytes * (1 if shape.is_mapped else 2) + predictions,
        unknown=[one.name for one in demands if not one.is_known],
    )


def in_words(seconds: float) -> str:
    """Return a time in words, rounded so that it seems no more exact than a forecast is."""
    if seconds < 40:
        return "under a minute"
    unit, length = ("minute", 60) if seconds < 5400 else ("hour", 3600)
    count = round(seconds / length)
    return f"about {counted(count if count < 10 else 5 * round(count / 5), unit)}"


def in_bytes(size: float) -> str:
    unit, scale = ("GB", 1e9) if size >= 1e9 else ("MB", 1e6)
    return f"{float(f'{max(size / scale, 1):.2g}'):g} {unit}"
