"""How long a comparison will take, from the size of the data alone.

The constants are CPU seconds, fitted to one fold of Musk1, Musk2, Elephant, Brown Creeper and
African. How hard a problem is counts too, so they are good to a factor of about three.
"""

from collections.abc import Sequence
from typing import NamedTuple

from bagspace.bags import Bags
from bagspace.cli._console import counted


class _Cost(NamedTuple):
    per_value: float = 0.0  # of the instance matrix
    per_entry: float = 0.0  # of the table of instances by bags
    passes: float = 0.0  # over all pairs of instances
    uses_table: bool = False
    per_fit: float = 0.02


_COSTS = {
    "mind": _Cost(per_entry=1e-8, uses_table=True),
    "minimax": _Cost(1e-8, 2e-9),
    "simple_mil": _Cost(1e-7),
    "miles": _Cost(5e-8, 6e-8, uses_table=True),
    "mi_svm": _Cost(5e-7, 4e-8),
    "milboost": _Cost(2e-7, 1e-8),
    "em_dd": _Cost(2e-7, 1.5e-8),
    "diverse_density": _Cost(6e-7, 1e-8),
    "apr": _Cost(2e-7, 1e-8),
    "citation_knn": _Cost(per_entry=5e-9, uses_table=True),
    "set_kernel": _Cost(passes=2.5),
    "migraph": _Cost(passes=3),
    "mild_b": _Cost(per_entry=1e-8, uses_table=True),
    "mild_i": _Cost(3e-8, 9e-8, uses_table=True),
    "auto": _Cost(1.3e-6, 2e-7, passes=1, per_fit=0.6),
}
_UNKNOWN = _Cost(5e-7, 5e-8)
_START_UP, _PER_JOB = 10.0, 1.0
_PER_PRODUCT, _PRODUCTS_PER_PAIR, _PER_STORED_ENTRY = 4.5e-11, 30, 2.5e-8
# A sparse product gets no help from BLAS.
_SPARSE_PENALTY = 10


def estimate_seconds(
    bags: Bags, n_classes: int, methods: Sequence[str], n_fits: int, scaling: str, cores: int
) -> float:
    """The time on the clock for `n_fits` folds of each method."""
    values = bags.instances.size  # Of a sparse matrix, those that are stored.
    entries = bags.n_instances * len(bags)
    width = values / bags.n_instances * (_SPARSE_PENALTY if bags.is_sparse else 1)
    one_pass = _PER_PRODUCT * bags.n_instances**2 * (width + _PRODUCTS_PER_PAIR)
    costs = [_COSTS.get(name, _UNKNOWN) for name in methods]
    problems = n_fits * (1 if n_classes == 2 else n_classes)
    jobs = [
        _PER_JOB
        + problems * (cost.per_fit + cost.per_value * values + cost.per_entry * entries)
        + n_fits * cost.passes * one_pass
        for cost in costs
    ]
    tables = any(cost.uses_table for cost in costs) * (n_fits if scaling == "fold" else 1)
    distances = tables * (one_pass / cores + _PER_STORED_ENTRY * entries)
    return float(_START_UP + distances + max(sum(jobs) / cores, *jobs))


def in_words(seconds: float) -> str:
    """No more exact than the estimate is."""
    if seconds < 40:
        return "under a minute"
    unit, length = ("minute", 60) if seconds < 5400 else ("hour", 3600)
    count = round(seconds / length)
    return f"about {counted(count if count < 10 else 5 * round(count / 5), unit)}"
