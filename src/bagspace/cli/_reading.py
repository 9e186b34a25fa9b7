"""The options with which commands read a file."""

import functools
import inspect
import re
from collections.abc import Callable
from typing import Annotated, Any

import typer

Reading = dict[str, Any]
Command = Callable[..., None]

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
