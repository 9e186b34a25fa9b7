"""Finding the files of splits. The planner counts them, so this imports little."""

import os
import re
from pathlib import Path

from bagspace.utils.files import PathLike

_NUMBER = re.compile(r"\d+(?=\.[ct]sv$)", re.IGNORECASE)


def splits_path(splits: PathLike | None, within: PathLike = ".") -> Path | None:
    """The file or folder that the option `splits` names, or None if it names a column.

    A column such as `dataset` or `splits` may have the name of a folder that holds other things.
    """
    path = Path(within, Path(splits or "").expanduser())
    if not splits or not os.path.exists(path):  # noqa: PTH110  (False, too, for a name too long)
        return None
    if path.is_file() or str(splits) != path.name:
        return path
    for file in _numbered(path)[:1]:
        with file.open("rb") as stream:
            return path if b"train" in stream.readline(2**12).lower() else None
    return None


def split_files(path: Path) -> list[Path]:
    """The one file, or those of a folder."""
    if not (files := _numbered(path) if path.is_dir() else [path]):
        raise ValueError(f"{path}: has no file of a split, such as splits_0.csv")
    return files


def _numbered(folder: Path) -> list[Path]:
    """The tables whose names end in a number, in its order: not CLAM's splits_0_bool.csv."""
    numbers = {
        file: int(number[0])
        for file in sorted(folder.iterdir())
        if not file.name.startswith(".") and (number := _NUMBER.search(file.name))
    }
    return sorted(numbers, key=numbers.__getitem__)
