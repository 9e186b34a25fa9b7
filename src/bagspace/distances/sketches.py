"""Deleted once its importers have moved."""

from bagspace.distances.landmarks import Sketches, approximate, check_approximable

__all__ = ["Sketches", "approximate", "check_approximable"]
