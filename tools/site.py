"""A Sphinx extension that adds to the Markdown pages what only the site has.

That is the menu, which follows docs/README.md, and the description of every public name, which
comes from its docstring. The pages themselves then need none of Sphinx's syntax.
"""

import inspect
import re
import shutil
from collections.abc import Iterator
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from sphinx.application import Sphinx

_CONTENTS, _NAMES = "docs/README", "docs/reference/api"
_LINK = re.compile(r"^- \[(.+?)\]\((.+?)\.md\)", re.MULTILINE)
_FIRST_CELL = re.compile(r"^\| (.*?) \|", re.MULTILINE)
_NAME = re.compile(r"`([\w.]+)`")


def setup(app: Sphinx) -> dict[str, Any]:
    app.connect("builder-inited", _write_descriptions)
    app.connect("source-read", _extend)
    app.connect("build-finished", _write_index)
    return {"parallel_read_safe": True}


def _extend(app: Sphinx, page: str, source: list[str]) -> None:
    if page == app.config.root_doc:
        source[0] += _menu(Path(app.srcdir, f"{_CONTENTS}.md").read_text(encoding="utf-8"))
    elif page == _CONTENTS:
        source[0] = f"---\norphan: true\n---\n{source[0]}"
    elif page == _NAMES:
        source[0] = _with_links(source[0])
    elif page.startswith("data/"):
        source[0] = f"---\norphan: true\nnosearch: true\n---\n# {page}\n\n{source[0]}"


def _menu(contents: str) -> str:
    """Each heading of the contents is a part of the menu, and each item of its list a page."""
    parts = []
    for section in contents.split("\n## ")[1:]:
        pages = "".join(f"{title} <docs/{path}>\n" for title, path in _LINK.findall(section))
        caption = section.partition("\n")[0]
        parts.append(f"\n```{{toctree}}\n:hidden:\n:caption: {caption}\n\n{pages}```\n")
    return "".join(parts)


def _sections(names: str) -> Iterator[tuple[str, str]]:
    """Each section of the list of names, with the package that its heading names, if any."""
    for section in re.split(r"^(?=## )", names, flags=re.MULTILINE):
        heading = re.match(r"## `([\w.]+)`\n", section)
        yield heading[1] if heading else "", section


def _described(package: str, section: str) -> dict[str, str]:
    """The import path of each class and function in the first column of a section's table."""
    names = [name for cell in _FIRST_CELL.findall(section) for name in _NAME.findall(cell)]
    paths = {name: f"{package}.{name}" if package else name for name in names}
    return {
        name: path
        for name, path in paths.items()
        if path.startswith("bagspace.") and callable(resolve_name(path))
    }


def _with_links(names: str) -> str:
    sections = []
    for package, section in _sections(names):
        for name, path in _described(package, section).items():
            section = section.replace(f"`{name}`", f"[`{name}`](python/{path}.rst)", 1)
        sections.append(section)
    return "".join(sections)


def _write_descriptions(app: Sphinx) -> None:
    """Write a page for each public name. It shows the members that the list of names mentions."""
    names = Path(app.srcdir, f"{_NAMES}.md").read_text(encoding="utf-8")
    mentioned = set(re.findall(r"`(?:\w+\.)?(\w+)[`(]", names))
    folder = Path(app.srcdir, _NAMES).with_name("python")
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    for path in {path for part in _sections(names) for path in _described(*part).values()}:
        directive = f".. autofunction:: {path}\n"
        if inspect.isclass(described := resolve_name(path)):
            directive = f".. autoclass:: {path}\n"
            if members := sorted(mentioned.intersection(dir(described))):
                directive += f"   :members: {', '.join(members)}\n   :inherited-members:\n"
        page = f":orphan:\n\n{path}\n{'=' * len(path)}\n\n{directive}"
        (folder / f"{path}.rst").write_text(page, encoding="utf-8")


def _write_index(app: Sphinx, error: Exception | None) -> None:
    if error is None:
        shutil.copyfile(app.outdir / f"{app.config.root_doc}.html", app.outdir / "index.html")
