"""Starting the workflow for `make`, `study` and `compare`. The library never imports Snakemake."""

import json
import os
import signal
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TextIO

from bagspace.utils.console import progress, say, tell
from bagspace.utils.files import SNAKEFILE
from bagspace.utils.hashing import digest
from bagspace.utils.machine import prepare_environment, require_fork

STUDY_LOG = Path(".snakemake/study.log")
_POLL_SECONDS, _LAST_LINES = 0.02, 20


class BusyError(ValueError):
    """Another run has the same log."""


@dataclass
class Ending:
    """How a run of Snakemake ended.

    `output` is its standard output, and `notices` has the workflow's notes and warnings, each with
    its kind. A run `has_started` if it set out to run jobs, unlike `--unlock` or `--report`.
    """

    status: int = 0
    output: str = ""
    notices: list[tuple[str, str]] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)
    has_started: bool = False


def snakemake_command(*arguments: str) -> list[str]:
    """Return the command that runs Snakemake with our logger plugin."""
    # -P keeps a user's `random.py` from hiding Python's.
    return [sys.executable, "-P", "-m", "snakemake", "--logger=bagspace", *arguments]


def workflow_command(config: Mapping[str, Any], folder: Path) -> list[str]:
    """Save a resolved config in the working folder, and return the command that runs it."""
    from bagspace.study.config import save_config

    # Named by content, so that a second run cannot change it under the jobs of the first.
    saved = folder.absolute() / ".snakemake" / "configs" / f"{digest(repr(config))}.yaml"
    save_config(dict(config), saved)
    # The option after --configfile keeps it from swallowing targets.
    return snakemake_command("--configfile", str(saved), "--snakefile", SNAKEFILE)


def run(command: Sequence[str], log: Path = STUDY_LOG) -> int:
    """Run Snakemake, show its progress and how it ended, and return its exit status."""
    with progress("Running the study") as bar:
        advance = bar if sys.stderr.isatty() else _by_tenths()
        try:
            ending = run_quietly(command, log, advance)
        except BusyError:  # Snakemake itself refuses this run if it would write the other's files.
            log = log.with_stem(f"{log.stem}-{os.getpid()}")
            ending = run_quietly(command, log, advance)
    for kind, text in ending.notices:
        tell(kind, text)
    if not ending.errors and (ending.status or not ending.has_started):
        lines = log.read_text("utf-8", "replace").splitlines(keepends=True)
        sys.stderr.writelines(lines[-_LAST_LINES:] if ending.has_started else lines)
    print(ending.output, end="", flush=True)
    if ending.status and ending.has_started:
        tell("note", f"Snakemake's log is {log}")
    for error in ending.errors:
        tell("error", error)
    return ending.status


@contextmanager
def about_to_compare() -> Iterator[None]:
    """Start the server of a comparison's jobs now, so that it imports while the data is read."""
    require_fork("`bagspace compare`")
    from bagspace.study.run import fork_server

    with fork_server.running():
        yield


def run_comparison(
    config: Mapping[str, Any], out: Path, cores: int, advance: Callable[[int, int], None]
) -> list[str]:
    """Run a comparison in its folder, and return the errors that stopped it, if any."""
    from bagspace.study.provenance.folder import COMPARE_LOG
    from bagspace.study.run import fork_server

    place = [f"--directory={out.absolute()}", "--cores", str(cores)]
    with fork_server.running() as python:
        command, variables = workflow_command(config, out), {fork_server.STAND_IN: python}
        ending = run_quietly([*command, *place], out / COMPARE_LOG, advance, variables)
    unknown = f"The study stopped; the same command resumes it. See {out / COMPARE_LOG}"
    return (ending.errors or [unknown]) if ending.status else []


def run_quietly(
    command: Sequence[str],
    log: Path,
    advance: Callable[[int, int], None],
    variables: Mapping[str, str] | None = None,
) -> Ending:
    """Run Snakemake with its messages in `log`, and call `advance(done, total)` as jobs finish."""
    from bagspace.study.run.messages import EVENTS

    ending, unread = Ending(), ""
    with (
        _alone_with(log) as file,
        log.with_suffix(".events").absolute().open("w+", encoding="utf-8") as events,
        tempfile.TemporaryFile("w+", errors="replace") as output,
        _started(
            command, {EVENTS: events.name, **(variables or {})}, stdout=output, stderr=file
        ) as process,
    ):
        while process.returncode is None:
            with suppress(subprocess.TimeoutExpired):
                process.wait(_POLL_SECONDS)
            *lines, unread = (unread + events.read()).split("\n")
            for kind, *values in map(json.loads, lines):
                ending.has_started |= kind in ("started", "progress")
                if kind == "progress":
                    advance(*values)
                elif kind == "error":
                    ending.errors += values
                elif kind != "started":
                    ending.notices.append((kind, *values))
        # A shell reports the signal that killed a process in the same way.
        ending.status = process.returncode if process.returncode >= 0 else 128 - process.returncode
        output.seek(0)
        ending.output = output.read()
    return ending


def _by_tenths() -> Callable[[int, int], None]:
    """Return a function that prints ten lines in place of a bar, for a file or a pipe."""
    shown = set()

    def advance(done: int, total: int) -> None:
        if (tenth := 10 * done // total) not in shown:
            shown.add(tenth)
            say(f"{done} of {total} steps done")

    return advance


@contextmanager
def _alone_with(log: Path) -> Iterator[TextIO]:
    """Open a log anew, unless another run is writing it."""
    from filelock import FileLock, Timeout

    log.parent.mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(log.with_suffix(".lock")).acquire(blocking=False)
    except Timeout:
        raise BusyError(f"Another run is writing {log}") from None
    with lock, log.open("w", encoding="utf-8") as file:
        yield file


@contextmanager
def _started(
    command: Sequence[str], variables: dict[str, str], **streams: Any
) -> Iterator[subprocess.Popen[bytes]]:
    """Start a Snakemake that ends with this process, and has the time to clean up and unlock."""
    from bagspace.study.run.processes import LAUNCHER, interrupt

    prepare_environment()
    with ExitStack() as stack:

        def handle(number: int, handler: Callable[..., None]) -> None:
            if threading.current_thread() is threading.main_thread():
                stack.callback(signal.signal, number, signal.signal(number, handler))

        handle(signal.SIGINT, lambda *_: None)  # Ctrl-C reaches Snakemake by itself.
        environment = os.environ | variables | {LAUNCHER: str(os.getpid())}
        with subprocess.Popen(command, env=environment, **streams) as process:
            handle(signal.SIGTERM, lambda *_: interrupt(process.pid))
            yield process
