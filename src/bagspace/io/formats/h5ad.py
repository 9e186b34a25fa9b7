"""AnnData: a matrix of cells, with the bag, the label and annotations in `obs`."""

import math
import re
import warnings
from contextlib import AbstractContextManager, nullcontext, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from bagspace.bags.rows import is_large
from bagspace.io import limits
from bagspace.io.columns.names import name_rank, snake_case
from bagspace.io.errors import NoRowsError, ReadError, listed, quoted, reading
from bagspace.io.input_table import InputTable, as_values, from_columns
from bagspace.io.options import ReadOptions
from bagspace.io.stacking import stacked_bags
from bagspace.utils.messages import option
from bagspace.utils.validation import import_extra

SUFFIXES = (".h5ad", ".zarr")
# In a table, a column with such a name may be a feature. `obs` has no features, so it is a label.
_LABELS = ("status", "condition", "disease", "phenotype")
_INDEX = "obs_names"
_FITTED = re.compile(r"x_(pca|umap|tsne|diffmap|lsi)", re.IGNORECASE)


def read(path: Path, options: ReadOptions) -> InputTable:
    anndata = import_extra("anndata", "cells", f"Reading {path}")
    with reading(path, _kind(path)), _open(path) as file, warnings.catch_warnings():
        warnings.simplefilter("ignore", anndata.OldFormatWarning)
        if "obs" not in file:
            raise ReadError(f"{path} holds no AnnData. Save the table of cells as an .h5ad file")
        if not hasattr(file["obs"], "keys"):
            raise ReadError(
                f"{path} was written by an anndata older than 0.7. Open it with a newer anndata, "
                "and save it again"
            )
        # Element by element, since the layers that are not wanted may be as large as X.
        name, element = _choose(path, file, options)
        matrix = _read_matrix(path, element, anndata)
        obs = _read_element(path, file["obs"], anndata)
        if hasattr(matrix, "columns"):
            names, matrix = [str(column) for column in matrix.columns], matrix.to_numpy()
        elif element.name.startswith("/obsm/"):
            names = [f"{name}_{index}" for index in range(matrix.shape[1])]
        else:
            var = file["raw/var" if name == "raw" else "var"]
            names = [str(gene) for gene in _read_element(path, var, anndata).index]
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


def stack(folder: Path, files: dict[str, Path], options: ReadOptions) -> InputTable:
    """Make a bag of each file. Only the features that all of them have are kept."""
    by_id, own = {}, replace(options, notices=[])
    for bag, path in files.items():
        with suppress(NoRowsError):
            by_id[bag] = read(path, own)
    options.leave_out_empty(folder, files, by_id)
    tables = list(by_id.values())
    for notice in own.notices[:1]:  # Each file says which other matrices it has.
        options.notice(notice)
    if _FITTED.fullmatch(options.layer or ""):
        options.notice(
            f"In {folder}, {quoted(options.layer)} means the same in every file only if it was "
            "computed for all the samples together"
        )
    genes = _shared_genes(folder, tables, options)
    coords = [table.coords for table in tables if table.coords is not None]
    whole = replace(
        stacked_bags(by_id, folder),
        matrix=_stack_matrices(folder, tables, genes),
        matrix_names=genes,
        coords=np.vstack(coords) if len(coords) == len(tables) else None,
    )
    whole.roles["instance"] = [0]
    _offer_label(whole)
    return whole


def _shared_genes(folder: Path, tables: list[InputTable], options: ReadOptions) -> list[str]:
    lists = [table.matrix_names or [] for table in tables]
    if all(own == lists[0] for own in lists):
        return lists[0]
    sets = [set(own) for own in lists]
    for table, own, distinct in zip(tables, lists, sets, strict=True):
        if len(distinct) < len(own):
            raise table.error(
                "has several features of one name, so they cannot be matched with another file's. "
                "Call var_names_make_unique() before saving it"
            )
    if not (shared := set.intersection(*sets)):
        raise ReadError(
            f"The files in {folder} have no feature in common. Check that they name their genes in "
            "the same way"
        )
    if others := sorted(set.union(*sets) - shared):
        options.notice(
            f"In {folder}, these features are left out, because some files lack them: "
            f"{listed(others, 5)}"
        )
    return [gene for gene in lists[0] if gene in shared]


