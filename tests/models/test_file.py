import json
import pickle
import zipfile
from pathlib import Path

import numpy as np
import pytest
from scipy.sparse import csr_array
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline

from bagspace import MInD
from bagspace.distances import DistanceStore
from bagspace.evaluation.estimators import import_object
from bagspace.learners import BagDissimilarity, MILDBag
from bagspace.models import load_model, model_info, save_model
from bagspace.study.methods import builtin_methods


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model.skops"


@pytest.fixture
def saved(planted, path):
    save_model(MInD().fit(*planted()), path, read_options={"bag": "molecule"})
    return path


def reloaded(model, path):
    save_model(model, path)
    return load_model(path)


def edit(path, member, change):
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    members[member] = change(members[member].decode())
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)


@pytest.mark.parametrize("kind", ["two classes", "three classes, sparse"])
@pytest.mark.parametrize("method", builtin_methods())
def test_every_method_comes_back_the_same(method, kind, planted, path):
    bags, y = planted(("yes", "no") if kind == "two classes" else (5, 6, 7))
    if kind != "two classes":
        bags = bags.with_instances(csr_array(bags.instances))
    model = import_object(builtin_methods()[method]["class"])().fit(bags, y)
    loaded = reloaded(model, path)
    np.testing.assert_array_equal(loaded.decision_function(bags), model.decision_function(bags))
    np.testing.assert_array_equal(loaded.predict(bags), model.predict(bags))
    if hasattr(model, "instance_scores"):
        np.testing.assert_array_equal(loaded.instance_scores(bags), model.instance_scores(bags))


@pytest.mark.parametrize(
    "classifier", ["logistic", "sparse", ExtraTreesClassifier(3, random_state=0)]
)
def test_probabilities_can_first_be_asked_for_after_loading(classifier, planted, path):
    bags, y = planted()
    model = MInD(classifier=classifier, class_weight={"active": 2}).fit(bags, y)
    loaded = reloaded(model, path)
    np.testing.assert_array_equal(loaded.predict_proba(bags), model.predict_proba(bags))


def test_a_semi_supervised_model(planted, path):
    bags, y = planted(("yes", "no"))
    model = MILDBag().fit(bags[:10], y[:10], unlabelled=bags[10:])
    loaded = reloaded(model, path)
    np.testing.assert_array_equal(loaded.decision_function(bags), model.decision_function(bags))


def test_a_regression_pipeline(planted, path):
    bags = planted()[0]
    model = make_pipeline(BagDissimilarity(), Ridge()).fit(bags, np.linspace(0, 1, len(bags)))
    np.testing.assert_array_equal(reloaded(model, path).predict(bags), model.predict(bags))
    assert model_info(path).feature_names == ["a", "b", "c"]


def test_the_header(saved):
    info = model_info(saved)
    assert (info.estimator, info.n_features, info.feature_names) == ("MInD", 3, ["a", "b", "c"])
    assert info.read_options == {"bag": "molecule"}


def test_neither_the_store_nor_other_bags_are_saved(planted, path, tmp_path):
    bags, y = planted()
    save_model(MInD(source=DistanceStore(tmp_path / "secret")).fit(bags[:10], y[:10]), path)
    with zipfile.ZipFile(path) as archive:
        schema = archive.read("schema.json")
    assert b"bag9" in schema and b"bag10" not in schema and b"secret" not in schema


def test_a_foreign_type_is_refused_before_it_is_imported(saved, tmp_path, monkeypatch):
    module = "from pathlib import Path\nPath(__file__).with_name('ran').touch()\nclass Head: ...\n"
    (tmp_path / "stranger.py").write_text(module)
    monkeypatch.syspath_prepend(tmp_path)
    edit(saved, "schema.json", lambda text: text.replace("bagspace.learners._head", "stranger"))
    with pytest.raises(ValueError, match=r"holds stranger\.Head"):
        load_model(saved)
    assert not (tmp_path / "ran").exists()
    load_model(saved, trusted=["stranger.Head"])
    assert (tmp_path / "ran").exists()


def test_what_could_not_be_loaded_is_not_saved(planted, saved):
    from scipy.spatial.distance import cityblock

    bags, y = planted()
    model, before = MInD(metric=cityblock).fit(bags, y), saved.read_bytes()
    with pytest.raises(ValueError, match="cityblock"):
        save_model(model, saved)
    assert saved.read_bytes() == before and list(saved.parent.iterdir()) == [saved]
    trusted = ["scipy.spatial.distance.cityblock"]
    save_model(model, saved, trusted=trusted)
    assert load_model(saved, trusted=trusted).metric is cityblock


def test_an_unfitted_model_is_not_saved(path):
    with pytest.raises(ValueError, match="not fitted"):
        save_model(MInD(), path)


def test_versions(saved):
    def header(**values):
        edit(saved, "bagspace.json", lambda text: json.dumps(json.loads(text) | values))

    header(bagspace_version="0.0.1")
    with pytest.warns(UserWarning, match=r"fitted by bagspace 0\.0\.1"):
        load_model(saved)
    header(version=2)
    with pytest.raises(ValueError, match="newer bagspace"):
        load_model(saved)


@pytest.mark.parametrize("damage", [lambda b: b[: len(b) // 2], lambda b: b"", pickle.dumps])
def test_other_files_are_refused(saved, damage):
    Path(saved).write_bytes(damage(saved.read_bytes())[:-30])
    with pytest.raises(ValueError, match="not a bagspace model"):
        load_model(saved)


def test_a_flipped_byte_is_noticed(saved):
    with zipfile.ZipFile(saved) as archive:
        largest = max(
            (m for m in archive.infolist() if m.filename.endswith(".npy")),
            key=lambda m: m.compress_size,
        )
    content = bytearray(saved.read_bytes())
    content[largest.header_offset + largest.compress_size // 2 + 50] ^= 1
    saved.write_bytes(content)
    with pytest.raises(ValueError, match="Cannot load"):
        load_model(saved)
