"""A job's finished folds, kept as it goes, so that running it again repeats only what it must."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from bagspace._files import PathLike, write_text


class Journal:
    """The folds of the job that writes `output`, by a key that hashes all they depend on.

    `kept` has the earlier run's folds that are `ok`. It is empty if that run was of this very job
    and left nothing to do: then the user has forced the job, and wants it fitted again.
    """

    def __init__(self, output: PathLike, job: str, keys: list[str], retries: int = 0) -> None:
        lines = list(_read(output))
        done = {line["key"]: line for line in lines[1:] if line.get("status") == "ok"}
        self.kept = {key: done[key] for key in keys if key in done}
        header = {"version": 1, "job": job, "retries": retries}
        if lines[:1] == [header] and set(self.kept) == set(keys):
            self.kept = {}
        self._path = _path(output)
        write_text(self._path, "".join(json.dumps(x) + "\n" for x in (header, *self.kept.values())))

    def add(self, fold: dict[str, Any]) -> None:
        with self._path.open("a", encoding="utf-8") as file:
            file.write(json.dumps(fold) + "\n")


def count_retries(output: PathLike, retry_failed: bool) -> int:
    """How often the job's failed folds have been retried, this run included.

    As a rule's parameter, the count reruns the job when it rises, and is at rest afterwards.
    """
    lines = _read(output)
    retries = int(next(lines, {}).get("retries", 0))
    return retries + (retry_failed and any(line["status"] != "ok" for line in lines))


def _path(output: PathLike) -> Path:
    return Path(output).with_suffix(".journal")


def _read(output: PathLike) -> Iterator[dict[str, Any]]:
    try:
        with _path(output).open("rb") as file:
            yield from map(json.loads, file)
    except (FileNotFoundError, ValueError):
        return  # A killed job may leave half a line.
