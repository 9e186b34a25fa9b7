"""The earth mover's distance: exact optimal transport between uniformly weighted bags."""

import math

import numpy as np

from bagspace._memory import require_memory
from bagspace.distances._work import Matrix, Run, Work

SYMMETRIC = True

# POT's network simplex is the faster once both bags, or their product, exceed these.
_FEW_INSTANCES = 64
_FEW_PAIRS = 2**15
_BYTES_PER_COST = 48
_MAX_ITERATIONS = 2**31 - 1
_OPTIMAL = 1


def compute(work: Work, *, squared: bool = False) -> Matrix:
    """The ground distance is Euclidean, or else the chosen metric; `squared` squares it."""
    # Local, so that reading a stored matrix does not load Numba.
    from bagspace.distances._metrics import instance_distances
    from bagspace.distances._transport import transport_costs

    if not isinstance(squared, bool | np.bool_):
        raise ValueError(f"squared must be True or False, not {squared!r}")
    _require_room(work)
    distances = instance_distances(work)

    def block(a: Run, b: Run) -> Matrix:
        costs = distances(a, b).astype(np.float64, copy=False)
        if work.metric == "sqeuclidean" and not squared:
            np.sqrt(costs, out=costs)
        elif work.metric != "sqeuclidean" and squared:
            np.square(costs, out=costs)
        if work.metric != "sqeuclidean" and costs.max() > 1e290:
            raise ValueError("The instance distances are too large for emd. Scale them.")
        wanted = np.ones((len(a.sizes), len(b.sizes)), dtype=bool)
        is_diagonal = work.is_mirrored and a.bags == b.bags
        if is_diagonal:
            wanted = np.triu(wanted, 1 if work.metric == "sqeuclidean" else 0)
        large = np.minimum.outer(a.sizes, b.sizes) > _FEW_INSTANCES
        large |= np.outer(a.sizes, b.sizes) > _FEW_PAIRS
        values = transport_costs(costs, a.offsets, b.offsets, wanted & ~large)
        for i, j in np.argwhere(wanted & large):
            part = costs[a.offsets[i] : a.offsets[i + 1], b.offsets[j] : b.offsets[j + 1]]
            values[i, j] = _network_simplex(
                part, work.bags.ids[a.bags][i], work.others.ids[b.bags][j]
            )
        return values + np.triu(values, 1).T if is_diagonal else values

    return work.fill(block, size=384)


def _require_room(work: Work) -> None:
    i, j = int(work.bags.sizes.argmax()), int(work.others.sizes.argmax())
    require_memory(
        _BYTES_PER_COST * work.n_jobs * int(work.bags.sizes[i]) * int(work.others.sizes[j]),
        f"emd between bags as large as {work.bags.ids[i]!r} and {work.others.ids[j]!r}",
        "Use a point-set measure, or summarize_bags for an approximation.",
    )


def _network_simplex(costs: Matrix, row_id: str, column_id: str) -> float:
    import ot

    costs = np.array(costs.T if _is_transposed(costs) else costs, order="C")
    n, m = costs.shape
    # Whole masses are exact, and costs scaled by a power of two suit the solver's tolerance.
    masses = np.full(n, float(m)), np.full(m, float(n))
    scale = 1.0
    while True:
        factor = math.ldexp(1, math.frexp(costs.max())[1])
        costs /= factor
        scale *= factor
        log = ot.emd(*masses, costs, numItermax=_MAX_ITERATIONS, log=True, center_dual=False)[1]
        if log["result_code"] != _OPTIMAL:
            raise ValueError(
                f"No exact emd between bags {row_id!r} and {column_id!r}: {log['warning']}"
            )
        # Costs that no optimal plan can afford would hide the small ones in rounding.
        if not 0 < (cap := 2 * log["cost"]) < 1e-2:
            return float(scale * log["cost"] / (n * m))
        np.minimum(costs, cap, out=costs)


def _is_transposed(costs: Matrix) -> bool:
    """Choose the same orientation for a problem and its transpose, and so the same rounding."""
    if costs.shape[0] != costs.shape[1]:
        return bool(costs.shape[0] < costs.shape[1])
    first = np.unravel_index((costs != costs.T).argmax(), costs.shape)
    return bool(costs[first] < costs.T[first])
