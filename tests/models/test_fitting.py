"""A threshold that is fixed in training. `benchmarks/decisions.py` measures it at length."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from scipy.stats import norm

from bagspace import Bags, MInD
from bagspace.learners import MeanPoolingRegressor, Minimax
from bagspace.models import fit_model, load_model, predict_bags, save_model
from bagspace.models.fitting import choose_threshold


def cohort(seed, positive=12, negative=24):
    rng, y = np.random.default_rng(seed), np.repeat([1, 0], [positive, negative])
    instances = rng.normal(size=(len(y), 10)) + np.outer(y, np.arange(10) < 3)
    return Bags.from_offsets(instances, range(len(y) + 1)), y


class Wayward:
    """Scores a bag by its first feature, on a scale that depends on the number of training bags."""

    def fit(self, bags, y):
        self.count_ = len(bags)
        return self

    def decision_function(self, bags):
        return self.count_**3 * (bags.instances[:, 0] + 1)

    def predict(self, bags):
        return (bags.instances[:, 0] > 0).astype(int)


@pytest.mark.parametrize("name", ["sensitivity", "specificity"])
def test_a_quantile_of_twelve_bags_gives_its_rate_on_average(name):
    is_positive, rng = np.arange(24) < 12, np.random.default_rng(0)
    thresholds = [
        choose_threshold(s, is_positive, (name, 0.9)) for s in rng.normal(size=(2000, 24))
    ]
    rates = norm.sf(thresholds) if name == "sensitivity" else norm.cdf(thresholds)
    assert rates.mean() == pytest.approx(0.9, abs=0.01)


@settings(derandomize=True, max_examples=50, deadline=None)
@given(st.lists(st.integers(-2, 2), min_size=9, max_size=30), st.sampled_from([0.5, 0.8, 0.9]))
def test_tied_scores_count_for_the_goal(values, level):
    scores, every = np.array(values, dtype=float), np.ones(len(values), dtype=bool)
    least = np.floor(level * (len(scores) + 1) + 1e-9) - 1
    assert (scores > choose_threshold(scores, every, ("sensitivity", level))).sum() >= least
    assert (scores <= choose_threshold(scores, ~every, ("specificity", level))).sum() >= least


def test_a_learner_that_overfits_keeps_its_sensitivity_on_new_bags():
    rates = [
        fit_model(Minimax(), *cohort(seed), sensitivity=0.9).predict(cohort([seed, 1], 99, 0)[0])
        for seed in range(40)
    ]
    assert np.mean(rates) == pytest.approx(0.9, abs=0.05)  # Three standard errors.


def test_held_out_scores_are_brought_to_the_final_scale():
    bags, y = cohort(0)
    model = fit_model(Wayward(), bags, y, sensitivity=0.9, scale=None)
    expected = np.quantile(model.decision_function(bags)[y == 1], 0.1, method="weibull")
    assert model.decision_threshold_ == pytest.approx(expected)


def test_a_group_is_held_out_whole(monkeypatch):
    bags, y = cohort(0, 20, 20)
    trained, fit = [], MInD.fit
    monkeypatch.setattr(MInD, "fit", lambda m, b, y: trained.append(b.groups) or fit(m, b, y))
    fit_model(MInD(), bags.replace(groups=np.arange(40) // 2), y, sensitivity=0.9)
    assert [len(groups) for groups in trained] == [40, 32, 32, 32, 32, 32]
    assert all(len(set(groups)) == len(groups) / 2 for groups in trained)


def test_the_threshold_moves_decisions_alone_and_is_saved(tmp_path):
    bags, y = cohort(0)
    names, new = np.array(["well", "ill"])[y], cohort(1, 50, 50)[0]
    model = fit_model(MInD(), bags, names, positive="ill", sensitivity=0.9)
    usual = MInD(pos_label="ill").fit(bags, names)
    assert_array_equal(model.predict_proba(new), usual.predict_proba(new))
    save_model(model, tmp_path / "model")
    table = predict_bags(loaded := load_model(tmp_path / "model"), new)
    assert_array_equal(table["label"], loaded.predict(new))
    assert_array_equal(table["label"] == "ill", table["score"] > model.decision_threshold_)
    assert (table["label"] != usual.predict(new)).any()
    assert loaded.operating_point_ == model.operating_point_
    assert model.fit(bags, names).decision_threshold_ is None


def test_predicting_warns_where_a_threshold_may_not_hold():
    model, new = fit_model(MInD(), *cohort(0), sensitivity=0.9), cohort(1)[0]
    with pytest.warns(UserWarning, match="Many bags lie far from the training bags: 36 of 36"):
        predict_bags(model, new.with_instances(new.instances + 9))


def test_what_has_no_threshold_is_refused():
    bags, y = cohort(0)
    for model, given_bags, labels, cause in [
        (MInD(), bags, np.arange(36) % 3, "for two classes, and there are 3"),
        (MInD(), bags, np.c_[y, 1 - y], "this model has another task"),
        (MeanPoolingRegressor(), bags, np.arange(36), "this model has another task"),
        (MInD(), bags, np.array(["a", "b"])[y], "positive='a' or positive='b'"),
        (MInD(), bags.replace(groups=np.arange(36) // 2), y, "9 positive groups.*has 6"),
        (MInD(), bags[:14], y[:14], "each class needs at least 3"),
    ]:
        with pytest.raises(ValueError, match=cause):
            fit_model(model, given_bags, labels, sensitivity=0.9)
