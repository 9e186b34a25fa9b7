"""Listing the raw objects of a folder or a table, and saying which bag each belongs to."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from shlex import quote
from typing import Any
from unicodedata import normalize

from bagspace.io.cohort.bag_table import BagTable, number_keys
from bagspace.io.columns.names import (
    PARTS,
    find_one,
    is_bookkeeping,
    is_group,
    is_id,
    is_person,
    key,
    names_sides,
    rank,
    same_names,
    usual_columns,
)
from bagspace.io.columns.roles import only
from bagspace.io.errors import MissingColumnError, ReadError, listed, quoted
from bagspace.io.formats.bag_files import own_label_table
from bagspace.io.formats.registry import CSV, detect
from bagspace.io.ids import Spellings
from bagspace.io.input_table import InputTable, unify
from bagspace.io.options import ReadOptions, check_choice
from bagspace.io.raw import images, texts
from bagspace.io.raw.objects import Part
from bagspace.io.raw.record import Embedding, Kind
from bagspace.utils.messages import option

FILE, SUBFOLDER = "file", "subfolder"
# The columns that a folder's layout gives, beside SUBFOLDER. A subject is a group by its name.
SPLIT, SUBJECT = "split", "subject"
_ABOUT_THE_FOLDER = ("readme", "license", "licence")
_SUFFIXES = {"images": images.SUFFIXES, "texts": texts.SUFFIXES, "slides": images.SLIDE_SUFFIXES}
_SMILES = re.compile(r"(?!.*scaffold)(.+_)?(canonical|isomeric|cx)?smiles(_.+)?")
_TEXT = re.compile(r"(.+_)?text|paragraph|sentence|content|body")
_ATOMS = re.compile(r"(?=(?:[^cC]*[cC]){2})(Cl|Br|[BCNOPSFIbcnops\d()=#%/\\.-]|\[[^]]+])+")
_FEWEST_WORDS, _GLANCE = 5, 200
_LONGEST_CELL, _LARGEST_READ_FOR_ADVICE = 2**31 - 1, 2**26

_Folders = tuple[str, ...]


@dataclass
class Source:
    """The raw objects of a folder or a table.

    Attributes
    ----------
    parts : dict
        Each bag's files or rows, by its id.
    columns : dict
        The columns of bags.csv, each with a value by the bag's id. The first holds the ids.
    bag, column, label, delimiter
        As in `Embedding` and `Manifest`.
    """

    instances: Kind
    parts: dict[str, list[Part]]
    columns: dict[str, dict[str, str]] = field(default_factory=dict)
    bag: str | None = None
    column: str | None = None
    label: str | None = None
    delimiter: str | None = None


def files_by_kind(root: Path) -> dict[str | None, list[Path]]:
    """The images, texts, slides and other files (None), of which the commonest kind comes first."""
    found: dict[str | None, list[Path]] = {}
    tables = own_label_table(root) if root.is_dir() else []
    for file in _files(root, ()):
        kind = next((k for k, some in _SUFFIXES.items() if file.suffix.lower() in some), None)
        if file.parent == root and file.stem.casefold() in _ABOUT_THE_FOLDER:
            kind = None
        if file not in tables:
            found.setdefault(kind, []).append(file)
    return dict(sorted(found.items(), key=lambda pair: (-len(pair[1]), pair[0] or "")))


def _files(path: Path, above: tuple[Path, ...]) -> Iterator[Path]:
    """Links are followed, unless they lead back up. Hidden files are passed over."""
    if not path.is_dir():
        yield path
    elif not any(seen.is_relative_to(path.resolve()) for seen in above):
        for entry in sorted(path.iterdir()):
            if not entry.name.startswith((".", "~$", "__MACOSX", "Thumbs.db")):
                yield from _files(entry, (*above, path.resolve()))


def from_folder(
    path: Path, bag: str | None, like: Embedding | None, options: ReadOptions
) -> Source:
    """List the commoner of images and texts, or the kind that a model was trained on."""
    check_choice("bag", bag, (FILE, SUBFOLDER))
    found, root = files_by_kind(path), path if path.is_dir() else path.parent
    if "slides" in found:
        raise ReadError(f"{found['slides'][0]}: {images.FOR_SLIDES}")
    trained = like and ("texts" if like.instances == "paragraphs" else "images")
    if not (kind := trained if trained and trained in found else next(filter(None, found), None)):
        suffixes = ", ".join((*images.SUFFIXES, *texts.SUFFIXES))
        has = listed([file.name for file in found.get(None, [])], 5) or "no files"
        raise ReadError(f"{path}: has no images or texts ({suffixes}). It has {has}")
    files = [file.relative_to(root) for file in found.pop(kind)]
    if others := [f for some in found.values() for f in some if f not in options.label_table]:
        options.notice(
            f"{path}: not read, as they are not {kind}: {listed([f.name for f in others], 5)}"
        )
    if odd := [file for file in files if re.search("[\ud800-\udfff]", str(file))]:
        raise ReadError(f"{path}: the name {str(odd[0])!a} is not UTF-8; rename the file")
    sides, folders = _sides_and_folders(files)
    bag = bag or _what_a_bag_is(path, folders, options)
    owners = [file if bag == FILE else file.parent for file in files]
    ids = _ids(list(dict.fromkeys(owners)), root, are_files=bag == FILE)
    parts: dict[str, list[Part]] = {}
    for owner, file in zip(owners, files, strict=True):
        parts.setdefault(ids[owner], []).append(
            Part(str(root / file), root / file, file.as_posix())
        )
    first = {ids[owner]: file for owner, file in zip(owners, files, strict=True)}
    columns = {"bag": {name: name for name in parts}}
    if sides:
        columns[SPLIT] = {name: sides.get(file, "") for name, file in first.items()}
    own = None if bag == FILE else -1  # A subfolder that is a bag is not its own class.
    columns |= _classes_and_subjects({name: folders[file][:own] for name, file in first.items()})
    instances: Kind = "paragraphs" if kind == "texts" else "regions" if bag == FILE else "images"
    return Source(instances, parts, columns, bag, label=SUBFOLDER if SUBFOLDER in columns else None)


def _sides_and_folders(files: list[Path]) -> tuple[dict[Path, str], dict[Path, _Folders]]:
    """Whether each file lies under train or test, if there are such folders, and its other ones."""
    folders = {file: file.parent.parts for file in files}
    for level in range(max(map(len, folders.values()))):
        words = {file: some[level] for file, some in folders.items() if len(some) > level}
        if names_sides(words.values()):
            sides = {file: PARTS[key(word)] for file, word in words.items()}
            return sides, {file: own[:level] + own[level + 1 :] for file, own in folders.items()}
    return {}, folders


def _classes_and_subjects(above: dict[str, _Folders]) -> dict[str, dict[str, str]]:
    """Make columns of the folders that lie `above` each bag.

    The outermost folder is the class, unless it only wraps the others. Bags that share a folder
    within their class, as in CLASS/SPECIMEN/a.jpg, are taken to be of one subject.
    """
    while min(map(len, above.values())) > 1 and len({some[0] for some in above.values()}) == 1:
        above = {name: some[1:] for name, some in above.items()}
    columns = {}
    if any(above.values()):
        columns[SUBFOLDER] = {name: "".join(some[:1]) for name, some in above.items()}
    if any(some[1:] for some in above.values()):
        columns[SUBJECT] = {name: "".join(some[1:2]) for name, some in above.items()}
    return columns


def _what_a_bag_is(path: Path, folders: dict[Path, _Folders], options: ReadOptions) -> str:
    """A subfolder if the label table lists it or it lies in a class's folder, and else a file."""
    files, depth = list(folders), min(map(len, folders.values()))
    if depth < 1:
        return FILE
    tables = [detect(table, options).read(table, options) for table in options.label_table]
    columns = [table.text(index) for table in tables for index in range(len(table.names))]
    for bag, owners in ((FILE, files), (SUBFOLDER, {file.parent for file in files})):
        ids = _ids(list(owners), path, are_files=bag == FILE).values()
        find = Spellings(ids, are_files=True).find
        # A column of classes names the subfolders too, but it repeats them.
        keys = (cells for cells in columns if len(set(cells)) == len(cells))
        if any(2 * len({*map(find, cells)} - {None}) > len(ids) for cells in keys):
            return bag
    bag, other = (SUBFOLDER, FILE) if depth > 1 else (FILE, SUBFOLDER)
    options.notice(
        f"{path}: took each {bag} for a bag, and the folder above it for its class. If a bag is a "
        f"{other}, give " + option("bag", other)
    )
    return bag


