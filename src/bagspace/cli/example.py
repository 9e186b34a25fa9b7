"""`bagspace example`."""

import shlex
from pathlib import Path
from typing import Annotated

import typer

from bagspace.tasks.catalog import CLASSIFICATION, TASKS
from bagspace.utils.console import say
from bagspace.utils.files import write_text
from bagspace.utils.text import write_csv

_CONFIG = """\
# A study of bags.csv. `bagspace study` runs it from this folder, and writes results/example/.
version: 1
name: example
folds: 5
repeats: 1

datasets:
  - name: {name}
    path: bags.csv # A row per instance. Columns such as `bag` and `label` are found by their names.
{settings}
    # group: {group} # A column whose bags must stay on one side of every split.

methods:
{methods}
  - name: mind_minmin # A built-in method with other parameters.
    method: mind
    params: {{measure: minmin}}
"""
_NO_SETTINGS = (
    "    # positive: active "
    "# The class to detect. Not needed if it is called 1, yes, true or positive."
)
# What each kind of example writes in its folder.
_WRITTEN = {
    "table": ("bags.csv", "new.csv", "config.yaml"),
    "cohort": ("samples", "clinical.csv"),
    "photos": ("photos", "new_photos"),
}


def example(
    folder: Annotated[
        Path, typer.Argument(metavar="DIR", help="The folder to write the files in.")
    ],
    kind: Annotated[
        str, typer.Option(metavar="|".join(_WRITTEN), help="The kind of data to write.")
    ] = "table",
    task: Annotated[
        str,
        typer.Option(metavar="NAME", help=f"The task of the table, one of {', '.join(TASKS)}."),
    ] = CLASSIFICATION.name,
) -> None:
    """Write a small made-up dataset to try the commands on.

    By default it is one table. For classification, each bag is a molecule and its instances are the
    shapes that it can take, called conformers. The molecule is active if one of them has the right
    shape. For regression it is then more potent. For survival, patients relapse sooner the more of
    their cells divide. For multilabel, each recording may hold the songs of several birds.

    In the cohort, each bag is a blood sample and its instances are cells. Most patients who respond
    to a treatment have some T cells that are high in both CD38 and Ki67. The photos show trays of
    sweets, and half of the trays hold a star.

    \b
    For a table, it writes these files in DIR:
      bags.csv      60 bags with their labels, a row per instance
      new.csv       6 more bags without labels, for `predict` and `explain`
      config.yaml   a study of bags.csv, which `bagspace study` runs

    \b
    For a cohort:
      samples/      two files for each of 72 patients, a row per cell
      clinical.csv  each patient's site, age and response

    \b
    For photos:
      photos/       40 photos, in a subfolder for each class
      new_photos/   4 more photos without labels

    \b
    Examples:
      bagspace example demo
      bagspace example demo --task survival
      bagspace example cohort --kind cohort
    """
    from bagspace.study.config import unknown

    if kind not in _WRITTEN:
        raise unknown("kind", kind, _WRITTEN)
    if task not in TASKS:
        raise unknown("task", task, TASKS)
    if kind != "table" and task != CLASSIFICATION.name:
        raise ValueError(f"--kind {kind} is only for classification. Leave out --kind or --task")
    paths = [folder / name for name in _WRITTEN[kind]]
    if taken := [path for path in paths if path.exists()]:
        raise ValueError(f"{taken[0]} exists already. Choose another folder")
    write = {"cohort": _write_cohort, "photos": _write_photos}.get(kind)
    commands = write(*paths) if write else _write_table(task, *paths)
    *first, last = _WRITTEN[kind]
    say(f"Wrote {', '.join(first)} and {last} in {folder}. Next:")
    for command in (f"cd {shlex.quote(str(folder))}", *commands):
        say(f"  {command}")


def _write_table(task: str, train: Path, new: Path, config: Path) -> list[str]:
    """Like the other two writers, this returns the commands to try next."""
    from bagspace.datasets.examples import EXAMPLES

    sample = EXAMPLES[task]
    write_csv(train, *sample.table(range(1, 61), labelled=True))
    write_csv(new, *sample.table(range(61, 67), labelled=False))
    options = sample.options
    settings = [
        f"    {key}: {f'[{value}]' if ',' in value else value}" for key, value in options.items()
    ]
    methods = "\n".join(f"  - {name}" for name in sample.methods)
    text = _CONFIG.format(
        name=sample.name,
        group=sample.group,
        settings="\n".join(settings) or _NO_SETTINGS,
        methods=methods,
    )
    write_text(config, text)
    flags = "".join(f" --{key} {value}" for key, value in options.items())
    return [
        f"bagspace inspect bags.csv{flags}",
        f"bagspace compare bags.csv{flags} --out comparison",
    ]


def _write_cohort(samples: Path, clinical: Path) -> list[str]:
    from bagspace.datasets.example_cohort import write_cohort

    write_cohort(samples, clinical)
    return ["bagspace inspect samples --label-table clinical.csv --label response"]


def _write_photos(photos: Path, new: Path) -> list[str]:
    from bagspace.datasets.example_photos import write_photo, write_photos

    write_photos(photos, 40)
    for seed in range(40, 44):
        write_photo(new / f"tray{seed}.jpg", seed, has_star=bool(seed % 2))
    return ["bagspace embed photos --out photo_bags"]
