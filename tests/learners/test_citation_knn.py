import numpy as np
import pytest
from learner_checks import noise, pairwise
from numpy.testing import assert_allclose

from bagspace.learners import CitationKNN

HAUSDORFF = {"minimal": np.min, "maximal": lambda c: max(c.min(0).max(), c.min(1).max())}


@pytest.mark.parametrize("hausdorff", HAUSDORFF)
@pytest.mark.parametrize(("references", "citers"), [(2, 4), (3, 0), (1, 30)])
def test_equals_adding_the_query_and_ranking(hausdorff, references, citers):
    (train, y), test = noise(), noise(6, seed=1)[0]
    expected = []
    for query in test:
        everyone = [*train, query]
        distances = pairwise(everyone, everyone, HAUSDORFF[hausdorff])
        np.fill_diagonal(distances, np.inf)
        ranked = np.argsort(distances, axis=1)
        voters = [*ranked[20, :references], *(i for i in range(20) if 20 in ranked[i, :citers])]
        expected.append(y[voters].mean() - 0.5)
    model = CitationKNN(n_references=references, n_citers=citers, hausdorff=hausdorff, scale=None)
    assert_allclose(model.fit(train, y).decision_function(test), expected)


def test_bags_that_tie_all_vote_and_an_even_vote_is_negative():
    model = CitationKNN(n_references=1, n_citers=0).fit([[[-0.1]], [[0.7]], [[9.0]]], [1, 0, 1])
    assert model.decision_function([[[0.3]]]) == 0
    assert model.predict([[[0.3]]]) == 0
