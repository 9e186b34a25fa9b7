"""Decoding text files, and writing CSV files in which text never becomes a formula."""

import csv
import gzip
import math
import re
import zlib
from collections.abc import Iterable
from itertools import chain
from numbers import Real
from pathlib import Path
from typing import Any

from bagspace.utils.files import PathLike, atomic_path

_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?")
# Apostrophes that are already there count too, or the guard could not be undone.
_FORMULA = re.compile(r"['\s]*[=+\-@]")
# Without quotes, other programs would take this text for a number, or cut or trim it.
_NEEDS_QUOTES = re.compile(rf"[;\r\t\ufeff]|^\s|\s$|^(?:{_NUMBER.pattern})$")
# By ftfy's names. Any bytes are valid in these, so a file may be read in one by mistake.
_ONE_BYTE_ENCODINGS = {"sloppy-windows-1252": "Windows-1252", "macroman": "Mac Roman"}
# UTF-8's byte-order mark, or one of its accented letters.
_UTF_8 = re.compile(rb"\xef\xbb\xbf|\xc3[\x80-\xbf]")


def guard(text: str) -> str:
    """Put an apostrophe before text that a spreadsheet would run as a formula."""
    return f"'{text}" if _is_formula(text) else text


def unguard(text: str) -> str:
    """Undo `guard`."""
    return text[1:] if text.startswith("'") and _is_formula(text[1:]) else text


def write_csv(path: PathLike, header: Iterable[str], rows: Iterable[Iterable[Any]]) -> None:
    """Write a table atomically, in UTF-8. None and NaN become empty cells.

    Text is put in quotes only where it could be misread without them, as the id 007 could.
    A path that ends in .gz is compressed, and the same rows give the same bytes.
    """
    with atomic_path(path) as scratch:
        with scratch.open("w", encoding="utf-8", newline="") as file:
            writer = csv.writer(file, lineterminator="\n", quoting=csv.QUOTE_NONNUMERIC)
            writer.writerows(map(_cell, row) for row in chain([header], rows))
        if _is_packed(path):
            scratch.write_bytes(gzip.compress(scratch.read_bytes(), mtime=0))


def read_csv(path: PathLike) -> tuple[list[str], list[list[str]]]:
    """Return the header and the rows, each cell as the text that `write_csv` was given."""
    opener = gzip.open if _is_packed(path) else open
    try:
        with opener(path, "rt", encoding="utf-8-sig", newline="") as file:
            rows = [[unguard(cell) for cell in row] for row in csv.reader(file) if row]
    except (gzip.BadGzipFile, EOFError, zlib.error, UnicodeDecodeError, csv.Error) as error:
        raise ValueError(f"{path} is damaged: {error}") from None
    if not rows:
        raise ValueError(f"{path} is empty")
    return rows[0], rows[1:]


def _is_packed(path: PathLike) -> bool:
    return Path(path).suffix == ".gz"


def _is_formula(text: str) -> bool:
    # A label such as -1 is harmless, and other programs must find it unchanged.
    return bool(_FORMULA.match(text)) and not _NUMBER.fullmatch(text)


class _Unquoted(str):
    """Text that `csv` treats as a number: it gets quotes only for a comma, quote or line end."""

    def __float__(self) -> float:
        return float(str(self))


def _cell(value: Any) -> Any:
    if value is None or isinstance(value, Real):
        return _Unquoted() if value is None or math.isnan(value) else value
    text = guard(str(value))
    return text if _NEEDS_QUOTES.search(text) else _Unquoted(text)


def decode(raw: bytes, origin: str, encoding: str | None = None) -> tuple[str, str]:
    """Return the text of a file and the name of its encoding. Errors start with `origin`.

    Unless `encoding` is given, ftfy chooses among UTF-8, UTF-16 with a byte-order mark,
    Windows-1252, and Mac Roman for a file whose lines end as on a classic Mac.

    Examples
    --------
    >>> decode("5 µg".encode("cp1252"), "a label")
    ('5 µg', 'Windows-1252')
    """
    from ftfy import guess_bytes

    fault = f"{origin} is truncated, damaged or not"
    known = "a text file in UTF-8, UTF-16 with a byte-order mark, or Windows-1252"
    try:
        text, used = (raw.decode(encoding), encoding) if encoding else guess_bytes(raw)
    except UnicodeError as error:
        raise ValueError(f"{fault} {encoding or known} ({error})") from None
    if not encoding and "\0" in text:
        raise ValueError(f"{fault} {known}")
    if not encoding and used in _ONE_BYTE_ENCODINGS:
        if _UTF_8.search(raw):
            raise ValueError(f"{origin} mixes UTF-8 with another encoding. Save it all as UTF-8")
        used = _ONE_BYTE_ENCODINGS[used]
    return text.removeprefix("\ufeff"), used
