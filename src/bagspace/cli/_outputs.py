"""Checking where a command will write, before its work starts."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path

from bagspace._files import PathLike

Inputs = Iterable[PathLike | None]


def check_file(path: Path, inputs: Inputs, suffixes: Sequence[str] = ()) -> None:
    """Refuse a path that cannot be written, or that is an input."""
    if suffixes and path.suffix.lower() not in suffixes:
        raise ValueError(f"The name {path} must end in {' or '.join(suffixes)}")
    if path.is_dir():
        raise ValueError(f"{path} is a folder. Give the name of a file")
    # Writing renames a finished file into place, which would replace /dev/null or a pipe.
    if path.exists() and not path.is_file():
        raise ValueError(f"{path} is not an ordinary file")
    check_apart(path, inputs)
    check_folder(path.parent)


def check_apart(path: Path, inputs: Inputs) -> None:
    """Refuse to write over an input, over a folder that holds one, or among a folder's bags."""
    for given in inputs:
        if given is None or not (source := Path(given).expanduser()).exists():
            continue
        places = (source.resolve(), *source.resolve().parents)
        if path.exists() and any(map(path.samefile, places)):
            raise ValueError(f"Writing {path} would replace the input {given}. Choose another name")
        if source.is_dir() and path.resolve().is_relative_to(places[0]):
            raise ValueError(f"{path} lies among the bags in {given}. Choose a place outside")


def check_folder(folder: Path) -> None:
    """Refuse a folder that can be neither written to nor made."""
    nearest = next(path for path in (folder, *folder.absolute().parents) if path.exists())
    if not nearest.is_dir():
        raise ValueError(f"{nearest} is a file, not a folder")
    if not os.access(nearest, os.W_OK | os.X_OK):
        raise ValueError(f"There is no permission to write in {nearest}")
