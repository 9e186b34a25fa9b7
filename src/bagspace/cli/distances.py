"""`bagspace distances`."""

from functools import partial
from pathlib import Path
from typing import Annotated, Any
from zipfile import ZipFile, is_zipfile

import typer

from bagspace.cli._inputs import input_files, read_unlabelled
from bagspace.cli._options import Cores, Device, File, machine_option, read_parameters, threads
from bagspace.cli._outputs import check_file, check_replaceable, is_float, table_rows
from bagspace.cli._reading import Reading, reads_bags
from bagspace.distances.catalog import MEASURES
from bagspace.utils.console import progress, say
from bagspace.utils.devices import check_device
from bagspace.utils.files import atomic_path
from bagspace.utils.text import unguard, write_csv


@reads_bags(labels=False)
def distances(
    file: File,
    out: Annotated[
        Path, typer.Option(metavar="FILE", help="The .csv, .npz or .npy file to write.")
    ],
    measure: Annotated[
        str,
        typer.Option(metavar="NAME", help=f"How to compare two bags: {', '.join(MEASURES)}."),
    ] = "meanmin",
    to: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE", help="Measure to the bags of this other file, which become the columns."
        ),
    ] = None,
    symmetrize: Annotated[
        str,
        typer.Option(
            metavar="mean|max|min|none",
            help="How to combine the distance from bag A to bag B with that from B to A.",
        ),
    ] = "mean",
    metric: Annotated[
        str,
        typer.Option(
            metavar="NAME",
            help="The distance between two instances: tanimoto, or a metric of SciPy's cdist.",
        ),
    ] = "sqeuclidean",
    scale: Annotated[
        bool,
        typer.Option(
            "--scale",
            help="Z-score the features first. The means and deviations are those of the columns' "
            "bags, and so are the values that --impute fills in.",
        ),
    ] = False,
    param: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME=VALUE", help="Set a parameter of the measure. Can be repeated."),
    ] = None,
    dtype: Annotated[
        str, machine_option(metavar="float64|float32", help="The precision of the result.")
    ] = "float64",
    landmarks: Annotated[
        int | None,
        machine_option(
            min=1,
            metavar="N",
            help="For large bags, approximate the distances through N representative instances, "
            "such as 1024.",
        ),
    ] = None,
    cores: Cores = None,
    device: Device = "cpu",
    *,
    reading: Reading,
) -> None:
    """Write how unlike each bag is to each other bag.

    The result is a matrix of dissimilarities, for clustering or for a classifier of your own. Its
    rows are the bags of FILE. Its columns are the same bags, or those of --to. The default measure,
    meanmin, finds each instance's nearest instance in the other bag, and averages those distances.
    The features are not scaled unless you give --scale.

    \b
    The name of the output chooses its format:
      .csv   a table with the bags' ids as its first row and column
      .npz   the arrays `distances`, `rows` and `columns`
      .npy   the matrix alone

    \b
    Examples:
      bagspace distances bags.csv --measure emd --out emd.csv
      bagspace distances new.csv --to bags.csv --scale --out distances.npz
    """
    check_file(out, [to, *input_files(file, reading)], (".csv", ".npy", ".npz"))
    parameters = read_parameters(param)
    check_device(device)
    rows = columns = read_unlabelled(to or file, reading).bags
    if to is not None:
        from bagspace.bags.gaps import fill_values, filled
        from bagspace.io.recipe import Recipe

        rows = read_unlabelled(file, reading, Recipe.of(columns)).bags
        rows = filled(rows, fill_values(columns)) if columns.gaps else rows
    check_replaceable(out, partial(_is_ours, rows.ids, columns.ids), "distances")

    from bagspace.bags.scaling import apply_scaling, learn_scaling

    if scale:
        scaling = learn_scaling(columns)
        columns = apply_scaling(columns, *scaling)
        rows = columns if to is None else apply_scaling(rows, *scaling)
    with progress(f"Computing {measure}") as advance:
        matrix = _computed(
            rows,
            columns,
            landmarks,
            device,
            measure=measure,
            symmetrize=None if symmetrize == "none" else symmetrize,
            metric=metric,
            params=parameters,
            n_jobs=threads(cores),
            dtype=dtype,
            progress=advance,
        )
    with progress(f"Writing {out.name}"):
        _write(out, matrix, rows.ids, columns.ids)
    kind = measure if landmarks is None else f"approximate {measure}"
    say(f"Wrote {len(rows):,} by {len(columns):,} {kind} dissimilarities to {out}.")


def _computed(rows: Any, columns: Any, landmarks: int | None, device: str, **options: Any) -> Any:
    from bagspace.distances.pairwise import approximate_distances
    from bagspace.distances.source import DistanceSource

    if landmarks is None:
        return DistanceSource().on(device).distances(rows, columns, **options)
    return approximate_distances(rows, columns, landmarks, device=device, **options)


def _is_ours(rows: Any, columns: Any, path: Path) -> bool:
    """Whether a file holds earlier distances, and not a user's table of features."""
    import numpy as np

    if path.suffix.lower() == ".npz":
        if not is_zipfile(path):
            return False
        with ZipFile(path) as archive:
            return archive.namelist() == ["distances.npy", "rows.npy", "columns.npy"]
    if path.suffix.lower() == ".npy":
        matrix = np.lib.format.open_memmap(path, "r")
        if matrix.ndim != 2 or matrix.dtype not in (np.float32, np.float64):
            return False
        is_like = matrix.shape[1] in (len(matrix), len(columns)) and not (matrix < 0).any()
        return is_like or matrix.shape == (len(rows), len(columns))
    lines = table_rows(path)
    (first, *names), ids = map(unguard, next(lines, [""])), []
    if first != "bag":
        return False
    for line in lines:
        if not is_float(line[-1]):
            return False
        ids.append(unguard(line[0]))
    is_to_these = 2 * len({*names} & {*map(str, (*rows, *columns))}) > len(names)
    return names == ids or (is_to_these and len({*ids}) == len(ids))


def _write(out: Path, matrix: Any, rows: Any, columns: Any) -> None:
    import numpy as np

    if out.suffix.lower() == ".csv":
        lines = ([name, *values.tolist()] for name, values in zip(rows, matrix, strict=True))
        write_csv(out, ["bag", *columns], lines)
        return
    with atomic_path(out) as scratch, scratch.open("wb") as file:
        if out.suffix.lower() == ".npy":
            np.save(file, matrix)
        else:
            np.savez(file, distances=matrix, rows=rows.astype(str), columns=columns.astype(str))
