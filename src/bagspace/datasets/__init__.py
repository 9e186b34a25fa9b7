"""Benchmark datasets, downloaded on first use, and artificial problems."""

from typing import TYPE_CHECKING

from bagspace._lazy import lazy_exports

if TYPE_CHECKING:
    from bagspace.datasets.artificial import make_concept, make_distribution, make_multiconcept
    from bagspace.datasets.download import DatasetUnavailableError
    from bagspace.datasets.instance_labels import load_instance_labels
    from bagspace.datasets.load import load_dataset
    from bagspace.datasets.registry import DatasetInfo, dataset_info, dataset_names

__all__ = [
    "DatasetInfo",
    "DatasetUnavailableError",
    "dataset_info",
    "dataset_names",
    "load_dataset",
    "load_instance_labels",
    "make_concept",
    "make_distribution",
    "make_multiconcept",
]

__getattr__, __dir__ = lazy_exports(
    __name__,
    {
        "DatasetInfo": "registry",
        "DatasetUnavailableError": "download",
        "dataset_info": "registry",
        "dataset_names": "registry",
        "load_dataset": "load",
        "load_instance_labels": "instance_labels",
        "make_concept": "artificial",
        "make_distribution": "artificial",
        "make_multiconcept": "artificial",
    },
)
