"""Getting what a command works on: bags, their labels, a model."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

from bagspace.cli._models import load
from bagspace.cli._options import Reading
from bagspace.io.split_folder import splits_inputs
from bagspace.utils.console import listed, progress, tell
from bagspace.utils.devices import check_device
from bagspace.utils.messages import option

if TYPE_CHECKING:
    from bagspace.bags import Bags
    from bagspace.io import Dataset
    from bagspace.io.recipe import Recipe


def input_files(file: Path, reading: Reading) -> list[Any]:
    """All that a command reads its bags from, which it must not write over."""
    return [file, *reading.get("label_table", ()), *splits_inputs(reading.get("splits"))]


def read(path: Path, reading: Reading, test: Path | None = None) -> "Dataset":
    """Read and check a file, and pass on the notes. Its warnings are left to the caller."""
    from bagspace.evaluation.checks import with_warnings
    from bagspace.io.read import read_quietly

    with progress(f"Reading {path.name}"):
        dataset = with_warnings(read_quietly(path, test, **reading))
    return _noted(dataset)


def read_unlabelled(path: Path, reading: Reading, recipe: "Recipe | None" = None) -> "Bags":
    """Read bags alone, by the user's options and else by those of a model's training file."""
    return _unlabelled_dataset(path, reading, recipe).bags


def _unlabelled_dataset(
    path: Path, reading: Reading, recipe: "Recipe | None", device: str = "cpu"
) -> "Dataset":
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
    """The bags come first, because a fault in them is found sooner than a model loads."""
    from bagspace.models import stored_recipe

    check_device(device)
    dataset = _unlabelled_dataset(file, reading, stored_recipe(model), device)
    return load(model, trust, cores, device), dataset


def read_training(model: Path, file: Path, tables: list[Path]) -> tuple["Bags", Any]:
    """A model's training bags, and their targets if the file or the `tables` have them."""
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
    """As `checked_targets`, of a file that may have none."""
    from bagspace.launch.targets import checked_targets

    if dataset.y is None:
        some = f". Its bags have {listed([*dataset.bag_columns])}" if dataset.bag_columns else ""
        raise ValueError(f"{path} has no labels. Give --label COLUMN or --label-table FILE{some}")
    return checked_targets(dataset, wanted, path.name, tell)
