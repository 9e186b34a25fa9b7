"""A job's finished folds, kept as it goes, so that running it again repeats only what it must."""

import json
from pathlib import Path
from typing import Any

from bagspace._files import PathLike, write_text


class Journal:
    """Folds by a key that hashes everything they depend on.

    `kept` has the earlier run's folds that are `ok`. It is empty if that run was of this very job
    and left nothing to do: then the user has forced the job, and wants it fitted again.
    """

    def __init__(self, path: PathLike, job: str, keys: list[str]) -> None:
        self._path = Path(path)
        lines = self._read()
        done = {line["key"]: line for line in lines[1:] if line.get("status") == "ok"}
        self.kept = {key: done[key] for key in keys if key in done}
        header = {"version": 1, "job": job}
        if lines[:1] == [header] and set(self.kept) == set(keys):
            self.kept = {}
        write_text(path, "".join(json.dumps(x) + "\n" for x in (header, *self.kept.values())))

    def add(self, fold: dict[str, Any]) -> None:
        with self._path.open("a", encoding="utf-8") as file:
            file.write(json.dumps(fold) + "\n")

    def _read(self) -> list[dict[str, Any]]:
        lines = []
        try:
            with self._path.open("rb") as file:
                for line in file:
                    lines.append(json.loads(line))
        except (FileNotFoundError, ValueError):
            pass  # A killed job may leave half a line.
        return lines
