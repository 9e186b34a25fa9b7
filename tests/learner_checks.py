"""Small problems for the learners' tests."""

from importlib.util import find_spec
from unittest import mock

import numpy as np
import pytest
from scipy.spatial.distance import cdist

from bagspace import Bags, learners
from bagspace.learners import bag_trees, covariates
from bagspace.learners.base.classifier import BagClassifier
from bagspace.learners.base.forest import extra_trees
from bagspace.learners.base.tasks import Representation
from bagspace.learners.neural import NetworkLearner
from bagspace.tasks.survival import outcomes

# `AttentionMIL` stands for these in the checks of all learners, since they share its training.
OTHER_NETWORKS = [n for n in learners.__all__ if n.startswith(("CLAM", "DSMIL", "Neural", "Trans"))]
EXPORTED = [getattr(learners, name) for name in learners.__all__ if name not in OTHER_NETWORKS]
# All that predict from bags, in any task: neither the transformers nor the SVM of vectors.
PREDICTORS = [cls for cls in EXPORTED if issubclass(cls, BagClassifier | Representation)]
# The common checks plant their signal in the features, which `BagSize` is not meant to see.
OF_FEATURES = [cls for cls in EXPORTED if not cls.__name__.startswith("BagSize")]


def over(classes):
    """Run a test for each class. Those of attention need PyTorch."""
    no_torch = pytest.mark.skipif(not find_spec("torch"), reason="the `deep` extra is missing")
    cases = [
        pytest.param(cls, id=cls.__name__, marks=[no_torch] * issubclass(cls, NetworkLearner))
        for cls in classes
    ]
    return pytest.mark.parametrize("cls", cases)


@pytest.fixture(autouse=True)
def means_as_covariates(monkeypatch):
    """Lets the checks of all learners run on those that see nothing but covariates."""
    prepare = covariates._CovariatesBase._prepare

    def with_means(self, bags):
        bags = prepare(self, bags)
        if bags.covariates is not None:
            return bags
        return bags.with_covariates([bag.mean(axis=0, dtype=float) for bag in bags])

    monkeypatch.setattr(covariates._CovariatesBase, "_prepare", with_means)


@pytest.fixture(autouse=True)
def few_trees(monkeypatch):
    """Grows a tenth of the trees of `BagTrees`, which is enough for the checks of all learners."""

    def fewer(vectors, targets, weights, count, *rest):
        return extra_trees(vectors, targets, weights, count // 10, *rest)

    monkeypatch.setattr(bag_trees, "extra_trees", fewer)


@pytest.fixture(autouse=True)
def few_epochs(monkeypatch):
    """Stops attention after 20 epochs, which is enough for the checks of all learners."""
    learn = NetworkLearner._learn

    def shortened(self, bags, objective):
        with mock.patch.object(self, "max_epochs", min(self.max_epochs, 20)):
            return learn(self, bags, objective)

    monkeypatch.setattr(NetworkLearner, "_learn", shortened)


def graded(n_bags=40, *, seed=0):
    """Bags with a value from 0 to 1: how far two of their instances lie from the rest."""
    rng = np.random.default_rng(seed)
    values, instances = rng.random(n_bags), 0.5 * rng.normal(size=(n_bags, 4, 3))
    instances[:, :2] += 5 * values[:, None, None]
    return Bags(instances, [f"b{i}" for i in range(n_bags)]), values


def followed(risks, *, seed=0):
    """Outcomes under these log hazard ratios. About a third are censored."""
    times, ends = np.random.default_rng(seed).exponential(size=(2, len(risks)))
    times, ends = times / np.exp(risks - np.mean(risks)), 3 * ends
    return outcomes(times <= ends, np.minimum(times, ends))


def labelled(n_bags=30, *, seed=0, n_labels=3):
    """Each label is due to two instances, far along an axis of its own."""
    rng = np.random.default_rng(seed)
    y, instances = rng.integers(2, size=(n_bags, n_labels)), rng.normal(size=(n_bags, 7, 3))
    for bag, label in np.argwhere(y):
        instances[bag, 2 * label : 2 * label + 2] = rng.normal(7 * np.eye(3)[label], 0.3, (2, 3))
    return Bags(instances), y


def planted(counts=(12, 12), *, seed=0, shift=6.0):
    """Noise in three features; a bag of class k > 0 has two instances at its own concept."""
    rng = np.random.default_rng(seed)
    y = rng.permutation(np.repeat(np.arange(len(counts)), counts))
    bags = [rng.normal(size=(rng.integers(3, 6), 3)) for _ in y]
    for bag, label in zip(bags, y, strict=True):
        if label or len(counts) > 2:
            rows = rng.choice(len(bag), 2, replace=False)
            bag[rows] = 0.2 * bag[rows] + shift * (1 - 2 * np.eye(3)[label])
    return Bags(bags, [f"b{i}" for i in range(len(y))]), y


def noise(n_bags=20, *, seed=0, width=3):
    """Bags of one to five instances, with labels that mean nothing."""
    rng = np.random.default_rng(seed)
    bags = Bags([rng.normal(size=(rng.integers(1, 6), width)) for _ in range(n_bags)])
    return bags, rng.permutation(np.arange(n_bags) % 2)


def pairwise(bags, others, reduce):
    """`reduce` of the squared distances between each pair of bags."""
    return np.array([[reduce(cdist(a, b, "sqeuclidean")) for b in others] for a in bags])


def meanmin(bags, others):
    return pairwise(bags, others, lambda costs: costs.min(axis=1).mean())


def nearest(points, bags):
    """The Euclidean distance from each point (rows) to each bag."""
    return np.column_stack([cdist(points, bag).min(axis=1) for bag in bags])
