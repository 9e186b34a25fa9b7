"""Feature scalings and kernels."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numba import njit
from scipy.sparse import csr_array, issparse

from bagspace.bags import Bags
from bagspace.bags.scaling import learn_scaling
from bagspace.bags.segments import TABLE_SIZE, bag_means, bag_runs, extremes_and_means
from bagspace.bags.survey import bag_statistics, summaries
from bagspace.learners.base.parts import part
from bagspace.learners.solvers.arrays import Floats, to_dense

_SPARSE_COLUMNS = 1500
# Whitening leaves alone the directions that have well under this share of a feature's variance.
_FAINT = 0.3


def is_wide(bags: Bags) -> bool:
    """Whether the features are sparse, and too many to be made dense."""
    return dense_width(bags) < bags.n_features


def dense_width(bags: Bags) -> int:
    """The number of columns that `Columns` keeps."""
    return min(bags.n_features, _SPARSE_COLUMNS) if bags.is_sparse else bags.n_features


@part("columns")
class Columns:
    """Makes instances dense, centred and perhaps z-scored.

    Of wide sparse data it keeps the columns that are most often used.
    """

    def __init__(self, bags: Bags, standardize: bool) -> None:
        self.kept, matrix = None, bags.matrix
        if is_wide(bags):
            uses = np.bincount(matrix.indices, minlength=bags.n_features)
            self.kept = np.sort(np.argsort(-uses, kind="stable")[:_SPARSE_COLUMNS])
            matrix = matrix[:, self.kept]
        mean, scale = learn_scaling(bags if self.kept is None else matrix)
        self.mean = matrix.mean(axis=0, dtype=np.float64) if mean is None else mean
        self.scale = scale if standardize else np.ones_like(scale)

    def __call__(self, instances: Any) -> Floats:
        kept = instances if self.kept is None else instances[:, self.kept]
        values = to_dense(kept) - self.mean
        values /= self.scale
        return values

    def runs(self, bags: Bags, width: int = 0) -> Iterator[tuple[Bags, Floats]]:
        """Yield a few bags at a time with their values, leaving room for `width` more columns."""
        for run in bag_runs(bags, TABLE_SIZE // (len(self.mean) + width)):
            yield run, self(run.instances)

    def means(self, bags: Bags) -> Floats:
        """The mean of each bag's values."""
        if summaries(bags) is not None:
            return self(*bag_statistics(bags, "mean"))
        return np.concatenate([bag_means(values, run) for run, values in self.runs(bags)])

    def extremes_and_means(self, bags: Bags) -> Floats:
        """The minima, the maxima and the means of each bag's values, side by side."""
        if summaries(bags) is not None:
            return np.hstack([*map(self, bag_statistics(bags, "low", "high", "mean"))])
        rows = [np.hstack(extremes_and_means(values, run)) for run, values in self.runs(bags)]
        return np.concatenate(rows)


@part("directions")
class Directions:
    """Keeps all the columns of wide sparse data: roots of the values, in rows of length 1.

    Z-scores would let the rarest words decide, and raw counts the longest pages.
    """

    def __call__(self, instances: Any) -> Any:
        roots = signed_root(instances.astype(np.float64))
        return csr_array(roots.multiply(1 / unit(np.sqrt(_squared_lengths(roots)))[:, None]))

    def runs(self, bags: Bags, width: int) -> Iterator[tuple[Bags, Any]]:
        return ((run, self(run.instances)) for run in bag_runs(bags, TABLE_SIZE // width))


@part("whitened")
class Whitened:
    """Evens out the variance of a dense sample's principal axes; leaves sparse rows as they are."""

    def __init__(self, sample: Any) -> None:
        self.axes = None
        if not issparse(sample):
            _, sizes, axes = np.linalg.svd(sample - sample.mean(axis=0), full_matrices=False)
            variances = sizes**2 / unit((sizes**2).sum()) * sample.shape[1]
            self.axes = axes.T * np.sqrt(1 - (1 + variances / _FAINT) ** -0.5)

    def __call__(self, values: Any) -> Any:
        if self.axes is None:
            return values
        return values - np.linalg.multi_dot([values, self.axes, self.axes.T])


@part("ranks")
class Ranks:
    """Replaces a value by the share of its column's reference values below it; ties count half."""

    def __init__(self, reference: Floats) -> None:
        self.columns = np.sort(np.ascontiguousarray(reference.T), axis=1)

    def __call__(self, values: Floats) -> Floats:
        counts = _count_below(self.columns, np.ascontiguousarray(values.T, dtype=np.float64))
        return counts.T / (2 * self.columns.shape[1])


@njit(cache=True, nogil=True)
def _count_below(known: Floats, values: Floats) -> Floats:
    """Row by row, the sum of the left and the right `searchsorted`, several times as fast.

    All values take each step of their bisections together, so that none waits for the one before.
    """
    counts = np.empty(values.shape)
    for row in range(len(known)):
        line, queries, size = known[row], values[row], known.shape[1]
        left, right = np.zeros(len(queries), np.uint64), np.zeros(len(queries), np.uint64)
        while size > 1:
            half = np.uint64(size // 2)
            for i in range(len(queries)):
                left[i] += half * np.uint64(line[left[i] + half] < queries[i])
                right[i] += half * np.uint64(line[right[i] + half] <= queries[i])
            size -= size // 2
        counts[row] = left + right
        counts[row] += line[left] < queries
        counts[row] += line[right] <= queries
    return counts


def squared_distances(rows: Any, others: Any) -> Floats:
    """Squared distances between roughly centred rows. They are fast, and only nearly exact."""
    lengths, other_lengths = _squared_lengths(rows), _squared_lengths(others)
    if issparse(rows):
        result = lengths[:, None] + other_lengths - 2 * (rows @ others.T).toarray()
    else:  # Two more columns spare two passes over the result.
        left = np.c_[rows, lengths, np.ones(len(rows))]
        result = left @ np.c_[-2 * others, np.ones(len(others)), other_lengths].T
    return np.maximum(result, 0, out=result)


def _squared_lengths(rows: Any) -> Floats:
    return rows.power(2).sum(axis=1) if issparse(rows) else np.einsum("ij,ij->i", rows, rows)


def signed_root(values: Any) -> Any:
    if issparse(values):
        return csr_array(values.sign().multiply(abs(values).sqrt()))
    return np.sign(values) * np.sqrt(np.abs(values))


def unit(size: Any) -> Any:
    """Something to divide by: the size itself, or 1 where it is zero."""
    return np.where(size > 0, size, 1.0)
