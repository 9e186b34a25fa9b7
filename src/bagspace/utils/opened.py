"""The files that users' code reads, such as weights, so that changing one redoes its results."""

import os
import sys
from contextlib import suppress
from functools import cache
from pathlib import Path
from types import FrameType
from typing import Any

from bagspace.utils.hashing import stamp
from bagspace.utils.modules import Owner, owner_of

# Sets a file that was read apart from one that was imported.
READ = "read:"
# These change by themselves, or are code, which is hashed without its comments.
_SYSTEM = ("/dev/", "/proc/", "/sys/")
_CODE = (".py", ".pyc", ".nbc", ".nbi")

_read: dict[str, str | None] = {}
_written: set[str] = set()


@cache
def watch_files() -> None:
    """From now on, note each file that Python opens for users' code. This cannot be undone."""
    sys.addaudithook(_note)


def opened_files() -> dict[str, str]:
    """The stamp of each such file as it was first read, unless this process wrote it."""
    kept = {path: mark for path, mark in _read.items() if path not in _written}
    return {READ + path: mark for path, mark in kept.items() if mark and Path(path).is_file()}


def stamp_of(path: str) -> str | None:
    """The stamp of a file, or None if it cannot be read."""
    with suppress(OSError, ValueError):
        return stamp(path) if Path(path).is_file() else None
    return None


def _note(event: str, arguments: tuple[Any, ...]) -> None:
    if event != "open" or not isinstance(arguments[0], str | os.PathLike):
        return
    path = os.path.abspath(os.fsdecode(arguments[0]))  # noqa: PTH100  (keeps links as they are)
    if arguments[2] & (os.O_WRONLY | os.O_RDWR):
        _written.add(path)
    elif path not in _read and _is_data(path) and _is_for_user(sys._getframe(1)):
        _read[path] = stamp_of(path)


def _is_data(path: str) -> bool:
    if path.startswith(_SYSTEM) or path.endswith(_CODE) or "\0" in path:
        return False
    return owner_of(str(Path(path).parent)) is Owner.USER


def _is_for_user(frame: FrameType | None) -> bool:
    """Whether, looking past the libraries, the caller is a user's module and not bagspace."""
    while frame is not None:
        file = frame.f_code.co_filename
        if file.startswith("<frozen importlib") or frame.f_globals.get("__name__") == "__main__":
            return False
        owner = Owner.PYTHON if file.startswith("<") else owner_of(str(Path(file).parent))
        if owner in (Owner.USER, Owner.BAGSPACE):
            return owner is Owner.USER
        frame = frame.f_back
    return False
