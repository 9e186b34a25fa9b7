"""A folder of the manifest: which files it holds, and their one checksum."""

import hashlib
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from bagspace.utils.hashing import file_digest


def member_names(table: Path, members: Mapping[str, Any]) -> list[str]:
    """The files that a table's `column` names, under their own `suffix`, in the rows `where`."""
    from bagspace.io.delimited import read_cells

    cells = read_cells(table)
    ((by, wanted),) = members["where"].items()
    names, values = (cells.text(cells.header.index(name)) for name in (members["column"], by))
    pairs = zip(names, values, strict=True)
    return [Path(name).stem + members["suffix"] for name, value in pairs if value in wanted]


def folder_digest(folder: Path, names: Iterable[str]) -> str:
    """The SHA-256 of what `sha256sum` prints for these files in sorted order."""
    listing = "".join(f"{file_digest(folder / name)}  {name}\n" for name in sorted(names))
    return hashlib.sha256(listing.encode()).hexdigest()
