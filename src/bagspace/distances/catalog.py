"""What each measure is, as plain data. The planner reads this, so it imports nothing heavy."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache, partial
from typing import Literal

from bagspace.utils.code import code_hash
from bagspace.utils.hashing import digest

# These read features as bits, counts or shares, which z-scores no longer are.
UNSCALED_METRICS = (
    *("tanimoto", "jaccard", "dice", "hamming", "rogerstanimoto", "russellrao"),
    *("sokalsneath", "yule", "braycurtis", "jensenshannon"),
)


@dataclass(frozen=True)
class Measure:
    """A measure between bags, or another matrix that learners are built on."""

    name: str
    title: str
    module: str
    family: Literal["point_set", "distribution", "building_block"]
    symmetric: bool = False
    # What it takes over a bag's rows of the table of nearest instances, if it is derived from that.
    statistic: Literal["min", "mean", "max"] | None = None
    cost: float = 1  # Its time, counted in passes over all pairs of instances.
    scaling: str | None = None  # The scaling that it needs on every dataset.
    paper_scaling: str | None = None
    paper_params: Mapping[str, float] = field(default_factory=dict, hash=False)
    # Whether MInD can divide it among instances: it has a `statistic`, or is a mean over pairs.
    divisible: bool = False


_IN = "bagspace.distances.measures"
_point_set = partial(Measure, module=f"{_IN}.point_set", family="point_set", divisible=True)
_distribution = partial(
    Measure, family="distribution", symmetric=True, cost=10, paper_scaling="standard"
)
_ENTRIES = (
    _point_set("minmin", "minmin", statistic="min", symmetric=True),
    _point_set("meanmin", "meanmin", statistic="mean"),
    _point_set("maxmin", "maxmin", statistic="max"),
    _point_set(
        "meanmean", "meanmean", module=f"{_IN}.meanmean", symmetric=True, paper_scaling="none"
    ),
    _distribution("mahalanobis", "Mahalanobis", f"{_IN}.mahalanobis"),
    _distribution("emd", "EMD", f"{_IN}.emd"),
    _distribution("matching", "Matching", f"{_IN}.matching"),
    _distribution(
        "cauchy_schwarz",
        "Cauchy-Schwarz",
        f"{_IN}.cauchy_schwarz",
        scaling="standard",
        paper_params={"sigma_scale": 0.5},
    ),
    Measure("nearest", "Nearest instances", f"{_IN}.nearest", "building_block"),
    Measure("kernel", "Set kernel", f"{_IN}.kernel", "building_block", symmetric=True),
)
CATALOG = {entry.name: entry for entry in _ENTRIES}
#: The names of the built-in measures, which :func:`bag_distances` describes.
MEASURES = tuple(entry.name for entry in _ENTRIES if entry.family != "building_block")
# These reduce the nearest-instance table, and so landmarks can approximate them.
TABLE_MEASURES = tuple(entry.name for entry in _ENTRIES if entry.statistic)
LANDMARK_METRICS = ("sqeuclidean", "euclidean")


@cache
def values_hash(name: str | None) -> str:
    """Hash the code that decides a measure's stored values, or for None what all measures share.

    Editing one measure's file leaves the matrices of the others valid. Of this file, only the
    fields of the measure's own entry count.
    """
    if name is None:
        return code_hash("bags", "distances", without=["distances.measures", "distances.catalog"])
    entry = CATALOG[name]
    own = code_hash(entry.module.removeprefix("bagspace."))
    table = values_hash("nearest") if entry.statistic else None
    return digest(values_hash(None), own, entry.symmetric, entry.statistic, table)
