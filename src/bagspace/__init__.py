"""Multiple instance learning with bag dissimilarities."""

from typing import TYPE_CHECKING

from bagspace._lazy import lazy_exports

if TYPE_CHECKING:
    from bagspace.bags import Bags
    from bagspace.datasets import load_dataset
    from bagspace.distances import bag_distances
    from bagspace.io import read_bags
    from bagspace.learners import MInD

__version__ = "0.1.0"
__all__ = ["Bags", "MInD", "bag_distances", "load_dataset", "read_bags"]

__getattr__, __dir__ = lazy_exports(
    __name__,
    {
        "Bags": "bags",
        "MInD": "learners",
        "bag_distances": "distances",
        "load_dataset": "datasets",
        "read_bags": "io",
    },
)
