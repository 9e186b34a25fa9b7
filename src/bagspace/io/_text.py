"""Text files, whatever their compression, encoding and line ends."""

import bz2
import codecs
import gzip
import io
import lzma
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any

from bagspace.io import _limits
from bagspace.io._request import ReadError, Request, reading

_PACKERS: dict[bytes, Any] = {b"\x1f\x8b": gzip, b"BZh91AY": bz2, b"\xfd7zXZ\0": lzma}
_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}
# A cell is held as 16 bytes of text, then as a number, then in the matrix.
_BYTES_PER_CELL = 32
_WINDOWS = "bagspace.windows-1252"


def _as_windows(error: Any) -> tuple[str, int]:
    """Byte by byte, so that a UTF-8 file with rows added on Windows keeps both kinds."""
    byte = error.object[error.start]
    return bytes([byte]).decode("cp1252", "ignore") or chr(byte), error.start + 1


codecs.register_error(_WINDOWS, _as_windows)


def _open(path: Path) -> IO[bytes]:
    with path.open("rb") as file:
        start = file.read(8)
    start = b"BZh9" + start[4:] if start.startswith(b"BZh") else start  # Any block size.
    packer = next((module for magic, module in _PACKERS.items() if start.startswith(magic)), io)
    stream: IO[bytes] = packer.open(path, "rb")
    return stream


def _encoding(start: bytes) -> str:
    for mark, name in _MARKS.items():
        if start.startswith(mark):
            return name
    even, odd = start[0::2].count(0), start[1::2].count(0)
    if abs(even - odd) > len(start) / 4:
        return "utf-16-le" if odd > even else "utf-16-be"
    return "utf-8"


def peek(path: Path, request: Request) -> str:
    """The start of the text, to tell its format by."""
    with reading(path, "a text file"), _open(path) as stream:
        start = stream.read(2**16)
    return start.decode(request.encoding or _encoding(start), "replace").lstrip("\ufeff")


def _survey(path: Path, request: Request) -> tuple[str, str]:
    """Refuse what is too large or not text; return the encoding and its error handler."""
    _limits.require_size(path, path.stat().st_size, _limits.MAX_TEXT_BYTES)
    size = cells = 0
    errors = "strict"
    with _open(path) as stream:
        block = stream.read(2**22)
        encoding = request.encoding or _encoding(block[:4096])
        guessed = encoding == "utf-8" and not request.encoding
        decoder = codecs.getincrementaldecoder(encoding)()
        while block:
            size += len(block)
            cells += max(block.count(mark) for mark in (b",", b";", b"\t", b"|", b" ", b"\n"))
            _limits.require_size(path, size, _limits.MAX_TEXT_BYTES)
            _limits.require_room(path, size + cells * _BYTES_PER_CELL, _limits.LEANER_FORMAT)
            if guessed and b"\0" in block:
                raise ReadError(f"{path}: is damaged or not a text file (it holds zero bytes)")
            following = stream.read(2**22)
            if guessed and errors == "strict":
                try:
                    decoder.decode(block, final=not following)
                except UnicodeDecodeError:
                    errors = _WINDOWS
                    request.notice(
                        f"{path}: is not UTF-8 and was read as Windows-1252; "
                        "if names look wrong, give encoding="
                    )
            block = following
    return encoding, errors


def lines(path: Path, request: Request) -> Iterator[str]:
    """Yield each line, ending in "\\n" unless the file ends without one."""
    with reading(path, f"{request.encoding or 'a'} text file"):
        encoding, errors = _survey(path, request)
        with io.TextIOWrapper(_open(path), encoding, errors) as stream:
            for line in stream:
                # Joined files have byte-order marks in the middle; DOS ends a file with Ctrl-Z.
                yield line.lstrip("\ufeff").rstrip("\x1a")


def records(path: Path, request: Request, comments: str) -> Iterator[tuple[int, str]]:
    """Yield the number and stripped text of each line that is neither blank nor a comment."""
    for number, line in enumerate(lines(path, request), 1):
        if (text := line.strip()) and text[0] not in comments:
            yield number, text
