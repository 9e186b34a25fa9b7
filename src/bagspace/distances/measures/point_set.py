"""minmin, meanmin and maxmin: a statistic of the distances to the nearest instances."""

from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from bagspace.distances._work import BagSpan, Matrix, Work, combine


def reduce_table(table: Matrix, offsets: NDArray[np.int64], statistic: str) -> Matrix:
    """Reduce each bag's rows of a nearest-instance table, to the same bits as `compute`."""
    reduction = {"min": np.minimum, "mean": np.add, "max": np.maximum}[statistic]
    result = np.empty((len(offsets) - 1, table.shape[1]), dtype=table.dtype)
    for row, (start, stop) in zip(result, pairwise(offsets), strict=True):
        reduction.reduce(table[start:stop], axis=0, out=row)
    if statistic == "mean":
        result /= np.diff(offsets)[:, None]
    return result


def compute(work: Work, statistic: str, symmetrize: str | None) -> Matrix:
    """Get both directions from one pass over the instance pairs, without holding the table."""
    from bagspace.distances._minima import each_minima
    from bagspace.distances.kernels.reductions import reduce_columns

    result = work.allocate()
    reduction = "sum" if statistic == "mean" else statistic
    both = work.is_mirrored or symmetrize is not None

    def directed(table: Matrix, span: BagSpan) -> Matrix:
        values = reduce_columns(table, span.offsets, reduction)
        if statistic == "mean":
            values /= span.sizes
        return values

    def task(a: BagSpan, b: BagSpan, to_b: Matrix, to_a: Matrix) -> None:
        forward = directed(to_b, a).T
        backward = directed(to_a, b) if both else forward
        result[a.bags, b.bags] = values = combine(forward, backward, symmetrize)
        if work.is_mirrored:
            result[b.bags, a.bags] = (backward if symmetrize is None else values).T

    each_minima(work, task, both=both)
    return result
