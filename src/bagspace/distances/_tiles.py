"""Distances between instances, a tile at a time, and their reduction over bags.

A tile holds a value for each pair of instances of two spans of bags. It is small enough to stay
in the processor's cache, and is reduced at once to a value per instance and bag, or per two bags.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from bagspace.bags import Bags, as_bags
from bagspace.bags.rows import densified, frozen
from bagspace.distances._work import TILE, BagSpan, Matrix, Work, check_range, instance_rows, spans
from bagspace.distances.kernels.dense import squared_distances
from bagspace.distances.kernels.reductions import reduce_columns, reduce_rows

# A value for each pair of instances of two spans. The caller may overwrite the result.
Tile = Callable[[BagSpan, BagSpan], Matrix]
# SciPy would estimate their parameters from each tile, and so give every tile another metric.
_FITTED_TO_DATA = ("seuclidean", "se", "s", "mahalanobis", "mahal", "mah")
# Below this share of ‖x‖² + ‖y‖², the product has lost three digits or more.
_CANCELLED = 1e-3
_ENTRIES_AT_ONCE = 2**20


def instance_distances(work: Work) -> Tile:
    """Return a function from a span of `work.bags` and one of `work.others` to their distances."""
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


def dense_rows(work: Work, a: BagSpan, b: BagSpan, dtype: Any = None) -> tuple[Matrix, Matrix]:
    """Two spans' instances as the kernels take them: one object twice, if they are the same."""
    dtype = dtype or work.dtype
    x = frozen(densified(instance_rows(work.bags, a)), dtype)
    if work.is_square and a.rows == b.rows:
        return x, x
    return x, frozen(densified(instance_rows(work.others, b)), dtype)


def _squared(work: Work) -> Tile:
    if _is_sparse_enough(work.bags.whole, work.others.whole):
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
        parts = (instance_rows(bags, span) for span in spans(bags, TILE))
        return np.concatenate([np.einsum("ij,ij->i", x, x, dtype=np.float64) for x in parts])

    left, right = norms(work.bags), norms(work.others)

    def tile(a: BagSpan, b: BagSpan) -> Matrix:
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
                raise ValueError(f"The metric must return one number, not {row[0]!r}") from None
        return values

    return pairs


def _from_scipy(metric: str) -> Callable[[Any, Any], Matrix]:
    from scipy.spatial.distance import cdist

    if metric.lower() in _FITTED_TO_DATA:
        raise ValueError(
            f"The metric {metric!r} has parameters that are estimated from data. Standardise or "
            "whiten the features and use 'euclidean', or pass a function with fixed parameters"
        )
    try:
        cdist(np.eye(2), np.eye(2), metric)
    except ValueError:
        raise ValueError(
            f"Unknown metric {metric!r}. Give 'tanimoto', a metric of SciPy's cdist or a function"
        ) from None
    return lambda xs, ys: cdist(xs.astype(np.float64), ys.astype(np.float64), metric)


def _checked(work: Work, pairs: Callable[[Any, Any], Matrix]) -> Tile:
    def tile(a: BagSpan, b: BagSpan) -> Matrix:
        values = pairs(
            densified(instance_rows(work.bags, a)), densified(instance_rows(work.others, b))
        )
        # A distance of the user's may round to just under zero.
        if not (valid := (values >= -1e-9) & (values <= np.finfo(work.dtype).max)).all():
            i, j = np.argwhere(~valid)[0]
            raise ValueError(
                f"The metric gave {values[i, j]} from {_place(work.bags, a.rows.start + i)} to "
                f"{_place(work.others, b.rows.start + j)}. A distance must be finite and "
                "not negative"
            )
        return np.maximum(values, 0).astype(work.dtype, copy=False)

    return tile


def _place(bags: Bags, row: int) -> str:
    bag = bags.bag_of_instance[row]
    return f"row {row - bags.offsets[bag]} of bag {bags.ids[bag]!r}"


def sparse_distances(left: Any, right: Any, dtype: str) -> Tile:
    """‖x‖² + ‖y‖² − 2 x·y, recomputed from the difference of the rows where that cancels."""
    from scipy.sparse import csr_array

    left, right = csr_array(left, dtype=np.float64), csr_array(right, dtype=np.float64)
    left_norms, right_norms = _norms(left), _norms(right)

    def tile(a: BagSpan, b: BagSpan) -> Matrix:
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


def reduce_instances(
    tile: Tile, a: BagSpan, b: BagSpan, reduction: str, *, both: bool = True
) -> tuple[Matrix, Matrix]:
    """The "min" or "sum" from each instance over each bag.

    Returns instances of `a` × bags of `b`, and bags of `a` × instances of `b` if `both`.
    """
    join = np.minimum if reduction == "min" else np.add
    forward: dict[int, Matrix] = {}
    backward: dict[int, Matrix] = {}
    for i, p in enumerate(pieces(a)):
        for j, q in enumerate(pieces(b)):
            values = tile(p, q)
            part = reduce_columns(values, q.offsets, reduction)
            forward[i] = join(forward[i], part) if j else part
            part = reduce_rows(values, p.offsets if both else p.offsets[:1], reduction)
            backward[j] = join(backward[j], part) if i else part
    return _joined(list(forward.values()), 0), _joined(list(backward.values()), 1)


def reduce_bags(
    tile: Tile, a: BagSpan, b: BagSpan, inner: str, outer: str
) -> tuple[Matrix, Matrix]:
    """Reduce by `inner` over one bag's instances, then by `outer` over the other's, both ways."""
    forward, backward = reduce_instances(tile, a, b, inner)
    return reduce_rows(forward, a.offsets, outer), reduce_columns(backward, b.offsets, outer)


def pair_means(tile: Tile, a: BagSpan, b: BagSpan) -> Matrix:
    """For each pair of bags, the mean over their pairs of instances. (A, B) rounds as (B, A)."""
    by_rows, by_columns = reduce_bags(tile, a, b, "sum", "sum")
    return (by_rows + by_columns) / (2 * np.outer(a.sizes, b.sizes))


def pieces(span: BagSpan, size: int = TILE) -> list[BagSpan]:
    """The span itself, or the parts of its one large bag. The cuts depend on that bag alone."""
    start, stop = span.rows.start, span.rows.stop
    if stop - start <= size:
        return [span]
    parts = [slice(first, min(first + size, stop)) for first in range(start, stop, size)]
    return [BagSpan(span.bags, rows, np.array([0, rows.stop - rows.start])) for rows in parts]


def _joined(parts: list[Matrix], axis: int) -> Matrix:
    return parts[0] if len(parts) == 1 else np.concatenate(parts, axis=axis)
