"""What `fit` and `compare` must know of a file's labels."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from bagspace.cli._console import tell

if TYPE_CHECKING:
    from bagspace.io import Dataset

Positive = Annotated[
    str | None,
    typer.Option(
        metavar="LABEL",
        help="The class that holds the concept, unless it is 1, yes, true or positive.",
    ),
]


def targets(dataset: "Dataset", wanted: str | None, path: Path) -> tuple[Any, Any]:
    """Return a label per bag, and the positive one if it is known.

    Naming one of several classes as positive sets it against the rest, as the workflow does.
    """
    import numpy as np

    from bagspace.tasks.labels import encode_labels, find_positive, rest_of

    if dataset.y is None:
        raise ValueError(f"{path} has no labels. Give --label COLUMN or --label-table FILE")
    classes, codes = encode_labels(dataset.y, dataset.bags.ids)
    names = [str(label) for label in classes.tolist()]
    if (positive := find_positive(names, wanted)) is None:
        return dataset.y, None
    index = names.index(positive)
    if len(names) == 2:
        return dataset.y, classes.tolist()[index]
    tell("note", f"{positive!r} is set against the other {len(names) - 1} classes together.")
    return np.where(codes == index, positive, rest_of(names, positive)), positive


def positive_advice(y: Any) -> str:
    """How to say which of two classes is positive."""
    import shlex

    return " or ".join(f"--positive {shlex.quote(str(label))}" for label in sorted(set(y.tolist())))
