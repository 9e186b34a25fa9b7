"""Deleted once its importers have moved."""

from pathlib import Path

from bagspace.utils.code import file_hash


def read_source(file: Path, _module: str = "") -> str | None:
    return file_hash(file)
