"""The manifest of datasets and their files. The Snakefile reads it, so it imports little."""

import difflib
import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache
from pathlib import PurePosixPath
from typing import Any

from bagspace.tasks.catalog import CLASSIFICATION
from bagspace.utils.files import project_file, read_project_yaml

# After a benchmark's name, this names a study's second run of it, on its splits as published.
# No name in a config can hold a plus sign.
AS_PUBLISHED = "+as_published"

# How a study scales each kind of features. Measurements have different units, so that the largest
# would decide every distance. The other kinds have one unit, and a feature's spread is its weight.
FEATURE_KINDS = {"measurements": "standard", "counts": "none", "embeddings": "none"}

_VERSION = 1
# These change no bag and no bag's label, so they must not make stored results stale.
_NOT_IN_DIGEST = (
    "family",
    "second_source",
    "splits",
    "label_column_of",
    "instance_labels_on_request",
    "has_copies",
)


@dataclass(frozen=True)
class FileInfo:
    """A file to download: from `url`, or else as the wheel of the pip `requirement`.

    A folder has the `names` of its files, or `members`, which say what table lists them.
    """

    path: str  # Relative to a mirror, and to the cache's `downloads`.
    checksum: str
    url: str | None = None
    requirement: str | None = None
    members: Mapping[str, Any] | None = None
    names: tuple[str, ...] = ()


@dataclass(frozen=True)
class ReportedCounts:
    """The bags in each class, as published `by` someone other than the file's keeper."""

    positive: int
    negative: int
    by: str


@dataclass(frozen=True)
class SecondCopy:
    """Another copy of a dataset, against which each bag's label is checked."""

    name: str
    labels: str  # The `label_digest` of its labels, in the order of our bags.
    files: tuple[str, ...]  # Keys of the manifest's files. Loading does not need them.


@dataclass(frozen=True)
class PublishedSplits:
    """The splits on which a dataset's makers report: tables with a column of bags for each part."""

    folder: str  # A key of the manifest's files.
    tested: str  # The column of the test bags. The others train.

    def __len__(self) -> int:
        return len(file_info(self.folder).names)


@dataclass(frozen=True)
class DatasetInfo:
    """The facts about a benchmark that are known without downloading it.

    :func:`dataset_info` returns one of these.

    Attributes
    ----------
    name : str
        The name that :func:`load_dataset` takes.
    title : str
        The name that tables and figures show.
    credit : str
        The people who made the data.
    family : str
        The family of the dataset. Datasets of one family share their bags or the way that they were
        made, so they are not independent evidence.
    task : str
        What is predicted: "classification", "regression", "survival" or "multilabel".
    n_bags, n_instances, n_features : int
        The size of the dataset.
    n_positive : int
        The number of positive bags if there are two classes, and otherwise 0.
    classes : dict of str to int, or None
        The number of bags in each class, if there are more than two.
    labels : dict of str to int, or None
        For several labels, the number of bags that have each, in the order of the columns of ``y``.
    n_events : int or None
        For survival, the number of bags that are not censored.
    feature_kind : str
        What the features are, which decides how a study scales them. It z-scores "measurements",
        and leaves "counts" (of words, weighted or not) and "embeddings" as they are.
    mind_scale : "standard" or None
        The ``scale`` of MInD on this dataset when the MInD paper is reproduced.
    has_patients : bool
        Whether some bags come from the same patient.
    has_copies : bool
        Whether some bags are identical. No dataset has both patients and copies.
    has_instance_labels : bool
        Whether :func:`load_instance_labels` has labels for it.
    instance_labels_on_request : bool
        If true, a study scores its instances only if the experiment ``instances`` names it.
    n_training_bags : int or None
        If the makers fixed one split, the number of bags at the start that are its training set.
    splits : object or None
        A description of the splits that :func:`load_splits` gives. Its ``len`` is their number.
    artificial : bool
        Whether the bags are generated, and not downloaded.
    problem : str
        For an artificial dataset, its problem: "concept", "distribution" or "multiconcept".
    untested : bool
        Whether its download has never been tried. The counts above are then approximate.
    reported_counts, second_copy : object or None
        The published counts of its classes, and another copy of it. Its labels are checked against
        these when it is loaded.
    files, instance_label_files : tuple of str
        The keys under which ``data/datasets.yaml`` lists its files.
    digest : str
        A hash that changes whenever its bags or their labels could.

    Examples
    --------
    >>> dataset_info("musk1").n_bags
    92
    """

    name: str
    title: str
    credit: str
    n_bags: int
    n_positive: int
    n_instances: int
    n_features: int
    mind_scale: str | None
    artificial: bool
    untested: bool
    has_instance_labels: bool
    files: tuple[str, ...]
    instance_label_files: tuple[str, ...]
    digest: str
    _entry: Mapping[str, Any] = field(repr=False, compare=False)
    n_training_bags: int | None = None
    reported_counts: ReportedCounts | None = None
    second_copy: SecondCopy | None = None
    classes: Mapping[str, int] | None = field(default=None, hash=False)
    task: str = CLASSIFICATION.name
    labels: Mapping[str, int] | None = field(default=None, hash=False)
    family: str = ""
    n_events: int | None = None
    splits: PublishedSplits | None = None
    instance_labels_on_request: bool = False
    problem: str = ""
    has_patients: bool = False
    has_copies: bool = False
    feature_kind: str = "measurements"


