"""The files of a folder of bags: which hold features, which hold coordinates, and opening them."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from functools import cache
from itertools import islice, permutations
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bagspace.io import delimited
from bagspace.io.columns.numbers import is_number
from bagspace.io.delimited import PACKED_SUFFIX
from bagspace.io.errors import ReadError, listed, quoted, reading
from bagspace.io.formats import arrays, fcs, h5ad
from bagspace.io.formats.arrays import Arrays, StoredArray
from bagspace.io.ids import Spellings, starts
from bagspace.io.input_table import InputTable
from bagspace.io.options import ReadOptions
from bagspace.io.split_folder import is_hidden
from bagspace.utils.messages import option

_TABLE = re.compile(rf"(.+)\.(csv|tsv)({PACKED_SUFFIX})?", re.IGNORECASE)
_LABELS = re.compile(r"(bag_)?labels?\.(csv|tsv|txt|xlsx|parquet)(\.gz|\.zip)?", re.IGNORECASE)
# Positions are x and y, or the corners of a box. A few pairs are tried, as a slide may be empty.
_MOST_COLUMNS, _MOST_FILES, _PROBES = 4, 4, 3

_Ending = tuple[Path, str]  # A file's folder, and what follows the bag's name in its own.
_Shape = tuple[int, ...]


@dataclass(frozen=True)
class BagFiles:
    """Each bag's file by its id; and for some of these files, a second one with the positions."""

    files: dict[str, Path]
    positions: dict[Path, Path] = field(default_factory=dict)

    @property
    def are_tables(self) -> bool:
        return bool(_TABLE.fullmatch(next(iter(self.files.values())).name))

    @property
    def are_fcs(self) -> bool:
        return next(iter(self.files.values())).suffix.lower() in fcs.SUFFIXES

    @property
    def are_anndata(self) -> bool:
        return next(iter(self.files.values())).suffix.lower() in h5ad.SUFFIXES


def own_label_table(folder: Path) -> list[Path]:
    """A list with the folder's labels.csv or a table of a like name, or an empty list."""
    found = sorted(file.name for file in folder.iterdir() if _LABELS.fullmatch(file.name))
    if len(found) > 1:
        raise ReadError(
            f"{folder} has several label tables: {listed(found)}. Choose one with "
            + option("label_table")
        )
    return [folder / name for name in found]


def find_bag_files(folder: Path, options: ReadOptions) -> BagFiles:
    """The folder's own files or, if none of them is a bag, those of its subfolders."""
    entries = _entries(folder, options)
    files, positions = _choose(entries)
    if not files or _TABLE.fullmatch(files[0].name):
        deeper = [file for sub in entries if sub.is_dir() for file in _entries(sub, options)]
        nested = _choose(deeper)
        if nested[0] and _are_lists(files, [*map(_stem, nested[0])], options):
            entries = [entry for entry in entries if not entry.is_dir()] + deeper
            files, positions = nested
    if not files:
        raise ReadError(
            f"{folder} has no .npy, .npz, .h5, .pt, .fcs, .h5ad or .csv file of a bag, nor have "
            f"its subfolders. It has {listed([entry.name for entry in entries]) or 'nothing else'}"
        )
    h5ad.refuse_10x(files[0])
    used = {*files, *positions.values()}
    if others := [entry.name for entry in entries if entry not in used]:
        options.notice(f"In {folder}, these are not read as bags: {listed(others)}")
    return BagFiles(_by_id(folder, files), {f: positions[f] for f in files if f in positions})


def lists_bags(table: InputTable, ids: Iterable[str], *, by_number: bool) -> bool:
    """Whether a column names half of these bags or their patients, or half of its cells do."""
    spellings = Spellings(names := list(ids), are_files=True)
    patients = {start for name in names for start in starts(name) if not start.isalpha()}
    for index in range(len(table.names)):
        cells = {cell for cell in table.text(index) if by_number or not is_number(cell)}
        named = {spellings.find(cell) for cell in cells} - {None} or cells & patients
        if named and 2 * len(named) >= min(len(names), len(table)):
            return True
    return False


def _are_lists(files: list[Path], ids: list[str], options: ReadOptions) -> bool:
    """Whether the tables only list these bags. In several tables, numbers do not count as ids."""
    with suppress(ReadError):
        tables = (delimited.read(file, replace(options, notices=[])) for file in files)
        return all(lists_bags(table, ids, by_number=len(files) == 1) for table in tables)
    return False


def _entries(folder: Path, options: ReadOptions) -> list[Path]:
    given = {path.resolve() for path in (*options.label_table, options.splits_path) if path}
    return [
        file
        for file in sorted(folder.iterdir(), key=_in_order)
        if not (is_hidden(file.name) or _LABELS.fullmatch(file.name))
        and file.resolve() not in given
    ]


def _in_order(file: Path) -> tuple[list[Any], str]:
    """The key that sorts slide2 before slide10."""
    parts = re.split(r"([0-9]+)", file.stem)
    return [int(part) if i % 2 else part for i, part in enumerate(parts)], file.name


def _stem(file: Path) -> str:
    return match[1] if (match := _TABLE.fullmatch(file.name)) else file.stem


def _choose(entries: list[Path]) -> tuple[list[Path], dict[Path, Path]]:
    """The files of the most common kind, and their files of positions. Arrays outrank tables."""
    stored = [file for file in entries if file.suffix.lower() in SUFFIXES]
    positions, stored = _set_positions_aside(stored)
    plain, *others = ([f for f in stored if f.suffix.lower() in kind] for kind in KINDS)
    tables = [file for file in entries if _TABLE.fullmatch(file.name)]
    return max(plain or tables, *others, key=len), positions


