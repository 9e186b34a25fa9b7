"""The names of the measures and the hashes of their code. The Snakefile imports this."""

from bagspace._sources import source_hash

MEASURES = (
    "minmin",
    "meanmin",
    "maxmin",
    "meanmean",
    "mahalanobis",
    "emd",
    "cauchy_schwarz",
    "matching",
)
# The measures that are reduced from the nearest-instance table. meanmean has no use for it.
POINT_SET = ("minmin", "meanmin", "maxmin")


def module_of(name: str) -> str:
    """The module that defines a measure, the "nearest" table or the "kernel"."""
    if name not in (*MEASURES, "nearest", "kernel"):
        raise ValueError(f"Unknown measure {name!r}; choose from {', '.join(MEASURES)}")
    return f"bagspace.distances._{name}"


def code_hash(name: str) -> str:
    """Hash the sources that decide the values of a measure, of "nearest" or of "kernel"."""
    return source_hash(module_of(name))
