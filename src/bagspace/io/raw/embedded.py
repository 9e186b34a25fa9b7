"""Reading a folder that `bagspace embed` wrote, and new raw objects for a model fitted on one."""

from dataclasses import asdict, replace
from functools import cache, partial
from pathlib import Path
from sys import intern
from tempfile import TemporaryDirectory

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from bagspace.io.columns.names import are_split_names, is_fold, matching, same_names, split_lists
from bagspace.io.errors import MissingColumnError, ReadError, counted, quoted, reading
from bagspace.io.formats.bag_files import BagFiles, own_label_table
from bagspace.io.formats.folder import load_arrays
from bagspace.io.input_table import TEXT, InputTable
from bagspace.io.options import ReadOptions
from bagspace.io.raw import folders, tables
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
from bagspace.io.raw.write import FILE_COLUMN, embed_into, stored_json
from bagspace.utils.hashing import digest
from bagspace.utils.messages import option
from bagspace.utils.text import read_csv


@cache
def scratch() -> TemporaryDirectory[str]:
    """A folder that lasts as long as this process, since large bags stay in their files."""
    return TemporaryDirectory(prefix="bagspace-embed-")


def is_for(path: Path, options: ReadOptions) -> bool:
    """Whether to read `path` here: `embed` wrote it, or the model was trained on such a folder."""
    return FOUND in options.found_in_training or is_embedded(path)


def is_raw(path: Path, options: ReadOptions) -> bool:
    """Whether `path` is yet to be embedded for the model."""
    return FOUND in options.found_in_training and not is_embedded(path)


def read(path: Path, options: ReadOptions) -> InputTable:
    """Return a table with a row per bag. Raw objects are first embedded as in training."""
    trained, folder = embedding_in(options.found_in_training), path
    if trained and is_raw(path, options):
        folder = _embedded_like(path, trained, options)
    manifest = read_manifest(folder)
    if trained:
        refuse_another(trained, manifest.embedding, str(path))
    options.found[FOUND] = asdict(manifest.embedding)
    if folder == path and (faults := manifest.left_out):
        options.notice(
            f"When it made {path}, `bagspace embed` left out {counted(len(faults), 'object')}. "
            f"{faults[0]}"
        )
    table, files = _listing(folder, manifest)
    if options.needs_label_table:
        copies = [folder / Path(name).name for name in manifest.label_tables]
        options.label_table = options.label_table or own_label_table(folder) or copies
    if options.label is None:
        _choose_label(table, manifest, options)
    _add_fingerprint(table := replace(table, path=path), options)
    _notice_unused_split(table, options)
    return replace(table, load=partial(_load, table, files, manifest, options))


def _embedded_like(path: Path, trained: Embedding, options: ReadOptions) -> Path:
    """Embed raw objects in a temporary folder. A second reading of them finds the work done."""
    if path.is_dir() and not any(folders.files_by_kind(path)):
        refuse_another(trained, None, str(path))
    folder = Path(scratch().name, digest(path.resolve(), trained.identity))
    # The tables that the user gave are joined later, and the folder's own is copied.
    own = replace(options, label_table=(), label=None if options.wants_target else False, labels=())
    try:
        embed_into(path, folder, own, like=trained, overwrite=True)
    except MissingColumnError as error:
        if error.option == "column":
            refuse_another(trained, None, str(path))
        raise
    return folder


def _listing(folder: Path, manifest: Manifest) -> tuple[InputTable, dict[str, Path]]:
    """The table in bags.csv, and each bag's file."""
    path = folder / BAGS
    with reading(path, "the table that `bagspace embed` wrote"), tables.long_cells():
        names, rows = read_csv(path)
        cells = list(zip(*rows, strict=True))
        stored = dict(zip(names, cells, strict=True))
        files = [folder / FEATURES / Path(name).name for name in stored.pop(FILE_COLUMN)]
    if len(set(ids := cells[0])) < len(ids) or len(set(files)) < len(files):
        raise ReadError(f"{path} lists a bag twice. Run `bagspace embed` again to write it anew")
    columns = [pa.array(values, TEXT) for values in stored.values()]
    table = InputTable(folder, [*stored], columns, lambda row: f"bag {quoted(ids[row])}")
    table.roles["bag"], table.delimiter = [0], manifest.delimiter
    return table, dict(zip(ids, files, strict=True))


def _choose_label(table: InputTable, manifest: Manifest, options: ReadOptions) -> None:
    """Take the column that `embed` was told, else the training data's, else the one it guessed."""
    if manifest.is_label_named:
        options.label = manifest.label
        options.notice(
            f"In {table.path}, the label is {quoted(manifest.label)}, which was named when the "
            "bags were embedded"
        )
        return
    trained = options.recipe.columns.get("label", []) if options.recipe else []
    for name in filter(None, [*(trained if len(trained) == 1 else ()), manifest.label]):
        if found := same_names(table.names, name)[:1]:
            table.roles["label"] = found
            table.remarks[found[0]] = f"the column {quoted(name)} is used as the label"
            return


def _notice_unused_split(table: InputTable, options: ReadOptions) -> None:
    if options.splits or options.where or options.recipe or not options.wants_target:
        return
    for index, name in enumerate(table.names):
        if is_fold(name) and are_split_names(cells := table.text(index)):
            train = next(cell for cell in cells if are_split_names([cell]))
            advice = "compare with " + option("splits", name)
            advice += ", and fit with " + option("where", f"{name}={train}")
            options.notice(
                f"In {table.path}, the test bags are used like the training bags. To keep to the "
                f"division in {quoted(name)}, " + advice
            )


def _add_fingerprint(table: InputTable, options: ReadOptions) -> None:
    """Make the bits of each molecule's fingerprint covariates, unless they are ignored."""
    pattern = f"{FINGERPRINT}*"
    bits = [table.names[index] for index in matching(table.names, pattern)]
    ignored = {i for word in split_lists(options.ignore or (), ()) for i in matching(bits, word)}
    if len(ignored) == len(bits):
        return
    if options.recipe is None:
        options.covariates = [*(options.covariates or ()), pattern]
        options.notice(
            f"In {table.path}, each molecule's fingerprint gives {len(bits) - len(ignored):,} "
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
    """The sizes and the instances of some `rows` of the listing, with their annotations."""
    sizes, table = load_arrays(listing, BagFiles(files), options, rows)
    paths, ids, notes = list(files.values()), list[str](), dict[str, list[str]]()
    for row in rows:
        about = stored_json(paths[row], "about")
        ids += about["ids"] or ()
        for name, cells in about["annotations"].items():
            notes.setdefault(name, []).extend(map(intern, cells))  # Regions repeat their file.
    table.matrix_names, table.instance_ids = manifest.feature_names, ids or None
    table.annotations = {name: np.array(cells, object) for name, cells in notes.items()}
    return sizes, table
