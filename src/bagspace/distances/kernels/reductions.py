"""The minimum, sum or maximum over each bag's rows or columns of a tile.

Both directions take a bag's instances in order, so a tile and its transpose agree to the bit.
"""

import numpy as np
from numba import njit
from numpy.typing import NDArray

from bagspace.distances._work import Matrix

_CODES = {"min": 0, "sum": 1, "max": 2}


def reduce_rows(tile: Matrix, offsets: NDArray[np.int64], reduction: str) -> Matrix:
    """One row for each bag."""
    result = np.empty((len(offsets) - 1, tile.shape[1]), dtype=tile.dtype)
    _down(tile, offsets, _CODES[reduction], result)
    return result


def reduce_columns(tile: Matrix, offsets: NDArray[np.int64], reduction: str) -> Matrix:
    """One column for each bag."""
    result = np.empty((len(tile), len(offsets) - 1), dtype=tile.dtype)
    _across(tile, offsets, _CODES[reduction], result)
    return result


@njit
def _join(code: int, a: float, b: float) -> float:
    return min(a, b) if code == 0 else a + b if code == 1 else max(a, b)


@njit(cache=True, nogil=True)
def _down(tile: Matrix, offsets: NDArray[np.int64], code: int, out: Matrix) -> None:
    # Without the added zero LLVM stores conditionally, and then does not vectorise the loop.
    zero = out.dtype.type(0)
    for bag in range(len(out)):
        first = offsets[bag]
        for k in range(tile.shape[1]):
            out[bag, k] = tile[first, k]
        for row in range(first + 1, offsets[bag + 1]):
            for k in range(tile.shape[1]):
                out[bag, k] = _join(code, out[bag, k], tile[row, k]) + zero


@njit(cache=True, nogil=True)
def _across(tile: Matrix, offsets: NDArray[np.int64], code: int, out: Matrix) -> None:
    # Four rows at once share the cost of short loops. Unsigned indices need no wrap-around check.
    last = len(tile) - 1
    for p in range(0, len(tile), 4):
        q, r, s = min(p + 1, last), min(p + 2, last), min(p + 3, last)
        for bag in range(out.shape[1]):
            k, stop = np.uint64(offsets[bag]), np.uint64(offsets[bag + 1])
            a, b, c, d = tile[p, k], tile[q, k], tile[r, k], tile[s, k]
            k += np.uint64(1)
            while k < stop:
                a, b = _join(code, a, tile[p, k]), _join(code, b, tile[q, k])
                c, d = _join(code, c, tile[r, k]), _join(code, d, tile[s, k])
                k += np.uint64(1)
            out[p, bag], out[q, bag], out[r, bag], out[s, bag] = a, b, c, d
