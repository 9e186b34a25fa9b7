"""Parquet tables."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bagspace.io import _limits
from bagspace.io._request import ReadError, Request, quoted, reading
from bagspace.io._table import TEXT, Table


def read(path: Path, _request: Request) -> Table:
    from pyarrow import parquet

    with reading(path, "a Parquet file"), path.open("rb") as stream:
        file = parquet.ParquetFile(stream)
        groups = map(file.metadata.row_group, range(file.metadata.num_row_groups))
        chunks = (group.column(i) for group in groups for i in range(group.num_columns))
        size = sum(c.num_values * (4 if c.physical_type == "FLOAT" else 8) for c in chunks)
        _limits.require_room(path, 3 * size)  # As Arrow, as columns and as a matrix.
        table = file.read(use_threads=False)
        if not table.num_rows:
            raise ReadError(f"{path}: has no rows of data")
        pairs = zip(table.column_names, table.columns, strict=True)
        columns = [part for name, column in pairs for part in _flat(path, name.strip(), column)]
    return Table(
        path,
        [name for name, _ in columns],
        table.num_rows,
        lambda index: columns[index][1],
        lambda row: f"{path}, row {row + 1}",
    )


def _flat(path: Path, name: str, column: Any) -> Iterator[tuple[str, NDArray[Any]]]:
    """A column of equally long lists of numbers, such as embeddings, gives one per position."""
    from pyarrow import compute, types

    kind = column.type
    is_list = types.is_list(kind) or types.is_large_list(kind) or types.is_fixed_size_list(kind)
    if not (is_list and (types.is_floating(kind.value_type) or types.is_integer(kind.value_type))):
        yield name, _values(column)
        return
    lengths = compute.list_value_length(column).fill_null(0).to_numpy()
    if len(odd := np.flatnonzero(lengths != lengths[0])):
        raise ReadError(
            f"{path}, row {odd[0] + 1}, column {quoted(name)}: has {lengths[odd[0]]} values "
            f"and the first row has {lengths[0]}"
        )
    values = _values(compute.list_flatten(column)).reshape(len(lengths), lengths[0])
    yield from ((f"{name}_{i}", values[:, i]) for i in range(lengths[0]))


def _values(column: Any) -> NDArray[Any]:
    from pyarrow import types

    if types.is_decimal(column.type):
        column = column.cast("float64")
    kind = column.type
    is_exact = (types.is_integer(kind) or types.is_boolean(kind)) and not column.null_count
    if is_exact or types.is_floating(kind):
        values: NDArray[Any] = column.to_numpy()
        return values.astype(np.float32) if values.dtype == np.float16 else values
    texts = (v.decode(errors="replace") if isinstance(v, bytes) else v for v in column.to_pylist())
    return np.array(["" if text is None else str(text) for text in texts], dtype=TEXT)
