import subprocess
import sys
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy.io import savemat

from bagspace.bags.groups import duplicate_sets, sharing
from bagspace.datasets import (
    dataset_info,
    dataset_names,
    load_dataset,
    load_groups,
    load_instance_labels,
)
from bagspace.datasets.instance_labels import _align
from bagspace.datasets.load import _from_c45, _from_rgmil, _parse_sparse
from bagspace.datasets.registry import _manifest, file_info, registry
from bagspace.io.in_memory import dataset_of
from bagspace.tasks.multilabel import named

# Positive and negative bags, instances, features, and the smallest and largest bag.
FROM_WHEEL = {
    "musk1": (47, 45, 476, 166, 2, 40),
    "musk2": (39, 63, 6598, 166, 1, 1044),
    "elephant": (100, 100, 1391, 230, 2, 13),
    "african": (100, 1900, 7947, 9, 2, 13),
    "beach": (100, 1900, 7947, 9, 2, 13),
    "web1": (17, 58, 2212, 5863, 4, 131),
    "brown_creeper": (197, 351, 10232, 38, 2, 43),
    "ucsb_breast": (26, 32, 2002, 708, 21, 40),
    "protein": (25, 168, 26611, 9, 35, 189),
    "corel_dogs": (100, 1900, 7947, 9, 2, 13),
}
FROM_MIRROR = {
    "fox": (100, 100, 1320, 230, 2, 13),
    "tiger": (100, 100, 1220, 230, 1, 13),
    "web4": (55, 20, 2291, 6059, 4, 200),
    "web1_full": (21, 92, 3423, 5863, 4, 200),
    "web4_full": (88, 25, 3423, 6059, 4, 200),
    "alt_atheism": (50, 50, 5443, 200, 22, 76),
    "comp_graphics": (49, 51, 3094, 200, 12, 58),
    "winter_wren": (109, 439, 10232, 38, 2, 43),
    "mutagenesis1": (125, 63, 10486, 7, 28, 88),
    "mutagenesis2": (13, 29, 2132, 7, 26, 86),
    "newsgroups3": (50, 50, 5175, 200, 25, 82),
}
# The package that reads it, the bags by class, the patients, and the features.
COHORTS = {
    "kidney_igan": ("anndata", {">60": 400, "30-60": 177, "<30": 57}, None, 14),
    "tcga_brca": ("torch", {0: 726, 1: 149}, 837, 192),
    "tcga_kidney": ("torch", {"CCRCC": 498, "PRCC": 289, "CHRCC": 118}, 866, 192),
}
LARGE_FAMILIES = ("web", "newsgroups", "birds", "corel", "tcga", "tcr", "biocreative", "reuters")


@pytest.mark.parametrize("name", [*FROM_WHEEL, *FROM_MIRROR])
def test_counts(name, request):
    if name in FROM_MIRROR:
        request.getfixturevalue("mirrored")
    bags, y = load_dataset(name)
    counts = (y == 1).sum(), (y == 0).sum(), bags.n_instances, bags.n_features
    assert (*counts, bags.sizes.min(), bags.sizes.max()) == (FROM_WHEEL | FROM_MIRROR)[name]
    info = dataset_info(name)
    assert counts == (info.n_positive, len(y) - info.n_positive, info.n_instances, info.n_features)
    assert info.n_bags == len(bags)
    assert bags.is_sparse == name.startswith("web")
    assert_no_false_leak(name, bags, y)


def assert_no_false_leak(name, bags, y):
    info = dataset_info(name)
    dataset = dataset_of(bags, named(y, list(info.labels or ())), None, None, info.task)
    # Recordings with Hammond's flycatcher do have nearly all the highest values of those two.
    separating = (
        "Each of these features alone nearly separates the bags by their labels. They look like "
        "real measurements, so they are used: '1', '5'"
    )
    true = [separating] * (name == "birds")
    assert [text for text in dataset.notices if not text.startswith("Duplicate")] == true
    sets = duplicate_sets(bags)
    assert len(sets) == {"mutagenesis1": 38, "mutagenesis2": 6}.get(name, 0)
    assert info.has_copies == bool(sets)
    assert (bags.groups is not None) == (info.has_copies or info.has_patients)
    if sets:
        assert sorted(sharing(bags.groups)) == sorted(sharing(load_groups(name))) == sorted(sets)
    for first, *copies in sets:
        assert all(sorted(bags[first].tolist()) == sorted(bags[i].tolist()) for i in copies)


