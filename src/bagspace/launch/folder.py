"""The folder of a comparison or a study: what may be written there, and running a comparison."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any

from bagspace.io.errors import listed
from bagspace.launch.process import run_quietly, workflow_command
from bagspace.utils.files import PathLike, read_typed
from bagspace.utils.text import read_csv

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


def replaces_other_study(out: Path, config: Mapping[str, Any]) -> bool:
    """Whether `out` holds another study than this. That is refused, unless `overwrite` is set."""
    from bagspace.study.provenance.subject import other_data

    if (out / _LOG).exists() and config["name"] != "compare":
        held = "the results of `compare`"
    elif earlier := other_data(out, config["datasets"]):
        held = f"a study of other data ({listed(earlier, 5)})"
    else:
        return False
    if not config.get("overwrite"):
        raise ValueError(
            f"{out} holds {held}. Give this study another `name` or `results`, or add "
            "`--config overwrite=true` to replace what is there"
        )
    return True


def clear(out: Path, keep: Iterable[PathLike] = ()) -> None:
    """Remove the study in `out`, except the files in `keep`. The user's own files stay."""
    from bagspace.study.provenance.folder import ResultsFolder

    for name in (INPUT, _LOG):
        (out / name).unlink(missing_ok=True)
    ResultsFolder(out).clear(keep)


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
    """A sentence for each way in which folds or the report failed, and whether any fold did not."""
    header, rows = read_csv(out / "scores.csv")
    methods: dict[tuple[str, str], dict[str, None]] = defaultdict(dict)
    for row in (dict(zip(header, cells, strict=True)) for cells in rows):
        methods[row["status"], row["message"]][row["method"]] = None
    failures = [
        f"{', '.join(names)}: {status}: {message}"
        for (status, message), names in methods.items()
        if status != "ok"
    ]
    # A comparison always has the same targets, so no section here is of an earlier run.
    faults = read_faults(sorted(out.glob("work/sections/[!.]*.json")))
    return failures + faults, len(failures) < len(methods)


def read_faults(sections: Iterable[PathLike]) -> list[str]:
    """A sentence for each table or figure of these sections that could not be made."""
    from bagspace.reporting.page.section import Section

    return [fault for file in sections for fault in read_typed(file, Section).faults]
