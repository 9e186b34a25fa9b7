"""Which files in a results folder are the study's, and which data it is a study of.

A study replaces and removes only its own files. It replaces a study of other data only on request.
"""

import os
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import Any

import msgspec

from bagspace.io.errors import listed
from bagspace.study.config import Config, save_config
from bagspace.study.provenance.records import (
    TIMESTAMP,
    WORK,
    Record,
    files_within,
    read_records,
    record_path,
)
from bagspace.study.provenance.summary import read_provenance
from bagspace.utils.files import PathLike, project_file, read_typed, write_typed
from bagspace.utils.hashing import file_digest, stamp

LEDGER = ".bagspace-files.json"
# The log of `compare`, which marks a folder as its own, and `bagspace.compare`'s copy of the bags.
COMPARE_LOG, COMPARE_INPUT = ".snakemake/compare.log", "work/input/bags.npz"
_CLAIMED = ""  # In place of the checksum of what a run is about to write.
# A log is named after its rule's script, except for these rules.
_OTHER_LOGS = ("build_row_block", "split_for_experiment")


@dataclass(frozen=True)
class _Ledger:
    files: dict[str, str] = field(default_factory=dict)
    version: int = 1


class ResultsFolder:
    """The files that a study wrote, by their paths within its folder.

    The jobs' records name them. A ledger repeats those outside `work/`, because a killed job leaves
    no record, and a user may delete `work/` to free the disk.
    """

    def __init__(self, path: Path) -> None:
        self.path = path

    def require_ours(self, outputs: Iterable[PathLike]) -> None:
        """Refuse to make outputs that would take the place of files which the study did not write.

        An output that is a folder is deleted whole before its job runs.
        """
        for output in map(Path, outputs):
            if _is_work(own := self._name(output)) or not output.exists():
                continue
            if self._is_unfinished(own):
                continue
            for name in files_within(self.path, [output]):
                if name in self._ledger or name in self._records or self._is_unrecorded(name):
                    continue
                raise ValueError(
                    f"The results would replace {self.path / name}, which this study did not "
                    "write. Move that file, or choose another folder for the results"
                )

    def claim(self, outputs: Iterable[PathLike]) -> None:
        """Enter the outputs that a run is about to write in the ledger."""
        names = (name for name in map(self._name, outputs) if not _is_work(name))
        self._save(self._ledger | dict.fromkeys(names, _CLAIMED))

    def settle(self, planned: Collection[PathLike] | None = None) -> list[str]:
        """End a run: remove the results that no longer hold, and return their names.

        These are the results that were made from files which have changed since, and those that
        are not among the `planned` files and folders. Everything in `work/` stays.
        """
        vars(self).pop("_records", None)  # The run has written new ones.
        written = self._written()
        results = [name for name in written if not _is_work(name)]
        dropped = set()
        if planned is not None:
            names = [*map(self._name, planned)]
            # A report may have written more files than the plan could know.
            beside = (self._records[name].outputs for name in names if name in self._records)
            kept = {*map(Path, {*names, *chain.from_iterable(beside)})}
            dropped = {n for n in results if kept.isdisjoint((Path(n), *Path(n).parents))}
        outdated = self._made_from(dropped)
        return self._remove([name for name in results if name in outdated], written)

    def renew_config(self, config: Config) -> None:
        """Make the saved config describe the latest run, even if it was not among its targets."""
        if "config.yaml" in self._ledger and (saved := self.path / "config.yaml").exists():
            before = saved.read_bytes()
            save_config(config, saved)
            if saved.read_bytes() != before:
                record_path(self.path, saved).unlink(missing_ok=True)

    def clear(self, keep: Iterable[PathLike] = ()) -> None:
        """Remove all that the study wrote but the outputs in `keep`, with its folds and logs."""
        for name in (COMPARE_INPUT, COMPARE_LOG):
            (self.path / name).unlink(missing_ok=True)
        kept, written = {*files_within(self.path, keep)}, self._written()
        scripts = (script.stem for script in project_file("scripts").glob("*.py"))
        ends = (".log", "/**/*.log", "/**/*.tsv")
        patterns = [f"logs/{rule}{end}" for rule in (*scripts, *_OTHER_LOGS) for end in ends]
        for pattern in (*patterns, f"{WORK}/folds/**/*.journal", f"{WORK}/examined/**/*.journal"):
            for file in [*self.path.glob(pattern)]:
                self._unlink(self._name(file))
        self._remove([name for name in written if name not in kept], written)

    def _written(self) -> dict[str, str]:
        """The study's files that are there, each with its checksum if that is known."""
        claimed = [self.path / name for name in self._ledger if self._is_unfinished(name)]
        files = self._ledger | dict.fromkeys(files_within(self.path, claimed), _CLAIMED)
        files |= {name: record.outputs[name] for name, record in self._records.items()}
        inside = (n for n in files if not Path(n).is_absolute() and ".." not in Path(n).parts)
        return {name: files[name] for name in inside if (self.path / name).is_file()}

    def _is_unfinished(self, output: str) -> bool:
        """Whether a job may have written here and left no record, so that all of it is ours."""
        is_claimed = self._ledger.get(output) == _CLAIMED
        return is_claimed and not record_path(self.path, self.path / output).exists()

    def _made_from(self, dropped: set[str]) -> set[str]:
        """Return the `dropped` files, and all files made from them or from an outdated input."""
        now = {name: record.outputs[name] for name, record in self._records.items()}
        jobs = {id(record): record for record in self._records.values()}.values()
        outdated, count = set(dropped), -1
        while count < len(outdated):
            count = len(outdated)
            for job in jobs:
                inputs = job.inputs.items()
                if any(name in outdated or now.get(name, mark) != mark for name, mark in inputs):
                    outdated |= {name for name in job.outputs if self._records[name] is job}
        return outdated

    def _remove(self, names: Iterable[str], written: dict[str, str]) -> list[str]:
        """Remove these files, and return their names. A result that the user edited stays."""
        removed = []
        for name in names:
            if _is_work(name) or written[name] in (_CLAIMED, file_digest(self.path / name)):
                self._unlink(name)
                removed.append(name)
                if record := self._records.get(name):
                    self._forget(record)
        vars(self).pop("_records", None)
        gone = set(removed)
        self._save({n: mark for n, mark in written.items() if not (_is_work(n) or n in gone)})
        return removed

    def _forget(self, record: Record) -> None:
        """Delete a record. It is named after its job's first output, which may be a folder."""
        first = Path(next(iter(record.outputs)))
        for output in (first, *first.parents[:-1]):
            if (file := record_path(self.path, self.path / output)).exists():
                self._unlink(self._name(file))

    def _unlink(self, name: str) -> None:
        """Remove a file, and the folders that this leaves empty."""
        (self.path / name).unlink(missing_ok=True)
        with suppress(OSError):
            for folder in Path(name).parents[:-1]:
                if [file.name for file in (self.path / folder).iterdir()] == [TIMESTAMP]:
                    (self.path / folder / TIMESTAMP).unlink()
                (self.path / folder).rmdir()

    def _is_unrecorded(self, name: str) -> bool:
        """Whether a file is ours although nothing lists it.

        Earlier releases kept no ledger, so a finished study whose `work/` was deleted has no list.
        """
        is_finished = (self.path / "logs/write_provenance.log").exists()
        is_like_ours = not name.startswith("predictions") or name.endswith(".csv")
        return is_finished and is_like_ours and not (self._ledger or self._records)

    def _name(self, path: PathLike) -> str:
        return os.path.relpath(path, self.path)

    def _save(self, files: dict[str, str]) -> None:
        self._ledger = files
        write_typed(self.path / LEDGER, _Ledger(files))

    @cached_property
    def _ledger(self) -> dict[str, str]:
        try:
            return read_typed(self.path / LEDGER, _Ledger).files
        except (FileNotFoundError, NotADirectoryError, msgspec.DecodeError):
            return {}

    @cached_property
    def _records(self) -> dict[str, Record]:
        return read_records(self.path)


def replaces_other_study(out: Path, config: Mapping[str, Any]) -> bool:
    """Whether `out` holds another study than this. That is refused, unless `overwrite` is set."""
    if (out / COMPARE_LOG).exists() and config["name"] != "compare":
        held = "the results of `compare`"
    elif earlier := other_data(out, config["datasets"]):
        held = f"a study of other data ({listed(earlier, 5)})"
    else:
        return False
    if not config.get("overwrite"):
        raise ValueError(
            f"{out} holds {held}. Give this study another `name` or `results`, or add "
            "`--config overwrite=true` to replace what is there"
        )
    return True


def _is_work(name: str) -> bool:
    return Path(name).parts[0] == WORK


def other_data(folder: Path, datasets: Collection[Mapping[str, Any]]) -> list[str]:
    """List the files or benchmarks that were studied in `folder`, if none is among `datasets`.

    The `datasets` are a config's entries. An edited, moved or copied file is the same dataset.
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
