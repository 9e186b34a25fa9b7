"""Limits on the size of input, checked before the work that they guard."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bagspace.bags.rows import is_large, new_matrix
from bagspace.utils.machine import TooLargeError, require_memory

MAX_TEXT_BYTES = 16 * 2**30
MAX_WORKBOOK_BYTES = 4 * 2**30
MAX_FEATURES = 5_000_000
# A cell of text has an offset in each of two columns, a number, and a place in the matrix.
BYTES_PER_CELL = 32
# An instance has its bag's id, its coordinates and a few indices.
BYTES_PER_INSTANCE = 64

LEANER_FORMAT = "Save it as Parquet, or as a folder with a float32 .npy file per bag."
FEWER_INSTANCES = "Keep fewer instances per bag or fewer features, or store them as float32."


def require_size(path: Path, n_bytes: int, limit: int) -> None:
    if n_bytes > limit:
        raise TooLargeError(
            f"{path} holds more than the limit of {limit / 2**30:g} GB when it is unpacked. "
            f"{LEANER_FORMAT}"
        )


def require_width(path: Path, n_features: int) -> None:
    if n_features > MAX_FEATURES:
        raise TooLargeError(
            f"{path} has {n_features:,} features, and the limit is {MAX_FEATURES:,}. Renumber the "
            "features that occur, or hash them into fewer."
        )


def require_room(path: Path, n_bytes: float, way_out: str = FEWER_INSTANCES) -> None:
    require_memory(n_bytes, f"Reading {path}", way_out)


def float_type(stored: Iterable[np.dtype[Any]]) -> np.dtype[Any]:
    """Return float32 if that holds all of the `stored` types, and otherwise float64."""
    is_single = all(dtype.kind == "f" and dtype.itemsize <= 4 for dtype in stored)
    return np.dtype(np.float32 if is_single else np.float64)


def matrix_for(path: Path, shape: tuple[int, int], stored: Iterable[np.dtype[Any]]) -> NDArray[Any]:
    """Allocate a matrix of zeros for the `stored` types. A large one is mapped from a file."""
    dtype = float_type(stored)
    require_room(
        path,
        shape[0] * (BYTES_PER_INSTANCE + (0 if is_large(shape) else shape[1] * dtype.itemsize)),
    )
    return new_matrix(shape, dtype)
