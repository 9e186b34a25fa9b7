"""A model file names no bag, and holds no more of the training data than prediction needs."""

import io
import zipfile

import numpy as np
import pandas as pd
import pytest
from learner_checks import PREDICTORS, followed, over
from numpy.testing import assert_array_equal
from scipy.spatial.distance import cdist
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC

from bagspace import Bags, bag_distances, learners
from bagspace.distances import PrecomputedMeasure
from bagspace.learners import BagDissimilarity, MInD
from bagspace.learners.base.tasks import BagRegressor, BagSurvival
from bagspace.models import explain_bags, holds_instances, load_model, predict_bags, save_model

QUICK = {"max_epochs": 2, "n_rounds": 5, "n_trees": 9, "n_clusters": 3}
COUNT = 19


def cohort(seed):
    """All that names or describes a patient starts with "secret"."""
    rng, rows = np.random.default_rng(seed), range(3 * COUNT)
    return Bags.from_offsets(
        rng.normal(size=(3 * COUNT, 4)),
        range(0, 3 * COUNT + 1, 3),
        [f"secret-bag-{seed}-{i}" for i in range(COUNT)],
        feature_names="abcd",
        instance_ids=[f"secret-cell-{row}" for row in rows],
        coords=rng.random((3 * COUNT, 2)),
        annotations={"kind": np.array(["secret-kind"] * len(rows))},
        groups=[f"secret-patient-{i // 2}" for i in range(COUNT)],
    )


TRAIN, NEW = cohort(0), cohort(1)[:3]
VALUES = np.array([bag.max() for bag in TRAIN])
RANKS = VALUES.argsort().argsort()
CLASSES = (RANKS > 9).astype(np.int64)
LABELS = np.c_[CLASSES, RANKS % 2]


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model.skops"


def reloaded(model, path):
    save_model(model, path)
    return load_model(path)


def members(source):
    """Each member of an archive, and of any archive within it."""
    with zipfile.ZipFile(source) as archive:
        found = {name: archive.read(name) for name in archive.namelist()}
    return found | (members(io.BytesIO(found["foreign.skops"])) if "foreign.skops" in found else {})


def arrays(path):
    return {n: np.load(io.BytesIO(data)) for n, data in members(path).items() if n.endswith(".npy")}


def names_a_patient(path):
    stored = b"".join(members(path).values())
    return any("secret".encode(code) in stored for code in ("ascii", "utf-32-le"))


