import numpy as np
import pytest
from learner_checks import planted
from numpy.testing import assert_allclose
from scipy.sparse import csr_array
from scipy.spatial.distance import cdist, pdist
from sklearn.svm import SVC

from bagspace.learners import MiGraph, SetKernelSVM

TRAIN, Y = planted(shift=1)
TEST, _ = planted(seed=1, shift=1)


def uniform(bag):
    return np.ones(len(bag))


def by_neighbours(bag):
    return 1 / (cdist(bag, bag) <= pdist(bag).mean()).sum(axis=1)


@pytest.mark.parametrize(("cls", "weigh"), [(SetKernelSVM, uniform), (MiGraph, by_neighbours)])
def test_equals_an_svm_on_the_naive_kernel(cls, weigh):
    def raw(a, b):
        return weigh(a) @ np.exp(-cdist(a, b, "sqeuclidean") / 3) @ weigh(b)

    def kernel(bags):
        return [[raw(a, b) / np.sqrt(raw(a, a) * raw(b, b)) for b in TRAIN] for a in bags]

    expected = SVC(C=10, kernel="precomputed").fit(kernel(TRAIN), Y).decision_function(kernel(TEST))
    assert_allclose(cls(scale=None).fit(TRAIN, Y).decision_function(TEST), expected, atol=5e-3)


@pytest.mark.parametrize("store", [np.asarray, csr_array])
def test_the_automatic_width_follows_the_features_unit(store):
    def fitted(unit):
        return SetKernelSVM(gamma="auto", scale=None).fit([store(unit * bag) for bag in TRAIN], Y)

    model, in_large_units = fitted(1), fitted(64)
    assert 2**-0.5 <= model.gamma_ * np.vstack(list(TRAIN)).var(axis=0).sum() <= 2**0.5
    assert_allclose(
        in_large_units.decision_function([64 * bag for bag in TEST]), model.decision_function(TEST)
    )
