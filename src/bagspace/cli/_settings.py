"""Options that several commands take: NAME=VALUE, and the number of cores."""

from collections.abc import Iterable
from typing import Annotated, Any

import typer

Cores = Annotated[
    int | None, typer.Option(min=1, metavar="N", help="How many cores to use.  [default: all]")
]


def split_setting(text: str, option: str) -> tuple[str, str]:
    """The name, and the value as it was typed."""
    name, sign, value = text.partition("=")
    if not (sign and name.strip()):
        raise ValueError(f"{option} takes NAME=VALUE, not {text!r}")
    return name.strip(), value


def read_value(text: str, origin: str) -> Any:
    """A number, a word, a list or a mapping, as a config would read it among `params`."""
    from bagspace.study.yaml_reader import parse_yaml

    return parse_yaml(f"value: {text}", {}, origin)["value"]


def read_parameters(settings: Iterable[str] | None) -> dict[str, Any]:
    """The values of a repeated `--param`."""
    pairs = (split_setting(text, "--param") for text in settings or ())
    return {name: read_value(value, f"--param {name}") for name, value in pairs}


def threads(cores: int | None) -> int:
    """The number of cores asked for, or else of those that this process may use."""
    import joblib

    return cores or int(joblib.cpu_count())
