"""The Cauchy-Schwarz divergence between the Parzen densities of two bags."""

import numpy as np

from bagspace.distances._work import Matrix, Work
from bagspace.utils.validation import check_positive


def compute(work: Work, *, sigma: float | None = None, sigma_scale: float = 1.0) -> Matrix:
    """−log( K(A, B) / √(K(A, A) K(B, B)) ), where K = Σ exp(−c / (2 (2σ)²))."""
    from bagspace.distances._gaussian import log_cosines

    if sigma is None and not work.bags.is_vector:
        raise ValueError(
            "The instances are not vectors, so cauchy_schwarz has no default width for its "
            "kernel. Give `sigma`"
        )
    base = work.bags.n_features**0.5 if sigma is None else sigma
    check_positive("sigma", base)
    check_positive("sigma_scale", sigma_scale)
    width = float(base) * float(sigma_scale)
    if not 1e-100 < width < 1e100:
        raise ValueError(f"sigma must lie between 1e-100 and 1e100, but it is {width:g}")
    values = log_cosines(work, 1 / (8 * width**2))
    return np.abs(values, out=values)
