"""Embedding raw objects into a folder, which has a file for each bag and a table of the bags.

A bag's file is named by a hash of all that went into it. So a second run does only what is new or
has changed, and an earlier result stays whole until the new one replaces it.
"""

import json
import re
import shutil
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import asdict, dataclass
from functools import partial
from importlib.metadata import version
from itertools import chain, islice
from pathlib import Path
from typing import Any

import numpy as np

import bagspace
from bagspace.io.errors import ReadError, counted, listed, reading
from bagspace.io.formats.bag_files import own_label_table
from bagspace.io.options import ReadOptions
from bagspace.io.raw import images, molecules, sources, texts
from bagspace.io.raw.objects import Encoded, Encoder, Part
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
    read_manifest,
)
from bagspace.io.raw.sources import Source
from bagspace.utils.devices import check_device
from bagspace.utils.files import atomic_path, write_json
from bagspace.utils.hashing import digest, file_digest
from bagspace.utils.messages import message_of, option
from bagspace.utils.text import write_csv

FILE_COLUMN = "features_file"
_LABEL_TABLE = "label_table"
_OWN_FILE = re.compile(r"(\.partial-\w+-)?[0-9a-f]{16}\.npz")


@dataclass(frozen=True)
class Written:
    """What a folder now holds, and how many of its bags an earlier run had made."""

    manifest: Manifest
    n_bags: int
    n_reused: int


def embed_into(
    path: Path,
    out: Path,
    options: ReadOptions,
    *,
    encoder: str | None = None,
    column: str | None = None,
    like: Embedding | None = None,
) -> Written:
    """Embed the objects at `path`, perhaps `like` a model's training data."""
    _check_out(path, out)
    check_device(options.device)
    source = _source(path, column, like, options)
    check, embedding, packages, load = _method(source, encoder, like, options)
    faults = _faults(source, check)
    _refuse(faults, options)
    bags = {name: [p for p in some if p.place not in faults] for name, some in source.parts.items()}
    settings = embedding.identity, packages.get("rdkit"), options.encoding
    files = {
        name: out / FEATURES / f"{digest(settings, name, [*map(_content, parts)])}.npz"
        for name, parts in bags.items()
        if parts
    }
    missing = {name: bags[name] for name, file in files.items() if not file.is_file()}
    n_reused = len(files) - len(missing)
    for done, (name, found) in enumerate(_encoded(missing, load), n_reused + 1):
        pairs = list(zip(missing[name], found, strict=True))
        if failed := {part.place: each for part, each in pairs if isinstance(each, ValueError)}:
            faults |= failed
        else:
            out.mkdir(parents=True, exist_ok=True)
            (out / MARKER).touch()
            _save(files[name], pairs)
        if options.progress:
            options.progress(done, len(files))
    _refuse(faults, options)
    files = {name: file for name, file in files.items() if file.is_file()}
    if not files:
        raise ReadError(f"{path}: no bag is left. " + message_of(next(iter(faults.values()))))
    manifest = Manifest(
        embedding,
        str((path if path.is_dir() else path.parent).resolve()),
        packages,
        source.label,
        next((_LABEL_TABLE + "".join(table.suffixes[-2:]) for table in options.label_table), None),
        source.delimiter,
        molecules.MoleculeEncoder.feature_names if source.instances == "conformers" else None,
        {place: str(error) for place, error in faults.items()},
    )
    _finish(out, manifest, source, files, options)
    if faults:
        causes = "; ".join(islice(manifest.left_out.values(), 5))
        options.notice(f"Left out {counted(len(faults), 'object')}. {causes}")
    return Written(manifest, len(files), n_reused)


def _check_out(path: Path, out: Path) -> None:
    with reading(path, "a file"):
        path.stat()
    if is_embedded(path):
        raise ReadError(f"{path}: is embedded already, and the other commands read it as it is")
    if out.resolve().is_relative_to(path.resolve()) or path.resolve().is_relative_to(out.resolve()):
        raise ValueError(f"{out} and the objects in {path} must lie apart. Choose another folder")
    if out.exists() and not (out.is_dir() and (is_embedded(out) or not any(out.iterdir()))):
        raise ValueError(
            f"{out} exists, and `bagspace embed` did not write it. Choose another name"
        )


def _source(path: Path, column: str | None, like: Embedding | None, options: ReadOptions) -> Source:
    """New objects make bags as a model's training data did, if they come in the same form."""
    suffix = path.suffix.lower()
    is_document = like and like.instances == "paragraphs" and not like.column
    if (
        path.is_dir()
        or suffix in images.SUFFIXES + images.SLIDE_SUFFIXES
        or (is_document and suffix in texts.SUFFIXES)
    ):
        for name, value in (("column", column), ("label", options.label)):
            if value and not like:
                raise ValueError(option(name) + f" is for a table, which {path} is not")
        if path.is_dir() and not options.label_table:
            options.label_table = own_label_table(path)
        bag = (sources.FILE if like.column else like.bag) if like else options.bag
        source = sources.from_folder(path, bag, options)
    else:
        source = sources.from_table(path, column, like, options)
    if like and source.instances != like.instances:
        raise ReadError(f"{path}: gives {source.instances}, and the model was trained on {like}")
    ours = (FILE_COLUMN, FINGERPRINT, molecules.SCAFFOLD)
    if taken := [name for name in source.columns if name.casefold().startswith(ours)]:
        raise ReadError(f"{path}: `bagspace embed` writes {listed(taken)} itself; rename yours")
    return source


