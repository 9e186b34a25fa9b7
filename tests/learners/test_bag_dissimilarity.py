import numpy as np
import pandas as pd
import pytest
from learner_checks import meanmin, noise, planted
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.linear_model import Ridge
from sklearn.model_selection import cross_val_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline

from bagspace import Bags, bag_distances
from bagspace.distances.precomputed import PrecomputedMeasure
from bagspace.learners import BagDissimilarity, BagScaler, MInD

TRAIN, Y = planted()
TEST, Y_TEST = planted(seed=1)
COMBINE = {
    "to": lambda to, back: to,
    "from": lambda to, back: back,
    "mean": lambda to, back: (to + back) / 2,
    "max": np.maximum,
    "min": np.minimum,
    "both": lambda to, back: np.hstack([to, back]),
}


@pytest.mark.parametrize("direction", COMBINE)
def test_directions(direction):
    model = BagDissimilarity(direction=direction, scale=None)
    for bags, vectors in ((TRAIN, model.fit_transform(TRAIN)), (TEST, model.transform(TEST))):
        expected = COMBINE[direction](meanmin(bags, TRAIN), meanmin(TRAIN, bags).T)
        assert_allclose(vectors, expected, atol=1e-9)
    assert len(set(model.get_feature_names_out())) == vectors.shape[1]


def test_scaling_is_learned_on_the_training_bags_and_applied_to_given_prototypes():
    scaler = BagScaler().fit(TRAIN)
    model = BagDissimilarity(prototypes=list(TEST[:3])).fit(TRAIN)
    expected = bag_distances(scaler.transform(TEST), scaler.transform(TEST[:3]))
    assert_allclose(model.transform(TEST), expected, atol=1e-9)
    assert model.prototype_indices_ is None


@pytest.mark.parametrize(("wanted", "count"), [(4, 4), (99, 24), ("log", 5), ([7, 2], 2)])
def test_prototypes_are_training_bags(wanted, count):
    model = BagDissimilarity(prototypes=wanted).fit(TRAIN)
    chosen = model.prototype_indices_
    assert len(set(chosen)) == count
    assert_array_equal(model.get_feature_names_out(), TRAIN.ids[chosen])
    assert_allclose(model.transform(TEST), BagDissimilarity().fit(TRAIN).transform(TEST)[:, chosen])


def test_the_seed_decides_the_random_prototypes():
    draws = [BagDissimilarity(prototypes=4, random_state=s).fit(TRAIN) for s in (0, 0, 1)]
    first, again, other = (model.prototype_indices_.tolist() for model in draws)
    assert first == again != other


def test_sparse_prototypes_are_those_of_the_one_norm_svm():
    model = BagDissimilarity(prototypes="sparse").fit(TRAIN, Y)
    weights = MInD(classifier="sparse").fit(TRAIN, Y).classifier_.coef_[0]
    assert_array_equal(model.prototype_indices_, np.flatnonzero(weights))
    assert 0 < len(model.prototypes_) < 8
    with pytest.raises(ValueError, match="needs a label"):
        model.fit(TRAIN)


@pytest.mark.parametrize("wanted", [0, 0.5, True, "few", [], [24], [-1], [1.0], [True, False]])
def test_bad_prototypes(wanted):
    with pytest.raises(ValueError, match="prototypes"):
        BagDissimilarity(prototypes=wanted).fit(TRAIN)


def test_it_feeds_nearest_neighbours_and_regressors():
    neighbours = make_pipeline(BagDissimilarity(), KNeighborsClassifier(1, metric="precomputed"))
    assert neighbours.fit(TRAIN, Y).score(TEST, Y_TEST) == 1
    bags = noise(60)[0]
    target = [bag[:, 0].mean() for bag in bags]
    assert cross_val_score(make_pipeline(BagDissimilarity(), Ridge()), bags, target).mean() > 0.8


@pytest.mark.parametrize(
    "options",
    [
        {"metric": "tanimoto"},
        {"metric": "jaccard"},
        {"metric": lambda x, y: abs(x - y).sum()},
        {"measure": lambda a, b: abs(a.sum() - b.sum())},
    ],
)
def test_nothing_is_scaled_under_a_distance_that_reads_raw_values(options):
    bits = [(bag > 0).astype(float) for bag in TRAIN[:6]]
    assert_allclose(BagDissimilarity(**options).fit_transform(bits), bag_distances(bits, **options))


def test_a_precomputed_measure_goes_by_id():
    table = pd.DataFrame(meanmin(TRAIN, TRAIN), TRAIN.ids, TRAIN.ids)
    blank = Bags([[[0.0]]] * len(TRAIN), TRAIN.ids)
    model = MInD(PrecomputedMeasure(table)).fit(blank[8:], Y[8:])
    expected = MInD(scale=None).fit(TRAIN[8:], Y[8:]).decision_function(TRAIN[:8])
    assert_allclose(model.decision_function(blank[:8]), expected, atol=1e-6)
    assert not hasattr(model, "instance_scores")


def test_instances_need_not_be_vectors():
    bags = [["cat", "xxxx"], ["dog", "xxx"], ["cat", "dog"], ["cow"]]
    model = MInD(metric=lambda a, b: len(set(a) ^ set(b))).fit(bags, [1, 1, 0, 0])
    assert model.predict([["cow", "xx"], ["dog"]]).tolist() == [1, 0]
    assert model.instance_scores([["cow", "xx"]])[0].argmax() == 1
    with pytest.raises(ValueError, match="rows of numbers"):
        MInD().fit(bags, [1, 1, 0, 0])
