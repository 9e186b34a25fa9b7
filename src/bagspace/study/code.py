"""The hashes of the code that a job runs. With its data, they decide whether it is redone.

A rule names the packages of ours that its script runs. A user's code is known by the module that
the config names, and by whatever else the job turns out to load (`bagspace.utils.loaded`).
"""

from functools import cache
from pathlib import Path
from typing import Any

from bagspace.evaluation.specs import imported_modules, is_built_in, nodes
from bagspace.experiments import PRECOMPUTED
from bagspace.utils.code import LIBRARY, code_hash, file_hash, outside_hash
from bagspace.utils.files import project_file
from bagspace.utils.hashing import digest, stamp

# Reports also print these: the methods' titles and colours, and the figures of other papers.
_READ_BY_REPORTS = ("config/methods.yaml", "data/paper", "data/hipt")


@cache
def script_code(script: str, *packages: str) -> str:
    """A hash of one of the workflow's scripts, and of the packages of ours that it runs."""
    if (own := file_hash(project_file(f"scripts/{script}.py"))) is None:
        raise ValueError(f"The workflow has no script {script}.py")
    facts = _READ_BY_REPORTS if "reporting" in packages else ()
    stamps = [stamp(project_file(name)) for name in facts]
    return digest(own, [*map(_package_code, sorted(set(packages)))], stamps)


@cache
def _package_code(package: str) -> str:
    """Most rules run the same packages, whose files are then read only once."""
    return code_hash(package)


def spec_code(spec: Any) -> str:
    """A hash of what a spec names outside bagspace: users' modules and precomputed matrices."""
    files = [node["params"]["matrix"] for node in nodes(spec) if node.get("class") == PRECOMPUTED]
    named = () if is_built_in(spec) else _user_code(*imported_modules(spec))
    return digest(named, [*map(stamp, files)])


@cache
def _user_code(*modules: str) -> str:
    """A user's code may call any part of the library, whichever parts the rule names."""
    outside = [outside_hash(name) for name in modules if name.partition(".")[0] != "bagspace"]
    return digest(outside, code_hash(*LIBRARY))


def style_stamp(style: Any) -> str | None:
    """A hash of a config's style sheet, if it names one."""
    return stamp(style) if isinstance(style, str) and Path(style).is_file() else None