def has_outcomes(path, y):
    """Whether an array has, for each bag or instance, a value that goes with the bag's outcome."""
    outcome = y["time"] if y.dtype.names else y.reshape(COUNT, -1)[:, 0]
    for array in arrays(path).values():
        if array.dtype.names and len(array):
            return True
        if array.ndim in (1, 2) and len(array) in (COUNT, 3 * COUNT) and array.dtype.kind in "bif":
            expected = np.repeat(outcome, len(array) // COUNT)
            for column in array.reshape(len(array), -1).T.astype(float):
                if np.ptp(column) and abs(np.corrcoef(column, expected)[0, 1]) > 0.999:
                    return True
    return False


def has_instances(path):
    raw = TRAIN.instances
    rows = [a for a in arrays(path).values() if a.ndim == 2 and a.shape[1] == 4 and len(a)]
    known = np.r_[raw, (raw - raw.mean(axis=0)) / raw.std(axis=0)]
    return any(cdist(known, array).min() < 1e-5 for array in rows)


def outputs(model, bags):
    table = predict_bags(model, bags, probabilities=hasattr(model, "classes_"), level=0.5)
    found = explain_bags(model, bags)
    return table.to_csv(), [
        (w.instance_scores.tolist(), w.prototype_scores.tolist()) for w in found
    ]


def check(model, y, path, train=TRAIN, new=NEW):
    loaded = reloaded(model.fit(train, y), path)
    assert not names_a_patient(path)
    assert not any("coords" in name for name in arrays(path))
    assert has_outcomes(path, y) == isinstance(model, learners.CitationKNN)
    assert holds_instances(model) == holds_instances(loaded) == has_instances(path)
    assert outputs(loaded, new) == outputs(model, new)
    assert predict_bags(loaded, train[:2])["in_training"].tolist() == [1, 1]
    assert outputs(reloaded(loaded, path), new) == outputs(model, new)


@over(PREDICTORS)
def test_a_file_holds_what_prediction_needs_and_no_more(cls, path):
    model = cls(**{name: value for name, value in QUICK.items() if hasattr(cls, name)})
    bags = TRAIN, NEW
    if issubclass(cls, BagRegressor | BagSurvival) or cls is learners.Covariates:
        bags = [some.with_covariates({"age": np.arange(len(some)) % 7}) for some in bags]
    y = VALUES if issubclass(cls, BagRegressor) else CLASSES
    check(model, followed(VALUES) if issubclass(cls, BagSurvival) else y, path, *bags)


@pytest.mark.parametrize(
    ("model", "y"),
    [
        (MInD("maxmin", prototypes=3), RANKS % 3),
        (MInD("meanmean", prototypes=TRAIN[:2]), CLASSES),
        (MInD("minmin", landmarks=9, prototypes="sparse"), LABELS),
        (learners.AutoMIL(landmarks=9), LABELS),
        (learners.MiSVM(), RANKS % 3),
        (learners.SimpleMIL(SVC()), CLASSES),
        (learners.Proportions(n_clusters=40), CLASSES),
    ],
)
def test_so_it_is_with_other_settings(model, y, path):
    check(model, y, path)


def test_only_the_prototypes_are_kept(path):
    save_model(MInD(prototypes=3).fit(TRAIN, CLASSES), path)
    assert [len(a) for name, a in arrays(path).items() if name.endswith("instances.npy")] == [9]


def test_unlabelled_bags_and_their_guessed_labels_are_not_kept(path):
    save_model(learners.MILDBag().fit(TRAIN[:12], CLASSES[:12], unlabelled=TRAIN[12:]), path)
    assert not names_a_patient(path)
    assert not [array for array in arrays(path).values() if array.shape[:1] in [(COUNT,), (21,)]]


def test_saving_leaves_the_model_as_it_was(path):
    saved, untouched = (MInD(prototypes=5).fit(TRAIN, CLASSES) for _ in range(2))
    save_model(saved, path)
    assert outputs(saved, NEW) == outputs(untouched, NEW)
    (why,) = explain_bags(saved, NEW[:1])
    assert_array_equal(why.prototype_ids, TRAIN.ids[saved.prototype_indices_])
    assert_array_equal(why.prototype_labels, CLASSES[saved.prototype_indices_])
    saved.fit(TRAIN[2:], CLASSES[2:])
    assert outputs(saved, NEW) == outputs(untouched.fit(TRAIN[2:], CLASSES[2:]), NEW)


def test_learners_in_searches_and_pipelines_name_nobody(path):
    named = make_pipeline(BagDissimilarity(direction="both"), LogisticRegression())
    steps = make_pipeline(BagDissimilarity(), LogisticRegression())
    search = GridSearchCV(steps, {"logisticregression__C": [1]}, cv=2)
    for model in (named.set_output(transform="pandas"), search):
        trusted = [
            "sklearn.metrics._scorer._PassthroughScorer",
            "sklearn.model_selection._split.StratifiedKFold",
        ]
        save_model(model.fit(TRAIN, CLASSES), path, trusted=trusted)
        assert not names_a_patient(path)
        loaded = load_model(path, trusted=trusted)
        assert_array_equal(loaded.predict_proba(NEW), model.predict_proba(NEW))


def test_a_model_that_looks_bags_up_by_id_keeps_the_ids(path):
    table = pd.DataFrame(bag_distances(TRAIN), index=TRAIN.ids, columns=TRAIN.ids)
    picked = make_column_transformer(("passthrough", list(TRAIN.ids[:2])))
    pipeline = make_pipeline(BagDissimilarity(), picked, LogisticRegression())
    for model in (MInD(PrecomputedMeasure(table)), pipeline.set_output(transform="pandas")):
        loaded = reloaded(model.fit(TRAIN, CLASSES), path)
        assert_array_equal(loaded.predict_proba(TRAIN), model.predict_proba(TRAIN))
        assert not has_outcomes(path, CLASSES)


def test_a_model_that_cannot_be_calibrated_is_still_saved(path):
    model = MInD(classifier=KNeighborsClassifier(COUNT, algorithm="brute")).fit(TRAIN, CLASSES)
    loaded = reloaded(model, path)
    assert_array_equal(loaded.predict(NEW), model.predict(NEW))
    with pytest.raises(ValueError, match="saved without probabilities"):
        loaded.predict_proba(NEW)


def test_the_mean_of_a_bag_of_one_is_an_instance():
    singles = [bag[:1] for bag in TRAIN]
    assert holds_instances(learners.MeanPoolingRegressor().fit(singles, VALUES))


@pytest.mark.parametrize(
    ("model", "y"),
    [
        (MInD(prototypes=5, pos_label="a"), np.array(["a", "b"])[CLASSES]),
        (MInD(landmarks=9), pd.DataFrame(LABELS, columns=["owl", "jay"])),
        (learners.MInDRegressor(), VALUES),
        (learners.MInDSurvival(prototypes=5, landmarks=9), followed(VALUES)),
    ],
)
def test_prototypes_are_numbered_until_the_training_data_is_given(model, y, path):
    loaded, (expected,) = reloaded(model.fit(TRAIN, y), path), explain_bags(model, NEW[:1])
    (numbered,) = explain_bags(loaded, NEW[:1])
    assert numbered.prototype_ids[:2].tolist() == ["#1", "#2"]
    assert set(numbered.prototype_labels) == {None}
    (named,) = explain_bags(loaded, NEW[:1], training=(TRAIN[::-1], y[::-1]))
    assert_array_equal(named.prototype_ids, expected.prototype_ids)
    assert_array_equal(named.prototype_labels, expected.prototype_labels)
    first = TRAIN[model.prototype_indices_[:1]]
    (partly,) = explain_bags(loaded, NEW[:1], training=(first, None))
    assert partly.prototype_ids[:2].tolist() == [first.ids[0], "#2"]
    with pytest.raises(ValueError, match="None of the model's prototypes"):
        explain_bags(loaded, NEW[:1], training=(NEW, None))


def test_copies_keep_their_own_names(path):
    twice, y = Bags([*TRAIN, *TRAIN]), np.r_[CLASSES, CLASSES]
    (why,) = explain_bags(reloaded(MInD().fit(twice, y), path), NEW[:1], training=(twice, y))
    assert_array_equal(why.prototype_ids, twice.ids)
