"""Finding the jobs whose results are out of date, and having Snakemake run them again.

Snakemake's own answer rests on file times and on `.snakemake/`, which knows results by their
paths. That answer is wrong once results are renamed or copied, or that folder is deleted. So each
job is compared with its record, and a marker file among its inputs passes the verdict on.
"""

import os
import uuid
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

from bagspace.study.provenance.records import (
    MARKERS,
    TIMESTAMP,
    WORK,
    Record,
    files_within,
    read_record,
    read_records,
    recipe_of,
    record_path,
)
from bagspace.utils.files import write_typed
from bagspace.utils.hashing import digest, file_digest
from bagspace.utils.loaded import is_unedited, present_state

# A larger file of the right size is taken to be what its job wrote, so that a run starts quickly.
_READ_AT_MOST = 64 * 2**20


class Audit:
    """Checks the results in one folder."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._checksums: dict[str, str | None] = {}

    def is_stale(
        self, params: Mapping[str, Any], inputs: Sequence[str], outputs: Sequence[str]
    ) -> bool:
        """Whether a job's results were made from other parameters, inputs or user's code."""
        record = read_record(record_path(self._folder, outputs[0]))
        if record is None:
            return any(Path(output).exists() for output in outputs)
        if record.recipe != recipe_of(params) or not is_unedited(record.user_code):
            return True
        if any(self._is_damaged(name, record) for name in record.outputs):
            return True
        names = files_within(self._folder, inputs)
        return record.inputs != {name: self._checksum(name) for name in names}

    def accept(
        self, params: Mapping[str, Any], inputs: Sequence[str], outputs: Sequence[str]
    ) -> None:
        """Mark a finished job as up to date. Its record still says what made it, and when."""
        record = read_record(path := record_path(self._folder, outputs[0]))
        if record is None or not all(Path(file).exists() for file in (*inputs, *outputs)):
            return
        read = {name: self._checksum(name) or "" for name in files_within(self._folder, inputs)}
        code = {name: now for name in record.user_code if (now := present_state(name))}
        write_typed(path, replace(record, recipe=recipe_of(params), inputs=read, user_code=code))

    def _is_damaged(self, name: str, record: Record) -> bool:
        """Whether a file in `work/` differs from what its job wrote.

        Any other file that differs was edited by the user. It stays, and `verify` reports it.
        """
        if Path(name).parts[0] != WORK or not (file := self._folder / name).is_file():
            return False
        size = file.stat().st_size
        return size != record.sizes.get(name, size) or self._checksum(name) != record.outputs[name]

    def _checksum(self, name: str) -> str | None:
        if name not in self._checksums:
            file = self._folder / name
            if file.is_file() and file.stat().st_size <= _READ_AT_MOST:
                self._checksums[name] = file_digest(file)
            else:
                maker = self._makers.get(name)
                self._checksums[name] = maker.outputs[name] if maker else None
        return self._checksums[name]

    @cached_property
    def _makers(self) -> dict[str, Record]:
        return read_records(self._folder)


def write_marker(outputs: Sequence[str], *, is_stale: bool) -> str:
    """Return the path of a job's marker file, which is newer than its outputs only if it is stale.

    Snakemake reruns a job when an input is newer than an output and has new content.
    """
    # Snakemake lists a folder once, and would miss a marker that was written there afterwards.
    marker = Path(MARKERS, digest(str(outputs[0])), "marker")
    marker.parent.mkdir(parents=True, exist_ok=True)
    if not is_stale:
        marker.touch()
        os.utime(marker, (0, 0))
        return str(marker)
    marker.write_text(uuid.uuid4().hex)
    earlier = marker.stat().st_mtime - 1
    for output in map(Path, outputs):
        # A copy from another machine may be dated in the future, or at zero, which Snakemake skips.
        dated = output / TIMESTAMP if (output / TIMESTAMP).exists() else output
        if dated.exists() and not 0 < dated.stat().st_mtime <= earlier:
            os.utime(dated, (earlier, earlier))
    return str(marker)
