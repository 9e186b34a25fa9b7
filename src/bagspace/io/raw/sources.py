"""Listing the raw objects of a folder or a table, and saying which bag each belongs to."""

import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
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
from bagspace.io.formats.registry import detect
from bagspace.io.ids import Spellings
from bagspace.io.input_table import InputTable, unify
from bagspace.io.options import ReadOptions, check_choice
from bagspace.io.raw import images, texts
from bagspace.io.raw.objects import Part
from bagspace.io.raw.record import Embedding, Kind
from bagspace.utils.messages import option

FILE, SUBFOLDER = "file", "subfolder"
_SUFFIXES = {"images": images.SUFFIXES, "texts": texts.SUFFIXES, "slides": images.SLIDE_SUFFIXES}
_SMILES = re.compile(r"(?!.*scaffold)(.+_)?(canonical|isomeric|cx)?smiles(_.+)?")
_TEXT = re.compile(r"(.+_)?text|paragraph|sentence|content|body")
_ATOMS = re.compile(r"(?=(?:[^cC]*[cC]){2})(Cl|Br|[BCNOPSFIbcnops\d()=#%/\\.-]|\[[^]]+])+")
_FEWEST_WORDS, _GLANCE = 5, 200


@dataclass
class Source:
    """Raw objects by bag. `columns` say more of the bags; their first holds the ids."""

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


def from_folder(path: Path, bag: str | None, options: ReadOptions) -> Source:
    """Folders called train or test give the column `split`, and other folders give the label."""
    check_choice("bag", bag, (FILE, SUBFOLDER))
    found, root = files_by_kind(path), path if path.is_dir() else path.parent
    if "slides" in found:
        raise ReadError(f"{found['slides'][0]}: {images.FOR_SLIDES}")
    if not (kind := next(filter(None, found), None)):
        suffixes = ", ".join((*images.SUFFIXES, *texts.SUFFIXES))
        has = listed([file.name for file in found.get(None, [])], 5) or "no files"
        raise ReadError(f"{path}: has no images or texts ({suffixes}). It has {has}")
    files = [file.relative_to(root) for file in found.pop(kind)]
    if others := [f for some in found.values() for f in some if f not in options.label_table]:
        options.notice(
            f"{path}: not read, as they are no {kind}: {listed([f.name for f in others], 5)}"
        )
    if odd := [file for file in files if re.search("[\ud800-\udfff]", str(file))]:
        raise ReadError(f"{path}: the name {str(odd[0])!a} is not UTF-8; rename the file")
    has_sides = names_sides(file.parts[0] for file in files)
    bag = bag or _what_a_bag_is(path, files, has_sides, options)
    owners = [file if bag == FILE else file.parent for file in files]
    ids = _ids(list(dict.fromkeys(owners)), root, are_files=bag == FILE)
    parts: dict[str, list[Part]] = {}
    for owner, file in zip(owners, files, strict=True):
        parts.setdefault(ids[owner], []).append(
            Part(str(root / file), root / file, file.as_posix())
        )
    above = {name: owner.parent.parts for owner, name in ids.items()}
    columns = {"bag": {name: name for name in parts}}
    if has_sides:
        columns["split"] = {name: PARTS[key(owner.parts[0])] for owner, name in ids.items()}
    if any(classes := ["/".join(some[has_sides:]) for some in above.values()]):
        columns[SUBFOLDER] = dict(zip(above, classes, strict=True))
    instances: Kind = "paragraphs" if kind == "texts" else "regions" if bag == FILE else "images"
    return Source(instances, parts, columns, bag, label=SUBFOLDER if any(classes) else None)


def _what_a_bag_is(path: Path, files: list[Path], has_sides: bool, options: ReadOptions) -> str:
    """A subfolder, if it lies in a folder of its class or if the label table lists it."""
    depth = min(len(file.parent.parts) for file in files) - has_sides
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
        f"{path}: took each {bag} for a bag, and the folder that it lies in for its class. If a "
        f"bag is a {other}, give " + option("bag", other)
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


def from_table(
    path: Path, column: str | None, like: Embedding | None, options: ReadOptions
) -> Source:
    """Rows with one id are a bag. Without a column of ids, each row is a bag."""
    if not (kind := detect(path, options)).is_table:
        raise ReadError(f"{path}: is no folder of images or texts, and no table of texts or SMILES")
    table = kind.read(path, replace(options, has_header=True, has_sentences=path.suffix != ".smi"))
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
            f"starts with {quoted(heading)}. Add a header above it or, if that is one, give it as "
            + option("column")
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
            f"{times} rows have the id {quoted(twin)}, and a molecule takes one. Merge them, or "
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
        _label(table, [index for index in rest if table.names[index] in steady], options),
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
        elif name == options.label or index in labels or is_person(name):
            bags.per_bag(index, [cell or None for cell in bags.cells(index)], "value")  # It raises.
        else:
            varying[name] = table.text(index)
    if varying:
        options.notice(f"{table.path}: these columns describe instances: {listed([*varying])}")
    return steady, varying


def _label(table: InputTable, indices: list[int], options: ReadOptions) -> str | None:
    """The column that was asked for or, if none has a usual name, the only one that could be it."""
    if options.label:
        return table.names[find_one(table, options.label, "label")]
    names = [table.names[index] for index in indices]
    possible = [n for n in names if not (is_bookkeeping(n) or _SMILES.fullmatch(key(n)))]
    return possible[0] if len(possible) == 1 and not usual_columns(names, "label") else None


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
    if table is not None and not (table.has_matrix or path.is_dir()):
        for index in _object_columns(table, by_cells=has_failed)[:1]:
            cells = table.text(index, _GLANCE)
            if 2 * len(set(cells)) > len(cells):  # A table of conformers repeats its SMILES.
                return f"To make features from the column {quoted(table.names[index])}, {command}"
    elif has_failed and path.exists():
        with suppress(OSError, ReadError):
            kind = next(iter(files_by_kind(path)), None)
            if kind == "slides":
                return images.FOR_SLIDES
            if kind == "images" or (kind and path.is_dir()):
                return f"To make features from {kind}, {command}"
    return None
