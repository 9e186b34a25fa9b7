"""Whether the study in a results folder is of the data that is about to be studied there."""

from collections.abc import Collection, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from bagspace.study.provenance.records import read_records
from bagspace.study.provenance.summary import read_provenance
from bagspace.utils.hashing import stamp


def other_data(folder: Path, datasets: Collection[Mapping[str, Any]]) -> list[str]:
    """The files or benchmarks that were studied in `folder`, unless one is among `datasets`.

    These are a config's entries. A file that was edited, moved or copied is the same dataset.
    """
    earlier = _studied(folder)
    files = {Path(file): mark for file, mark in earlier.items() if mark is not None}
    paths = [Path(entry["path"]) for entry in datasets if "path" in entry]
    benchmarks = {(entry["name"], None) for entry in datasets if "path" not in entry}
    is_same = (
        not benchmarks.isdisjoint(earlier.items())
        or not {path.resolve() for path in paths}.isdisjoint(file.resolve() for file in files)
        or any(_is_moved(path, files) for path in paths)
    )
    return [] if is_same else list(earlier)


def _studied(folder: Path) -> dict[str, str | None]:
    """Each user's file with its stamp, and each benchmark's name with None."""
    found: dict[str, str | None] = {}
    with suppress(ValueError, KeyError, OSError):
        for name, source in read_provenance(folder)["datasets"].items():
            first = source["files"][0] if source["kind"] == "own" else {}
            found[first.get("source", name)] = first.get("checksum")
    if not found:  # The study is not finished.
        for record in read_records(folder).values():
            if "build_bags" in record.rule and "source" in record.params:
                source = record.params["source"]
                path = source["path"]
                found[path or source["name"]] = path and source["stamps"].get(path, "")
    return found


def _is_moved(path: Path, files: Mapping[Path, str]) -> bool:
    """Whether it has the content of an earlier file."""
    return bool(files) and path.exists() and stamp(path) in files.values()
