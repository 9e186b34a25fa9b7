"""Model files that released versions wrote must go on loading, with the same scores.

Never rewrite a folder of `earlier_files`: users hold such files. If an attribute has to change,
convert it on loading. To add a folder, run this file as a script, with `tests` on
PYTHONPATH, the folder's name and, if not all are wanted, the models' names.
"""

import json
import sys
import warnings
import zipfile
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from unittest import mock

import numpy as np
import pandas as pd
import pytest
from learner_checks import OTHER_NETWORKS, PREDICTORS
from scipy.sparse import csr_array
from sklearn.base import clone
from sklearn.exceptions import InconsistentVersionWarning
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

from bagspace import Bags, MInD, bag_distances, learners
from bagspace.distances import PrecomputedMeasure
from bagspace.learners.auto import features
from bagspace.learners.auto.prototype_views import PrototypeViews
from bagspace.learners.base.parts import objects_in, stored_state
from bagspace.models import explain_bags, load_model, model_info, save_model
from bagspace.models.anonymous import for_file
from bagspace.models.contents import stored_classes
from bagspace.tasks.survival import outcomes

FOLDER = Path(__file__).with_name("earlier_files")
FILES = sorted(FOLDER.glob("*/*.skops"))
# A model has these only at times.
OPTIONAL = ("._keeps_instances", "._prepared_digests", "._patients", "._extent")
OPTIONAL += (".risk_cutoff_", ".baseline_hazard_", "._centre", "._spread", "._seed")
# No release has yet written objects of these kinds.
LATER_KINDS = ("extent", "baseline hazard", "own classifier", "own regressor", "own survival")
LATER_KINDS += ("patient digests", "MILDCoTraining", *OTHER_NETWORKS)
LATER_KINDS += tuple(name for name in learners.__all__ if name.startswith(("BagSize", "BagTrees")))
LATER_KINDS += ("class prototype views", "stump views", "bag tree views", "leaf views")
SMALL = {"n_hidden": 3, "n_attention": 2, "n_clusters": 3, "n_trees": 3}


def made_up_bags(count, phase=0.0):
    """From a formula, because a generator's stream may change between versions of NumPy."""
    instances = np.sin(phase + np.arange(count * 6.0) ** 2).reshape(count, 3, 2)
    instances[::2, 1, 0] += 3
    return Bags(instances, feature_names="ab")


def outputs(model):
    bags = made_up_bags(4, phase=1.0)
    bags.covariates = {"age": [30, 45, None, 80], "site": list("abab")}
    scoring = "decision_function" if hasattr(model, "classes_") else "predict"
    found = {
        name: getattr(model, name)(bags).tolist()
        for name in (scoring, "predict_interval")
        if hasattr(model, name)
    }
    if hasattr(model, "instance_scores"):
        found["instance_scores"] = np.concatenate(model.instance_scores(bags)).tolist()
    return found, model.predict(bags).tolist() if hasattr(model, "classes_") else None


def wide_automil(sparse, y):
    with mock.patch.object(features, "_SPARSE_COLUMNS", 1):
        return learners.AutoMIL().fit(sparse, y)


def automil_of_large_bags(bags, y):
    with mock.patch.object(PrototypeViews, "SHARE", 0):
        return learners.AutoMIL().fit(bags, y)


@cache
def fitted_models():
    bags, y = made_up_bags(6), ["yes", "no"] * 3
    known = bags.with_covariates({"age": [31, 52, 44, None, 60, 75], "site": list("aabbab")})
    targets = {"Regressor": np.arange(6.0), "Survival": outcomes([1, 1, 0, 1, 1, 0], range(6))}
    models = {}
    for cls in PREDICTORS:
        name, model = cls.__name__, cls()
        if name.startswith("Attention") and not find_spec("torch"):
            continue
        model.set_params(**{k: v for k, v in SMALL.items() if k in model.get_params()})
        own = next((target for kind, target in targets.items() if name.endswith(kind)), y)
        models[name] = model.fit(known if own is not y or name == "Covariates" else bags, own)
    labels = np.c_[np.arange(6) % 2, np.arange(6) < 3]
    sparse = bags.with_instances(csr_array(bags.instances))
    table = pd.DataFrame(bag_distances(bags), index=bags.ids, columns=bags.ids)
    return models | {
        "logistic": MInD(classifier="logistic").fit(bags, y),
        "sparse": MInD(classifier="sparse", C=10).fit(sparse, y),
        "precomputed": MInD(PrecomputedMeasure(table)).fit(bags, y),
        "mind_labels": MInD().fit(known, labels),
        "auto_labels": learners.AutoMIL().fit(bags, labels),
        "auto_wide": wide_automil(sparse, y),
        "auto_centres": automil_of_large_bags(bags, y),
        "mind_landmarks": MInD(landmarks=9).fit(bags, y),
        "auto_landmarks": learners.AutoMIL(landmarks=9).fit(bags, y),
        "proportions_landmarks": learners.Proportions(n_clusters=3, landmarks=9).fit(bags, y),
        "three_classes": learners.MiSVM().fit(bags, [5, 6, 7] * 2),
        "semi_supervised": learners.MILDBag().fit(bags, y, unlabelled=made_up_bags(2, 2.0)),
        "pipeline": make_pipeline(learners.BagDissimilarity(), LogisticRegression()).fit(bags, y),
    }


