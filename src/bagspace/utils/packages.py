"""The versions of installed packages, so that an upgrade redoes what rests on it.

A package is known by the name that imports it, such as `sklearn`.
"""

import sys
from collections import defaultdict
from functools import cache
from importlib import metadata
from pathlib import Path

# Sets the name of a package apart from the path of a file.
PACKAGE = "package:"
# Our own code is hashed, and no value passes through Snakemake.
_IGNORED = ("bagspace", "snakemake")


def imported_packages() -> dict[str, str]:
    """The version of each installed package that this process has imported."""
    names = {name for folder in _folders() for name in _installed_in(folder) if name in sys.modules}
    return {
        PACKAGE + name: version_of(name) for name in sorted(names) if not name.startswith(_IGNORED)
    }


def version_of(name: str) -> str:
    """The versions of all that is installed under this name, or an empty text if nothing is."""
    found = {version for folder in _folders() for version in _installed_in(folder).get(name, ())}
    return ", ".join(sorted(found))


def _folders() -> list[str]:
    """The code in any other folder counts as a user's, and is hashed."""
    return [path for path in map(str, sys.path) if _holds_packages(path)]


@cache
def _holds_packages(folder: str) -> bool:
    return Path(folder).resolve().name in ("site-packages", "dist-packages")


@cache
def _installed_in(folder: str) -> dict[str, list[str]]:
    """Read once, since a process keeps running the versions that it has imported."""
    versions = defaultdict(list)
    for distribution in metadata.distributions(path=[folder]):
        files = distribution.read_text("RECORD") or distribution.read_text("top_level.txt") or ""
        version = distribution.version
        for name in {line.partition("/")[0].partition(".")[0] for line in files.splitlines()}:
            versions[name].append(str(version))
    return dict(versions)
