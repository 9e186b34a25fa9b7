"""Counting violations of the triangle inequality in a large matrix."""

from numba import njit

from bagspace.distances._work import Matrix

# So many rows stay in the cache while the earlier ones pass by.
_BAND = 12


@njit(cache=True, nogil=True)
def count_shortcuts(matrix: Matrix, slack: float) -> int:
    """The number of (i, j < i, k) with D_ik + D_jk < slack × D_ij."""
    n, count = len(matrix), 0
    for band in range(0, n, _BAND):
        stop = min(band + _BAND, n)
        for j in range(stop):
            for i in range(max(band, j + 1), stop):
                direct = slack * matrix[i, j]
                for k in range(n):
                    count += matrix[i, k] + matrix[j, k] < direct
    return count
