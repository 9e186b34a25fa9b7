"""A dataset as the workflow stores it: bags, labels and what governs their splits."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bagspace._files import PathLike, atomic_path
from bagspace.bags import Bags

_FORMAT_VERSION = 1
_OPTIONAL = ("groups", "is_test")


@dataclass(frozen=True)
class Problem:
    """`labels` are the user's own, as text; `positive` is one of them where that is known."""

    bags: Bags
    labels: NDArray[np.str_]
    positive: str | None = None
    groups: NDArray[np.str_] | None = None
    is_test: NDArray[np.bool_] | None = None

    @property
    def y(self) -> NDArray[Any]:
        """What methods are given: 1 and 0 where the positive class is known, else the labels."""
        if self.positive is None:
            return self.labels
        return (self.labels == self.positive).astype(np.int64)

    @property
    def class_names(self) -> list[str]:
        """The user's name for each of the sorted classes of `y`."""
        names: list[str] = np.unique(self.labels).tolist()
        if self.positive is None:
            return names
        names.remove(self.positive)
        return [names[0] if len(names) == 1 else f"not {self.positive}", self.positive]

    def with_bags(self, bags: Bags) -> "Problem":
        return replace(self, bags=bags)

    def save(self, path: PathLike) -> None:
        matrix = self.bags.instances
        arrays: dict[str, Any] = {
            "version": _FORMAT_VERSION,
            "offsets": self.bags.offsets,
            "ids": self.bags.ids.astype(str),
            "labels": self.labels,
            **{name: getattr(self, name) for name in (*_OPTIONAL, "positive")},
        }
        if self.bags.feature_names is not None:
            arrays["feature_names"] = self.bags.feature_names.astype(str)
        if self.bags.is_sparse:
            arrays |= {part: getattr(matrix, part) for part in ("data", "indices", "indptr")}
            arrays["shape"] = matrix.shape
        else:
            arrays["instances"] = matrix
        with atomic_path(path) as scratch:
            np.savez(scratch, **{name: a for name, a in arrays.items() if a is not None})

    @classmethod
    def load(cls, path: PathLike) -> "Problem":
        with np.load(Path(path), allow_pickle=False) as file:
            if file["version"] > _FORMAT_VERSION:
                raise ValueError(f"{path} was written by a newer bagspace")
            if "instances" in file:
                matrix = file["instances"]
            else:
                from scipy.sparse import csr_array

                parts = (file["data"], file["indices"], file["indptr"])
                matrix = csr_array(parts, shape=tuple(file["shape"]))
            names = file.get("feature_names")
            bags = Bags.from_offsets(
                matrix, file["offsets"], file["ids"], feature_names=names, copy=False
            )
            positive = str(file["positive"]) if "positive" in file else None
            return cls(bags, file["labels"], positive, *(file.get(name) for name in _OPTIONAL))
