import math
from itertools import count

import numpy as np
import pytest
from scipy import stats
from sklearn.decomposition import PCA
from sklearn.metrics import pairwise_distances, r2_score
from sklearn.model_selection import LeaveOneOut, RepeatedKFold, ShuffleSplit
from statsmodels.stats.proportion import proportion_confint

from bagspace import Bags
from bagspace.evaluation import bag_map, inference
from bagspace.evaluation.splits import assign_folds, donors, fold_indices
from bagspace.tasks.catalog import METRICS
from bagspace.tasks.classification import Classes
from bagspace.tasks.regression import Numbers
from bagspace.tasks.survival import Survival
from bagspace.tasks.target import Predictions

AUC, R2, RMSE = (METRICS[name] for name in ("auc", "r2", "rmse"))
NEW_BAGS = count(0, 10**6)
TWO = Classes(["no", "yes"], has_positive=True)


def over(draws, units=1000):
    draws = np.atleast_2d(draws)
    return inference.over_folds(draws.mean(), draws, 1 / (draws.shape[1] - 1), units)


def fold(target, truth, scores, bags=None, repeat=0):
    predictions = Predictions(np.asarray(truth), np.asarray(scores, float), None)
    bags = next(NEW_BAGS) + np.arange(len(truth)) if bags is None else bags
    return inference.TestedFold(repeat, bags, predictions, target.metrics(predictions))


def test_repeats_do_not_narrow_an_interval():
    once = inference.interval(over([1.0, 2, 3, 6]), RMSE, 0.05)
    # The variance is 14 / 3, and t(3) is 3.182.
    assert once.high == pytest.approx(3 + 3.18245 * math.sqrt((1 / 4 + 1 / 3) * 14 / 3), abs=1e-4)
    assert once.low == 0 and math.isnan(once.p_value)
    assert inference.interval(over([[1.0, 2, 3, 6]] * 5), RMSE, 0.05)[:3] == once[:3]


@pytest.mark.parametrize("draws", [[0.7, 0.8, 0.95, 0.75, 0.9], [1.0] * 5, [0.5] * 5])
def test_a_share_has_wilsons_interval(draws):
    estimate = over(draws, units=60)
    value, error = estimate.value, estimate.error
    size = min(60, value * (1 - value) / error**2) if error else 60
    alpha = 2 * stats.norm.sf(stats.t.ppf(0.975, 4))
    expected = proportion_confint(value * size, size, alpha, "wilson")
    assert inference.interval(estimate, AUC, 0.05)[1:3] == pytest.approx(expected)


@pytest.mark.parametrize("metric", [AUC, R2])
def test_at_its_p_value_an_interval_ends_at_chance(metric):
    estimate = over([0.55, 0.8, 0.7, 0.6, 0.9])
    p_value = inference.interval(estimate, metric, 0.05).p_value
    assert inference.interval(estimate, metric, p_value).low == pytest.approx(metric.chance)
    assert inference.interval(over([-0.1, 0.1, -0.3]), R2, 0.05).p_value == 1


def test_two_methods_get_the_corrected_t_test_and_more_a_stricter_one():
    a, b = np.random.default_rng(0).uniform(0.6, 0.9, (2, 10)) + np.array([[0.1], [0]])
    two, eight = (inference.difference(over(a), over(b), AUC, 0.05, n) for n in (2, 8))
    t = stats.ttest_rel(a, b).statistic / math.sqrt(1 + 10 / 9)
    assert two.p_value == pytest.approx(2 * stats.t.sf(abs(t), 9), rel=1e-5)
    assert eight.p_value == pytest.approx(min(1, 28 * two.p_value))
    wider = stats.t(9).isf(0.025 / 28) / stats.t(9).isf(0.025)
    assert (eight.high - eight.low) / (two.high - two.low) == pytest.approx(wider)


def test_two_folds_that_agree_prove_nothing():
    lead = inference.difference(over([1.0, 1], 8), over([0.75, 0.75], 8), AUC, 0.05, 2)
    assert lead.value == 0.25 and lead.p_value > 0.2


def test_a_pooled_metric_has_the_jackknifes_variance():
    truth, noise = np.random.default_rng(0).normal(size=(2, 4, 6))
    folds = [fold(Numbers(), y, y + e) for y, e in zip(truth, noise, strict=True)]
    found = inference.cross_validated(Numbers(), folds, 0, 24)
    rest = [np.delete(np.arange(4), k) for k in range(4)]
    others = [r2_score(truth[k].ravel(), (truth + noise)[k].ravel()) for k in rest]
    assert found["r2"].value == pytest.approx(r2_score(truth.ravel(), (truth + noise).ravel()))
    assert found["r2"].error ** 2 == pytest.approx(3 * np.var(others))
    assert found["mae"].draws[0] == pytest.approx(np.abs(noise).mean(axis=1))


