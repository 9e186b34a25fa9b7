"""One bag in a .npy, .npz or .h5 file. Nothing is ever unpickled."""

import zipfile
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from numpy.lib import format as npy

from bagspace.io.errors import ReadError, listed, reading

SUFFIXES = (".npy", ".npz", ".h5", ".hdf5")


class _Stored:
    """An array in NumPy's format, whose header is read now and whose values on demand."""

    def __init__(self, path: Path, stream: Any) -> None:
        first = npy.read_magic(stream) == (1, 0)
        header = npy.read_array_header_1_0(stream) if first else npy.read_array_header_2_0(stream)
        self.shape, self._by_column, self.dtype = header
        self._path, self._stream = path, stream
        if self.dtype.hasobject:
            raise ReadError(f"{path}: holds a pickle, which is never loaded; save plain numbers")

    def read_direct(self, out: Any) -> None:
        """Fill `out` a few megabytes at a time, so that no copy of the bag exists."""
        target = out.T if self._by_column else out
        step = max(1, 2**22 // max(1, target[:1].nbytes))
        for start in range(0, len(target), step):
            part = target[start : start + step]
            content = self._stream.read(size := part.size * self.dtype.itemsize)
            if len(content) < size:
                raise ReadError(f"{self._path}: is truncated")
            part[...] = np.frombuffer(content, self.dtype).reshape(part.shape)


@contextmanager
def open_bag(path: Path) -> Iterator[tuple[Any, Any]]:
    """Yield the features and the coordinates or None, each with shape, dtype and read_direct."""
    suffix = path.suffix.lower()
    with reading(path, f"a {suffix} file"):
        if suffix == ".npy":
            with path.open("rb") as stream:
                yield _checked(path, _Stored(path, stream), None)
        elif suffix == ".npz":
            with zipfile.ZipFile(path) as archive:
                members = {name.removesuffix(".npy"): name for name in archive.namelist()}
                arrays = [
                    _Stored(path, archive.open(members[name])) if name else None
                    for name in _choose(path, members)
                ]
                yield _checked(path, *arrays)
        else:
            import h5py

            with h5py.File(path, "r") as file:
                names = [name for name in file if isinstance(file.get(name), h5py.Dataset)]
                yield _checked(path, *(name and file[name] for name in _choose(path, names)))


def _choose(path: Path, names: Collection[str]) -> tuple[str, str | None]:
    others = [name for name in names if name != "coords"]
    found = [name for name in others if name in ("features", "feats")] or others
    if len(found) != 1:
        raise ReadError(f"{path}: expected an array named 'features' among {listed(list(names))}")
    return found[0], "coords" if "coords" in names else None


def _checked(path: Path, features: Any, coords: Any) -> tuple[Any, Any]:
    if features.dtype.kind not in "biuf":
        raise ReadError(f"{path}: holds {features.dtype} values, not real numbers")
    if len(features.shape) != 2:
        raise ReadError(f"{path}: has shape {features.shape}; expected a row for each instance")
    if min(features.shape) <= 0:
        raise ReadError(f"{path}: is an empty bag, of shape {features.shape}")
    if coords is not None and coords.shape != (features.shape[0], 2):
        raise ReadError(f"{path}: has coords of shape {coords.shape} for {features.shape[0]} rows")
    return features, coords
