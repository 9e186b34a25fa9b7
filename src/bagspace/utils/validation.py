"""Checks that several packages make: that an extra is installed, and that a value is a count."""

from importlib import import_module
from numbers import Integral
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
