"""Distances between instances, a tile at a time."""

from collections.abc import Callable
from typing import Any

import numpy as np

from bagspace.bags import as_bags
from bagspace.distances._work import Matrix, Work

Costs = Callable[[slice, slice], Matrix]


def instance_costs(work: Work) -> Costs:
    """Return a function from rows of `work.bags` and of `work.others` to their distances."""
    from scipy.spatial.distance import cdist

    left, right, metric = work.bags.instances, work.others.instances, work.metric
    if callable(metric):
        return lambda a, b: np.array(
            [[metric(x, y) for y in _dense(right[b])] for x in _dense(left[a])], dtype=work.dtype
        )
    as_bags(work.bags)
    if metric == "tanimoto":
        return lambda a, b: _tanimoto(_dense(left[a]), _dense(right[b]))
    return lambda a, b: cdist(_dense(left[a]), _dense(right[b]), metric).astype(work.dtype)


def _tanimoto(x: Matrix, y: Matrix) -> Matrix:
    from scipy.spatial.distance import cdist

    apart = cdist(x, y, "sqeuclidean")
    return np.divide(apart, apart + x @ y.T, out=np.zeros_like(apart), where=apart > 0)


def _dense(rows: Any) -> Matrix:
    return rows if isinstance(rows, np.ndarray) else rows.toarray()
