import numpy as np
import pytest
from scipy.sparse import csr_array
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline

from bagspace import Bags, MInD, learners
from bagspace.bags.digests import bag_digests
from bagspace.models import explain_bags, load_model, save_model
from bagspace.models.predict import in_training
from bagspace.tasks.survival import outcomes

BAG = np.array([[0.1, 0.0, -3.0], [0.0, 0.0, 0.0], [2.0, 5.0, 0.0]])
CLASSES = np.arange(12) % 2


def digest(bag):
    return int(bag_digests(Bags([bag]))[0])


def test_the_digest_that_model_files_hold_never_changes():
    assert digest(BAG) == 0xE51C89F643B99370


def test_a_digest_is_of_the_instances_however_they_are_held():
    same = [BAG[::-1], BAG.astype(np.float32), csr_array(BAG), np.where(BAG == 0, -0.0, BAG)]
    assert {digest(bag) for bag in same} == {digest(BAG)}
    swapped = BAG.copy()
    swapped[[0, 2], 0] = BAG[[2, 0], 0]
    others = [BAG, swapped, BAG[:, ::-1], BAG[[0, 2]], BAG[[0, 0, 1, 2]], -BAG, BAG * 1.00001]
    others += [BAG * 1e-60, BAG * 1e-70]
    assert len({digest(bag) for bag in others}) == len(others)


@pytest.mark.parametrize(
    ("model", "y"),
    [
        (learners.MiSVM(), np.arange(12) % 3),
        (learners.MeanPooling(), np.c_[CLASSES, np.arange(12) < 6]),
        (learners.MeanPoolingRegressor(), np.arange(12.0)),
        (learners.MeanPoolingSurvival(), outcomes(CLASSES, range(1, 13))),
        (make_pipeline(learners.BagScaler(), MInD()), CLASSES),
        (make_pipeline(learners.BagDissimilarity(prototypes=2), LogisticRegression()), CLASSES),
    ],
)
def test_a_saved_model_knows_its_training_bags_by_content(model, y, planted, tmp_path):
    bags, _ = planted()
    save_model(model.fit(bags[:12], y), tmp_path / "model")
    held_out, reordered = bags[15][:, ::-1], bags[3][::-1, ::-1]
    new = Bags([held_out, reordered], ["bag3", "other"], feature_names="cba")
    found = explain_bags(load_model(tmp_path / "model"), new)
    assert [why.in_training for why in found] == [False, True]


def test_only_the_last_fit_counts(planted):
    bags, y = planted()
    search = GridSearchCV(MInD(), {"C": [1]}, cv=2).fit(bags[:12], y[:12])
    assert np.flatnonzero(in_training(search, bags)).tolist() == list(range(12))
    refitted = search.best_estimator_.fit(bags[10:], y[10:])
    assert np.flatnonzero(in_training(refitted, bags)).tolist() == list(range(10, 18))


def test_instances_that_are_objects():
    model = MInD(metric=lambda a, b: abs(len(str(a)) - len(str(b))))
    model.fit([["a", "long"], ["b", "word"], ["c"], ["d"]], [1, 1, 0, 0])
    assert in_training(model, Bags([["long", "a"], ["a", "word"]])).tolist() == [True, False]
    assert in_training(model, Bags([[lambda: "no pickle"]], vectors=False)) is None