def _method(
    source: Source, encoder: str | None, like: Embedding | None, options: ReadOptions
) -> tuple[Callable[[Part], Any], Embedding, dict[str, str], Callable[[], Encoder]]:
    """What checks an object, how it is embedded, by which packages, and what loads the encoder."""
    kind, device = source.instances, options.device
    made: Any = partial(Embedding, kind, bag=source.bag, column=source.column)
    if kind == "conformers":
        if encoder:
            raise ValueError(option("encoder") + " is for images and texts, not for molecules")
        if device != "cpu":
            options.notice(f"RDKit cannot use {device}, and runs on the processor")
        molecules.rdkit()
        if mixed := [name for name, (part,) in source.parts.items() if "." in part.content]:
            options.notice(
                f"Kept only the largest fragment of the salts or mixtures {listed(mixed, 5)}"
            )
        embedding = made(molecules.ENCODER, None, "USRCAT")
        return molecules.parent, embedding, _versions("rdkit"), molecules.MoleculeEncoder
    default = texts.DEFAULT if kind == "paragraphs" else images.DEFAULT
    if like:
        options.notice(f"Embedding as in training: {like}")
    model = Pretrained.find(
        *((like.encoder, like.revision) if like else (encoder or default, None))
    )
    embedding = made(model.name, model.revision, model.digest)
    if like and embedding.identity != like.identity:
        raise ReadError(f"The encoder {model.name} has changed since the model was trained")
    packages = _versions("transformers", "torch")
    if kind == "paragraphs":
        check = partial(texts.read_paragraphs, options=options)
        return check, embedding, packages, partial(texts.TextEncoder, model, device, options)
    load = partial(images.ImageEncoder, model, device, by_region=kind == "regions")
    return images.check, embedding, packages, load


def _versions(*packages: str) -> dict[str, str]:
    return {"bagspace": bagspace.__version__} | {name: version(name) for name in packages}


def _faults(source: Source, check: Callable[[Part], Any]) -> dict[str, ValueError]:
    """Check every object first, so that a fault is not found only after hours."""
    faults: dict[str, ValueError] = {}
    for part in chain.from_iterable(source.parts.values()):
        try:
            check(part)
        except ReadError as error:
            faults[part.place] = error.with_traceback(None)
    return faults


def _refuse(faults: dict[str, ValueError], options: ReadOptions) -> None:
    if faults and not options.keep:
        first, *others = faults
        more = f". Nor can these be embedded: {listed(others, 5)}" if others else ""
        raise ReadError(
            message_of(faults[first])
            + f"{more}. To go on without {'them' if others else 'it'}, give "
            + option("keep", "matched")
        )


def _content(part: Part) -> tuple[Any, ...]:
    is_file = isinstance(part.content, Path)
    return file_digest(part.content) if is_file else part.content, part.name, part.notes


def _encoded(
    bags: dict[str, list[Part]], load: Callable[[], Encoder]
) -> Iterator[tuple[str, list[Any]]]:
    """Each bag's results. The encoder is loaded only if there is a bag."""
    results = load().encode(chain.from_iterable(bags.values())) if bags else iter(())
    for name, parts in bags.items():
        yield name, list(islice(results, len(parts)))


def _save(path: Path, pairs: list[tuple[Part, Encoded]]) -> None:
    """Texts go into one string of JSON, since NumPy would pad each to the length of the longest."""
    notes: dict[str, list[str]] = {}
    for part, found in pairs:
        own = {name: [cell] * len(found.features) for name, cell in part.notes.items()}
        for name, values in (own | found.notes).items():
            notes.setdefault(name, []).extend(values)
    first = pairs[0][1]
    ids = first.ids and [name for _, found in pairs for name in found.ids or ()]
    about = {"ids": ids, "annotations": notes, "columns": first.columns}
    arrays: dict[str, Any] = {"features": np.concatenate([found.features for _, found in pairs])}
    arrays |= {} if first.coords is None else {"coords": first.coords}
    with atomic_path(path) as scratch:
        np.savez(scratch, **arrays, about=json.dumps(about).encode())


def about_bag(path: Path) -> Any:
    """The `ids` and `annotations` of the instances in a bag's file, and the bag's `columns`."""
    with reading(path, "a bag's file; delete it and embed again"), np.load(path) as file:
        return json.loads(file["about"].item())


def _finish(
    out: Path, manifest: Manifest, source: Source, files: dict[str, Path], options: ReadOptions
) -> None:
    """The manifest goes first and comes last, so that a folder is never read half replaced."""
    (out / MARKER).touch()
    with suppress(ReadError):
        if (earlier := read_manifest(out)).embedding.identity != manifest.embedding.identity:
            options.notice(f"{out}: replaced the earlier features of {earlier.embedding}")
    (out / MANIFEST).unlink(missing_ok=True)
    rows = (
        [values.get(name, "") for values in source.columns.values()]
        + [file.name, *about_bag(file)["columns"].values()]
        for name, file in files.items()
    )
    made = about_bag(next(iter(files.values())))["columns"]
    write_csv(out / BAGS, [*source.columns, FILE_COLUMN, *made], rows)
    for table in options.label_table:
        with atomic_path(out / str(manifest.label_table)) as scratch:
            shutil.copyfile(table, scratch)
    write_json(out / MANIFEST, asdict(manifest))
    kept = {*files.values(), out / str(manifest.label_table)}
    stale = [file for file in (out / FEATURES).iterdir() if _OWN_FILE.fullmatch(file.name)]
    for file in {*stale, *out.glob(f"{_LABEL_TABLE}.*")} - kept:
        file.unlink()