def test_folds_that_lack_a_class_are_pooled():
    folds = [fold(TWO, [k % 2] * 2, [k % 2 + 0.3 * k, 0.1]) for k in range(6)]
    found = inference.cross_validated(TWO, folds, 0.2, 12)["auc"]
    pooled = Predictions.pooled([own.predictions for own in folds])
    assert found.value == TWO.metrics(pooled)["auc"] and found.error > 0


def test_the_bootstrap_counts_groups_and_not_their_bags():
    errors = np.random.default_rng(0).exponential(size=40)
    copies = fold(Numbers(), np.zeros(160), np.repeat(errors, 4))
    by_group = inference.bootstrapped(Numbers(), copies.predictions, np.arange(160) // 4)["mae"]
    assert by_group.error == pytest.approx(stats.sem(errors), rel=0.1) and by_group.units == 40
    alone = inference.bootstrapped(Numbers(), copies.predictions, np.zeros(160, int))["mae"]
    assert math.isnan(inference.interval(alone, METRICS["mae"], 0.05).low)


def test_permutations_worked_by_hand():
    permuted = np.array([[0.5, 0.9], [0.8, 0.5], [0.4, np.nan], [0.6, 0.6]])
    own, of_any = inference.permutation_p_values(np.array([0.8, 0.95]), permuted)
    assert own.tolist() == [2 / 5, 2 / 5] and of_any.tolist() == [3 / 5, 2 / 5]


@pytest.mark.parametrize("seed", range(5))
def test_whole_groups_exchange_their_targets_within_folds(seed):
    groups = np.sort(np.random.default_rng(seed).integers(30, size=90))
    labels, ids = (groups % 2).astype(str), np.arange(90).astype(str)
    folds = assign_folds(ids, labels, groups, 3, seed)
    given = donors(labels, groups, [fold_indices(folds, k) for k in range(3)], seed)
    assert (folds[given] == folds).all() and (labels[given] != labels).any()
    pairs = set(zip(groups, groups[given], strict=True))
    assert len(pairs) == len(set(groups)) == len(set(groups[given]))


def test_a_mixed_group_keeps_a_groups_mixture():
    groups, labels = np.arange(40) // 2, np.tile(["tumour", "normal"], 20)
    given = donors(labels, groups, [(np.arange(20), np.arange(20, 40))], 0)
    assert sorted(given[:20]) == list(range(20))
    assert (groups[given[::2]] == groups[given[1::2]]).all()
    assert 4 < np.sum(labels[given[::2]] == "normal") < 16


@pytest.mark.parametrize(
    "splitter",
    [RepeatedKFold(n_repeats=5, random_state=0), ShuffleSplit(random_state=0), LeaveOneOut()],
)
def test_any_given_splits_leave_targets_to_exchange(splitter):
    labels = np.arange(60).astype(str)
    assert np.mean(donors(labels, None, list(splitter.split(labels)), 0) != range(60)) > 0.9


def test_groups_of_unequal_size_and_varying_targets_exchange_them():
    groups = np.repeat(np.arange(20), 2 + np.arange(20))
    splits = [fold_indices(groups % 2, k) for k in range(2)]
    given = donors(np.arange(len(groups)).astype(str), groups, splits, 0)
    assert np.mean(groups[given] != groups) > 0.6
    assert len(set(zip(groups, groups[given], strict=True))) == 20


def test_splits_that_repeat_their_bags_count_as_one_repeat():
    rng, truth = np.random.default_rng(0), np.arange(6) % 2
    folds = [fold(TWO, truth, rng.random(6), 6 * (k % 10) + np.arange(6)) for k in range(50)]
    estimate = inference.cross_validated(TWO, folds, 1 / 9, 60)["auc"]
    assert (estimate.df, estimate.factor) == (9, pytest.approx(1 / 10 + 1 / 9))


def test_a_survivors_errors_are_its_pairs_out_of_order():
    truth = np.array([[1.0, 1], [2, 1], [3, 0], [0.5, 0]])
    errors = Survival().errors(Predictions(truth, np.array([2.0, 3, 1, 0]), None))
    np.testing.assert_array_equal(errors, [0.5, 0.5, 0, np.nan])


def test_a_map_of_euclidean_distances_is_their_principal_plane():
    points = np.random.default_rng(0).normal(size=(20, 4)) * [5, 3, 1, 1]
    placed, explained = bag_map.classical_scaling(pairwise_distances(points))
    np.testing.assert_allclose(abs(placed), abs((pca := PCA(2)).fit_transform(points)), atol=1e-8)
    np.testing.assert_allclose(explained, pca.explained_variance_ratio_)


def test_a_map_of_large_bags_says_that_it_sampled(monkeypatch):
    bags = Bags([np.full((size, 2), size) for size in (3, 10, 11, 40)])
    found = bag_map.map_bags(bags, np.array([*"abbc"]))
    assert (found.nearest, found.sampled_to) == ([1, 0, 0, 2], None)
    monkeypatch.setattr(bag_map, "_PRODUCTS", 32 * 25**2)
    assert bag_map.map_bags(bags, None).sampled_to == 7  # 3 + 3 × 7 instances are under 25.
