"""The rules of docs/explanation/architecture.md."""

import ast
import re
from pathlib import Path

ROOT = Path(__file__).parents[1]
PACKAGE = ROOT / "src/bagspace"


def packages_in_order():
    table = (
        (ROOT / "docs/explanation/architecture.md")
        .read_text(encoding="utf-8")
        .split("## Packages")[1]
    )
    rows = re.findall(r"^\| (`.*?`) \|", table.split("\n## ")[0], re.MULTILINE)
    return [name for row in rows for name in re.findall(r"`(\w+)`", row)]


def imports_between_packages():
    """The importing file, its package, and the dotted parts of what it takes from another."""
    for file in PACKAGE.glob("*/**/*.py"):
        own = file.relative_to(PACKAGE).parts[0]
        for node in ast.walk(ast.parse(file.read_bytes())):
            if isinstance(node, ast.ImportFrom) and (node.module or "").startswith("bagspace."):
                for alias in node.names:
                    parts = [*node.module.split(".")[1:], alias.name]
                    if parts[0] != own and (PACKAGE / parts[0]).is_dir():
                        yield file.name, own, parts


def test_a_package_imports_only_those_above_it():
    order = packages_in_order()
    assert set(order) == {file.parent.name for file in PACKAGE.glob("*/__init__.py")}
    found = list(imports_between_packages())
    assert found
    assert [x for x in found if order.index(x[2][0]) > order.index(x[1])] == []


def test_no_package_reaches_into_anothers_private_parts():
    found = imports_between_packages()
    assert [x for x in found if any(part.startswith("_") for part in x[2])] == []
