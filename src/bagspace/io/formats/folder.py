"""A folder with a file for each bag: CSV files are stacked, and arrays make one matrix."""

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from bagspace.bags import rows as large
from bagspace.bags.files import BagFile, FileRows
from bagspace.bags.summary import in_threads
from bagspace.bags.survey import is_worth_summaries
from bagspace.io import delimited, limits
from bagspace.io.columns.names import are_split_names, usual_columns
from bagspace.io.columns.numbers import is_number
from bagspace.io.errors import NoRowsError, ReadError, listed, quoted
from bagspace.io.formats import channels, h5ad, torchmil
from bagspace.io.formats.arrays import StoredArray
from bagspace.io.formats.bag_files import (
    BagFiles,
    find_bag_files,
    lists_bags,
    open_bag,
    open_main_array,
    read_rows,
)
from bagspace.io.input_table import InputTable, as_column, row_names_in_parts
from bagspace.io.options import ReadOptions
from bagspace.io.stacking import stacked_bags


def read(path: Path, options: ReadOptions) -> InputTable:
    is_torchmil = torchmil.is_layout(path)
    found = (torchmil.find_files if is_torchmil else find_bag_files)(path, options)
    if found.are_tables or found.are_anndata:
        table = (_stack_tables if found.are_tables else h5ad.stack)(path, found.files, options)
        return _with_subfolders(table, found.files)
    ids, paths = np.array(list(found.files), dtype=object), list(found.files.values())
    table = InputTable(path, ["bag"], [as_column(ids)], lambda row: str(paths[row]))
    table = replace(table, roles={"bag": [0]}, is_selected=found.are_fcs)
    if is_torchmil:
        table = torchmil.with_labels(table, options)
    else:
        table = _with_subfolders(table, found.files)
    return replace(table, load=partial(load_arrays, table, found, options))


def _with_subfolders(table: InputTable, files: dict[str, Path]) -> InputTable:
    """Add a column with each bag's subfolder. It is the label if no other column is."""
    names = {bag: file.parent.name for bag, file in files.items() if file.parent != table.path}
    if not names:
        return table
    distinct = sorted(set(names.values()))
    is_label = len(distinct) > 1 and not (
        usual_columns(table.names, "label") or are_split_names(distinct)
    )
    cells = [names[bag] for bag in table.columns[table.roles["bag"][0]].to_pylist()]
    index = table.add_column("subfolder", cells, "label" if is_label else None)
    table.remarks[index] = (
        f"each bag's subfolder is read as the column 'subfolder': {listed(distinct)}"
    )
    return table


def _stack_tables(folder: Path, files: dict[str, Path], options: ReadOptions) -> InputTable:
    """Stack the tables by their columns' names, with the files' names as one more column."""
    # A cell of a few characters takes several times as much once it is parsed.
    size = sum(path.stat().st_size for path in files.values())
    limits.require_room(folder, 4 * size, limits.LEANER_FORMAT)
    by_id = _read_bags(folder, files, options)
    orders = _shared_columns(folder, list(by_id.values()), options)
    shared = {
        bag: replace(t, names=[t.names[i] for i in order], columns=[t.columns[i] for i in order])
        for (bag, t), order in zip(by_id.items(), orders, strict=True)
    }
    return stacked_bags(shared, folder)


def _read_bags(folder: Path, files: dict[str, Path], options: ReadOptions) -> dict[str, InputTable]:
    """Read the tables that are bags. One that only lists the others, with their labels, is not."""
    trial = replace(options, counts_by_chance=True, notices=[])
    tables = _read_each(files, trial)
    usual = Counter(tuple(table.names) for table in tables.values())
    columns = Counter(name.casefold() for table in tables.values() for name in {*table.names})

    def is_foreign(table: InputTable) -> bool:
        """Whether it lacks most of the others' columns. If not, its numbers match ids by chance."""
        return 2 * sum(columns[name.casefold()] > 1 for name in table.names) <= len(table.names)

    lists = [
        name
        for name, table in tables.items()
        if usual[tuple(table.names)] == 1
        and lists_bags(table, files.keys() - {name}, by_number=is_foreign(table))
    ]
    if lists:
        options.notice(
            f"In {folder}, these are not read as bags: {listed([files[n].name for n in lists])}"
        )
    files = {name: file for name, file in files.items() if name not in lists}
    tables = {name: table for name, table in tables.items() if name in files}
    # One file may start 0, 1, 2 by chance, but not all of them.
    if all(table.starts_numbered for table in tables.values()):
        tables = _read_each(files, trial := replace(options, has_header=True, notices=[]))
        options.notice(
            f"In {folder}, the first row of each file counts 0, 1, 2 and so on, so it is read as a "
            "header"
        )
    for notice in trial.notices:
        options.notice(notice)
    options.leave_out_empty(folder, files, tables)
    return tables


def _read_each(files: dict[str, Path], options: ReadOptions) -> dict[str, InputTable]:
    tables = {}
    for name, path in files.items():
        with suppress(NoRowsError):
            tables[name] = delimited.read(path, options)
    return tables


