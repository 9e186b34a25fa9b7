"""The benchmarks' bags: real ones as the study scales them, and generated ones of a given shape."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from bagspace import Bags, load_dataset
from bagspace.bags.scaling import standardize
from bagspace.datasets import dataset_info
from bagspace.utils.text import write_csv

_CLUSTERS = 40
# The share of a positive slide that is tumour, and how far each kind is from normal tissue.
TUMOUR, APART = 0.01, {"distinct": 1, "faint": 0.4}


def real(name: str, thin: int) -> tuple[Bags, Any]:
    bags, y = load_dataset(name)
    if dataset_info(name).mind_scale == "standard":
        bags = standardize(bags)
    return Bags(list(bags[::thin])), y[::thin]


def images(n_bags: int) -> tuple[Bags, Any]:
    """Bags of AjaxOrange's shape: 47,414 × 30 per 1,500 bags, one bag in 25 positive."""
    rng = np.random.default_rng(0)
    offsets = np.arange(n_bags + 1) * 47_414 // 1500
    centres = rng.normal(size=(_CLUSTERS + 1, 30)) / 2
    y = (np.arange(n_bags) % 25 == 0).astype(int)
    clusters = rng.integers(_CLUSTERS, size=offsets[-1])
    clusters[offsets[:-1][y == 1, None] + np.arange(3)] = _CLUSTERS
    instances = rng.normal(size=(offsets[-1], 30))
    instances += centres[clusters]
    return Bags.from_offsets(instances, offsets, copy=False), y


def each_slide(width: int) -> Iterator[Any]:
    """Float32 slides of 3,000 tiles, without end. Each mixes the same tissues in its own shares."""
    rng = np.random.default_rng(0)
    tissues = rng.standard_normal((_CLUSTERS, width), dtype=np.float32)
    while True:
        kinds = rng.choice(_CLUSTERS, size=3000, p=rng.dirichlet(np.full(_CLUSTERS, 0.3)))
        yield tissues[kinds] + rng.standard_normal((3000, width), dtype=np.float32) / 2


def write_slides(thin: int, folder: Path) -> None:
    """100 files of 3,000 × 512."""
    for number, slide in zip(range(0, 100, thin), each_slide(512), strict=False):
        np.save(folder / f"slide{number:03}.npy", slide)


def each_planted(n_bags: int, size: int, width: int, apart: float = 1) -> Iterator[tuple[Any, int]]:
    """Float32 bags that mix the same tissues, each in its own shares, and their labels.

    Every second bag starts with tumour: a share `TUMOUR` of its instances, and at least one.
    The tumour's distance from the first tissue is `apart` times the usual one between two tissues.
    """
    rng = np.random.default_rng(0)
    tissues = rng.standard_normal((_CLUSTERS + 1, width), dtype=np.float32)
    tissues[-1] += (1 - apart) * (tissues[0] - tissues[-1])
    for index in range(n_bags):
        kinds = rng.choice(_CLUSTERS, size=size, p=rng.dirichlet(np.full(_CLUSTERS, 2.0)))
        kinds[: index % 2 * max(1, round(TUMOUR * size))] = _CLUSTERS
        yield tissues[kinds] + rng.standard_normal((size, width), dtype=np.float32), index % 2


def planted(n_bags: int, size: int, width: int, apart: float = 1) -> tuple[Bags, Any]:
    bags, y = zip(*each_planted(n_bags, size, width, apart), strict=True)
    return Bags(bags), np.array(y)


def write_h5_slides(folder: Path, slides: Iterable[tuple[Any, int]], dtype: Any) -> None:
    """Make a folder with an `.h5` file for each slide's tiles, and a table of their labels."""
    import h5py

    folder.mkdir(parents=True)
    labels = []
    for index, (tiles, label) in enumerate(slides):
        with h5py.File(folder / f"slide{index}.h5", "w") as file:
            file["features"] = tiles.astype(dtype)
            file["coords"] = 256 * np.column_stack(np.divmod(np.arange(len(tiles)), 90))
        labels.append((f"slide{index}", label))
    write_csv(folder / "labels.csv", ("slide", "label"), labels)
