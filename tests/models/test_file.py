import io
import json
import operator
import pickle
import re
import shutil
import subprocess
import sys
import zipfile
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from learner_checks import EXPORTED, means_as_covariates, over  # noqa: F401
from scipy.sparse import csr_array
from sklearn.base import clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.ensemble import ExtraTreesClassifier, VotingClassifier
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import FunctionTransformer
from skops.io import get_untrusted_types

from bagspace import Bags, MInD
from bagspace.distances import DistanceStore
from bagspace.learners import BagDissimilarity, BagScaler, MILDBag, Minimax, SimpleMIL
from bagspace.learners.base.parts import PARTS
from bagspace.models import load_model, model_info, save_model

CLASSIFIERS = [cls for cls in EXPORTED if hasattr(cls, "predict_proba")]
VERSION_1 = Path(__file__).with_name("earlier_files") / "0.1.0"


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


def members(source):
    with zipfile.ZipFile(source) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def edit(path, member, change):
    """A change that returns None removes the member."""
    contents = members(path)
    contents[member] = change(contents[member])
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in contents.items():
            if content is not None:
                archive.writestr(name, content)


def assert_names_nothing_private(path):
    contents = members(path)
    text = contents["model.json"].decode()
    assert not re.search("sklearn\\.|scipy|bagspace", text)
    assert not [cls for cls in PARTS.values() if f'"{cls.__name__}"' in text]
    if "foreign.skops" in contents:
        assert b'"bagspace.' not in members(io.BytesIO(contents["foreign.skops"]))["schema.json"]


@pytest.fixture
def own_module(tmp_path, monkeypatch):
    """A user's module, which leaves a file `ran` when it is imported."""
    (tmp_path / "stranger.py").write_text(
        "from pathlib import Path\n"
        "from bagspace import MInD\n"
        "Path(__file__).with_name('ran').touch()\n"
        "class Head: ...\n"
        "class Mine(MInD):\n"
        "    def __getstate__(self):\n"
        "        state = super().__getstate__()\n"
        "        state['kept'] = state.pop('_head')\n"
        "        return state\n"
        "    def __setstate__(self, state):\n"
        "        state['_head'] = state.pop('kept')\n"
        "        vars(self).update(state)\n"
    )
    monkeypatch.syspath_prepend(tmp_path)
    yield tmp_path / "ran"
    sys.modules.pop("stranger", None)


@pytest.mark.parametrize("kind", ["two classes", "three classes, sparse"])
@over(CLASSIFIERS)
def test_every_method_comes_back_the_same(cls, kind, planted, path):
    bags, y = planted(("yes", "no") if kind == "two classes" else (5, 6, 7))
    if kind != "two classes":
        bags = bags.with_instances(csr_array(bags.instances))
    model = cls().fit(bags, y)
    loaded = reloaded(model, path)
    np.testing.assert_array_equal(loaded.decision_function(bags), model.decision_function(bags))
    np.testing.assert_array_equal(loaded.predict(bags), model.predict(bags))
    if hasattr(model, "instance_scores"):
        np.testing.assert_array_equal(loaded.instance_scores(bags), model.instance_scores(bags))
    assert_names_nothing_private(path)
    assert "foreign.skops" not in members(path)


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


def test_a_pickle_keeps_all_of_a_learners_own_svm(planted):
    svm = MILDBag().fit(*planted(("yes", "no"))).classifier_
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(svm)).n_support_, svm.n_support_)


def test_a_learners_own_classifier_keeps_the_settings_that_a_user_gives_it(planted, path):
    bags, y = planted(("yes", "no"))
    classifier = clone(SimpleMIL().fit(bags, y).classifier_).set_params(fit_intercept=False)
    model = SimpleMIL(classifier).fit(bags, y)
    loaded = reloaded(model, path)
    assert loaded.classifier.fit_intercept is False
    np.testing.assert_array_equal(loaded.predict_proba(bags), model.predict_proba(bags))


