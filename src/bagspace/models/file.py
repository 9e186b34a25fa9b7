"""The model file: a zip archive, with a header that can be read without building anything."""

import io
import json
import re
import warnings
import zipfile
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, fields, replace
from pathlib import Path
from typing import Any, Literal

import numpy as np

import bagspace
from bagspace.bags import Bags
from bagspace.io.errors import ReadWarning
from bagspace.io.recipe import Recipe
from bagspace.utils.files import PathLike, atomic_path

FORMAT_VERSION = 3
_HEADER = "bagspace.json"
_MODEL = "model.json"
_FOREIGN = "foreign.skops"


@dataclass(frozen=True)
class ModelInfo:
    """The facts about a model that `model_info` reads from its file.

    Attributes
    ----------
    estimator : str
        The name of the model's class.
    n_features : int or None
        The number of features, or None if the instances are not vectors.
    feature_names : list of str or None
        The names of the features, if they had any.
    read_options : dict
        The options of `read_dataset` with which the training file was read.
    bagspace_version : str
        The version of bagspace that wrote the file.
    covariates : list of str or None
        The covariates that new bags must have.
    approximation : str or None
        How the model approximates distances, such as "1,024 landmarks".
    recipe : Recipe or None
        How the training file was read, as `stored_recipe` describes it. None in a file of format 1
        or 2.
    holds_instances : bool or None
        Whether the file holds training instances. None in a file of format 1 or 2.
    foreign_types : list of str or None
        The classes and functions that `load_model` must be given as `trusted`. Loading does not
        rely on this list. None in a file of format 1 or 2.
    n_patients : int
        How many ids of training patients and other groups the file holds a digest of.
    """

    estimator: str
    n_features: int | None
    feature_names: list[str] | None
    read_options: dict[str, Any]
    bagspace_version: str
    covariates: list[str] | None = None
    approximation: str | None = None
    recipe: Recipe | None = None
    holds_instances: bool | None = None
    foreign_types: list[str] | None = None
    n_patients: int = 0


