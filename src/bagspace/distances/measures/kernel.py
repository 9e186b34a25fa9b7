"""The normalised set kernel, and miGraph's weighting of it."""

import numpy as np

from bagspace.bags import Bags, as_bags
from bagspace.distances._work import Matrix, Work, spans
from bagspace.utils.validation import check_choice, check_positive


def compute(work: Work, *, gamma: float | None = None, weighting: str = "uniform") -> Matrix:
    """K(A, B) / √(K(A, A) K(B, B)), where K = Σ w w′ exp(−gamma c), by default with 1 / d."""
    from bagspace.distances._gaussian import log_cosines

    check_choice("weighting", weighting, ("uniform", "graph"))
    if gamma is not None:
        check_positive("gamma", gamma)
    weigh = _graph_weights if weighting == "graph" else None
    width = 1 / as_bags(work.bags).n_features if gamma is None else float(gamma)
    values = log_cosines(work, width, weigh)
    return np.exp(values, out=values)


def _graph_weights(bags: Bags) -> Matrix:
    """1 / the number of its bag's instances, itself included, within the bag's mean distance."""
    from bagspace.distances._tiles import instance_distances, pieces

    distances = instance_distances(Work(bags, bags, "euclidean"))
    counts = np.zeros(bags.n_instances)
    for bag, size in zip(spans(bags, 1), bags.sizes.tolist(), strict=True):
        tiles = [(p, q) for p in pieces(bag) for q in pieces(bag)]
        mean = sum(distances(p, q).sum() for p, q in tiles) / max(size * (size - 1), 1)
        for p, q in tiles:
            # The slack keeps rounding from deciding about distances that equal the mean.
            counts[p.rows] += (distances(p, q) <= mean * (1 + 1e-12)).sum(axis=1)
    return 1 / counts