def _ids(owners: list[Path], root: Path, *, are_files: bool) -> dict[Path, str]:
    """Their names or, where those repeat, their paths. A suffix is kept only if it is needed."""
    bare = [owner.with_suffix("") if are_files else owner for owner in owners]
    short = [path.name or root.resolve().name for path in bare]
    for names in (short, map(Path.as_posix, bare), map(Path.as_posix, owners)):
        ids = [normalize("NFC", name.strip()) for name in names]
        if all(ids) and len(set(ids)) == len(ids):
            return dict(zip(owners, ids, strict=True))
    twin = Counter(ids).most_common(1)[0][0]
    raise ReadError(f"{root}: several names differ from {quoted(twin)} only in spaces or accents")


@contextmanager
def long_cells() -> Iterator[None]:
    """Let the `csv` module read a whole document as one cell. Its own limit is 128 KB."""
    usual = csv.field_size_limit(_LONGEST_CELL)
    try:
        yield
    finally:
        csv.field_size_limit(usual)


def _read_table(path: Path, options: ReadOptions) -> InputTable:
    if not (kind := detect(path, options)).is_table:
        raise ReadError(f"{path}: is neither a folder of images or texts nor a table")
    own = replace(options, has_header=True, has_sentences=path.suffix != ".smi")
    with long_cells():
        return kind.read(path, own)


