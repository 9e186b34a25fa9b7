"""The arrays of a .npy, .npz, .h5 or .pt file, read on demand. No other object is unpickled."""

import pickle
import zipfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.lib import format as npy

from bagspace.io.errors import ReadError
from bagspace.utils.validation import import_extra


@dataclass(frozen=True)
class StoredArray:
    """An array in a file. `read(out)` fills `out` with its values. Its columns may have `names`.

    Where the format allows it, `take(rows)` reads only some rows, in rising order.
    """

    shape: tuple[int, ...]
    dtype: np.dtype[Any]
    read: Callable[[Any], None]
    names: list[str] | None = None
    take: Callable[[Any], Any] | None = None


# A file's arrays by name. Only those that are called for are looked at.
Arrays = Mapping[str, Callable[[], StoredArray]]


@contextmanager
def open_npy(path: Path) -> Iterator[Arrays]:
    def take(rows: Any) -> Any:
        return np.load(path, mmap_mode="r", allow_pickle=False)[..., rows, :]

    with path.open("rb") as stream:
        yield {"features": lambda: replace(_from_stream(path, stream), take=take)}


@contextmanager
def open_npz(path: Path) -> Iterator[Arrays]:
    with zipfile.ZipFile(path) as archive:

        def member(name: str) -> StoredArray:
            return _from_stream(path, archive.open(name))

        yield {name.removesuffix(".npy"): partial(member, name) for name in archive.namelist()}


@contextmanager
def open_h5(path: Path) -> Iterator[Arrays]:
    import h5py

    with h5py.File(path, "r") as file:

        def member(name: str) -> StoredArray:
            array = file[name]
            return StoredArray(
                array.shape, array.dtype, array.read_direct, take=lambda rows: array[..., rows, :]
            )

        yield {n: partial(member, n) for n in file if isinstance(file.get(n), h5py.Dataset)}


def _from_stream(path: Path, stream: Any) -> StoredArray:
    """Read the header of NumPy's format now, and the values later."""
    first = npy.read_magic(stream) == (1, 0)
    header = npy.read_array_header_1_0(stream) if first else npy.read_array_header_2_0(stream)
    shape, by_column, dtype = header
    if dtype.hasobject:
        raise ReadError(
            f"{path} holds a pickle, which could run code and is never loaded. Save an array of "
            "plain numbers"
        )

    def read(out: Any) -> None:
        """Read a few megabytes at a time, so that the bag is never in memory twice."""
        target = out.reshape(shape[-2:])
        target = target.T if by_column else target
        step = max(1, 2**22 // max(1, target[:1].nbytes))
        for start in range(0, len(target), step):
            part = target[start : start + step]
            content = stream.read(size := part.size * dtype.itemsize)
            if len(content) < size:
                raise ReadError(f"{path} is truncated. Copy or save it again")
            part[...] = np.frombuffer(content, dtype).reshape(part.shape)

    return StoredArray(shape, dtype, read)


@contextmanager
def open_pt(path: Path) -> Iterator[Arrays]:
    torch = import_extra("torch", "deep", f"Reading {path}")
    try:
        # Only files from PyTorch 1.6 on can be mapped, so that a look at the shape reads no values.
        content = torch.load(path, "cpu", weights_only=True, mmap=zipfile.is_zipfile(path))
    except pickle.UnpicklingError:
        raise ReadError(
            f"{path} is not a file of plain tensors, and no other pickle is loaded, since it could "
            "run code. Save the features alone, with torch.save(tensor, path)"
        ) from None
    named = content if isinstance(content, dict) else {"features": content}
    if not (tensors := {str(k): v for k, v in named.items() if isinstance(v, torch.Tensor)}):
        raise ReadError(
            f"{path} holds a {type(content).__name__} and no tensor of features. Save them with "
            "torch.save(tensor, path)"
        )
    yield {name: partial(_stored, tensor) for name, tensor in tensors.items()}


def _stored(tensor: Any) -> StoredArray:
    def values(part: Any) -> Any:
        """Convert to NumPy. It lacks bfloat16 and shorter floats, so those become float32."""
        is_short = part.is_floating_point() and part.element_size() < 4
        return (part.float() if is_short and str(part.dtype) != "torch.float16" else part).numpy()

    dense = tensor.detach().to_dense()
    return StoredArray(
        tuple(dense.shape),
        values(dense.new_empty(0)).dtype,
        lambda out: np.copyto(out, values(dense)),
        take=lambda rows: values(dense[..., rows.tolist(), :]),
    )
