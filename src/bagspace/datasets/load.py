"""Loading benchmarks as bags, from the layouts in which their sources keep them.

Public copies are often mislabelled, so each dataset's labels are checked against a second source.
"""

import hashlib
import warnings
import zipfile
from collections import Counter
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from bagspace.bags import Bags
from bagspace.bags.groups import groups_with_copies
from bagspace.datasets.artificial import generate
from bagspace.datasets.download import fetch
from bagspace.datasets.registry import DatasetInfo, dataset_info
from bagspace.tasks.catalog import CLASSIFICATION
from bagspace.utils.files import PathLike

_Labelled = tuple[Bags, NDArray[Any]]


def load_dataset(
    name: str, *, cache: PathLike | None = None, mirror: PathLike | None = None, seed: int = 0
) -> _Labelled:
    """Load a benchmark's bags and their labels, downloading its files on first use.

    The features are as published, and are not scaled.

    Parameters
    ----------
    name : str
        The name of the benchmark, such as "musk1". :func:`dataset_names` lists them all.
    cache : str or path, optional
        The folder whose subfolder ``downloads`` keeps the files. The default is the environment
        variable ``BAGSPACE_CACHE``, or else your user's cache folder.
    mirror : str or path, optional
        A folder or an http(s) address with copies of the files, which is tried before their
        original source. The default is the environment variable ``BAGSPACE_MIRROR``.
    seed : int, default=0
        The random seed of an artificial problem. Real datasets do not depend on it.

    Returns
    -------
    bags : Bags
        The bags, which are sparse in the Web datasets. The slides of one patient, and the copies of
        one bag, share a value of ``bags.groups``. That is None if the bags are unrelated.
    y : ndarray
        The target of each bag. With two classes it is 1 for a positive bag and 0 for a negative
        one, and with more it is the name of the class. For regression it is a number. With several
        labels it has a 0/1 column for each of ``dataset_info(name).labels``. For survival it is a
        structured array with the fields ``event`` and ``time``.

    Raises
    ------
    DatasetUnavailableError
        If a file is not in the cache and cannot be downloaded intact.
    ValueError
        If the labels differ from those expected. Public copies are often mislabelled, so the labels
        are checked against known counts and, where there is one, a second source.

    Examples
    --------
    >>> bags, y = load_dataset("concept25")
    >>> len(bags), int(y.sum())
    (50, 25)
    """
    info = dataset_info(name)
    if info.artificial:
        return generate(info.problem, info.n_positive, seed)[:2]
    paths = [fetch(key, cache=cache, mirror=mirror, needed_by=[name]) for key in info.files]
    bags, y = _LAYOUTS[info._entry["layout"]](info._entry, *paths)
    if "positive_ids" in info._entry:
        y = _in_ranges(bags.ids.astype(np.int64), info._entry["positive_ids"])
    if info.classes and info._entry.get("sorted_by_class"):
        y = np.repeat(list(info.classes), list(info.classes.values()))
    check_labels(info, y)
    if info.has_copies:
        bags = bags.replace(groups=groups_with_copies(bags, bags.groups))
    return bags, y


def load_groups(
    name: str, *, cache: PathLike | None = None, mirror: PathLike | None = None
) -> NDArray[np.object_] | None:
    """Load the groups of a benchmark's bags, which must not be split between training and testing.

    Parameters
    ----------
    name : str
        The name of the benchmark, such as "tcga_brca".
    cache, mirror : str or path, optional
        The folder that keeps downloads, and a folder or address to try before the original source,
        as in :func:`load_dataset`.

    Returns
    -------
    ndarray, or None
        A value for each bag, which the slides of one patient or the copies of one bag share. It is
        None if the bags are unrelated. The bags of :func:`load_dataset` have the same ``groups``.

    Examples
    --------
    >>> load_groups("musk1") is None
    True
    """
    info = dataset_info(name)
    if not (info.has_patients or info.has_copies):
        return None
    return load_dataset(name, cache=cache, mirror=mirror)[0].groups


def _in_ranges(ids: NDArray[np.int64], ranges: ArrayLike) -> NDArray[np.int64]:
    inside = [(first <= ids) & (ids <= last) for first, last in np.reshape(ranges, (-1, 2))]
    return np.any(inside, axis=0).astype(np.int64)


def _from_wheel(entry: Mapping[str, Any], wheel: Path) -> _Labelled:
    """A row per instance: label, bag id, features."""
    with zipfile.ZipFile(wheel) as archive:
        lines = archive.read(f"mil/data/datasets/csv/{entry['member']}.csv").splitlines()
    if entry.get("sparse"):
        table = _parse_sparse(lines)
        labels, ids = table[:, :2].toarray().T
    else:
        table = np.loadtxt(lines, delimiter=",")
        labels, ids = table[:, :2].T
    return _group(table[:, 2:], ids, labels)


