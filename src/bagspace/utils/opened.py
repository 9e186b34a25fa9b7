"""Deleted once its importers have moved."""

from bagspace.utils.loaded import watch_files as watch_files
