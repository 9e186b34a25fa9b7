"""What the user asked for, and how the readers answer back."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from bagspace._memory import TooLargeError

FORMATS = ("csv", "xlsx", "parquet", "arff", "c45", "matlab", "svmlight", "folder")
_ALIASES = {"tsv": "csv", "c4.5": "c45", "mat": "matlab", "svm": "svmlight"}
_IMPUTE = ("median", "mean", "zero")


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


@dataclass
class Request:
    """The options of `read_dataset`, checked, and the notices that reading has given so far."""

    bag: Any = None
    label: Any = None
    group: Any = None
    instance: Any = None
    coords: Any = None
    features: Any = None
    ignore: Any = None
    label_table: Any = None
    sheet: Any = None
    decimal: Any = None
    encoding: Any = None
    impute: Any = None
    format: Any = None
    notices: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        for option in ("bag", "label", "group", "instance", "sheet"):
            setattr(self, option, _one_name(option, getattr(self, option)))
        for option in ("coords", "features", "ignore"):
            setattr(self, option, _many_names(option, getattr(self, option)))
        self.impute = "median" if self.impute is True else self.impute
        if isinstance(self.format, str):
            self.format = _ALIASES.get(self.format.lower(), self.format.lower())
        for option, allowed in (("decimal", (".", ",")), ("impute", _IMPUTE), ("format", FORMATS)):
            if (value := getattr(self, option)) and value not in allowed:
                raise ValueError(f"{option}= takes one of {listed(allowed)}, not {value!r}")
        try:
            "a".encode(self.encoding or "utf-8")
        except (LookupError, TypeError):
            raise ValueError(f"encoding= names no known encoding: {self.encoding!r}") from None

    def notice(self, text: str) -> None:
        if text not in self.notices:
            self.notices.append(text)


def _one_name(option: str, value: Any) -> Any:
    if value is None or value is False:
        return value
    # YAML hands over a name such as 2024 as a number.
    if value is True or not isinstance(value, str | int):
        raise ValueError(f"{option}= takes one name, not {value!r}")
    return str(value)


def _many_names(option: str, value: Any) -> Any:
    if value is None or value is False:
        return value
    names = value if isinstance(value, Iterable) and not isinstance(value, str) else [value]
    return [str(_one_name(option, name)) for name in names] or None


def listed(values: Sequence[Any], most: int = 10) -> str:
    """Quote values for a message, on one line of bounded length."""
    shown = ", ".join(quoted(value) for value in values[:most])
    return shown if len(values) <= most else f"{shown} and {len(values) - most} more"


def quoted(value: Any) -> str:
    text = str(value)
    return repr(text if len(text) <= 80 else f"{text[:77]}...")


@contextmanager
def reading(path: Path, kind: str) -> Iterator[None]:
    """Turn whatever a parsing library raises on a damaged file into one line that names it."""
    try:
        yield
    except (ReadError, TooLargeError):
        raise
    except PermissionError as error:
        raise ReadError(f"{path}: cannot be opened ({error.strerror})") from error
    except Exception as error:
        cause = " ".join(str(error).split())[:200] or type(error).__name__
        raise ReadError(f"{path}: truncated, damaged or not {kind} ({cause})") from error
