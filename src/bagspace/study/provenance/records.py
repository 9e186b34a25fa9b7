"""A record of each job: its rule, the files that it read and wrote, and what it ran."""

import os
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import msgspec

from bagspace.utils.environment import made_by
from bagspace.utils.files import PathLike, read_typed, write_typed
from bagspace.utils.hashing import digest, file_digest
from bagspace.utils.loaded import loaded_user_code

WORK = "work"
FOLDER = f"{WORK}/records"
FORMAT_VERSION = 1
# The folder of the inputs by which `stale.write_marker` has a job run again.
MARKERS = ".snakemake/outdated"
TIMESTAMP = ".snakemake_timestamp"  # Snakemake dates an output that is a folder by this file in it.


@dataclass(frozen=True)
class Record:
    """The record of one job.

    `inputs` and `outputs` have each file's checksum, by its path within the study's folder. The
    folder can therefore be moved.

    `recipe` hashes the `params`, among which are the hashes of the job's code. `user_code` has
    the hash of each user's file that it turned out to run, and the version of each package that it
    imported. `sizes` has the outputs' bytes.
    """

    version: int
    rule: str
    finished: str
    inputs: dict[str, str]
    outputs: dict[str, str]
    params: dict[str, Any]
    made_by: dict[str, Any]
    recipe: str | None = None
    user_code: dict[str, str] = field(default_factory=dict)
    sizes: dict[str, int] = field(default_factory=dict)


def recipe_of(params: Mapping[str, Any]) -> str:
    return digest(msgspec.to_builtins(dict(params.items()), str_keys=True))


def record_path(folder: Path, first_output: PathLike) -> Path:
    return folder / FOLDER / f"{digest(os.path.relpath(first_output, folder))}.json"


def files_within(folder: Path, paths: Iterable[PathLike]) -> Iterator[str]:
    """The files, or those in a folder, as a record names them."""
    for path in map(Path, paths):
        files = [f for f in sorted(path.rglob("[!.]*")) if f.is_file()] if path.is_dir() else [path]
        yield from (os.path.relpath(file, folder) for file in files)


def recorded_inputs(inputs: Any) -> list[str]:
    """A job's inputs, except its marker and a user's `data`, whose stamps are parameters."""
    data = set(inputs.get("data", ()))
    return [str(file) for file in inputs if file not in data and not str(file).startswith(MARKERS)]


def write_record(folder: Path, snakemake: Any, written: Iterable[Path] = ()) -> None:
    """Record a finished job, which may have `written` more than its rule's outputs."""
    inputs, outputs = (
        {name: file_digest(folder / name) for name in files_within(folder, paths)}
        for paths in (recorded_inputs(snakemake.input), [*snakemake.output, *written])
    )
    record = Record(
        version=FORMAT_VERSION,
        rule=snakemake.rule,
        finished=datetime.now(UTC).isoformat(timespec="seconds"),
        inputs=inputs,
        outputs=outputs,
        params=dict(snakemake.params.items()),
        made_by=made_by(),
        recipe=recipe_of(snakemake.params),
        user_code=loaded_user_code(),
        sizes={name: (folder / name).stat().st_size for name in outputs},
    )
    path = record_path(folder, snakemake.output[0])
    write_typed(path, msgspec.to_builtins(record, str_keys=True))


def read_record(path: Path) -> Record | None:
    """A record, or None if it is absent or damaged."""
    try:
        record = read_typed(path, Record)
    except (FileNotFoundError, msgspec.DecodeError):
        return None
    if record.version > FORMAT_VERSION:
        raise ValueError(f"{path} was written by a newer bagspace. Upgrade bagspace to read it")
    return record


def read_records(folder: Path) -> dict[str, Record]:
    """The record of the job that last made each file of a study."""
    records = filter(None, map(read_record, (folder / FOLDER).glob("[!.]*.json")))
    in_order = sorted(records, key=lambda record: record.finished)
    return {output: record for record in in_order for output in record.outputs}


def ancestry(records: Mapping[str, Record], files: list[str]) -> list[Record]:
    """The jobs that these files descend from, each once, nearest first."""
    found: dict[int, Record] = {}
    pending = list(files)
    for file in pending:
        if (record := records.get(file)) is not None and id(record) not in found:
            found[id(record)] = record
            pending += record.inputs
    return list(found.values())
