"""Following a study's file back to the downloads."""

import json
from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from pathlib import Path

import msgspec

from bagspace.study.jobs import DatasetSource
from bagspace.study.provenance.records import FOLDER, Record, ancestry, read_records
from bagspace.study.provenance.summary import describe_source
from bagspace.utils.hashing import file_digest

_SHOWN = 3


def trace(file: Path, *, everything: bool = False) -> Iterator[str]:
    """Yield lines that list the jobs behind a file, rule by rule, and then their data."""
    if not file.exists():
        raise ValueError(f"There is no file {file}")
    file = file.resolve()
    folder = next((parent for parent in file.parents if (parent / FOLDER).is_dir()), None)
    if folder is None:
        raise ValueError(
            f"{file} is not in the results of a study that was run: no folder above it has the "
            f"records of the jobs ({FOLDER})"
        )
    records, name = read_records(folder), str(file.relative_to(folder))
    if name not in records:
        raise ValueError(f"No job of the study in {folder} wrote the file {name}")

    jobs = ancestry(records, [name])
    by_rule: dict[str, list[Record]] = defaultdict(list)

    @cache
    def stage(file: str) -> int:
        """How many jobs lead up to a file, by the longest way."""
        return 1 + max(map(stage, records[file].inputs), default=0) if file in records else 0

    for job in sorted(jobs, key=lambda job: -stage(next(iter(job.outputs)))):
        by_rule[job.rule].append(job)
    yield name
    for rule, own in by_rule.items():
        makers = "; ".join(sorted({_maker(job) for job in own}))
        yield f"<- {rule}: {len(own)} {'job' if len(own) == 1 else 'jobs'}, {makers}"
        shown = own if everything else own[:_SHOWN]
        yield from (f"     {_product(job, folder, name)}" for job in shown)
        if len(own) > len(shown):
            yield f"     and {len(own) - len(shown)} more (--all lists them)"
    built = (job.params["source"] for job in jobs if "source" in job.params)
    sources = [
        msgspec.convert(source, DatasetSource) for source in built if isinstance(source, dict)
    ]
    for source in {source.name: source for source in sources}.values():
        files = describe_source(source)["files"]
        yield f"<- data of {source.name}{'' if files else ': generated from a fixed seed'}"
        yield from (f"     {entry['source']}  {entry['checksum']}" for entry in files)
    yield from (f"! {path} {state}" for path, state in altered(folder, jobs).items())


def altered(folder: Path, jobs: list[Record]) -> dict[str, str]:
    """The files that are no longer what these jobs wrote or read."""
    stamps: dict[str, str | None] = {}
    found: dict[str, str] = {}
    written = [(job.rule, "wrote", job.outputs) for job in jobs]
    for rule, verb, files in [*written, *((job.rule, "read", job.inputs) for job in jobs)]:
        for name, expected in files.items():
            if name not in stamps:
                stamps[name] = file_digest(file) if (file := folder / name).is_file() else None
            if stamps[name] != expected:
                state = "has changed" if stamps[name] else "has gone"
                found.setdefault(name, f"{state} since {rule} {verb} it")
    return found


def _maker(job: Record) -> str:
    made_by = job.made_by
    code = f"commit {made_by['commit'][:10]}" if made_by["commit"] else "no checkout"
    dirty = " with uncommitted changes" if made_by["dirty"] else ""
    return f"bagspace {made_by['bagspace']} ({code}{dirty}) on {made_by['hardware']['cpu']}"


def _product(job: Record, folder: Path, asked: str) -> str:
    name = asked if asked in job.outputs else next(iter(job.outputs))
    stored = ""
    if {"matrix", "request"} & set(job.params) and (folder / name).is_file():
        files = json.loads((folder / name).read_bytes())["files"]
        more = f" and {len(files) - 1} more" if len(files) > 1 else ""
        stored = f"  in the cache as {files[0]}{more}" if files else ""
    return f"{name}  {job.finished}{stored}"
