"""An .npz file whose one large matrix can be mapped into memory where it lies."""

import struct
import zipfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.lib import format as npy
from numpy.typing import NDArray

from bagspace.bags.rows import is_dense, is_large, row_blocks
from bagspace.utils.files import PathLike, atomic_path
from bagspace.utils.machine import require_disk

MATRIX = "instances"
_MEMBER = f"{MATRIX}.npy"
_HEADER_BYTES, _ZIP64_BYTES, _ALIGNMENT = 30, 20, 64
# An extra field of the first member, after which its values start at an address that suits BLAS.
_SPARE = -(_HEADER_BYTES + len(_MEMBER) + _ZIP64_BYTES + 4) % _ALIGNMENT
_PADDING = struct.pack("<HH", 0xD935, _SPARE) + bytes(_SPARE)


def write_archive(path: PathLike, arrays: Mapping[str, Any]) -> None:
    """As `np.savez`, but atomic. The entry `MATRIX` may be lazy, and is not copied."""
    matrix = arrays.get(MATRIX)
    with atomic_path(path) as scratch:
        if matrix is None or not (is_dense(matrix) and is_large(matrix.shape)):
            np.savez(scratch, **arrays)
            return
        size = matrix.size * matrix.dtype.itemsize
        require_disk(scratch.parent, size, "Storing the bags", "Choose a folder with more room.")
        with zipfile.ZipFile(scratch, "w") as archive:
            _write_matrix(archive, matrix)
            for name in (name for name in arrays if name != MATRIX):
                with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                    np.save(member, arrays[name], allow_pickle=False)


def _write_matrix(archive: zipfile.ZipFile, matrix: Any) -> None:
    info = zipfile.ZipInfo(_MEMBER)
    info.extra = _PADDING
    header = {"descr": matrix.dtype.str, "fortran_order": False, "shape": matrix.shape}
    with archive.open(info, "w", force_zip64=True) as member:
        npy.write_array_header_1_0(member, header)
        for part in row_blocks(matrix):
            member.write(np.ascontiguousarray(matrix[part]).data.cast("B"))


def read_matrix(path: PathLike) -> NDArray[Any]:
    """The entry `MATRIX`: mapped if `write_archive` found it large, and else read."""
    with Path(path).open("rb") as file, zipfile.ZipFile(file) as archive:
        info = archive.getinfo(_MEMBER)
        if _PADDING not in info.extra:
            with archive.open(info) as member:
                return npy.read_array(member)
        file.seek(info.header_offset + _HEADER_BYTES - 4)
        file.seek(sum(struct.unpack("<HH", file.read(4))), 1)
        npy.read_magic(file)
        shape, _, dtype = npy.read_array_header_1_0(file)
        return np.asarray(np.memmap(file, dtype, "r", file.tell(), shape))
