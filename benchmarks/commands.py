"""Running one of our commands as a user does, for its time and the memory of its processes."""

import os
import shutil
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import psutil

from bagspace.utils.text import read_csv

# The release that some rows are set against, and the variable by which `--release` reaches them.
RELEASE, RELEASE_VARIABLE = "65348b9", "BAGSPACE_RELEASE"
_ROOT = Path(__file__).resolve().parents[1]
_SECONDS_BETWEEN_LOOKS = 0.25


class Usage(NamedTuple):
    """Seconds on the clock, and the most bytes that one process held, mapped files aside."""

    seconds: float
    peak: int
    output: str


def release() -> Path:
    """A checkout of the earlier release: that of `--release`, or one taken from git's history.

    It is kept, and its compiled code with it. Run a command there once before timing it.
    """
    if named := os.environ.get(RELEASE_VARIABLE):
        if not Path(named, "src/bagspace").is_dir():
            raise ValueError(f"{named} is not a checkout of bagspace")
        return Path(named)
    if not (checkout := _ROOT / "build" / f"release-{RELEASE}").exists():
        checkout.parent.mkdir(exist_ok=True)
        with TemporaryDirectory(dir=checkout.parent) as scratch:
            archive, files = Path(scratch, "release.tar"), Path(scratch, "files")
            command = ["git", "archive", "--output", str(archive), RELEASE]
            if subprocess.run(command, cwd=_ROOT, capture_output=True).returncode:
                raise ValueError(f"git has no commit {RELEASE} here. Give --release CHECKOUT")
            shutil.unpack_archive(archive, files)
            files.rename(checkout)
    return checkout


def bagspace(
    folder: Path,
    *arguments: object,
    cache: Path | None = None,
    checkout: Path | None = None,
    cores: int | None = 2,
) -> Usage:
    """Run in `folder`, with a cache of its own, and with the code of `checkout` if one is given.

    `cores` is None for a command that has no such option.
    """
    options = () if cores is None else ("--cores", cores)
    command = [sys.executable, "-m", "bagspace", *map(str, (*arguments, *options))]
    settings = {name: value for name, value in os.environ.items() if "_NUM_THREADS" not in name}
    settings["BAGSPACE_CACHE"] = str(cache or folder / "cache")
    if checkout is not None:
        settings["PYTHONPATH"] = str(checkout / "src")
    log, start, peak = folder / "command.log", time.perf_counter(), 0
    with log.open("w") as file, ThreadPoolExecutor(1) as thread:
        started = subprocess.Popen(
            command, cwd=folder, env=settings, stdout=file, stderr=subprocess.STDOUT
        )
        process = psutil.Process(started.pid)
        ended = thread.submit(lambda: (started.wait(), time.perf_counter()))
        while wait([ended], _SECONDS_BETWEEN_LOOKS).not_done:
            with suppress(psutil.Error):
                peak = max(peak, *map(_held, [process, *process.children(recursive=True)]))
    status, end = ended.result()
    if status:
        raise ValueError(log.read_text().strip().rpartition("\n")[2] or "the command was killed")
    return Usage(end - start, peak, log.read_text())


def compared_aucs(out: Path) -> dict[str, float]:
    """Each method's AUC, in percent, from the results of `compare`. A failed fold is an error."""
    header, rows = read_csv(out / "scores.csv")
    if failed := [row for row in rows if row[header.index("status")] != "ok"]:
        raise ValueError(failed[0][header.index("message")])
    ranking = read_csv(out / "tables/summary.csv")[1]
    return {method: 100 * float(auc) for method, metric, auc, *_ in ranking if metric == "auc"}


def in_words(aucs: dict[str, float]) -> str:
    return "AUC " + ", ".join(f"{method} {auc:.1f}" for method, auc in sorted(aucs.items()))


def disk_bytes(*folders: Path) -> int:
    return sum(f.stat().st_size for folder in folders for f in folder.rglob("*") if f.is_file())


def _held(process: psutil.Process) -> int:
    memory = process.memory_info()
    return int(memory.rss - getattr(memory, "shared", 0))
