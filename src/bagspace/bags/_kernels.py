"""Compiled loops over the values of large bags. Small data never imports them."""

from typing import Any

import numpy as np
from numba import njit
from numpy.typing import NDArray


@njit(cache=True, nogil=True)
def widen(halves: NDArray[np.uint16], out: NDArray[np.float32]) -> None:
    """Turn the bits of float16 numbers into float32, over ten times as fast as NumPy does."""
    for index in range(len(halves)):
        size = np.uint32(halves[index] & 0x7FFF)
        bias = np.uint32(224 if size >= 0x7C00 else 112)  # Infinity and NaN stay what they are.
        normal = np.uint32((size << 13) + (bias << 23)).view(np.float32)
        value = np.float32(np.int32(size)) * np.float32(2**-24) if size < 0x400 else normal
        out[index] = -value if halves[index] & 0x8000 else value


@njit(cache=True, nogil=True)
def accumulate(
    rows: NDArray[Any],
    factors: NDArray[np.uint64],
    origin: NDArray[np.float64],
    extremes: NDArray[Any],
    sums: NDArray[np.float64],
    digests: NDArray[np.uint64],
) -> None:
    """Update each column's extremes, and its sum and sum of squares about `origin`.

    Also write each row's digest, by the formula of `bagspace.bags.digests`.
    """
    low, high, total, squares = extremes[0], extremes[1], sums[0], sums[1]
    for index in range(len(rows)):
        row, digest = rows[index], np.uint64(0)
        for column in range(len(row)):
            low[column] = row[column] if row[column] < low[column] else low[column]
            high[column] = row[column] if row[column] > high[column] else high[column]
        for column in range(len(row)):
            departure = np.float64(row[column]) - origin[column]
            total[column] += departure
            squares[column] += departure * departure
        for column in range(len(row)):
            bits = np.float64(np.float64(row[column]) + 0.0).view(np.uint64)
            digest += ((bits + np.uint64(1 << 28)) >> np.uint64(29)) * factors[column]
        digests[index] = digest
