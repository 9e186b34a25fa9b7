"""Squared Euclidean distances between sparse rows."""

from typing import Any

import numpy as np
from scipy.sparse import csr_array

from bagspace.distances._tiles import Tile
from bagspace.distances._work import Matrix, Run

# Below this share of ‖x‖² + ‖y‖², the product has lost three digits or more.
_CANCELLED = 1e-3
_ENTRIES_AT_ONCE = 2**20


def sparse_distances(left: Any, right: Any, dtype: str) -> Tile:
    """‖x‖² + ‖y‖² − 2 x·y, recomputed from the difference of the rows where that cancels."""
    left, right = csr_array(left, dtype=np.float64), csr_array(right, dtype=np.float64)
    left_norms, right_norms = _norms(left), _norms(right)

    def tile(a: Run, b: Run) -> Matrix:
        x, y = left[a.rows], right[b.rows]
        scale = left_norms[a.rows, None] + right_norms[b.rows]
        values = (x @ y.T).toarray(order="C")
        values *= -2
        values += scale
        scale *= _CANCELLED
        small = np.flatnonzero(values < scale)
        longest = max(np.diff(x.indptr).max(), np.diff(y.indptr).max(), 1)
        step = max(_ENTRIES_AT_ONCE // int(longest), 1)
        for start in range(0, len(small), step):
            i, j = np.divmod(small[start : start + step], values.shape[1])
            values[i, j] = _norms(x[i] - y[j])
        return values.astype(dtype, copy=False)

    return tile


def _norms(rows: Any) -> Matrix:
    owners = np.repeat(np.arange(rows.shape[0]), np.diff(rows.indptr))
    return np.bincount(owners, rows.data**2, rows.shape[0]).astype(np.float64, copy=False)
