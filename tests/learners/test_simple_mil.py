import numpy as np
import pytest
from planted_concept import found_rows, planted_concept, random_bags, sparse
from scipy.special import expit
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

from bagspace.learners import SimpleMIL

POOLS = {"max": np.max, "mean": np.mean, "noisy_or": lambda p: 1 - np.prod(1 - p)}


@pytest.mark.parametrize("combine", POOLS)
@pytest.mark.parametrize("width", [4, 200])
def test_pools_a_weighted_logistic_regression_on_inherited_labels(combine, width):
    bags, y = random_bags(0, n_bags=20, width=width)
    logistic = LogisticRegression(class_weight={1: 3}, tol=1e-8, max_iter=1000)
    logistic.fit(bags.instances, np.repeat(y, bags.sizes))
    expected = [POOLS[combine](logistic.predict_proba(bag)[:, 1]) for bag in bags]
    model = SimpleMIL(combine=combine, class_weight={1: 3}, scale=None).fit(bags, y)
    pooled = expit(model.decision_function(bags) + model.threshold_)
    np.testing.assert_allclose(pooled, expected, atol=2e-3)


@pytest.mark.parametrize("classifier", [SVC(), KNeighborsClassifier(25)])
def test_takes_a_classifier_with_either_kind_of_output_and_leaves_it_unfitted(classifier):
    model = SimpleMIL(classifier, class_weight="balanced").fit(*planted_concept(n_noise=0)[:2])
    assert found_rows(model, planted_concept(1, n_noise=0)) > 0.7
    assert not hasattr(classifier, "classes_")


@pytest.mark.parametrize("combine", POOLS)
def test_certain_probabilities_give_finite_scores(combine):
    bags, y, _ = planted_concept()
    model = SimpleMIL(DecisionTreeClassifier(), combine=combine).fit(sparse(bags), y)
    assert np.isfinite(model.decision_function(bags)).all()
    assert model.score(bags, y) == 1


@pytest.mark.parametrize(
    ("name", "value"), [("combine", "sum"), ("classifier", LinearRegression())]
)
def test_bad_parameters_are_named(name, value):
    with pytest.raises(ValueError, match=name):
        SimpleMIL(**{name: value}).fit(*random_bags(0))