def _stack_matrices(folder: Path, tables: list[InputTable], genes: list[str]) -> Any:
    from scipy import sparse

    def aligned(table: InputTable) -> Any:
        if table.matrix_names == genes:
            return table.matrix
        places = {gene: index for index, gene in enumerate(table.matrix_names or ())}
        return table.matrix[:, [places[gene] for gene in genes]]

    if any(sparse.issparse(table.matrix) for table in tables):
        parts = [sparse.csr_array(aligned(table)) for table in tables]
        limits.require_room(folder, 16 * sum(part.nnz for part in parts))
        return sparse.vstack(parts, format="csr")
    offsets = np.cumsum([0, *map(len, tables)]).tolist()
    matrix = limits.matrix_for(folder, (offsets[-1], len(genes)), (t.matrix.dtype for t in tables))
    for table, start in zip(tables, offsets, strict=False):
        matrix[start : start + len(table)] = aligned(table)
    return matrix


def refuse_10x(path: Path) -> None:
    """Refuse Cell Ranger's counts, which look like a bag's file but need scanpy to be read."""
    reader = None
    if path.suffix.lower() == ".h5":
        import h5py

        with suppress(ReadError), reading(path, "an .h5 file"), h5py.File(path, "r") as file:
            groups = (part for part in file.values() if isinstance(part, h5py.Group))
            reader = "h5" if any("barcodes" in group for group in groups) else None
    elif re.search(r"(barcodes\.tsv|matrix\.mtx)(\.gz)?$", path.name):
        reader = "mtx" if any(path.parent.glob("*matrix.mtx*")) else None
    if reader:
        raise ReadError(
            f"{path} is part of the counts that 10x Genomics' Cell Ranger writes, which are not "
            f"read. Load each sample with scanpy.read_10x_{reader}, and save it as an .h5ad file"
        )


def _kind(path: Path) -> str:
    return "a .zarr store" if path.suffix.lower() == ".zarr" else "an .h5ad file"


def _open(path: Path) -> AbstractContextManager[Any]:
    """Open it with h5py or zarr, whose groups and arrays are used in the same way."""
    import h5py

    if path.suffix.lower() != ".zarr":
        return h5py.File(path, "r")
    zarr = import_extra("zarr", "cells", f"Reading {path}")
    try:
        return nullcontext(zarr.open_group(str(path), mode="r"))
    except (FileNotFoundError, ValueError):
        return nullcontext({})


def _read_matrix(path: Path, element: Any, anndata: Any) -> Any:
    """Read a matrix into memory or, if it is large and dense, straight into a mapped file."""
    if is_large(getattr(element, "shape", ())) and element.dtype.kind in "biuf":
        matrix = limits.matrix_for(path, element.shape, [element.dtype])
        step = element.chunks[0] if element.chunks else 1
        step *= max(1, 2**22 // (step * element.shape[1]))
        for start in range(0, len(matrix), step):
            matrix[start : start + step] = element[start : start + step]
        return matrix
    parts = [element[name] for name in element] if hasattr(element, "keys") else [element]
    limits.require_room(path, 2 * sum(8 * math.prod(getattr(p, "shape", ())) for p in parts))
    return _read_element(path, element, anndata)


def _read_element(path: Path, element: Any, anndata: Any) -> Any:
    try:
        return anndata.io.read_elem(element)
    except Exception as error:
        if type(error).__name__ != "IORegistryError":  # anndata does not export it.
            raise
        raise ReadError(
            f"{path} was written by a newer anndata than the installed one. Run pip install "
            "--upgrade anndata"
        ) from error


def _choose(path: Path, file: Any, options: ReadOptions) -> tuple[str, Any]:
    """`X`, or the layer or the entry of `obsm` that is asked for."""
    places = {"X": "X", "raw": "raw/X"}
    for group in ("obsm", "layers"):
        places |= {name: f"{group}/{name}" for name in file.get(group, ()) if name not in places}
    found = {name: file[place] for name, place in places.items() if place in file}
    found = {name: v for name, v in found.items() if v.attrs.get("encoding-type") != "null"}
    if (name := options.layer or "X") not in found:
        raise ReadError(
            f"{path} has no matrix {quoted(name)}. Choose from {listed([*found])} with "
            + option("layer")
        )
    if not options.layer and (others := [other for other in found if other != name]):
        options.notice(
            f"In {path}, the matrix X is used for the features. It also has {listed(others)}, "
            "which you can choose with " + option("layer")
        )
    return name, found[name]


def _offer_label(table: InputTable) -> None:
    """Make a column such as `disease` the label, unless another has a more usual name."""
    found = [index for index, name in enumerate(table.names) if snake_case(name) in _LABELS]
    # A cell's y is its place, and names such as doublet_label are less sure than these.
    has_label = any(
        name_rank(name, "label") == 0 and snake_case(name) != "y" for name in table.names
    )
    if len(found) == 1 and not has_label:
        table.roles["label"] = found
