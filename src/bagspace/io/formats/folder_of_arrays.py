"""Reading a file of arrays for each bag into one matrix."""

from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from bagspace.io import limits
from bagspace.io.columns.matrix import wanted_columns
from bagspace.io.errors import ReadError, counted, listed, quoted
from bagspace.io.formats import fcs
from bagspace.io.formats.arrays import StoredArray
from bagspace.io.formats.bag_files import BagFiles
from bagspace.io.formats.one_bag import open_bag, open_main_array
from bagspace.io.input_table import InputTable, row_names_in_parts
from bagspace.io.options import ReadOptions
from bagspace.utils.messages import option


class _Head(NamedTuple):
    """What a file says of its features. Their `StoredArray` would keep a tensor in memory."""

    shape: tuple[int, ...]
    dtype: np.dtype[Any]
    names: list[str] | None
    has_coords: bool


def load_arrays(
    listing: InputTable, found: BagFiles, options: ReadOptions, rows: NDArray[np.int64]
) -> tuple[NDArray[np.int64], InputTable]:
    """The sizes and the instances of some `rows` of a `listing` of the files.

    The headers are read first, so that one matrix can be allocated and filled in place.
    """
    every = list(found.files.items())
    files = dict(every[row] for row in rows)
    heads = {}
    for path in files.values():
        with _open(path, found) as (features, coords):
            heads[path] = _Head(features.shape, features.dtype, features.names, coords is not None)
    all_sizes = np.array([head.shape[0] for head in heads.values()])
    if empty := {bag: path for bag, path in files.items() if not heads[path].shape[0]}:
        fault = f"{listing.path}: these files have no rows: {listed([*empty], 5)}"
        options.leave_out([*empty], "no instances", fault)
    if not (heads := {path: head for path, head in heads.items() if head.shape[0]}):
        raise listing.error("has no bag with instances")

    names, width = _columns(listing, heads, options)
    dtypes = [head.dtype for head in heads.values()]
    offsets = np.cumsum([0, *(head.shape[0] for head in heads.values())])
    limits.require_width(listing.path, width)
    matrix = limits.matrix_for(listing.path, (int(offsets[-1]), width), dtypes)
    unplaced = [path for path, head in heads.items() if not head.has_coords]
    if 0 < len(unplaced) < len(heads):
        options.notice(f"{unplaced[0]}: has no coords, so none are kept")
    places = None if unplaced else np.empty((offsets[-1], 2))
    n_compensated = 0
    for path, start, stop in zip(heads, offsets, offsets[1:], strict=False):
        with _open(path, found) as (features, coords):
            n_compensated += _fill(matrix[start:stop], features, names, path, options)
            if places is not None and coords is not None:
                coords.read(places[start:stop])
    if isinstance(features, fcs.Events) and n_compensated in (0, len(heads)):
        options.found["compensated"] = bool(n_compensated)
    if n_compensated and options.compensate is None:
        options.notice(
            f"{listing.path}: compensated {n_compensated:,} of {counted(len(heads), 'file')}, each "
            "by its own spillover matrix; to read the values as they are, give "
            + option("compensate", False)
        )
    paths = list(heads)
    return all_sizes, replace(
        listing.take(np.repeat(rows, all_sizes)),
        matrix=matrix,
        matrix_names=names,
        coords=places,
        row_name=row_names_in_parts(offsets, lambda bag, row: f"{paths[bag]}, row {row + 1}"),
    )


@contextmanager
def _open(path: Path, found: BagFiles) -> Iterator[tuple[StoredArray, StoredArray | None]]:
    with ExitStack() as stack:
        features, coords = stack.enter_context(open_bag(path))
        source = path
        if coords is None and path in found.positions:
            beside = stack.enter_context(open_main_array(source := found.positions[path]))
            coords = beside if beside and beside.shape[1:] == (2,) else None
        if coords and (n_rows := features.shape[0]) and coords.shape != (n_rows, 2):
            raise ReadError(f"{source}: has coords of shape {coords.shape} for {n_rows} rows")
        yield features, coords


def _columns(
    listing: InputTable, heads: dict[Path, _Head], options: ReadOptions
) -> tuple[list[str] | None, int]:
    """The names of the matrix's columns, if the files have any, and their number."""
    if names := list(dict.fromkeys(name for head in heads.values() for name in head.names or ())):
        wanted = [names[index] for index in wanted_columns(listing, names, options)]
        wanted = [name for name in wanted if not options.trained_on or name in options.trained_on]
        for path, head in heads.items():
            if len(own := set(head.names or ())) < head.shape[1]:
                raise ReadError(f"{path}: several of its channels have one name")
            if lacking := [name for name in wanted if name not in own]:
                raise ReadError(
                    f"{path}: has no channel {quoted(lacking[0])}, as other files have. "
                    "Choose the channels with " + option("features") + " or " + option("ignore")
                )
        return names, len(names)
    width = Counter(head.shape[1] for head in heads.values()).most_common(1)[0][0]
    for path, head in heads.items():
        if head.shape[1] != width:
            raise ReadError(f"{path}: has {head.shape[1]} features and other bags have {width}")
    return None, width


def _fill(
    out: NDArray[Any],
    features: StoredArray,
    names: list[str] | None,
    path: Path,
    options: ReadOptions,
) -> bool:
    """Read a bag into the columns that `names` give, and return whether it was compensated."""
    is_in_order = names is None or features.names == names
    features.read(own := out if is_in_order else np.empty(features.shape, out.dtype))
    is_compensated = False
    is_wanted = options.compensate
    if is_wanted is None:
        is_wanted = options.found_in_training.get("compensated")
    if isinstance(features, fcs.Events) and is_wanted is not False:
        is_compensated = fcs.compensate(own, features, path, is_asked=bool(options.compensate))
        if is_wanted and not (is_compensated or options.compensate):
            raise ReadError(
                f"{path}: has no spillover to compensate, though every training file had. If its "
                "values are compensated already, give " + option("compensate", False)
            )
    if names is not None and not is_in_order:
        out[:, [names.index(name) for name in features.names or ()]] = own
    return is_compensated