def _shared_columns(
    folder: Path, tables: list[InputTable], options: ReadOptions
) -> list[list[int]]:
    """For each table, the positions of the columns that all have. Only text may be left out."""
    first = tables[0]
    if all(table.names == first.names for table in tables):
        return [list(range(len(first.names)))] * len(tables)
    places = [{name.casefold(): i for i, name in enumerate(table.names)} for table in tables]
    shared = [name for name in places[0] if all(name in place for place in places)]
    for table, place in zip(tables, places, strict=True):
        if table.named != first.named:
            raise ReadError(
                f"Only one of {table.path} and {first.path.name} has a header. Give every file "
                "one, or none"
            )
        for index in sorted(set(range(len(table.names))) - {place[name] for name in shared}):
            name, cells = table.names[index], table.text(index)
            if any(map(is_number, cells)):
                pairs = zip(tables, places, strict=True)
                if lacking := next((t for t, p in pairs if name.casefold() not in p), None):
                    raise lacking.error(
                        f"has no column {quoted(name)}, which {table.path.name} has. Every bag "
                        "needs the same features"
                    )
                raise table.repeated_name(name)
            if any(cells):
                options.notice(
                    f"In {folder}, the column {quoted(name)} is left out, because only some files "
                    "have it"
                )
    return [[place[name] for name in shared] for place in places]


class _Head(NamedTuple):
    """A file's header. It is kept in place of a `StoredArray`, which holds a tensor in memory."""

    shape: tuple[int, ...]
    dtype: np.dtype[Any]
    names: list[str] | None
    has_coords: bool


def load_arrays(
    listing: InputTable, found: BagFiles, options: ReadOptions, rows: NDArray[np.int64]
) -> tuple[NDArray[np.int64], InputTable]:
    """The sizes and the instances of some `rows` of a `listing` of the files.

    The headers are read first, so that one matrix can be allocated and filled in place. Large
    bags stay in their files, unless their values must be corrected.
    """
    every = list(found.files.items())
    files = dict(every[row] for row in rows)
    opener = channels.opener(listing, [*files.values()], options) if found.are_fcs else open_bag
    heads = {}
    for path in files.values():
        with _open(path, found, opener) as (features, coords):
            heads[path] = _Head(features.shape, features.dtype, features.names, coords is not None)
    all_sizes = np.array([head.shape[0] for head in heads.values()])
    filled = {bag for bag, path in files.items() if heads[path].shape[0]}
    options.leave_out_empty(listing.path, files, filled)
    heads = {path: head for path, head in heads.items() if head.shape[0]}

    names, width = next(iter(heads.values())).names, _width(heads)
    dtypes = [head.dtype for head in heads.values()]
    offsets = np.cumsum([0, *(head.shape[0] for head in heads.values())])
    limits.require_width(listing.path, width)
    shape = int(offsets[-1]), width
    matrix: Any = None if found.are_fcs else _in_place(listing.path, heads, shape)
    if matrix is None or (options.impute and not large.all_finite(matrix)):
        matrix = limits.matrix_for(listing.path, shape, dtypes)
    unplaced = [path for path, head in heads.items() if not head.has_coords]
    if 0 < len(unplaced) < len(heads):
        options.notice(f"{unplaced[0]} has no coordinates, so those of the other bags are not used")
    places = None if unplaced else np.empty((offsets[-1], 2))
    for path, start, stop in zip(heads, offsets, offsets[1:], strict=False):
        with _open(path, found, opener) as (features, coords):
            if not isinstance(matrix, FileRows):
                features.read(matrix[start:stop])
            if places is not None and coords is not None:
                coords.read(places[start:stop])
    paths = list(heads)
    return all_sizes, replace(
        listing.repeated(rows, all_sizes),
        matrix=matrix,
        matrix_names=names,
        coords=places,
        row_name=row_names_in_parts(offsets, lambda bag, row: f"{paths[bag]}, row {row + 1}"),
    )


def _in_place(folder: Path, heads: dict[Path, _Head], shape: tuple[int, int]) -> FileRows | None:
    """Return a matrix whose rows stay in the files, or None if the files are not large."""
    # A study notices replaced files only in a folder of this size: see `state_in_place`.
    is_watched = sum(path.stat().st_size for path in heads) > large.SMALL
    if not (is_watched and is_worth_summaries(shape, len(heads))):
        return None
    common = limits.float_type(head.dtype for head in heads.values())
    largest = max(head.shape[0] for head in heads.values()) * shape[1] * common.itemsize
    limits.require_room(folder, limits.BYTES_PER_INSTANCE * shape[0] + 2 * largest)

    def survey(path: Path) -> BagFile:
        stays_half = heads[path].dtype == np.float16 and common == np.float32
        return BagFile.survey(path, read_rows, heads[path].dtype if stays_half else common)

    return FileRows(in_threads(survey, heads))


@contextmanager
def _open(
    path: Path, found: BagFiles, opener: Callable[[Path], Any]
) -> Iterator[tuple[StoredArray, StoredArray | None]]:
    with ExitStack() as stack:
        features, coords = stack.enter_context(opener(path))
        source = path
        if coords is None and path in found.positions:
            beside = stack.enter_context(open_main_array(source := found.positions[path]))
            coords = beside if beside and beside.shape[1:] == (2,) else None
        if coords and (n_rows := features.shape[0]) and coords.shape != (n_rows, 2):
            raise ReadError(
                f"{source} has coords of shape {coords.shape}, but needs {(n_rows, 2)}, an x and a "
                "y for each instance"
            )
        yield features, coords


def _width(heads: dict[Path, _Head]) -> int:
    width = Counter(head.shape[1] for head in heads.values()).most_common(1)[0][0]
    for path, head in heads.items():
        if head.shape[1] != width:
            raise ReadError(
                f"{path} has {head.shape[1]} features, but other bags have {width}. Every bag "
                "needs the same features"
            )
    return width