def from_table(
    path: Path, column: str | None, like: Embedding | None, options: ReadOptions
) -> Source:
    """Rows with one id are a bag. Without a column of ids, each row is a bag."""
    table = _read_table(path, options)
    bag = options.bag
    if like and like.column:
        # Another column of ids would make other bags of texts, so that choice is left to the user.
        bag = bag or (like.bag if like.instances == "paragraphs" else None)
        bag = bag or (like.bag if same_names(table.names, like.bag or "") else None)
        column = like.column if same_names(table.names, like.column) else None
    own = find_one(table, column, "column") if column else _content_column(table)
    heading, cells = table.names[own], table.text(own)
    if not column and (_ATOMS.fullmatch(heading) or len(heading.split()) >= _FEWEST_WORDS):
        raise table.error(
            f"starts with {quoted(heading)}, which looks like data. Add a header above it or, if "
            "that is the column's name, give it as " + option("column")
        )
    is_smiles = _SMILES.fullmatch(key(heading)) or _are_smiles(cells[:_GLANCE])
    free = [index for index, name in enumerate(table.names) if name and index != own]
    usual = usual_columns(table.names, "bag", free) or [
        index for index in free if _may_name_bags(table.names[index])
    ]
    chosen = [find_one(table, bag, "bag")] if bag else only(table, "bag", usual)
    if chosen and "" in (names := unify(table.text(chosen[0]))):
        raise ReadError(f"{table.cell_name(names.index(''), chosen[0])}: the bag id is empty")
    if not chosen:
        names = [str(row + 1) for row in range(len(table))]
        options.notice(
            f"{path}: each row is a bag, with its number as its id. To name a column of ids, give "
            + option("bag")
        )
    codes, ids = number_keys(names)
    if is_smiles and len(ids) < len(names):
        twin, times = Counter(names).most_common(1)[0]
        raise table.error(
            f"{times} rows have the id {quoted(twin)}, but a molecule has one row. Merge them, or "
            "name a column of distinct ids with " + option("bag")
        )
    if len(ids) < len(names) and not bag:
        options.notice(
            f"{path}: the rows that share {quoted(table.names[chosen[0]])} are one bag. To choose "
            "another column, give " + option("bag")
        )
    bags = BagTable(table, (chosen or [own])[0], codes, ids, {name: name for name in ids})
    columns = {table.names[chosen[0]] if chosen else "bag": dict(bags.of_bag)}
    rest = [index for index in free if index not in chosen]
    steady, varying = _other_columns(bags, [own] * bool(is_smiles) + rest, options)
    parts: dict[str, list[Part]] = {name: [] for name in ids}
    for row, (name, cell) in enumerate(zip(names, cells, strict=True)):
        notes = {title: values[row] for title, values in varying.items()}
        parts[name].append(Part(f"{table.row_name(row)}, bag {quoted(name)}", cell, notes=notes))
    return Source(
        "conformers" if is_smiles else "paragraphs",
        parts,
        columns | steady,
        table.names[chosen[0]] if chosen else None,
        heading,
        _only_possible_label(table, [index for index in rest if table.names[index] in steady]),
        table.delimiter or ",",
    )


def _may_name_bags(name: str) -> bool:
    """A name such as review_id, but not one such as label_id or donor_id."""
    return is_id(name) and not is_group(name) and rank(name, "label") is None


