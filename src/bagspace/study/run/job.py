"""The context in which every script runs. It logs the script's output and records what it made."""

import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from bagspace.study.provenance.records import record_path, write_record
from bagspace.study.run.processes import die_with_parent, log_to

_ERROR_PREFIX = "bagspace: error: "


@contextmanager
def job(snakemake: Any, folder: Path | None = None) -> Iterator[list[Path]]:
    """Log the block, and if it succeeds record it in `folder`, by default the study's.

    This yields a list. If the block writes files beyond the rule's outputs, it must add them there.
    """
    die_with_parent()
    folder = folder or Path(snakemake.config["results"])
    with _logged(snakemake.log[0]):
        # Killed after writing, the job must not leave new outputs under the old record.
        record_path(folder, snakemake.output[0]).unlink(missing_ok=True)
        written: list[Path] = []
        yield written
        write_record(folder, snakemake, written)


@contextmanager
def _logged(path: str) -> Iterator[None]:
    """Log all that is printed, by compiled code too. A failure ends the log with its cause."""
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    log_to(path, anew=True)
    try:
        yield
    except Exception as error:
        sys.stdout.flush()
        # These two are how the library refuses input, and their messages say all there is.
        is_refusal = isinstance(error, ValueError | OSError)
        if not is_refusal:
            traceback.print_exc()
        cause = str(error) if is_refusal else f"{type(error).__name__}: {error}"
        print(_ERROR_PREFIX + " ".join(cause.splitlines()), file=sys.stderr)
        raise SystemExit(1) from None


def causes(logs: Path, since: float) -> list[str]:
    """The distinct errors that ended the logs written after a given time."""
    found: dict[str, None] = {}
    for log in sorted(logs.rglob("*.log")):
        if log.stat().st_mtime >= since:
            lines = log.read_text(encoding="utf-8", errors="replace").splitlines()
            if lines and lines[-1].startswith(_ERROR_PREFIX):
                found[lines[-1].removeprefix(_ERROR_PREFIX)] = None
    return list(found)
