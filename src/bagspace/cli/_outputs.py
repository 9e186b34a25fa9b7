"""Checking where a command will write, before its work starts."""

import csv
import os
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path

from bagspace.utils.files import PathLike

Inputs = Iterable[PathLike | None]
# Tells whether a file is one that the command wrote earlier.
Recogniser = Callable[[Path], bool]

_ROWS_READ = 100
# Figures are saved at 200 dots an inch, which a PNG file states in dots a metre.
_OUR_RESOLUTION = b"pHYs" + 2 * (7874).to_bytes(4)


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
    """Refuse to write over an input, over a folder that holds one, or inside a folder of bags."""
    for given in inputs:
        if given is None or not (source := Path(given).expanduser()).exists():
            continue
        places = (source.resolve(), *source.resolve().parents)
        if path.exists() and any(map(path.samefile, places)):
            raise ValueError(f"Writing {path} would replace the input {given}. Choose another name")
        if source.is_dir() and path.resolve().is_relative_to(places[0]):
            raise ValueError(f"{path} is inside the folder of bags {given}. Choose a place outside")


def check_folder(folder: Path) -> None:
    """Refuse a folder that can be neither written to nor made."""
    nearest = next(path for path in (folder, *folder.absolute().parents) if path.exists())
    if not nearest.is_dir():
        raise ValueError(f"{nearest} is a file, not a folder")
    if not os.access(nearest, os.W_OK | os.X_OK):
        raise ValueError(f"You have no permission to write in {nearest}")


def is_replaceable(path: Path, is_ours: Recogniser) -> bool:
    """Whether there is nothing at `path`, or only an earlier output of the same command."""
    try:
        return not path.exists() or not path.stat().st_size or is_ours(path)
    except (ValueError, OSError, csv.Error):
        return False


def check_replaceable(path: Path, is_ours: Recogniser, command: str) -> None:
    """Refuse to write over a file that the command did not write."""
    if not is_replaceable(path, is_ours):
        raise ValueError(
            f"{path} exists, and `bagspace {command}` did not write it. Write somewhere else, or "
            "move that file"
        )


def table_rows(path: Path) -> Iterator[list[str]]:
    """Yield the rows of a CSV file one at a time, since a user's file may be large."""
    with path.open(encoding="utf-8", newline="") as file:
        yield from filter(None, csv.reader(file))


def table_with(header: str, numbers: str) -> Recogniser:
    """Recognise a table by two regular expressions: its header, and its columns of scores.

    A user's table may have the same header, but seldom has numbers as Python writes them: `7.0`,
    and not `7` or `7.00`.
    """

    def is_ours(path: Path) -> bool:
        names, *rows = [*islice(table_rows(path), _ROWS_READ)] or [[]]
        if not re.fullmatch(header, ",".join(names), re.DOTALL):
            return False
        cells = (pair for row in rows for pair in zip(names, row, strict=True))
        return all(is_float(cell) for name, cell in cells if re.fullmatch(numbers, name))

    return is_ours


def is_float(cell: str) -> bool:
    """Whether a cell is as `write_csv` writes a float. Text raises a ValueError."""
    return not cell or str(float(cell)) == cell or "e" in cell


def picture_with(widths: Sequence[int] = ()) -> Recogniser:
    """Recognise a picture that bagspace saved. A PNG file must have one of these widths, if any.

    Matplotlib names itself in each file, and dates a PDF or SVG file unless it is told not to.
    """

    def is_ours(path: Path) -> bool:
        content = path.read_bytes()
        if path.suffix.lower() == ".png":
            is_as_wide = not widths or int.from_bytes(content[16:20]) in widths
            return is_as_wide and b"Software\0Matplotlib" in content and _OUR_RESOLUTION in content
        return b"Matplotlib v" in content and not re.search(rb"/CreationDate|<dc:date>", content)

    return is_ours
