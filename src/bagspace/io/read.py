"""The functions that read any supported file: training data, and new bags for a model."""

import json
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

from bagspace.bags import Bags
from bagspace.io.assembly import assemble
from bagspace.io.checks import checked
from bagspace.io.cohort.held_out import with_test_set
from bagspace.io.dataset import Dataset
from bagspace.io.errors import MissingColumnError, ReadError, ReadWarning, listed
from bagspace.io.formats import torchmil
from bagspace.io.formats.bag_files import find_bag_files, own_label_table
from bagspace.io.formats.registry import ANNDATA, CSV, FOLDER, detect
from bagspace.io.options import ReadOptions
from bagspace.io.raw import embedded
from bagspace.io.raw.sources import advice
from bagspace.io.recipe import Recipe
from bagspace.utils.files import PathLike
from bagspace.utils.messages import message_of, option

_Names = str | Sequence[str] | None
_Paths = PathLike | Sequence[PathLike] | None
_NOT_RECORDED = ("label_table", "splits", "where", "by", "recipe")


def read_dataset(
    path: PathLike,
    *,
    bag: str | None = None,
    label: _Names | bool = None,
    group: str | bool | None = None,
    instance: str | bool | None = None,
    coords: _Names | bool = None,
    features: _Names = None,
    ignore: _Names = None,
    label_table: _Paths = None,
    sheet: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    impute: str | bool | None = False,
    format: str | None = None,
    keep: str | None = None,
    classes: _Names = None,
    merge_by: str | None = None,
    splits: PathLike | None = None,
    layer: str | None = None,
    arcsinh: float | None = None,
    task: str | None = None,
    time: _Names = None,
    event: str | None = None,
    censored: str | None = None,
    covariates: _Names = None,
    max_instances: int | None = None,
    compensate: bool | None = None,
    where: _Names = None,
) -> Dataset:
    """Read bags with their labels and groups, and tell which column was taken for what.

    Parameters
    ----------
    path : path
        A table with a row per instance (CSV, TSV, .xlsx, Parquet, .h5ad, .zarr), a folder with a
        file per bag (.npy, .npz, .h5, .pt, .fcs, .h5ad, .csv), or an ARFF, C4.5, MATLAB or
        svmlight-style file.
    bag, label, instance : str, optional
        The columns of bag ids, labels and instance ids, if not found by their usual names. In
        a table without a header, a column's name is its number, from 1. `label=False` reads
        no labels, and `label="a,b"` or "has_*" reads several, each a column of 0 and 1.
    group : str or False, optional
        A column, such as the patient, whose bags belong on the same side of a split. By default,
        every column of patients, donors or scaffolds that repeats. False takes bags as unrelated.
    coords : two names, or False, optional
        The columns that say where an instance lies. False lets x and y be features.
    features, ignore : str or list of str, optional
        The only columns to use as features, and columns to leave out. "a,b" and "f*" work.
    label_table : path or list of paths, optional
        Tables with a row per bag or per patient, in which whatever describes a whole bag is
        looked for first. A folder's own labels.csv is the default.
    sheet : str, optional
        The sheet of a workbook that has several tables.
    decimal : "." or ",", optional
        The decimal mark, where the numbers leave it in doubt.
    encoding : str, optional
        For text that is not UTF-8, UTF-16 or Windows-1252.
    impute : bool, "median", "mean" or "zero"
        Fill missing features; True takes the median. A model takes the median or mean of its
        training bags, and stores it for new bags.
    format : str, optional
        One of `FORMATS`, if the file's name and start do not tell.
    keep : "matched", optional
        Go on without the bags that lack a row in a table, a label, a group, a split or instances.
    classes : str or list of str, optional
        Keep only the bags of these classes.
    where : str or list of str, optional
        Keep only the bags that meet every condition, such as "site=A,B" or "site!=A,B".
    merge_by : str, optional
        A column, such as the patient, whose bags become one bag.
    splits : path or str, optional
        A file with columns of ids such as train, val and test, a folder of such files, or a column
        of folds.
    layer : str, optional
        Which features to read, where there are several sets: AnnData's layer or entry of `obsm`,
        the number of an FCS file's data set, or the encoder's folder in torchmil's features/.
    arcsinh : float, optional
        Replace each feature x by arcsinh(x / this): usually 5 for mass and 150 for flow cytometry.
    task : "classification", "regression", "survival" or "multilabel", optional
        By default it follows from the options, and labels that cannot be classes are numbers.
    time, event, censored : str, optional
        For survival: the column of times, and either one that is 1 where the event happened or one
        that is 1 where it did not. `time` may name two columns, the event's and the follow-up's.
        If a column's name says the opposite of its option, confirm it as in `event="cens=1"`.
    covariates : str or list of str, optional
        Columns of numbers or categories with one value for each bag. "a,b" and "fp*" work.
    max_instances : int, optional
        Sample each larger bag down to so many instances, the same ones each time.
    compensate : bool, optional
        Whether to apply the spillover matrices of .fcs files. By default they are applied, unless
        a file looks compensated already, which is an error that asks for this option.

    Returns
    -------
    Dataset

    Raises
    ------
    ValueError
        For a file that is missing, damaged, ambiguous or too large. It says where and why.
        Also for data that would give a wrong score, such as a column that gives the label away.

    Warns
    -----
    ReadWarning
        For each of the result's `notices`.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "slides.csv")
    ...     _ = path.write_text("slide,patient,label,f1\\na,p1,0,0.5\\nb,p1,1,2.5\\n")
    ...     data = read_dataset(path, group="patient")
    >>> data.groups.tolist(), data.columns["bag"]
    (['p1', 'p1'], ('slide',))
    """
    return _read(**locals())


