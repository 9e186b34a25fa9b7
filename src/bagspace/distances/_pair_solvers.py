"""The loop that emd and matching share, which solves a problem for each pair of bags."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from bagspace.distances._work import BagSpan, Matrix, Work
from bagspace.utils.machine import require_memory


@dataclass(frozen=True)
class Solvers:
    """A compiled solver for all the small problems of a tile, and a library's for a large one."""

    name: str
    # From a tile of costs, the bags' offsets in it and the wanted pairs, to their values.
    small: Callable[[Matrix, Matrix, Matrix, Matrix], Matrix]
    # From the costs, with the larger bag as rows, and the two bags' ids.
    large: Callable[[Matrix, str, str], float]
    # A problem is large once both bags, or their product, exceed these.
    few_instances: int
    few_pairs: int
    bytes_per_cost: int


def solve_pairs(work: Work, solvers: Solvers, to_cost: np.ufunc | None = None) -> Matrix:
    """Solve every pair's problem, whose costs are `to_cost` of the instance distances."""
    # Local, so that reading a stored matrix does not load Numba.
    from bagspace.distances._tiles import instance_distances

    _require_room(work, solvers)
    distances = instance_distances(work)

    def block(a: BagSpan, b: BagSpan) -> Matrix:
        costs = distances(a, b).astype(np.float64, copy=False)
        if to_cost is not None:
            to_cost(costs, out=costs)
        if work.metric != "sqeuclidean" and costs.max() > 1e290:
            raise ValueError(
                f"The distances between instances are too large for {solvers.name}. Scale the "
                "features, or make the metric return smaller values"
            )
        wanted = np.ones((len(a.sizes), len(b.sizes)), dtype=bool)
        is_diagonal = work.is_mirrored and a.bags == b.bags
        if is_diagonal:
            wanted = np.triu(wanted, 1 if work.metric == "sqeuclidean" else 0)
        large = np.minimum.outer(a.sizes, b.sizes) > solvers.few_instances
        large |= np.outer(a.sizes, b.sizes) > solvers.few_pairs
        values = solvers.small(costs, a.offsets, b.offsets, wanted & ~large)
        for i, j in np.argwhere(wanted & large):
            part = costs[a.offsets[i] : a.offsets[i + 1], b.offsets[j] : b.offsets[j + 1]]
            ids = work.bags.ids[a.bags][i], work.others.ids[b.bags][j]
            values[i, j] = solvers.large(part.T if _is_transposed(part) else part, *ids)
        return values + np.triu(values, 1).T if is_diagonal else values

    return work.fill(block, size=384)


def _require_room(work: Work, solvers: Solvers) -> None:
    i, j = int(work.bags.sizes.argmax()), int(work.others.sizes.argmax())
    require_memory(
        solvers.bytes_per_cost * work.n_jobs * int(work.bags.sizes[i]) * int(work.others.sizes[j]),
        f"Computing {solvers.name} between the largest bags, {work.bags.ids[i]!r} and "
        f"{work.others.ids[j]!r},",
        "Use a measure such as meanmin, or make the bags smaller with summarize_bags.",
    )


def _is_transposed(costs: Matrix) -> bool:
    """Choose the same orientation for a problem and its transpose, and so the same rounding."""
    if costs.shape[0] != costs.shape[1]:
        return bool(costs.shape[0] < costs.shape[1])
    first = np.unravel_index((costs != costs.T).argmax(), costs.shape)
    return bool(costs[first] < costs.T[first])
