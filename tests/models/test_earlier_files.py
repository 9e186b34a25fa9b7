"""Model files that released versions wrote must go on loading, with the same scores.

Never rewrite a folder of `earlier_files`: users hold such files. If an attribute has to change,
convert it on loading. To add a folder, run this file as a script with the folder's name and, if
not all are wanted, the models' names.
"""

import json
import pickle
import sys
import warnings
import zipfile
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_array
from sklearn.base import clone
from sklearn.ensemble import ExtraTreesRegressor
from sklearn.exceptions import InconsistentVersionWarning
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

from bagspace import Bags, MInD, bag_distances, learners
from bagspace.distances import PrecomputedMeasure
from bagspace.learners.auto import heads
from bagspace.models import load_model, model_info, save_model
from bagspace.models._contents import objects_in, stored_classes, stored_state

FOLDER = Path(__file__).with_name("earlier_files")
FILES = sorted(FOLDER.glob("*/*.skops"))


def made_up_bags(count, phase=0.0):
    """From a formula, because a generator's stream may change between versions of NumPy."""
    instances = np.sin(phase + np.arange(count * 6.0) ** 2).reshape(count, 3, 2)
    instances[::2, 1, 0] += 3
    return Bags(instances, feature_names="ab")


def outputs(model):
    bags = made_up_bags(4, phase=1.0)
    found = {"decision_function": model.decision_function(bags).tolist()}
    if hasattr(model, "instance_scores"):
        found["instance_scores"] = np.concatenate(model.instance_scores(bags)).tolist()
    return found, model.predict(bags).tolist()


@cache
def fitted_models():
    bags, y = made_up_bags(6), ["yes", "no"] * 3
    classes = {name: getattr(learners, name) for name in learners.__all__}
    models = {
        name: cls().fit(bags, y) for name, cls in classes.items() if hasattr(cls, "predict_proba")
    }
    sparse = bags.with_instances(csr_array(bags.instances))
    table = pd.DataFrame(bag_distances(bags), index=bags.ids, columns=bags.ids)
    return models | {
        "logistic": MInD(classifier="logistic").fit(bags, y),
        "sparse": MInD(classifier="sparse", C=10).fit(sparse, y),
        "precomputed": MInD(PrecomputedMeasure(table)).fit(bags, y),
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
        if type(value) in kinds:
            parameters = value.get_params(deep=False) if hasattr(value, "get_params") else {}
            names |= {f"{kinds[type(value)]}.{name}" for name in stored_state(value) | parameters}
    return names


each_file = pytest.mark.parametrize("path", FILES, ids=lambda p: f"{p.parent.name}-{p.stem}")


@each_file
def test_an_earlier_file_gives_the_same_scores(path):
    scores, labels = json.loads(path.with_name("outputs.json").read_text())[path.stem]
    model = load(path)
    found, predicted = outputs(model)
    assert predicted == labels
    for method, expected in scores.items():
        np.testing.assert_allclose(found[method], expected, rtol=1e-9, atol=1e-9)
    assert model_info(path).feature_names == ["a", "b"]
    # Both need every parameter that the class has by now.
    assert type(clone(model)) is type(model)
    np.testing.assert_allclose(model.predict_proba(made_up_bags(2)).sum(axis=1), 1)


@each_file
def test_no_stored_name_changed_without_a_migration(path):
    """A new parameter takes its default. Convert any other change in the class's `__setstate__`."""
    assert stored_names(load(path)) == stored_names(fitted_models()[path.stem])


@each_file
def test_an_earlier_file_can_be_saved_in_the_present_format(path, tmp_path):
    model = load(path)
    save_model(model, tmp_path / path.name)
    assert outputs(load(tmp_path / path.name)) == outputs(model)
    with zipfile.ZipFile(tmp_path / path.name) as archive:
        assert ("foreign.skops" in archive.namelist()) == (path.stem == "pipeline")


def test_the_files_hold_every_class_that_can_be_saved():
    paths = [path for path in FILES if not path.parent.name.startswith("0.1.0")]
    held = {type(value) for path in paths for value in objects_in(load(path))}
    assert [kind for kind, cls in stored_classes().items() if cls not in held] == []


def test_miles_from_before_its_costs_parameter_is_balanced():
    assert load(FOLDER / "0.1.0" / "MILES.skops").get_params()["costs"] == "balanced"


def pickled_as_in_0_1_0(model, old_names):
    """A real pickle would hold only under one scikit-learn. Protocol 2 has names as plain lines."""
    data = pickle.dumps(model, protocol=2)
    for new, old in old_names.items():
        assert new in data
        data = data.replace(new, old)
    return data


def test_a_pickled_automil_of_0_1_0_loads(monkeypatch):
    ensembles, fit = [], ExtraTreesRegressor.fit
    monkeypatch.setattr(ExtraTreesRegressor, "fit", lambda *a, **k: ensembles.append(fit(*a, **k)))
    model = learners.AutoMIL().fit(made_up_bags(6), ["yes", "no"] * 3)
    expected = outputs(model)
    forests = [value for value in objects_in(model) if isinstance(value, heads.Forest)]
    for forest in forests:
        forest.members = [ensembles.pop(0) for _ in forest.members]
    assert forests and not ensembles
    names = {b"learners.auto.": b"learners._auto.", b"_auto.estimator": b"auto"}
    assert outputs(pickle.loads(pickled_as_in_0_1_0(model, names))) == expected


def test_a_pickled_semi_supervised_mild_of_0_1_0_loads():
    model = fitted_models()["semi_supervised"]
    data = pickled_as_in_0_1_0(model, {b"_gaussian_svm\nGaussianSVM": b"mild_bag\n_MarginSVC"})
    assert outputs(pickle.loads(data)) == outputs(model)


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
