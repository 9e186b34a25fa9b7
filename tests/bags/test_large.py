"""Data counts as large here from 50 values, and must give what it gives as small data."""

import mmap
import pickle
import shutil
from contextlib import nullcontext
from types import SimpleNamespace

import numpy as np
import pytest

from bagspace import Bags, bag_distances, learners, read_bags
from bagspace.bags import rows
from bagspace.bags.scaling import standardize
from bagspace.io import Dataset
from bagspace.study.steps.prepare import scale_bags

VALUES = np.random.default_rng(0).normal(3, 2, size=(16, 9, 5)).astype(np.float32)
Y = np.arange(16) % 2
SOME = [9, 0, 3, 4, 12, 7, 1, 14, 5, 10]


@pytest.fixture
def large(monkeypatch):
    return lambda: monkeypatch.setattr(rows, "SMALL", 50)


def is_mapped(array):
    while isinstance(array, np.ndarray):
        array = array.base
    return isinstance(array, mmap.mmap)


def test_slices_and_scalings_are_the_same_and_copy_nothing(large):
    eager = standardize(Bags(VALUES)[SOME])
    large()
    lazy = standardize(Bags(VALUES)[SOME])
    assert lazy.fingerprint == eager.fingerprint
    assert np.array_equal(lazy[::-2][1], eager[::-2][1]) and lazy[0].dtype == np.float32
    assert isinstance(lazy.matrix, rows.LazyRows)
    assert np.array_equal(pickle.loads(pickle.dumps(lazy)).instances, eager.instances)


@pytest.mark.parametrize(
    "model",
    [
        learners.MInD(landmarks=16),
        learners.AutoMIL(landmarks=16),
        learners.Proportions(landmarks=16),
        learners.Proportions(),
        learners.MeanPooling(),
        learners.MInD(prototypes=3),
        learners.MInD("meanmean"),
    ],
    ids=repr,
)
def test_a_method_for_large_bags_never_copies_them(model, large, monkeypatch):
    expected = model.fit(Bags(VALUES)[SOME], Y[SOME]).decision_function(Bags(VALUES)[::-1])
    large()
    for module in ("proportions", "auto.features"):
        monkeypatch.setattr(f"bagspace.learners.{module}.TABLE_SIZE", 50)
    monkeypatch.setattr(rows.LazyRows, "in_memory", None)
    found = model.fit(Bags(VALUES)[SOME], Y[SOME]).decision_function(Bags(VALUES)[::-1])
    np.testing.assert_allclose(found, expected, rtol=1e-9)


def test_columns_can_be_taken_from_a_lazy_slice(large):
    large()
    matrix = np.arange(600.0).reshape(200, 3)
    part = Bags(np.split(matrix, 4))[[2, 0]]
    assert isinstance(part.matrix, rows.LazyRows)
    assert np.array_equal(part.matrix[:, [1]], np.r_[matrix[100:150], matrix[:50]][:, [1]])


def test_any_other_method_gets_a_copy(large):
    expected = learners.MILBoost().fit(Bags(VALUES)[SOME], Y[SOME]).decision_function(VALUES)
    large()
    found = learners.MILBoost().fit(Bags(VALUES)[SOME], Y[SOME]).decision_function(VALUES)
    assert np.array_equal(found, expected)


def test_a_stored_problem_is_mapped_and_its_scaling_is_no_copy(large, tmp_path):
    expected = bag_distances(standardize(Bags(VALUES)))
    large()
    Dataset(Bags(VALUES), Y.astype(str)).save(raw := tmp_path / "none.npz")
    matrix = Dataset.load(raw).bags.instances
    assert is_mapped(matrix) and matrix.ctypes.data % 64 == 0 and matrix.dtype == np.float32
    assert np.array_equal(np.load(raw)["instances"], VALUES.reshape(-1, 5))
    scale_bags(raw, scaled := tmp_path / "standard.npz")
    assert "instances" not in np.load(scaled)
    assert np.array_equal(bag_distances(Dataset.load(scaled).bags), expected)


@pytest.mark.parametrize("options", [{}, {"ignore": "2", "arcsinh": 5}, {"max_instances": 4}])
def test_a_folder_is_read_into_a_mapped_file(large, tmp_path, options):
    for index, bag in enumerate(VALUES):
        np.save(tmp_path / f"bag{index}.npy", bag)
    expected = read_bags(tmp_path, **options)[0] if "max_instances" not in options else None
    large()
    with pytest.warns(match="Sampled 16 bags") if expected is None else nullcontext():
        found = read_bags(tmp_path, **options)[0]
    assert is_mapped(found.instances) and found.instances.dtype == np.float32
    if expected is None:
        places = found.instance_ids.astype(int) - 1
        assert np.array_equal(found.instances, VALUES[found.bag_of_instance, places])
        assert set(found.sizes) == {4}
    else:
        assert found.fingerprint == expected.fingerprint


def test_an_h5ad_with_mixed_samples_is_read_into_a_mapped_file(large, tmp_path):
    anndata = pytest.importorskip("anndata")
    data = anndata.AnnData(VALUES.swapaxes(0, 1).reshape(-1, 5))
    data.obs["bag"] = [f"s{index}" for index in range(16)] * 9
    data.write_h5ad(tmp_path / "cells.h5ad")
    large()
    found = read_bags(tmp_path / "cells.h5ad")[0].instances
    assert is_mapped(found) and np.array_equal(found, VALUES.reshape(-1, 5))


def test_a_full_temporary_folder_is_named(large, tmp_path, monkeypatch):
    np.save(tmp_path / "a.npy", VALUES[:4].reshape(-1, 5))
    large()
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=100))
    with pytest.raises(ValueError, match="Set TMPDIR"):
        read_bags(tmp_path)
