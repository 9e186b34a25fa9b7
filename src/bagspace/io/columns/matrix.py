"""Choosing the features and coordinates among the columns of a format that has its own matrix."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from bagspace.bags.rows import by_blocks, densified
from bagspace.io import limits
from bagspace.io.columns.missing import find_gaps
from bagspace.io.columns.names import find_many
from bagspace.io.columns.numbers import find_notation
from bagspace.io.columns.roles import find_coords, find_ignored
from bagspace.io.errors import listed
from bagspace.io.input_table import GLANCE, InputTable, Roles, positions
from bagspace.io.options import ReadOptions
from bagspace.utils.messages import option

# A zoom level, x and y, and perhaps a row number.
_MOST_POSITIONS = 4


def select_features(
    table: InputTable, roles: Roles, options: ReadOptions
) -> tuple[InputTable, list[str]]:
    """Check the matrix and keep the columns that are wanted. Also return what options call them."""
    matrix = table.matrix
    if matrix.ndim != 2 or matrix.dtype.kind not in "biuf" or not min(matrix.shape):
        raise table.error(f"its features are {matrix.dtype} of shape {matrix.shape}, not a matrix")
    limits.require_width(table.path, width := matrix.shape[1])
    names = table.matrix_names or positions(width)
    kept = wanted_columns(table, names, options)
    coords = _coords(table, names, roles, options)
    if kept != list(range(width)):
        matrix = by_blocks(matrix, lambda rows: rows[:, kept])
        names = [names[index] for index in kept]
    gaps = find_gaps(matrix, table, names, options)
    if table.matrix_names is None and options.coords is None and isinstance(matrix, np.ndarray):
        _notice_positions(table, matrix, names, options)
    named = table.matrix_names and names
    return replace(table, matrix=matrix, matrix_names=named, coords=coords, gaps=gaps), names


def wanted_columns(table: InputTable, names: list[str], options: ReadOptions) -> list[int]:
    """Those of a matrix's columns that the options leave as features."""
    if not (options.features or options.ignore or options.coords):
        return list(range(len(names)))
    both = [*names, *table.names]  # To ignore an annotation does no harm.
    dropped = set(find_ignored(table, both, options))
    dropped.update(find_coords(table, both, options.coords) if options.coords else ())
    chosen = find_many(table, names, options.features or ["*"], "features")
    if not (kept := [index for index in chosen if index not in dropped]):
        raise table.error("has no column of features left")
    return kept


def _coords(table: InputTable, names: list[str], roles: Roles, options: ReadOptions) -> Any:
    """Two of the matrix's columns, two of those beside it, or the format's own coordinates."""
    roles.pop("axes", None)
    if not options.coords:
        return None if options.coords is False else table.coords
    pair = find_coords(table, [*names, *table.names], options.coords)
    if max(pair) < len(names):
        return densified(table.matrix[:, pair])
    roles["coords"] = find_coords(table, table.names, options.coords)
    return find_notation(table, roles["coords"], options).matrix(roles["coords"], "a coordinate")


def _notice_positions(
    table: InputTable, matrix: Any, names: Sequence[str], options: ReadOptions
) -> None:
    """Some arrays of tiles keep each tile's place among its features."""
    rows = matrix[:: max(1, len(matrix) // GLANCE)]
    is_whole = (rows == np.rint(rows)).all(axis=0) if rows.dtype.kind == "f" else np.array([])
    whole = [index for index in np.flatnonzero(is_whole).tolist() if rows[:, index].max() > 1]
    if len(rows) >= 10 and 2 <= len(whole) <= min(_MOST_POSITIONS, len(names) - len(whole)):
        options.notice(
            f"{table.path}: only the features {listed([names[index] for index in whole])} are "
            "whole numbers. If they say where an instance lies, give "
            + option("coords")
            + " or "
            + option("ignore")
        )