@pytest.mark.parametrize("name", COHORTS)
def test_cohorts(name, mirrored):
    package, classes, n_patients, n_features = COHORTS[name]
    pytest.importorskip(package)
    bags, y = load_dataset(name)
    info, groups = dataset_info(name), bags.groups
    assert Counter(y.tolist()) == classes
    assert (len(bags), *bags.instances.shape) == (info.n_bags, info.n_instances, n_features)
    if n_patients:
        assert len(set(groups)) == n_patients
        assert groups.tolist() == [slide[:12] for slide in bags.ids]
    else:
        assert groups is None and load_groups(name) is None
    assert_no_false_leak(name, bags, y)


OTHER_TASKS = {
    "birds": ((548, 13), (10232, 38)),
    "scene": ((2000, 5), (18000, 15)),
    "thrombin": ((40,), (1128, 7)),
}


@pytest.mark.parametrize("name", OTHER_TASKS)
def test_other_tasks(name, mirrored):
    bags, y = load_dataset(name)
    info = dataset_info(name)
    assert (y.shape, bags.instances.shape) == OTHER_TASKS[name]
    assert (len(bags), *bags.instances.shape) == (info.n_bags, info.n_instances, info.n_features)
    assert_no_false_leak(name, bags, y)


@pytest.mark.parametrize(("name", "first"), [("corel_dogs", 1), ("african", 101), ("beach", 201)])
def test_corel_classes(name, first):
    bags, y = load_dataset(name)
    assert bags.ids[y == 1].tolist() == [str(i) for i in range(first, first + 100)]


def test_every_real_dataset_is_tested_or_marked():
    rest = set(dataset_names()) - {*FROM_WHEEL, *FROM_MIRROR, *COHORTS, *OTHER_TASKS}
    # test_families.py has these.
    rest -= {name for name in rest if dataset_info(name).family in LARGE_FAMILIES}
    rest -= {name for name in rest if name.startswith("sival6")}
    assert {name for name in rest if not dataset_info(name).artificial} == {"ajax_orange"}
    assert [name for name, info in registry().items() if info.untested] == ["ajax_orange"]


def test_manifest_pins_every_file_and_tells_datasets_apart():
    infos = registry().values()
    for key in _manifest()["files"]:
        kind, _, digest = file_info(key).checksum.partition(":")
        assert len(bytes.fromhex(digest)) == {"sha256": 32, "git-sha1": 20}[kind]
    assert len({info.digest for info in infos}) == len(infos)


def test_registry_imports_nothing_heavy():
    code = "import sys; from bagspace.datasets.registry import *; registry(); print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout
    assert "yaml" in modules.split()
    assert not {"numpy", "pooch"} & set(modules.split())


def test_unknown_name_suggests_one():
    with pytest.raises(ValueError, match="Did you mean 'elephant'"):
        load_dataset("Elefant")


@given(arrays(float, (3, 5), elements=st.sampled_from([0, 0, -0.0, 10, 0.05, -3, 1e-20, 1e30])))
def test_sparse_parser_equals_the_dense_one(values):
    lines = [",".join(f"{value:g}" for value in row).encode() + b"\r" for row in values]
    np.testing.assert_array_equal(_parse_sparse(lines).toarray(), values)


