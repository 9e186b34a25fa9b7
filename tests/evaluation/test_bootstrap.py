"""Bootstrap samples as weights, and the intervals that come of them."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import precision_score, r2_score, recall_score
from statsmodels.stats.proportion import proportion_confint

from bagspace.evaluation import bootstrap
from bagspace.evaluation.inference import bootstrapped, difference, interval, over_folds
from bagspace.tasks.catalog import METRICS, RATES
from bagspace.tasks.classification import Classes
from bagspace.tasks.multilabel import LabelSets
from bagspace.tasks.regression import Numbers
from bagspace.tasks.survival import Survival
from bagspace.tasks.target import Predictions

TWO, AUC = Classes(["no", "yes"], has_positive=True), METRICS["auc"]


def cases(rng, count):
    """Predictions for each kind of target, full of ties."""

    def some(most, *shape):
        return rng.integers(most, size=(count, *shape))

    yield TWO, Predictions(some(2), 1.0 * some(4), some(2))
    yield Classes(["a", "b"], False, rarer=0), Predictions(some(2), 1.0 * some(4), some(2))
    yield Classes([*"abc"], False), Predictions(some(3), 1.0 * some(4, 3), some(3))
    yield LabelSets([*"ab"]), Predictions(some(2, 2), 1.0 * some(4, 2), some(2, 2))
    yield Numbers(), Predictions(0.1 * some(4), 0.1 * some(5), None)
    yield Survival(), Predictions(np.c_[some(4), some(2)], 1.0 * some(3), None)


@given(st.integers(0, 10**6), st.integers(2, 14))
def test_weights_give_the_metrics_of_the_repeated_bags(seed, count):
    rng = np.random.default_rng(seed)
    weights = rng.multinomial(count, np.ones(count) / count, size=2)
    for target, predictions in cases(rng, count):
        with np.errstate(divide="ignore", invalid="ignore"):
            found = bootstrap.weighted_metrics(target, predictions, 1.0 * weights)
        for index, row in enumerate(weights):
            own = {n: v[index] for n, v in found.items() if n in METRICS and np.isfinite(v[index])}
            assert own == pytest.approx(
                target.metrics(predictions.take(np.arange(count).repeat(row)))
            )


def test_the_samples_do_not_depend_on_the_size_of_a_block(monkeypatch):
    units = np.arange(30) // 2
    for target, predictions in cases(np.random.default_rng(0), 30):
        whole = bootstrap.resampled_metrics(target, predictions, units)
        with monkeypatch.context() as patch:
            patch.setattr(bootstrap, "_CELLS_AT_ONCE", 300)
            parts = bootstrap.resampled_metrics(target, predictions, units)
        np.testing.assert_allclose([*parts.values()], [*whole.values()])


def test_the_rates_are_scikit_learns_and_their_intervals_near_wilsons():
    rng = np.random.default_rng(0)
    truth = rng.integers(2, size=300)
    decided = np.where(rng.random(300) < 0.2, 1 - truth, truth)
    found = bootstrapped(TWO, Predictions(truth, 1.0 * decided, decided), np.arange(300))
    ways = [(score, label) for score in (recall_score, precision_score) for label in (1, 0)]
    for rate, (score, label) in zip(RATES, ways, strict=True):
        value, low, high, _ = interval(found[rate.name], rate, 0.05)
        count = np.sum((truth if score is recall_score else decided) == label)
        assert value == pytest.approx(score(truth, decided, pos_label=label))
        wilson = proportion_confint(value * count, count, method="wilson")
        assert (low, high) == pytest.approx(wilson, abs=0.01) and low <= wilson[0]


def test_one_positive_bag_among_many_proves_little():
    truth = (np.arange(60) == 59).astype(np.int64)
    found = bootstrapped(TWO, Predictions(truth, np.arange(60.0), truth), np.arange(60))
    assert found["auc"].value == 1 and interval(found["auc"], AUC, 0.05).low < 0.5
    assert interval(found["sensitivity"], RATES[0], 0.05).low < 0.25


@pytest.mark.parametrize("name", ["r2", "spearman"])
def test_at_its_p_value_a_bootstraps_interval_ends_at_chance(name):
    truth, noise = np.random.default_rng(0).normal(size=(2, 40))
    estimate = bootstrapped(Numbers(), Predictions(truth, (truth + noise) / 2, None), np.arange(40))
    p_value = interval(estimate[name], METRICS[name], 0.05).p_value
    assert interval(estimate[name], METRICS[name], p_value).low == pytest.approx(0, abs=1e-6)


def test_a_score_that_could_be_anything_has_no_interval():
    found = Predictions(np.array([5.0, 5.01, 6, 8]), np.array([6.0, 6.5, 6, 7]), None)
    r2 = interval(bootstrapped(Numbers(), found, np.arange(4))["r2"], METRICS["r2"], 0.05)
    assert r2.value == pytest.approx(r2_score(*found[:2])) and math.isnan(r2.low)


def test_a_difference_that_could_be_anything_has_no_interval():
    a, b = (over_folds(np.mean(d), np.array([d]), 1, 30) for d in ([0.9, 0.8], [0.6, 0.85]))
    lead = difference(a, b, AUC, 0.05, 4)
    assert lead.value == pytest.approx(0.125) and lead.p_value == 1 and math.isnan(lead.low)
