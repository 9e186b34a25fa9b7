import ast
import re
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
import yaml
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

import bagspace
from tools.check_platform import obstacle

ROOT = Path(__file__).parents[1]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
DISTRIBUTIONS = {
    "ruamel": "ruamel.yaml",
    "PIL": "pillow",
    "ot": "pot",
    "sklearn": "scikit-learn",
    "yaml": "pyyaml",
}


def test_the_lock_satisfies_pyproject_and_names_no_index():
    files = ("requirements.lock", "docs/requirements.lock", "extras.txt")
    lock = "".join((ROOT / name).read_text() for name in files)
    assert "://" not in lock
    pins = re.findall(r"^(\S+)==(\S+)", lock, re.MULTILINE)
    extras = [line for lines in PROJECT["optional-dependencies"].values() for line in lines]
    for wanted in map(Requirement, PROJECT["dependencies"] + extras):
        versions = [version for name, version in pins if name == canonicalize_name(wanted.name)]
        assert versions or wanted.name == "bagspace", wanted
        assert all(version in wanted.specifier for version in versions), wanted


def imported_packages(*, of_extras=False):
    for file in (ROOT / "src").rglob("*.py"):
        if of_extras != (file.parent.name in ("raw", "networks")):
            continue
        for node in ast.walk(ast.parse(file.read_bytes())):
            if isinstance(node, ast.Import):
                yield from (alias.name.partition(".")[0] for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and not node.level:
                yield node.module.partition(".")[0]


def test_every_imported_package_is_declared_with_a_lower_bound():
    """An extra is imported by `import_extra` or, in two folders, plainly after a call of that."""
    imported = set(imported_packages()) - sys.stdlib_module_names - {"bagspace"}
    needed = {canonicalize_name(DISTRIBUTIONS.get(name, name)) for name in imported}
    assert "llvmlite" in needed
    assert [line for line in PROJECT["dependencies"] if ">=" not in line] == []
    declared = {canonicalize_name(Requirement(line).name) for line in PROJECT["dependencies"]}
    assert needed - declared == set()
    extras = (
        set(imported_packages(of_extras=True)) - imported - {"bagspace", *sys.stdlib_module_names}
    )
    # The hub's client comes with transformers.
    assert extras <= {"huggingface_hub", "rdkit", "torch", "torchmil", "transformers"}


@pytest.mark.parametrize("name", ["numba", "llvmlite"])
def test_packages_whose_internals_are_used_end_at_the_locked_release(name):
    (wanted,) = (r for r in map(Requirement, PROJECT["dependencies"]) if r.name == name)
    lock = (ROOT / "requirements.lock").read_text()
    major, minor = re.search(rf"^{name}==(\d+)\.(\d+)", lock, re.MULTILINE).groups()
    assert f"{major}.{int(minor) + 1}" not in wanted.specifier


@pytest.mark.parametrize(
    ("machine", "advice"),
    [
        (("3.11.7", "Linux", "x86_64", "2.28", False), "^$"),
        (("3.13.0", "Darwin", "arm64", "", False), "^$"),
        (("3.14.0rc1", "Linux", "aarch64", "2.36", True), "^$"),
        (("3.14.1", "Linux", "x86_64", "2.36", False), "Install a C compiler"),
        (("3.9.18", "Linux", "x86_64", "2.36", True), "Python 3.11 to 3.14, not 3.9.18"),
        (("3.15.0", "Linux", "x86_64", "2.36", True), "Python 3.11 to 3.14, not 3.15.0"),
        (("3.12.1", "Darwin", "x86_64", "", True), "Intel Macs.*--prefer-binary"),
        (("3.12.1", "Linux", "x86_64", "2.17", True), "glibc 2.17.*--prefer-binary"),
        (("3.12.1", "Linux", "x86_64", "", True), "only for glibc"),
        (("3.12.1", "Linux", "ppc64le", "2.36", True), "only for x86-64 and ARM64"),
        (("3.12.1", "Windows", "AMD64", "", True), "WSL"),
    ],
)
def test_make_says_where_the_lock_has_no_wheels(machine, advice):
    assert re.search(advice, obstacle(*machine))


def test_make_stops_before_it_installs_anything(tmp_path):
    for name in ("Makefile", "pyproject.toml", "requirements.lock", "tools"):
        (tmp_path / name).symlink_to(ROOT / name)
    (tmp_path / "sitecustomize.py").write_text(
        "import platform\nplatform.system = lambda: 'Darwin'\nplatform.machine = lambda: 'x86_64'\n"
    )
    command = ["make", "install", f"PYTHON=PYTHONPATH=. {sys.executable}"]
    ran = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert ran.returncode
    assert "Intel Macs" in ran.stderr
    assert not (tmp_path / ".venv").exists()


def test_the_citation_is_of_this_version():
    assert yaml.safe_load((ROOT / "CITATION.cff").read_text())["version"] == bagspace.__version__