def _other_columns(
    bags: BagTable, indices: list[int], options: ReadOptions
) -> tuple[dict[str, Any], dict[str, list[str]]]:
    """The columns that have one value for each bag, and those that have one for each row."""
    table, steady, varying = bags.table, {}, {}
    labels = usual_columns(table.names, "label") if options.wants_target else []
    for index in indices:
        name = table.names[index]
        find_one(table, name, "column")  # It refuses two columns of one name.
        if (values := bags.steady(index)) is not None:
            steady[name] = values
        elif same_names([name], options.label or "") or index in labels or is_person(name):
            bags.per_bag(index, [cell or None for cell in bags.cells(index)], "value")  # It raises.
        else:
            varying[name] = table.text(index)
    if varying:
        options.notice(f"{table.path}: these columns describe instances: {listed([*varying])}")
    return steady, varying


def _only_possible_label(table: InputTable, indices: list[int]) -> str | None:
    """The one column that could be the label, if no column has a usual name for it."""
    names = [table.names[index] for index in indices]
    possible = [n for n in names if not (is_bookkeeping(n) or _SMILES.fullmatch(key(n)))]
    return possible[0] if len(possible) == 1 and not usual_columns(names, "label") else None


def named_label(source: Source, path: Path, options: ReadOptions) -> str:
    """The column that the user named as the label, in the input or in a label table."""
    tables = (detect(table, options).read(table, options) for table in options.label_table)
    names = [*source.columns, *(name for table in tables for name in table.names)]
    if not (found := same_names(names, str(options.label))):
        text = f"{path}: its bags have no column {quoted(options.label)}, which " + option("label")
        raise MissingColumnError(text + f" names. They have {listed(names, 20)}", "label")
    return names[found[0]]


def _content_column(table: InputTable) -> int:
    if len(found := _object_columns(table, by_cells=True)) == 1:
        return found[0]
    names = listed([table.names[index] for index in found] or table.names, 20)
    fault = "has several columns" if found else "has no column"
    text = f"{table.path}: {fault} of SMILES or text among {names}. Name one with "
    raise MissingColumnError(text + option("column"), "column")


def _object_columns(table: InputTable, *, by_cells: bool) -> list[int]:
    """The columns that are named as SMILES or else as text, or else those that hold either."""
    for usual in (_SMILES, _TEXT):
        named = [i for i, name in enumerate(table.names) if usual.fullmatch(key(name))]
        if found := [i for i in named if any(map(str.isalpha, "".join(table.text(i, _GLANCE))))]:
            return found
    glances = (table.text(index, _GLANCE) for index in range(len(table.names) * by_cells))
    return [
        index
        for index, cells in enumerate(glances)
        if _are_smiles(cells) or len(" ".join(cells).split()) >= _FEWEST_WORDS * len(cells)
    ]


def _are_smiles(cells: list[str]) -> bool:
    """Whether most cells have two carbons, and only the signs that a SMILES has."""
    return 2 * sum(bool(_ATOMS.fullmatch(cell)) for cell in cells) > len(cells)


def advice(path: Path, table: InputTable | None, *, has_failed: bool) -> str | None:
    """If what another command was given holds raw objects, say how to make features of them."""
    out = f"{path.resolve().stem}_bags"
    command = f"run `bagspace embed {quote(str(path))} --out {quote(out)}`"
    if table is None and path.is_file() and path.stat().st_size <= _LARGEST_READ_FOR_ADVICE:
        with suppress(ReadError):  # Long texts may be why it could not be read.
            if detect(path, ReadOptions()) is CSV:
                table = _read_table(path, ReadOptions())
    if table is not None and not (table.has_matrix or path.is_dir()):
        for index in _object_columns(table, by_cells=has_failed)[:1]:
            cells = table.text(index, _GLANCE)
            if 2 * len(set(cells)) > len(cells):  # A table of conformers repeats its SMILES.
                return f"To make features from the column {quoted(table.names[index])}, {command}"
    elif has_failed and path.exists():
        with suppress(OSError, ReadError):
            counts = {kind: len(files) for kind, files in files_by_kind(path).items()}
            # Each image may come with a file or two of notes, which are no bags either.
            if table is None and 3 * counts.get(None, 0) <= 2 * sum(counts.values()):
                counts.pop(None, None)
            kind = next(iter(counts), None)
            if kind == "slides":
                return images.FOR_SLIDES
            if kind == "images" or (kind and path.is_dir()):
                return f"To make features from {kind}, {command}"
    return None
