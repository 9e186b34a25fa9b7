"""Listing the images or texts of a folder, and finding the bag and the class of each."""

import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from unicodedata import normalize

from bagspace.io.columns.names import PARTS, are_split_names, snake_case
from bagspace.io.errors import ReadError, listed, quoted
from bagspace.io.formats.bag_files import own_label_table
from bagspace.io.formats.registry import detect
from bagspace.io.ids import Spellings
from bagspace.io.input_table import InputTable
from bagspace.io.options import ReadOptions, check_choice
from bagspace.io.raw import images, texts
from bagspace.io.raw.objects import RawObject, Source
from bagspace.io.raw.record import Embedding, Kind
from bagspace.io.split_folder import is_hidden
from bagspace.utils.messages import option

FILE, SUBFOLDER = "file", "subfolder"
# The columns that a folder's layout gives, beside SUBFOLDER. A subject is a group by its name.
SPLIT, SUBJECT = "split", "subject"
_ABOUT_THE_FOLDER = ("readme", "license", "licence")
_SUFFIXES = {"images": images.SUFFIXES, "texts": texts.SUFFIXES, "slides": images.SLIDE_SUFFIXES}

_Folders = tuple[str, ...]


def files_by_kind(root: Path) -> dict[str | None, list[Path]]:
    """List the "images", "texts", "slides" and other files (None), the most common kind first."""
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
    """Yield the files at any depth, except hidden ones. Links are followed unless they lead up."""
    if not path.is_dir():
        yield path
    elif not any(seen.is_relative_to(path.resolve()) for seen in above):
        for entry in sorted(path.iterdir()):
            if not is_hidden(entry.name):
                yield from _files(entry, (*above, path.resolve()))


def from_folder(
    path: Path, bag: str | None, like: Embedding | None, options: ReadOptions
) -> Source:
    """List the commoner of images and texts, or the kind that a model was trained on."""
    check_choice("bag", bag, (FILE, SUBFOLDER))
    found, root = files_by_kind(path), path if path.is_dir() else path.parent
    if "slides" in found:
        raise ReadError(f"{found['slides'][0]} is a whole-slide image. {images.FOR_SLIDES}")
    trained = like and ("texts" if like.instances == "paragraphs" else "images")
    if not (kind := trained if trained and trained in found else next(filter(None, found), None)):
        suffixes = ", ".join((*images.SUFFIXES, *texts.SUFFIXES))
        has = listed([file.name for file in found.get(None, [])], 5) or "no files"
        raise ReadError(f"{path} has no images or texts ({suffixes}). It has {has}")
    files = [file.relative_to(root) for file in found.pop(kind)]
    if others := [f for some in found.values() for f in some if f not in options.label_table]:
        options.notice(
            f"In {path}, these files are not read, as they are not {kind}: "
            f"{listed([f.name for f in others], 5)}"
        )
    if odd := [file for file in files if re.search("[\ud800-\udfff]", str(file))]:
        raise ReadError(f"In {path}, the name {str(odd[0])!a} is not UTF-8. Rename the file")
    sides, folders = _sides_and_folders(files)
    bag = bag or _what_a_bag_is(path, folders, options)
    owners = [file if bag == FILE else file.parent for file in files]
    ids = _ids(list(dict.fromkeys(owners)), root, are_files=bag == FILE)
    objects: dict[str, list[RawObject]] = {}
    for owner, file in zip(owners, files, strict=True):
        objects.setdefault(ids[owner], []).append(
            RawObject(str(root / file), root / file, file.as_posix())
        )
    first = {ids[owner]: file for owner, file in zip(owners, files, strict=True)}
    columns = {"bag": {name: name for name in objects}}
    if sides:
        columns[SPLIT] = {name: sides.get(file, "") for name, file in first.items()}
    own = None if bag == FILE else -1  # A subfolder that is a bag is not its own class.
    columns |= _classes_and_subjects({name: folders[file][:own] for name, file in first.items()})
    instances: Kind = "paragraphs" if kind == "texts" else "regions" if bag == FILE else "images"
    return Source(
        instances, objects, columns, bag, label=SUBFOLDER if SUBFOLDER in columns else None
    )


def _sides_and_folders(files: list[Path]) -> tuple[dict[Path, str], dict[Path, _Folders]]:
    """Return whether each file lies under train or test, if any do, and its other folders."""
    folders = {file: file.parent.parts for file in files}
    for level in range(max(map(len, folders.values()))):
        words = {file: some[level] for file, some in folders.items() if len(some) > level}
        if are_split_names(words.values()):
            sides = {file: PARTS[snake_case(word)] for file, word in words.items()}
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
    """Decide whether a bag is a file or a subfolder: by the label table, or else by the depth."""
    files, depth = list(folders), min(map(len, folders.values()))
    if depth < 1:
        return FILE
    tables = label_tables(options)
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
        f"In {path}, each {bag} is read as a bag, and the folder above it as its class. If a bag "
        f"is a {other}, give " + option("bag", other)
    )
    return bag


def _ids(owners: list[Path], root: Path, *, are_files: bool) -> dict[Path, str]:
    """Name each bag by its name if those all differ, else by its path, and last with its suffix."""
    bare = [owner.with_suffix("") if are_files else owner for owner in owners]
    short = [path.name or root.resolve().name for path in bare]
    for names in (short, map(Path.as_posix, bare), map(Path.as_posix, owners)):
        ids = [normalize("NFC", name.strip()) for name in names]
        if all(ids) and len(set(ids)) == len(ids):
            return dict(zip(owners, ids, strict=True))
    twin = Counter(ids).most_common(1)[0][0]
    raise ReadError(
        f"In {root}, several names differ from {quoted(twin)} only in spaces or accents. Rename "
        "all but one of them"
    )


def label_tables(options: ReadOptions) -> list[InputTable]:
    return [detect(table, options).read(table, options) for table in options.label_table]
