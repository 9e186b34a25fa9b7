"""A record of each job: its rule, the files that it read and wrote, and what it ran on."""

import json
import os
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from bagspace._environment import made_by
from bagspace._files import write_json
from bagspace._hashing import digest, file_digest

FOLDER = "work/records"
FORMAT_VERSION = 1

Record = dict[str, Any]


def write_record(snakemake: Any) -> None:
    """Record a finished job. Paths are relative to the study's folder, which may then move."""
    folder = Path(snakemake.config["results"])

    def stamps(paths: Any) -> dict[str, str]:
        files = (file for path in map(Path, paths) for file in (path, *sorted(path.rglob("[!.]*"))))
        return {os.path.relpath(f, folder): file_digest(f) for f in files if f.is_file()}

    record = {
        "version": FORMAT_VERSION,
        "rule": snakemake.rule,
        "finished": datetime.now(UTC).isoformat(timespec="seconds"),
        "inputs": stamps(snakemake.input),
        "outputs": stamps(snakemake.output),
        "params": dict(snakemake.params.items()),
        "made_by": made_by(),
    }
    name = digest(os.path.relpath(snakemake.output[0], folder))
    write_json(folder / FOLDER / f"{name}.json", record)


def read_records(folder: Path) -> dict[str, Record]:
    """The record of the job that last made each file of a study."""
    records = [
        json.loads(path.read_text(encoding="utf-8"))
        for path in (folder / FOLDER).glob("[!.]*.json")
    ]
    if any(record["version"] > FORMAT_VERSION for record in records):
        raise ValueError(f"{folder} was written by a newer bagspace")
    records.sort(key=lambda record: record["finished"])
    return {output: record for record in records for output in record["outputs"]}


def ancestry(records: dict[str, Record], files: list[str]) -> list[Record]:
    """The jobs that these files descend from, each once, nearest first."""
    found: dict[int, Record] = {}
    pending = list(files)
    for file in pending:
        if (record := records.get(file)) is not None and id(record) not in found:
            found[id(record)] = record
            pending += record["inputs"]
    return list(found.values())
