"""What reading raises and warns of, and the wording that its messages share."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from bagspace.utils.machine import TooLargeError
from bagspace.utils.validation import MissingExtraError


class ReadWarning(UserWarning):
    """A file was read, and the reader made a choice that you should know of.

    Examples
    --------
    >>> import warnings
    >>> with warnings.catch_warnings():
    ...     warnings.simplefilter("error", ReadWarning)  # Accept only files that need no choice.
    """


class ReadError(ValueError):
    """A fault in the input, with a message that already says where it is."""


class MissingFileError(ReadError, FileNotFoundError):
    """Caught both by those who expect bad input and by those who expect a missing file."""


class NoRowsError(ReadError):
    """The table is empty, or has only a header."""


class NotTextError(ReadError):
    """The bytes are in none of the encodings that are recognised."""


class MissingColumnError(ReadError):
    """The file lacks a column that the option called `option` names."""

    def __init__(self, message: str, option: str = "") -> None:
        super().__init__(message)
        self.option = option


def listed(values: Sequence[object], most: int = 10) -> str:
    """Quote values for a message, on one line of bounded length."""
    shown = [quoted(value) for value in values[:most]]
    while len(", ".join(shown)) > 30 * most and shown[1:]:  # A slide's id can fill half a line.
        shown.pop()
    more = f" and {len(values) - len(shown)} more" if len(values) > len(shown) else ""
    return ", ".join(shown) + more


def counted(count: int, noun: str) -> str:
    """Such as "1 bag" and "1,200 bags"."""
    return f"{count:,} {noun if count == 1 else noun + 's'}"


def quoted(value: object) -> str:
    text = str(value)
    return repr(text if len(text) <= 80 else f"{text[:77]}...")


@contextmanager
def reading(path: Path, kind: str) -> Iterator[None]:
    """Turn whatever a parsing library raises on a damaged file into one line that names it."""
    try:
        yield
    except (ReadError, TooLargeError, MissingExtraError):
        raise
    except (FileNotFoundError, NotADirectoryError):
        raise MissingFileError(f"{path}: there is no such file or folder") from None
    except BlockingIOError:
        raise ReadError(f"{path}: is open in another program; close it there") from None
    except PermissionError as error:
        raise ReadError(f"{path}: cannot be opened ({error.strerror})") from error
    except Exception as error:
        cause = " ".join(str(error).split())[:200] or type(error).__name__
        raise ReadError(f"{path}: truncated, damaged or not {kind} ({cause})") from error