def _set_positions_aside(files: list[Path]) -> tuple[dict[Path, Path], list[Path]]:
    """Pair a.pt with a.index.npz, a_coords.npy or coords/a.npy, if that has only a few columns."""
    by_start: dict[str, dict[_Ending, Path]] = {}
    for file in files:
        for start in (file.stem, *starts(file.stem)[:1]):
            by_start.setdefault(start, {})[file.parent, file.name.removeprefix(start)] = file
    pairs: dict[tuple[_Ending, _Ending], dict[Path, Path]] = {}
    for alike in (some for some in by_start.values() if len(some) <= _MOST_FILES):
        for (own, owner), (other, file) in permutations(alike.items(), 2):
            pairs.setdefault((own, other), {})[owner] = file
    positions: dict[Path, Path] = {}
    shape = cache(array_shape)
    for (_, (folder, ending)), paired in pairs.items():
        if any(_are_positions(*pair, shape) for pair in islice(paired.items(), _PROBES)):
            positions |= paired
            # The positions of a slide that has no features are no bag either.
            files = [
                file
                for file in files
                if file in paired or not (file.parent == folder and file.name.endswith(ending))
            ]
    return positions, files


def _are_positions(owner: Path, file: Path, shape: Callable[[Path], _Shape | None]) -> bool:
    if (own := shape(file)) is None or not 0 < own[1] <= _MOST_COLUMNS:
        return False
    if (features := shape(owner)) is None:
        return not any({file.suffix, owner.suffix} <= {*kind} for kind in KINDS)
    return features[0] == own[0] and features[1] > own[1]


def array_shape(file: Path) -> _Shape | None:
    """The shape of a file's matrix, or None. If it is unreadable, reading it as a bag says why."""
    if file.suffix.lower() not in _OPENERS:
        return None
    with suppress(ValueError), open_main_array(file) as found:
        return found.shape if found and len(found.shape) == 2 else None
    return None


def _by_id(folder: Path, files: list[Path]) -> dict[str, Path]:
    """Name each bag by its file. If names repeat across subfolders, ids include the subfolder."""
    ids = [_stem(file) for file in files]
    if len({file.name for file in files}) < len(files):
        ids = [f"{file.parent.name}/{name}" for file, name in zip(files, ids, strict=True)]
    name, times = Counter(ids).most_common(1)[0]
    if times > 1:
        twins = [f.relative_to(folder) for f, own in zip(files, ids, strict=True) if own == name]
        raise ReadError(
            f"In {folder}, bag {quoted(name)} has several files: {listed(twins)}. Keep one of them"
        )
    return dict(zip(ids, files, strict=True))


_OPENERS = {
    ".npy": arrays.open_npy,
    ".npz": arrays.open_npz,
    ".h5": arrays.open_h5,
    ".hdf5": arrays.open_h5,
    ".pt": arrays.open_pt,
    ".pth": arrays.open_pt,
}
# A folder's bags are all of one kind of file. If two kinds are equally common, the first is read.
KINDS = ((".npy", ".npz", ".h5", ".hdf5"), (".pt", ".pth"), fcs.SUFFIXES, h5ad.SUFFIXES)
SUFFIXES = tuple(suffix for kind in KINDS for suffix in kind)
_COORDS = "coords"


@contextmanager
def open_bag(path: Path) -> Iterator[tuple[StoredArray, StoredArray | None]]:
    """Yield the features, which may have no rows, and the coordinates or None."""
    with _open(path) as found:
        if (name := _features_name(found)) is None:
            raise ReadError(
                f"{path} has no array named 'features'. It has {listed([*found]) or 'none'}"
            )
        features = _as_matrix(found[name]())
        if features.dtype.kind not in "biuf":
            raise ReadError(
                f"{path} holds {features.dtype} values, but features must be real numbers"
            )
        if len(features.shape) != 2 or (features.shape[0] and not features.shape[1]):
            raise ReadError(
                f"{path} has shape {features.shape}, but a bag is a matrix with a row for each "
                "instance and a column for each feature"
            )
        yield features, _as_matrix(found[_COORDS]()) if _COORDS in found else None


def read_rows(path: Path, rows: NDArray[np.int64] | None) -> NDArray[Any]:
    """Read a bag's features in the file's own type: the `rows`, which must be sorted, or all."""
    with open_bag(path) as (features, _):
        if rows is not None and features.take:
            return np.asarray(features.take(rows)).reshape(len(rows), -1)
        features.read(values := np.empty(features.shape, features.dtype))
        return values if rows is None else values[rows]


@contextmanager
def open_main_array(path: Path) -> Iterator[StoredArray | None]:
    """Yield a file's features or, if it has none, its coordinates."""
    with _open(path) as found:
        name = _features_name(found) or (_COORDS if _COORDS in found else None)
        yield None if name is None else _as_matrix(found[name]())


@contextmanager
def _open(path: Path) -> Iterator[Arrays]:
    suffix = path.suffix.lower()
    with reading(path, f"a {suffix} file"), _OPENERS[suffix](path) as found:
        yield found


def _features_name(found: Arrays) -> str | None:
    others = [name for name in found if name != _COORDS]
    names = [name for name in others if name in ("features", "feats")] or others
    return names[0] if len(names) == 1 else None


def _as_matrix(array: StoredArray) -> StoredArray:
    """Drop the axis of a batch of one. An array without values is a bag without instances."""
    if array.shape == (0,):
        return replace(array, shape=(0, 0))
    if len(array.shape) == 3 and array.shape[0] == 1:
        return replace(array, shape=array.shape[1:], read=lambda out: array.read(out[None]))
    return array
