"""Deleted once its importers have moved."""

from bagspace.utils.loaded import imported_packages as imported_packages
