"""Parquet tables."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
from pyarrow import compute, types

from bagspace.io import limits
from bagspace.io.errors import ReadError, quoted, reading
from bagspace.io.input_table import TEXT, Column, InputTable, from_columns
from bagspace.io.options import ReadOptions


def read(path: Path, _options: ReadOptions) -> InputTable:
    from pyarrow import parquet

    with reading(path, "a Parquet file"), path.open("rb") as stream:
        file = parquet.ParquetFile(stream)
        groups = map(file.metadata.row_group, range(file.metadata.num_row_groups))
        chunks = (group.column(i) for group in groups for i in range(group.num_columns))
        size = sum(c.num_values * (4 if c.physical_type == "FLOAT" else 8) for c in chunks)
        limits.require_room(path, 3 * size)  # As Arrow, as columns and as a matrix.
        table = file.read(use_threads=False)
        pairs = zip(table.column_names, table.columns, strict=True)
        columns = [part for name, column in pairs for part in _flat(path, name.strip(), column)]
    names, numbers = [name for name, _ in columns], np.arange(1, len(table) + 1)
    return from_columns(path, names, numbers, [values for _, values in columns])


def _flat(path: Path, name: str, column: pa.ChunkedArray) -> Iterator[tuple[str, Column]]:
    """A column of equally long lists of numbers, such as embeddings, gives one per position."""
    kind = column.type
    is_vector = isinstance(kind, pa.ListType | pa.LargeListType | pa.FixedSizeListType) and (
        types.is_floating(kind.value_type) or types.is_integer(kind.value_type)
    )
    if not (is_vector and len(column)):
        yield name, _values(column)
        return
    lengths = compute.list_value_length(column).fill_null(0).to_numpy()
    if len(odd := np.flatnonzero(lengths != lengths[0])):
        raise ReadError(
            f"{path}, row {odd[0] + 1}, column {quoted(name)}: has {lengths[odd[0]]} values "
            f"and the first row has {lengths[0]}"
        )
    values, width = _values(compute.list_flatten(column)), int(lengths[0])
    yield from ((f"{name}_{i}", values[i::width]) for i in range(width))


def _values(column: pa.ChunkedArray) -> Column:
    if types.is_decimal(column.type):
        column = column.cast("float64")
    kind = column.type
    is_exact = (types.is_integer(kind) or types.is_boolean(kind)) and not column.null_count
    if is_exact or types.is_floating(kind):
        values = column.to_numpy()
        return values.astype(np.float32) if values.dtype == np.float16 else values
    texts = (v.decode(errors="replace") if isinstance(v, bytes) else v for v in column.to_pylist())
    return pa.array(["" if text is None else str(text) for text in texts], TEXT)