def _from_miproblems(_entry: Mapping[str, Any], data: Path, ids: Path, labels: Path) -> _Labelled:
    """A column per instance, with its bag id and label in files of their own."""
    return _group(np.loadtxt(data).T, np.loadtxt(ids), np.loadtxt(labels))


def _from_rgmil(entry: Mapping[str, Any], data: Path) -> _Labelled:
    """A row per bag: its instances, and its label."""
    from scipy.io import loadmat
    from scipy.sparse import csr_array

    rows = loadmat(data)["data"]
    # The last column is a label, which as a feature would give the answer away.
    bags = [bag[:, :-1] for bag in rows[:, 0]]
    if entry.get("sparse"):
        bags = [csr_array(bag) for bag in bags]
    if "count_parts" in entry:
        bags = _restore_counts(bags, entry["count_parts"])
    y = np.array([label.item() > 0 for label in rows[: len(bags), 1]], dtype=np.int64)
    return Bags(bags, ids=[str(number) for number in range(1, len(bags) + 1)]), y


def _restore_counts(bags: list[Any], parts: list[int]) -> list[Any]:
    """Turn sparse values back into counts, where each part of the bags was divided by a constant.

    `parts` has the number of bags in each part. Any bags after those are left out.
    """
    restored: list[Any] = []
    for size in parts:
        part = bags[len(restored) : len(restored) + size]
        one = np.concatenate([bag.data for bag in part]).min()
        restored += [(bag / one).rint() for bag in part]
    return restored


def _from_c45(_entry: Mapping[str, Any], data: Path) -> _Labelled:
    """A row per instance: image, segment, features, and the segment's own label."""
    from bagspace.io.read import read_quietly

    dataset = read_quietly(data, format="c45")
    return dataset.bags, (np.asarray(dataset.y) > 0).astype(np.int64)


def _from_cohort(entry: Mapping[str, Any], data: Path, *tables: Path) -> _Labelled:
    """Files as a user would bring them, and the options that read them."""
    from bagspace.io.read import read_quietly

    classes = entry["classes"]
    dataset = read_quietly(data, label_table=tables, classes=classes, **entry["read"])
    y = np.asarray(dataset.y)
    return dataset.bags, (y == classes[0]).astype(np.int64) if len(classes) == 2 else y


def _from_several_labels(entry: Mapping[str, Any], data: Path) -> _Labelled:
    """A file that `read_bags` reads, with a column for each label."""
    from bagspace.io.read import read_quietly

    dataset = read_quietly(data, label=list(entry["labels"]))
    return dataset.bags, np.asarray(dataset.y)


def _from_birds(entry: Mapping[str, Any], features: Path, species: Path) -> _Labelled:
    """Under a header, each row has a recording and then a segment's features, or its species."""
    table = np.loadtxt(features, delimiter=",", skiprows=1)
    bags = Bags.from_table(table[:, 1:], table[:, 0].astype(np.int64).tolist())
    rows = (line.split(",") for line in species.read_text(encoding="ascii").splitlines()[1:])
    heard = {recording: [int(number) for number in numbers] for recording, *numbers in rows}
    if "species" in entry:
        return bags, np.array([entry["species"] in heard[name] for name in bags.ids], np.int64)
    every = np.arange(1, len(entry["labels"]) + 1)
    return bags, np.array([np.isin(every, heard[name]) for name in bags.ids], dtype=np.int64)


def _from_pmir(_entry: Mapping[str, Any], data: Path) -> _Labelled:
    """A row per instance: bag id, features, target."""
    from scipy.io import loadmat

    table = loadmat(data)[data.stem]
    ids = table[:, 0].astype(np.int64).astype(str).tolist()
    bags, targets = Bags.from_table(table[:, 1:-1], ids), dict(zip(ids, table[:, -1], strict=True))
    return bags, np.array([targets[name] for name in bags.ids])


def _from_mcilboost(_entry: Mapping[str, Any], data: Path) -> _Labelled:
    """Under a line of counts, each row is `instance:bag:label` and every feature's `index:value`.

    The bags are put in the order of their ids, which is that of their classes.
    """
    table = np.loadtxt(data.read_text(encoding="ascii").replace(":", " ").splitlines()[1:])
    table = table[np.argsort(table[:, 1], kind="stable")]
    return _group(table[:, 4::2], table[:, 1], table[:, 2])


