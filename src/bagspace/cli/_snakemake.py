"""Starting the packaged workflow, as a process: the library never imports Snakemake."""

import signal
import subprocess
import sys
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from bagspace._files import project_file
from bagspace._hashing import digest


def workflow_command(config: Mapping[str, Any], folder: Path) -> list[str]:
    """Save a resolved config in the working folder, and return the command that runs it."""
    from bagspace.study.config import save_config

    # Named by content, so that a second run cannot change it under the jobs of the first.
    saved = folder.absolute() / ".snakemake" / "configs" / f"{digest(repr(config))}.yaml"
    save_config(dict(config), saved)
    # -P keeps a user's `random.py` from hiding Python's. The option after --configfile keeps it
    # from swallowing targets.
    start = [sys.executable, "-P", "-m", "snakemake"]
    return [*start, "--configfile", str(saved), "--snakefile", str(project_file("Snakefile"))]


def run(command: Sequence[str], read_line: Callable[[str], None] | None = None) -> int:
    """Run to the end and return the exit status. `read_line` gets the output, if it is given."""
    output = (None, None) if read_line is None else (subprocess.PIPE, subprocess.STDOUT)
    with subprocess.Popen(
        command, stdout=output[0], stderr=output[1], text=True, errors="replace"
    ) as process:
        # Ctrl-C reaches Snakemake by itself, which then needs time to clean up and unlock.
        handlers = {
            signal.SIGINT: signal.signal(signal.SIGINT, lambda *_: None),
            signal.SIGTERM: signal.signal(signal.SIGTERM, lambda *_: process.terminate()),
        }
        try:
            if read_line and process.stdout:
                for line in process.stdout:
                    read_line(line.rstrip("\n"))
            status = process.wait()
        finally:
            for number, handler in handlers.items():
                signal.signal(number, handler)
    return status if status >= 0 else 128 - status
