"""The size of a user's data, as far as its files tell it before they are read.

The planner imports this module, so it must import nothing heavy.
"""

import json
import math
import zipfile
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from bagspace.study.jobs import STORED
from bagspace.utils.hashing import digest

# Dense bags of more values stay in their files. This is `bags.rows.SMALL`, whose module loads NumPy.
MAPPED_ABOVE = 2**24
ARRAY_SUFFIXES = (".npy", ".npz", ".h5", ".hdf5", ".pt", ".pth")
# A batch of the pass over large bags has at most so many bytes of them: some seconds of work.
_BATCH_BYTES = 2**30


def data_files(entry: Mapping[str, Any]) -> list[Path]:
    """The files that may hold a dataset's instances: its own, or those of two levels of a folder."""
    paths = [Path(entry[key]) for key in ("path", "test") if key in entry]
    found = (file for path in paths for file in (path, *path.glob("*"), *path.glob("*/*")))
    return sorted(file for file in found if file.is_file())


def array_files(entry: Mapping[str, Any]) -> list[Path]:
    """The files of a folder of arrays, if they are so large that they may be read in place."""
    files = [file for file in data_files(entry) if file.suffix.lower() in ARRAY_SUFFIXES]
    is_large = files and Path(entry["path"]).is_dir() and total_bytes(files) > MAPPED_ABOVE
    return files if is_large else []


def total_bytes(files: list[Path]) -> int:
    return sum(file.stat().st_size for file in files)


def state_in_place(entry: Mapping[str, Any]) -> str | None:
    """A value that changes when a file that is read in place is edited, replaced or moved.

    It has the time of each file's last change, which no program can set back.
    """
    files = array_files(entry)
    return digest([(file.absolute(), file.stat().st_ctime_ns) for file in files]) if files else None


def batch_count(entry: Mapping[str, Any]) -> int:
    """How many jobs share the pass over the bags: `row_blocks`, or an even number by their size."""
    if "row_blocks" in entry:
        return int(entry["row_blocks"])
    size = total_bytes(data_files(entry))
    if entry.get("format") == STORED:
        size += _linked_bytes(Path(entry["path"]))
    return 2 * math.ceil(size / (2 * _BATCH_BYTES)) if size > _BATCH_BYTES / 16 else 1


def _linked_bytes(stored: Path) -> int:
    """The size of the files that a stored dataset links to."""
    with suppress(KeyError, OSError, zipfile.BadZipFile), zipfile.ZipFile(stored) as archive:
        links = json.loads(archive.read("links.npy").partition(b"\n")[2])
        return sum(size for _, _, (size, *_) in links)
    return 0
