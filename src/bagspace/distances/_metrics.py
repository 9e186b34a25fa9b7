"""Distances between instances, a tile at a time."""

from collections.abc import Callable
from typing import Any

import numpy as np

from bagspace.bags import Bags, as_bags
from bagspace.bags.rows import densified, frozen
from bagspace.distances._tiles import Tile
from bagspace.distances._work import TILE, Matrix, Run, Work, check_range, instance_rows, runs
from bagspace.distances.kernels.dense import squared_distances

# SciPy would estimate their parameters from each tile, and so give every tile another metric.
_FITTED_TO_DATA = ("seuclidean", "se", "s", "mahalanobis", "mahal", "mah")


def instance_distances(work: Work) -> Tile:
    """Return a function from a run of `work.bags` and one of `work.others` to their distances."""
    if callable(work.metric):
        return _checked(work, _from_function(work.metric))
    if work.metric not in ("sqeuclidean", "euclidean", "tanimoto"):
        as_bags(work.bags)
        return _checked(work, _from_scipy(work.metric))
    check_range(work)
    squared = _squared(work)
    if work.metric == "euclidean":
        return lambda a, b: np.sqrt(squared(a, b))
    return squared if work.metric == "sqeuclidean" else _tanimoto(work, squared)


def is_dense_euclidean(work: Work) -> bool:
    """Whether the distances are those of `kernels.dense`, or their roots."""
    return work.metric in ("sqeuclidean", "euclidean") and not _is_sparse_enough(
        as_bags(work.bags).whole, as_bags(work.others).whole
    )


def dense_rows(work: Work, a: Run, b: Run) -> tuple[Matrix, Matrix]:
    """Two runs' instances as the kernels take them: one object twice, if they are the same."""
    x = frozen(densified(instance_rows(work.bags, a)), work.dtype)
    if work.is_square and a.rows == b.rows:
        return x, x
    return x, frozen(densified(instance_rows(work.others, b)), work.dtype)


def _squared(work: Work) -> Tile:
    if _is_sparse_enough(work.bags.whole, work.others.whole):
        from bagspace.distances.kernels.sparse import sparse_distances

        return sparse_distances(work.bags.instances, work.others.instances, work.dtype)
    return lambda a, b: squared_distances(*dense_rows(work, a, b), work.dtype)


def _is_sparse_enough(bags: Bags, others: Bags) -> bool:
    """Compare the measured nanoseconds per pair of a sparse product and of a densified tile."""
    if not (bags.is_sparse or others.is_sparse):
        return False
    width = bags.n_features
    filled = [b.instances.nnz / b.n_instances if b.is_sparse else width for b in (bags, others)]
    return bool(15 + 3 * filled[0] * filled[1] / width < 0.045 * width)


def _tanimoto(work: Work, squared: Tile) -> Tile:
    """1 − x·y / (‖x‖² + ‖y‖² − x·y), written in ‖x − y‖² so that nothing cancels."""

    def norms(bags: Bags) -> Matrix:
        if bags.is_sparse:
            return bags.instances.astype(np.float64).power(2).sum(axis=1)
        parts = (instance_rows(bags, run) for run in runs(bags, TILE))
        return np.concatenate([np.einsum("ij,ij->i", x, x, dtype=np.float64) for x in parts])

    left, right = norms(work.bags), norms(work.others)

    def tile(a: Run, b: Run) -> Matrix:
        apart = squared(a, b)
        union = (left[a.rows, None] + right[b.rows] + apart) / 2
        return np.divide(apart, union, out=apart, where=apart > 0)

    return tile


def _from_function(metric: Callable[[Any, Any], float]) -> Callable[[Any, Any], Matrix]:
    def pairs(xs: Any, ys: Any) -> Matrix:
        values = np.empty((len(xs), len(ys)))
        for i, x in enumerate(xs):
            row = [metric(x, y) for y in ys]
            try:
                values[i] = row
            except (TypeError, ValueError):
                raise ValueError(f"The metric must give one number, not {row[0]!r}") from None
        return values

    return pairs


def _from_scipy(metric: str) -> Callable[[Any, Any], Matrix]:
    from scipy.spatial.distance import cdist

    if metric.lower() in _FITTED_TO_DATA:
        raise ValueError(
            f"The metric {metric!r} has parameters that are estimated from data. Standardise or "
            "whiten the features and use 'euclidean', or pass a function that holds them."
        )
    try:
        cdist(np.eye(2), np.eye(2), metric)
    except ValueError:
        raise ValueError(
            f"Unknown metric {metric!r}; give 'tanimoto', a metric of SciPy's cdist or a function"
        ) from None
    return lambda xs, ys: cdist(xs.astype(np.float64), ys.astype(np.float64), metric)


def _checked(work: Work, pairs: Callable[[Any, Any], Matrix]) -> Tile:
    def tile(a: Run, b: Run) -> Matrix:
        values = pairs(
            densified(instance_rows(work.bags, a)), densified(instance_rows(work.others, b))
        )
        # A distance of the user's may round to just under zero.
        if not (valid := (values >= -1e-9) & (values <= np.finfo(work.dtype).max)).all():
            i, j = np.argwhere(~valid)[0]
            raise ValueError(
                f"The metric gave {values[i, j]} from {_place(work.bags, a.rows.start + i)} to "
                f"{_place(work.others, b.rows.start + j)}; a distance is finite and not negative"
            )
        return np.maximum(values, 0).astype(work.dtype, copy=False)

    return tile


def _place(bags: Bags, row: int) -> str:
    bag = bags.bag_of_instance[row]
    return f"row {row - bags.offsets[bag]} of bag {bags.ids[bag]!r}"
