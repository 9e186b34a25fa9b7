import numpy as np
import pytest
from planted_concept import random_bags, sparse
from sklearn.svm import LinearSVC

from bagspace import Bags
from bagspace.learners import MiSVM

EXACT = {"tol": 1e-9, "max_iter": 200_000}


def alternate_with_liblinear(bags, y, C, class_weight):
    labels, rounds = np.repeat(y, bags.sizes), 0
    while True:
        svm = LinearSVC(loss="hinge", C=C, class_weight=class_weight, random_state=0, **EXACT)
        scores = bags.split(svm.fit(bags.instances, labels).decision_function(bags.instances))
        revised = [label * ((s > 0) | (s == s.max())) for s, label in zip(scores, y, strict=True)]
        last, labels, rounds = labels, np.concatenate(revised), rounds + 1
        if (last == labels).all():
            return svm, labels, rounds


@pytest.mark.parametrize(
    ("width", "is_sparse", "C", "class_weight"),
    [(8, False, 1, None), (8, True, 0.5, {0: 2, 1: 1.5}), (200, False, 0.002, None)],
    ids=["dense", "sparse and weighted", "wide"],
)
def test_equals_the_alternation_with_liblinear_from_cold(width, is_sparse, C, class_weight):
    bags, y = random_bags(3, n_bags=24, width=width, density=0.8)
    svm, labels, rounds = alternate_with_liblinear(bags, y, C, class_weight)
    assert rounds > 1
    model = MiSVM(C=C, class_weight=class_weight, scale=None, **EXACT)
    model.fit(sparse(bags) if is_sparse else bags, y)
    assert model.n_rounds_ == rounds
    np.testing.assert_array_equal(model.instance_labels_, labels)
    np.testing.assert_allclose(model.coef_, svm.coef_[0], atol=1e-6)
    assert model.intercept_ == pytest.approx(svm.intercept_[0], abs=1e-6)


def test_finds_the_positive_instances_and_gives_the_plane_in_the_callers_units():
    points = np.random.default_rng(0).normal(size=(30, 4, 2))
    truth = np.zeros((30, 4), dtype=bool)
    truth[::2, 1] = truth[::4, 3] = True
    points[truth, 0] += 10
    bags = Bags(list(points * [50, 0.1] + [1000, -3]))
    model = MiSVM().fit(bags, truth.any(axis=1))
    np.testing.assert_array_equal(model.instance_labels_, truth.ravel())
    np.testing.assert_allclose(
        np.concatenate(model.instance_scores(bags)), bags.instances @ model.coef_ + model.intercept_
    )


def test_stopped_early_every_positive_bag_has_a_positive_instance_and_no_other_does():
    bags, y = random_bags(0, n_bags=40)
    model = MiSVM(max_rounds=1, C=0.01).fit(bags, y)
    assert model.n_rounds_ == 1
    assert [labels.any() for labels in bags.split(model.instance_labels_)] == list(y == 1)
