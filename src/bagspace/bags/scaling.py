"""The arithmetic of z-scoring. Imports no scikit-learn."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from bagspace.bags import Bags
from bagspace.bags.rows import LazyRows, is_dense, is_large, row_blocks
from bagspace.bags.summary import pooled_moments
from bagspace.bags.survey import summaries

# The least number of varying features, and their least evenness, for `are_alike`.
_MANY_FEATURES, _EVENNESS = 128, 0.25


def standardize(bags: Bags) -> Bags:
    """Z-score bags on their own instances, as `BagScaler().fit_transform` does."""
    return apply_scaling(bags, *learn_scaling(bags))


def learn_scaling(values: Any) -> tuple[Any, NDArray[np.float64]]:
    """Return what to subtract from each column, None if they are sparse, and what to divide by.

    The `values` are a matrix, or `Bags`, which need not be read again if they are large.
    """
    mean, deviation = _deviations(values)
    return mean, np.where(deviation > 0, deviation, 1.0)


def are_alike(bags: Bags) -> bool:
    """Whether the features are dense, many and of similar spread, as those of an embedding are.

    The evenness of n features with the variances v is (Σ v)² / (n Σ v²). It is 1 if the variances
    are equal, and 1 / n if one feature has all the variance. Constant features do not count.
    """
    if bags.is_sparse or bags.n_features < _MANY_FEATURES:
        return False
    deviations = _deviations(bags)[1]
    if (count := np.count_nonzero(deviations)) < _MANY_FEATURES:
        return False
    variances = (deviations / deviations.max()) ** 2
    return bool(variances.sum() ** 2 >= _EVENNESS * count * (variances @ variances))


def _deviations(values: Any) -> tuple[Any, NDArray[np.float64]]:
    """As `learn_scaling`, but a constant column has a deviation of 0."""
    matrix, known = (
        (values.matrix, summaries(values)) if isinstance(values, Bags) else (values, None)
    )
    dense = is_dense(matrix)
    with np.errstate(over="ignore", invalid="ignore"):
        moments = _dense_moments if dense else _sparse_moments
        mean, variance = moments(matrix) if known is None else pooled_moments(known)
    if len(huge := np.flatnonzero(~np.isfinite(variance))):
        raise ValueError(f"The values in column {huge[0]} are too large to be squared")
    deviation = np.sqrt(variance)
    # A spread that is no more than rounding error must not be blown up.
    varies = deviation > 16 * np.finfo(np.float64).eps * np.abs(mean)
    return mean if dense else None, np.where(varies, deviation, 0.0)


def apply_scaling(bags: Bags, mean: NDArray[Any] | None, scale: NDArray[Any]) -> Bags:
    """Return scaled bags of the same precision. Sparse bags take no mean."""
    if bags.is_sparse:
        scaled = bags.instances.copy()
        scaled.data /= scale[scaled.indices]
    else:
        lazy = LazyRows(bags.matrix, None, 0.0 if mean is None else mean, scale)
        scaled = lazy if is_large(lazy.shape) else lazy[:]
    result = bags.with_instances(scaled)
    result.gaps = bags.gaps  # The median or mean of scaled values is the scaled median or mean.
    return result


def _dense_moments(matrix: NDArray[Any]) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Return each column's mean and variance, exact for a constant column.

    Sums are taken in float64 a block at a time, so that float32 data is never doubled.
    """
    origin = matrix[0].astype(np.float64)
    total, squares = np.zeros((2, matrix.shape[1]))
    for rows in row_blocks(matrix):
        total += (matrix[rows] - origin).sum(axis=0)
    mean = origin + total / len(matrix)
    for rows in row_blocks(matrix):
        centred = matrix[rows] - mean
        squares += np.einsum("ij,ij->j", centred, centred)
    return mean, squares / len(matrix)


def _sparse_moments(matrix: Any) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    n_rows, width = matrix.shape
    columns = matrix.indices
    n_zeros = n_rows - np.bincount(columns, minlength=width)
    mean = np.bincount(columns, matrix.data, width) / n_rows
    # The second pass removes the first's rounding, which would pass for variance.
    mean += (np.bincount(columns, matrix.data - mean[columns], width) - n_zeros * mean) / n_rows
    squares = np.bincount(columns, (matrix.data - mean[columns]) ** 2, width)
    return mean, (squares + n_zeros * mean**2) / n_rows