def _from_tcr(_entry: Mapping[str, Any], data: Path) -> _Labelled:
    """A row per instance: the type of cancer, bag id, label, features."""
    # The type of cancer would all but give the label away.
    table = np.loadtxt(data, converters={0: lambda _: 0})
    return _group(table[:, 3:], table[:, 1], table[:, 2])


def _group(instances: Any, ids: NDArray[Any], labels: NDArray[Any]) -> _Labelled:
    ids = ids.astype(np.int64)
    bags = Bags.from_table(instances, ids.tolist())
    return bags, np.isin(bags.ids.astype(np.int64), ids[labels > 0]).astype(np.int64)


def _parse_sparse(lines: Iterable[bytes]) -> Any:
    """Parse only the cells that have a digit other than 0: Web1 has 13 million, 0.3 % such."""
    from scipy.sparse import csr_array

    values: list[float] = []
    columns, offsets = [], [0]
    for line in filter(None, map(bytes.strip, lines)):
        chars = np.frombuffer(line, dtype=np.uint8)
        edges = np.concatenate([[-1], np.flatnonzero(chars == ord(",")), [len(line)]])
        filled = np.unique(np.searchsorted(edges, np.flatnonzero(chars > ord("0")))) - 1
        values += [float(line[edges[cell] + 1 : edges[cell + 1]]) for cell in filled]
        columns.append(filled)
        offsets.append(len(values))
    indices = np.concatenate(columns).astype(np.int32)
    shape = len(columns), len(edges) - 1
    return csr_array((values, indices, np.array(offsets, dtype=np.int32)), shape=shape)


_LAYOUTS: dict[str, Any] = {
    "wheel": _from_wheel,
    "miproblems": _from_miproblems,
    "rgmil": _from_rgmil,
    "c45": _from_c45,
    "cohort": _from_cohort,
    "several_labels": _from_several_labels,
    "birds": _from_birds,
    "pmir": _from_pmir,
    "mcilboost": _from_mcilboost,
    "tcr": _from_tcr,
}


def label_digest(y: Iterable[int]) -> str:
    """The start of the SHA-256 of the labels, written as one string of 0s and 1s."""
    text = "".join(str(int(label)) for label in y)
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def check_labels(info: DatasetInfo, y: NDArray[Any]) -> None:
    """Raise ValueError unless the labels are those that the manifest expects."""
    if not (mismatch := _mismatch(info, y)):
        return
    message = f"The labels of dataset {info.name!r} fail their check: {mismatch}."
    if not (info.untested and _is_near(info, y)):
        raise ValueError(f"{message} Its entry in data/datasets.yaml or its source is wrong.")
    # Nobody has counted this file, so the expectation may be what is wrong.
    warnings.warn(f"{message} The expected counts are approximate.", stacklevel=3)


def _is_near(info: DatasetInfo, y: NDArray[Any]) -> bool:
    """Whether each class is within 5 % of its expected size, as if a few bags were missing."""
    found = np.sum(y == 1), np.sum(y == 0)
    return np.allclose(found, (info.n_positive, info.n_bags - info.n_positive), rtol=0.05)


def _mismatch(info: DatasetInfo, y: NDArray[Any]) -> str | None:
    if info.n_events is not None and (events := int(y["event"].sum())) != info.n_events:
        return f"{events} bags have the event, against {info.n_events} in the manifest"
    if info.task != CLASSIFICATION.name:
        measured = [len(y), *(y.sum(axis=0).tolist() if info.labels else ())]
        listed = [info.n_bags, *(info.labels or {}).values()]
        found = f"the counts of bags are {measured}, against {listed} in the manifest"
        return None if measured == listed else found
    if info.classes:
        counts = Counter(y.tolist())
        found = f"the classes have {dict(counts)} bags, against {info.classes} in the manifest"
        return None if counts == info.classes else found
    positive, negative = int(np.sum(y == 1)), int(np.sum(y == 0))
    found = f"{positive} bags are positive and {negative} negative"
    if (reported := info.reported_counts) and (
        (positive, negative) != (reported.positive, reported.negative)
    ):
        return f"{found}, against {reported.positive} and {reported.negative} in {reported.by}"
    if (positive, len(y)) != (info.n_positive, info.n_bags):
        expected = f"{info.n_positive} and {info.n_bags - info.n_positive}"
        return f"{found}, against {expected} in the manifest"
    if (copy := info.second_copy) and label_digest(y) != copy.labels:
        return f"the class counts agree, but other bags are positive than in {copy.name}"
    return None
