"""meanmean: the mean distance over all pairs of instances."""

import numpy as np

from bagspace.bags import Bags
from bagspace.distances._work import BagSpan, Matrix, Work, check_range, spans


def compute(work: Work) -> Matrix:
    if work.metric == "sqeuclidean" and not (work.bags.is_sparse or work.others.is_sparse):
        return _from_moments(work)
    from bagspace.distances._tiles import instance_distances, pair_means

    distances = instance_distances(work)
    return work.fill(lambda a, b: pair_means(distances, a, b))


def _from_moments(work: Work) -> Matrix:
    """‖μ_A − μ_B‖² plus the total variances of A and of B."""
    check_range(work)
    left = _moments(work.bags)
    right = left if work.is_square else _moments(work.others)

    def block(a: BagSpan, b: BagSpan) -> Matrix:
        values = left[2][a.bags, None] + right[2][b.bags]
        step = max(2**16 // right[0][b.bags].size, 1)
        for start in range(0, len(values), step):
            gap = left[0][a.bags][start : start + step, None] - right[0][b.bags]
            gap += left[1][a.bags][start : start + step, None] - right[1][b.bags]
            values[start : start + step] += np.einsum("ijk,ijk->ij", gap, gap)
        return values

    # Instances cost nothing here, so a span may hold some hundred bags of any size.
    return work.fill(block, size=128 * work.bags.n_instances // len(work.bags))


def _moments(bags: Bags) -> tuple[Matrix, Matrix, Matrix]:
    """Each bag's first instance, its mean's offset from that, and its total variance.

    The mean is kept in two parts because their sum would round away small gaps far from zero.
    """
    anchors = bags.matrix[bags.offsets[:-1]].astype(np.float64)
    shifts, variances = np.empty_like(anchors), np.empty(len(bags))
    for span in spans(bags, 4096):
        starts, sizes = span.offsets[:-1], span.sizes
        centred = bags.matrix[span.rows] - anchors[span.bags].repeat(sizes, axis=0)
        shifts[span.bags] = np.add.reduceat(centred, starts) / sizes[:, None]
        centred -= shifts[span.bags].repeat(sizes, axis=0)
        squares = np.einsum("ij,ij->i", centred, centred)
        variances[span.bags] = np.add.reduceat(squares, starts) / sizes
    return anchors, shifts, variances
