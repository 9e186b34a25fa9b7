"""Running each side of a row in a process of its own, for its time and its peak memory."""

import resource
import sys
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from dataclasses import dataclass
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, ClassVar, NamedTuple

import numpy as np

# Takes the thinning, loads its data and warms up, and returns the work to be timed.
Side = Callable[[int], Callable[[], Any]]

_MAX_REPEATS = 7
_SECONDS_OF_REPEATS = 6.0
_GB = 1e9
_work: Callable[[], Any]


class Outcome(NamedTuple):
    header: tuple[str, ...]
    cells: tuple[str, ...]
    is_sound: bool

    @property
    def is_measured(self) -> bool:
        """A row that was skipped is sound, but its cells are empty."""
        return self.is_sound and bool(self.cells[1])


@dataclass(frozen=True, kw_only=True)
class Case:
    """One row of a table. A subclass has the `table`'s name and `header`, and measures a row."""

    name: str
    work: str
    on_request: bool = False

    table: ClassVar[str]
    header: ClassVar[tuple[str, ...]]

    def run(self, thin: int) -> Outcome:
        try:
            cells, is_sound = self._measure(thin)
        except (ValueError, OSError, BrokenProcessPool) as error:
            cells, is_sound = (*[""] * (len(self.header) - 2), f"**failed**: {error}"), False
        return Outcome(self.header, (self.work, *cells), is_sound)

    def _measure(self, thin: int) -> tuple[tuple[str, ...], bool]:
        raise NotImplementedError


@dataclass(frozen=True, kw_only=True)
class Race(Case):
    """Ours against a peer. `tolerance` is None where the peer is a limit, with no result."""

    ours: Side
    peer: Side
    peer_name: str
    speedup: float
    tolerance: float | None = 1e-9
    wall_clock: bool = False

    table = "races"
    header = (
        "Work",
        "Peer",
        "Ours, s",
        "Peer, s",
        "Ours, MB",
        "Peer, MB",
        "Difference",
        "Result",
        "Target",
    )

    def _measure(self, thin: int) -> tuple[tuple[str, ...], bool]:
        with process() as first, process() as second:
            times: dict[ProcessPoolExecutor, list[float]] = {first: [], second: []}
            results: dict[ProcessPoolExecutor, tuple[int, Any]] = {}
            for pool, side in ((first, self.ours), (second, self.peer)):
                pool.submit(_prepare, side, thin).result()
            # In turns, so that both sides meet the same noise.
            for _ in range(_MAX_REPEATS):
                for pool, seconds in times.items():
                    if sum(seconds) < _SECONDS_OF_REPEATS:
                        elapsed, peak, result = pool.submit(_time, self.wall_clock).result()
                        seconds.append(elapsed)
                        results.setdefault(pool, (peak, result))
        (our_peak, found), (peer_peak, expected) = results.values()
        ours, peer = (min(seconds) for seconds in times.values())
        difference, is_equal = "", True
        if self.tolerance is not None:
            error = relative_difference(found, expected)
            is_equal = error <= self.tolerance
            difference = f"{error:.0e}" if error else "none"
        cells = (
            self.peer_name,
            *(f"{seconds:.3g}" for seconds in (ours, peer)),
            *(f"{peak / 1e6:.0f}" for peak in (our_peak, peer_peak)),
            difference if is_equal else f"**{difference}, not equal**",
            self._ratio(peer / ours),
            verdict(self._ratio(self.speedup), peer / ours >= self.speedup, thin),
        )
        return cells, is_equal

    def _ratio(self, speedup: float) -> str:
        if self.speedup < 1:
            return f"{1 / speedup:.3g} × its time"
        return f"{speedup:.3g} × faster"


class Finding(NamedTuple):
    """What a trial has to say, and whether that meets its target.

    One that runs commands gives their `usage`, in place of its own: seconds and peak bytes.
    """

    text: str = ""
    is_met: bool = True
    usage: tuple[float, int] | None = None


# The work of a trial, once its data are loaded.
Timed = Callable[[], Finding]


@dataclass(frozen=True, kw_only=True)
class Trial(Case):
    """Large work, done once. `trial(thin, folder)` returns the timed work and then a `Finding`."""

    trial: Callable[[int, Path], Timed]
    gigabytes: float | None = None
    target: str = "finishes"
    write_input: Callable[[int, Path], None] | None = None

    table = "trials"
    header = ("Work", "Seconds", "Peak MB", "Found", "Target")

    def _measure(self, thin: int) -> tuple[tuple[str, ...], bool]:
        with TemporaryDirectory() as folder, process() as pool:
            if self.write_input is not None:
                self.write_input(thin, Path(folder))
            pool.submit(_prepare, self.trial, thin, Path(folder)).result()
            seconds, peak, finding = pool.submit(_time, False).result()
        seconds, peak = finding.usage or (seconds, peak)
        is_met = finding.is_met and peak <= (self.gigabytes or np.inf) * _GB
        judged = verdict(self.target, is_met, thin)
        return (f"{seconds:.3g}", f"{peak / 1e6:.0f}", finding.text, judged), True


def relative_difference(found: Any, expected: Any) -> float:
    """The largest over all entries. Where zero is expected, anything else differs by 1."""
    sizes = np.maximum(np.abs(found), np.abs(expected))
    return float(np.max(np.abs(found - expected) / np.where(sizes == 0, 1, sizes)))


def verdict(target: str, is_met: bool, thin: int) -> str:
    return target if thin > 1 else f"{target}: {'met' if is_met else '**missed**'}"


def cpu_seconds(work: Callable[..., Any], *arguments: Any) -> float:
    """The processor time of one call."""
    start = time.process_time()
    work(*arguments)
    return time.process_time() - start


def process() -> ProcessPoolExecutor:
    """A new Python, which shares no memory and no imports with this one."""
    return ProcessPoolExecutor(1, mp_context=get_context("spawn"))


def _prepare(side: Callable[..., Callable[[], Any]], *arguments: Any) -> None:
    global _work
    _work = side(*arguments)


def _time(wall_clock: bool) -> tuple[float, int, Any]:
    clock = time.perf_counter if wall_clock else time.process_time
    start = clock()
    result = _work()
    return clock() - start, _peak_bytes(), result


def _peak_bytes() -> int:
    """The most memory that this process has held, the interpreter and its imports included."""
    if sys.platform == "linux":
        # Linux carries the parent's ru_maxrss over into a new process.
        status = Path("/proc/self/status").read_text()
        return int(status.partition("VmHWM:")[2].split()[0]) * 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
