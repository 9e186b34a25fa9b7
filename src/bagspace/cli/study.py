"""`bagspace study`."""

import contextlib
import os
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any

import typer

from bagspace._files import project_file
from bagspace.cli._console import tell
from bagspace.cli._settings import read_value, split_setting
from bagspace.cli._snakemake import run, workflow_command

_PACKAGED = {"quick": "config/config.yaml", "paper": "config/paper.yaml"}
_CONFIG_OPTIONS = ("--config", "-C", "--configfile", "--configfiles")
_SETTING = re.compile(r"[A-Za-z_][\w.-]*=")
# A profile or an executor brings its own idea of how much may run at once.
_SETS_CORES = re.compile(r"--(cores|jobs|profile|executor)(=|$)|-[npkfF]*[cje]")


def study(
    arguments: Annotated[
        list[str] | None,
        typer.Argument(metavar="ARGUMENTS", hidden=True),
    ] = None,
) -> None:
    """Run the packaged Snakemake workflow in this folder.

    \b
    --config FILE        The study's config, or `quick` or `paper` for a packaged one.
                         Default: config.yaml if there is one here, else `quick`.
    --config KEY=VALUE   Change a setting of the config.
    --profile NAME       A profile's folder, or `slurm` or `cluster-generic`.

    Every other argument goes to Snakemake. All cores are used unless you say otherwise.

    \b
    Examples:
      bagspace study
      bagspace study --config my_study.yaml --dry-run
      bagspace study --config paper skip=ajax_orange --cores 8
      bagspace study splits
    """
    raise typer.Exit(run(study_command(arguments or [])))


def study_command(arguments: list[str]) -> list[str]:
    """Resolve and save the config, and return the command that runs the study."""
    from bagspace.study.config import load_config

    given = _Arguments(arguments)
    if not given.files:
        default = "config.yaml" if Path("config.yaml").is_file() else "quick"
        tell("note", f"No --config is given, so this runs `--config {default}`.")
        given.files.append(_config_file(default))
    files = given.files
    if given.directory is not None:
        files = [file.absolute() for file in files]
        given.directory.mkdir(parents=True, exist_ok=True)
    with contextlib.chdir(given.directory or "."):
        config = load_config(files, given.overrides)
        _protect_configs(files, Path(config.get("results", f"results/{config['name']}")))
        command = workflow_command(config, Path())
    has_cores = os.environ.get("SNAKEMAKE_PROFILE") or any(map(_SETS_CORES.match, given.others))
    return [*command, *given.others, *([] if has_cores else ["--cores", "all"])]


@dataclass
class _Arguments:
    """The arguments that concern the config, and the `others`, which are Snakemake's."""

    arguments: list[str]
    files: list[Path] = field(default_factory=list)
    overrides: dict[str, Any] = field(default_factory=dict)
    others: list[str] = field(default_factory=list)
    directory: Path | None = None

    def __post_init__(self) -> None:
        groups: list[list[str]] = [[""]]
        for word in self.arguments:
            if word.startswith("-"):
                groups.append(word.split("=", 1) if self._is_read(word) else [word])
            else:
                groups[-1].append(word)
        for option, *values in groups:
            self._take(option, values)

    @staticmethod
    def _is_read(word: str) -> bool:
        return word.partition("=")[0] in (*_CONFIG_OPTIONS, "--profile", "--directory")

    def _take(self, option: str, values: list[str]) -> None:
        if not option:
            self.files += [_config_file(word) for word in values if _is_config(word)]
            self.others += [word for word in values if not _is_config(word)]
        elif option in _CONFIG_OPTIONS:
            self._take_config(option, values)
        elif option == "--profile" and values:
            self.others += [option, _profile(values[0]), *values[1:]]
        else:
            if option in ("--directory", "-d") and values:
                self.directory = Path(values[0])
            self.others += [option, *values]

    def _take_config(self, option: str, values: list[str]) -> None:
        if not values:
            raise ValueError(f"{option} needs a file, `quick`, `paper` or KEY=VALUE")
        for index, word in enumerate(values):
            if _SETTING.match(word) and not os.path.isfile(word):  # noqa: PTH113  (never raises)
                self._override(*split_setting(word, option))
            elif index == 0 or _is_config(word):
                self.files.append(_config_file(word))
            else:
                self.others.insert(0, word)  # A target; first, where no option can swallow it.

    def _override(self, key: str, text: str) -> None:
        *parents, name = key.split(".")
        section = self.overrides
        for parent in parents:
            if not isinstance(section := section.setdefault(parent, {}), dict):
                raise ValueError(f"--config sets both {parent} and {key}")
        # Anything else stays text, and the schema says what it is.
        is_nested = text.startswith(("[", "{"))
        section[name] = read_value(text, f"--config {key}") if is_nested else text


def _is_config(word: str) -> bool:
    return word in _PACKAGED or (word.endswith((".yaml", ".yml")) and Path(word).is_file())


def _config_file(word: str) -> Path:
    if word in _PACKAGED and not Path(word).is_file():
        return project_file(_PACKAGED[word])
    return Path(word).expanduser()


def _profile(name: str) -> str:
    packaged = project_file("profiles") / name
    return str(packaged) if not Path(name).is_dir() and packaged.is_dir() else name


def _protect_configs(files: list[Path], results: Path) -> None:
    """The workflow writes the resolved config among its results, over any that it did not write."""
    resolved = results.expanduser() / "config.yaml"
    if not resolved.is_file() or (resolved.parent / "logs" / "save_config.log").exists():
        return
    if any(resolved.samefile(file) for file in files):
        raise ValueError(f"The results would replace {resolved}. Give `results` another folder")
