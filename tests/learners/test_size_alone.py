import numpy as np
import pytest
from learner_checks import followed
from sklearn.metrics import roc_auc_score

from bagspace import Bags
from bagspace.learners import BagSize, BagSizeRegressor, BagSizeSurvival

RNG = np.random.default_rng(0)
SIZES = RNG.integers(1, 30, 80)
BAGS = Bags([RNG.normal(size=(size, 2)) for size in SIZES])


@pytest.mark.parametrize("sign", [1, -1])
def test_either_direction_is_learned_in_every_task(sign):
    signal = sign * np.log(SIZES) + 0.3 * np.random.default_rng(1).normal(size=len(SIZES))
    y = signal > np.median(signal)
    scores = BagSize().fit(BAGS, y).decision_function(BAGS)
    assert roc_auc_score(y, scores) == roc_auc_score(y, sign * SIZES) > 0.8
    assert BagSizeRegressor().fit(BAGS, signal).score(BAGS, signal) > 0.7
    assert BagSizeSurvival().fit(BAGS, times := followed(2 * signal)).score(BAGS, times) > 0.7


def test_it_sees_neither_features_nor_covariates():
    y = SIZES % 2
    telling = BAGS.with_instances(np.repeat(y, SIZES)[:, None]).with_covariates({"label": y})
    scores = BagSize().fit(telling, y).decision_function(telling)
    assert abs(np.corrcoef(scores, np.log(SIZES))[0, 1]) == pytest.approx(1)
    assert BagSize(use_covariates=True).fit(telling, y).score(telling, y) == 1


def test_bags_of_one_size_all_get_the_share_of_the_class():
    bags, y = list(np.random.default_rng(0).normal(size=(12, 3, 2))), [0, 0, 1] * 4
    assert BagSize().fit(bags, y).predict_proba(bags)[:, 1] == pytest.approx(1 / 3)


def test_a_bag_is_far_by_its_size_alone():
    model = BagSizeRegressor().fit(BAGS, SIZES)
    assert model.is_far([BAGS[0] + 100, np.zeros((900, 2))]).tolist() == [False, True]
