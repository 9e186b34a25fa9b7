"""Getting what a command works on: bags, their labels, a model."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

from bagspace.cli._console import listed, progress, tell
from bagspace.cli._options import threads
from bagspace.cli._reading import Reading
from bagspace.io.split_folder import splits_path

if TYPE_CHECKING:
    from bagspace.bags import Bags
    from bagspace.io import Dataset
    from bagspace.models import ModelInfo

# Other options, such as the sheet, describe the training file alone.
_REUSED = (
    *("bag", "instance", "coords", "features", "ignore", "merge_by"),
    *("decimal", "encoding", "impute", "layer", "arcsinh", "max_instances"),
)


def input_files(file: Path, reading: Reading) -> list[Any]:
    """All that a command reads its bags from, which it must not write over."""
    return [file, *reading.get("label_table", ()), splits_path(reading.get("splits"))]


def tell_in_flags(kind: str, text: str) -> None:
    from bagspace.io.options import as_flags

    tell(kind, as_flags(text))


def read(path: Path, reading: Reading) -> "Dataset":
    """Read a file, and pass on what the reader has to say. Its leaks are left to `checked`."""
    from bagspace.io.read import read_quietly

    with progress(f"Reading {path.name}"):
        dataset = read_quietly(path, **reading)
    for notice in dataset.notices:
        if notice not in dataset.leaks:
            tell_in_flags("note", notice)
    return dataset


def checked(dataset: "Dataset") -> list[str]:
    """What in a dataset could mislead."""
    from bagspace.evaluation.checks import check_dataset
    from bagspace.io.options import as_flags

    with progress("Checking"):
        return [as_flags(warning) for warning in check_dataset(dataset)]


def read_unlabelled(path: Path, reading: Reading, model: "ModelInfo | None" = None) -> "Bags":
    """Read bags alone, by the user's options and else by those of a model's training file.

    A new file need not have every column that the training file had, such as its labels.
    """
    from bagspace.io.errors import MissingColumnError

    trained = model.read_options if model else {}
    reused = {name: trained[name] for name in _REUSED if name in trained and name not in reading}
    label = reading.get("label", trained.get("label"))
    roles = [trained.get(name) for name in ("group", "time", "event", "censored")]
    roles += label if isinstance(label, list) else [label]
    known = {
        "label": False,
        "withheld": [name for name in roles if name],
        "covariates": model.covariates if model else None,
        "trained_on": set(model.feature_names or ()) if model else (),
    }
    while True:
        try:
            return read(path, reused | reading | known).bags
        except MissingColumnError as error:
            if error.option == "covariates" and model:
                raise ValueError(
                    f"The model needs the covariates {listed(model.covariates or ())}. Give them "
                    f"as columns of the file or of a --label-table. {error}"
                ) from None
            # Another bag column would make other bags, so that choice is left to the user.
            if error.option not in reused or error.option == "bag":
                raise
            if error.option == "merge_by":
                tell(
                    "warning",
                    f"The model's bags were merged by {reused['merge_by']!r}, and these are not. "
                    "To merge them, give a --label-table that has this column",
                )
            del reused[error.option]


def matched(bags: "Bags", names: Any, count: int | None, path: Path) -> "Bags":
    """The bags of a file with the features of another, in their order."""
    from bagspace import io

    try:
        return io.match_features(bags, names, count) if count else bags
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None


def model_and_bags(
    model: Path, file: Path, reading: Reading, cores: int | None
) -> tuple[Any, "Bags"]:
    """The bags come first, because a fault in them is found sooner than a model loads."""
    from bagspace.models import load_model, model_info

    info = model_info(model)
    bags = read_unlabelled(file, reading, info)
    bags = matched(bags, info.feature_names, info.n_features, file)
    with progress(f"Loading {model.name}"):
        estimator = load_model(model)
    if not hasattr(estimator, "predict"):
        raise ValueError(f"{model} holds a {info.estimator}, which predicts nothing")
    if info.approximation:
        tell("note", f"The model is approximate: it sees a bag through {info.approximation}.")
    if hasattr(estimator, "n_jobs"):
        estimator.n_jobs = threads(cores)
    return estimator, bags


def targets(dataset: "Dataset", wanted: str | None, path: Path) -> tuple[Any, Any]:
    """As `checked_targets`, of a file that may have none."""
    from bagspace.launch.targets import checked_targets

    if dataset.y is None:
        some = f". Its bags have {listed([*dataset.bag_columns])}" if dataset.bag_columns else ""
        raise ValueError(f"{path} has no labels. Give --label COLUMN or --label-table FILE{some}")
    return checked_targets(dataset, wanted, path.name, tell)
