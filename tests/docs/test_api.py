"""The reference lists every public name, every option and every key of a config."""

import inspect
import re
from importlib import import_module
from pathlib import Path
from pkgutil import resolve_name

import pytest
import typer

from bagspace.cli._app import app
from bagspace.study.schema import config_schema
from tools import reference_blocks
from tools.public_names import public_names

DOCS = Path(__file__).parents[2] / "docs"
PACKAGES = ["bagspace"]
PACKAGES += [f"bagspace.{name}" for name in ("io", "datasets", "distances", "learners", "models")]


@pytest.mark.parametrize("package", PACKAGES)
def test_the_page_lists_exactly_what_a_package_exports(package):
    split = (path.rpartition(".") for path in public_names())
    listed = {name for module, _, name in split if module == package}
    assert listed - {"__version__"} == set(import_module(package).__all__)


def test_every_public_parameter_is_in_its_docstring():
    lacking = {}
    for path in public_names() - {
        "bagspace.read_bags",
        "bagspace.io.read_bags",
    }:  # As read_dataset.
        if callable(value := resolve_name(path)) and not is_error(value):
            entries = re.findall(r"^([\w*, ]+?)(?: : .*)?\n +\S", inspect.getdoc(value), re.M)
            described = set(re.findall(r"\w+", " ".join(entries)))
            parameters = {name for name in inspect.signature(value).parameters if name[0] != "_"}
            lacking |= {path: parameters - described} if parameters - described else {}
    assert lacking == {}


def is_error(value):
    return inspect.isclass(value) and issubclass(value, Exception)


def test_examples_import_only_public_names():
    text = "".join(page.read_text("utf-8") for page in (*DOCS.rglob("*.md"), DOCS / "../README.md"))
    imports = re.findall(r"^from (bagspace[\w.]*) import ([\w, ]+)", text, re.MULTILINE)
    used = {f"{module}.{name.strip()}" for module, some in imports for name in some.split(",")}
    assert used and not used - public_names()


@pytest.mark.parametrize(
    ("page", "block"),
    [
        ("commands", reference_blocks.commands_block),
        ("config", reference_blocks.config_block),
        ("config", reference_blocks.experiments_block),
    ],
)
def test_the_generated_reference_is_current(page, block):
    text = (DOCS / f"reference/{page}.md").read_text(encoding="utf-8")
    assert f"-->\n\n{block()}\n\n<!-- end -->" in text, "Run `make docs`."


def test_each_commands_options_are_described_once():
    page = reference_blocks.commands_block()
    own, shared = page.split("\n## Shared options\n")
    sections = {section.partition("\n")[0]: section for section in own.split("\n## ")}
    for name, command in typer.main.get_command(app).commands.items():
        for flag in (flag for part in command.params for flag in part.opts if flag[0] == "-"):
            assert re.search(rf"^\| `{flag}[ `]", sections[name] + shared, re.MULTILINE), flag
    assert page.count("| `--cores N` |") == page.count("| `--impute ") == 1


def keys_in(schema):
    for key, rule in schema.get("properties", {}).items():
        yield key, rule
        yield from keys_in(rule.get("items", rule))


def test_every_key_of_the_config_has_a_description_in_the_reference():
    keys = list(keys_in(config_schema()))
    assert {"per_fit", "flipped_percent"} < {key for key, _ in keys}
    assert [key for key, rule in keys if not rule.get("description")] == []
    page = " ".join((DOCS / "reference/config.md").read_text(encoding="utf-8").split())
    assert [key for key, rule in keys if rule["description"] not in page] == []
