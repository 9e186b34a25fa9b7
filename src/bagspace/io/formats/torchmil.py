"""torchmil's layout: the folders features/, labels/ and coords/ each have a file for each bag."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from bagspace.io.errors import ReadError, counted, listed, reading
from bagspace.io.formats.arrays import open_npy
from bagspace.io.formats.bag_files import BagFiles, find_bag_files
from bagspace.io.input_table import InputTable, cell_text
from bagspace.io.options import ReadOptions
from bagspace.utils.messages import option


def is_layout(folder: Path) -> bool:
    """Whether a folder has features/ beside labels/, or encoders' folders beside coords/."""
    if not (features := folder / "features").is_dir():
        return False
    return bool(
        _by_bag(folder / "labels") or ((folder / "coords").is_dir() and _encoders(features))
    )


def find_files(folder: Path, options: ReadOptions) -> BagFiles:
    """The files of features/, or of one encoder's folder in it, and their coordinates."""
    features = folder / "features"
    encoders = _encoders(features)
    if encoders and options.layer not in encoders and (options.layer or encoders[1:]):
        raise ReadError(
            f"{features} has features from the encoders {listed(encoders)}. Choose one with "
            + option("layer")
        )
    found = find_bag_files(
        features / (options.layer or encoders[0]) if encoders else features, options
    )
    others = {entry.name for entry in folder.glob("[!.]*/")} - {"features", "labels", "coords"}
    if others:
        options.notice(f"In {folder}, these subfolders are not read: {listed(sorted(others))}")
    places = _by_bag(folder / "coords")
    beside = {file: places[bag] for bag, file in found.files.items() if bag in places}
    return replace(found, positions=found.positions | beside)


def with_labels(table: InputTable, options: ReadOptions) -> InputTable:
    """Add the column `label` to a list of the bags, or `label_1`, `label_2`, ... for several."""
    files = _by_bag(table.path / "labels") if options.wants_target else {}
    labels = {bag: _label(files[bag]) for bag in table.text(0) if bag in files}
    width = max(map(len, labels.values()), default=0)
    if short := next((bag for bag, values in labels.items() if len(values) < width), None):
        own = counted(len(labels[short]), "label")
        raise ReadError(f"{files[short]} has {own}, but other bags have {width}")
    for index in range(width):
        cells = [labels[bag][index] if bag in labels else "" for bag in table.text(0)]
        table.add_column("label" if width == 1 else f"label_{index + 1}", cells)
    return table


def _encoders(features: Path) -> list[str]:
    entries = sorted(features.glob("[!.]*"))
    return [entry.name for entry in entries] if all(map(Path.is_dir, entries)) else []


def _by_bag(folder: Path) -> dict[str, Path]:
    return {file.stem: file for file in folder.glob("*") if file.suffix in (".npy", ".h5")}


def _label(path: Path) -> list[str]:
    import h5py

    with reading(path, "the file of a bag's label"):
        if path.suffix == ".npy":
            with open_npy(path) as arrays:  # It refuses a pickle in our own words.
                arrays["features"]()
            values = np.load(path)
        else:
            with h5py.File(path, "r") as file:
                values = np.asarray(file["labels"])
    return [cell_text(value) for value in values.ravel().tolist()]
