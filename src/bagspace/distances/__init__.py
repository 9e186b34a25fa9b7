"""Dissimilarities between bags, and a store for them."""

from typing import TYPE_CHECKING

from bagspace._lazy import lazy_exports

if TYPE_CHECKING:
    from bagspace.distances._registry import MEASURES
    from bagspace.distances.pairwise import bag_distances, nearest_instance_distances
    from bagspace.distances.precomputed import PrecomputedMeasure
    from bagspace.distances.properties import matrix_properties
    from bagspace.distances.source import DistanceSource
    from bagspace.distances.store import DistanceStore
    from bagspace.distances.summaries import summarize_bags

__all__ = [
    "MEASURES",
    "DistanceSource",
    "DistanceStore",
    "PrecomputedMeasure",
    "bag_distances",
    "matrix_properties",
    "nearest_instance_distances",
    "summarize_bags",
]

__getattr__, __dir__ = lazy_exports(
    __name__,
    {
        "MEASURES": "_registry",
        "DistanceSource": "source",
        "DistanceStore": "store",
        "PrecomputedMeasure": "precomputed",
        "bag_distances": "pairwise",
        "matrix_properties": "properties",
        "nearest_instance_distances": "pairwise",
        "summarize_bags": "summaries",
    },
)
