"""The folder of a comparison: what may be written there, and running the workflow in it."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from bagspace._csv import read_csv
from bagspace.launch.process import run_quietly, workflow_command
from bagspace.study.provenance.folder import ResultsFolder

# What the workflow writes in its folder, and so replaces.
RESULTS = (
    *("config.yaml", "scores.csv", "provenance.json", "report.html"),
    *("figures", "logs", "predictions", "scores", "splits", "tables", "work"),
)
# Where `bagspace.compare` keeps its copy of the bags.
INPUT = "work/input/bags.npz"
_LOG = ".snakemake/compare.log"


def check_results_folder(out: Path) -> None:
    if any((locks := out / ".snakemake" / "locks").glob("*.lock")):
        raise ValueError(f"Another run is using {out}. If it was killed, delete {locks}")
    for name in RESULTS:
        if (out / name).exists() and not (out / _LOG).exists():
            raise ValueError(f"The results would replace {out / name}. Choose another folder")


def taken(out: Path, data: str, option: str) -> ValueError:
    """The error for a folder with the comparison of other `data`, which `option` would replace."""
    return ValueError(
        f"{out} holds the comparison of {data}. Choose another folder, or give {option} to replace "
        "that comparison"
    )


def clear(out: Path) -> None:
    """Remove the comparison in `out`, and leave the user's own files."""
    (out / INPUT).unlink(missing_ok=True)
    ResultsFolder(out).clear()


def claim(out: Path) -> None:
    """Mark the folder as a comparison's, before anything else is written there."""
    (out / _LOG).parent.mkdir(parents=True, exist_ok=True)
    (out / _LOG).touch()


def run_comparison(
    config: Mapping[str, Any], out: Path, cores: int, advance: Callable[[int, int], None]
) -> list[str]:
    """Return why it stopped, if it did."""
    place = [f"--directory={out.absolute()}", "--cores", str(cores), "--nocolor"]
    ran = run_quietly([*workflow_command(config, out), *place], out / _LOG, advance)
    unknown = f"The study stopped; the same command resumes it. See {out / _LOG}"
    return (ran.causes or [unknown]) if ran.status else []


def read_failures(out: Path) -> tuple[list[str], bool]:
    """A sentence for each way in which folds failed, and whether any did not."""
    header, rows = read_csv(out / "scores.csv")
    methods: dict[tuple[str, str], dict[str, None]] = defaultdict(dict)
    for row in (dict(zip(header, cells, strict=True)) for cells in rows):
        methods[row["status"], row["message"]][row["method"]] = None
    failures = [
        f"{', '.join(names)}: {status}: {message}"
        for (status, message), names in methods.items()
        if status != "ok"
    ]
    return failures, len(failures) < len(methods)
