"""Fitting folds in a worker that can be killed, since no signal interrupts compiled code.

`Supervisor` is the job's side. Run as a module with a socket's descriptor, this file is the worker.
"""

import contextlib
import faulthandler
import math
import os
import signal
import socket
import subprocess
import sys
import time
import traceback
from collections.abc import Iterator
from contextvars import ContextVar
from dataclasses import dataclass
from multiprocessing.connection import Connection
from typing import NoReturn, Self

import psutil

from bagspace.evaluation.records import Fold, Outcome
from bagspace.evaluation.specs import is_built_in
from bagspace.study.run import processes
from bagspace.utils.loaded import imported_packages, loaded_user_code, watch_files

# An outcome, and the hash of each user's file and the version of each package that it rests on.
Reply = tuple[Outcome, dict[str, str]]

_WORKER = (sys.executable, "-P", "-m", __name__)
# Looking at a worker's CPU time reads every process of the machine. So a fold's time counts from
# the first look, which most folds end before.
_POLL_SECONDS, _POLLS_PER_LIMIT = 2.0, 20
# Importing and compiling get this much CPU time even where the limit for a fold is lower.
_WARM_UP_SECONDS = 300
# A worker that uses no CPU is waiting for something; a slow disk gets at least this long.
_IDLE_SECONDS = 5
_finished: "ContextVar[list[Supervisor] | None]" = ContextVar("finished", default=None)


@contextlib.contextmanager
def reusing_workers() -> Iterator[None]:
    """Within this block, each `Supervisor` reuses the last one's worker, to save its imports."""
    finished: list[Supervisor] = []
    token = _finished.set(finished)
    try:
        yield
    finally:
        _finished.reset(token)
        for supervisor in finished:
            supervisor._stop()


class Supervisor:
    """Gives folds to a worker, and replaces it when it crashes or passes `time_limit`.

    The limit is on CPU time, so that a loaded machine does not change a result. A worker that
    uses none for as long, as one that sleeps or is deadlocked, is out of time too.
    """

    _process: psutil.Process

    def __init__(self, setup: "WorkerSetup", time_limit: float) -> None:
        self._setup = setup
        self._time_limit = time_limit
        self._connection: Connection | None = None
        self._warm: set[str] = set()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error: object, *_: object) -> None:
        if (finished := _finished.get()) is not None and self._connection and not error:
            finished.append(self)
        else:
            self._stop()

    def run(self, fold: Fold) -> Reply:
        """Fit one fold. An estimator's first fold follows a trial that imports and compiles."""
        if self._connection is None:
            if finished := _finished.get():
                earlier = finished.pop()
                self._process, self._connection = earlier._process, earlier._connection
            else:
                self._connection = self._start()
            assert self._connection is not None
            self._connection.send(self._setup)
        if (estimator := repr(fold.cell.estimator)) not in self._warm:
            reply = self._ask(fold, max(self._time_limit, _WARM_UP_SECONDS), is_trial=True)
            if reply[0].status != "ok":
                return reply
            self._warm.add(estimator)
        return self._ask(fold, self._time_limit, is_trial=False)

    def _start(self) -> Connection:
        ours, theirs = socket.socketpair()
        with theirs:
            if not processes.is_warm:
                self._process = psutil.Popen(
                    [*_WORKER, str(theirs.fileno())],
                    pass_fds=[theirs.fileno()],
                    stdin=subprocess.DEVNULL,
                    env=processes.for_fitting(),
                )
            elif pid := os.fork():
                self._process = psutil.Process(pid)
            else:
                ours.close()
                os.environ.update(processes.for_fitting())
                serve_and_exit(theirs.detach())
        return Connection(ours.detach())

    def _ask(self, fold: Fold, limit: float, *, is_trial: bool) -> Reply:
        assert self._connection is not None
        try:
            start, used, active = math.inf, -1.0, time.monotonic()
            self._connection.send((fold, is_trial))
            while not self._connection.poll(min(_POLL_SECONDS, limit / _POLLS_PER_LIMIT)):
                if (now := self._cpu_seconds()) != used:
                    start, used, active = min(start, now), now, time.monotonic()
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
        self._process.wait()
        self._connection.close()
        self._connection = None
        self._warm.clear()


@dataclass(frozen=True)
class WorkerSetup:
    """What a worker is told first: the arguments of its `FoldRunner`, its log, users' folders."""

    bags: str
    store: str
    metric: str | None
    instance_labels: str | None
    log: str | None
    search_path: list[str]


def serve(connection: Connection) -> None:
    """Answer each `(fold, is_trial)` with the outcome, and the code and packages behind it.

    A `WorkerSetup` comes first, and again whenever another supervisor takes over.
    """
    processes.die_with_parent()  # A fit stuck in compiled code must not outlive the run.
    while True:
        if not isinstance(message := connection.recv(), tuple):
            setup, runner = message, None
            if setup.log:
                processes.log_to(setup.log, anew=False)
            faulthandler.enable()
            sys.path[:0] = setup.search_path
            continue
        fold, is_trial = message
        if not (is_ours := is_built_in([fold.cell.estimator, fold.cell.grid])):
            watch_files()
        try:
            from bagspace.evaluation.fold import FoldRunner  # The supervisor needs no NumPy.

            runner = runner or FoldRunner(
                setup.bags, setup.store, setup.metric, setup.instance_labels
            )
            outcome = runner.warm_up(fold) if is_trial else runner.run(fold)
        except (Exception, SystemExit) as error:
            traceback.print_exc()
            outcome = Outcome(status="error", message=f"{type(error).__name__}: {error}")
        sys.stdout.flush()
        connection.send((outcome, imported_packages() if is_ours else loaded_user_code()))


def serve_and_exit(descriptor: int) -> NoReturn:
    try:
        with contextlib.suppress(EOFError, OSError):
            serve(Connection(descriptor))
    finally:
        os._exit(0)


if __name__ == "__main__":
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    serve_and_exit(int(sys.argv[1]))
