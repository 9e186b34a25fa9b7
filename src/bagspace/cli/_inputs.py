"""Reading the inputs of a command: bags, their labels and models."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from bagspace.cli._options import threads
from bagspace.cli._reading import Reading
from bagspace.io.split_folder import splits_inputs
from bagspace.utils.console import first_few, progress, tell
from bagspace.utils.devices import check_device, use_device
from bagspace.utils.messages import option
from bagspace.utils.startup import import_sklearn_lightly

if TYPE_CHECKING:
    from bagspace.bags import Bags
    from bagspace.io import Dataset
    from bagspace.io.recipe import Recipe


def input_files(file: Path, reading: Reading) -> list[Any]:
    """Return every path that a command reads its bags from, and so must not write over."""
    return [file, *reading.get("label_table", ()), *splits_inputs(reading.get("splits"))]


def read(path: Path, reading: Reading, test: Path | None = None) -> "Dataset":
    """Read and check labelled bags, and print the notes. The caller prints the warnings."""
    from bagspace.evaluation.checks import with_warnings
    from bagspace.io.read import read_quietly

    with progress(f"Reading {path.name}"):
        dataset = with_warnings(read_quietly(path, test, **reading))
    return _noted(dataset)


def read_unlabelled(
    path: Path, reading: Reading, recipe: "Recipe | None" = None, device: str = "cpu"
) -> "Dataset":
    """Read bags without labels. The user's options replace those of a model's `recipe`."""
    from bagspace.io.read import read_by_recipe
    from bagspace.io.recipe import Recipe

    with progress(f"Reading {path.name}") as advance:
        dataset = read_by_recipe(
            path, recipe or Recipe(), **reading, device=device, progress=advance
        )
    return _noted(dataset)


def _noted(dataset: "Dataset") -> "Dataset":
    for notice in dataset.notices:
        if notice not in dataset.leaks:
            tell("note", notice)
    return dataset


def model_and_dataset(
    model: Path,
    file: Path,
    reading: Reading,
    cores: int | None,
    trust: list[str] | None = None,
    device: str = "cpu",
) -> tuple[Any, "Dataset"]:
    """Load a model and read bags for it. The bags go first, so that a fault in them shows early."""
    from bagspace.models import stored_recipe

    check_device(device)
    dataset = read_unlabelled(file, reading, stored_recipe(model), device)
    return load(model, trust, cores, device), dataset


def load(path: Path, trust: Sequence[str] | None, cores: int | None, device: str = "cpu") -> Any:
    """Load a model, and set it to predict on these cores and this device."""
    import_sklearn_lightly()
    from bagspace.evaluation.specs import find_own_modules
    from bagspace.models import load_model, model_info

    info = model_info(path)
    if trust:
        find_own_modules()
    with progress(f"Loading {path.name}"):
        model = load_model(path, trusted=",".join(trust or ()))
    if not hasattr(model, "predict"):
        raise ValueError(f"{path} holds a {info.estimator}, which makes no predictions")
    if info.approximation:
        tell("note", approximation_note(info.approximation))
    if hasattr(model, "n_jobs"):
        model.n_jobs = threads(cores)
    put_on_device(model, device)
    return model


def approximation_note(means: str) -> str:
    """Say that a model is approximate, by `means` such as "1,024 landmarks"."""
    return f"The model is approximate: to save time, it describes each bag by {means}."


def put_on_device(model: Any, device: str) -> None:
    """Set the model's device, or say that it cannot use one."""
    if device != "cpu" and not use_device(model, device):
        tell("note", f"This method cannot use {device}, and runs on the processor.")


def read_training(model: Path, file: Path, tables: list[Path]) -> tuple["Bags", Any]:
    """Read a model's training bags, and their labels if the file or the `tables` have them."""
    from bagspace.io.errors import MissingColumnError
    from bagspace.io.read import read_by_recipe, read_quietly
    from bagspace.models import stored_recipe

    recipe = stored_recipe(model)
    with progress(f"Reading {file.name}"):
        try:
            dataset = read_quietly(file, **recipe.options, label_table=tables, recipe=recipe)
        except MissingColumnError:
            try:
                dataset = read_by_recipe(file, recipe, label_table=tables)
            except MissingColumnError as error:
                if error.option == "bag":  # No other table could stand in for this column.
                    raise
                raise ValueError(
                    f"{file} lacks the column of "
                    + option(error.option)
                    + " that the model was trained with. Give the table that has it with "
                    "--training-table"
                ) from None
    return dataset.bags, dataset.named_y


def targets(dataset: "Dataset", wanted: str | None, path: Path) -> tuple[Any, Any]:
    """Return the checked labels and the positive class, or say that the file has no labels."""
    from bagspace.launch.targets import checked_targets

    if dataset.y is None:
        some = (
            f". Its bags have the columns {first_few([*dataset.bag_columns])}"
            if dataset.bag_columns
            else ""
        )
        raise ValueError(f"{path} has no labels. Give --label COLUMN or --label-table FILE{some}")
    return checked_targets(dataset, wanted, path.name, tell)
