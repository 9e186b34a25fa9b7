"""The metrics, folds and stored form of each task's targets."""

from itertools import permutations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.stats import somersd

from bagspace import Bags
from bagspace.evaluation.splits import assign_folds
from bagspace.io import Dataset
from bagspace.tasks.catalog import METRICS
from bagspace.tasks.multilabel import LabelSets
from bagspace.tasks.regression import Numbers
from bagspace.tasks.survival import concordance, outcomes
from bagspace.tasks.target import Predictions

SEEDS = st.integers(0, 10**6)
IDS = np.array([f"b{i}" for i in range(200)], dtype=object)


def tied(seed):
    """Times, events and risks, each with many ties."""
    rng = np.random.default_rng(seed)
    return rng.integers(6, size=30), rng.random(30) < 0.6, rng.integers(5, size=30)


@given(SEEDS)
def test_the_c_index_counts_pairs(seed):
    time, event, risk = tied(seed)
    pairs = [
        (1 + np.sign(risk[a] - risk[b])) / 2
        for a, b in permutations(range(30), 2)
        if event[a] and (time[a], 0) < (time[b], int(not event[b]))
    ]
    assert_allclose(concordance(np.c_[time, event], risk), np.mean(pairs))
    uncensored = concordance(np.c_[time, np.ones(30)], risk)
    assert_allclose(uncensored, (1 - somersd(time, risk).statistic) / 2)


def test_the_c_index_is_that_of_lifelines():
    theirs = pytest.importorskip("lifelines.utils").concordance_index
    for time, event, risk in map(tied, range(20)):
        assert_allclose(concordance(np.c_[time, event], risk), theirs(time, -risk, event))


def test_regression_worked_by_hand():
    found = Numbers().metrics(Predictions(np.array([1.0, 2, 3, 6]), np.array([1.0, 3, 2, 4]), None))
    assert found == pytest.approx({"r2": 8 / 14, "rmse": 1.5**0.5, "mae": 1, "spearman": 0.8})
    assert "spearman" not in Numbers().metrics(Predictions(np.arange(3.0), np.ones(3), None))
    assert set(Numbers().metrics(Predictions(np.ones(1), np.zeros(1), None))) == {"rmse", "mae"}
    assert [METRICS["rmse"].shown(value) for value in (2e-6, 1.5)] == ["0.00000200", "1.500"]


def test_several_labels_are_scored_by_their_mean():
    truth, scores = np.array([[1, 0], [0, 1], [0, 0]]), np.array([[3, 1], [2, 2], [1, 3]])
    found = LabelSets(["a", "b"]).metrics(Predictions(truth, scores, None))
    assert found == pytest.approx({"auc": 0.75, "average_precision": 0.75})
    assert LabelSets(["a", "b"]).metrics(Predictions(truth[1:], scores[1:], None)) == {}


@given(SEEDS, st.booleans())
def test_iterative_folds_share_out_every_label(seed, grouped):
    y = (np.random.default_rng(seed).random((200, 4)) < [0.08, 0.15, 0.3, 0.5]).astype(int)
    groups = np.arange(200) // 2 if grouped else None
    folds = assign_folds(IDS, y, groups, 5, seed)
    assert np.ptp([y[folds == fold].sum(axis=0) for fold in range(5)], axis=0).max() <= 2 + grouped
    assert np.ptp(np.bincount(folds)) <= (10 if grouped else 2)
    assert not grouped or (folds[::2] == folds[1::2]).all()
    backwards = assign_folds(IDS[::-1], y[::-1], None if groups is None else groups[::-1], 5, seed)
    assert_array_equal(backwards[::-1], folds)


def test_no_fold_of_several_labels_is_empty():
    assert sorted(assign_folds(IDS[:5], np.eye(5, 2, dtype=int), None, 5, 0)) == [0, 1, 2, 3, 4]


def test_folds_of_numbers_have_each_quarter_alike():
    y = np.random.default_rng(0).exponential(size=200)
    folds = assign_folds(IDS, Numbers().balanced(y), None, 5, 0)
    assert np.bincount(folds[y > np.quantile(y, 0.75)]).tolist() == [10] * 5


@pytest.mark.parametrize(
    ("task", "y"),
    [
        ("regression", np.array([0.1 + 0.2, -1e-300, 7])),
        ("survival", outcomes([1, 0, 1], [0, 1e22, 1 / 3])),
        ("multilabel", np.array([[1, 1], [0, 0], [0, 1]])),
    ],
)
def test_a_dataset_is_stored_exactly(task, y, tmp_path):
    table = {"âge": [0.1 + 0.2, None, 3], "site": ["NA", None, "007"]}
    bags, names = Bags([[[0]]] * 3, covariates=table), ['a;"b"', "z"]
    Dataset(bags, y, columns={"label": tuple(names)}, task=task).save(tmp_path / "bags.npz")
    loaded = Dataset.load(tmp_path / "bags.npz")
    assert_array_equal(loaded.y, y)
    assert_array_equal(loaded.study_y, y)
    assert loaded.bags.covariates.equals(bags.covariates)
    assert getattr(loaded.target, "names", names) == names
