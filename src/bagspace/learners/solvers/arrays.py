"""The arrays that learners and solvers pass around.

Dense and sparse instances are given one form, `Rows`, so that each compiled loop has one signature.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from bagspace.bags.rows import densified, frozen
from bagspace.utils.machine import require_memory

Floats = NDArray[np.float64]
Indices = NDArray[np.int64]
# Classes or groups, numbered from 0.
Codes = NDArray[np.int64]

FEWER_INSTANCES = "Use fewer instances, such as a sample of each bag from summarize_bags."

# A dense matrix, then CSR's values, columns and row starts. The half that is not in use has no
# rows; the dense half always has the right number of columns.
Rows = tuple[NDArray[np.float64], NDArray[np.float64], NDArray[np.uint32], NDArray[np.int64]]


def as_rows(instances: Any) -> Rows:
    """Hand a dense or CSR matrix to compiled code, in float64."""
    if instances.dtype != np.float64:
        require_memory(8 * instances.size, "A float64 copy of the instances", FEWER_INSTANCES)
    if isinstance(instances, np.ndarray):
        dense, values, columns, starts = instances, [], [], []
    else:
        dense = np.empty((0, instances.shape[1]))
        values, columns, starts = instances.data, instances.indices, instances.indptr
    return (
        frozen(dense, np.float64),
        frozen(values, np.float64),
        frozen(columns, np.uint32),
        frozen(starts, np.int64),
    )


def recentre(instances: Any) -> tuple[Any, NDArray[np.float64]]:
    """Centre those columns of a sparse matrix that have no zeros. Return the matrix and the shift.

    The sparse loops measure from the origin and then correct, which would lose every digit of a
    column such as a timestamp. The dense loops take differences and need no shift.
    """
    count, width = instances.shape
    if isinstance(instances, np.ndarray):
        return instances, np.zeros(width)
    columns = instances.indices
    is_full = np.bincount(columns, minlength=width) == count
    shift = np.where(is_full, np.bincount(columns, instances.data, width) / count, 0.0)
    centred = instances.astype(np.float64)
    centred.data -= shift[columns]
    return centred, shift


def to_dense(instances: Any) -> NDArray[np.float64]:
    """A few rows or columns of a dense or sparse matrix, as a float64 array."""
    return np.asarray(densified(instances), dtype=np.float64)
