"""Finding the files of given splits. A study's planner counts them, so this imports little."""

import os
import re
from pathlib import Path

from bagspace.utils.files import PathLike
from bagspace.utils.messages import option

_TABLE = re.compile(r".*\.(csv|tsv|txt|xlsx|parquet)", re.IGNORECASE)
_NUMBERED = re.compile(r".*\d\.[ct]sv", re.IGNORECASE)
_DIGITS = re.compile(r"(\d+)")


def is_hidden(name: str) -> bool:
    """Whether a file or folder is hidden, or was left behind by macOS, Windows or Excel."""
    return name.startswith((".", "~$", "__MACOSX", "Thumbs.db"))


def splits_path(splits: PathLike | None, within: PathLike = ".") -> Path | None:
    """The file, folder or pattern that the option `splits` names, or None if it names columns.

    A column such as `dataset` or `splits` may have the name of a folder that holds other things.
    A pattern such as `fold_*` means columns, unless it starts with a folder, as `./fold_*` does.
    """
    path = Path(within, Path(splits or "").expanduser())
    is_bare = str(splits) == path.name
    if not splits or not os.path.exists(path):  # noqa: PTH110  (False, too, for a name too long)
        return path if splits and not is_bare and _matches(path) else None
    if path.is_file() or not is_bare or _is_split(path) or _subfolders(path):
        return path
    for file in _numbered(path)[:1]:
        with file.open("rb") as stream:
            return path if b"train" in stream.readline(2**12).lower() else None
    return None


def splits_inputs(splits: PathLike | None) -> list[Path]:
    """The files and folders that the option `splits` names."""
    if (path := splits_path(splits)) is None:
        return []
    return [path] if path.exists() else _matches(path)


def split_files(path: Path) -> list[Path]:
    """List the tables of splits, and the folders that each hold one, as fold_0/train.csv does."""
    if not path.exists():
        return _matches(path)
    if path.is_file() or _is_split(path):
        return [path]
    if files := _numbered(path):
        return files
    if not (folders := _subfolders(path)):
        raise ValueError(
            f"{path} has no file of a split, such as splits_0.csv, train.csv or fold_0/train.csv"
        )
    if len(kinds := dict.fromkeys(_DIGITS.sub("*", folder.name) for folder in folders)) > 1:
        first, second, *_ = kinds
        raise ValueError(
            f"{path} has splits that may belong to several datasets, such as {first!r} and "
            f"{second!r}. Choose those of one dataset, as in " + option("splits", str(path / first))
        )
    return folders


def tables_in(folder: Path) -> list[Path]:
    return [file for file in _entries(folder) if _TABLE.fullmatch(file.name)]


def _is_split(folder: Path) -> bool:
    return any(file.stem.lower() in ("train", "training") for file in tables_in(folder))


def _subfolders(folder: Path) -> list[Path]:
    return [entry for entry in _entries(folder) if entry.is_dir() and _is_split(entry)]


def _numbered(folder: Path) -> list[Path]:
    """The tables whose names end in a number, sorted by it. CLAM's splits_0_bool.csv is not one."""
    files = (file for file in _entries(folder) if _NUMBERED.fullmatch(file.name))
    return sorted(files, key=lambda file: int(_DIGITS.findall(file.name)[-1]))


def _matches(pattern: Path) -> list[Path]:
    if "*" not in pattern.name or not pattern.parent.is_dir():
        return []
    return [entry for entry in _entries(pattern.parent) if entry.match(pattern.name)]


def _entries(folder: Path) -> list[Path]:
    """What a folder holds, with fold_2 before fold_10, and without hidden files."""
    shown = (entry for entry in folder.iterdir() if not is_hidden(entry.name))
    return sorted(shown, key=lambda entry: _DIGITS.sub(lambda n: n[0].zfill(20), entry.name))
