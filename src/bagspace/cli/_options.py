"""Arguments and options that several commands take."""

from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any

import typer

File = Annotated[
    Path,
    typer.Argument(
        metavar="FILE", help="A table with a row per instance, or a folder with a file per bag."
    ),
]
ModelFile = Annotated[Path, typer.Argument(metavar="MODEL", help="A file from `bagspace fit`.")]
Positive = Annotated[
    str | None,
    typer.Option(
        metavar="LABEL",
        help="The class to detect, such as `tumour`. "
        "Not needed if it is called 1, yes, true or positive.",
    ),
]
Exact = Annotated[
    bool,
    typer.Option(
        "--exact", help="Use exact distances and every bag, even where large data makes that slow."
    ),
]
Cores = Annotated[
    int | None, typer.Option(min=1, metavar="N", help="How many cores to use.  [default: all]")
]


def read_value(text: str, origin: str) -> Any:
    """A number, a word, a list or a mapping, as a config would read it among `params`."""
    from bagspace.study.yaml_reader import parse_yaml

    return parse_yaml(f"value: {text}", {}, origin)["value"]


def read_parameters(settings: Iterable[str] | None) -> dict[str, Any]:
    """The values of a repeated `--param`."""
    parameters = {}
    for text in settings or ():
        name, sign, value = text.partition("=")
        if not (sign and (name := name.strip())):
            raise ValueError(f"--param takes NAME=VALUE, not {text!r}")
        parameters[name] = read_value(value, f"--param {name}")
    return parameters


def threads(cores: int | None) -> int:
    """The number of cores asked for, or else of those that this process may use."""
    import joblib

    return cores or int(joblib.cpu_count())
