"""Embedding raw objects into a folder, which has a file for each bag and a table of the bags.

A bag's file is named by a hash of its objects and the encoder. So a second run embeds only what is
new or has changed, and an earlier result stays whole until the new one replaces it.
"""

import json
import os
import re
import shutil
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass
from functools import partial
from importlib.metadata import version
from itertools import chain, islice
from pathlib import Path
from typing import Any

import numpy as np

import bagspace
from bagspace.io.cohort.final_bags import FEWEST_LOST
from bagspace.io.columns.names import are_split_names, same_names
from bagspace.io.delimited import PACKED_SUFFIX
from bagspace.io.errors import MissingColumnError, ReadError, counted, listed, quoted, reading
from bagspace.io.formats.bag_files import own_label_table
from bagspace.io.options import ReadOptions
from bagspace.io.raw import folders, images, molecules, tables, texts
from bagspace.io.raw.objects import Encoded, Encoder, RawObject, Source
from bagspace.io.raw.pretrained import Pretrained
from bagspace.io.raw.record import (
    BAGS,
    FEATURES,
    FINGERPRINT,
    MANIFEST,
    MARKER,
    Embedding,
    Manifest,
    is_embedded,
)
from bagspace.utils.devices import check_device
from bagspace.utils.files import atomic_path, write_json, write_text
from bagspace.utils.hashing import digest, file_digest
from bagspace.utils.messages import for_command, message_of, option
from bagspace.utils.text import write_csv

FILE_COLUMN = "features_file"
_BAG_FILE = re.compile(r"(\.partial-\w+-)?[0-9a-f]{16}\.npz")
_LABEL_TABLE = re.compile(rf"label_table(_\d+)?\.\w+({PACKED_SUFFIX})?")


@dataclass(frozen=True)
class Written:
    """What a folder now holds, and how many of its bags an earlier run had made."""

    manifest: Manifest
    n_bags: int
    n_reused: int
    has_split: bool


def embed_into(
    path: Path,
    out: Path,
    options: ReadOptions,
    *,
    encoder: str | None = None,
    column: str | None = None,
    like: Embedding | None = None,
    overwrite: bool = False,
) -> Written:
    """Embed the objects at `path` into the folder `out`.

    `like` is the embedding of a model's training data, whose encoder and kind of bag are then used.
    """
    _check_out(path, out)
    check_device(options.device)
    origin = digest(_relative(path, out))
    if not overwrite:
        _refuse_other_input(out, origin)
    source = _source(path, column, like, options)
    label = _named_label(source, path, options) if options.label else source.label
    check, embedding, packages, load = _method(source, encoder, like, options)
    faults = _faults(source, check)
    _refuse(faults, options)
    settings = embedding.identity, packages.get("rdkit"), options.encoding

    def readable(name: str) -> list[RawObject]:
        return [item for item in source.objects[name] if item.place not in faults]

    def file_of(name: str) -> Path:
        return out / FEATURES / f"{digest(settings, name, [*map(_content, readable(name))])}.npz"

    files = {name: file_of(name) for name in source.objects if readable(name)}
    if not overwrite:
        _refuse_deleting_most(out, {*files.values()})
    missing = {name: readable(name) for name, file in files.items() if not file.is_file()}
    n_bags, n_reused = len(files), len(files) - len(missing)
    for done, (name, found) in enumerate(_encoded(missing, load), n_reused + 1):
        pairs = list(zip(missing[name], found, strict=True))
        if failed := {item.place: each for item, each in pairs if isinstance(each, ValueError)}:
            faults |= failed  # Some faults show only now. The bag keeps its other objects.
            files[name], pairs = file_of(name), [p for p in pairs if p[0].place not in failed]
        if pairs:
            if not (out / MARKER).is_file():
                write_text(out / MARKER, origin)
            _save(files[name], pairs)
        else:
            del files[name]
        if options.progress:
            options.progress(done, n_bags)
    _refuse(faults, options)
    if not files:
        raise ReadError(f"No bag is left of {path}. " + message_of(next(iter(faults.values()))))
    if not like:
        _refuse_lost_class(path, source, files)
    # The folder may be shared, so it does not say where on this machine the input lies.
    place = f"{path.parent}{os.sep}" if path.is_absolute() and path.parent.name else ""
    has_images = source.instances in ("regions", "images")
    manifest = Manifest(
        embedding,
        packages,
        images=_relative(path if path.is_dir() else path.parent, out) if has_images else None,
        label=label,
        is_label_named=bool(options.label),
        label_tables=[_name_of_copy(*pair) for pair in enumerate(options.label_table, 1)],
        delimiter=source.delimiter,
        feature_names=molecules.FEATURE_NAMES if source.instances == "conformers" else None,
        left_out=[for_command(error).replace(place, "") for error in faults.values()],
    )
    write_text(out / MARKER, origin)
    _finish(out, manifest, source, files, options)
    if faults:
        text = f"Left out {counted(len(faults), 'object')}"
        for error in islice(faults.values(), 5):
            text += ". " + message_of(error)
        options.notice(text)
    has_split = are_split_names(source.columns.get(folders.SPLIT, {}).values())
    return Written(manifest, len(files), n_reused, has_split)


