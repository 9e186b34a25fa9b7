import ast
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from distances import naive

import bagspace
from bagspace.distances import DistanceStore, catalog
from bagspace.distances.catalog import CATALOG
from bagspace.utils import code as code_module
from bagspace.utils.code import code_files

PACKAGE = Path(bagspace.__file__).parent
FROM_TABLE = {"minmin", "meanmin", "maxmin"}


@pytest.fixture(scope="module")
def copy(tmp_path_factory):
    folder = tmp_path_factory.mktemp("copy") / "bagspace"
    return shutil.copytree(PACKAGE, folder, ignore=shutil.ignore_patterns("__pycache__"))


@pytest.fixture
def changed_by(copy, monkeypatch):
    """Edit a file in a copy of the package, and return the measures whose hashes change."""
    monkeypatch.setattr(code_module, "_ROOT", copy)

    def hashes():
        names = {"__name__": catalog.__name__}
        exec((copy / "distances/catalog.py").read_text(), names)
        return {name: names["values_hash"](name) for name in CATALOG}

    def edit(file, change):
        before, path = hashes(), copy / file
        original = path.read_text()
        assert change(original) != original
        path.write_text(change(original))
        try:
            return {name for name, hashed in hashes().items() if hashed != before[name]}
        finally:
            path.write_text(original)

    return edit


@pytest.mark.parametrize(
    ("file", "changed"),
    [
        ("measures/cauchy_schwarz.py", {"cauchy_schwarz"}),
        ("measures/point_set.py", FROM_TABLE),
        ("measures/nearest.py", {"nearest", *FROM_TABLE}),
        ("kernels/transport.py", set(CATALOG)),
        ("source.py", set(CATALOG)),
        ("store.py", set(CATALOG)),
        ("../bags/__init__.py", set(CATALOG)),
        ("../learners/mind.py", set()),
    ],
)
def test_an_edit_changes_only_the_hashes_that_it_concerns(changed_by, file, changed):
    assert changed_by(f"distances/{file}", lambda text: text + "EDITED = True\n") == changed


@pytest.mark.parametrize(
    ("old", "new", "changed"),
    [
        ('"EMD"', '"Wasserstein"', set()),
        ("cost=10", "cost=20", set()),
        ("_ENTRIES = (", '_ENTRIES = (_distribution("new", "New", f"{_IN}.new"),', set()),
        ('statistic="max"', 'statistic="mean"', {"maxmin"}),
        ('statistic="min", symmetric=True', 'statistic="min"', {"minmin"}),
    ],
)
def test_of_an_entry_only_what_decides_values_counts(changed_by, old, new, changed):
    assert changed_by("distances/catalog.py", lambda text: text.replace(old, new)) == changed


@pytest.mark.parametrize("name", CATALOG)
def test_every_module_that_runs_for_a_stored_matrix_is_in_its_hash(name, tmp_path, monkeypatch):
    covered, ran = set(), set()

    def spy(*packages, without=()):
        covered.update(code_files(*packages, without=without))

    def note(frame, _event, _value):
        if frame.f_code.co_name != "<module>":
            ran.add(Path(frame.f_code.co_filename))

    store, params = DistanceStore(tmp_path), {"gamma": 1} if name == "kernel" else {}
    store.build(naive.random_bags(1), name, params=params)
    sys.setprofile(note)
    try:
        for bags in (naive.random_bags(0), naive.sparse_bags(0)):
            store.build(bags, "nearest" if CATALOG[name].statistic else name, params=params)
            store.build(bags, name, params=params)
    finally:
        sys.setprofile(None)
    monkeypatch.setattr(catalog, "code_hash", spy)
    monkeypatch.setattr(catalog, "values_hash", catalog.values_hash.__wrapped__)
    catalog.values_hash(name)
    ours = {file for file in ran if file.is_relative_to(PACKAGE)}
    assert PACKAGE / "distances/source.py" in ours
    assert ours - covered - {Path(catalog.__file__)} == set()


def test_compiled_code_takes_nothing_from_another_of_our_files():
    """Numba would keep the old helper or constant in its cache after that file is edited."""
    checked = []
    for file in PACKAGE.rglob("*.py"):
        tree = ast.parse(file.read_bytes())
        imports = [node for node in ast.walk(tree) if isinstance(node, ast.ImportFrom)]
        if not any(node.module == "numba" for node in imports):
            continue
        ours = [node for node in imports if node.level or node.module.startswith("bagspace")]
        foreign = {alias.asname or alias.name for node in ours for alias in node.names}
        for function in tree.body:
            if isinstance(function, ast.FunctionDef) and function.decorator_list:
                nodes = (node for line in function.body for node in ast.walk(line))
                names = {node.id for node in nodes if isinstance(node, ast.Name)}
                assert not names & foreign, f"{function.name} in {file}"
                checked.append(function.name)
    assert {"_sweep", "_relax", "_assign"} <= set(checked)


def test_the_catalog_and_its_hashes_import_nothing_heavy():
    code = (
        "import sys; from bagspace.distances.catalog import *; list(map(values_hash, CATALOG));"
        "sys.exit('numpy' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