def load(path):
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        warnings.filterwarnings("ignore", ".*was fitted by bagspace")
        if path.stem == "pipeline":  # Only the user's own steps depend on scikit-learn's version.
            warnings.simplefilter("ignore", InconsistentVersionWarning)
        return load_model(path)


def stored_names(model):
    """Each attribute of our objects in a model, as "kind.name"."""
    kinds, names = {cls: kind for kind, cls in stored_classes().items()}, set()
    for value in objects_in(model):
        if kinds.get(type(value)) not in (None, *LATER_KINDS):
            parameters = value.get_params(deep=False) if hasattr(value, "get_params") else {}
            names |= {f"{kinds[type(value)]}.{name}" for name in stored_state(value) | parameters}
    return names


each_file = pytest.mark.parametrize(
    "path",
    [path for path in FILES if find_spec("torch") or not path.stem.startswith("Attention")],
    ids=lambda path: f"{path.parent.name}-{path.stem}",
)


@each_file
def test_an_earlier_file_gives_the_same_scores(path):
    scores, labels = json.loads(path.with_name("outputs.json").read_text())[path.stem]
    model = load(path)
    found, predicted = outputs(model)
    assert predicted == labels
    for method, expected in scores.items():
        error = 1e-3 if "landmarks" in path.stem else 1e-9  # Their sums are BLAS's, in float32.
        np.testing.assert_allclose(found[method], expected, rtol=error, atol=error)
    assert model_info(path).feature_names == ["a", "b"]
    # Both need every parameter that the class has by now.
    assert type(clone(model)) is type(model)
    if hasattr(model, "predict_proba") and not getattr(model, "multilabel_", False):
        bags = made_up_bags(2).with_covariates({"age": [1, 2], "site": ["a", "b"]})
        np.testing.assert_allclose(model.predict_proba(bags).sum(axis=1), 1)


@each_file
def test_no_stored_name_changed_without_a_migration(path):
    """A new parameter takes its default. Convert any other change in the class's `__setstate__`."""
    then, now = (stored_names(for_file(m)) for m in (load(path), fitted_models()[path.stem]))
    if "auto" in path.stem.lower():  # Its views come and go, and each kind keeps its own names.
        shared = set.intersection(*({name.split(".")[0] for name in side} for side in (then, now)))
        then, now = (
            {name for name in side if name.split(".")[0] in shared} for side in (then, now)
        )
    assert [name for name in then ^ now if not name.endswith(OPTIONAL)] == []


@each_file
def test_an_earlier_file_can_be_saved_in_the_present_format(path, tmp_path):
    model = load(path)
    save_model(model, tmp_path / path.name)
    assert outputs(load(tmp_path / path.name)) == outputs(model)
    with zipfile.ZipFile(tmp_path / path.name) as archive:
        assert ("foreign.skops" in archive.namelist()) == (path.stem == "pipeline")


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("0.1.0/MInD", [True, False]),
        ("0.1.0/AutoMIL", [True, False]),
        ("format-2/sparse", [True, False]),
        ("format-2/pipeline", [True, False]),
        ("format-2-tasks/MInDSurvival", [True, False]),
        ("format-2-tasks/MeanPoolingRegressor", [None, None]),
    ],
)
def test_an_earlier_file_knows_the_training_bags_that_it_keeps(name, expected):
    covariates = {"age": [1, 2], "site": ["a", "b"]}
    bags = Bags([made_up_bags(6)[3], made_up_bags(1, 1.0)[0]], covariates=covariates)
    found = explain_bags(load(FOLDER / f"{name}.skops"), bags)
    assert [why.in_training for why in found] == expected


def test_the_files_hold_every_class_that_can_be_saved():
    paths = [path for path in FILES if not path.parent.name.startswith("0.1.0")]
    held = {type(value) for path in paths for value in objects_in(load(path))}
    missing = {kind for kind, cls in stored_classes().items() if cls not in held}
    # The files `semi_supervised` hold a "self-training", which loading replaces with its SVM.
    assert missing == {*LATER_KINDS, "self-training"}


def test_miles_from_before_its_costs_parameter_is_balanced():
    assert load(FOLDER / "0.1.0" / "MILES.skops").get_params()["costs"] == "balanced"


def write_files(folder, names):
    folder.mkdir()
    lines = []
    for name in names or fitted_models():
        model = fitted_models()[name]
        save_model(model, folder / f"{name}.skops")
        lines.append(f"  {json.dumps(name)}: {json.dumps(outputs(model))}")
    (folder / "outputs.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")


if __name__ == "__main__":
    write_files(FOLDER / sys.argv[1], sys.argv[2:])
