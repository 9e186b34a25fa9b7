"""What a model says of a bag depends on that bag and the model, and on no other bag."""

import numpy as np
import pandas as pd
import pytest
from learner_checks import PREDICTORS, followed, over
from scipy.sparse import csr_array

from bagspace import Bags, learners
from bagspace.learners.base.tasks import BagRegressor, BagSurvival
from bagspace.models import predict_bags

QUICK = {"max_epochs": 2, "n_rounds": 5, "n_trees": 9}


def varied(count, seed):
    """Bags of many sizes and spreads, with tied values, and with gaps in their covariates."""
    rng = np.random.default_rng(seed)
    spreads, sizes = rng.lognormal(size=count), rng.integers(1, 6, count)
    items = [rng.normal(0, s, (size, 3)).round(1) for s, size in zip(spreads, sizes, strict=True)]
    ages = np.where(np.arange(count) % 4, rng.normal(60, 9, count), np.nan)
    covariates = {"age": ages, "site": rng.choice(["a", "b"], count)}
    return Bags(items, [f"{seed}-{i}" for i in range(count)], covariates=covariates)


TRAIN, NEW = varied(18, 0), varied(4, 1)
VALUES = np.array([bag.max() for bag in TRAIN])
RANKS = VALUES.argsort().argsort()


def targets(cls):
    if issubclass(cls, BagRegressor | BagSurvival):
        return [VALUES if issubclass(cls, BagRegressor) else followed(VALUES)]
    return [RANKS // 9, RANKS // 6, np.c_[RANKS // 9, RANKS % 2]]


def assert_independent(model, bags):
    options = {"probabilities": hasattr(model, "classes_"), "level": 0.5}
    together = predict_bags(model, bags, **options)
    alone = pd.concat(predict_bags(model, bags[[i]], **options) for i in range(len(bags)))
    order = np.random.default_rng(0).permutation(len(bags))
    shuffled = predict_bags(model, bags[order], **options).iloc[order.argsort()]
    for table in (alone, shuffled):
        pd.testing.assert_frame_equal(table.reset_index(drop=True), together, rtol=1e-5, atol=1e-5)


@over(PREDICTORS)
def test_a_prediction_is_the_same_alone_among_others_and_in_another_order(cls):
    model = cls(**{name: value for name, value in QUICK.items() if hasattr(cls, name)})
    for y in targets(cls):
        assert_independent(model.fit(TRAIN, y), NEW)


@pytest.mark.parametrize(
    "model",
    [
        learners.MInD(landmarks=9),
        learners.AutoMIL(landmarks=9),
        learners.Proportions(landmarks=9),
        learners.MInD("maxmin", dtype="float32", direction="both"),
        learners.MInD("emd"),
        learners.MInD("mahalanobis"),
        learners.MInD("cauchy_schwarz"),
    ],
    ids=repr,
)
def test_so_it_is_with_landmarks_other_measures_and_sparse_bags(model):
    for store in (np.asarray, csr_array):
        train, new = (bags.with_instances(store(bags.instances)) for bags in (TRAIN, NEW))
        assert_independent(model.fit(train, RANKS // 9), new)


def test_training_bags_are_marked_in_the_last_column():
    model = learners.MInD().fit(TRAIN[:12], RANKS[:12] % 2)
    table = predict_bags(model, TRAIN[10:14], probabilities=True)
    assert (table.columns[-1], table["in_training"].tolist()) == ("in_training", [1, 1, 0, 0])


def test_a_model_of_placeholders_cannot_tell_its_training_bags():
    bags = Bags([[[0]]] * len(TRAIN), covariates=TRAIN.covariates.reset_index(drop=True))
    model = learners.CovariatesRegressor().fit(bags[:12], VALUES[:12])
    assert predict_bags(model, bags[10:14])["in_training"].tolist() == [None] * 4
