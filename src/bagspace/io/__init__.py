"""Reading bags from tables, folders and the formats of other MIL tools."""

from typing import TYPE_CHECKING

from bagspace._lazy import lazy_exports

if TYPE_CHECKING:
    from bagspace.io._dataset import Dataset
    from bagspace.io._match import match_features
    from bagspace.io._read import read_bags, read_dataset
    from bagspace.io._request import FORMATS, ReadWarning

__all__ = ["FORMATS", "Dataset", "ReadWarning", "match_features", "read_bags", "read_dataset"]

__getattr__, __dir__ = lazy_exports(
    __name__,
    {
        "FORMATS": "_request",
        "Dataset": "_dataset",
        "ReadWarning": "_request",
        "match_features": "_match",
        "read_bags": "_read",
        "read_dataset": "_read",
    },
)
