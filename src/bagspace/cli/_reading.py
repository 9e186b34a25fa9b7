"""The options of `read_dataset`, for every command that reads bags."""

import functools
import inspect
from collections.abc import Callable
from typing import Annotated, Any

import typer

from bagspace.tasks.catalog import TASKS

Reading = dict[str, Any]
Command = Callable[..., None]

COLUMNS = "Which column is what"
# Under each heading of `--help`, every option's placeholder and help text.
_PANELS: dict[str, dict[str, tuple[str | None, str]]] = {
    COLUMNS: {
        "bag": (
            "COLUMN",
            "The column that says to which bag each row belongs, or several such as PLATE,WELL. "
            "Not needed if it has a usual name, such as bag or slide.",
        ),
        "label": (
            "COLUMN",
            "The column of labels, or `none` to read no labels. If a bag can have several labels, "
            "name a column of 0 and 1 for each, as A,B.",
        ),
        "label_table": (
            "FILE",
            "A separate table with a row per bag or per patient, which holds the labels or other "
            "columns. Can be repeated.",
        ),
        "instance": ("COLUMN", "The column of instance ids."),
        "coords": (
            "X,Y",
            "The two columns that say where an instance lies, such as a tile on its slide. With "
            "`none`, columns called x and y are features.",
        ),
        "features": (
            "A,B,...",
            "Use only these columns as features. A * matches any text, as in 'CD*'.",
        ),
        "ignore": ("A,B,...", "Do not use these columns as features."),
    },
    "What is predicted": {
        "task": (
            "NAME",
            f"The task, one of {', '.join(TASKS)}. By default it follows from the labels.",
        ),
        "time": (
            "COLUMN",
            "For survival, the column with the time of the event or of the last follow-up. If each "
            "has its own column, name both as A,B.",
        ),
        "event": (
            "COLUMN",
            "For survival, the column that is 1 where the event happened. If its name suggests the "
            "opposite, confirm it as COLUMN=1.",
        ),
        "censored": (
            "COLUMN",
            "In place of --event, the column that is 1 where the event did not happen.",
        ),
        "covariates": (
            "A,B,...",
            "Also use these columns, which describe a whole bag, such as age or stage. A * matches "
            "any text.",
        ),
    },
    "Choosing and grouping bags": {
        "where": (
            "COLUMN=A,B,...",
            "Keep only the bags that have one of these values. With != in place of =, keep all the "
            "others. Can be repeated.",
        ),
        "classes": ("A,B,...", "Keep only the bags of these classes."),
        "keep": (
            "matched",
            "Leave out the bags that lack a label or instances, instead of stopping.",
        ),
        "merge_by": (
            "COLUMN",
            "Merge the bags that share a value of this column into one bag, such as all of a "
            "patient's slides. `none` turns off the merging that a model was trained with.",
        ),
        "group": (
            "COLUMN",
            "The column that marks related bags, such as the slides of one patient. They are never "
            "divided between training and testing. Columns of patients, donors and scaffolds are "
            "found by their names, and `none` treats all bags as unrelated.",
        ),
        "splits": (
            "PATH|COLUMN",
            "Use your own training and test sets in place of random folds. Give a column of folds "
            "or sites, or files or a folder that list the ids of each set. A * matches any text.",
        ),
    },
    "Preparing the instances": {
        "impute": (
            "median|mean|zero",
            "Fill missing values with the median or the mean of the training bags, or with zero.",
        ),
        "compensate": (
            None,
            "Whether to apply the spillover matrix of each .fcs file. By default it is applied, "
            "and the command stops if a file looks compensated already.",
        ),
        "arcsinh": (
            "COFACTOR",
            "Replace each value x by arcsinh(x / COFACTOR). The usual cofactor is 5 for mass "
            "cytometry and 150 for flow cytometry.",
        ),
        "max_instances": (
            "N",
            "Keep a sample of at most N instances of each bag. It is the same sample each time.",
        ),
    },
    "File formats": {
        "format": (
            "NAME",
            "The format, if the file's name does not show it: csv, xlsx, parquet, arff, c45, "
            "matlab, svmlight, folder or h5ad.",
        ),
        "sheet": ("NAME", "The sheet to read, if a workbook has several."),
        "layer": (
            "NAME",
            "Which features to read, if there are several sets. Give a layer or obsm entry of "
            "AnnData, the number of a data set in an FCS file, or an encoder's folder of torchmil.",
        ),
        "decimal": (".|,", "The decimal mark, if the numbers leave it in doubt."),
        "encoding": ("NAME", "The text's encoding, if it is not UTF-8, UTF-16 or Windows-1252."),
    },
}
_OPTIONS = {name: (title, *own) for title, panel in _PANELS.items() for name, own in panel.items()}
_CAN_BE_NONE = ("label", "coords", "group", "merge_by")
# All other options take one text.
_TYPES: dict[str, Any] = dict.fromkeys(
    ("features", "ignore", "label_table", "classes", "covariates", "where"), list[str]
)
_TYPES |= {"arcsinh": float, "max_instances": int, "compensate": bool}
_OF_LABELS = ("group", "classes", *_PANELS["What is predicted"])


def reads_bags(*, labels: bool, splits: bool = False) -> Callable[[Command], Command]:
    """Add the reader's options to a command. It gets those that the user gave as `reading`."""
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


def reading_option(name: str) -> Any:
    """Return the Typer option for one keyword of `read_dataset`."""
    panel, metavar, text = _OPTIONS[name]
    flag = name.replace("_", "-")
    flags = f"--{flag}/--no-{flag}" if _TYPES.get(name) is bool else f"--{flag}"
    return typer.Option(flags, metavar=metavar, help=text, rich_help_panel=panel)


def _parameter(name: str) -> inspect.Parameter:
    annotation = Annotated[_TYPES.get(name, str) | None, reading_option(name)]  # type: ignore[valid-type]
    return inspect.Parameter(
        name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation
    )
