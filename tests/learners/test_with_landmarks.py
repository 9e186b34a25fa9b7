from zipfile import ZipFile

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from bagspace import Bags, learners
from bagspace.distances import DistanceStore
from bagspace.distances.landmarks import Landmarks
from bagspace.learners import AutoMIL, BagDissimilarity, MInD, Proportions
from bagspace.models import explain_bags, load_model, model_info, save_model

SIZE, RARE = 200, 4
TRAIN, TEST = np.arange(30), np.arange(30, 44)


@pytest.fixture(scope="module")
def slides():
    """Every second bag starts with a few instances that lie apart."""
    rng, y = np.random.default_rng(0), np.arange(44) % 2
    values = rng.normal(size=(44, SIZE, 6))
    values[y == 1, :RARE, 0] += 9
    return Bags(values * [1, 1e3, 1, 1, 1, 1]), y


def targets(suffix, y):
    times = np.array([(True, 5 - 3 * v + i / 99) for i, v in enumerate(y)], "?,f8")
    return {"": y, "Regressor": y + 10.0, "Survival": times}[suffix]


@pytest.mark.parametrize("suffix", ["", "Regressor", "Survival"])
@pytest.mark.parametrize("name", ["MInD", "AutoMIL", "Proportions"])
def test_every_task_learns_explains_and_saves_without_the_bags(slides, name, suffix, tmp_path):
    bags, y = slides
    model = getattr(learners, name + suffix)(landmarks=64)
    if name == "Proportions":  # Shares are no match for so rare a kind.
        bags = bags.with_instances(np.vstack([np.r_[bag[:100], bag[[0] * 100]] for bag in bags]))
    model.fit(bags[TRAIN], targets(suffix, y)[TRAIN])
    save_model(model, path := tmp_path / "model.skops")
    loaded, score = load_model(path), "predict" if suffix else "decision_function"
    scores = getattr(loaded, score)(bags[TEST])
    assert np.array_equal(scores, getattr(model, score)(bags[TEST]))
    assert roc_auc_score(y[TEST], scores) > 0.95
    assert model_info(path).approximation == "64 landmarks"
    assert b'"kind": "Bags"' not in ZipFile(path).read("model.json")
    (why,) = explain_bags(loaded, bags[[31]])
    assert why.kind == ("score" if name == "AutoMIL" else "contribution") and not why.in_training
    assert np.argmax(why.instance_scores) < RARE


@pytest.mark.parametrize("direction", ["mean", "max", "min", "to", "from", "both"])
@pytest.mark.parametrize("measure", ["minmin", "meanmin", "maxmin"])
def test_contributions_add_up_for_new_and_training_bags(slides, measure, direction):
    bags, _ = slides
    model = MInD(measure, direction=direction, landmarks=32, prototypes=9)
    model.fit(bags[TRAIN], np.arange(30) % 3)
    some = bags[[0, 1, 40, 41]]
    sums = [scores.sum() for scores in model.instance_scores(some, label=2)]
    np.testing.assert_allclose(sums, model.decision_function(some)[:, 2], atol=1e-4)


def test_with_every_instance_a_landmark_training_vectors_are_the_exact_ones():
    bags = Bags(np.random.default_rng(0).normal(size=(9, 4, 3)) * [1, 50, 1])
    exact, found = (BagDissimilarity(landmarks=n).fit_transform(bags) for n in (None, 99))
    apart = ~np.eye(9, dtype=bool)
    np.testing.assert_allclose(found[apart], exact[apart], rtol=1e-4)


def test_other_bags_do_not_move_the_landmarks_or_a_score(slides, tmp_path):
    bags, y = slides
    alone = MInD(landmarks=32).fit(Bags(list(bags[TRAIN])), y[TRAIN])
    sliced = MInD(landmarks=32, source=DistanceStore(tmp_path)).fit(bags[TRAIN], y[TRAIN])
    assert alone.landmarks_.digest == sliced.landmarks_.digest
    assert alone.decision_function([bags[40]])[0] == pytest.approx(
        sliced.decision_function(bags[TEST])[10]
    )


def test_one_pass_serves_every_method(slides, tmp_path, monkeypatch):
    (bags, y), passes, sketch = slides, [], Landmarks.sketch
    monkeypatch.setattr(Landmarks, "sketch", lambda *a, **k: passes.append(1) or sketch(*a, **k))
    for kind in (MInD, AutoMIL, Proportions):
        model = kind(landmarks=32, source=DistanceStore(tmp_path), random_state=5)
        model.fit(bags[TRAIN], y[TRAIN]).predict_proba(bags[TEST])
    assert len(passes) == 1


def test_covariates_several_labels_and_chosen_prototypes(slides):
    bags, y = slides
    bags = bags.with_covariates(pd.DataFrame({"age": np.arange(44) % 3 == 0}, dtype=float))
    labels = np.c_[y, np.arange(44) % 3 == 0]
    model = MInD(landmarks=32, prototypes="sparse").fit(bags[TRAIN], labels[TRAIN])
    assert roc_auc_score(labels[TEST], model.predict_proba(bags[TEST])) > 0.95


def test_a_refit_without_landmarks_is_exact_again(slides):
    bags, y = slides
    model = MInD(landmarks=8).fit(bags[:6], y[:6]).set_params(landmarks=None).fit(bags[:6], y[:6])
    assert not hasattr(model, "approximation_") and isinstance(model.prototypes_, Bags)
