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

    The eigenvalues are those of G = −½ J (D∘D) J, with J the centring matrix. D is squared
    even if it holds squared distances already, as in Table 4 of the MInD paper.

    Returns
    -------
    dict
        "nef": 100 × Σ|negative eigenvalues| / Σ|eigenvalues|.
        "ner": |the most negative eigenvalue| / the largest.
        "nmf": the percentage of (pair, third bag) combinations with D_ij > D_ik + D_kj.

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
        raise ValueError(f"Expected a square matrix of dissimilarities, got shape {matrix.shape}")
    require_memory(4 * matrix.nbytes, f"The spectrum of {len(matrix):,} bags", "Use a sample.")
    if not (valid := np.isfinite(matrix) & (matrix >= 0)).all():
        i, j = np.argwhere(~valid)[0]
        raise ValueError(f"Row {i}, column {j} holds {matrix[i, j]}, which is no dissimilarity")
    if (uneven := np.abs(matrix - matrix.T) > 1e-6 * matrix.max()).any():
        i, j = np.argwhere(uneven)[0]
        raise ValueError(f"The matrix is not symmetric at row {i}, column {j}: symmetrize it")
    return np.array(matrix, order="C")


def _count_violations(matrix: Matrix) -> int:
    if len(matrix) > _FEW:
        from bagspace.distances.kernels.triangles import count_shortcuts

        return int(count_shortcuts(matrix, _SLACK))
    return sum(
        int(np.count_nonzero(matrix[:i] + row < _SLACK * row[:i, None]))
        for i, row in enumerate(matrix)
    )
