"""`bagspace inspect`."""

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from bagspace.cli._inputs import input_files, read
from bagspace.cli._options import File
from bagspace.cli._outputs import check_file, check_replaceable, picture_with
from bagspace.cli._reading import Reading, reads_bags
from bagspace.io.errors import counted
from bagspace.tasks.catalog import CLASSIFICATION
from bagspace.utils.console import first_few, progress, say, show_table
from bagspace.utils.messages import for_command

if TYPE_CHECKING:
    from bagspace.io import Dataset

_ROLES = {
    "bag": "Bag column",
    "label": "Label column",
    "time": "Time column",
    "event": "Event column",
    "censored": "Censoring column",
    "group": "Group column",
    "merge_by": "Merged by",
    "splits": "Split column",
    "instance": "Instance column",
    "instance_label": "Instance labels",
    "coords": "Coordinates",
    "features": "Feature columns",
    "ignored": "Not features",
}
_MOST_LISTED = 10
# The widths in pixels of a picture of points, of one panel of densities, and of several panels.
_PICTURE_WIDTHS = (980, 910, 1400)


@reads_bags(labels=True, splits=True)
def inspect(
    file: File,
    picture: Annotated[
        Path | None,
        typer.Argument(
            metavar="PICTURE",
            help="With --plot, the .png, .pdf or .svg file to write. The default is "
            "projection.png.",
        ),
    ] = None,
    plot: Annotated[
        bool,
        typer.Option("--plot", help="Also draw the instances in two dimensions, by class."),
    ] = False,
    *,
    reading: Reading,
) -> None:
    """Show how a file is read, and what in it could mislead.

    Run this first on new data. It prints the numbers of bags, instances and features, the labels,
    and the role that each column was given. It then runs the checks of `compare` and `fit`, such
    as for duplicate bags or a feature that gives the label away, and prints their warnings.

    With --plot it also draws the z-scored instances in two dimensions. More than 10,000 instances
    are drawn as densities, with a panel for each class and the other classes in grey behind it.
    If outliers squeeze the rest together, further panels magnify the centre.

    \b
    Examples:
      bagspace inspect bags.csv
      bagspace inspect conformers.xlsx --bag molecule --label activity
      bagspace inspect slides/ --label-table labels.csv --plot slides.png
    """
    if picture and not plot:
        raise ValueError(f"inspect takes one file. To draw in {picture}, put --plot before it")
    picture = picture or Path("projection.png")
    if plot:
        check_file(picture, input_files(file, reading), (".png", ".pdf", ".svg"))
        check_replaceable(picture, picture_with(_PICTURE_WIDTHS), "inspect")
    dataset = read(file, reading)
    show_table(["", ""], _overview(dataset))
    say()
    for warning in dataset.leaks:
        say(f"Warning: {for_command(warning)}")
    if not dataset.leaks:
        say("No warnings.")
    if plot:
        with progress("Drawing"):
            _draw(dataset, picture, file.absolute().name)
        say(f"Wrote {picture}")


def _overview(dataset: "Dataset") -> Iterator[tuple[str, str]]:
    """Yield the rows of the printed table, each as a title and its text."""
    import numpy as np

    bags, sizes = dataset.bags, dataset.bags.sizes
    yield "Format", dataset.format
    yield "Bags", f"{len(bags):,}"
    yield "Instances", f"{bags.n_instances:,}"
    kind = str(bags.matrix.dtype)
    if bags.is_sparse:
        kind += f", sparse, {100 * bags.instances.nnz / np.prod(bags.instances.shape):.2g} % filled"
    yield "Features", f"{bags.n_features:,} ({kind})"
    middle = f"median {np.median(sizes):,g}, mean {sizes.mean():,.1f}"
    yield "Bag sizes", f"{sizes.min():,} to {sizes.max():,}, {middle}"
    yield from _classes(dataset.y) if dataset.task == CLASSIFICATION.name else _target(dataset)
    if (table := bags.covariates) is not None:
        for kind, title in (("number", "Numeric covariates"), ("object", "Categorical covariates")):
            if names := table.select_dtypes(kind).columns.tolist():
                yield title, first_few(names, _MOST_LISTED)
    if dataset.groups is not None:
        yield "Groups", f"{len(set(dataset.groups)):,}"
    if dataset.splits is not None:
        tested = sorted({len(test) for _, test in dataset.splits})
        span = f"{tested[0]:,}" + (f" to {tested[-1]:,}" if tested[1:] else "")
        yield "Splits", f"{len(dataset.splits):,}, with {span} test bags"
    if dataset.left_out:
        yield (
            "Left out",
            ", ".join(f"{len(ids):,} ({why})" for why, ids in dataset.left_out.items()),
        )
    columns: list[tuple[str, Any]] = [
        (title, dataset.columns.get(role)) for role, title in _ROLES.items()
    ]
    columns += [("Other bag columns", dataset.bag_columns), ("Annotations", bags.annotations)]
    yield from ((title, first_few([*names], _MOST_LISTED)) for title, names in columns if names)


def _target(dataset: "Dataset") -> Iterator[tuple[str, str]]:
    from bagspace.launch.targets import as_studied

    yield "Task", dataset.task
    with suppress(ValueError):  # The checks say what is wrong.
        target, y = as_studied(dataset, dataset.named_y)
        yield "Target", target.summary(y)["target"]


def _classes(y: Any) -> Iterator[tuple[str, str]]:
    from bagspace.tasks.labels import infer_pos_label

    if y is None:
        yield "Labels", "none"
        return
    counts = Counter(y.tolist())
    if len(counts) > 2 * _MOST_LISTED:
        yield "Labels", f"{len(counts):,} values, from {min(counts)} to {max(counts)}"
        return
    positive = infer_pos_label(counts)
    for label, count in sorted(counts.items()):
        share = f"{counted(count, 'bag')} ({100 * count / len(y):.0f} %)"
        yield f"Class {label}", share + (", positive" if label == positive else "")


def _draw(dataset: "Dataset", picture: Path, name: str) -> None:
    from bagspace.bags.scaling import standardize
    from bagspace.reporting.projection import plot_projection
    from bagspace.tasks.contrasts import contrasts

    names, y = dataset.columns.get("label", ()), None
    target = None if dataset.y is None else next(contrasts(dataset.task, dataset.y, names), None)
    if target is not None and len(target.classes) <= 2 * _MOST_LISTED:
        y = [target.classes[code] for code in target.codes]
    plot_projection(standardize(dataset.bags), y, picture, title=f"{name}, z-scored")
