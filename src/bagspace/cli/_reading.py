"""The options with which commands read a file."""

import functools
import inspect
from collections.abc import Callable
from typing import Annotated, Any

import typer

from bagspace.tasks.catalog import TASKS

Reading = dict[str, Any]
Command = Callable[..., None]

_OPTIONS: dict[str, tuple[str | None, str]] = {
    "bag": ("COLUMN", "The column of bag ids, if it has no usual name."),
    "label": ("COLUMN", "The column of labels; several as A,B,...; or `none`."),
    "task": ("NAME", f"{', '.join(TASKS)}. By default the labels tell."),
    "time": (
        "COLUMN",
        "For survival: the time of the event or last follow-up, in one column or A,B.",
    ),
    "event": ("COLUMN", "With --time: 1 where the event happened. COLUMN=1 confirms that."),
    "censored": ("COLUMN", "In place of --event: 1 where it did not."),
    "covariates": ("A,B,...", "Numbers or categories that describe each bag; * matches any text."),
    "group": ("COLUMN", "Keep bags with the same value together. By default, patients; or `none`."),
    "instance": ("COLUMN", "The column of instance ids."),
    "coords": ("X,Y", "The columns of coordinates, or `none`."),
    "features": ("A,B,...", "Use only these columns as features; * matches any text."),
    "ignore": ("A,B,...", "Leave these columns out."),
    "label_table": ("FILE", "A table with a row per bag or patient. Can be repeated."),
    "keep": ("matched", "Go on without the bags that lack a row, a label or instances."),
    "classes": ("A,B,...", "Keep only these classes."),
    "merge_by": (
        "COLUMN",
        "Make one bag of all with the same value, such as a patient; or `none`.",
    ),
    "splits": ("PATH|COLUMN", "Files of train, val and test ids, or a column of folds."),
    "layer": ("NAME", "The layer or obsm entry of an .h5ad file, in place of X."),
    "arcsinh": ("COFACTOR", "Transform the features: 5 for mass, 150 for flow cytometry."),
    "compensate": (None, "Whether to apply the spillover matrix of each .fcs file."),
    "max_instances": ("N", "Sample each larger bag down to so many instances."),
    "sheet": ("NAME", "The sheet of a workbook."),
    "decimal": (".|,", "The decimal mark."),
    "encoding": ("NAME", "For text that is not UTF-8, UTF-16 or Windows-1252."),
    "impute": ("median|mean|zero", "Fill missing features, from the training bags."),
    "format": ("NAME", "csv, xlsx, parquet, arff, c45, matlab, svmlight, folder or h5ad."),
}
_CAN_BE_NONE = ("label", "coords", "group", "merge_by")
_KINDS: dict[str, Any] = dict.fromkeys(
    ("features", "ignore", "label_table", "classes", "covariates"), list[str]
)
_KINDS |= {"arcsinh": float, "max_instances": int, "compensate": bool}
_OF_LABELS = ("group", "classes", "task", "time", "event", "censored", "covariates")


def reads_bags(*, labels: bool, splits: bool = False) -> Callable[[Command], Command]:
    """Give a command the reader's options. It gets those that were used as `reading`."""
    unused = (() if labels else _OF_LABELS) + (() if splits else ("splits",))
    names = [name for name in _OPTIONS if name not in unused]

    def decorate(command: Command) -> Command:
        @functools.wraps(command)
        def collect(**arguments: Any) -> None:
            given = {name: value for name in names if (value := arguments.pop(name)) or value == 0}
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
    annotation = Annotated[_KINDS.get(name, str) | None, option]  # type: ignore[valid-type]
    return inspect.Parameter(
        name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation
    )


def _flag(name: str) -> str:
    flag = name.replace("_", "-")
    return f"--{flag}/--no-{flag}" if _KINDS.get(name) is bool else f"--{flag}"
