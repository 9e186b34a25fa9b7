"""The reference lists every public name and every option."""

import re
from importlib import import_module
from pathlib import Path
from pkgutil import resolve_name

import pytest
import typer

from bagspace.cli._app import app

DOCS = Path(__file__).parents[2] / "docs"
PACKAGES = ["bagspace"]
PACKAGES += [f"bagspace.{name}" for name in ("io", "datasets", "distances", "learners", "models")]


def listed():
    """The names in the first column of each section's table."""
    sections = (DOCS / "reference/api.md").read_text(encoding="utf-8").split("\n## ")[1:]
    return {
        section.partition("\n")[0].strip("`"): {
            name
            for cell in re.findall(r"^\| (.*?) \|", section, re.MULTILINE)
            for name in re.findall(r"`([\w.]+)`", cell)
        }
        for section in sections
    }


@pytest.mark.parametrize("package", PACKAGES)
def test_the_page_lists_exactly_what_a_package_exports(package):
    assert listed()[package] - {"__version__"} == set(import_module(package).__all__)


def test_every_listed_name_exists():
    names = listed()
    assert all(callable(resolve_name(name)) for name in names["Results"])
    assert all(hasattr(import_module(p), name) for p in PACKAGES for name in names[p])


def test_examples_import_only_public_names():
    names = listed()
    public = names["Results"] | {f"{p}.{name}" for p in PACKAGES for name in names[p]}
    pages = {*DOCS.rglob("*.md"), DOCS / "../README.md"} - {DOCS / "how-to/extend-bagspace.md"}
    text = "".join(page.read_text("utf-8") for page in pages)
    imports = re.findall(r"^from (bagspace[\w.]*) import ([\w, ]+)", text, re.MULTILINE)
    used = {f"{module}.{name.strip()}" for module, some in imports for name in some.split(",")}
    assert used and not used - public


@pytest.mark.parametrize(
    "name", ["inspect", "compare", "fit", "predict", "evaluate", "explain", "distances"]
)
def test_every_option_is_in_the_manual(name):
    page = (DOCS / "reference/commands.md").read_text(encoding="utf-8")
    options = {o for part in typer.main.get_command(app).commands[name].params for o in part.opts}
    assert {option for option in options if option.startswith("--")} <= set(
        re.findall(r"--[\w-]+", page)
    )
