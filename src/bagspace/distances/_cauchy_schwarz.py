"""The Cauchy-Schwarz divergence between the Parzen densities of two bags."""

import numpy as np

from bagspace.distances._gaussian import log_cosines
from bagspace.distances._work import Matrix, Work

SYMMETRIC = True


def compute(work: Work, *, sigma: float | None = None, sigma_scale: float = 1.0) -> Matrix:
    width = sigma_scale * (work.bags.n_features**0.5 if sigma is None else sigma)
    weights = np.ones(work.bags.n_instances), np.ones(work.others.n_instances)
    return np.abs(log_cosines(work, 1 / (8 * width**2), weights))
