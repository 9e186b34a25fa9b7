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


def example(
    folder: Annotated[
        Path, typer.Argument(metavar="DIR", help="The folder to write the files in.")
    ],
    task: Annotated[
        str,
        typer.Option(metavar="NAME", help=f"The task of the sample, one of {', '.join(TASKS)}."),
    ] = CLASSIFICATION.name,
) -> None:
    """Write a small made-up dataset to try the commands on.

    For classification, each bag is a molecule and its instances are the shapes that it can take,
    called conformers. The molecule is active if one of them has the right shape. For regression it
    is then more potent. For survival, patients relapse sooner the more of their cells divide. For
    multilabel, each recording may hold the songs of several birds.

    \b
    It writes these files in DIR:
      bags.csv      60 bags with their labels, a row per instance
      new.csv       6 more bags without labels, for `predict` and `explain`
      config.yaml   a study of bags.csv, which `bagspace study` runs

    \b
    Examples:
      bagspace example demo
      bagspace example demo --task survival
    """
    from bagspace.datasets.examples import EXAMPLES
    from bagspace.study.config import unknown

    if task not in EXAMPLES:
        raise unknown("task", task, EXAMPLES)
    paths = train, new, config = [folder / name for name in ("bags.csv", "new.csv", "config.yaml")]
    if taken := [path for path in paths if path.exists()]:
        raise ValueError(f"{taken[0]} exists already. Choose another folder")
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
    say(f"Wrote bags.csv, new.csv and config.yaml in {folder}. Next:")
    say(f"  cd {shlex.quote(str(folder))}")
    say(f"  bagspace inspect bags.csv{flags}")
    say(f"  bagspace compare bags.csv{flags} --out comparison")
