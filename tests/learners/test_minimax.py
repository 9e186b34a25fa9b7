import numpy as np
import pytest
from learner_checks import planted
from numpy.testing import assert_allclose
from scipy.sparse import csr_array
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from bagspace.learners import Minimax

TRAIN, Y = planted(shift=1)


@pytest.mark.parametrize("statistics", [("min", "max"), ("mean", "median", "std")])
@pytest.mark.parametrize("store", [np.array, csr_array])
def test_equals_an_svm_on_the_statistics(statistics, store):
    bags = [np.where(abs(bag) < 1, 0, bag) for bag in TRAIN]
    vectors = [np.concatenate([getattr(np, s)(bag, axis=0) for s in statistics]) for bag in bags]
    peer = make_pipeline(StandardScaler(), SVC(kernel="linear", tol=1e-8)).fit(vectors, Y)
    stored = [store(bag) for bag in bags]
    scores = Minimax(statistics=statistics).fit(stored, Y).decision_function(stored)
    assert_allclose(scores, peer.decision_function(vectors), atol=1e-3)


@pytest.mark.parametrize("statistics", [(), ("min", "mode")])
def test_bad_statistics(statistics):
    with pytest.raises(ValueError, match="statistics"):
        Minimax(statistics=statistics).fit(TRAIN, Y)
