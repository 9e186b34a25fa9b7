"""A Sphinx extension that adds to the Markdown pages what only the site has.

It adds a menu, which follows docs/README.md, and a page for each public name, which comes from its
docstring. Wherever a public name stands in backticks, it links to that page. The Markdown
therefore needs none of Sphinx's syntax.
"""

import inspect
import re
import shutil
from functools import cache
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from docutils import nodes
from pygments.lexers.python import PythonLexer
from sphinx.addnodes import pending_xref
from sphinx.application import Sphinx

from tools.public_names import API_PAGE, public_names

_CONTENTS, _NAMES = "docs/README", "docs/reference/api"
_LINK = re.compile(r"^- \[(.+?)\]\((.+?)\.md\)", re.MULTILINE)
# Outside the list of names, these words usually mean a command and not the function.
_COMMANDS = ("compare", "embed", "evaluate")


def setup(app: Sphinx) -> dict[str, Any]:
    app.add_lexer("snakemake", PythonLexer)
    app.connect("builder-inited", _write_descriptions)
    app.connect("source-read", _extend)
    app.connect("autodoc-process-docstring", _mend_dashes)
    app.connect("doctree-read", _link_names)
    app.connect("build-finished", _write_index)
    return {"parallel_read_safe": True}


def _extend(app: Sphinx, page: str, source: list[str]) -> None:
    if page == app.config.root_doc:
        source[0] += _menu(Path(app.srcdir, f"{_CONTENTS}.md").read_text(encoding="utf-8"))
    elif page == _CONTENTS:
        source[0] = f"---\norphan: true\n---\n{source[0]}"
    elif page.startswith("data/"):
        source[0] = f"---\norphan: true\nno-search: true\n---\n# {_title(page)}\n\n{source[0]}"


def _menu(contents: str) -> str:
    """Each heading of the contents is a part of the menu, and each item of its list a page."""
    parts = []
    for section in contents.split("\n## ")[1:]:
        pages = "".join(f"{title} <docs/{path}>\n" for title, path in _LINK.findall(section))
        caption = section.partition("\n")[0]
        parts.append(f"\n```{{toctree}}\n:hidden:\n:caption: {caption}\n\n{pages}```\n")
    return "".join(parts)


def _title(page: str) -> str:
    """Return the title that the report gives a published table, followed by its study."""
    from bagspace.experiments import declared_experiments
    from bagspace.study.published.manifest import STUDIES

    path = Path(page)
    views = (view for experiment in declared_experiments().values() for view in experiment.views)
    titles = {table.name: table.title for view in views for table in view.tables}
    (study,) = (name for name, folder in STUDIES.items() if path.is_relative_to(folder))
    return f"{titles[path.name]} ({study} study)"


@cache
def _described() -> dict[str, str]:
    """The import path of each public class and function, by its bare name.

    If the top package exports a name too, the longer path is taken.
    """
    paths = (path for path in sorted(public_names(), key=len) if callable(resolve_name(path)))
    return {path.rpartition(".")[2]: path for path in paths}


def _write_descriptions(app: Sphinx) -> None:
    """Write a page for each public class and function."""
    folder = Path(app.srcdir, _NAMES).with_name("python")
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    mentioned = set(re.findall(r"`(?:\w+\.)?([a-z]\w*)[`(]", API_PAGE.read_text(encoding="utf-8")))
    for name, path in _described().items():
        kind = "class" if inspect.isclass(described := resolve_name(path)) else "function"
        title = f"{name} ({kind})"
        page = f":orphan:\n\n{title}\n{'=' * len(title)}\n\n.. auto{kind}:: {path}\n"
        if kind == "class" and (members := mentioned & _own_members(described)):
            page += f"   :members: {', '.join(sorted(members))}\n"
        (folder / f"{name}.rst").write_text(page, encoding="utf-8")


def _own_members(cls: type) -> set[str]:
    """The methods and properties that bagspace, and not scikit-learn, documents for a class."""
    ours = (base for base in cls.__mro__ if base.__module__.startswith("bagspace."))
    members = {
        name
        for base in ours
        for name, member in vars(base).items()
        if hasattr(member, "__get__") and inspect.getdoc(getattr(base, name))
    }
    # Every learner inherits these two methods, but not every learner can use them.
    if "instance_scores" in members and not hasattr(cls(), "instance_scores"):
        members.remove("instance_scores")
    return members if hasattr(cls, "use_covariates") else members - {"covariate_scores"}


def _mend_dashes(app: Sphinx, kind: str, name: str, value: Any, _: Any, lines: list[str]) -> None:
    """Napoleon puts two hyphens after a parameter's name, and expects smart quotes to join them."""
    lines[:] = [re.sub(r" --(?= |$)", " –", line) for line in lines]


def _link_names(app: Sphinx, page: nodes.document) -> None:
    for code in list(page.findall(nodes.literal)):
        text = code.astext().partition("(")[0]
        package, _, name = text.rpartition(".")
        if name not in _described() or package.partition(".")[0] not in ("", "bagspace"):
            continue
        if isinstance(code.parent, pending_xref):
            if code.parent.get("refdomain") == "py":  # A docstring's link, perhaps by a short path.
                code.parent["reftarget"] = _described()[name]
        elif not isinstance(code.parent, nodes.title | nodes.reference | nodes.inline) and (
            text not in _COMMANDS or app.env.docname == _NAMES
        ):
            target = {"refdomain": "py", "reftype": "obj", "reftarget": _described()[name]}
            code.replace_self(pending_xref("", code.deepcopy(), **target))


def _write_index(app: Sphinx, error: Exception | None) -> None:
    if error is None:
        shutil.copyfile(app.outdir / f"{app.config.root_doc}.html", app.outdir / "index.html")