def _relative(path: Path, start: Path) -> str:
    return os.path.relpath(path.resolve(), start.resolve())


def _name_of_copy(number: int, table: Path) -> str:
    is_packed = re.fullmatch(PACKED_SUFFIX, table.suffix)
    suffix = "".join(table.suffixes[-2:]) if is_packed else table.suffix
    return f"label_table{f'_{number}' if number > 1 else ''}{suffix}"


def _check_out(path: Path, out: Path) -> None:
    with reading(path, "a file"):
        path.stat()
    if is_embedded(path):
        raise ReadError(f"{path} is embedded already, and the other commands read it as it is")
    if out.resolve().is_relative_to(path.resolve()) or path.resolve().is_relative_to(out.resolve()):
        raise ValueError(f"{out} and {path} must not lie within each other. Choose another folder")
    if out.exists() and not (out.is_dir() and (is_embedded(out) or not any(out.iterdir()))):
        raise ValueError(
            f"{out} exists, and `bagspace embed` did not write it. Choose another name"
        )


def _refuse_other_input(out: Path, origin: str) -> None:
    marker = out / MARKER
    if is_embedded(out) and not (marker.is_file() and marker.read_text() == origin):
        raise ValueError(
            f"{out} holds the bags of another input. Choose another folder, or replace them with "
            + option("overwrite", True)
            + ", which keeps the features of objects that have only moved"
        )


def _refuse_deleting_most(out: Path, wanted: set[Path]) -> None:
    """Refuse to delete most of what the folder holds. The same path may now have other objects."""
    held = {file for file in _bag_files(out) if not file.name.startswith(".")}
    if 2 * len(lost := held - wanted) > len(held):
        raise ValueError(
            f"This would delete the features of {len(lost):,} of the {counted(len(held), 'bag')} "
            f"in {out}, which were made from other objects, or with another encoder or other "
            "options. Choose another folder, or replace them with " + option("overwrite", True)
        )


def _bag_files(out: Path) -> list[Path]:
    return [file for file in (out / FEATURES).glob("*.npz") if _BAG_FILE.fullmatch(file.name)]


def _refuse_lost_class(path: Path, source: Source, files: dict[str, Path]) -> None:
    classes = source.columns.get(folders.SUBFOLDER, {})
    kept = {classes.get(name) for name in files}
    for name, count in Counter(classes.values()).items():
        if name and name not in kept and count >= FEWEST_LOST:
            raise ReadError(
                f"In {path}, the class {quoted(name)} would be lost, since none of its "
                f"{counted(count, 'bag')} can be embedded. Repair its files, or move its folder "
                "away"
            )


