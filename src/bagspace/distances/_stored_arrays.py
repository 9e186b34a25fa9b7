"""The store's files: a `.npy` array beside a JSON record of its checksum and of what made it."""

import json
import zlib
from collections.abc import Callable
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from bagspace.distances._work import Matrix
from bagspace.utils.environment import made_by
from bagspace.utils.files import atomic_path, cache_lock, write_json

FORMAT = 1
Record = dict[str, Any]
StoredArray = tuple[Matrix, Record]


def block_path(whole: Path, index: int, count: int) -> Path:
    """The file of one of the `count` blocks from which an array is put together."""
    return whole.with_name(f"{whole.stem}-block-{index}-of-{count}.npy")


def stored_blocks(whole: Path) -> list[tuple[int, int]]:
    """The `index` and `count` of each block of an array that is on disk."""
    files = sorted(whole.parent.glob(f"{whole.stem}-block-*-of-*.npy"))
    return [(int(index), int(count)) for *_, index, _, count in (f.stem.split("-") for f in files)]


def save_array(path: Path, array: Matrix, description: Record) -> None:
    """Write the array and then its record, each atomically."""
    with atomic_path(path) as scratch:
        np.save(scratch, array, allow_pickle=False)
        checksum = _checksum(scratch)
    record = {"format": FORMAT, "helpers": {}, "homes": [], **description}
    record |= {"shape": array.shape, "crc32": checksum, "made_by": made_by()}
    write_json(path.with_suffix(".json"), record)


def load_array(path: Path) -> StoredArray | None:
    """Map the array into memory and read its record; None if either is unreadable or damaged."""
    try:
        stats = path.stat(), path.with_suffix(".json").stat()
        return _verified(path, *((s.st_ino, s.st_size, s.st_mtime_ns) for s in stats))
    except (FileNotFoundError, PermissionError):
        return None


def load_or_make(
    path: Path,
    make: Callable[[], StoredArray],
    load: Callable[[Path], StoredArray | None] = load_array,
) -> StoredArray:
    """Return a stored array with its record. If it is absent, make it and remove its blocks.

    One process makes the array under a lock, while the others wait for it.
    """
    if found := load(path):
        return found
    path.parent.mkdir(parents=True, exist_ok=True)
    with cache_lock(path.with_suffix(".lock")):
        # Another process may have made it while this one waited.
        if not (found := load(path)):
            save_array(path, *(found := make()))
            for block in (block_path(path, *place) for place in stored_blocks(path)):
                block.unlink(missing_ok=True)
                block.with_suffix(".json").unlink(missing_ok=True)
    return found


@lru_cache(maxsize=32)
def _verified(path: Path, *_stamps: tuple[int, int, int]) -> StoredArray | None:
    """The stamps make the cache miss, and so the checksum be read again, when a file changes."""
    try:
        record = json.loads(path.with_suffix(".json").read_bytes())
        version = int(record["format"])
    except (ValueError, KeyError, TypeError):
        return None
    if version > FORMAT:
        raise ValueError(
            f"{path} is in format {version}, and this bagspace reads up to {FORMAT}. "
            "Upgrade bagspace, or use another cache folder."
        )
    if record.get("crc32") != _checksum(path) or not {"helpers", "homes"} <= set(record):
        return None
    return np.asarray(np.load(path, mmap_mode="r", allow_pickle=False)), record


def _checksum(path: Path) -> str:
    value = 0
    with path.open("rb") as file:
        while chunk := file.read(2**18):
            value = zlib.crc32(chunk, value)
    return f"{value:08x}"
