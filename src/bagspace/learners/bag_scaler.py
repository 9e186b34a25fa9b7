"""Z-scoring the features of bags."""

from collections.abc import Iterator
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from bagspace.bags import Bags, as_bags
from bagspace.learners._checks import match_features, match_storage, record_features

# Sums are taken in float64 on this many values at a time, so float32 data is never doubled.
_BLOCK = 2**18


class BagScaler(TransformerMixin, BaseEstimator, auto_wrap_output_keys=None):  # type: ignore[call-arg]
    """Give each feature mean 0 and variance 1 over all instances.

    Sparse bags are not centred, so that they stay sparse. A constant feature is not divided.
    float32 stays float32.

    Attributes
    ----------
    mean_ : ndarray of shape (n_features,) or None
        What is subtracted; None after fitting on sparse bags.
    scale_ : ndarray of shape (n_features,)
        What each feature is divided by.

    Examples
    --------
    >>> scaled = BagScaler().fit_transform([[[0, 7]], [[4, 7]]])
    >>> scaled.instances.tolist()
    [[-1.0, 0.0], [1.0, 0.0]]
    """

    def fit(self, bags: Any, y: Any = None) -> Self:
        """Learn each feature's mean and standard deviation."""
        bags = as_bags(bags)
        record_features(self, bags)
        moments = _sparse_moments if bags.is_sparse else column_moments
        with np.errstate(over="ignore", invalid="ignore"):
            mean, variance = moments(bags.instances)
        if len(huge := np.flatnonzero(~np.isfinite(variance))):
            raise ValueError(f"The values in column {huge[0]} are too large to be squared")
        self.mean_ = None if bags.is_sparse else mean
        self.scale_ = safe_deviation(mean, variance)
        return self

    def transform(self, bags: Any) -> Bags:
        """Return scaled bags with the same ids."""
        check_is_fitted(self)
        bags = match_features(self, as_bags(bags))
        if self.mean_ is not None:
            bags = match_storage(bags, sparse=False)
        if bags.is_sparse:
            scaled = bags.instances.copy()
            scaled.data /= self.scale_[scaled.indices]
        else:
            scaled = np.empty_like(bags.instances)
            shift = 0.0 if self.mean_ is None else self.mean_
            for rows in _row_blocks(scaled):
                scaled[rows] = (bags.instances[rows] - shift) / self.scale_
        return bags.with_instances(scaled)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array, tags.input_tags.three_d_array = False, True
        tags.input_tags.sparse = True
        return tags


def column_moments(matrix: NDArray[Any]) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Return each column's mean and variance, exact for a constant column."""
    origin = matrix[0].astype(np.float64)
    total, squares = np.zeros((2, matrix.shape[1]))
    for rows in _row_blocks(matrix):
        total += (matrix[rows] - origin).sum(axis=0)
    mean = origin + total / len(matrix)
    for rows in _row_blocks(matrix):
        centred = matrix[rows] - mean
        squares += np.einsum("ij,ij->j", centred, centred)
    return mean, squares / len(matrix)


def safe_deviation(mean: NDArray[Any], variance: NDArray[Any]) -> NDArray[np.float64]:
    """Return the standard deviation, or 1 where it is no more than rounding error."""
    deviation = np.sqrt(variance)
    return np.where(deviation > 16 * np.finfo(np.float64).eps * np.abs(mean), deviation, 1.0)


def _sparse_moments(matrix: Any) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    n_rows, width = matrix.shape
    columns = matrix.indices
    n_zeros = n_rows - np.bincount(columns, minlength=width)
    mean = np.bincount(columns, matrix.data, width) / n_rows
    # The second pass removes the first's rounding, which would pass for variance.
    mean += (np.bincount(columns, matrix.data - mean[columns], width) - n_zeros * mean) / n_rows
    squares = np.bincount(columns, (matrix.data - mean[columns]) ** 2, width)
    return mean, (squares + n_zeros * mean**2) / n_rows


def _row_blocks(matrix: NDArray[Any]) -> Iterator[slice]:
    step = max(1, _BLOCK // matrix.shape[1])
    return (slice(start, start + step) for start in range(0, len(matrix), step))
