"""The options with which commands read a file, and reading it."""

import functools
import inspect
import re
import warnings
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from bagspace.cli._console import progress, tell

if TYPE_CHECKING:
    from bagspace.bags import Bags
    from bagspace.io import Dataset

Reading = dict[str, Any]
Command = Callable[..., None]

File = Annotated[
    Path,
    typer.Argument(
        metavar="FILE", help="A table with a row per instance, or a folder with a file per bag."
    ),
]

_OPTIONS = {
    "bag": ("COLUMN", "The column of bag ids, if it has no usual name."),
    "label": ("COLUMN", "The column of labels, or `none`."),
    "group": ("COLUMN", "A column, such as the patient, whose bags no split may part."),
    "instance": ("COLUMN", "The column of instance ids."),
    "coords": ("X,Y", "The columns of coordinates, or `none`."),
    "features": ("A,B,...", "Use only these columns as features; * matches any text."),
    "ignore": ("A,B,...", "Leave these columns out."),
    "label_table": ("FILE", "A second table with a row per bag, for labels and groups."),
    "sheet": ("NAME", "The sheet of a workbook."),
    "decimal": (".|,", "The decimal mark."),
    "encoding": ("NAME", "For text that is not UTF-8, UTF-16 or Windows-1252."),
    "impute": ("median|mean|zero", "Fill missing features from their column."),
    "format": ("NAME", "csv, xlsx, parquet, arff, c45, matlab, svmlight or folder."),
}
_CAN_BE_NONE = ("label", "coords")
_REPEATABLE = ("features", "ignore")
# The others, such as the sheet, describe the training file alone.
_REUSED = ("bag", "instance", "coords", "features", "ignore", "decimal", "encoding", "impute")
_KEYWORD = re.compile(rf"\b({'|'.join(_OPTIONS)})=(False|(?=[\s.,;:)]|$))")


def reads_bags(*, labels: bool) -> Callable[[Command], Command]:
    """Give a command the reader's options. It gets those that were used as `reading`."""
    names = [name for name in _OPTIONS if labels or name not in ("group", "label_table")]

    def decorate(command: Command) -> Command:
        @functools.wraps(command)
        def collect(**arguments: Any) -> None:
            given = {name: value for name in names if (value := arguments.pop(name))}
            off = {name: False for name in _CAN_BE_NONE if given.get(name) == "none"}
            command(**arguments, reading=given | off)

        signature = inspect.signature(command)
        own = [part for part in signature.parameters.values() if part.name != "reading"]
        parameters = [*own, *map(_parameter, names)]
        collect.__signature__ = signature.replace(parameters=parameters)  # type: ignore[attr-defined]
        collect.__annotations__ = {part.name: part.annotation for part in parameters}
        return collect

    return decorate


def _parameter(name: str) -> inspect.Parameter:
    metavar, text = _OPTIONS[name]
    option = typer.Option(_flag(name), metavar=metavar, help=text)
    kind = list[str] if name in _REPEATABLE else str
    annotation = Annotated[kind | None, option]  # type: ignore[valid-type]
    return inspect.Parameter(
        name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation
    )


def _flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def as_options(message: str) -> str:
    """Reword the reader's advice, such as `label=`, for the command line."""
    return _KEYWORD.sub(lambda match: _flag(match[1]) + (" none" if match[2] else ""), message)


def read(path: Path, reading: Mapping[str, Any]) -> "Dataset":
    """Read a file, and pass on what the reader has to say."""
    from bagspace import io

    with progress(f"Reading {path.name}"), warnings.catch_warnings():
        warnings.simplefilter("ignore", io.ReadWarning)
        dataset = io.read_dataset(path, **reading)
    for notice in dataset.notices:
        tell("note", as_options(notice))
    return dataset


def read_unlabelled(path: Path, reading: Reading, trained: Reading | None = None) -> "Bags":
    """Read bags alone, by the user's options and else by those of the training file.

    A new file need not have every column that the training file had, such as its labels.
    """
    from bagspace.io.errors import MissingColumnError

    trained = trained or {}
    reused = {name: trained[name] for name in _REUSED if name in trained and name not in reading}
    roles = (reading.get("label", trained.get("label")), trained.get("group"))
    unused = [name for name in roles if name]
    while True:
        options: Reading = reused | reading | {"label": False}
        try:
            return read(path, options | {"ignore": [*options.get("ignore", ()), *unused]}).bags
        except MissingColumnError as error:
            if error.option == "ignore" and unused:
                unused.pop()
            # Another bag column would make other bags, so that choice is left to the user.
            elif error.option in reused and error.option != "bag":
                del reused[error.option]
            else:
                raise


def matched(bags: "Bags", names: Any, count: int | None, path: Path) -> "Bags":
    """The bags of a file with the features of another, in their order."""
    from bagspace import io

    try:
        return io.match_features(bags, names, count) if count else bags
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None
