import importlib
import os
import subprocess
import sys
from importlib.machinery import EXTENSION_SUFFIXES
from importlib.util import spec_from_file_location
from pathlib import Path
from types import SimpleNamespace

import pytest

from bagspace import learners
from bagspace.utils.code import ancestors, code_hash, file_hash, hashed_modules, locate, unlocated

LAZY = (
    "import lazy_loader\n"
    "__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)"
)


@pytest.fixture
def write(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def write(files):
        for name, text in files.items():
            Path(name).parent.mkdir(parents=True, exist_ok=True)
            Path(name).write_text(text)

    return write


def python(code):
    """With bytecode, as most people run it."""
    env = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
    return subprocess.check_output([sys.executable, "-c", code], text=True, env=env).split()


@pytest.mark.parametrize(
    ("first", "second", "is_same"),
    [
        ("x = 'a'", '"""Said."""\n\nx = (u"a")  # why\r\n', True),
        ("class A: pass", 'class A:\n    """Said."""', True),
        ("if TYPE_CHECKING: import a", "if TYPE_CHECKING: import b", True),
        ("x = 1", "x = 1.0", False),
        ("x = 1", "x = '1'", False),
        ("x = None", "x = 'None'", False),
        ("x[1:]", "x[:1]", False),
        ("f(g(a), b)", "f(g(a, b))", False),
        ("if a:\n  b()\n  c()", "if a:\n  b()\nc()", False),
        ("def f(*, a, b=1): ...", "def f(*, a=1, b): ...", False),
        ("x = (", "y = (", False),
    ],
)
def test_only_what_runs_counts(write, first, second, is_same):
    write({"a.py": first, "elsewhere/b.py": second})
    assert (file_hash("a.py") == file_hash("elsewhere/b.py")) == is_same


def test_a_hash_is_the_same_under_every_python(write):
    write({"a.py": "class A:\n  def f(self, *x, y=None): return f'{x!r:>{y}} é' 'b', {**y}, ..."})
    assert file_hash("a.py") == "b02828763bf47e8f"


def test_a_moved_project_keeps_its_hash_and_swapped_helpers_do_not(write, monkeypatch):
    hashes = []
    for folder, (a, b) in {"here": "12", "there": "12", "swapped": "21"}.items():
        files = {"m.py": "import a, b", "a.py": f"x = {a}", "b.py": f"x = {b}"}
        write({f"{folder}/{name}": text for name, text in files.items()})
        with monkeypatch.context() as patch:
            patch.chdir(folder)
            hashes.append(code_hash("m"))
    assert hashes[0] == hashes[1] != hashes[2]


@pytest.mark.parametrize(
    ("code", "helper"),
    [
        ("def f():\n    from helper import x", "helper.py"),
        ("import on_path", "on/path/on_path.py"),
        ("import yaml", "yaml.py"),
        ("import statistics", "statistics.py"),
        ("import bagspace_extras", "bagspace_extras.py"),
        ("from space.inner import helper", "space/inner/helper.py"),
        ("import space.helper", "on/path/space/helper.py"),
        ("import package.other", "package/__init__.py"),
        ("import fast", f"fast{EXTENSION_SUFFIXES[0]}"),
        ("import importlib; importlib.import_module('helper')", "helper.py"),
        ("import sys; sys.path.append('lib'); import helper", "lib/helper.py"),
        ("import sys; sys.path += ['lib']; import helper", "lib/helper.py"),
        ("import adds_lib, helper", "lib/helper.py"),
        (
            "HERE = Path(__file__).resolve().parent\n"
            "sys.path.insert(0, str(HERE / 'a' / 'b')); import helper",
            "a/b/helper.py",
        ),
        (
            "sys.path.append(os.path.join(os.path.dirname(__file__), 'a')); import helper",
            "a/helper.py",
        ),
        ("runpy.run_path('a/helper.py')", "a/helper.py"),
        ("util.spec_from_file_location('h', Path(__file__).parents[0] / 'a/h.py')", "a/h.py"),
    ],
)
def test_a_helper_is_followed_wherever_it_lies(write, monkeypatch, code, helper):
    monkeypatch.setattr(sys, "path", [*sys.path, "on/path"])
    others = {"package/other.py": "", "space/x.py": "", "adds_lib.py": "sys.path.append('lib')"}
    write({"method.py": code, helper: "x = 1", **others})
    before = code_hash("method")
    write({"unrelated.py": "y = 1"})
    assert code_hash("method") == before
    write({helper: "x = 2"})
    assert code_hash("method") != before


def test_an_editable_install_is_found_by_its_finder(write, monkeypatch):
    write({"far/mine/__init__.py": "", "far/mine/a.py": "from . import b", "far/mine/b.py": ""})
    spec = spec_from_file_location("mine", Path("far/mine/__init__.py").absolute())
    hook = SimpleNamespace(find_spec=lambda name, *_: spec if name == "mine" else None)
    monkeypatch.setattr(sys, "meta_path", [*sys.meta_path, hook])
    assert list(hashed_modules("mine.a")) == ["mine", "mine.a", "mine.b"]


def test_an_installed_package_is_hashed_whole_if_named_and_else_not_at_all(write, monkeypatch):
    files = {"mine/__init__.py": "", "mine/a.py": "import other", "mine/b.py": "", "other.py": ""}
    write({f"site-packages/{name}": text for name, text in files.items()})
    write({"method.py": "import other, numpy, json"})
    monkeypatch.syspath_prepend("site-packages")
    assert list(hashed_modules("mine.a")) == ["mine", "mine.a", "mine.b"]
    assert list(hashed_modules("method")) == ["method"]
    assert list(hashed_modules("sklearn.svm.SVC")) == ["sklearn.svm"]


@pytest.mark.parametrize(
    ("code", "reached"),
    [
        ("from lazy import A", "a"),
        ("import lazy; lazy.B()", "b"),
        ("import lazy as other; getattr(other, name)", "ab"),
        ("from lazy import *", "ab"),
        ("if typing.TYPE_CHECKING:\n    from lazy import A\nelse:\n    from lazy import B", "b"),
    ],
)
def test_of_a_lazy_package_only_what_is_taken_counts(write, code, reached):
    stub = "from .a import A\nfrom .b import B"
    write({"lazy/__init__.py": LAZY, "lazy/__init__.pyi": stub, "lazy/a.py": "", "lazy/b.py": ""})
    write({"method.py": code})
    assert set(hashed_modules("method")) == {"method", "lazy", *(f"lazy.{m}" for m in reached)}


def test_a_user_of_one_learner_depends_on_no_other_and_a_user_of_distances_on_the_measures(write):
    write({"heir.py": "from bagspace import MInD", "caller.py": "from bagspace import *"})
    heir = hashed_modules("heir", ignore=["bagspace.distances"])
    assert "bagspace.learners.mind" in heir
    assert not {"bagspace.learners.apr", "bagspace.distances.source"} & set(heir)
    for ignore in ([], ["bagspace.distances"]):
        assert "bagspace.distances.kernels.transport" in hashed_modules("caller", ignore=ignore)


def test_what_cannot_be_read_is_named(write):
    code = "import gone, fast, os.path, numpy.linalg, space.lost\nrunpy.run_path(argument)"
    write({"method.py": code, f"fast{EXTENSION_SUFFIXES[0]}": "\0", "space/x.py": ""})
    expected = ["a file that method runs", "absent", "bagspace.gone", "fast", "gone", "space.lost"]
    assert unlocated("method", "absent", "bagspace.gone", "bagspace.learners.MInD") == expected
    assert locate("method") == Path("method.py").absolute()
    assert locate("gone") is locate("bagspace.learners.MInD") is file_hash("gone.py") is None


def imported_mro(cls):
    return [f"{base.__module__}.{base.__name__}" for base in cls.__mro__[:-1]]


def test_the_learners_ancestors_are_those_that_python_finds():
    for name in learners.__all__:
        if isinstance(cls := getattr(learners, name), type):
            ours = [path for path in imported_mro(cls) if path.startswith("bagspace.")]
            found = ancestors(f"bagspace.learners.{name}")
            assert [path for path in found if path.startswith("bagspace.")] == ours


@pytest.mark.parametrize(
    "code",
    [
        "from bagspace import MInD\nclass Mine(MInD): pass",
        "import bagspace.learners as bl\nBase = bl.MInD\nclass Mine(Base): pass",
        "from bagspace import *\nclass MInD(MInD): pass\nMine = MInD",
        "from . import Left, shapes\nclass Mine(Left, shapes.Right): pass",
        "from .shapes import *\nclass Mine(Right, Left): pass",
        "try:\n  from gone import A\nexcept ImportError:\n  from . import Left as A\n"
        "class Mine(A): pass",
    ],
)
def test_a_users_ancestors_are_those_that_python_finds(write, monkeypatch, code):
    shapes = "from bagspace import MInD\nclass Left(MInD): pass\nclass Right(MInD): pass"
    write(
        {"kin/__init__.py": "from .shapes import Left", "kin/shapes.py": shapes, "kin/m.py": code}
    )
    found = ancestors("kin.m.Mine")
    monkeypatch.syspath_prepend(Path.cwd())
    expected = imported_mro(importlib.import_module("kin.m").Mine)
    for name in ("kin", "kin.m", "kin.shapes"):
        del sys.modules[name]
    assert found == expected
    assert "bagspace.learners.mind.MInD" in found


def test_circles_end(write):
    write({"a.py": "from b import *\nclass A(B): pass", "b.py": "from a import *\nclass B(A): ..."})
    assert ancestors("a.A") == ["a.A", "b.B"]
    assert ancestors("a.Missing") == ["a.Missing"]
    assert list(hashed_modules("a.Missing")) == ["a", "b"]


def test_loaded_code_is_the_users_and_as_it_was_imported(write):
    by_file = (
        "from importlib import util\n"
        "spec = util.spec_from_file_location('far', 'a/' + 'far.py')\n"
        "far = util.module_from_spec(spec); spec.loader.exec_module(far)"
    )
    write({"early.py": "x = 1", "late.py": "x = 1", "kept.py": by_file, "a/far.py": ""})
    code = (
        "import json, pathlib, yaml; from bagspace.utils.code import *\n"
        "import late; loaded_user_code(); import early, kept\n"
        "for name in ('early.py', 'late.py'): pathlib.Path(name).write_text('x = 22')\n"
        "for file, hashed in sorted(loaded_user_code().items()):\n"
        "    print(f'{pathlib.Path(file).stem}:{hashed == present_state(file)}')"
    )
    found = python(code)
    assert found[:4] == ["far:True", "early:False", "kept:True", "late:False"]
    assert "package:yaml:True" in found and all(n.startswith("package:") for n in found[4:])


def test_an_edit_is_noticed_if_it_came_before_bagspace_was_imported(write):
    write({"early.py": "x = 1"})
    code = (
        "import early, pathlib, time; pathlib.Path('early.py').write_text('x = 22')\n"
        "time.sleep(0.05); from bagspace.utils.code import *\n"
        "print(is_unedited(loaded_user_code()))"
    )
    assert python(code) == ["False"]


def test_a_package_that_loads_names_by_its_own_getattr_is_followed(write):
    init = "if TYPE_CHECKING:\n    from .a import A\ndef __getattr__(name): ..."
    write({"lazy/__init__.py": init, "lazy/a.py": "class A: ...", "m.py": "from lazy import A"})
    assert list(hashed_modules("m")) == ["lazy", "lazy.a", "m"]
    assert ancestors("m.A") == ["lazy.a.A"]
