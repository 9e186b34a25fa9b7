"""Model files that released versions wrote must go on loading, with the same scores.

Never rewrite a folder of `earlier_files`: users hold such files. If a class or an attribute has to
change, convert it on loading. Run this file as a script to add the folder of a new version.
"""

import json
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_array
from sklearn.base import clone
from sklearn.exceptions import InconsistentVersionWarning

import bagspace
from bagspace import Bags, MInD, bag_distances, learners
from bagspace.distances import PrecomputedMeasure
from bagspace.models import load_model, model_info, save_model
from bagspace.models._file import _ALLOWED_TYPES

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


@pytest.mark.parametrize("path", FILES, ids=lambda path: f"{path.parent.name}-{path.stem}")
def test_an_earlier_file_gives_the_same_scores(path):
    scores, labels = json.loads(path.with_name("outputs.json").read_text())[path.stem]
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*was fitted by bagspace")
        warnings.simplefilter("ignore", InconsistentVersionWarning)
        model = load_model(path)

    found, predicted = outputs(model)
    assert predicted == labels
    for method, expected in scores.items():
        np.testing.assert_allclose(found[method], expected, rtol=1e-5, atol=1e-6)
    assert model_info(path).feature_names == ["a", "b"]
    # Both need every parameter that the class has by now.
    assert type(clone(model)) is type(model)
    np.testing.assert_allclose(model.predict_proba(made_up_bags(2)).sum(axis=1), 1)


def test_the_files_hold_every_class_that_can_be_saved():
    from skops.io import get_untrusted_types

    held = {name for path in FILES for name in get_untrusted_types(file=path)}
    assert {name for name in _ALLOWED_TYPES if name.startswith("bagspace.")} <= held


def fitted_models():
    from sklearn.linear_model import LogisticRegression
    from sklearn.pipeline import make_pipeline

    bags, y = made_up_bags(6), ["yes", "no"] * 3
    for name in learners.__all__:
        if hasattr(cls := getattr(learners, name), "predict_proba") and name != "AutoMIL":
            yield name, cls().fit(bags, y)
    yield "AutoMIL", pruned(learners.AutoMIL().fit(bags[:4], y[:4]))
    yield "logistic", MInD(classifier="logistic").fit(bags, y)
    sparse = bags.with_instances(csr_array(bags.instances))
    yield "sparse", MInD(classifier="sparse", C=10).fit(sparse, y)
    table = pd.DataFrame(bag_distances(bags), index=bags.ids, columns=bags.ids)
    yield "precomputed", MInD(PrecomputedMeasure(table)).fit(bags, y)
    yield "three_classes", learners.MiSVM().fit(bags, [5, 6, 7] * 2)
    yield "semi_supervised", learners.MILDBag().fit(bags, y, unlabelled=made_up_bags(2, 2.0))
    yield "pipeline", make_pipeline(learners.BagDissimilarity(), LogisticRegression()).fit(bags, y)


def pruned(auto):
    """Two trees of each forest show the layout as well as hundreds."""
    for family in auto._families:
        for head in (*getattr(family, "heads", ()), getattr(family, "forest", None)):
            for member in getattr(head, "members", ()):
                member.estimators_, member.n_estimators = member.estimators_[:2], 2
    return auto


def write_files():
    folder, expected = FOLDER / bagspace.__version__, {}
    folder.mkdir(parents=True)
    for name, model in fitted_models():
        save_model(model, folder / f"{name}.skops")
        expected[name] = outputs(model)
    lines = (f"  {json.dumps(name)}: {json.dumps(value)}" for name, value in expected.items())
    (folder / "outputs.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")


if __name__ == "__main__":
    write_files()
