"""Statistics of each bag's features. Those of large bags come from one reading, which is kept."""

from __future__ import annotations

import hashlib
import pickle
from typing import TYPE_CHECKING, Any
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from bagspace.bags.files import FileRows
from bagspace.bags.rows import is_dense, is_large, row_blocks
from bagspace.bags.summary import Summary, in_threads

if TYPE_CHECKING:
    from bagspace.bags import Bags

# The summaries of smaller bags would take a good part of the room that their instances do.
LARGE_BAG = 64

_OF_WHOLE: WeakKeyDictionary[Bags, list[Summary] | None] = WeakKeyDictionary()


def is_worth_summaries(shape: tuple[int, ...], n_bags: int) -> bool:
    return is_large(shape) and shape[0] >= LARGE_BAG * n_bags


def summaries(bags: Bags) -> list[Summary] | None:
    """The summary of each bag, or None unless they are large, dense bags."""
    if (whole := bags.whole) not in _OF_WHOLE:
        _OF_WHOLE[whole] = _summarise(whole)
    found = _OF_WHOLE[whole]
    return None if found is None else [found[index] for index in bags.positions.tolist()]


def remember(whole: Bags, known: list[Summary]) -> None:
    """Take stored summaries for those of these bags."""
    _OF_WHOLE[whole] = known


def _summarise(bags: Bags) -> list[Summary] | None:
    matrix, offsets = bags.matrix, bags.offsets
    if isinstance(matrix, FileRows) and (each := matrix.files_of(offsets[:-1], offsets[1:])):
        return [Summary.joined([file.summary for file in files]) for files in each]
    if not (is_dense(matrix) and is_worth_summaries(matrix.shape, len(bags))):
        return None
    return in_threads(lambda index: Summary.of(bags[index]), range(len(bags)))


def bag_statistics(bags: Bags, *names: str, among: Any = None) -> list[NDArray[Any]]:
    """For each of "low", "high", "mean" and "variance" that is named, a row for each dense bag.

    `among` has the indices of the bags, if not all are wanted.
    """
    chosen = range(len(bags)) if among is None else among
    if (known := summaries(bags)) is not None:
        return [np.array([getattr(known[index], name) for index in chosen]) for name in names]
    return [np.array([_STATISTICS[name](bags[index]) for index in chosen]) for name in names]


_STATISTICS = {
    "low": lambda bag: bag.min(axis=0),
    "high": lambda bag: bag.max(axis=0),
    "mean": lambda bag: bag.mean(axis=0, dtype=np.float64),
    "variance": lambda bag: bag.var(axis=0, dtype=np.float64),
}


def as_stored(bags: Bags, index: int) -> Any:
    """`bags[index]`, but in float16 if its file is."""
    if isinstance(bags.matrix, FileRows):
        return bags.matrix.as_stored(*bags.offsets[index : index + 2])
    return bags[index]


def hash_instances(bags: Bags) -> str:
    """What `Bags.fingerprint` returns."""
    matrix = bags.matrix
    digest = hashlib.sha256(f"{matrix.dtype} {matrix.shape} {bags.is_sparse}".encode())
    digest.update(bags.offsets.tobytes())
    if bags.is_sparse:
        for part in (matrix.indptr.astype(np.int64), matrix.indices.astype(np.int64), matrix.data):
            digest.update(np.ascontiguousarray(part).data)
    elif (known := summaries(bags)) is not None:
        digest.update("".join(summary.checksum for summary in known).encode())
    elif bags.is_vector:
        for rows in row_blocks(matrix):
            digest.update(np.ascontiguousarray(matrix[rows]).data)
    else:
        digest.update(pickle.dumps(matrix.tolist(), protocol=5))
    return digest.hexdigest()
