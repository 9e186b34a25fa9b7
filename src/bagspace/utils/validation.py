"""Checks that several packages make: that an extra is installed, and that a parameter is valid."""

import math
from collections.abc import Collection
from importlib import import_module
from numbers import Integral, Real
from typing import Any


class MissingExtraError(ImportError, ValueError):
    """Caught both by those who expect a missing package and by those who expect bad input."""


def import_extra(module: str, extra: str, purpose: str) -> Any:
    """Import `module`, or say how to install the `extra` that brings it."""
    try:
        return import_module(module)
    except ModuleNotFoundError as error:
        if error.name != module:
            raise
        raise MissingExtraError(
            f"{purpose} needs {module}, from the `{extra}` extra: pip install 'bagspace[{extra}]'"
        ) from None


def is_count(value: object, minimum: int = 1) -> bool:
    """Whether it is a whole number of at least `minimum`. True and False do not count."""
    return isinstance(value, Integral) and not isinstance(value, bool) and int(value) >= minimum


def check_choice(name: str, value: Any, choices: Collection[str | None]) -> None:
    """Refuse a parameter that is none of the choices."""
    if not (value is None or isinstance(value, str)) or value not in choices:
        raise ValueError(f"{name} must be one of {', '.join(map(repr, choices))}, not {value!r}")


def check_positive(name: str, value: Any) -> None:
    """Refuse a parameter that is not a finite number above zero."""
    if isinstance(value, bool) or not (isinstance(value, Real) and 0 < float(value) < math.inf):
        raise ValueError(f"{name} must be a number above 0, not {value!r}")


def check_count(name: str, value: Any, minimum: int = 1) -> None:
    """Refuse a parameter that is not a whole number of at least `minimum`."""
    if not is_count(value, minimum):
        raise ValueError(f"{name} must be a whole number of at least {minimum}, not {value!r}")
