"""Running folds in a worker that can be killed, since no signal interrupts LibSVM or Numba."""

import atexit
import contextlib
import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Self

import psutil

from bagspace.evaluation.records import Fold, Outcome
from bagspace.study.run import worker

# An outcome, and the hash of each user's file that it rests on.
Reply = tuple[Outcome, dict[str, str]]

_LAUNCHER = "BAGSPACE_LAUNCHER"
_WORKER = (sys.executable, "-P", "-m", worker.__name__)
_THREAD_SETTINGS = ("OMP", "OPENBLAS", "MKL", "BLIS", "NUMBA")
_POLL_SECONDS = 0.2
# Importing and compiling get this much CPU time even where the limit for a fold is lower.
_WARM_UP_SECONDS = 300
# A worker that uses no CPU is waiting for something; a slow disk gets at least this long.
_IDLE_SECONDS = 5


def start_launcher() -> None:
    """Serve ready workers to the jobs that this process starts on this machine."""
    if sys.platform != "linux":  # Elsewhere system libraries do not survive a fork.
        return
    folder = tempfile.mkdtemp(prefix="bagspace-")  # Only its owner can reach the socket.
    os.environ[_LAUNCHER] = str(Path(folder, "socket"))
    launcher = subprocess.Popen(
        [*_WORKER, "--listen", os.environ[_LAUNCHER]],
        stdin=subprocess.PIPE,
        stderr=subprocess.DEVNULL,  # Without a launcher, jobs start their own workers.
        env=_one_thread(),
    )
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    atexit.register(launcher.kill)


class Supervisor:
    """Gives folds to a worker, and replaces it when it crashes or passes `time_limit`.

    The limit is on CPU time, so that a loaded machine does not change a result. A worker that
    uses none for as long, as one that sleeps or is deadlocked, is out of time too.
    """

    def __init__(self, greeting: worker.Greeting, time_limit: float) -> None:
        self._greeting = greeting
        self._time_limit = time_limit
        self._connection: Connection | None = None
        self._warm: set[str] = set()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._stop()

    def run(self, fold: Fold) -> Reply:
        if self._connection is None:
            self._start()
        if (estimator := repr(fold.cell.estimator)) not in self._warm:
            reply = self._ask(fold, max(self._time_limit, _WARM_UP_SECONDS), is_trial=True)
            if reply[0].status != "ok":
                return reply
            self._warm.add(estimator)
        return self._ask(fold, self._time_limit, is_trial=False)

    def _start(self) -> None:
        try:
            self._connection, pid = self._greet(_connect(os.environ[_LAUNCHER]))
        except (KeyError, OSError, EOFError):
            ours, theirs = socket.socketpair()
            with theirs:
                self._child = subprocess.Popen(
                    [*_WORKER, str(theirs.fileno())],
                    pass_fds=[theirs.fileno()],
                    stdin=subprocess.DEVNULL,
                    env=_one_thread(),
                )
            self._connection, pid = self._greet(ours)
        self._process = psutil.Process(pid)

    def _greet(self, channel: socket.socket) -> tuple[Connection, int]:
        connection = Connection(channel.detach())
        pid = connection.recv()
        connection.send(self._greeting)
        return connection, pid

    def _ask(self, fold: Fold, limit: float, *, is_trial: bool) -> Reply:
        assert self._connection is not None
        try:
            start = used = self._cpu_seconds()
            active = time.monotonic()
            self._connection.send((fold, is_trial))
            while not self._connection.poll(_POLL_SECONDS):
                if (now := self._cpu_seconds()) != used:
                    used, active = now, time.monotonic()
                if used - start > limit:
                    return self._fail("timeout", f"stopped at the limit of {limit:g} CPU seconds")
                if (idle := time.monotonic() - active) > max(self._time_limit, _IDLE_SECONDS):
                    return self._fail("timeout", f"stopped after {idle:.0f} s without progress")
            reply: Reply = self._connection.recv()
        except (EOFError, OSError, psutil.Error):
            return self._fail("crashed", "the process died, by a fault or for lack of memory")
        return reply

    def _cpu_seconds(self) -> float:
        total = sum(self._process.cpu_times()[:4])
        for child in self._process.children(recursive=True):
            with contextlib.suppress(psutil.Error):
                total += sum(child.cpu_times()[:4])
        return float(total)

    def _fail(self, status: str, message: str) -> Reply:
        self._stop()
        return Outcome(status=status, message=message), {}

    def _stop(self) -> None:
        if self._connection is None:
            return
        with contextlib.suppress(psutil.Error):
            for process in (*self._process.children(recursive=True), self._process):
                process.kill()
        if child := vars(self).pop("_child", None):
            child.wait()
        self._connection.close()
        self._connection = None
        self._warm.clear()


def _connect(path: str) -> socket.socket:
    with socket.socket(socket.AF_UNIX) as channel:
        channel.connect(path)
        return channel.dup()


def _one_thread() -> dict[str, str]:
    limits = {f"{library}_NUM_THREADS": "1" for library in _THREAD_SETTINGS}
    return {**os.environ, **limits, "VECLIB_MAXIMUM_THREADS": "1"}
