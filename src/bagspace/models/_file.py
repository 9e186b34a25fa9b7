"""The model file: a skops archive, with a header that can be read without building anything."""

import json
import warnings
import zipfile
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, fields
from pathlib import Path
from typing import Any

import bagspace
from bagspace import learners
from bagspace._files import PathLike, atomic_path

FORMAT_VERSION = 1
_HEADER = "bagspace.json"

_AUTO_PARTS = (
    *("bag_views.PointSetViews", "bag_views.LandmarkViews", "bag_views.RankViews"),
    *("bag_views.StatisticViews", "instance_views.InstanceTreeViews"),
    *("instance_views.BoostingViews", "features.Columns", "features.Ranks"),
    *("heads.Ridge", "heads.Forest", "stack.Stack"),
)
# All that a file may hold beside what skops trusts: arrays, containers, scikit-learn's estimators.
# Users' files name these classes and their attributes, so even the private ones cannot be renamed.
_ALLOWED_TYPES = (
    *(f"bagspace.learners.auto.{name}" for name in _AUTO_PARTS),
    "bagspace.bags.container.Bags",
    "bagspace.distances.precomputed.PrecomputedMeasure",
    "bagspace.learners._head.Head",
    "bagspace.learners._linear.HingeClassifier",
    "bagspace.learners._linear.LogisticClassifier",
    "bagspace.learners.mild_bag._MarginSVC",
    "numpy.dtype",
    "scipy.sparse._csr.csr_array",
    "scipy.sparse._csr.csr_matrix",
    "sklearn.tree._tree.Tree",
)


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
    """

    estimator: str
    n_features: int | None
    feature_names: list[str] | None
    read_options: dict[str, Any]
    bagspace_version: str


def save_model(
    model: Any,
    path: PathLike,
    *,
    read_options: Mapping[str, Any] | None = None,
    trusted: Iterable[str] = (),
) -> None:
    """Write a fitted model. **The file contains the training instances, ids and labels.**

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
    import skops.io
    from sklearn.utils.validation import check_is_fitted

    check_is_fitted(model)
    names = getattr(model, "feature_names_in_", None)
    info = ModelInfo(
        type(model).__name__,
        getattr(model, "n_features_in_", None),
        None if names is None else list(names),
        dict(read_options or {}),
        bagspace.__version__,
    )
    header = json.dumps({"version": FORMAT_VERSION, **asdict(info)}, default=str)
    with atomic_path(path) as scratch:
        skops.io.dump(model, scratch, compression=zipfile.ZIP_DEFLATED, compresslevel=1)
        _refuse_foreign(skops.io.get_untrusted_types(file=scratch), trusted, "The model")
        with zipfile.ZipFile(scratch, "a", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr(_HEADER, header)


def model_info(path: PathLike) -> ModelInfo:
    """Read a model file's feature names and reading options, without loading the model."""
    with Path(path).open("rb") as file:
        try:
            header = json.loads(zipfile.ZipFile(file).read(_HEADER))
            if header["version"] <= FORMAT_VERSION:
                return ModelInfo(**{part.name: header[part.name] for part in fields(ModelInfo)})
        except Exception:  # Each layer of a damaged archive fails in a way of its own.
            raise ValueError(f"{path} is not a bagspace model, or is damaged") from None
    raise ValueError(f"{path} has format version {header['version']}, and needs a newer bagspace")


def load_model(path: PathLike, *, trusted: Iterable[str] = ()) -> Any:
    """Read a model that `save_model` wrote. Nothing is unpickled.

    Parameters
    ----------
    path : path
    trusted : list of str, optional
        Import paths of further classes and functions that the model may hold: your own, or
        scikit-learn's scorers, splitters and search trees. A file that names any other, beyond
        bagspace's and scikit-learn's estimators, is refused before anything is built.

    Returns
    -------
    estimator
    """
    info = model_info(path)
    import skops.io
    from skops.io.exceptions import UntrustedTypesFoundException

    own = list(trusted)
    try:
        model = skops.io.load(path, trusted=[*_ALLOWED_TYPES, *_learner_paths(), *own])
    except UntrustedTypesFoundException:
        _refuse_foreign(skops.io.get_untrusted_types(file=path), own, str(path))
        raise
    except MemoryError:
        raise
    except Exception as error:
        raise ValueError(
            f"Cannot load {path}, which bagspace {info.bagspace_version} wrote: {error}"
        ) from None
    if info.bagspace_version != bagspace.__version__:
        warnings.warn(
            f"{path} was fitted by bagspace {info.bagspace_version}, and this is "
            f"{bagspace.__version__}. Its scores may differ.",
            stacklevel=2,
        )
    return model


def _learner_paths() -> list[str]:
    return [f"{getattr(learners, name).__module__}.{name}" for name in learners.__all__]


def _refuse_foreign(found: Iterable[str], trusted: Iterable[str], holder: str) -> None:
    if foreign := sorted(set(found) - {*_ALLOWED_TYPES, *_learner_paths(), *trusted}):
        raise ValueError(
            f"{holder} holds {', '.join(foreign)}, and loading that could run foreign code. If "
            "you trust it, name it in `trusted` of save_model and load_model."
        )
