"""AnnData files: a matrix of cells, with the bag, the label and annotations in `obs`."""

import math
import warnings
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from bagspace.bags.rows import is_large
from bagspace.io import limits
from bagspace.io.columns.names import key, rank
from bagspace.io.errors import ReadError, listed, quoted, reading
from bagspace.io.input_table import InputTable, as_values, from_columns
from bagspace.io.options import ReadOptions
from bagspace.utils.messages import option
from bagspace.utils.validation import import_extra

# Elsewhere a column with such a name may be a feature, but `obs` has none.
_LABELS = ("status", "condition", "disease", "phenotype")
_INDEX = "obs_names"


def read(path: Path, options: ReadOptions) -> InputTable:
    import h5py

    anndata = import_extra("anndata", "cells", f"Reading {path}")
    with reading(path, "an .h5ad file"), h5py.File(path, "r") as file, warnings.catch_warnings():
        warnings.simplefilter("ignore", anndata.OldFormatWarning)
        if not isinstance(file["obs"], h5py.Group):
            raise ReadError(f"{path}: is from before anndata 0.7; read it and write it again")
        # Element by element, since the layers that are not wanted may be as large as X.
        name, element = _choose(path, file, options)
        matrix, obs = _read_matrix(path, element, anndata), anndata.io.read_elem(file["obs"])
        if hasattr(matrix, "columns"):
            names, matrix = [str(column) for column in matrix.columns], matrix.to_numpy()
        elif element.parent.name == "/obsm":
            names = [f"{name}_{index}" for index in range(matrix.shape[1])]
        else:
            names = [str(gene) for gene in anndata.io.read_elem(file[_var(name)]).index]
        spatial = file.get("obsm/spatial") if name != "spatial" else None
        has_coords = getattr(spatial, "shape", ())[1:] == (2,)
        coords = np.asarray(spatial, dtype=np.float64) if has_coords else None
        columns = [obs.index, *(obs.iloc[:, index] for index in range(obs.shape[1]))]
        values = [as_values(pa.chunked_array([pa.array(column)])) for column in columns]
    table = from_columns(path, [_INDEX, *map(str, obs.columns)], np.arange(len(obs)) + 1, values)
    table.roles["instance"] = [0]
    _offer_label(table)
    matrix = matrix if isinstance(matrix, np.ndarray) else matrix.tocsr()
    return replace(table, matrix=matrix, matrix_names=names, coords=coords)


def _read_matrix(path: Path, element: Any, anndata: Any) -> Any:
    """Large dense values go straight to a mapped file. Sparse ones are held in memory."""
    if is_large(getattr(element, "shape", ())) and element.dtype.kind in "biuf":
        matrix = limits.matrix_for(path, element.shape, [element.dtype])
        element.read_direct(matrix)
        return matrix
    parts = element.values() if hasattr(element, "values") else [element]
    limits.require_room(path, 2 * sum(8 * math.prod(getattr(p, "shape", ())) for p in parts))
    return anndata.io.read_elem(element)


def _var(name: str) -> str:
    return "raw/var" if name == "raw" else "var"


def _choose(path: Path, file: Any, options: ReadOptions) -> tuple[str, Any]:
    """`X`, or the layer or the entry of `obsm` that is asked for."""
    places = {"X": "X", "raw": "raw/X"}
    for group in ("obsm", "layers"):
        places |= {name: f"{group}/{name}" for name in file.get(group, ()) if name not in places}
    found = {name: file[place] for name, place in places.items() if place in file}
    found = {name: v for name, v in found.items() if v.attrs.get("encoding-type") != "null"}
    if (name := options.layer or "X") not in found:
        raise ReadError(
            f"{path}: has no matrix {quoted(name)}. Choose from {listed([*found])} with "
            + option("layer")
        )
    if not options.layer and (others := [other for other in found if other != name]):
        options.notice(
            f"{path}: took X for the features; " + option("layer") + f" can choose {listed(others)}"
        )
    return name, found[name]


def _offer_label(table: InputTable) -> None:
    found = [index for index, name in enumerate(table.names) if key(name) in _LABELS]
    # A cell's y is its place, and names such as doublet_label are less sure than these.
    has_label = any(rank(name, "label") == 0 and key(name) != "y" for name in table.names)
    if len(found) == 1 and not has_label:
        table.roles["label"] = found
