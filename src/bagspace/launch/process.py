"""Starting the packaged workflow, as a process: the library never imports Snakemake."""

import os
import re
import signal
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TextIO

from bagspace.utils.files import SNAKEFILE
from bagspace.utils.hashing import digest

_STEPS_DONE = re.compile(r"(\d+) of (\d+) steps \(")


class BusyError(ValueError):
    """Another run has the same log."""


def workflow_command(config: Mapping[str, Any], folder: Path) -> list[str]:
    """Save a resolved config in the working folder, and return the command that runs it."""
    from bagspace.study.config import save_config

    # Named by content, so that a second run cannot change it under the jobs of the first.
    saved = folder.absolute() / ".snakemake" / "configs" / f"{digest(repr(config))}.yaml"
    save_config(dict(config), saved)
    # -P keeps a user's `random.py` from hiding Python's. The option after --configfile keeps it
    # from swallowing targets.
    start = [sys.executable, "-P", "-m", "snakemake"]
    return [*start, "--configfile", str(saved), "--snakefile", SNAKEFILE]


def run(command: Sequence[str]) -> int:
    """Run to the end, and return the exit status."""
    with _started(command) as process:
        return _status(process)


@dataclass
class QuietRun:
    """The exit status, the standard output, our own `notices`, and the `causes` of errors."""

    status: int = 0
    output: str = ""
    notices: list[str] = field(default_factory=list)
    causes: list[str] = field(default_factory=list)


def run_quietly(command: Sequence[str], log: Path, advance: Callable[[int, int], None]) -> QuietRun:
    """Send Snakemake's messages to `log`, and its count of steps to `advance(done, total)`."""
    from bagspace.study.run.job import ERROR_PREFIX

    ran = QuietRun()
    with (
        _alone_with(log) as file,
        tempfile.TemporaryFile("w+", errors="replace") as output,
        _started(
            command, stdout=output, stderr=subprocess.PIPE, text=True, errors="replace"
        ) as process,
    ):
        for line in process.stderr or ():
            file.write(line)
            if steps := _STEPS_DONE.match(line):
                advance(int(steps[1]), int(steps[2]))
            elif line.startswith(ERROR_PREFIX):
                ran.causes.append(line.removeprefix(ERROR_PREFIX).rstrip())
            elif line.startswith("bagspace: "):
                ran.notices.append(line.rstrip())
        ran.status, ran.causes = _status(process), list(dict.fromkeys(ran.causes))
        output.seek(0)
        ran.output = output.read()
    return ran


def _status(process: subprocess.Popen[Any]) -> int:
    status = process.wait()
    return status if status >= 0 else 128 - status


@contextmanager
def _alone_with(log: Path) -> Iterator[TextIO]:
    """Open a log anew, unless another run is writing it."""
    from filelock import FileLock, Timeout

    try:
        lock = FileLock(log.with_suffix(".lock")).acquire(blocking=False)
    except Timeout:
        raise BusyError(f"Another run is writing {log}") from None
    with lock, log.open("w", encoding="utf-8", buffering=1) as file:
        yield file


@contextmanager
def _started(command: Sequence[str], **options: Any) -> Iterator[subprocess.Popen[Any]]:
    """Start a Snakemake that ends with this process, and has the time to clean up and unlock."""
    from bagspace.study.run.processes import LAUNCHER, interrupt

    with ExitStack() as stack:

        def handle(number: int, handler: Callable[..., None]) -> None:
            if threading.current_thread() is threading.main_thread():
                stack.callback(signal.signal, number, signal.signal(number, handler))

        handle(signal.SIGINT, lambda *_: None)  # Ctrl-C reaches Snakemake by itself.
        environment = os.environ | {LAUNCHER: str(os.getpid())}
        with subprocess.Popen(command, env=environment, **options) as process:
            handle(signal.SIGTERM, lambda *_: interrupt(process.pid))
            yield process
