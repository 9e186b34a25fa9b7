"""What was computed with one version of a package is not taken for another's."""

import sys
from importlib import import_module
from types import ModuleType

import numpy as np
import pytest

from bagspace import Bags
from bagspace.distances import DistanceStore
from bagspace.utils import loaded
from bagspace.utils.loaded import is_unedited, loaded_user_code

BAGS = Bags([[[0.0]], [[1.0]]])


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Puts a version of a package on the path, as a new process would find it."""
    (site := tmp_path / "site-packages").mkdir()
    monkeypatch.syspath_prepend(site)

    def put(name, version):
        (info := site / f"{name}_project.dist-info").mkdir(exist_ok=True)
        (info / "METADATA").write_text(f"Name: {name}_project\nVersion: {version}\n")
        (info / "RECORD").write_text(f"{name}.py,,\n")
        loaded._installed_in.cache_clear()

    (site / "scorer.py").write_text("VALUE = 1.0")
    yield put
    for name in ("scorer", "own_gap"):
        sys.modules.pop(name, None)


def test_only_an_imported_package_counts(install):
    install("scorer", "1.0")
    install("unused", "1.0")
    import_module("scorer")
    before = {name: state for name, state in loaded_user_code().items() if "package:" in name}
    install("unused", "2.0")
    assert before["package:scorer"] == "1.0" and is_unedited(before)
    install("scorer", "2.0")
    assert not is_unedited(before)


def test_a_users_measure_is_computed_again(install, tmp_path, monkeypatch):
    install("scorer", "1.0")
    (tmp_path / "own_gap.py").write_text("import scorer\ndef gap(a, b): return scorer.VALUE")
    monkeypatch.syspath_prepend(tmp_path)
    store, gap = DistanceStore(tmp_path / "store"), import_module("own_gap").gap
    assert np.load(store.build(BAGS, gap))[0, 1] == 1
    sys.modules["scorer"].VALUE = 2.0
    assert np.load(store.build(BAGS, gap))[0, 1] == 1
    install("scorer", "2.0")
    assert np.load(store.build(BAGS, gap))[0, 1] == 2


def test_a_built_in_measure_is_computed_again(install, tmp_path):
    store = DistanceStore(tmp_path / "store")
    before = store.build(BAGS, "minmin")
    install("unused", "2.0")
    assert store.build(BAGS, "minmin") == before
    install("numba", "99")
    assert store.build(BAGS, "minmin") != before


@pytest.mark.parametrize("hook", ["_distutils_hack", "__editable___other_finder"])
def test_what_python_loads_at_every_start_does_not_count(install, monkeypatch, hook):
    """Installing PyTorch upgrades setuptools, which must not redo a study."""
    install(hook, "65.0")
    monkeypatch.setitem(sys.modules, hook, ModuleType(hook))
    before = loaded.imported_packages()
    install(hook, "84.0")
    assert "package:numpy" in before and is_unedited(before)
