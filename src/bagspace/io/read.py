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
from bagspace.io.options import ReadOptions, many_names
from bagspace.io.raw import embedded
from bagspace.io.raw.advice import advice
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
    """Read bags from a file or folder, with their labels, groups and splits.

    Most files need no options, because columns are recognised by their usual names, such as "bag",
    "slide" and "label". The result's `columns` says which column was used for what. If only the
    bags and labels are wanted, use `read_bags`.

    Parameters
    ----------
    path : str or path
        One of three things. A table with a row per instance: CSV, TSV, .xlsx, Parquet, .h5ad or
        .zarr. A folder with a file per bag: .npy, .npz, .h5, .pt, .fcs, .h5ad or .csv. Or the file
        of another MIL tool: ARFF, C4.5, MATLAB or svmlight.
    bag : str, optional
        The column that says which bag each row belongs to. In a table without a header, a column's
        name is its number, counted from 1. "plate,well" joins two columns into one id.
    label : str, list of str or False, optional
        The column of labels. False reads no labels. Several columns, as in "a,b" or "has_*", give
        each bag several labels, and must each hold 0 and 1.
    group : str or False, optional
        A column, such as the patient, whose bags must stay on the same side of every split. By
        default, every column of patients, donors or scaffolds whose values repeat is used. False
        treats the bags as unrelated.
    instance : str or False, optional
        The column of instance ids. False reads none.
    coords : two names, or False, optional
        The two columns that say where an instance lies, such as "x,y". They are not used as
        features. False lets columns named x and y be features.
    features : str or list of str, optional
        The only columns to use as features. Lists such as "a,b" and patterns such as "f*" work. By
        default, every numeric column that has no other role is a feature.
    ignore : str or list of str, optional
        Columns that are not to be features, written as for `features`.
    label_table : path or list of paths, optional
        Tables with a row per bag or per patient, which are joined to the bags. Labels, groups and
        covariates are looked for there first. For a folder, the default is its own labels.csv.
    sheet : str, optional
        The sheet to read, if a workbook has tables on several.
    decimal : {".", ","}, optional
        The decimal mark. It is needed only if all the numbers are ambiguous, as 1,234 is.
    encoding : str, optional
        The encoding of text that is not UTF-8, UTF-16 or Windows-1252.
    impute : bool or {"median", "mean", "zero"}, default=False
        How to fill missing feature values, which are otherwise an error. True means "median". A
        model computes the median or mean from its training bags, and stores it for new bags.
    format : str, optional
        One of `FORMATS`. It is needed only if the file's name and content do not show its format.
    keep : {"matched"}, optional
        Leave out the bags that have no row in a label table, or no label, group, split or
        instances. By default, such a bag is an error.
    classes : str or list of str, optional
        Keep only the bags of these classes.
    merge_by : str, optional
        A column, such as the patient. The bags that share a value in it become one bag.
    splits : str or path, optional
        Splits that were made elsewhere. Give a file with columns of ids that are headed train, val
        and test, a folder of such files, or the name of a column that has each bag's fold.
    layer : str, optional
        Which features to read, if there are several sets. This is a layer or an entry of `obsm` for
        AnnData, the number of a data set for FCS files, and an encoder's folder for torchmil.
    arcsinh : float, optional
        Replace each feature x by arcsinh(x / c) with this cofactor c. It is usually 5 for mass
        cytometry and 150 for flow cytometry.
    task : {"classification", "regression", "survival", "multilabel"}, optional
        By default, the task follows from the other options and from the labels. Fractions, or many
        different whole numbers, mean regression.
    time : str or two names, optional
        For survival, the column of times. Give two columns if one has the time of the event and the
        other the time of the last follow-up.
    event, censored : str, optional
        For survival, give one of these. `event` is a column that is 1 where the event happened, and
        `censored` is one that is 1 where it did not. If a column's name suggests the opposite
        meaning, confirm it as in `event="cens=1"`.
    covariates : str or list of str, optional
        Columns of numbers or categories that have one value for each bag, such as a patient's age.
        Models use them beside the instances. They are written as for `features`.
    max_instances : int, optional
        Sample each larger bag down to this many instances. The sample is the same each time.
    compensate : bool, optional
        Whether to apply the spillover matrices of FCS files. By default they are applied. A file
        that looks compensated already is then an error, which asks for this option.
    where : str or list of str, optional
        Keep only the bags that meet every condition, such as "site=A,B" or "site!=A,B".

    Returns
    -------
    Dataset
        The bags, their labels and what else the file says about them.

    Raises
    ------
    ValueError
        If a file is missing, damaged, ambiguous or too large, or if the data would give a wrong
        score, as it would with a column that gives the label away. The message says where the fault
        is and what to do.

    Warns
    -----
    ReadWarning
        For each choice that was made while reading. These are also the result's `notices`.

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

    It takes the parameters of `bagspace.io.read_dataset` except `splits`, and has the same errors
    and warnings. Use that function to get splits, instance labels or the role of each column.

    Returns
    -------
    bags : Bags
        The bags, in the order in which they first appear in the file, with their ids as text. If
        some are related, such as one patient's slides, `bags.groups` says which.
    y : ndarray or None
        Each bag's label as the file has it, or None if the file has no labels. See `Dataset.y`.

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
    """Read a test file, which need not have the columns that were ignored in training."""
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
    withheld = recipe.withheld if "label" not in asked or recipe.features else []
    covariates = many_names("covariates", asked.get("covariates")) or ()
    known: dict[str, Any] = {"covariates": [*recipe.covariates, *covariates], "recipe": recipe}
    if not with_targets:
        known["label"] = False
        known["withheld"] = [*withheld, *(many_names("label", asked.get("label") or None) or ())]
    while True:
        try:
            options = ReadOptions(**(reused | asked | known))
            _refuse_unused_options(Path(path).expanduser(), options, asked)
            return _assembled(path, options)
        except MissingColumnError as error:
            if error.option == "covariates" and "covariates" not in asked:
                text = (
                    f"The model needs the covariates {listed([*recipe.covariates], 5)}. Give them "
                    "as columns of the file or of a " + option("label_table")
                )
                raise MissingColumnError(text + ". " + message_of(error), error.option) from error
            if error.option == "merge_by" and "merge_by" in reused:
                text = (
                    f"The model was trained on bags that were merged by {reused['merge_by']!r}, "
                    f"and {path} has no such column. Give a " + option("label_table")
                )
                text += " that has it. If these bags need no merging, give "
                raise MissingColumnError(text + option("merge_by", False), error.option) from error
            # Another bag column would make other bags, so that choice is left to the user.
            if error.option not in reused or error.option == "bag":
                raise
            del reused[error.option]


def _assembled(path: PathLike, options: ReadOptions) -> Dataset:
    """Read and assemble a file or folder. If it holds raw objects, say how to embed them."""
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
        raise ReadError(f"{path} has texts or molecules, and no label column. {way}")
    if dataset.bags.n_features == dataset.bags.sizes.max() == 1:  # That number is a target.
        raise ReadError(
            f"{path} has texts or molecules with only one number each, which is too few to be "
            f"their features. {way}"
        )
    return dataset.with_notice(f"In {path}, only the numeric columns are used as features. {way}")


def _record(asked: dict[str, Any], dataset: Dataset) -> dict[str, Any]:
    """Return `Bags.reading` as plain values. It names no file, since it goes into model files."""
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


def _refuse_unused_options(path: Path, options: ReadOptions, asked: dict[str, Any]) -> None:
    """Refuse an option that can have no effect, since it was probably meant for another file."""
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
            raise ValueError(option(keyword) + f" is only for {needed}, which {path} is not")