def save_model(
    model: Any,
    path: PathLike,
    *,
    read_options: Mapping[str, Any] | None = None,
    trusted: Iterable[str] | Literal[True] = (),
    forget_patients: bool = False,
) -> ModelInfo:
    """Write a fitted model to a file, which later releases of bagspace can load too.

    Some methods predict from training instances, and their files hold those. `holds_instances`
    says whether this model does.

    Parameters
    ----------
    model : estimator
        A fitted learner, or a pipeline or search that ends in one.
    path : path
        The file to write, such as "model.skops".
    read_options : dict, optional
        Options of `read_dataset`, by which `bagspace predict` will read new files. The default is
        the options with which the training bags were read.
    trusted : list of str or True, optional
        The import paths of your own classes and functions, as for `load_model`. A model that could
        not be loaded with these is not saved. With True any model is saved, and the result's
        `foreign_types` lists what loading must trust.
    forget_patients : bool, default=False
        Whether to store no digests of the training patients' ids. With the digests,
        `bagspace.evaluate` can leave those patients out, but anyone who has the file can test
        whether an id was in training.

    Returns
    -------
    ModelInfo
        The facts about the file.

    Examples
    --------
    >>> import tempfile
    >>> from bagspace import MInD
    >>> model = MInD().fit([[[0], [9]], [[1], [8]], [[0]], [[1]]], [1, 1, 0, 0])
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     info = save_model(model, f"{folder}/model.skops")
    ...     load_model(f"{folder}/model.skops").predict([[[1], [9]]]).tolist()
    [1]
    """
    from sklearn.utils.validation import check_is_fitted

    from bagspace.learners.base.parts import approximation_of
    from bagspace.models.anonymous import count_patients, for_file, keeps_instances
    from bagspace.models.contents import Writer, dump_foreign, refuse_untrusted

    check_is_fitted(model)
    anonymous, writer = for_file(model, forget_patients=forget_patients), Writer()
    contents = json.dumps(writer.write(anonymous), indent=1)
    foreign, types = dump_foreign(writer.foreign) if writer.foreign else (b"", [])
    if trusted is not True:
        refuse_untrusted(types, _names(trusted), "The model")
    recipe = _recipe_of(model, read_options)
    info = ModelInfo(
        type(model).__name__,
        recipe.n_features,
        recipe.features,
        recipe.options,
        bagspace.__version__,
        list(recipe.covariates) or None,
        approximation_of(model) or None,
        recipe,
        keeps_instances(anonymous),
        types,
        count_patients(anonymous),
    )
    header = json.dumps({"version": FORMAT_VERSION, **asdict(info)}, default=str)
    with (
        atomic_path(path) as scratch,
        zipfile.ZipFile(scratch, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
    ):
        archive.writestr(_HEADER, header)
        archive.writestr(_MODEL, contents)
        if foreign:
            archive.writestr(_FOREIGN, foreign)
        for name, array in writer.arrays.items():
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                np.save(member, array, allow_pickle=False)
    return info


def _names(trusted: Iterable[str]) -> list[str]:
    """The import paths in a list, or in one text that has commas between them."""
    return re.findall(r"[^,\s]+", trusted) if isinstance(trusted, str) else list(trusted)


def holds_instances(model: Any) -> bool:
    """Return whether the file of a fitted model holds training instances.

    It does if the method predicts from them, as MInD does from its prototypes. A learner of your
    own is assumed to hold them.

    Parameters
    ----------
    model : estimator
        A fitted model. It need not have been saved yet.

    Examples
    --------
    >>> from bagspace.learners import MInD, Minimax
    >>> bags, y = [[[0], [9]], [[1], [8]], [[0]], [[1]]], [1, 1, 0, 0]
    >>> holds_instances(MInD().fit(bags, y)), holds_instances(Minimax().fit(bags, y))
    (True, False)
    """
    from bagspace.models.anonymous import anonymous_copy, keeps_instances

    return keeps_instances(anonymous_copy(model))


def model_info(path: PathLike) -> ModelInfo:
    """Read a model file's feature names and other facts, without loading the model.

    Parameters
    ----------
    path : path
        The model file.

    Returns
    -------
    ModelInfo
    """
    return _read_header(path)[1]


def read_new_bags(model: PathLike, path: PathLike, **options: Any) -> Bags:
    """Read bags for a saved model, in the way that its training data was read.

    Columns, covariates' types and categories, channels, sampling and merging all follow the model's
    recipe. So a bag's prediction does not depend on the other bags in its file.

    Parameters
    ----------
    model : path
        The model file.
    path : path
        The new bags, which need no labels.
    **options
        Options of `read_dataset`, such as `label_table`. They replace those of the training file.

    Warns
    -----
    ReadWarning
        For each choice that the reader made.
    """
    from bagspace.io.read import read_by_recipe

    dataset = read_by_recipe(path, stored_recipe(model), **options)
    for notice in dataset.notices:
        warnings.warn(notice, ReadWarning, stacklevel=2)
    return dataset.bags


def stored_recipe(path: PathLike) -> Recipe:
    """Return the record of how a saved model's training data was read.

    A file of format 1 or 2 has no such record, and gets one that reads as its release did.

    Parameters
    ----------
    path : path
        The model file.

    Returns
    -------
    Recipe
        It has the reader's `options`, the `columns` that had a role, and the `features` and
        `covariates` that new bags must have.
    """
    if (info := model_info(path)).recipe is not None:
        return info.recipe

    # Only the fitted model knows the covariates' categories.
    known = _recipe_of(load_model(path)) if info.covariates else Recipe()
    return replace(
        known,
        options=info.read_options | {"compensate": False},
        features=info.feature_names,
        n_features=info.n_features,
        samples_by_position=True,
    )


def _read_header(path: PathLike) -> tuple[int, ModelInfo]:
    with Path(path).open("rb") as file:
        try:
            header = json.loads(zipfile.ZipFile(file).read(_HEADER))
            if (version := header["version"]) <= FORMAT_VERSION:
                header["recipe"] = Recipe(**header["recipe"]) if "recipe" in header else None
                known = [part.name for part in fields(ModelInfo) if part.name in header]
                return version, ModelInfo(**{name: header[name] for name in known})
        except Exception:  # Each layer of a damaged archive fails in a way of its own.
            raise ValueError(f"{path} is not a bagspace model, or is damaged") from None
    raise ValueError(f"{path} has format version {version}, and needs a newer bagspace")


def load_model(path: PathLike, *, trusted: Iterable[str] = ()) -> Any:
    """Read a model that `save_model` wrote. Nothing is unpickled.

    Parameters
    ----------
    path : path
        The model file.
    trusted : list of str, optional
        Import paths of further classes and functions that the model may hold: your own, or
        scikit-learn's scorers and splitters. A file that names any other, beyond
        bagspace's and scikit-learn's estimators, is refused before anything is built.

    Returns
    -------
    estimator
        The fitted model.
    """
    from bagspace.models.contents import UntrustedError

    version, info = _read_header(path)
    try:
        with zipfile.ZipFile(path) as archive:
            model = _build(archive, version, _names(trusted), str(path))
    except (UntrustedError, MemoryError):
        raise
    except ModuleNotFoundError as error:
        raise ValueError(
            f"{path} needs the module {error.name!r}, which cannot be found. Install it, or work "
            "in the folder that has it"
        ) from None
    except Exception as error:
        raise ValueError(
            f"Cannot load {path}, which bagspace {info.bagspace_version} wrote. It is damaged, "
            f"or needs other versions of its packages: {error}"
        ) from None
    if _numbers(info.bagspace_version) > _numbers(bagspace.__version__):
        warnings.warn(
            f"{path} was fitted by bagspace {info.bagspace_version}, and this is the earlier "
            f"{bagspace.__version__}. Upgrade it to be sure of the same scores.",
            stacklevel=2,
        )
    return model


def _numbers(version: str) -> list[int]:
    return [int(number) for number in re.findall(r"\d+", version)]


def _build(archive: zipfile.ZipFile, version: int, trusted: list[str], holder: str) -> Any:
    from sklearn.base import BaseEstimator

    from bagspace.learners.base.parts import add_missing_parameters, objects_in
    from bagspace.models.contents import Reader, load_foreign

    def array(name: str) -> Any:
        # Only a member that is read to its end is compared with its checksum.
        return np.load(io.BytesIO(archive.read(f"{name}.npy")), allow_pickle=False)

    if version == 1:
        from bagspace.models.migration import load_version_1

        model = load_version_1(archive, trusted, holder)
    else:
        foreign = []
        if _FOREIGN in archive.namelist():
            from bagspace.models.migration import with_current_paths

            foreign = load_foreign(with_current_paths(archive.read(_FOREIGN)), trusted, holder)
        model = Reader(array, foreign).read(json.loads(archive.read(_MODEL)))
    for value in objects_in(model):
        if isinstance(value, BaseEstimator):
            add_missing_parameters(value)
    return model


def _recipe_of(model: Any, read_options: Mapping[str, Any] | None = None) -> Recipe:
    """How a model's training data was read. `read_options` replace those that the bags carried."""
    from bagspace.learners.base.parts import final_estimator

    names = getattr(model, "feature_names_in_", None)
    encoder = getattr(final_estimator(model), "_encoder", None)
    recipe = Recipe(
        **getattr(_first_step(model), "reading_", {}),
        features=None if names is None else list(names),
        n_features=getattr(model, "n_features_in_", None),
        covariates={n: encoder.categories.get(n) for n in encoder.names} if encoder else {},
    )
    return recipe if read_options is None else replace(recipe, options=dict(read_options))


def _first_step(model: Any) -> Any:
    """The estimator that was given the bags as they were read."""
    if hasattr(model, "best_estimator_"):
        return _first_step(model.best_estimator_)
    steps = [step for _, step in getattr(model, "steps", ()) if hasattr(step, "fit")]
    return _first_step(steps[0]) if steps else model
