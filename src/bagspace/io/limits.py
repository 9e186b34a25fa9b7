"""Limits on the size of input, checked before the work that they guard."""

from pathlib import Path

from bagspace._memory import TooLargeError, require_memory

MAX_TEXT_BYTES = 16 * 2**30
MAX_WORKBOOK_BYTES = 4 * 2**30
MAX_FEATURES = 5_000_000

LEANER_FORMAT = "Save it as Parquet, or as a folder with a float32 .npy file per bag."
FEWER_INSTANCES = "Keep fewer instances per bag or fewer features, or store them as float32."


def require_size(path: Path, n_bytes: int, limit: int) -> None:
    if n_bytes > limit:
        raise TooLargeError(
            f"{path}: holds more than the limit of {limit / 2**30:g} GB, unpacked. {LEANER_FORMAT}"
        )


def require_width(path: Path, n_features: int) -> None:
    if n_features > MAX_FEATURES:
        raise TooLargeError(
            f"{path}: has {n_features:,} features and the limit is {MAX_FEATURES:,}. "
            "Renumber the features that occur, or hash them into fewer."
        )


def require_room(path: Path, n_bytes: float, way_out: str = FEWER_INSTANCES) -> None:
    require_memory(n_bytes, f"Reading {path}", way_out)
