"""Every member of the large families, against counts that the manifest does not supply."""

from collections import Counter

import numpy as np
import pytest

from bagspace.bags.groups import duplicate_sets, sharing
from bagspace.datasets import dataset_info, dataset_names, load_dataset, load_instance_labels
from bagspace.datasets.download import fetch
from bagspace.datasets.instance_labels import _last_column
from bagspace.datasets.load import check_labels
from bagspace.datasets.registry import registry
from bagspace.tasks.survival import outcomes

SIZES = {
    "musk": 2,
    "animals": 3,
    "corel": 21,
    "sival": 8,
    "newsgroups": 20,
    "birds": 14,
    "web": 11,
    "mutagenesis": 2,
    "tcga": 5,
    "tcr": 10,
    "artificial": 6,
}
# Positive bags among all, and among the training bags. test_load.py has Web1 and Web4.
WEB = {2: (21, 18), 3: (21, 14), 5: (87, 61), 6: (88, 59), 7: (54, 39), 8: (55, 35), 9: (55, 37)}


def assert_as_declared(name, bags):
    info = dataset_info(name)
    assert (len(bags), *bags.instances.shape) == (info.n_bags, info.n_instances, info.n_features)


def test_families_and_tasks_are_known_without_loading():
    families = Counter(info.family for info in registry().values())
    assert {family: count for family, count in families.items() if count > 1} == SIZES
    assert Counter(info.task for info in registry().values()) == {
        "classification": 102,
        "survival": 3,
        "multilabel": 3,
        "regression": 1,
    }
    with pytest.raises(ValueError, match=r"Unknown family 'Web'\. The families are: musk, animals"):
        dataset_names("Web")


def test_the_docs_have_a_row_for_each_family(request):
    page = (request.config.rootpath / "docs" / "reference/datasets.md").read_text(encoding="utf-8")
    rows = {line.split("`")[1]: line for line in page.splitlines() if line.startswith("| `")}
    assert {info.family for info in registry().values() if not info.artificial} <= set(rows)


def test_each_web_file_is_pinned_with_its_counts(mirrored):
    for number, (n_positive, _) in WEB.items():
        info = dataset_info(f"web{number}_full")
        assert (info.n_bags, info.n_instances, info.n_positive) == (113, 3423, n_positive)
        assert fetch(*info.files).name == f"web{number}.mat"


@pytest.mark.parametrize("number", [5, 9])  # Each takes a second to unpack.
def test_web(mirrored, number):
    bags, y = load_dataset(name := f"web{number}_full")
    assert_as_declared(name, bags)
    assert (len(bags), bags.n_instances, y.sum(), y[:75].sum()) == (113, 3423, *WEB[number])
    assert (bags.instances.data.min(), bags.instances.data.max()) == (1, 250)
    last = bags.instances[:, [-1]].toarray().ravel()
    assert not np.array_equal(last > 0, y[bags.bag_of_instance])


@pytest.mark.parametrize("name", dataset_names("newsgroups"))
def test_a_newsgroups_bag_is_positive_if_a_post_is(mirrored, name):
    bags, y = load_dataset(name)
    labels = load_instance_labels(name)
    assert_as_declared(name, bags)
    assert (len(bags), bags.n_features, set(labels)) == (100, 200, {0, 1})
    assert np.maximum.reduceat(labels, bags.offsets[:-1]).tolist() == y.tolist()
    assert not ((bags.instances > 0) == labels[:, None]).all(axis=0).any()


def test_the_labels_of_other_posts_are_refused(mirrored):
    bags, _ = load_dataset("alt_atheism")
    for other, key in ((bags[::-1], "rgmil_alt_atheism"), (bags, "rgmil_sci_med")):
        with pytest.raises(ValueError, match="not those of the dataset"):
            _last_column(other, fetch(key))


def test_each_species_is_its_column_of_the_birds(mirrored):
    every, columns = load_dataset("birds")
    names = dataset_names("birds")[2:-1]
    assert [dataset_info(name)._entry["species"] for name in names] == [*range(3, 14)]
    for name, column in zip(names, columns.T[2:], strict=True):
        bags, y = load_dataset(name)
        assert_as_declared(name, bags)
        assert (bags.ids.tolist(), y.tolist()) == (every.ids.tolist(), column.tolist())
    # Aligning takes a while, so the last stands for all.
    assert set(y[bags.bag_of_instance[load_instance_labels(name) == 1]]) == {1}


def test_each_corel_class_is_one_of_the_twenty():
    bags, classes = load_dataset("corel20")
    assert_as_declared("corel20", bags)
    assert list(Counter(classes).values()) == [100] * 20
    # Each dinosaur is drawn on a plain ground, which makes two regions.
    assert set(bags.sizes[classes == "dinosaurs"]) == {2}
    for name in dataset_names("corel")[:-1]:
        assert load_dataset(name)[1].tolist() == (classes == name.removeprefix("corel_")).tolist()


def test_each_sival_object_is_one_of_the_six(mirror, mirrored):
    bags, classes = load_dataset("sival6")
    assert_as_declared("sival6", bags)
    assert classes.tolist() == [f"object{(int(name) - 1) // 60 + 1}" for name in bags.ids]
    head, *pairs = (mirror / "MCILBoost" / "sival.data").read_text().splitlines()[1].split()
    first = bags[bags.ids.tolist().index(head.split(":")[1])][0]
    assert first.tolist() == [float(pair.split(":")[1]) for pair in pairs]
    for name in dataset_names("sival")[1:-1]:
        assert load_dataset(name)[1].tolist() == (classes == name.removeprefix("sival6_")).tolist()


def test_t_cell_sets_share_negative_bags_and_keep_copies_together(mirrored):
    negatives = []
    for name in dataset_names("tcr"):
        bags, y = load_dataset(name)
        assert_as_declared(name, bags)
        assert 2 * y.sum() == len(y)
        assert duplicate_sets(bags) == ([] if bags.groups is None else sharing(bags.groups))
        negatives.append({bag.tobytes() for bag in bags[y == 0]})
    assert all(len(own & negatives[0]) > len(own) / 3 for own in negatives)


def test_biocreative_has_no_label_among_its_features(mirrored):
    bags, y = load_dataset("biocreative_function")
    assert_as_declared("biocreative_function", bags)
    assert not np.array_equal(bags.instances[:, -1], y[bags.bag_of_instance])
    assert len(bags) - len(set(bags.groups)) == 26


def test_reuters_has_its_makers_counts(mirrored):
    """As on lamda.nju.edu.cn/data_MIMLtext.ashx, since the file does not name its corpus."""
    bags, y = load_dataset("reuters")
    assert_as_declared("reuters", bags)
    assert np.bincount(y.sum(axis=1)).tolist() == [0, 1701, 290, 9]
    sizes = bags.sizes
    assert [sizes.min(), sizes.max(), sizes.mean().round(2), sizes.std().round(2)] == [
        2, 26, 3.56, 2.71
    ]  # fmt: skip
    copies = sharing(bags.groups)
    assert sum(len(some) - 1 for some in copies) == 49
    assert sum(len(np.unique(y[some], axis=0)) > 1 for some in copies) == 5


def test_events_are_not_taken_for_censoring():
    info, event = dataset_info("tcga_kirp_survival"), np.arange(267) < 41
    check_labels(info, outcomes(event, np.ones(267)))
    with pytest.raises(ValueError, match="226 bags have the event, against 41"):
        check_labels(info, outcomes(~event, np.ones(267)))
