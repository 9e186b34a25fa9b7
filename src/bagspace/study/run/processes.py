"""Setting up the workflow's processes: each has one thread and a log, and ends with its parent."""

import ctypes
import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

import psutil

# Holds the process id of the command that started Snakemake.
LAUNCHER = "BAGSPACE_LAUNCHER"
_THREAD_SETTINGS = ("OMP", "OPENBLAS", "MKL", "BLIS", "NUMBA")
_PR_SET_PDEATHSIG = 1
# glibc would hand each freed array back to the system, and the next fold fault its pages in again.
_KEEP_FREED = {"MALLOC_MMAP_THRESHOLD_": str(2**25), "MALLOC_TRIM_THRESHOLD_": str(2**28)}

# True in a job that the fork server made, which has the libraries loaded and may fork again.
is_warm = False
_mapped: Callable[[Any], Any]


def for_fitting() -> dict[str, str]:
    """The environment variables of a process that fits: one thread, and reuse of freed memory."""
    limits = {f"{library}_NUM_THREADS": "1" for library in _THREAD_SETTINGS}
    return {**_KEEP_FREED, **os.environ, **limits, "VECLIB_MAXIMUM_THREADS": "1"}


def log_to(path: str, *, anew: bool) -> None:
    """Append all that this process prints to a file, which a job shares with its worker."""
    flags = os.O_WRONLY | os.O_CREAT | os.O_APPEND | (os.O_TRUNC if anew else 0)
    descriptor = os.open(path, flags, 0o666)
    os.dup2(descriptor, 1)
    os.dup2(descriptor, 2)


def die_with_parent(number: int = signal.SIGKILL) -> None:
    """Have Linux send this signal when the parent ends, however it does."""
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, number)


def map_in_forks(count: int, function: Callable[[Any], Any], items: Sequence[Any]) -> list[Any]:
    """`map`, in up to `count` forks where this process may fork. The function is not pickled."""
    if not is_warm or (count := min(count, len(items))) < 2:
        return [*map(function, items)]
    from concurrent.futures import ProcessPoolExecutor
    from multiprocessing import get_context

    with ProcessPoolExecutor(count, get_context("fork"), _start_mapping, (function,)) as pool:
        return [*pool.map(_call_mapped, items)]


def _start_mapping(function: Callable[[Any], Any]) -> None:
    global _mapped
    _mapped = function
    die_with_parent()


def _call_mapped(item: Any) -> Any:
    return _mapped(item)


def interrupt(pid: int) -> None:
    """Kill a Snakemake's local jobs, and have it cancel its cluster's and unlock, as on Ctrl-C."""
    with suppress(psutil.NoSuchProcess):
        snakemake = psutil.Process(pid)
        # Parents come first, so that no job lives to record its killed worker as a crash.
        for process in snakemake.children(recursive=True):
            with suppress(psutil.NoSuchProcess):
                process.kill()
        snakemake.send_signal(signal.SIGINT)


def stop_with_launcher() -> None:
    """Interrupt this Snakemake when the command that started it is gone, even by `kill -9`."""

    def watch(pid: int) -> None:
        with suppress(psutil.NoSuchProcess):
            launcher = psutil.Process(pid)
            while launcher.is_running() and launcher.status() != psutil.STATUS_ZOMBIE:
                time.sleep(0.5)
        interrupt(os.getpid())

    if pid := os.environ.pop(LAUNCHER, None):
        threading.Thread(target=watch, args=[int(pid)], daemon=True).start()
