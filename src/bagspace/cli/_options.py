"""The arguments and options that several commands take. `_reading.py` has those of the reader."""

from collections.abc import Iterable
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer

from bagspace.tasks.catalog import METRICS

# `--help` lists these options under a heading of their own.
report_option = partial(typer.Option, rich_help_panel="The report")
machine_option = partial(typer.Option, rich_help_panel="Computing")

File = Annotated[
    Path,
    typer.Argument(
        metavar="FILE",
        help="The bags: a table with a row per instance, or a folder with a file per bag.",
    ),
]
ModelFile = Annotated[
    Path, typer.Argument(metavar="MODEL", help="A model file, as `bagspace fit` writes it.")
]
Positive = Annotated[
    str | None,
    typer.Option(
        metavar="LABEL",
        help="The class to detect, such as `tumour`. Not needed if it is called 1, yes, true or "
        "positive. If there are more than two classes, it is set against all the others.",
    ),
]
Trust = Annotated[
    list[str] | None,
    typer.Option(
        "--trusted",
        metavar="CLASS,...",
        help="Allow the model to run these classes and functions of your own, which `fit` listed. "
        "Only a model with your own code needs it.",
    ),
]
RankBy = Annotated[
    str | None,
    report_option(
        metavar="NAME",
        help=f"The metric to rank by, one of {', '.join(METRICS)}. The default is auc, r2 or "
        "c_index, by the task.",
    ),
]
By = Annotated[
    str | None,
    report_option(
        metavar="COLUMN", help="Also give the metrics for each value of this column, such as site."
    ),
]
Style = Annotated[
    str | None,
    report_option(
        metavar="NAME|FILE",
        help="Draw the figures in a Matplotlib style, given by its name or as a .mplstyle file.",
    ),
]
Title = Annotated[
    str | None,
    report_option(
        metavar="TEXT", help="What the report calls the data. The default is the file's name."
    ),
]
Exact = Annotated[
    bool,
    machine_option(
        "--exact",
        help="Approximate nothing, however long that takes. Otherwise some methods use an "
        "approximation on large data, and a note says so.",
    ),
]
Cores = Annotated[
    int | None,
    machine_option(min=1, metavar="N", help="How many cores to use. The default is all of them."),
]
Device = Annotated[
    str,
    machine_option(
        metavar="cpu|cuda",
        help="With cuda, distances and neural networks are computed on an NVIDIA GPU. That needs "
        "`pip install 'bagspace[deep]'`.",
    ),
]


def read_value(text: str, origin: str) -> Any:
    """Parse a number, a word, a list or a mapping, as a config would. Errors name the `origin`."""
    from bagspace.study.yaml_reader import parse_yaml

    return parse_yaml(f"value: {text}", {}, origin)["value"]


def read_parameters(settings: Iterable[str] | None) -> dict[str, Any]:
    """Parse the values of a repeated `--param`."""
    parameters = {}
    for text in settings or ():
        name, sign, value = text.partition("=")
        if not (sign and (name := name.strip())):
            raise ValueError(f"--param takes NAME=VALUE, not {text!r}")
        parameters[name] = read_value(value, f"--param {name}")
    return parameters


def threads(cores: int | None) -> int:
    """Return the number of cores that was asked for, or else all that this process may use."""
    import joblib

    return cores or int(joblib.cpu_count())