def _source(path: Path, column: str | None, like: Embedding | None, options: ReadOptions) -> Source:
    """List the objects. For a model, a bag is what it was in training, unless `bag` is given."""
    suffix = path.suffix.lower()
    is_document = like and like.instances == "paragraphs" and not like.column
    if (
        path.is_dir()
        or suffix in images.SUFFIXES + images.SLIDE_SUFFIXES
        or (is_document and suffix in texts.SUFFIXES)
    ):
        if column:
            raise ValueError(option("column") + f" is only for a table, and {path} is not one")
        if path.is_dir() and not options.label_table:
            options.label_table = own_label_table(path)
        bag = options.bag
        # Beside a label table, the option may also name that table's column of ids.
        if like and bag not in (folders.FILE, folders.SUBFOLDER):
            bag = folders.FILE if like.column else like.bag
        source = folders.from_folder(path, bag, like, options)
    else:
        source = tables.from_table(path, column, like, options)
    if like and source.instances != like.instances:
        raise ReadError(
            f"{path} gives bags of {source.instances}, but the model was trained on {like}"
        )
    ours = (FILE_COLUMN, FINGERPRINT, molecules.SCAFFOLD)
    if taken := [name for name in source.columns if name.casefold().startswith(ours)]:
        raise ReadError(
            f"{path} has the columns {listed(taken)}, whose names `bagspace embed` needs for its "
            "own. Rename them"
        )
    return source


def _method(
    source: Source, encoder: str | None, like: Embedding | None, options: ReadOptions
) -> tuple[Callable[[RawObject], Any], Embedding, dict[str, str], Callable[[], Encoder]]:
    """Choose the encoder for this kind of object.

    Return a function that checks one object, the record of the embedding, the versions of the
    packages that it uses, and a function that loads the encoder.
    """
    kind, device = source.instances, options.device
    made: Any = partial(Embedding, kind, bag=source.bag, column=source.column)
    if kind == "conformers":
        if encoder:
            raise ValueError(option("encoder") + " is for images and texts, not for molecules")
        if device != "cpu":
            options.notice(f"RDKit cannot use {device}, so the molecules are embedded on the CPU")
        molecules.require_rdkit()
        if mixed := [name for name, (item,) in source.objects.items() if "." in item.content]:
            options.notice(
                f"Kept only the largest fragment of the salts or mixtures {listed(mixed, 5)}"
            )
        embedding = made(molecules.ENCODER, None, "USRCAT")
        return molecules.parent, embedding, _versions("rdkit"), molecules.MoleculeEncoder
    default = texts.DEFAULT if kind == "paragraphs" else images.DEFAULT
    if like:
        options.notice(f"The objects are embedded as in training: {like}")
    model = Pretrained.find(
        *((like.encoder, like.revision) if like else (encoder or default, None))
    )
    embedding = made(model.name, model.revision, model.digest)
    if like and embedding.identity != like.identity:
        raise ReadError(
            f"The encoder {model.name} has changed since the model was trained, so its features "
            "would not fit. Restore its files, or embed and fit again"
        )
    packages = _versions("transformers", "torch")
    if kind == "paragraphs":
        check = partial(texts.read_paragraphs, options=options)
        return check, embedding, packages, partial(texts.TextEncoder, model, device, options)
    load = partial(images.ImageEncoder, model, device, by_region=kind == "regions")
    return images.check, embedding, packages, load


def _versions(*packages: str) -> dict[str, str]:
    return {"bagspace": bagspace.__version__} | {name: version(name) for name in packages}


def _faults(source: Source, check: Callable[[RawObject], Any]) -> dict[str, ValueError]:
    """Check every object first, so that a fault is not found only after hours."""
    faults: dict[str, ValueError] = {}
    for item in chain.from_iterable(source.objects.values()):
        try:
            check(item)
        except ReadError as error:
            faults[item.place] = error.with_traceback(None)
    return faults


