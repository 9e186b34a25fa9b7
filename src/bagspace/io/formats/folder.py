"""A folder with a file for each bag."""

import re
from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from bagspace.io import delimited, limits
from bagspace.io.columns.numbers import is_number
from bagspace.io.errors import ReadError, listed, quoted
from bagspace.io.formats.arrays import SUFFIXES, open_bag
from bagspace.io.input_table import TEXT, InputTable, from_matrix, positions
from bagspace.io.options import ReadOptions

_TABLE = re.compile(r"(.+)\.(csv|tsv)(\.(gz|bz2|xz))?", re.IGNORECASE)
_LABELS = re.compile(r"(bag_)?labels?\.(csv|tsv|txt|xlsx|parquet)(\.gz)?", re.IGNORECASE)


def own_label_table(folder: Path) -> Path | None:
    found = sorted(file.name for file in folder.iterdir() if _LABELS.fullmatch(file.name))
    if len(found) > 1:
        raise ReadError(f"{folder}: has {listed(found)}; choose one with label_table=")
    return folder / found[0] if found else None


def read(path: Path, options: ReadOptions) -> InputTable:
    files = _bag_files(path, options)
    if next(iter(files.values())).suffix.lower() in SUFFIXES:
        return _from_arrays(path, files, options)
    return _from_tables(path, files, options)


def _in_order(file: Path) -> tuple[list[Any], str]:
    """slide2 comes before slide10."""
    parts = re.split(r"([0-9]+)", file.stem)
    return [int(part) if i % 2 else part for i, part in enumerate(parts)], file.name


def _bag_files(folder: Path, options: ReadOptions) -> dict[str, Path]:
    """Each bag's id and file."""
    labels = Path(options.label_table).resolve() if options.label_table else None
    entries = [
        file
        for file in sorted(folder.iterdir(), key=_in_order)
        if not (file.name.startswith((".", "~$")) or _LABELS.fullmatch(file.name))
        and file.resolve() != labels
    ]
    arrays = {file: file.stem for file in entries if file.suffix.lower() in SUFFIXES}
    tables = {file: match[1] for file in entries if (match := _TABLE.fullmatch(file.name))}
    others = [file.name for file in entries if file not in (arrays or tables)]
    if not (ids := arrays or tables):
        hint = "; save each tensor as .npy" if any(n.endswith(".pt") for n in others) else ""
        raise ReadError(
            f"{folder}: has no .npy, .npz, .h5 or .csv file of a bag{hint}. "
            f"It has {listed(others) or 'nothing else'}"
        )
    name, times = Counter(ids.values()).most_common(1)[0]
    if times > 1:
        twins = [file.name for file in ids if ids[file] == name]
        raise ReadError(f"{folder}: bag {quoted(name)} has several files: {listed(twins)}")
    if others:
        options.notice(f"{folder}: not read as bags: {listed(others)}")
    return {name: file for file, name in ids.items()}


def _locator(offsets: NDArray[Any], name: Callable[[int, int], str]) -> Callable[[int], str]:
    """Turn a row of all the bags into a bag and a row within it."""

    def row_name(row: int) -> str:
        bag = int(np.searchsorted(offsets, row, side="right")) - 1
        return name(bag, row - int(offsets[bag]))

    return row_name


