"""How far a dissimilarity matrix is from being Euclidean, and from being a metric."""

import numpy as np
from numpy.typing import ArrayLike

from bagspace.distances._work import Matrix
from bagspace.utils.machine import require_memory

# Three points on a line are no violation, however their distances were rounded.
_SLACK = 1 - 1e-12
# Up to this many bags, NumPy is done before Numba has loaded.
_FEW = 800


def matrix_properties(distances: ArrayLike) -> dict[str, float]:
    """Measure how non-Euclidean and how non-metric a symmetric dissimilarity matrix is.

    A matrix D holds the distances between points of a Euclidean space exactly when
    G = −½ J (D∘D) J has no negative eigenvalue, where J is the centring matrix. It is metric if it
    obeys the triangle inequality. As in Table 4 of the MInD paper, D is squared even if it holds
    squared distances already.

    Parameters
    ----------
    distances : array-like of shape (n_bags, n_bags)
        A symmetric matrix of finite values that are not negative, such as :func:`bag_distances`
        returns.

    Returns
    -------
    dict
        Three figures, which are all 0 for Euclidean distances:

        - "nef", the negative eigenfraction, is the percentage of the sum of G's absolute
          eigenvalues that the negative ones make up.
        - "ner", the negative eigenratio, is the size of the most negative eigenvalue, divided by
          the largest eigenvalue.
        - "nmf", the non-metric fraction, is the percentage of the combinations of a pair (i, j)
          and a third bag k in which D[i, j] > D[i, k] + D[k, j].

    Examples
    --------
    >>> found = matrix_properties([[0, 1, 4], [1, 0, 1], [4, 1, 0]])
    >>> {name: round(value, 2) for name, value in found.items()}
    {'nef': 20.0, 'ner': 0.25, 'nmf': 33.33}
    """
    matrix = _checked(distances)
    n = len(matrix)
    gram = np.square(matrix / (matrix.max() or 1))
    gram -= gram.mean(axis=0)
    gram -= gram.mean(axis=1, keepdims=True)
    gram /= -2
    values = np.linalg.eigvalsh(gram)
    sizes = np.abs(values)
    negative = sizes[values < -n * np.finfo(np.float64).eps * sizes.max()]
    ratio = 0.0 if not len(negative) else negative[0] / values[-1] if values[-1] > 0 else np.inf
    return {
        "nef": float(100 * negative.sum() / (sizes.sum() or 1)),
        "ner": float(ratio),
        "nmf": 100 * _count_violations(matrix) / max(n * (n - 1) * (n - 2) // 2, 1),
    }


def _checked(distances: ArrayLike) -> Matrix:
    matrix = np.asarray(distances, dtype=np.float64)
    if matrix.ndim != 2 or matrix.shape[0] != matrix.shape[1] or not matrix.size:
        raise ValueError(f"The matrix must be square, but its shape is {matrix.shape}")
    what = f"Finding the eigenvalues for {len(matrix):,} bags"
    require_memory(4 * matrix.nbytes, what, "Use a sample of the bags.")
    if not (valid := np.isfinite(matrix) & (matrix >= 0)).all():
        i, j = np.argwhere(~valid)[0]
        raise ValueError(
            f"Row {i}, column {j} holds {matrix[i, j]}, but a dissimilarity must be finite and "
            "not negative"
        )
    if (uneven := np.abs(matrix - matrix.T) > 1e-6 * matrix.max()).any():
        i, j = np.argwhere(uneven)[0]
        raise ValueError(
            f"The matrix is not symmetric at row {i}, column {j}. Average it with its transpose"
        )
    return np.array(matrix, order="C")


def _count_violations(matrix: Matrix) -> int:
    if len(matrix) > _FEW:
        from bagspace.distances.kernels.triangles import count_shortcuts

        return int(count_shortcuts(matrix, _SLACK))
    return sum(
        int(np.count_nonzero(matrix[:i] + row < _SLACK * row[:i, None]))
        for i, row in enumerate(matrix)
    )
