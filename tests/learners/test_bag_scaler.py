import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from learner_checks import noise
from numpy.testing import assert_allclose, assert_array_equal
from scipy.sparse import csr_array
from sklearn.preprocessing import StandardScaler

from bagspace import Bags
from bagspace.bags.scaling import standardize
from bagspace.learners import BagScaler


@given(st.integers(0, 99), st.booleans())
def test_equals_standard_scaler(seed, sparse):
    dense = [np.maximum(bag, 0) for bag in noise(seed=seed)[0]]
    bags = Bags([csr_array(bag) for bag in dense] if sparse else dense)
    expected = StandardScaler(with_mean=not sparse).fit_transform(np.vstack(dense))
    for scaled in (BagScaler().fit_transform(bags), standardize(bags)):
        assert scaled.is_sparse == sparse
        assert scaled.fingerprint != bags.fingerprint
        assert_allclose(scaled.instances.toarray() if sparse else scaled.instances, expected)


@pytest.mark.parametrize("store", [np.array, csr_array])
def test_constant_columns_are_not_divided(store):
    rows = np.tile([[0.1, 0.0, 0.3], [0.1, 0.0, 0.1 + 0.2]], (5000, 1))
    assert_array_equal(BagScaler().fit([store(rows)]).scale_, 1)


def test_a_large_offset_costs_no_digits():
    assert BagScaler().fit_transform([[[1e8]], [[1e8 + 2]]]).instances.tolist() == [[-1], [1]]


def test_values_that_overflow_are_refused():
    with pytest.raises(ValueError, match="column 1"):
        BagScaler().fit([[[0, 1e200]], [[0, -1e200]]])


def test_float32_is_never_doubled():
    rows = np.random.default_rng(0).random((40_000, 200), dtype=np.float32)
    bags = Bags.from_offsets(rows, [0, 100, len(rows)], ["a", "b"], copy=False)
    tracemalloc.start()
    scaled = BagScaler().fit_transform(bags)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert scaled.instances.dtype == np.float32
    assert scaled.ids.tolist() == ["a", "b"]
    assert peak < 1.3 * rows.nbytes
