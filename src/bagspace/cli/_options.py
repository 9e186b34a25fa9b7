"""The arguments and options that several commands take, with those for reading a file."""

import functools
import inspect
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Annotated, Any

import typer

from bagspace.tasks.catalog import TASKS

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
Device = Annotated[
    str,
    typer.Option(
        metavar="cpu|cuda",
        help="With cuda, search for nearest instances and run networks on an NVIDIA GPU. "
        "That needs the `deep` extra.",
    ),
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


Reading = dict[str, Any]
Command = Callable[..., None]

# Each option's placeholder and help text.
_OPTIONS: dict[str, tuple[str | None, str]] = {
    "bag": (
        "COLUMN",
        "The column of bag ids, or several such as PLATE,WELL. Not needed for a usual name, such "
        "as bag or slide.",
    ),
    "label": ("COLUMN", "The column of labels, or `none`. For several labels per bag, A,B,..."),
    "task": ("NAME", f"One of {', '.join(TASKS)}. By default it follows from the labels."),
    "time": (
        "COLUMN",
        "For survival: the time of the event or of the last follow-up. If each has its own "
        "column, name both as A,B.",
    ),
    "event": (
        "COLUMN",
        "With --time: the column that is 1 where the event happened. If its name suggests the "
        "opposite, confirm it as COLUMN=1.",
    ),
    "censored": ("COLUMN", "In place of --event: the column that is 1 where there was no event."),
    "covariates": (
        "A,B,...",
        "Columns that describe a whole bag, such as age or stage; * matches any text.",
    ),
    "group": (
        "COLUMN",
        "Keep the bags that share a value on one side of every split. By default these are a "
        "patient's bags; `none` treats all bags as unrelated.",
    ),
    "instance": ("COLUMN", "The column of instance ids."),
    "coords": ("X,Y", "The two columns that say where an instance lies, or `none`."),
    "features": ("A,B,...", "Use only these columns as features; * matches any text."),
    "ignore": ("A,B,...", "Do not use these columns as features."),
    "label_table": (
        "FILE",
        "A table of labels with a row per bag or patient. Repeat it for more columns or more bags.",
    ),
    "keep": ("matched", "Leave out the bags that lack a label or instances, instead of stopping."),
    "classes": ("A,B,...", "Keep only the bags of these classes."),
    "where": (
        "COLUMN=A,B,...",
        "Keep only the bags with one of these values or, with !=, all others. Can be repeated.",
    ),
    "merge_by": (
        "COLUMN",
        "Merge the bags that share a value, such as a patient's slides, into one; or `none`.",
    ),
    "splits": (
        "PATH|COLUMN",
        "Your own splits: files or folders that list train and test ids, or columns of folds; "
        "* matches any text.",
    ),
    "layer": (
        "NAME",
        "Which features to read: a layer or obsm entry of AnnData, the number of an FCS file's "
        "data set, or an encoder's folder of torchmil.",
    ),
    "arcsinh": (
        "COFACTOR",
        "Replace each feature x by arcsinh(x / COFACTOR): usually 5 for mass cytometry and 150 "
        "for flow cytometry.",
    ),
    "compensate": (None, "Whether to apply the spillover matrix of each .fcs file."),
    "max_instances": ("N", "Sample each larger bag down to N instances, the same ones each time."),
    "sheet": ("NAME", "The sheet to read, if a workbook has several."),
    "decimal": (".|,", "The decimal mark, if the numbers leave it in doubt."),
    "encoding": ("NAME", "The text's encoding, if it is not UTF-8, UTF-16 or Windows-1252."),
    "impute": ("median|mean|zero", "Fill missing features with this value of the training bags."),
    "format": (
        "NAME",
        "The format, if the file's name does not tell: csv, xlsx, parquet, arff, c45, matlab, "
        "svmlight, folder or h5ad.",
    ),
}
_CAN_BE_NONE = ("label", "coords", "group", "merge_by")
_KINDS: dict[str, Any] = dict.fromkeys(
    ("features", "ignore", "label_table", "classes", "covariates", "where"), list[str]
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
