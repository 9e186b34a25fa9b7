"""Loading a model for a command, with the user's own code where they name it."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any

import typer

from bagspace.cli._options import threads
from bagspace.utils.console import progress, tell
from bagspace.utils.devices import use_device
from bagspace.utils.startup import import_sklearn_lightly

Trust = Annotated[
    list[str] | None,
    typer.Option(
        "--trusted",
        metavar="CLASS,...",
        help="The classes and functions of your own that the model holds, as `fit` listed them. "
        "Loading the model runs their code.",
    ),
]


def load(path: Path, trust: Sequence[str] | None, cores: int | None, device: str = "cpu") -> Any:
    """The model in a file, set to predict on these cores and this device."""
    import_sklearn_lightly()
    from bagspace.evaluation.specs import find_own_modules
    from bagspace.models import load_model, model_info

    info = model_info(path)
    if trust:
        find_own_modules()
    with progress(f"Loading {path.name}"):
        model = load_model(path, trusted=",".join(trust or ()))
    if not hasattr(model, "predict"):
        raise ValueError(f"{path} holds a {info.estimator}, which predicts nothing")
    if info.approximation:
        tell("note", f"The model is approximate: it sees a bag through {info.approximation}.")
    if hasattr(model, "n_jobs"):
        model.n_jobs = threads(cores)
    put_on_device(model, device)
    return model


def put_on_device(model: Any, device: str) -> None:
    """Set the model's device, or say that it has no use for one."""
    if device != "cpu" and not use_device(model, device):
        tell("note", f"This method cannot use {device}, and runs on the processor.")
