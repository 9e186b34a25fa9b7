"""The mean instance distance in the best one-to-one matching of the smaller bag into the larger."""

from bagspace.distances._pair_solvers import Solvers, solve_pairs
from bagspace.distances._work import Matrix, Work


def compute(work: Work) -> Matrix:
    """Instances of the larger bag that stay unmatched cost nothing."""
    from bagspace.distances.kernels.assignment import matching_costs

    solvers = Solvers(
        "matching", matching_costs, _by_scipy, few_instances=128, few_pairs=2**16, bytes_per_cost=24
    )
    return solve_pairs(work, solvers)


def _by_scipy(costs: Matrix, _row_id: str, _column_id: str) -> float:
    from scipy.optimize import linear_sum_assignment

    return float(costs[linear_sum_assignment(costs)].mean())
