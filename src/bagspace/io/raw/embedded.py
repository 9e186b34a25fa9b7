"""Reading a folder that `bagspace embed` wrote, and new raw objects for a model fitted on one."""

from dataclasses import asdict, replace
from functools import cache, partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from bagspace.io.columns.names import matching, split_lists
from bagspace.io.errors import MissingColumnError, ReadError, counted, quoted, reading
from bagspace.io.formats.bag_files import BagFiles, own_label_table
from bagspace.io.formats.folder import load_arrays
from bagspace.io.input_table import TEXT, InputTable
from bagspace.io.options import ReadOptions
from bagspace.io.raw import sources
from bagspace.io.raw.record import (
    BAGS,
    FEATURES,
    FINGERPRINT,
    FOUND,
    Embedding,
    Manifest,
    embedding_in,
    is_embedded,
    read_manifest,
    refuse_another,
)
from bagspace.io.raw.write import FILE_COLUMN, about_bag, embed_into
from bagspace.utils.hashing import digest
from bagspace.utils.messages import option
from bagspace.utils.text import read_csv


@cache
def scratch() -> TemporaryDirectory[str]:
    """A folder that lasts as long as this process, since large bags stay in their files."""
    return TemporaryDirectory(prefix="bagspace-embed-")


def is_for(path: Path, options: ReadOptions) -> bool:
    """Whether `path` holds embedded objects, or the model takes nothing else."""
    return FOUND in options.found_in_training or is_embedded(path)


def is_raw(path: Path, options: ReadOptions) -> bool:
    """Whether `path` is yet to be embedded for the model."""
    return FOUND in options.found_in_training and not is_embedded(path)


def read(path: Path, options: ReadOptions) -> InputTable:
    """A row for each bag. Raw objects are first embedded as the model's training data was."""
    trained, folder = embedding_in(options.found_in_training), path
    if trained and is_raw(path, options):
        folder = _embedded_like(path, trained, options)
    manifest = read_manifest(folder)
    if trained:
        refuse_another(trained, manifest.embedding, str(path))
    options.found[FOUND] = asdict(manifest.embedding)
    if folder == path and (faults := list(manifest.left_out.values())):
        options.notice(
            f"{path}: `bagspace embed` left out {counted(len(faults), 'object')}. {faults[0]}"
        )
    table, files = _listing(folder, manifest)
    if options.needs_label_table:
        copied = [folder / Path(manifest.label_table).name] if manifest.label_table else []
        options.label_table = options.label_table or own_label_table(folder) or copied
    _add_fingerprint(table := replace(table, path=path), options)
    return replace(table, load=partial(_load, table, files, manifest, options))


def _embedded_like(path: Path, trained: Embedding, options: ReadOptions) -> Path:
    """A command may read its input twice, and then finds the work done."""
    if path.is_dir() and next(iter(sources.files_by_kind(path)), "") is None:
        refuse_another(trained, None, str(path))
    folder = Path(scratch().name, digest(path.resolve(), trained.identity))
    # The tables that the user gave are joined later, and the folder's own is copied.
    own = replace(options, label_table=(), label=None if options.wants_target else False, labels=())
    try:
        embed_into(path, folder, own, like=trained)
    except MissingColumnError as error:
        if error.option == "column":
            refuse_another(trained, None, str(path))
        raise
    return folder


def _listing(folder: Path, manifest: Manifest) -> tuple[InputTable, dict[str, Path]]:
    with reading(path := folder / BAGS, "the table that `bagspace embed` wrote"):
        names, rows = read_csv(path)
        cells = list(zip(*rows, strict=True))
        stored = dict(zip(names, cells, strict=True))
        files = [folder / FEATURES / Path(name).name for name in stored.pop(FILE_COLUMN)]
    if len(set(ids := cells[0])) < len(ids) or len(set(files)) < len(files):
        raise ReadError(f"{path}: lists a bag twice")
    columns = [pa.array(values, TEXT) for values in stored.values()]
    table = InputTable(folder, [*stored], columns, lambda row: f"bag {quoted(ids[row])}")
    table.roles["bag"], table.delimiter = [0], manifest.delimiter
    if manifest.label in stored:
        table.roles["label"] = [index := table.names.index(manifest.label)]
        table.remarks[index] = f"took {quoted(manifest.label)} for the label"
    return table, dict(zip(ids, files, strict=True))


def _add_fingerprint(table: InputTable, options: ReadOptions) -> None:
    """The bits of a molecule's fingerprint are covariates unless they are ignored."""
    pattern = f"{FINGERPRINT}*"
    bits = [table.names[index] for index in matching(table.names, pattern)]
    ignored = {i for word in split_lists(options.ignore or (), ()) for i in matching(bits, word)}
    if len(ignored) == len(bits):
        return
    if options.recipe is None:
        options.covariates = [*(options.covariates or ()), pattern]
        options.notice(
            f"{table.path}: each molecule's fingerprint gives {len(bits) - len(ignored):,} "
            "covariates. To use the conformers alone, give " + option("ignore", pattern)
        )
    else:
        trained = [name for name in bits if name in options.recipe.covariates]
        options.covariates = list(dict.fromkeys([*(options.covariates or ()), *trained])) or None


def _load(
    listing: InputTable,
    files: dict[str, Path],
    manifest: Manifest,
    options: ReadOptions,
    rows: NDArray[np.int64],
) -> tuple[NDArray[np.int64], InputTable]:
    """The instances of some bags, with what their files say of them."""
    # A fingerprint has been read by now, and would outweigh the features if each instance had it.
    pairs = zip(listing.names, listing.columns, strict=True)
    columns = [pa.nulls(len(own)) if name.startswith(FINGERPRINT) else own for name, own in pairs]
    sizes, table = load_arrays(replace(listing, columns=columns), BagFiles(files), options, rows)
    paths = list(files.values())
    abouts: list[Any] = [about_bag(paths[row]) for row in rows]
    table.matrix_names = manifest.feature_names
    table.annotations = {
        name: np.array([cell for about in abouts for cell in about["annotations"][name]], object)
        for name in abouts[0]["annotations"]
    }
    if abouts[0]["ids"]:
        table.instance_ids = [name for about in abouts for name in about["ids"]]
    return sizes, table
