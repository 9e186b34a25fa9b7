"""How far a dissimilarity matrix is from being Euclidean, and from being a metric."""

import numpy as np
from numpy.typing import ArrayLike


def matrix_properties(distances: ArrayLike) -> dict[str, float]:
    """NEF, NER and NMF of a symmetric matrix."""
    matrix = np.asarray(distances, dtype=np.float64)
    n, squares = len(matrix), matrix**2
    values = np.linalg.eigvalsh(
        -(squares - squares.mean(0) - squares.mean(1)[:, None] + squares.mean()) / 2
    )
    broken = sum(int((matrix[i, :i, None] > matrix[i] + matrix[:i]).sum()) for i in range(n))
    return {
        "nef": float(-100 * values[values < 0].sum() / (np.abs(values).sum() or 1)),
        "ner": float(abs(values[0]) / (values[-1] or 1)),
        "nmf": 100 * broken / max(n * (n - 1) * (n - 2) // 2, 1),
    }
