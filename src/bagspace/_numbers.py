"""Telling what kind of number a parameter is."""

from numbers import Integral


def is_count(value: object, minimum: int = 1) -> bool:
    """Whether it is a whole number of at least `minimum`. True and False are none."""
    return isinstance(value, Integral) and not isinstance(value, bool) and int(value) >= minimum
