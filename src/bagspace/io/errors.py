"""The errors and the warning of reading, and helpers that put values into messages."""

import errno
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from bagspace.utils.machine import TooLargeError
from bagspace.utils.validation import MissingExtraError


class ReadWarning(UserWarning):
    """The warning that a file was read, but only by making a choice that you should check.

    Its message says what was chosen, and which option overrules that. The same messages are kept in
    `Dataset.notices`.

    Examples
    --------
    >>> import warnings
    >>> with warnings.catch_warnings():
    ...     warnings.simplefilter("error", ReadWarning)  # Accept only files that need no choice.
    """


class ReadError(ValueError):
    """A fault in the input, with a message that already says where it is."""


class MissingFileError(ReadError, FileNotFoundError):
    """There is no such file. It is a `ValueError` like other bad input, and an `OSError` too."""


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
    """A count with its noun, such as "1 bag" or "1,200 bags"."""
    return f"{count:,} {noun if count == 1 else noun + 's'}"


def quoted(value: object) -> str:
    """Put a value in quotes for a message, and shorten it if it is long."""
    text = str(value)
    return repr(text if len(text) <= 80 else f"{text[:77]}...")


@contextmanager
def reading(path: Path, kind: str, advice: str = "") -> Iterator[None]:
    """Turn any error from reading a file, which should be of this `kind`, into one that names it.

    The `advice` is given if the file is damaged. A lack of memory or a fault of the system says
    nothing about the file, so it is told apart.
    """
    try:
        yield
    except (ReadError, TooLargeError, MissingExtraError):
        raise
    except (FileNotFoundError, NotADirectoryError):
        raise MissingFileError(f"{path} does not exist. Check the path and its spelling") from None
    except BlockingIOError:
        raise ReadError(
            f"{path} is open in another program. Close it there, and try again"
        ) from None
    except MemoryError:
        raise TooLargeError(
            f"The memory ran out while {path} was read. Use a smaller file, or a machine with more "
            "memory"
        ) from None
    except Exception as error:
        # A parser that follows a wrong offset in a damaged file gets EINVAL.
        if isinstance(error, OSError) and error.errno not in (None, errno.EINVAL):
            raise ReadError(f"{path} cannot be read ({error.strerror})") from error
        cause = " ".join(str(error).split())[:200] or type(error).__name__
        text = f"{path} is truncated, damaged or not {kind} ({cause})"
        raise ReadError(f"{text}. {advice}" if advice else text) from error
