"""Every member of the large families, against counts that the manifest does not supply."""

from collections import Counter

import numpy as np
import pytest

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
    "newsgroups": 20,
    "birds": 14,
    "web": 11,
    "mutagenesis": 2,
    "tcga": 5,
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
        "classification": 84,
        "survival": 3,
        "multilabel": 2,
        "regression": 1,
    }
    with pytest.raises(ValueError, match=r"Unknown family 'Web'\. The families are: musk, animals"):
        dataset_names("Web")


def test_the_docs_have_a_row_for_each_family(request):
    page = (request.config.rootpath / "docs" / "datasets.md").read_text(encoding="utf-8")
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


def test_events_are_not_taken_for_censoring():
    info, event = dataset_info("tcga_kirp_survival"), np.arange(267) < 41
    check_labels(info, outcomes(event, np.ones(267)))
    with pytest.raises(ValueError, match="226 bags have the event, against 41"):
        check_labels(info, outcomes(~event, np.ones(267)))
