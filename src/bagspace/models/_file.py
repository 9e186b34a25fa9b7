"""The model file: a zip archive, with a header that can be read without building anything."""

import io
import json
import warnings
import zipfile
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, fields
from pathlib import Path
from typing import Any

import numpy as np

import bagspace
from bagspace._files import PathLike, atomic_path

FORMAT_VERSION = 2
_HEADER = "bagspace.json"
_MODEL = "model.json"
_FOREIGN = "foreign.skops"


@dataclass(frozen=True)
class ModelInfo:
    """What a model file says of itself.

    Attributes
    ----------
    estimator : str
        The name of the model's class.
    n_features : int or None
    feature_names : list of str or None
    read_options : dict
        The options of `read_dataset` with which the training file was read.
    bagspace_version : str
    covariates : list of str or None
        Those that new bags must have.
    approximation : str or None
        What the model approximates distances by, such as "1,024 landmarks".
    """

    estimator: str
    n_features: int | None
    feature_names: list[str] | None
    read_options: dict[str, Any]
    bagspace_version: str
    covariates: list[str] | None = None
    approximation: str | None = None


def save_model(
    model: Any,
    path: PathLike,
    *,
    read_options: Mapping[str, Any] | None = None,
    trusted: Iterable[str] = (),
) -> None:
    """Write a fitted model. **The file can contain training instances, ids and labels.**

    Parameters
    ----------
    model : estimator
    path : path
    read_options : dict, optional
        Options of `read_dataset`, by which `bagspace predict` will read new files.
    trusted : list of str, optional
        As for `load_model`. A model that could not be loaded with these is not saved.

    Examples
    --------
    >>> import tempfile
    >>> from bagspace import MInD
    >>> model = MInD().fit([[[0], [9]], [[1], [8]], [[0]], [[1]]], [1, 1, 0, 0])
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     save_model(model, f"{folder}/model.skops")
    ...     load_model(f"{folder}/model.skops").predict([[[1], [9]]]).tolist()
    [1]
    """
    from sklearn.utils.validation import check_is_fitted

    from bagspace.learners.parts import approximation_of, final_estimator
    from bagspace.models._contents import Writer
    from bagspace.models._foreign import dump_foreign

    check_is_fitted(model)
    names = getattr(model, "feature_names_in_", None)
    covariates = getattr(final_estimator(model), "covariate_names_in_", None)
    info = ModelInfo(
        type(model).__name__,
        getattr(model, "n_features_in_", None),
        None if names is None else list(names),
        dict(read_options or {}),
        bagspace.__version__,
        None if covariates is None else list(covariates),
        approximation_of(model) or None,
    )
    header = json.dumps({"version": FORMAT_VERSION, **asdict(info)}, default=str)
    writer = Writer()
    contents = json.dumps(writer.write(model), indent=1)
    with (
        atomic_path(path) as scratch,
        zipfile.ZipFile(scratch, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
    ):
        archive.writestr(_HEADER, header)
        archive.writestr(_MODEL, contents)
        if writer.foreign:
            archive.writestr(_FOREIGN, dump_foreign(writer.foreign, list(trusted)))
        for name, array in writer.arrays.items():
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                np.save(member, array, allow_pickle=False)


def model_info(path: PathLike) -> ModelInfo:
    """Read a model file's feature names and reading options, without loading the model."""
    return _read_header(path)[1]


def _read_header(path: PathLike) -> tuple[int, ModelInfo]:
    with Path(path).open("rb") as file:
        try:
            header = json.loads(zipfile.ZipFile(file).read(_HEADER))
            if (version := header["version"]) <= FORMAT_VERSION:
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
    trusted : list of str, optional
        Import paths of further classes and functions that the model may hold: your own, or
        scikit-learn's scorers and splitters. A file that names any other, beyond
        bagspace's and scikit-learn's estimators, is refused before anything is built.

    Returns
    -------
    estimator
    """
    from bagspace.models._foreign import UntrustedError

    version, info = _read_header(path)
    try:
        with zipfile.ZipFile(path) as archive:
            model = _build(archive, version, list(trusted), str(path))
    except (UntrustedError, MemoryError):
        raise
    except Exception as error:
        raise ValueError(
            f"Cannot load {path}, which bagspace {info.bagspace_version} wrote. It is damaged, "
            f"or needs other versions of its packages: {error}"
        ) from None
    if info.bagspace_version != bagspace.__version__:
        warnings.warn(
            f"{path} was fitted by bagspace {info.bagspace_version}, and this is "
            f"{bagspace.__version__}. Its scores may differ.",
            stacklevel=2,
        )
    return model


def _build(archive: zipfile.ZipFile, version: int, trusted: list[str], holder: str) -> Any:
    from sklearn.base import BaseEstimator

    from bagspace.learners.parts import add_missing_parameters
    from bagspace.models._contents import Reader, objects_in
    from bagspace.models._foreign import load_foreign
    from bagspace.models._version1 import load_version_1

    def array(name: str) -> Any:
        # Only a member that is read to its end is compared with its checksum.
        return np.load(io.BytesIO(archive.read(f"{name}.npy")), allow_pickle=False)

    if version == 1:
        model = load_version_1(archive, trusted, holder)
    else:
        has_foreign = _FOREIGN in archive.namelist()
        foreign = load_foreign(archive.read(_FOREIGN), trusted, holder) if has_foreign else []
        model = Reader(array, foreign).read(json.loads(archive.read(_MODEL)))
    for value in objects_in(model):
        if isinstance(value, BaseEstimator):
            add_missing_parameters(value)
    return model
