"""The earth mover's distance: exact optimal transport between uniformly weighted bags."""

import math

import numpy as np

from bagspace.distances._pair_solvers import Solvers, solve_pairs
from bagspace.distances._work import Matrix, Work

_MAX_ITERATIONS = 2**31 - 1
_OPTIMAL = 1


def compute(work: Work, *, squared: bool = False) -> Matrix:
    """The ground distance is Euclidean, or else the chosen metric; `squared` squares it."""
    from bagspace.distances.kernels.transport import transport_costs

    if not isinstance(squared, bool | np.bool_):
        raise ValueError(f"squared must be True or False, not {squared!r}")
    solvers = Solvers(
        "emd", transport_costs, _by_pot, few_instances=64, few_pairs=2**15, bytes_per_cost=48
    )
    plain, square = (np.sqrt, None) if work.metric == "sqeuclidean" else (None, np.square)
    return solve_pairs(work, solvers, square if squared else plain)


def _by_pot(costs: Matrix, row_id: str, column_id: str) -> float:
    import ot

    costs = np.array(costs, order="C")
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
                f"The solver found no exact emd between bags {row_id!r} and {column_id!r}. It "
                f"reported: {log['warning']}"
            )
        # Costs that no optimal plan can afford would hide the small ones in rounding.
        if not 0 < (cap := 2 * log["cost"]) < 1e-2:
            return float(scale * log["cost"] / (n * m))
        np.minimum(costs, cap, out=costs)