def _refuse(faults: dict[str, ValueError], options: ReadOptions) -> None:
    if faults and not options.keep:
        first, *others = faults
        more = f". These cannot be embedded either: {listed(others, 5)}" if others else ""
        advice = f"To go on without {'them' if others else 'it'}, give " + option("keep", "matched")
        raise ReadError(message_of(faults[first]) + f"{more}. " + advice)


def _content(item: RawObject) -> tuple[Any, ...]:
    is_file = isinstance(item.content, Path)
    return file_digest(item.content) if is_file else item.content, item.name, item.notes


def _encoded(
    bags: dict[str, list[RawObject]], load: Callable[[], Encoder]
) -> Iterator[tuple[str, list[Any]]]:
    """Yield each bag's results. The encoder is loaded only if there is a bag to embed."""
    results = load().encode(chain.from_iterable(bags.values())) if bags else iter(())
    for name, objects in bags.items():
        yield name, list(islice(results, len(objects)))


def _save(path: Path, pairs: list[tuple[RawObject, Encoded]]) -> None:
    """Write a bag's file. Its texts are JSON, since NumPy would pad each to the same length."""
    notes: dict[str, list[str]] = {}
    for item, found in pairs:
        own = {name: [cell] * len(found.features) for name, cell in item.notes.items()}
        for name, values in (own | found.notes).items():
            notes.setdefault(name, []).extend(values)
    first = pairs[0][1]
    ids = first.ids and [name for _, found in pairs for name in found.ids or ()]
    about = {"ids": ids, "annotations": notes}
    arrays: dict[str, Any] = {"features": np.concatenate([found.features for _, found in pairs])}
    arrays |= {} if first.coords is None else {"coords": first.coords}
    for name, content in (("about", about), ("columns", first.columns)):
        arrays[name] = json.dumps(content).encode()
    with atomic_path(path) as scratch:
        np.savez(scratch, **arrays)


def stored_json(path: Path, entry: str) -> Any:
    """Read "about" (the instances' ids and annotations) or "columns" from a bag's file."""
    advice = "Delete it, and run `bagspace embed` again"
    with reading(path, "a bag's file", advice), np.load(path) as file:
        return json.loads(file[entry].item())


def _finish(
    out: Path, manifest: Manifest, source: Source, files: dict[str, Path], options: ReadOptions
) -> None:
    """Write the tables, and delete what an earlier run left and this one does not need.

    The manifest is removed first and written last, so that a half-replaced folder is never read.
    """
    (out / MANIFEST).unlink(missing_ok=True)
    rows = (
        [values.get(name, "") for values in source.columns.values()]
        + [file.name, *stored_json(file, "columns").values()]
        for name, file in files.items()
    )
    made = stored_json(next(iter(files.values())), "columns")
    write_csv(out / BAGS, [*source.columns, FILE_COLUMN, *made], rows)
    copies = [out / name for name in manifest.label_tables]
    for table, copy in zip(options.label_table, copies, strict=True):
        with atomic_path(copy) as scratch:
            shutil.copyfile(table, scratch)
    write_json(out / MANIFEST, asdict(manifest))
    earlier = (file for file in out.iterdir() if _LABEL_TABLE.fullmatch(file.name))
    for file in {*_bag_files(out), *earlier} - {*files.values(), *copies}:
        file.unlink()


def _named_label(source: Source, path: Path, options: ReadOptions) -> str:
    """The column that the user named as the label, in the input or in a label table."""
    others = (name for table in folders.label_tables(options) for name in table.names)
    names = [*source.columns, *others]
    if not (found := same_names(names, str(options.label))):
        text = f"The bags of {path} have no column {quoted(options.label)}, which "
        text += option("label") + f" names. They have {listed(names, 20)}"
        raise MissingColumnError(text, "label")
    return names[found[0]]
