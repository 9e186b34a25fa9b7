"""The size of a dataset: its `Shape` once it is read, and before that what its files tell.

The planner imports this module, so it must import nothing heavy.
"""

import glob
import json
import math
import zipfile
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from bagspace.study.jobs import STORED
from bagspace.utils.hashing import digest

if TYPE_CHECKING:
    from bagspace.bags import Bags

# Dense bags of more values stay on disk. This is `bags.rows.SMALL`, whose module loads NumPy.
MAPPED_ABOVE = 2**24
ARRAY_SUFFIXES = (".npy", ".npz", ".h5", ".hdf5", ".pt", ".pth")
# A batch of the pass over large bags has at most so many bytes of them: some seconds of work.
_BATCH_BYTES = 2**30
# Seconds for a pair of instances, and for each of its features.
_PER_PAIR, PER_PRODUCT = 1.2e-9, 3e-11
# A sparse product gets no help from BLAS.
_SPARSE_PENALTY = 10


@dataclass(frozen=True)
class Shape:
    """The size of a dataset. For sparse bags, `values` counts only those that are stored.

    If it `is_mapped`, its rows are read on demand, and if it `is_in_place`, from its own files.
    Features that `are_alike` need no z-scoring, so that all folds share one pass against landmarks.
    """

    bags: int
    instances: int
    values: int
    value_bytes: int
    is_sparse: bool
    is_mapped: bool
    outputs: int = 1
    features: int = 0
    largest_bag: int = 0
    is_in_place: bool = False
    are_alike: bool = False

    @classmethod
    def of(cls, bags: "Bags", outputs: int = 1) -> Self:
        from bagspace.bags.files import FileRows
        from bagspace.bags.scaling import are_alike
        from bagspace.bags.survey import summaries

        matrix, is_sparse = bags.matrix, bags.is_sparse
        size = matrix.dtype.itemsize + 4 * is_sparse
        is_mapped = math.prod(matrix.shape) > MAPPED_ABOVE and not is_sparse
        return cls(
            *(len(bags), bags.n_instances, int(matrix.size), size, is_sparse, is_mapped, outputs),
            features=bags.n_features,
            largest_bag=int(bags.sizes.max()),
            is_in_place=isinstance(matrix, FileRows),
            are_alike=summaries(bags) is not None and are_alike(bags),
        )

    @classmethod
    def of_files(cls, entry: Mapping[str, Any]) -> Self:
        """A guess for a user's dataset that has not been read yet."""
        if files := array_files(entry):
            from bagspace.io.formats.bag_files import array_shape

            largest = max(files, key=lambda file: file.stat().st_size)
            if (found := array_shape(largest)) and found[0]:
                rows = round(found[0] * total_bytes(files) / largest.stat().st_size)
                rest: Any = {"features": found[1], "largest_bag": found[0], "is_in_place": True}
                return cls(len(files), rows, rows * found[1], 4, False, True, **rest)
        # Any other file may have a value in every four bytes.
        return cls(1, 1, total_bytes(data_files(entry)) // 4, 8, False, False)

    @property
    def bytes(self) -> int:
        return self.values * self.value_bytes

    @property
    def bag_bytes(self) -> float:
        """The size of the largest bag."""
        return self.largest_bag * self.bytes / self.instances

    def pass_seconds(self, others: float | None = None) -> float:
        """The time to compare every instance with so many `others`, by default with half of all."""
        width = self.values / self.instances * (_SPARSE_PENALTY if self.is_sparse else 1)
        pairs = self.instances * (self.instances / 2 if others is None else others)
        return pairs * (_PER_PAIR + PER_PRODUCT * width)

    def terms(self, prototypes: int) -> dict[str, float]:
        """What each of a `Cost`'s figures is multiplied by."""
        entries = self.instances * prototypes
        others = None if prototypes == self.bags else entries / self.bags
        return {
            "per_fit": 1,
            "per_bag": self.bags,
            "per_instance": self.instances,
            "per_value": self.values,
            "per_entry": entries,
            "per_triple": self.bags * prototypes**2,
            "passes": self.pass_seconds(others),
            "copies": 8 * self.values,
            "tables": 8 * entries,
            "matrices": 8 * self.bags * prototypes,
        }


def data_files(entry: Mapping[str, Any]) -> list[Path]:
    """The files that may hold a dataset's instances: its own, or a folder's at two levels.

    In torchmil's layout they lie a level deeper, in the folder of the encoder that `layer` names.
    """
    paths = [Path(entry[key]) for key in ("path", "test") if key in entry]
    encoder = glob.escape(str(entry.get("layer") or "")) or "*"
    patterns = "*", "*/*", f"features/{encoder}/*"
    found = (file for path in paths for pattern in patterns for file in path.glob(pattern))
    return sorted(file for file in (*paths, *found) if file.is_file())


def array_files(entry: Mapping[str, Any]) -> list[Path]:
    """The files of a folder of arrays, if they are so large that they may be read in place."""
    files = [file for file in data_files(entry) if file.suffix.lower() in ARRAY_SUFFIXES]
    is_large = files and Path(entry["path"]).is_dir() and total_bytes(files) > MAPPED_ABOVE
    return files if is_large else []


def total_bytes(files: list[Path]) -> int:
    return sum(file.stat().st_size for file in files)


def state_in_place(entry: Mapping[str, Any]) -> str | None:
    """A value that changes when a file that is read in place is edited, replaced or moved.

    It has the time of each file's last change, which no program can set back.
    """
    files = array_files(entry)
    return digest([(file.absolute(), file.stat().st_ctime_ns) for file in files]) if files else None


def batch_count(entry: Mapping[str, Any]) -> int:
    """How many jobs share the pass over the bags: `row_blocks`, or an even number by their size."""
    if "row_blocks" in entry:
        return int(entry["row_blocks"])
    size = total_bytes(data_files(entry))
    if entry.get("format") == STORED:
        size += _linked_bytes(Path(entry["path"]))
    return 2 * math.ceil(size / (2 * _BATCH_BYTES)) if size > _BATCH_BYTES / 16 else 1


def _linked_bytes(stored: Path) -> int:
    """The size of the files that a stored dataset links to."""
    with suppress(KeyError, OSError, zipfile.BadZipFile), zipfile.ZipFile(stored) as archive:
        links = json.loads(archive.read("links.npy").partition(b"\n")[2])
        return sum(size for _, _, (size, *_) in links)
    return 0
