"""Parquet tables, with a row per instance or a row per bag."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from pyarrow import compute, types

from bagspace.io import limits
from bagspace.io.columns.names import snake_case, usual_columns
from bagspace.io.errors import ReadError, listed, quoted, reading
from bagspace.io.input_table import Column, InputTable, as_values, from_columns
from bagspace.io.options import ReadOptions

_COORDS = ("coords", "coordinates")

Columns = list[tuple[str, pa.ChunkedArray]]


def read(path: Path, options: ReadOptions) -> InputTable:
    from pyarrow import parquet

    with reading(path, "a Parquet file"), path.open("rb") as stream:
        file = parquet.ParquetFile(stream)
        groups = map(file.metadata.row_group, range(file.metadata.num_row_groups))
        chunks = (group.column(i) for group in groups for i in range(group.num_columns))
        size = sum(c.num_values * (4 if c.physical_type == "FLOAT" else 8) for c in chunks)
        limits.require_room(path, 3 * size)  # As Arrow, as columns and as a matrix.
        stored = file.read(use_threads=False)
        pairs = zip(stored.column_names, stored.columns, strict=True)
        columns, rows = [(name.strip(), _as_lists(c)) for name, c in pairs], np.arange(len(stored))
        if bags := _column_of_bags(columns):
            columns, rows = _row_per_instance(path, columns, *bags, options)
        flat = [part for name, column in columns for part in _flat(path, name, column, rows)]
    table = from_columns(path, [name for name, _ in flat], rows + 1, [cells for _, cells in flat])
    for name in (name for name, _ in columns if snake_case(name) in _COORDS):
        axes = [i for i, own in enumerate(table.names) if own.rpartition("_")[0] == name]
        table.roles |= {"axes": axes} if len(axes) == 2 else {}
    return table


def _is_list(kind: Any) -> bool:
    return isinstance(kind, pa.ListType | pa.LargeListType | pa.FixedSizeListType)


def _is_vector(kind: Any) -> bool:
    tests = (types.is_floating, types.is_integer, types.is_boolean)
    return _is_list(kind) and any(test(kind.value_type) for test in tests)


def _is_nested(kind: Any) -> bool:
    return _is_list(kind) and _is_vector(kind.value_type)


def _as_lists(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """Convert a column of tensors to lists, or to lists of rows. Others are unchanged."""
    if not isinstance(kind := column.type, pa.FixedShapeTensorType):
        return column
    tensors = column.combine_chunks().to_numpy_ndarray()
    lists = pa.array(tensors.ravel())
    for length in reversed(tensors.shape[1:] if len(kind.shape) < 3 else [tensors[0].size]):
        lists = pa.FixedSizeListArray.from_arrays(lists, length)
    return pa.chunked_array([lists])


def _lengths(column: pa.ChunkedArray) -> NDArray[Any]:
    return np.asarray(compute.list_value_length(column).fill_null(0))


def _column_of_bags(columns: Columns) -> tuple[str, NDArray[Any]] | None:
    """If each row is a bag, return the column that shows this, and the bags' sizes.

    It has nested lists, or is one of several whose lists vary in length together.
    """
    lists = [(name, c.type, _lengths(c)) for name, c in columns if _is_list(c.type)]
    for name, kind, sizes in sorted(lists, key=lambda found: not _is_nested(found[1])):
        n_alike = sum(np.array_equal(sizes, other) for _, _, other in lists)
        if _is_nested(kind) or (_is_vector(kind) and n_alike > 1 and len(set(sizes)) > 1):
            return name, sizes
    return None


def _row_per_instance(
    path: Path, columns: Columns, first: str, sizes: NDArray[Any], options: ReadOptions
) -> tuple[Columns, NDArray[np.int64]]:
    """Unfold the lists that have an item per instance, and repeat the other cells."""
    names = [name for name, _ in columns]
    if not (options.bag or usual_columns(names, "bag")):
        columns = [("bag", pa.chunked_array([np.arange(1, len(sizes) + 1)])), *columns]
    if empty := (np.flatnonzero(sizes == 0) + 1).tolist():
        fault = f"In {path}, the column {quoted(first)} is empty in the rows {listed(empty, 5)}"
        options.leave_out([f"row {row}" for row in empty], "no instances", fault)
    rows, unfolded = np.repeat(np.arange(len(sizes)), sizes), []
    for name, column in columns:
        if _is_list(column.type) and (_lengths(column) == sizes).all():
            unfolded.append((name, compute.list_flatten(column)))
        elif _is_nested(column.type):
            row = np.flatnonzero(_lengths(column) != sizes)[0]
            raise ReadError(
                f"{path}, row {row + 1}: the column {quoted(name)} has {_lengths(column)[row]} "
                f"instances, but {quoted(first)} has {sizes[row]}"
            )
        else:
            unfolded.append((name, column.take(rows)))
    return unfolded, rows


def _flat(
    path: Path, name: str, column: pa.ChunkedArray, rows: NDArray[np.int64]
) -> Iterator[tuple[str, Column]]:
    """Yield a column as it is or, if it holds vectors such as embeddings, one for each position."""
    if _is_list(column.type) and _is_list(column.type.value_type):
        raise ReadError(
            f"In {path}, the column {quoted(name)} nests its lists too deeply. A cell can hold a "
            "list of numbers, or a list of such lists"
        )
    if not (_is_vector(column.type) and len(column)):
        yield name, as_values(column)
        return
    lengths = _lengths(column)
    if len(odd := np.flatnonzero(lengths != lengths[0])):
        raise ReadError(
            f"{path}, row {rows[odd[0]] + 1}, column {quoted(name)}: this cell has "
            f"{lengths[odd[0]]} values, but the first row has {lengths[0]}"
        )
    values, width = as_values(compute.list_flatten(column)), int(lengths[0])
    yield from ((f"{name}_{i}", values[i::width]) for i in range(width))
