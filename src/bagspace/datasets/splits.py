"""The splits on which a benchmark's makers published their figures."""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bagspace.bags.splits import Side, Split, as_splits, keep_apart
from bagspace.datasets.download import fetch
from bagspace.datasets.load import load_dataset
from bagspace.datasets.registry import file_info, published_splits
from bagspace.utils.files import PathLike
from bagspace.utils.text import read_csv


def load_splits(
    name: str, *, group: bool = True, cache: PathLike | None = None, mirror: PathLike | None = None
) -> tuple[Split, ...]:
    """Load the training and test sets that a benchmark's makers published.

    The TCGA datasets have such splits. You can pass the result as ``cv`` to scikit-learn. The test
    sets are as published, and so may overlap.

    Parameters
    ----------
    name : str
        The name of the benchmark, such as "tcga_brca".
    group : bool, default=True
        If true, a patient who has a slide in a test set has none in its training set. False gives
        the splits exactly as published, where some patients are on both sides.
    cache, mirror : str or path, optional
        The folder that keeps downloads, and a folder or address to try before the original source,
        as in :func:`load_dataset`.

    Returns
    -------
    tuple of (train, test)
        For each split, two arrays of indices into the bags of ``load_dataset(name)``. The makers'
        validation bags are among the training bags, unless the makers reported on them. A bag that
        a split does not list is on neither side.

    Examples
    --------
    >>> load_splits("musk1")
    Traceback (most recent call last):
    ValueError: Dataset 'musk1' has no published splits. These datasets do: tcga_brca, ...
    """
    if not isinstance(group, bool):  # The commands' word "none" would count as true.
        raise ValueError(f"group must be True or False, not {group!r}")
    published_splits(name)  # Refuse before anything is downloaded.
    bags, _ = load_dataset(name, cache=cache, mirror=mirror)
    splits = as_splits(published_sides(name, bags.ids, cache=cache, mirror=mirror))
    return keep_apart(splits, bags.groups) if group and bags.groups is not None else splits


def published_sides(
    name: str, ids: NDArray[Any], *, cache: PathLike | None = None, mirror: PathLike | None = None
) -> NDArray[np.int8]:
    """A row for each split, with the `Side` of each of these bags."""
    splits = published_splits(name)
    folder = fetch(splits.folder, cache=cache, mirror=mirror, needed_by=[name])
    listings = (_listed(folder / file, splits.tested) for file in file_info(splits.folder).names)
    return np.array([[sides.get(bag, Side.UNUSED) for bag in ids] for sides in listings], np.int8)


def _listed(table: Path, tested: str) -> dict[str, Side]:
    """The first column numbers the rows, and each of the others lists the bags of one part."""
    header, rows = read_csv(table)
    return {
        bag: Side.TEST if part == tested else Side.TRAIN
        for row in rows
        for part, bag in zip(header[1:], row[1:], strict=True)
        if bag
    }
