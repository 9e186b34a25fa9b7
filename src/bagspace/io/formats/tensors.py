"""The tensors of a PyTorch file. No other object is ever unpickled."""

import pickle
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from bagspace.io.errors import ReadError
from bagspace.io.formats.arrays import Arrays, StoredArray
from bagspace.utils.validation import import_extra


@contextmanager
def open_pt(path: Path) -> Iterator[Arrays]:
    torch = import_extra("torch", "deep", f"Reading {path}")
    try:
        # Only files from PyTorch 1.6 on can be mapped, so that a look at the shape reads no values.
        content = torch.load(path, "cpu", weights_only=True, mmap=zipfile.is_zipfile(path))
    except pickle.UnpicklingError:
        raise ReadError(
            f"{path}: is not a file of plain tensors, and no other pickle is loaded. "
            "Save the features alone, with torch.save(tensor, path)"
        ) from None
    named = content if isinstance(content, dict) else {"features": content}
    if not (tensors := {str(k): v for k, v in named.items() if isinstance(v, torch.Tensor)}):
        raise ReadError(f"{path}: holds a {type(content).__name__} and no tensor of features")
    yield {name: partial(_stored, tensor) for name, tensor in tensors.items()}


def _stored(tensor: Any) -> StoredArray:
    # NumPy has no bfloat16.
    is_short = tensor.is_floating_point() and tensor.element_size() < 4
    values = (tensor.float() if is_short else tensor).detach().to_dense().numpy()
    return StoredArray(values.shape, values.dtype, lambda out: np.copyto(out, values))
