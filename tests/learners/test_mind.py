import numpy as np
import pytest
from learner_checks import meanmin, noise, planted
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression, Ridge, RidgeClassifier
from sklearn.model_selection import GridSearchCV, GroupKFold, StratifiedKFold
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from bagspace import Bags, MInD
from bagspace.distances.source import DistanceSource
from bagspace.learners.base import attribution
from bagspace.learners.base.attribution import ExactAttribution
from bagspace.learners.base.classifier import BagClassifier
from bagspace.learners.base.inner_folds import inner_folds

TRAIN, Y = planted(shift=1.5)
TEST, Y_TEST = planted(seed=1, shift=1.5)
MEASURES = ["minmin", "meanmin", "maxmin", "meanmean"]


def sums(scores):
    return [bag.sum() for bag in scores]


@pytest.mark.parametrize(
    ("classifier", "peer"),
    [
        (None, SVC(kernel="linear", C=0.5, tol=1e-8, class_weight={0: 1, 1: 3})),
        ("logistic", LogisticRegression(C=0.5, tol=1e-10, class_weight={0: 1, 1: 3})),
        (SVC(), SVC(class_weight={0: 1, 1: 3})),
        (make_pipeline(SVC()), SVC(class_weight={0: 1, 1: 3})),
    ],
)
def test_equals_the_papers_pipeline(classifier, peer):
    train, test = ((meanmin(b, TRAIN) + meanmin(TRAIN, b).T) / 2 for b in (TRAIN, TEST))
    expected = make_pipeline(StandardScaler(), peer).fit(train, Y).decision_function(test)
    model = MInD(classifier=classifier, C=0.5, scale=None, class_weight={1: 3}).fit(TRAIN, Y)
    assert_allclose(model.decision_function(TEST), expected, atol=1e-4)


@pytest.mark.parametrize("measure", ["mahalanobis", "emd", "cauchy_schwarz"])
def test_distribution_measures_are_explained_by_prototypes_only(measure):
    params = {"shrinkage": 0.5} if measure == "mahalanobis" else None
    model = MInD(measure, measure_params=params).fit(TRAIN, Y)
    assert model.score(TEST, Y_TEST) > 0.7
    assert not hasattr(model, "instance_scores")
    total = model.prototype_scores(TEST).sum(axis=1) + model.intercept_
    assert_allclose(total, model.decision_function(TEST), atol=1e-10)


def test_a_classifier_without_scores_or_weights():
    model = MInD(classifier=KNeighborsClassifier(3)).fit(TRAIN, Y)
    assert model.score(TEST, Y_TEST) > 0.7
    assert not hasattr(model, "instance_scores")
    assert not hasattr(model, "prototype_scores")
    with pytest.raises(ValueError, match="sample_weight, unlike KNeighborsClassifier"):
        model.set_params(class_weight={1: 2}).fit(TRAIN, Y)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"classifier": "forest"}, "classifier"),
        ({"classifier": SVC}, "classifier"),
        ({"classifier": Ridge()}, "regressor"),
        ({"C": 0}, "C must be"),
        ({"direction": "up"}, "direction"),
        ({"measure": "minmax"}, "Unknown measure"),
    ],
)
def test_bad_parameters(options, message):
    with pytest.raises(ValueError, match=message):
        MInD(**options).fit(TRAIN, Y)


@pytest.mark.parametrize("cv", [3, StratifiedKFold(3), GroupKFold(3)])
def test_a_classifier_that_tunes_itself_keeps_groups_whole(cv):
    groups = np.arange(24) % 6
    search = GridSearchCV(SVC(), {"C": [1, 2]}, cv=cv)
    folds = MInD(classifier=search).fit(TRAIN, Y, groups).classifier_.cv
    assert len(folds) == 3
    assert not any(set(groups[train]) & set(groups[test]) for train, test in folds)


@pytest.mark.parametrize("direction", ["mean", "max", "min", "to", "from", "both"])
@pytest.mark.parametrize("measure", MEASURES)
def test_contributions_add_up_to_the_score(measure, direction):
    model = MInD(measure, direction=direction, prototypes=10).fit(TRAIN, Y)
    scores, by_prototype = model.decision_function(TEST), model.prototype_scores(TEST)
    assert_allclose(sums(model.instance_scores(TEST)), scores, atol=1e-9)
    assert by_prototype.shape == (24, 10)
    assert_allclose(by_prototype.sum(axis=1) + model.intercept_, scores, atol=1e-9)