def _from_arrays(folder: Path, files: dict[str, Path], options: ReadOptions) -> InputTable:
    """Read the headers first, so that one matrix can be allocated and filled in place."""
    paths, shapes, single, placed = list(files.values()), [], True, []
    for path in paths:
        with open_bag(path) as (features, coords):
            shapes.append(features.shape)
            single &= features.dtype.kind == "f" and features.dtype.itemsize <= 4
            placed.append(coords is not None)
    width = Counter(shape[1] for shape in shapes).most_common(1)[0][0]
    for path, shape in zip(paths, shapes, strict=True):
        if shape[1] != width:
            raise ReadError(f"{path}: has {shape[1]} features and other bags have {width}")
    sizes = [shape[0] for shape in shapes]
    limits.require_width(folder, width)
    limits.require_room(folder, sum(sizes) * (width * (4 if single else 8) + 64))
    offsets = np.concatenate([[0], np.cumsum(sizes)])
    matrix = np.empty((offsets[-1], width), dtype=np.float32 if single else np.float64)
    places = np.empty((offsets[-1], 2)) if all(placed) else None
    if any(placed) and places is None:
        options.notice(f"{paths[placed.index(False)]}: has no coords, so none are kept")
    for path, start, stop in zip(paths, offsets, offsets[1:], strict=False):
        with open_bag(path) as (features, coords):
            features.read_direct(matrix[start:stop])
            if places is not None:
                coords.read_direct(places[start:stop])
    return replace(
        from_matrix(folder, matrix, {"bag": np.repeat(np.array(list(files), object), sizes)}),
        coords=places,
        row_name=_locator(offsets, lambda bag, row: f"{paths[bag]}, row {row + 1}"),
    )


def _from_tables(folder: Path, files: dict[str, Path], options: ReadOptions) -> InputTable:
    """Stack the tables by their columns' names, with the files' names as one more column."""
    # A cell of a few characters takes several times as much once it is parsed.
    size = sum(path.stat().st_size for path in files.values())
    limits.require_room(folder, 4 * size, limits.LEANER_FORMAT)
    tables = [delimited.read(path, options) for path in files.values()]
    if all(map(_has_numbered_header, tables)):
        options.notice(f"{folder}: took the first row of each file, 0, 1, ..., for a header")
        tables = [delimited.read(t.path, replace(options, has_header=True)) for t in tables]
    orders = _shared_columns(folder, tables, options)
    names = [tables[0].names[index] for index in orders[0]]
    sizes = [len(table) for table in tables]
    parts = (
        pa.table([table.columns[index] for index in order], names=positions(len(names)))
        for table, order in zip(tables, orders, strict=True)
    )
    ids = pa.array(np.repeat(np.array(list(files), object), sizes), TEXT)
    return replace(
        tables[0],
        path=folder,
        names=[*names, "file name"],
        columns=[*pa.concat_tables(parts).columns, ids],
        row_name=_locator(np.cumsum([0, *sizes]), lambda bag, row: tables[bag].row_name(row)),
        roles={"bag": [len(names)]},
    )


def _has_numbered_header(table: InputTable) -> bool:
    """pandas heads an array's columns with 0, 1, ..., and its index with nothing."""
    if table.named or len(table) < 2:
        return False
    cells = [column[0].as_py().strip() for column in table.columns]
    numbers = cells if cells[0] else cells[1:]
    return numbers == [str(number) for number in range(len(numbers))]


def _shared_columns(
    folder: Path, tables: list[InputTable], options: ReadOptions
) -> list[list[int]]:
    """For each table, where the columns are that all of them have. Only text may be lacking."""
    first = tables[0]
    if all(table.names == first.names for table in tables):
        return [list(range(len(first.names)))] * len(tables)
    places = [{name.casefold(): i for i, name in enumerate(table.names)} for table in tables]
    shared = [name for name in places[0] if all(name in place for place in places)]
    for table, place in zip(tables, places, strict=True):
        if table.named != first.named:
            raise table.error(f"only one of this file and {first.path.name} has a header")
        for index in sorted(set(range(len(table.names))) - {place[name] for name in shared}):
            name, cells = table.names[index], table.text(index)
            if any(map(is_number, cells)):
                pairs = zip(tables, places, strict=True)
                if lacking := next((t for t, p in pairs if name.casefold() not in p), None):
                    raise lacking.error(f"has no column {quoted(name)}, as {table.path.name} has")
                raise table.error(f"several columns are named {quoted(name)}; rename all but one")
            if any(cells):
                options.notice(f"{folder}: left out {quoted(name)}, which only some files have")
    return [[place[name] for name in shared] for place in places]
