"""Turning the bytes of a user's file into text."""

import math
import re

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