@pytest.mark.parametrize(
    "options",
    [
        {"metric": "cityblock"},
        {"metric": lambda x, y: np.maximum(x - y, 0).sum(), "prototypes": 3},
        {"classifier": RidgeClassifier()},
        {"classifier": "sparse"},
        {"prototypes": "sparse", "direction": "both"},
        {"dtype": "float32"},
    ],
)
def test_contributions_add_up_under_other_options(options):
    model = MInD(**options).fit(TRAIN, Y)
    assert_allclose(sums(model.instance_scores(TEST)), model.decision_function(TEST), atol=1e-4)


def test_contributions_speak_for_the_class_that_is_asked_for():
    model = MInD(pos_label=0).fit(TRAIN, Y)
    scores = model.decision_function(TEST)
    assert_allclose(sums(model.instance_scores(TEST)), -scores)
    assert_allclose(sums(model.instance_scores(TEST, label=1)), scores)
    model = MInD().fit(*planted((6, 6, 6)))
    scores = model.decision_function(TEST)
    assert_allclose(sums(model.instance_scores(TEST)), scores.max(axis=1))
    by_prototype = model.prototype_scores(TEST, label=2)
    assert_allclose(by_prototype.sum(axis=1) + model.intercept_[2], scores[:, 2])
    predicted = model.intercept_[scores.argmax(axis=1)]
    assert_allclose(model.prototype_scores(TEST).sum(axis=1) + predicted, scores.max(axis=1))


def test_a_prototypes_instance_credits_the_nearest_instances():
    prototype, usual = Bags([[[0.0], [10.0]]]), Bags([[[2.0], [13.0]]])
    exact = ExactAttribution(prototype, usual, "meanmin", DistanceSource(), {})
    parts = exact.parts(Bags([[[1.0], [-1.0], [10.0], [50.0]]]), "from")
    # The usual (4 + 9) / 2 is spread; (1 − 4) / 2 is shared by a tie; (0 − 9) / 2 goes to one.
    assert_allclose(parts[:, 0], 6.5 / 4 + np.array([-0.75, -0.75, -4.5, 0]))


@pytest.mark.parametrize("measure", MEASURES)
def test_the_concept_is_credited_and_its_copies_alike(measure):
    model = MInD(measure).fit(*planted())
    bag = [[0, 0, 0], [6, -6, 6], [1, 0, 0], [6, -6, 6]]
    scores = model.instance_scores([bag])[0]
    assert scores[1] == pytest.approx(scores[3])
    assert scores[1] + scores[3] > max(scores[0], scores[2])


@pytest.mark.parametrize("measure", MEASURES)
def test_explaining_in_pieces_changes_nothing(measure, monkeypatch):
    model = MInD(measure).fit(TRAIN, Y)
    whole = np.concatenate(model.instance_scores(TEST))
    monkeypatch.setattr(attribution, "_INSTANCES_AT_ONCE", 9)
    monkeypatch.setattr(attribution, "TABLE_SIZE", 200)
    assert_allclose(np.concatenate(model.instance_scores(TEST)), whole, atol=1e-10)


@pytest.mark.parametrize("options", [{}, {"direction": "both"}, {"prototypes": "sparse"}])
def test_calibrating_on_one_matrix_equals_refitting(options):
    model, folds = MInD(**options).fit(TRAIN, Y), inner_folds(Y, None)
    refitted = BagClassifier._scores_by_fold(model, folds)
    assert_allclose(np.concatenate(model._scores_by_fold(folds)), np.concatenate(refitted), 1e-5)


@pytest.mark.parametrize("prototypes", [[23], 3, TEST[:4]])
def test_probabilities_with_few_prototypes(prototypes):
    model = clone(MInD(prototypes=prototypes)).fit(TRAIN, Y)
    order = np.argsort(model.decision_function(TEST))
    assert_array_equal(np.argsort(model.predict_proba(TEST)[:, 1]), order)


def test_few_prototypes_need_no_matrix_among_the_bags():
    asked = []

    class Spy(DistanceSource):
        def distances(self, bags, others, **options):
            asked.append(len(bags) * len(others))
            return super().distances(bags, others, **options)

    bags, y = noise(2000)
    MInD(prototypes=5, source=Spy()).fit(bags, y).predict_proba(bags)
    assert set(asked) == {2000 * 5}


@pytest.mark.parametrize("direction", ["max", "min"])
def test_equal_directions_share_a_contribution(direction):
    new = TRAIN.with_instances(TRAIN.instances + 0.1)
    ways = (MInD("minmin", direction=way).fit(TRAIN, Y) for way in (direction, "mean"))
    assert_allclose(*(np.concatenate(model.instance_scores(new)) for model in ways), atol=1e-6)