def weighted_gap(a, b, reference):
    return float(np.abs(a.mean(axis=0) - b.mean(axis=0)) @ reference.instances.std(axis=0))


def test_our_classes_need_no_trust_inside_what_only_skops_can_open(planted, path):
    bags, y = planted()
    model = MInD(partial(weighted_gap, reference=bags)).fit(bags, y)
    trusted = ["functools.partial", f"{__name__}.weighted_gap"]
    save_model(model, path, trusted=trusted)
    loaded = load_model(path, trusted=trusted)
    np.testing.assert_array_equal(loaded.decision_function(bags), model.decision_function(bags))
    with pytest.raises(ValueError, match="weighted_gap"):
        load_model(path, trusted=trusted[:1])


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
    stored = b"".join(members(path).values())
    assert b"secret" not in stored
    assert np.load(path)["model/prototypes_/instances"].shape == (40, 3)


def test_arrays_are_named_and_stored_once(saved):
    arrays = np.load(saved)
    model = load_model(saved)
    np.testing.assert_array_equal(arrays["model/scaler_/mean_"], model.scaler_.mean_)
    assert [name for name in arrays if name.endswith("instances")] == [
        "model/prototypes_/instances"
    ]
    assert model.classifier_ is model._head.classifier


def test_a_built_in_model_loads_without_skops(saved):
    code = "import sys, bagspace.models as m; m.load_model(sys.argv[1]); print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code, saved], text=True).split()
    assert "bagspace.learners.mind" in modules and "skops" not in modules


@pytest.mark.parametrize(
    "settings",
    [
        {"dtype": np.float32, "C": np.float32(0.5), "prototypes": np.array([3, 1])},
        {"class_weight": {np.int64(1): 2, 0: 1.5}, "prototypes": (0, 1), "pos_label": np.int8(0)},
        {"random_state": np.random.RandomState(0), "prototypes": 3},
        {"measure": "mahalanobis", "measure_params": {"shrinkage": 0.5}},
    ],
)
def test_settings_keep_their_types(settings, planted, path):
    bags, y = planted((0, 1))
    model = MInD(**settings).fit(bags, y)
    loaded = reloaded(model, path)
    assert repr(loaded).partition(" at 0x")[0] == repr(model).partition(" at 0x")[0]
    np.testing.assert_array_equal(loaded.decision_function(bags), model.decision_function(bags))


def test_instances_that_are_not_vectors(path):
    bags = Bags([["ab", "b"], ["abc"], ["x", "xy"], ["y"]])
    trusted = ["operator.ne", "_operator.ne"]
    model = MInD(metric=operator.ne).fit(bags, [1, 1, 0, 0])
    save_model(model, path, trusted=trusted)
    loaded = load_model(path, trusted=trusted)
    np.testing.assert_array_equal(loaded.decision_function(bags), model.decision_function(bags))


@pytest.mark.parametrize(
    "wrapper",
    [
        make_pipeline(BagScaler(), MInD(classifier=ExtraTreesClassifier(3, random_state=0))),
        GridSearchCV(Pipeline([("last", MInD())]), {"last": [MInD(), Minimax()]}, cv=2),
        CalibratedClassifierCV(MInD(), cv=2),
        VotingClassifier([("a", MInD()), ("b", Minimax())], voting="soft"),
    ],
    ids=lambda wrapper: type(wrapper).__name__,
)
def test_learners_inside_a_wrapper_take_the_lasting_form(wrapper, planted, path):
    from skops.io import dumps

    bags, y = planted()
    model = wrapper.fit(bags, y)
    # What skops would ask to be trusted beside our own classes.
    trusted = [name for name in get_untrusted_types(data=dumps(model)) if "bagspace" not in name]
    save_model(model, path, trusted=trusted)
    loaded = load_model(path, trusted=trusted)
    np.testing.assert_array_equal(loaded.predict_proba(bags), model.predict_proba(bags))
    assert_names_nothing_private(path)


