"""The rectangular assignment problem, for the many small problems of a tile.

Calling SciPy on such a problem costs many times what solving it takes. This is the method of
shortest augmenting paths: each row in turn takes a column, along the cheapest chain of
reassignments that ends in a free one.
"""

from typing import Any, NamedTuple

import numpy as np
from numba import njit

from bagspace.distances._work import Matrix

_FREE = -1
# Nothing is allocated below, so counting references would only cost time.
_OPTIONS: dict[str, Any] = {"_nrt": False, "error_model": "numpy"}


class _Scratch(NamedTuple):
    """Room for the largest problem, whose rows are the smaller bag."""

    cost: Matrix
    # Per column:
    owner: Matrix  # the row that has it
    price: Matrix  # added to its costs, it makes each row's column that row's cheapest
    reach: Matrix  # the cost of the cheapest chain found to it
    previous: Matrix  # the column before it in that chain
    closed: Matrix  # whether that chain is final


def matching_costs(tile: Matrix, rows: Matrix, columns: Matrix, wanted: Matrix) -> Matrix:
    """The least mean cost in each `wanted` block of `tile`, cut at the offsets; 0 in the others."""
    result = np.zeros(wanted.shape)
    heights, widths = np.diff(rows)[:, None], np.diff(columns)
    n = int(np.minimum(heights, widths).max(where=wanted, initial=1))
    m = int(np.maximum(heights, widths).max(where=wanted, initial=1))
    scratch = _Scratch(np.empty((n, m)), *(np.empty(m, k) for k in ("i8", "f8", "f8", "i8", "?")))
    _solve_blocks(tile, rows, columns, wanted, scratch, result)
    return result


@njit(forceinline=True, **_OPTIONS)
def _assign(s: _Scratch, first: int, m: int) -> None:
    """Dijkstra from row `first` to the nearest free column; then shift the rows of that chain."""
    for j in range(m):
        s.reach[j], s.closed[j] = np.inf, False
    row, column, spent, length = first, _FREE, 0.0, 0.0
    while row != _FREE:
        nearest, length = 0, np.inf
        for j in range(m):
            if s.closed[j]:
                continue
            reached = spent + (s.cost[row, j] + s.price[j])
            if reached < s.reach[j]:
                s.reach[j], s.previous[j] = reached, column
            # Among equals a free column ends the search, which matters where instances repeat.
            if s.reach[j] < length or (s.reach[j] == length and s.owner[j] == _FREE):
                nearest, length = j, s.reach[j]
        column, row = nearest, s.owner[nearest]
        if row != _FREE:
            s.closed[column] = True
            spent = length - (s.cost[row, column] + s.price[column])
    for j in range(m):
        if s.closed[j]:
            s.price[j] += length - s.reach[j]
    while s.previous[column] != _FREE:
        s.owner[column] = s.owner[s.previous[column]]
        column = s.previous[column]
    s.owner[column] = first


@njit(forceinline=True, **_OPTIONS)
def _is_transposed(tile: Matrix, top: int, left: int, n: int, m: int) -> bool:
    """Choose the same orientation for a problem and its transpose, and so the same rounding."""
    if n == m:
        for i in range(n):
            for j in range(i):
                if tile[top + i, left + j] != tile[top + j, left + i]:
                    return tile[top + i, left + j] < tile[top + j, left + i]
    return n > m


@njit(cache=True, nogil=True, **_OPTIONS)
def _solve_blocks(
    tile: Matrix, rows: Matrix, columns: Matrix, wanted: Matrix, s: _Scratch, out: Matrix
) -> None:
    for a in range(len(rows) - 1):
        for b in range(len(columns) - 1):
            if not wanted[a, b]:
                continue
            top, left = rows[a], columns[b]
            n, m = rows[a + 1] - top, columns[b + 1] - left
            transposed = _is_transposed(tile, top, left, n, m)
            if transposed:
                n, m = m, n
            for j in range(m):
                s.owner[j], s.price[j] = _FREE, 0.0
            for i in range(n):
                for j in range(m):
                    p, q = (j, i) if transposed else (i, j)
                    s.cost[i, j] = tile[top + p, left + q]
                _assign(s, i, m)
            total = 0.0
            for j in range(m):
                if s.owner[j] != _FREE:
                    total += s.cost[s.owner[j], j]
            out[a, b] = total / n