def read_bags(
    path: PathLike,
    *,
    bag: str | None = None,
    label: _Names | bool = None,
    group: str | bool | None = None,
    instance: str | bool | None = None,
    coords: _Names | bool = None,
    features: _Names = None,
    ignore: _Names = None,
    label_table: _Paths = None,
    sheet: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    impute: str | bool | None = False,
    format: str | None = None,
    keep: str | None = None,
    classes: _Names = None,
    merge_by: str | None = None,
    layer: str | None = None,
    arcsinh: float | None = None,
    task: str | None = None,
    time: _Names = None,
    event: str | None = None,
    censored: str | None = None,
    covariates: _Names = None,
    max_instances: int | None = None,
    compensate: bool | None = None,
    where: _Names = None,
) -> tuple[Bags, NDArray[Any] | None]:
    """Read bags and their labels from a table, a folder or another MIL tool's file.

    The parameters are those of `bagspace.io.read_dataset`, which also reads splits.

    Returns
    -------
    bags : Bags
        In order of first appearance, with the file's ids as text. They carry their `groups`.
    y : ndarray or None
        As `Dataset.y`: the file's own labels, or None if it has none.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "molecules.csv")
    ...     _ = path.write_text("bag,label,f1\\n007,active,0.5\\n007,active,1.5\\n7,inactive,4\\n")
    ...     bags, y = read_bags(path)
    >>> bags.ids.tolist(), y.tolist()
    (['007', '7'], ['active', 'inactive'])
    """
    dataset = _read(**locals())
    return dataset.bags, dataset.y


def _read(path: PathLike, **options: Any) -> Dataset:
    dataset = read_quietly(path, **options)
    for notice in dataset.notices:
        warnings.warn(notice, ReadWarning, stacklevel=3)
    return dataset


def read_quietly(path: PathLike, test: PathLike | None = None, **asked: Any) -> Dataset:
    """As `read_dataset`, without warning of the notices. A `test` file becomes the one split."""
    options = ReadOptions(**asked)
    dataset = _assembled(path, options)
    reading = dataset.bags.reading = _record(asked, dataset) | {"found": options.found}
    if test is not None:
        tested = _test_set(test, Recipe.of(dataset.bags), asked)
        dataset = with_test_set(dataset, tested, str(test))
        dataset.bags.reading = reading
    return checked(dataset, options) if options.wants_target else dataset


def _test_set(path: PathLike, recipe: Recipe, asked: dict[str, Any]) -> Dataset:
    """A test file need not have the columns that were ignored in training."""
    try:
        return _assembled(path, ReadOptions(**asked, recipe=recipe))
    except MissingColumnError as error:
        if error.option != "ignore":
            raise
    others = {name: value for name, value in asked.items() if name != "ignore"}
    return _assembled(path, ReadOptions(**others, recipe=recipe))


