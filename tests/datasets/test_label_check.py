"""The copies are read here without bagspace's readers, and their bags are matched by content."""

import csv
from dataclasses import replace

import numpy as np
import pytest
from scipy.io import loadmat
from scipy.spatial.distance import cdist

from bagspace.datasets import dataset_info, load_dataset
from bagspace.datasets.download import fetch
from bagspace.datasets.load import check_labels, label_digest
from bagspace.datasets.registry import _manifest, registry
from bagspace.utils.files import project_file

WITH_COPY = [name for name, info in registry().items() if info.second_copy]


def by_bag(instances, owners, labels):
    masks = [owners == owner for owner in np.unique(owners)]
    return [instances[mask] for mask in masks], [int(labels[mask].max()) for mask in masks]


def rgmil(info, request):
    request.getfixturevalue("mirror")
    rows = loadmat(fetch(*info.second_copy.files))["data"][: info.n_bags]
    return [bag[:, :-1] for bag in rows[:, 0]], [int(label.item()) for label in rows[:, 1]]


def birdsong(info, request):
    request.getfixturevalue("mirror")
    features, labels = map(fetch, info.second_copy.files)
    table = np.loadtxt(features, delimiter=",", skiprows=1)
    rows = [list(map(int, line.split(","))) for line in labels.read_text().splitlines()[1:]]
    heard = [recording for recording, *species in rows if info._entry["species"] in species]
    return by_bag(table[:, 1:], table[:, 0], np.isin(table[:, 0], heard))


def clean1(info, request):
    text = (request.getfixturevalue("formats") / "clean1.data").read_text()
    table = np.array([line.split(",") for line in text.split()])
    return by_bag(table[:, 2:-1].astype(float), table[:, 0], table[:, -1].astype(float))


def prtools(info, request):
    path = request.getfixturevalue("formats") / f"{info.name}_prtools.mat"
    x = loadmat(path, squeeze_me=True, struct_as_record=False)["x"]
    classes = np.char.strip(x.lablist[0, 0])
    return by_bag(x.data, x.ident.milbag, classes[x.nlab - 1] == "positive")


READERS = {
    "RGMIL": rgmil,
    "hja_birdsong": birdsong,
    "MILSurvey's C4.5 file": clean1,
    "MILSurvey's PRTools file": prtools,
}


def centres(bags):
    """Each bag's mean in standard units, so that copies may differ in scale and in row order."""
    instances = np.vstack(bags)
    mean, spread = instances.mean(axis=0), np.maximum(instances.std(axis=0), 1e-9)
    return np.array([(bag.mean(axis=0) - mean) / spread for bag in bags])


@pytest.mark.parametrize("name", WITH_COPY)
def test_labels_equal_the_second_copys_bag_by_bag(name, request):
    info = dataset_info(name)
    other_bags, other_y = READERS[info.second_copy.name](info, request)
    if info.files != ("wheel",):
        request.getfixturevalue("mirror")
    bags, y = load_dataset(name)
    gaps = cdist(centres([b.toarray() if bags.is_sparse else b for b in bags]), centres(other_bags))
    match = gaps.argmin(axis=1)
    # Rounding moves a bag by 0.01 at most, and different bags are 0.5 apart at least.
    assert gaps.min(axis=1).max() < 0.05
    assert sorted(match) == list(range(len(other_bags)))
    assert bags.sizes.tolist() == [len(other_bags[index]) for index in match]
    theirs = [other_y[index] for index in match]
    assert y.tolist() == theirs
    assert label_digest(theirs) == info.second_copy.labels


@pytest.mark.parametrize(
    ("name", "n_wrong", "cause"),
    [
        ("web1", 28, "21 bags are positive and 54 negative, against 17 and 58 in the makers'"),
        ("comp_graphics", 1, "50 bags are positive and 50 negative, against 49 and 51 in the MInD"),
        ("brown_creeper", 142, "counts agree, but other bags are positive than in hja_birdsong"),
    ],
)
def test_the_sources_own_labels_are_refused(name, n_wrong, cause, monkeypatch, request):
    """Release 0.1.0 shipped these labels of web1 and comp_graphics."""
    if name == "comp_graphics":
        request.getfixturevalue("mirror")
    right, digest = load_dataset(name)[1], dataset_info(name).digest
    entry = _manifest()["datasets"][name]
    monkeypatch.delitem(entry, "positive_ids")
    with pytest.raises(ValueError, match=f"'{name}' fail their check.*{cause}"):
        load_dataset(name)
    assert dataset_info(name).digest != digest

    # An entry that agrees with its own file and has no second source lets them through.
    positive = {"web1": 21, "comp_graphics": 50, "brown_creeper": 197}[name]
    monkeypatch.setitem(entry, "counts", [positive, len(right) - positive, *entry["counts"][2:]])
    monkeypatch.setitem(entry, "second_source", None)
    assert (load_dataset(name)[1] != right).sum() == n_wrong


def test_counts_are_checked_without_a_second_source():
    with pytest.raises(ValueError, match="against 25 and 168 in the manifest"):
        check_labels(dataset_info("protein"), np.repeat([1, 0], [25, 167]))


def test_an_untested_dataset_may_lack_a_few_bags():
    info, y = dataset_info("ajax_orange"), np.repeat([1, 0], [60, 1439])
    with pytest.warns(UserWarning, match="against 60 and 1440.*approximate"):
        check_labels(info, y)
    with pytest.raises(ValueError, match="against 60 and 1440"):
        check_labels(replace(info, untested=False), y)
    with pytest.raises(ValueError, match="1439 bags are positive"):
        check_labels(info, 1 - y)


def test_a_new_check_makes_no_result_stale(monkeypatch):
    digest = dataset_info("musk1").digest
    monkeypatch.setitem(_manifest()["datasets"]["musk1"], "second_source", None)
    assert dataset_info("musk1").digest == digest


def test_every_real_dataset_declares_a_second_source_or_none():
    for name, info in registry().items():
        assert info.artificial or "second_source" in info._entry, name
        assert set(info._entry.get("second_source") or ()) <= {"counts", "copy"}, name


def test_counts_credited_to_the_paper_are_in_its_table():
    with project_file("data/paper/table1_datasets.csv").open(encoding="utf-8") as file:
        table = {row["dataset"]: row for row in csv.DictReader(file)}
    paper = dataset_info("musk1").reported_counts.by
    for name, info in registry().items():
        if (counts := info.reported_counts) and counts.by == paper:
            row = table[name.removesuffix("_full")]
            printed = int(row["positive_bags"]), int(row["negative_bags"])
            assert (counts.positive, counts.negative) == printed, name


def test_the_docs_give_each_datasets_kind_of_check(request):
    page = (request.config.rootpath / "docs" / "reference/datasets.md").read_text(encoding="utf-8")
    section = page.partition("## Label checks")[2].partition("\n## ")[0]
    rows = [line.split(" | ") for line in section.splitlines() if line.startswith("| `")]
    documented = {
        name.strip("|` "): (copy != "none", counts != "none |")
        for names, copy, counts in rows
        for name in names.split(",")
    }
    assert documented == {
        name: (bool(info.second_copy), bool(info.reported_counts))
        for name, info in registry().items()
        if info.second_copy or info.reported_counts
    }
