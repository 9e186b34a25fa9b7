"""Reading text files, and writing CSV files in which text never becomes a formula."""

import csv
import gzip
import math
import re
import zlib
from collections.abc import Iterable
from numbers import Real
from pathlib import Path
from typing import Any

from bagspace.utils.files import PathLike, atomic_path

_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?")
# Apostrophes that are already there count too, or the guard could not be undone.
_FORMULA = re.compile(r"['\s]*[=+\-@]")
_NEEDS_QUOTES = re.compile(r'[,;"\r\n\t\ufeff]|^\s|\s$')


def guard(text: str) -> str:
    """Put an apostrophe before text that a spreadsheet would run as a formula."""
    return f"'{text}" if _is_formula(text) else text


def unguard(text: str) -> str:
    """Undo `guard`."""
    return text[1:] if text.startswith("'") and _is_formula(text[1:]) else text


def write_csv(path: PathLike, header: Iterable[str], rows: Iterable[Iterable[Any]]) -> None:
    """Write UTF-8 atomically. None and NaN are empty; text that looks like a number is quoted.

    A path that ends in .gz is compressed, and the same rows give the same bytes.
    """
    with atomic_path(path) as scratch:
        with scratch.open("w", encoding="utf-8", newline="") as file:
            file.write(_line(header))
            file.writelines(map(_line, rows))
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


def _line(cells: Iterable[Any]) -> str:
    # A lone empty cell is quoted, or its row would be a blank line.
    return (",".join(map(_cell, cells)) or '""') + "\n"


def _cell(value: Any) -> str:
    if value is None:
        return ""
    if isinstance(value, Real):
        return "" if math.isnan(value) else str(value)
    text = guard(str(value))
    if _NEEDS_QUOTES.search(text) or _NUMBER.fullmatch(text):
        return '"' + text.replace('"', '""') + '"'
    return text


WINDOWS_1252 = "cp1252"
_ENCODINGS = ["ascii", "utf_8", "utf_16", "utf_16_le", "utf_16_be", WINDOWS_1252]
# UTF-8's byte-order mark, or one of its accented letters.
_UTF_8 = re.compile(rb"\xef\xbb\xbf|\xc3[\x80-\xbf]")


def decode(raw: bytes, origin: str, encoding: str | None = None) -> str:
    """Decode UTF-8, UTF-16 or Windows-1252, or the `encoding` given. Errors name `origin`.

    Examples
    --------
    >>> decode("5 µg".encode("cp1252"), "a label"), decode("5 µg".encode("utf-16"), "a label")
    ('5 µg', '5 µg')
    """
    try:
        return raw.decode(encoding or find_encoding(raw, origin)).removeprefix("\ufeff")
    except UnicodeError as error:
        raise ValueError(f"{origin}: is truncated, damaged or not {encoding} ({error})") from None


def find_encoding(raw: bytes, origin: str) -> str:
    """The name of the encoding that `decode` takes."""
    from charset_normalizer import from_bytes

    # The library's tests of noise and language are made for prose, and misread short tables.
    matches = from_bytes(
        raw,
        cp_isolation=_ENCODINGS,
        threshold=math.inf,
        language_threshold=math.inf,
        preemptive_behaviour=False,
    )
    # It can file Windows-1252 under UTF-16, as the two texts may have the same hash.
    readings = [reading for match in matches for reading in (match, *match.submatch)]
    best = max(readings, key=lambda reading: _plainness(str(reading)), default=None)
    if best is None or "\0" in str(best):
        raise ValueError(
            f"{origin}: is truncated, damaged or not a text file in UTF-8, UTF-16 or Windows-1252"
        )
    if best.encoding == WINDOWS_1252 and _UTF_8.search(raw):
        raise ValueError(f"{origin}: mixes UTF-8 with another encoding; save all of it as UTF-8")
    return best.encoding


def _plainness(text: str) -> tuple[bool, bool, float]:
    """A table or config that is read rightly has lines, no zero bytes, and the most ASCII."""
    share = len(text.encode("ascii", "ignore")) / max(len(text), 1)
    return "\n" in text or "\r" in text, "\0" not in text, share
