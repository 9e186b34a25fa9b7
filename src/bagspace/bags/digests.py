"""A number for each bag, by which a model knows its training bags without keeping them."""

import hashlib
import pickle
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from bagspace.bags import Bags
from bagspace.bags.rows import row_blocks
from bagspace.bags.summary import LEADING, column_factors, mixed
from bagspace.bags.survey import summaries

Digests = NDArray[np.uint64]

# As with `Bags.fingerprint`, all the folds of a dataset share one pass over it.
_OF_WHOLE: WeakKeyDictionary[Bags, tuple[Digests, Digests, NDArray[Any]]] = WeakKeyDictionary()
# The bits of a float64 that a float32 lacks.
_SPARE_BITS = 29


def bag_digests(bags: Bags) -> Digests:
    """Equal for bags with the same instances: in any order, sparse or dense, to float32's digits.

    Model files hold these numbers, so the formula must never change.
    """
    if (known := summaries(bags)) is not None:
        return np.array([summary.digest for summary in known], dtype=np.uint64)
    return _digests(bags.whole)[0][bags.positions]


def row_keys(whole: Bags) -> tuple[Digests, NDArray[Any]]:
    """Each instance's digest and first few features."""
    return _digests(whole)[1:]


def _digests(whole: Bags) -> tuple[Digests, Digests, NDArray[Any]]:
    if whole not in _OF_WHOLE:
        rows, first = _of_vectors(whole) if whole.is_vector else (_of_objects(whole), np.empty(0))
        _OF_WHOLE[whole] = np.add.reduceat(mixed(rows), whole.offsets[:-1]), rows, first
    return _OF_WHOLE[whole]


def _of_vectors(bags: Bags) -> tuple[Digests, NDArray[Any]]:
    """Each row's bits times an odd number per column, summed modulo 2⁶⁴. Zeros add nothing."""
    matrix, factors = bags.matrix, column_factors(bags.n_features)
    if not bags.is_sparse:
        blocks = (matrix[rows] for rows in row_blocks(matrix))
        parts = [(_bits(block) @ factors, block[:, :LEADING].copy()) for block in blocks]
        digests, first = map(np.concatenate, zip(*parts, strict=True))
        return digests, first
    running = np.zeros(len(matrix.data) + 1, dtype=np.uint64)
    np.cumsum(_bits(matrix.data) * factors[matrix.indices], out=running[1:])
    return np.diff(running[matrix.indptr]), matrix[:, :LEADING].toarray()


def _of_objects(bags: Bags) -> Digests:
    hashes = (hashlib.sha256(pickle.dumps(item, protocol=5)).digest() for item in bags.instances)
    return np.frombuffer(b"".join(digest[:8] for digest in hashes), dtype=np.uint64)


def _bits(values: NDArray[Any]) -> Digests:
    bits: Digests = np.add(values, 0.0, dtype=np.float64).view(np.uint64)  # Turns -0 into 0.
    bits += 1 << (_SPARE_BITS - 1)
    bits >>= _SPARE_BITS
    return bits