@cache
def _manifest() -> dict[str, Any]:
    path = project_file("data/datasets.yaml")
    manifest: dict[str, Any] = read_project_yaml(path)
    if manifest["version"] > _VERSION:
        raise ValueError(f"{path} has version {manifest['version']}. Upgrade bagspace to read it")
    return manifest


def file_info(key: str) -> FileInfo:
    """Look up a file by its key in the manifest."""
    if (entry := _manifest()["files"].get(key)) is None:
        raise ValueError(f"The manifest of datasets has no file {key!r}")
    source = _manifest()["sources"][entry["source"]]
    return FileInfo(
        path=str(PurePosixPath(source["folder"], entry["path"])),
        checksum=entry["checksum"],
        url=source["url"] + entry["path"] if "url" in source else None,
        requirement=source.get("requirement"),
        members=entry.get("members"),
        names=tuple(entry.get("names", ())),
    )


def registry() -> dict[str, DatasetInfo]:
    """Every dataset by name, those of the paper first."""
    return {name: dataset_info(name) for name in dataset_names()}


def dataset_names(family: str | None = None) -> list[str]:
    """List the names of the benchmarks that :func:`load_dataset` can load.

    Parameters
    ----------
    family : str, optional
        If given, only the datasets of this family are listed, such as "animals".

    Returns
    -------
    list of str
        The names, starting with those of the MInD paper.

    Examples
    --------
    >>> dataset_names()[:3]
    ['musk1', 'musk2', 'fox']
    >>> dataset_names("animals")
    ['fox', 'tiger', 'elephant']
    """
    families = {name: entry["family"] for name, entry in _manifest()["datasets"].items()}
    if family is not None and family not in families.values():
        known = ", ".join(dict.fromkeys(families.values()))
        raise ValueError(f"Unknown family {family!r}. The families are: {known}")
    return [name for name, own in families.items() if family in (None, own)]


def family_titles() -> dict[str, str]:
    """Each family's name for print, in the order of the tables."""
    return {name: family["title"] for name, family in _manifest()["families"].items()}


def reserved_names() -> list[str]:
    """The benchmarks' names that `compare` must not give to a user's dataset."""
    return list(_manifest()["reserved"])


def dataset_info(name: str) -> DatasetInfo:
    """Describe a benchmark without downloading it.

    Parameters
    ----------
    name : str
        The name of the benchmark, such as "musk1".

    Returns
    -------
    DatasetInfo
        Its family, task, size and credit, among other facts.

    Examples
    --------
    >>> dataset_info("brown_creeper").title
    'Brown Creeper'
    """
    if name not in (names := dataset_names()):
        close = difflib.get_close_matches(str(name).lower(), names, n=1)
        hint = f"Did you mean {close[0]!r}?" if close else "For a file of your own, use read_bags."
        raise ValueError(f"Unknown dataset {name!r}. {hint} dataset_names() lists them all.")
    entry = _manifest()["datasets"][name]
    files = tuple(entry.get("files", ()))
    label_files = tuple(entry.get("instance_label_files", ()))
    second_source = entry.get("second_source") or {}
    counts, copy = second_source.get("counts"), second_source.get("copy")
    content = {key: value for key, value in entry.items() if key not in _NOT_IN_DIGEST}
    pinned = json.dumps(
        [content, [file_info(key).checksum for key in files + label_files]], sort_keys=True
    )
    if "label_column_of" in entry:
        label_files = (entry["label_column_of"],)
    *sizes, n_instances, n_features = entry["counts"]
    classes = dict(zip(entry["classes"], sizes, strict=True)) if len(sizes) > 2 else None
    return DatasetInfo(
        name=name,
        title=entry["title"],
        credit=entry["credit"],
        n_bags=sum(sizes),
        n_positive=sizes[0] if len(sizes) == 2 else 0,
        n_instances=n_instances,
        n_features=n_features,
        mind_scale=entry.get("mind_scale"),
        artificial=entry["layout"] == "artificial",
        untested=entry.get("untested", False),
        has_instance_labels=bool(label_files or entry.get("concept_labels")),
        files=files,
        instance_label_files=label_files,
        digest=hashlib.sha256(pinned.encode()).hexdigest()[:16],
        _entry=entry,
        n_training_bags=entry.get("training_bags"),
        reported_counts=counts and ReportedCounts(**counts),
        second_copy=copy and SecondCopy(copy["name"], copy["labels"], tuple(copy.get("files", ()))),
        classes=classes,
        task=entry.get("task", CLASSIFICATION.name),
        labels=entry.get("labels"),
        family=entry["family"],
        n_events=entry.get("events"),
        splits=PublishedSplits(**entry["splits"]) if "splits" in entry else None,
        instance_labels_on_request=entry.get("instance_labels_on_request", False),
        problem=entry.get("problem", ""),
        has_patients="group" in entry.get("read", ()),
        has_copies=entry.get("has_copies", False),
        feature_kind=_manifest()["families"][entry["family"]]["feature_kind"],
    )


def needed_files(name: str, *, with_splits: bool) -> tuple[str, ...]:
    """The keys of a dataset's files."""
    splits = [published_splits(name).folder] if with_splits else []
    return *dataset_info(name).files, *splits


def published_splits(name: str) -> PublishedSplits:
    """A dataset's published splits, or a ValueError that says which datasets have some."""
    if (splits := dataset_info(name).splits) is None:
        others = ", ".join(other for other, info in registry().items() if info.splits)
        raise ValueError(f"Dataset {name!r} has no published splits. These datasets do: {others}")
    return splits
