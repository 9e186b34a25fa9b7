"""The benchmarks' bags: real ones as the study scales them, and generated ones of a given shape."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from bagspace import Bags, load_dataset
from bagspace.bags.scaling import standardize
from bagspace.datasets import dataset_info

_CLUSTERS = 40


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


def each_planted(
    n_bags: int, size: int, width: int, share: float, apart: float = 1
) -> Iterator[tuple[Any, int]]:
    """Float32 bags that mix the same tissues, each in its own shares, and their labels.

    Every second bag starts with a `share` of instances, and at least one, of a tissue of its own.
    That is as far from the first as `apart` times what is usual between two.
    """
    rng = np.random.default_rng(0)
    tissues = rng.standard_normal((_CLUSTERS + 1, width), dtype=np.float32)
    tissues[-1] += (1 - apart) * (tissues[0] - tissues[-1])
    for index in range(n_bags):
        kinds = rng.choice(_CLUSTERS, size=size, p=rng.dirichlet(np.full(_CLUSTERS, 2.0)))
        kinds[: index % 2 * max(1, round(share * size))] = _CLUSTERS
        yield tissues[kinds] + rng.standard_normal((size, width), dtype=np.float32), index % 2


def planted(
    n_bags: int, size: int, width: int, share: float = 0.01, apart: float = 1
) -> tuple[Bags, Any]:
    bags, y = zip(*each_planted(n_bags, size, width, share, apart), strict=True)
    return Bags(bags), np.array(y)
