"""`bagspace study`."""

import contextlib
import os
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any

import typer

from bagspace.cli._options import read_value
from bagspace.launch.process import STUDY_LOG, run, workflow_command
from bagspace.utils.console import tell
from bagspace.utils.files import project_file
from bagspace.utils.machine import require_fork

_PACKAGED = {
    "quick": "config/config.yaml",
    "paper": "config/paper.yaml",
    "benchmark": "config/benchmark.yaml",
    "pathology": "config/pathology.yaml",
}
_CONFIG_OPTIONS = ("--config", "-C", "--configfile", "--configfiles")
_SETTING = re.compile(r"[A-Za-z_][\w.-]*=")
# These options set how much may run at once, as a profile or an executor does too.
_SETS_CORES = re.compile(r"--(cores|jobs|profile|executor)(=|$)|-[npkfF]*[cje]")


def study(
    arguments: Annotated[list[str] | None, typer.Argument(metavar="ARGUMENTS", hidden=True)] = None,
) -> None:
    """Run a whole study, as a config file describes it.

    A study runs several methods on several datasets, and makes the tables, the figures and a
    report. Snakemake does the work in the current folder, and repeats only what has changed since
    the last run. The command shows the progress, and ends with the ranking and the report's path.
    Snakemake's own messages are in .snakemake/study.log.

    \b
    It takes these arguments:
      --config FILE       Your config, or one that comes with bagspace:
                          quick, paper, benchmark or pathology. The default
                          is config.yaml if this folder has one, else quick.
      --config KEY=VALUE  Changes one setting of the config, as in
                          skip=fox,tiger or experiments.curves=false.
      --profile NAME      Runs the jobs on a cluster. Give slurm,
                          cluster-generic, or the folder of your own profile.

    Every other argument goes to Snakemake, such as --dry-run, --unlock, --cores or the name of a
    target. All cores are used unless you say otherwise.

    \b
    Examples:
      bagspace study
      bagspace study --config my_study.yaml --dry-run
      bagspace study --config paper skip=ajax_orange --cores 8
      bagspace study splits
    """
    require_fork("`bagspace study`")
    folder = _separate(arguments or [])[2] or Path()
    raise typer.Exit(run(study_command(arguments or []), folder / STUDY_LOG))


def study_command(arguments: list[str]) -> list[str]:
    """Resolve and save the config, and return the command that runs the study."""
    from bagspace.study.config import load_config

    own, others, directory = _separate(arguments)
    overrides = _overrides(word for word in own if _is_setting(word))
    if not (files := [_config_file(word) for word in own if not _is_setting(word)]):
        default = "config.yaml" if Path("config.yaml").is_file() else "quick"
        tell("note", f"No --config is given, so this runs `--config {default}`.")
        files = [_config_file(default)]
    if directory is not None:
        files = [file.absolute() for file in files]
        directory.mkdir(parents=True, exist_ok=True)
    with contextlib.chdir(directory or "."):
        config = load_config(files, overrides)
        command = workflow_command(config, Path())
    has_cores = os.environ.get("SNAKEMAKE_PROFILE") or any(map(_SETS_CORES.match, others))
    return [*command, *others, *([] if has_cores else ["--cores", "all"])]


def _separate(arguments: list[str]) -> tuple[list[str], list[str], Path | None]:
    """Return the config's files and settings, Snakemake's arguments, and its --directory."""
    groups = [[""]]  # Each option with the words that follow it.
    for word in arguments:
        if word.partition("=")[0] in (*_CONFIG_OPTIONS, "--profile", "--directory"):
            groups.append(word.split("=", 1))
        elif word.startswith("-"):
            groups.append([word])
        else:
            groups[-1].append(word)
    own = [word for word in groups[0][1:] if _is_config(word)]
    others = [word for word in groups[0][1:] if not _is_config(word)]
    directory = None
    for option, *values in groups[1:]:
        if option in _CONFIG_OPTIONS:
            if not values:
                raise ValueError(
                    f"{option} needs a file, KEY=VALUE or one of {', '.join(_PACKAGED)}"
                )
            targets = [word for word in values[1:] if not (_is_setting(word) or _is_config(word))]
            own += [values[0], *(word for word in values[1:] if word not in targets)]
            others = targets + others  # First, where no option can swallow them.
            continue
        if option == "--profile" and values:
            values[0] = _profile(values[0])
        elif option in ("--directory", "-d") and values:
            directory = Path(values[0])
        others += [option, *values]
    return own, others, directory


def _overrides(settings: Iterable[str]) -> dict[str, Any]:
    """Turn settings such as a.b=1 into nested dicts."""
    overrides: dict[str, Any] = {}
    for setting in settings:
        key, _, text = setting.partition("=")
        *parents, name = key.split(".")
        section = overrides
        for parent in parents:
            if not isinstance(section := section.setdefault(parent, {}), dict):
                raise ValueError(f"--config sets both {parent} and {key}")
        # Anything else stays text, and the schema says what it is.
        is_nested = text.startswith(("[", "{"))
        section[name] = read_value(text, f"--config {key}") if is_nested else text
    return overrides


def _is_setting(word: str) -> bool:
    return bool(_SETTING.match(word)) and not os.path.isfile(word)  # noqa: PTH113  (never raises)


def _is_config(word: str) -> bool:
    return word in _PACKAGED or (word.endswith((".yaml", ".yml")) and Path(word).is_file())


def _config_file(word: str) -> Path:
    if word in _PACKAGED and not Path(word).is_file():
        return project_file(_PACKAGED[word])
    return Path(word).expanduser()


def _profile(name: str) -> str:
    packaged = project_file("profiles") / name
    return str(packaged) if not Path(name).is_dir() and packaged.is_dir() else name