def test_a_subclass_must_be_trusted_before_it_is_imported(own_module, planted, path):
    from stranger import Mine

    bags, y = planted()
    model = Mine().fit(bags, y)
    with pytest.raises(ValueError, match=r"The model holds stranger\.Mine"):
        save_model(model, path)
    save_model(model, path, trusted=["stranger.Mine"])
    assert_names_nothing_private(path)

    del sys.modules["stranger"]
    own_module.unlink()
    with pytest.raises(ValueError, match=r"holds stranger\.Mine"):
        load_model(path)
    assert not own_module.exists()
    loaded = load_model(path, trusted=["stranger.Mine"])
    assert type(loaded).__name__ == "Mine"
    np.testing.assert_array_equal(loaded.decision_function(bags), model.decision_function(bags))


def test_a_foreign_type_in_version_1_is_refused_before_it_is_imported(own_module, path):
    shutil.copy(VERSION_1 / "MInD.skops", path)
    edit(path, "schema.json", lambda text: text.replace(b"bagspace.learners._head", b"stranger"))
    with pytest.raises(ValueError, match=r"holds stranger\.Head"):
        load_model(path)
    assert not own_module.exists()
    load_model(path, trusted=["stranger.Head"])
    assert own_module.exists()


def scores_of(model, bags):
    return model.decision_function(bags)[:, None]


def test_our_classes_inside_a_foreign_object_are_found_after_a_move(planted, path):
    bags, y = planted()
    step = FunctionTransformer(partial(scores_of, MInD().fit(bags, y)))
    model = make_pipeline(step, LogisticRegression()).fit(bags, y)
    trusted = [f"{__name__}.scores_of", "functools.partial"]
    save_model(model, path, trusted=trusted)

    def with_old_paths(schema):
        assert b"bagspace.learners.base.heads" in schema
        return schema.replace(b"bagspace.learners.base.heads", b"bagspace.learners._head")

    foreign = io.BytesIO(members(path)["foreign.skops"])
    edit(foreign, "schema.json", with_old_paths)
    edit(path, "foreign.skops", lambda _: foreign.getvalue())
    loaded = load_model(path, trusted=trusted)
    np.testing.assert_array_equal(loaded.predict_proba(bags), model.predict_proba(bags))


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

    header(bagspace_version="10.0.1")
    with pytest.warns(UserWarning, match=r"fitted by bagspace 10\.0\.1"):
        load_model(saved)
    header(version=4)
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


def pickled_array(_):
    np.save(buffer := io.BytesIO(), np.array([None]), allow_pickle=True)
    return buffer.getvalue()


@pytest.mark.parametrize(
    ("member", "change", "cause"),
    [
        ("model.json", lambda text: text[:100], "damaged"),
        ("model.json", lambda text: None, "model.json"),
        ("model.json", lambda text: text.replace(b'"MInD"', b'"Future"'), "has no 'Future'"),
        ("model.json", lambda text: text.replace(b'"array"', b'"list"'), "no known form"),
        ("model/_y.npy", lambda data: None, "model/_y.npy"),
        ("model/_y.npy", lambda data: data[:-8], "damaged"),
        ("model/_y.npy", pickled_array, "allow_pickle"),
    ],
)
def test_a_damaged_member_gives_one_error(saved, member, change, cause):
    edit(saved, member, change)
    with pytest.raises(ValueError, match=f"Cannot load .*model.skops.*{cause}"):
        load_model(saved)


def test_a_model_of_annotated_bags_is_saved(tmp_path):
    kinds = {"kind": np.array([*"TBTBTT"], dtype=object), "cluster": np.arange(6)}
    bags = Bags.from_offsets([[0], [9], [1], [8], [0], [1]], [0, 2, 4, 5, 6], annotations=kinds)
    save_model(model := MInD().fit(bags, [1, 1, 0, 0]), tmp_path / "m")
    loaded = load_model(tmp_path / "m")
    np.testing.assert_array_equal(loaded.decision_function(bags), model.decision_function(bags))
