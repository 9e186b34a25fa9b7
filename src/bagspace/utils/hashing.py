"""Short, stable hashes of settings and files."""

import hashlib
import json
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from bagspace.utils.files import PathLike

# A user's data above this size is recognised by its files' sizes and times instead of being read.
_READ_AT_MOST = 64 * 2**20


def digest(*parts: Any) -> str:
    """Hash JSON-like values."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True, default=str).encode()).hexdigest()[:16]


def seed_from(*parts: Any) -> int:
    """A seed that depends on these values alone, never on the order of jobs."""
    return int(digest(*parts), 16) % 2**31


def file_digest(path: PathLike) -> str:
    """Hash a file's content."""
    with Path(path).open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def stamp(path: PathLike) -> str:
    """A value that changes when a file, or any file in a folder, is edited."""
    root = Path(path)
    files = sorted(_files_in(root)) if root.is_dir() else [root]
    stats = [file.stat() for file in files]
    names = [str(file.relative_to(root)) for file in files]
    if sum(stat.st_size for stat in stats) <= _READ_AT_MOST:
        if not root.is_dir():
            return f"sha256:{file_digest(root)}"
        return f"folder:{digest(names, [file_digest(file) for file in files])}"
    return f"size-and-time:{digest(names, [(s.st_size, s.st_mtime_ns) for s in stats])}"


def _files_in(root: Path) -> Iterator[Path]:
    """The files in a folder and its subfolders, also in those that are links, as a reader sees."""
    for folder, subfolders, names in os.walk(root, followlinks=True):
        here = Path(folder)
        above = [path.resolve() for path in (here, *here.parents) if path.is_relative_to(root)]
        # A link that leads back up would never end.
        subfolders[:] = [
            name
            for name in subfolders
            if not any(path.is_relative_to((here / name).resolve()) for path in above)
        ]
        yield from (here / name for name in names if (here / name).is_file())
