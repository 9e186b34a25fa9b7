"""Opening a model together with the bags that it is to score."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from bagspace.cli._console import progress
from bagspace.cli._reading import Reading, matched, read_unlabelled
from bagspace.cli._settings import threads

if TYPE_CHECKING:
    from bagspace.bags import Bags

ModelFile = Annotated[Path, typer.Argument(metavar="MODEL", help="A file from `bagspace fit`.")]


def model_and_bags(
    model: Path, file: Path, reading: Reading, cores: int | None
) -> tuple[Any, "Bags"]:
    """The bags come first, because a fault in them is found sooner than a model loads."""
    from bagspace.models import load_model, model_info

    info = model_info(model)
    bags = read_unlabelled(file, reading, info.read_options)
    bags = matched(bags, info.feature_names, info.n_features, file)
    with progress(f"Loading {model.name}"):
        estimator = load_model(model)
    if not hasattr(estimator, "classes_"):
        raise ValueError(f"{model} holds a {info.estimator} that is not a classifier")
    if hasattr(estimator, "n_jobs"):
        estimator.n_jobs = threads(cores)
    return estimator, bags
