import numpy as np
import pytest

from bagspace.datasets import (
    load_dataset,
    load_instance_labels,
    make_concept,
    make_distribution,
    make_multiconcept,
)
from bagspace.datasets.registry import registry


@pytest.mark.parametrize(
    "info", [i for i in registry().values() if i.artificial], ids=lambda i: i.name
)
def test_named_problems_repeat_and_match_the_manifest(info):
    bags, y = load_dataset(info.name)
    assert (len(bags), y.sum(), bags.n_instances) == (info.n_bags, len(y) / 2, info.n_instances)
    assert bags.fingerprint == load_dataset(info.name)[0].fingerprint
    assert bags.fingerprint != load_dataset(info.name, seed=1)[0].fingerprint


@pytest.mark.parametrize(
    ("name", "total"),
    [
        ("concept50", -74.29500416321704),
        ("distribution50", 1341.5634200303834),
        ("multiconcept50", -17.704748965667346),
    ],
)
def test_named_problems_are_the_samples_that_were_published(name, total):
    assert load_dataset(name)[0].instances.sum() == pytest.approx(total, rel=1e-12)


@pytest.mark.parametrize("seed", [0, 3])
def test_concept(seed):
    bags, y = load_dataset("concept50", seed=seed)
    labels = load_instance_labels("concept50", seed=seed)
    reach = np.abs(bags.instances).max(axis=1)
    np.testing.assert_array_equal(reach <= 0.5, labels)
    assert 4.9 < reach.max() <= 5
    assert [part.sum() for part in bags.split(labels)] == y.tolist()
    assert bags.instances[labels == 1].std() == pytest.approx(0.1, rel=0.25)
    assert len({part.argmax() for part in bags.split(labels)}) > 10


def test_distribution():
    bags, y = make_distribution(300, random_state=0)
    for label, mean in ((1, [0.9, 0]), (0, [0, 0])):
        points = bags[y == label].instances
        np.testing.assert_allclose(points.mean(axis=0), mean, atol=0.04)
        np.testing.assert_allclose(np.cov(points.T), np.eye(2), atol=0.06)


def test_multiconcept():
    bags, _ = load_dataset("multiconcept50")
    outliers = bags.instances[load_instance_labels("multiconcept50") == 1]
    assert len(outliers) == 50
    assert np.all(np.abs(np.hypot(*outliers.T) - 3.5) <= 0.5)
    assert len(np.unique(np.sign(outliers), axis=0)) == 4


@pytest.mark.parametrize("make", [make_concept, make_distribution, make_multiconcept])
def test_arguments(make):
    first, second = (make(2, random_state=np.random.RandomState(1))[0] for _ in range(2))
    assert first.fingerprint == second.fingerprint != make(2)[0].fingerprint
    with pytest.raises(ValueError, match="n_per_class"):
        make(0)
