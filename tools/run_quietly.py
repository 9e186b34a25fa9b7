"""What `make` runs: Snakemake with these arguments, showing its progress and not its log."""

import os
import sys
from collections.abc import Callable
from pathlib import Path

from bagspace.launch.process import BusyError, run_quietly
from bagspace.utils.console import progress, say, tell

LOG = Path(".snakemake/make.log")
_LAST_LINES = 20


def main(arguments: list[str]) -> int:
    LOG.parent.mkdir(exist_ok=True)
    try:
        return _run(arguments, LOG)
    except BusyError:  # Snakemake refuses this run if it would write the other's results.
        return _run(arguments, LOG.with_stem(f"{LOG.stem}-{os.getpid()}"))


def _run(arguments: list[str], log: Path) -> int:
    with progress("Running the study") as advance:
        command = [sys.executable, "-P", "-m", "snakemake", *arguments]
        ran = run_quietly(command, log, advance if sys.stderr.isatty() else _by_tenths())
    for notice in ran.notices:
        print(notice, file=sys.stderr)
    if ran.status and not ran.causes:  # It is Snakemake that has something to say.
        print(*log.read_text("utf-8").splitlines()[-_LAST_LINES:], sep="\n", file=sys.stderr)
    for cause in ran.causes:
        tell("error", cause)
    print(ran.output, end="")
    if ran.status:
        say(f"Snakemake's log is {log}")
    return ran.status


def _by_tenths() -> Callable[[int, int], None]:
    """In place of a bar, for a file or a pipe."""
    shown = set()

    def advance(done: int, total: int) -> None:
        if (tenth := 10 * done // total) not in shown:
            shown.add(tenth)
            say(f"{done} of {total} steps done")

    return advance


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
