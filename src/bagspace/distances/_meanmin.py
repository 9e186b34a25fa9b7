"""meanmin: the mean of the distances from one bag's instances to their nearest in the other."""

from bagspace.distances._point_set import reduce_tiles
from bagspace.distances._work import Matrix, Work

SYMMETRIC = False
STATISTIC = "mean"


def compute(work: Work, symmetrize: str | None = None) -> Matrix:
    return reduce_tiles(work, STATISTIC, symmetrize)
