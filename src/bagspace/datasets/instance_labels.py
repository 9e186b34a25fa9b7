"""The true labels of instances, for scoring a method's explanations."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from bagspace.bags import Bags
from bagspace.datasets.artificial import generate
from bagspace.datasets.download import fetch
from bagspace.datasets.load import load_dataset
from bagspace.datasets.registry import dataset_info, registry
from bagspace.utils.files import PathLike

# In standard deviations. Copies differ by 3e-7 through rounding; two segments by 0.6 at least.
_SAME_SEGMENT = 1e-4
_SAME_POST = 1e-4  # One copy of the Newsgroups is rounded to four decimals.
_OTHER_INSTANCES = "The labelled instances are not those of the dataset"


def load_instance_labels(
    name: str, *, cache: PathLike | None = None, mirror: PathLike | None = None, seed: int = 0
) -> NDArray[np.int64]:
    """Load the true label of every instance of a benchmark.

    A learner sees only the labels of the bags. Those of the instances let you check whether its
    ``instance_scores`` find the instances that make a bag positive. The Newsgroups datasets, each
    species of bird and the artificial concept problems have them.

    Parameters
    ----------
    name : str
        The name of the benchmark, such as "brown_creeper".
    cache, mirror : str or path, optional
        The folder that keeps downloads, and a folder or address to try before the original source,
        as in :func:`load_dataset`.
    seed : int, default=0
        The seed of an artificial problem. Give the same one as to :func:`load_dataset`.

    Returns
    -------
    ndarray of int
        A label for each row of ``load_dataset(name)[0].instances``. It is 1 for a positive
        instance, 0 for a negative one, and −1 where nobody labelled it.

    Examples
    --------
    >>> int(load_instance_labels("concept25").sum())
    25
    """
    info = dataset_info(name)
    if not info.has_instance_labels:
        others = ", ".join(key for key, other in registry().items() if other.has_instance_labels)
        raise ValueError(f"Dataset {name!r} has no instance labels. These datasets do: {others}")
    if info.artificial:
        return generate(info.problem, info.n_positive, seed)[2]
    keys = info.instance_label_files
    paths = [fetch(key, cache=cache, mirror=mirror, needed_by=[name]) for key in keys]
    bags, _ = load_dataset(name, cache=cache, mirror=mirror)
    if "label_column_of" in info._entry:
        return _last_column(bags, *paths)
    # Both files have a header, and start each row with its recording.
    segments, labels = (np.loadtxt(path, delimiter=",", skiprows=1) for path in paths)
    species = labels[_align(bags, segments[:, 1:], segments[:, 0]), 1]
    return np.where(species < 0, -1, species == info._entry["species"]).astype(np.int64)


def _last_column(bags: Bags, data: Path) -> NDArray[np.int64]:
    """Read the labels in the last column of an RGMIL file, whose rows must be these instances."""
    from scipy.io import loadmat

    table = np.vstack(loadmat(data)["data"][:, 0])
    is_alike = table[:, :-1].shape == bags.instances.shape
    if not (is_alike and np.allclose(table[:, :-1], bags.instances, rtol=0, atol=_SAME_POST)):
        raise ValueError(_OTHER_INSTANCES)
    return table[:, -1].astype(np.int64)


def _align(bags: Bags, features: NDArray[np.float64], owners: NDArray[np.float64]) -> NDArray:
    """For each instance, its row in another copy of the data, whose order and rounding differ."""
    from scipy.spatial import KDTree

    spread = features.std(axis=0)
    gaps, rows = KDTree(features / spread).query(
        bags.instances / spread, distance_upper_bound=_SAME_SEGMENT
    )
    if not np.isfinite(gaps).all() or not np.array_equal(np.sort(rows), np.arange(len(features))):
        raise ValueError(_OTHER_INSTANCES)
    pairs = set(zip(bags.bag_of_instance.tolist(), owners[rows].tolist(), strict=True))
    if not len(pairs) == len(bags) == len(set(owners.tolist())):
        raise ValueError("The labelled instances form other bags than those of the dataset")
    return rows
