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
from bagspace.utils import code as code_module
from bagspace.utils.ancestry import ancestors
from bagspace.utils.code import code_files, code_hash, file_hash, locate, outside_hash, unlocated


@pytest.fixture
def write(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def write(files):
        for name, text in files.items():
            Path(name).parent.mkdir(parents=True, exist_ok=True)
            Path(name).write_text(text)
        importlib.invalidate_caches()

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


@pytest.fixture
def package(write, monkeypatch):
    """Stands in for bagspace."""
    files = ("utils/files.py", "utils/style.py", "a/x.py", "a/deep/y.py", "a/page.html", "b/z.py")
    write({f"ours/{name}": f"x = {name!r}" for name in files})
    monkeypatch.setattr(code_module, "_ROOT", Path("ours").absolute())


@pytest.mark.parametrize(
    ("file", "changed"),
    [
        ("a/x.py", {"a", "a.x"}),
        ("a/deep/y.py", {"a"}),
        ("a/new.py", {"a"}),
        ("a/page.html", {"a"}),
        ("utils/files.py", {"a", "a.x", "b", "utils.style"}),
        ("utils/style.py", {"utils.style"}),
        ("a/__pycache__/x.nbi", set()),
        ("a/.x.py.swp", set()),
    ],
)
@pytest.mark.usefixtures("package")
def test_an_edit_changes_the_hashes_of_the_packages_that_hold_the_file(write, file, changed):
    before = {name: code_hash(name) for name in ("a", "a.x", "b", "utils.style")}
    write({f"ours/{file}": "x = 0"})
    assert {name for name, hashed in before.items() if code_hash(name) != hashed} == changed


@pytest.mark.usefixtures("package")
def test_a_moved_package_keeps_its_hash_and_a_renamed_file_does_not(monkeypatch):
    before = code_hash("a")
    monkeypatch.setattr(code_module, "_ROOT", Path("ours").rename("moved").absolute())
    assert code_hash("a") == before
    Path("moved/a/x.py").rename("moved/a/w.py")
    assert code_hash("a") != before


@pytest.mark.usefixtures("package")
def test_parts_can_be_left_out_and_a_wrong_name_is_refused():
    names = {file.name for file in code_files("a", without=["a.deep"])}
    assert names == {"files.py", "x.py", "page.html"}
    with pytest.raises(ValueError, match="no package or module"):
        code_hash("a.gone")


def test_a_module_is_found_without_importing_its_package(write, monkeypatch):
    compiled = f"fast{EXTENSION_SUFFIXES[0]}"
    files = ("yaml.py", compiled, "pack/__init__.py", "pack/m.py", "lib/space/inner/m.py")
    write(dict.fromkeys((*files, "space/other.py"), "raise SystemExit"))
    monkeypatch.setattr(sys, "path", [*sys.path, "lib"])
    for module, file in zip(
        ("yaml", "fast", "pack", "pack.m", "space.inner.m"), files, strict=True
    ):
        assert locate(module) == Path(file).absolute()
    names = ["absent", "bagspace.gone", "pack.m.Class", "space.lost"]
    assert unlocated("pack.m", "bagspace.learners", "numpy.linalg", *names) == names
    assert file_hash("absent.py") is None


def test_an_editable_install_is_found_by_its_finder(write, monkeypatch):
    write({"far/mine/__init__.py": "", "far/mine/a.py": ""})
    spec = spec_from_file_location("mine", Path("far/mine/__init__.py").absolute())
    hook = SimpleNamespace(find_spec=lambda name, *_: spec if name == "mine" else None)
    monkeypatch.setattr(sys, "meta_path", [*sys.meta_path, hook])
    assert locate("mine.a") == Path("far/mine/a.py").absolute()


@pytest.mark.parametrize(("folder", "is_whole"), [("site-packages", True), ("lib", False)])
def test_a_named_package_is_hashed_whole_if_it_is_installed(write, monkeypatch, folder, is_whole):
    write({f"{folder}/mine/{name}.py": "" for name in ("__init__", "a", "b")})
    monkeypatch.syspath_prepend(folder)
    hashes = [outside_hash("mine.a")]
    for name in "ba":
        write({f"{folder}/mine/{name}.py": "x = 1"})
        hashes.append(outside_hash("mine.a"))
    assert (hashes[0] != hashes[1]) == is_whole
    assert hashes[1] != hashes[2]
    assert outside_hash("sklearn.svm") is None


def is_outdated_by(write, code, files, edits):
    """Run `code` as a user's module in a watched process, and check its record in another."""
    write({"method.py": code, **files})
    prelude = "import json, pathlib, sys; from bagspace.utils.loaded import *\n"
    prelude += "sys.path.append('on/path'); record = pathlib.Path('record.json')\n"
    run = "watch_files()\ntry: import method\nexcept Exception: pass\n"
    python(prelude + run + "record.write_text(json.dumps(loaded_user_code()))")
    check = prelude + "print(is_unedited(json.loads(record.read_text())))"
    write({"unrelated.py": "y = 1"})
    assert python(check) == ["True"]
    write(edits)
    return python(check) == ["False"]


@pytest.mark.parametrize(
    ("code", "helper"),
    [
        ("def f():\n    from helper import x\nf()", "helper.py"),
        ("import on_path", "on/path/on_path.py"),
        ("import statistics", "statistics.py"),
        ("import bagspace_extras", "bagspace_extras.py"),
        ("from space.inner import helper", "space/inner/helper.py"),
        ("import package.other", "package/__init__.py"),
        ("import importlib; importlib.import_module('helper')", "helper.py"),
        ("import sys; sys.path.insert(0, 'lib'); import helper", "lib/helper.py"),
        ("import runpy; runpy.run_path('a/helper.py')", "a/helper.py"),
        ("exec(open('a/helper.py').read())", "a/helper.py"),
        (
            "from importlib import util\n"
            "spec = util.spec_from_file_location('h', 'a/h.py')\n"
            "spec.loader.exec_module(util.module_from_spec(spec))",
            "a/h.py",
        ),
        ("import pathlib; pathlib.Path('weights.txt').read_text()", "weights.txt"),
    ],
)
def test_a_helper_is_noticed_however_it_was_loaded(write, code, helper):
    files = {"package/other.py": "", helper: "x = 1"}
    assert is_outdated_by(write, code, files, {helper: "x = 22"})


@pytest.mark.parametrize(
    "files",
    [{}, {"helper.py": "x = ("}, {"helper.py": "1 / 0"}, {"on/path/helper.py": "x = 1"}],
    ids=["missing", "invalid", "raising", "hidden"],
)
def test_a_helper_that_is_mended_or_replaced_is_noticed(write, files):
    assert is_outdated_by(write, "import helper", files, {"helper.py": "x = 22"})


def test_a_helper_that_only_a_child_process_would_import_is_noticed(write):
    files = {"a.py": "def in_child():\n    import b", "b.py": "from c import x", "c.py": "x = 1"}
    assert is_outdated_by(write, "import a", files, {"c.py": "x = 22"})


def test_a_comment_in_a_helper_is_no_edit(write):
    edits = {"helper.py": "x = 1  # Why."}
    assert not is_outdated_by(write, "import helper", {"helper.py": "x = 1"}, edits)


def imported_mro(cls):
    return [f"{base.__module__}.{base.__name__}" for base in cls.__mro__[:-1]]


def test_the_learners_ancestors_are_those_that_python_finds():
    for name in learners.__all__:
        if isinstance(cls := getattr(learners, name), type):
            ours = [path for path in imported_mro(cls) if path.startswith("bagspace.")]
            found = ancestors(f"bagspace.learners.{name}")
            assert found[0] == ours[0]
            assert {path for path in found if path.startswith("bagspace.")} == set(ours)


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


def test_loaded_code_is_the_users_and_as_it_was_imported(write):
    by_file = (
        "from importlib import util\n"
        "spec = util.spec_from_file_location('far', 'a/' + 'far.py')\n"
        "far = util.module_from_spec(spec); spec.loader.exec_module(far)"
    )
    write({"early.py": "x = 1", "late.py": "x = 1", "kept.py": by_file, "a/far.py": ""})
    code = (
        "import json, pathlib, yaml; from bagspace.utils.loaded import *\n"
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
        "time.sleep(0.05); from bagspace.utils.loaded import *\n"
        "print(is_unedited(loaded_user_code()))"
    )
    assert python(code) == ["False"]


def test_a_package_that_loads_names_by_its_own_getattr_is_followed(write):
    init = "if TYPE_CHECKING:\n    from .a import A\ndef __getattr__(name): ..."
    write({"lazy/__init__.py": init, "lazy/a.py": "class A: ...", "m.py": "from lazy import A"})
    assert ancestors("m.A") == ["lazy.a.A"]


def test_kept_hashes_spare_the_parsing_and_hide_no_edit(write, monkeypatch):
    write({"ours/utils/__init__.py": "", "ours/bags/a.py": "x = 1"})
    monkeypatch.setattr(code_module, "_ROOT", Path("ours").absolute())
    first = code_hash("bags")
    with monkeypatch.context() as patch:
        patch.delattr(code_module, "file_hash")
        assert code_hash("bags") == first
    write({"ours/bags/a.py": "x = 2"})
    assert (second := code_hash("bags")) != first
    write({"ours/__pycache__/code-hashes.json": "{"})
    assert code_hash("bags") == second
