"""The hashes of all that a job runs, which decide with its data whether it is redone."""

import ast
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import Any

from bagspace.distances.catalog import UNSCALED_METRICS, values_hash
from bagspace.evaluation.specs import import_paths, nodes
from bagspace.experiments import PRECOMPUTED, Reported, declared_experiments
from bagspace.learners.catalog import DECLARATIONS
from bagspace.reporting import page
from bagspace.utils.code import code_hash, file_hash
from bagspace.utils.files import project_file
from bagspace.utils.hashing import digest, stamp

# This keeps a job's log and record, and no value passes through it.
_BOOKKEEPING = "bagspace.study.run.job"
# Each job has the hashes of the measures that it uses, so that editing one spares the others.
_MEASURES = ("bagspace.distances.catalog", "bagspace.distances.measures")


def script_modules(script: str) -> list[str]:
    """What one of the workflow's scripts imports of ours."""
    tree = ast.parse(project_file(f"scripts/{script}.py").read_bytes())
    names = [node.module or "" for node in ast.walk(tree) if isinstance(node, ast.ImportFrom)]
    return [name for name in names if name.startswith("bagspace.") and name != _BOOKKEEPING]


@cache
def script_code(script: str) -> str:
    """A hash of a script and of the library behind it. Learners and measures have their own."""
    library = code_hash(*script_modules(script), ignore=_MEASURES)
    return digest(file_hash(project_file(f"scripts/{script}.py")), library)


def spec_code(spec: Any, measures: Iterable[str]) -> str:
    """A hash of the code and files that a spec names, and of these built-in measures."""
    files = [node["params"]["matrix"] for node in nodes(spec) if node.get("class") == PRECOMPUTED]
    named = _named_code(*import_paths(spec))
    shared = values_hash(None), UNSCALED_METRICS
    return digest(named, [*map(stamp, files)], shared, [*map(values_hash, measures)])


def report_code(report: str) -> str:
    """A hash of how a target is shown: its views, their code, and the facts that they print."""
    views = declared_experiments()[report].all_views
    drawing = code_hash(*(view.module for view in views))
    folders = ["data/paper", *(view.folder for view in views if isinstance(view, Reported))]
    facts = [stamp(DECLARATIONS), *(stamp(project_file(folder)) for folder in folders)]
    return digest(script_code("make_report"), drawing, [*map(repr, views)], facts)


def style_stamp(style: Any) -> str | None:
    """A hash of a config's style sheet, if it names one."""
    return stamp(style) if isinstance(style, str) and Path(style).is_file() else None


def map_code() -> str:
    return digest(script_code("map_bags"), spec_code(None, ["meanmin"]))


def page_code() -> str:
    templates = sorted(Path(page.__file__).parent.glob("page.*"))
    return digest(script_code("write_page"), [*map(stamp, templates)])


def redraw_code() -> str:
    reports = {experiment.report for experiment in declared_experiments().values()}
    return digest(
        script_code("redraw_published"), page_code(), [*map(report_code, sorted(reports))]
    )


@cache
def _named_code(*paths: str) -> str:
    return code_hash(*paths, ignore=_MEASURES)