def read_by_recipe(
    path: PathLike, recipe: Recipe, *, with_targets: bool = False, **asked: Any
) -> Dataset:
    """Read bags as a model's training data was read, and without their targets unless asked.

    The `asked` options replace the recipe's. A new file need not have every column that the
    training file had, but it must have those that make its bags and their features.
    """
    reused = {name: value for name, value in recipe.carried_over.items() if name not in asked}
    label = asked.get("label") or []
    withheld = recipe.withheld if "label" not in asked or recipe.features else []
    known: dict[str, Any] = {
        "covariates": [*recipe.covariates, *asked.get("covariates", ())],
        "recipe": recipe,
    }
    if not with_targets:
        known["label"] = False
        known["withheld"] = [*withheld, *([label] if isinstance(label, str) else label)]
    while True:
        try:
            options = ReadOptions(**(reused | asked | known))
            _refuse_idle_options(Path(path).expanduser(), options, asked)
            return _assembled(path, options)
        except MissingColumnError as error:
            if error.option == "covariates" and "covariates" not in asked:
                raise MissingColumnError(
                    f"The model needs the covariates {listed([*recipe.covariates], 5)}. Give them "
                    f"as columns of the file or of a "
                    + option("label_table")
                    + ". "
                    + message_of(error),
                    error.option,
                ) from error
            if error.option == "merge_by" and "merge_by" in reused:
                raise MissingColumnError(
                    f"The model was trained on bags that were merged by {reused['merge_by']!r}, "
                    f"and {path} has no such column. Give a "
                    + option("label_table")
                    + " that has it or, if these bags are whole already, "
                    + option("merge_by", False),
                    error.option,
                ) from error
            # Another bag column would make other bags, so that choice is left to the user.
            if error.option not in reused or error.option == "bag":
                raise
            del reused[error.option]


def _assembled(path: PathLike, options: ReadOptions) -> Dataset:
    path = Path(path).expanduser()
    if embedded.is_for(path, options):
        return assemble(embedded.read(path, options), options, FOLDER.name)
    table = None
    try:
        kind = detect(path, options)
        if kind is FOLDER and options.needs_label_table and not options.label_table:
            options.label_table = own_label_table(path)
        dataset = assemble(table := kind.read(path, options), options, kind.name)
    except ReadError as error:
        if not (options.trained_on and table) and (way := advice(path, table, has_failed=True)):
            error.args = (message_of(error) + f". {way}",)
        raise
    if options.trained_on or not (way := advice(path, table, has_failed=False)):
        return dataset
    if options.wants_target and dataset.y is None:
        raise ReadError(f"{path}: has raw objects and no labels under a usual name. {way}")
    if dataset.bags.n_features == dataset.bags.sizes.max() == 1:  # That number is a target.
        raise ReadError(f"{path}: has raw objects, and only one number for each. {way}")
    return dataset.with_notice(f"{path}: only its numbers are features. {way}")


def _record(asked: dict[str, Any], dataset: Dataset) -> dict[str, Any]:
    """`Bags.reading`, as plain values. It names no file, since it goes into model files."""
    given = {k: v for k, v in asked.items() if v is not None and k not in _NOT_RECORDED}
    given = {name: value for name, value in given.items() if name != "impute" or value}
    columns = {k: v for k, v in dataset.columns.items() if k not in ("features", "ignored")}
    record = {"options": given, "columns": columns}
    return dict(json.loads(json.dumps(record, default=_as_plain)))


def _as_plain(value: Any) -> Any:
    return value.tolist() if hasattr(value, "tolist") else list(value)


def _has_layers(path: Path) -> bool:
    if not path.is_dir() or torchmil.is_layout(path):
        return path.is_dir()
    found = find_bag_files(path, ReadOptions())
    return found.are_fcs or found.are_anndata


def _refuse_idle_options(path: Path, options: ReadOptions, asked: dict[str, Any]) -> None:
    """An option that could change nothing was probably meant for another file."""
    is_raw = embedded.is_raw(path, options)
    kind, tables = CSV if is_raw else detect(path, options), options.label_table
    kinds = {kind.name, *(detect(table, ReadOptions()).name for table in tables)}
    idle = {
        "layer": "layer" in asked
        and not (kind is ANNDATA or _has_layers(path))
        and "an .h5ad file, .fcs files or torchmil's folders",
        "sheet": not ("xlsx" in kinds or is_raw) and "a workbook",
        "bag": kind is FOLDER and not (tables or own_label_table(path)) and "a table",
        "compensate": kind is not FOLDER and "a folder of .fcs files",
    }
    for keyword, needed in idle.items():
        if needed and asked.get(keyword) is not None:
            raise ValueError(option(keyword) + f" is for {needed}, which {path} is not")
