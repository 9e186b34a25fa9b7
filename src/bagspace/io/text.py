"""Text files, whatever their compression, encoding and line ends."""

import bz2
import gzip
import io
import lzma
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from bagspace.io import limits
from bagspace.io.errors import NotTextError, reading
from bagspace.io.options import ReadOptions
from bagspace.utils.messages import option
from bagspace.utils.text import decode

PACKED_SUFFIX = r"\.(gz|bz2|xz|zip)"
_PACKERS = {b"\x1f\x8b": gzip, b"\xfd7zXZ\0": lzma} | {b"BZh%d1AY" % n: bz2 for n in range(1, 10)}
# Text is held as lines, as bytes, and twice as columns.
_COPIES = 4


def read_lines(path: Path, options: ReadOptions) -> list[str]:
    """The lines, without their ends."""
    with reading(path, "a text file"):
        raw = _unpack(path)
    try:
        text, encoding = decode(raw, str(path), options.encoding)
    except ValueError as error:
        advice = "For text in another encoding, give " + option("encoding")
        raise NotTextError(f"{error}. " + advice) from None
    if not (options.encoding or encoding.startswith("utf")):
        options.notice(
            f"{path}: is not UTF-8 and was read as {encoding}; if names look wrong, give "
            + option("encoding")
        )
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    # Joined files have byte-order marks in the middle; DOS ends a file with Ctrl-Z.
    return [line.lstrip("\ufeff") for line in text.rstrip("\x1a").split("\n")]


def zipped_file(path: Path) -> str | None:
    """The name of the one file in a zip archive, beside what macOS adds; None if it is not so."""
    with path.open("rb") as file:
        if file.read(2) != b"PK" or not zipfile.is_zipfile(file):
            return None
        names = zipfile.ZipFile(file).namelist()
    files = [name for name in names if not (name.endswith("/") or name.startswith("__MACOSX/"))]
    return files[0] if len(files) == 1 else None


@contextmanager
def _open(path: Path) -> Iterator[Any]:
    if member := zipped_file(path):
        with zipfile.ZipFile(path) as archive, archive.open(member) as stream:
            yield stream
        return
    with path.open("rb") as file:
        start = file.read(8)
    packer = next((module for magic, module in _PACKERS.items() if start.startswith(magic)), io)
    with packer.open(path, "rb") as stream:
        yield stream


def _unpack(path: Path) -> bytes:
    """Read in blocks, to refuse what is too large before it fills the memory."""
    limits.require_size(path, path.stat().st_size, limits.MAX_TEXT_BYTES)
    blocks, size, cells = [], 0, 0
    with _open(path) as stream:
        while block := stream.read(2**22):
            blocks.append(block)
            size += len(block)
            cells += max(block.count(mark) for mark in b",;\t| \n")
            limits.require_size(path, size, limits.MAX_TEXT_BYTES)
            needed = size * _COPIES + cells * limits.BYTES_PER_CELL
            limits.require_room(path, needed, limits.LEANER_FORMAT)
    return b"".join(blocks)


def records(path: Path, options: ReadOptions, comments: str) -> Iterator[tuple[int, str]]:
    """Yield the number and stripped text of each line that is neither blank nor a comment."""
    for number, line in enumerate(read_lines(path, options), 1):
        if (text := line.strip()) and text[0] not in comments:
            yield number, text