def test_rgmil_layout_drops_the_label_column_and_restores_each_parts_counts(tmp_path):
    rows = np.empty((3, 2), dtype=object)
    rows[0] = np.array([[0, 3 / 7, 1], [1 / 7, 0, 1]]), 1
    rows[1] = np.array([[2 / 7, 0, 0]]), 0
    rows[2] = np.array([[0.25, 1, 1]]), 1
    savemat(path := tmp_path / "x.mat", {"data": rows})
    bags, y = _from_rgmil({}, path)
    assert (bags[2].tolist(), y.tolist()) == ([[0.25, 1]], [1, 0, 1])
    bags, y = _from_rgmil({"sparse": True, "count_parts": [2, 1]}, path)
    assert [bag.toarray().tolist() for bag in bags] == [[[0, 3], [1, 0]], [[2, 0]], [[1, 4]]]
    bags, y = _from_rgmil({"sparse": True, "count_parts": [2]}, path)
    assert (bags.ids.tolist(), y.tolist()) == (["1", "2"], [1, 0])


@pytest.mark.parametrize(("name", "test_counts"), [("web1", [34, 4]), ("web4", [5, 33])])
def test_web_is_the_training_set_of_the_full_one(mirrored, name, test_counts):
    bags, y = load_dataset(name)
    full, full_y = load_dataset(f"{name}_full")
    n = dataset_info(f"{name}_full").n_training_bags
    assert (n, dataset_info(name).n_training_bags) == (len(bags), None)
    assert (full[:n].instances != bags.instances).nnz == 0
    assert full.sizes[:n].tolist() == bags.sizes.tolist()
    assert full_y[:n].tolist() == y.tolist()
    assert np.bincount(full_y[n:]).tolist() == test_counts  # As in the makers' table.


@pytest.mark.parametrize("end", [".", "", ".\r"])
def test_c45_layout_with_a_label_per_instance(tmp_path, end):
    rows = ["a.jpg,1,.5,2,0", "a.jpg, 2, 1e-3, 3, 1", "b.jpg,1,4,5,0", "b.jpg,1,6,7,0"]
    (tmp_path / "x.data").write_text("% comment\n" + "".join(f"{row}{end}\n" for row in rows))
    bags, y = _from_c45({}, tmp_path / "x.data")
    assert [bag.tolist() for bag in bags] == [[[0.5, 2], [0.001, 3]], [[4, 5], [6, 7]]]
    assert y.tolist() == [1, 0]


def test_brown_creeper_labels_are_in_the_order_of_their_file(mirror, mirrored):
    file = mirror / "hja_birdsong" / "hja_birdsong_instance_labels.txt"
    species = np.loadtxt(file, delimiter=",", skiprows=1)[:, 1]
    labels = load_instance_labels("brown_creeper")
    np.testing.assert_array_equal(labels == 1, species == 1)
    np.testing.assert_array_equal(labels == -1, species == -1)
    assert (labels >= 0).sum() == 4998


@pytest.mark.parametrize(("name", "count"), [("brown_creeper", 602), ("winter_wren", 810)])
def test_birds_sing_only_in_positive_bags(mirrored, name, count):
    bags, y = load_dataset(name)
    labels = load_instance_labels(name)
    assert y[bags.bag_of_instance[labels == 1]].tolist() == [1] * count
    assert (labels >= 0).sum() == 4998


def test_alignment_finds_the_order_and_refuses_other_data():
    bags, _ = load_dataset("multiconcept25")
    order = np.random.default_rng(0).permutation(bags.n_instances)
    copy, owners = bags.instances[order].round(6), bags.bag_of_instance[order]
    np.testing.assert_array_equal(order[_align(bags, copy, owners)], np.arange(len(order)))
    with pytest.raises(ValueError, match="other bags"):
        _align(bags, copy, np.roll(owners, 1))
    copy[0] += 0.01
    with pytest.raises(ValueError, match="not those of the dataset"):
        _align(bags, copy, owners)


def test_dataset_without_instance_labels():
    with pytest.raises(ValueError, match=r"'musk1' has no instance labels.*brown_creeper"):
        load_instance_labels("musk1")


def test_the_birds_first_species_is_the_brown_creeper(mirrored):
    bags, y = load_dataset("birds")
    ranges = dataset_info("brown_creeper")._entry["positive_ids"]
    creepers = [str(number) for first, last in ranges for number in range(first, last + 1)]
    assert sorted(bags.ids[y[:, 0] == 1]) == sorted(creepers)
