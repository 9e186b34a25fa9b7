"""Recognising raw objects that were given in place of features, and saying how to embed them."""

from contextlib import suppress
from pathlib import Path
from shlex import quote

from bagspace.io.errors import ReadError, quoted
from bagspace.io.formats.registry import CSV, detect
from bagspace.io.input_table import InputTable
from bagspace.io.options import ReadOptions
from bagspace.io.raw import images, tables
from bagspace.io.raw.folders import files_by_kind

_LARGEST_FILE = 2**26


def advice(path: Path, table: InputTable | None, *, has_failed: bool) -> str | None:
    """Return a sentence on how to embed the raw objects at `path`, or None if it has none."""
    out = f"{path.resolve().stem}_bags"
    command = f"run `bagspace embed {quote(str(path))} --out {quote(out)}`"
    if table is None and path.is_file() and path.stat().st_size <= _LARGEST_FILE:
        with suppress(ReadError):  # Long texts may be why it could not be read.
            if detect(path, ReadOptions()) is CSV:
                table = tables.read_table(path, ReadOptions())
    if table is not None and not (table.has_matrix or path.is_dir()):
        for index in tables.object_columns(table, by_cells=has_failed)[:1]:
            cells = table.text(index, tables.SAMPLED_ROWS)
            if 2 * len(set(cells)) > len(cells):  # A table of conformers repeats its SMILES.
                return f"To make features from the column {quoted(table.names[index])}, {command}"
    elif has_failed and path.exists():
        with suppress(OSError, ReadError):
            counts = {kind: len(files) for kind, files in files_by_kind(path).items()}
            # Each image may come with a file or two of notes, which are no bags either.
            if table is None and 3 * counts.get(None, 0) <= 2 * sum(counts.values()):
                counts.pop(None, None)
            kind = next(iter(counts), None)
            if kind == "slides":
                return images.FOR_SLIDES
            if kind == "images" or (kind and path.is_dir()):
                return f"To make features from {kind}, {command}"
    return None
