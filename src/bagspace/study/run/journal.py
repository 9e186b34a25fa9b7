"""A job's finished folds, kept as it goes, so that running it again repeats only what it must."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec

from bagspace.evaluation.records import Outcome
from bagspace.utils.files import PathLike, write_text
from bagspace.utils.loaded import is_unedited


@dataclass(frozen=True)
class JournalLine:
    """A fold's outcome, under a key that hashes its data, its settings and our code."""

    key: str
    outcome: Outcome
    made_by: dict[str, Any]
    user_code: dict[str, str]


@dataclass(frozen=True)
class _Header:
    retries: int
    version: int = 2


class Journal:
    """The journal of the job that writes `output`.

    `keys` names the folds that the job needs. `kept` has those that an earlier run finished and
    that are still valid.
    """

    def __init__(self, output: PathLike, keys: list[str], retries: int = 0) -> None:
        done = {line.key: line for line in _lines(output) if line.outcome.status == "ok"}
        wanted = (done[key] for key in keys if key in done)
        self.kept = {line.key: line for line in wanted if is_unedited(line.user_code)}
        self._path = _path(output)
        write_text(
            self._path, _encoded(_Header(retries)) + "".join(map(_encoded, self.kept.values()))
        )

    def add(self, line: JournalLine) -> None:
        with self._path.open("a", encoding="utf-8") as file:
            file.write(_encoded(line))


def forget(output: PathLike) -> None:
    """Delete a job's journal, so that all its folds are fitted again."""
    _path(output).unlink(missing_ok=True)


def forget_deleted(work: Path, dataset: str) -> None:
    """Delete those journals of a dataset whose job's output is gone."""
    for pattern in (f"folds/*/{dataset}/*/*.journal", f"examined/{dataset}/*.journal"):
        for journal in [*work.glob(pattern)]:
            if not journal.with_suffix(".json").exists():
                journal.unlink()


def count_retries(output: PathLike, retry_failed: bool) -> int:
    """How often the job's failed folds have been retried, this run included.

    The count is a parameter of the rule, so the job runs again when it rises, and only then.
    """
    retries = 0
    with suppress(FileNotFoundError, msgspec.DecodeError), _path(output).open("rb") as file:
        retries = msgspec.json.decode(file.readline(), type=_Header).retries
    is_retried = retry_failed and any(line.outcome.status != "ok" for line in _lines(output))
    return retries + is_retried


def _path(output: PathLike) -> Path:
    return Path(output).with_suffix(".journal")


def _encoded(line: JournalLine | _Header) -> str:
    return msgspec.json.encode(line).decode() + "\n"


def _lines(output: PathLike) -> Iterator[JournalLine]:
    # A killed job may leave half a line. Version 1 has other lines, all made by other code.
    with suppress(FileNotFoundError, msgspec.DecodeError), _path(output).open("rb") as file:
        file.readline()
        yield from (msgspec.json.decode(line, type=JournalLine) for line in file)
