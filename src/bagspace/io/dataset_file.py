"""The .npz file in which a dataset is stored, and the smaller one for its z-scored form.

The matrix of instances is aligned within the archive, so that it can be mapped into memory. For a
study, bags that stay in their own files are stored as links to those.
"""

import hashlib
import json
import struct
import zipfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.lib import format as npy
from numpy.typing import NDArray

from bagspace.bags import Bags
from bagspace.bags.files import BagFile, FileRows
from bagspace.bags.gaps import Gaps
from bagspace.bags.rows import is_dense, is_large, row_blocks
from bagspace.bags.scaling import apply_scaling
from bagspace.bags.splits import Side, as_splits
from bagspace.bags.summary import from_arrays, to_arrays
from bagspace.bags.survey import remember, summaries
from bagspace.io.formats.bag_files import read_rows
from bagspace.tasks.catalog import CLASSIFICATION, MULTILABEL, TASKS
from bagspace.utils.files import PathLike, atomic_path
from bagspace.utils.machine import require_disk
from bagspace.utils.messages import from_json, to_json

_FORMAT_VERSION = 3
# The fields that only describe how a dataset was read. No fit depends on them.
_ABOUT = ("columns", "format", "left_out", "grouped_as")
_MESSAGES = ("notices", "leaks")
_NAMES = ("ids", "feature_names", "instance_ids", "groups")
_MATRIX, _LINKS, _SUMMARY = "instances", "links", "summary_"


def write_dataset(path: PathLike, dataset: Any, *, link: bool = False) -> None:
    """Write a `Dataset`, with a hash of everything in it that can affect a fit.

    With `link`, large bags that stay in their own files are stored as links to those files. Their
    instances' ids, which only say which file each came from, are then left out.
    """
    bags, y = dataset.bags, dataset.y
    if is_linked := link and isinstance(bags.matrix, FileRows):
        bags = bags.replace(instance_ids=None)
    arrays: dict[str, Any] = {
        "version": _FORMAT_VERSION,
        "offsets": bags.offsets,
        "coords": bags.coords,
        "y": None if y is None else _plain(y),
        "label_names": dataset.columns["label"] if dataset.task == MULTILABEL.name else None,
        "instance_labels": dataset.instance_labels,
        "positive": dataset.positive,
        "sides": dataset.sides,
        "task": dataset.task,
        **{name: v.astype(str) for name in _NAMES if (v := getattr(bags, name)) is not None},
    }
    if bags.covariates is not None:
        arrays["covariates"] = json.dumps(bags.covariates.to_dict("list")).encode()
    if bags.gaps is not None:
        arrays |= {"gaps": bags.gaps.cells.nonzero(), "impute": bags.gaps.rule}
    if notes := bags.annotations:
        arrays["annotations"] = list(notes)
        for index, values in enumerate(notes.values()):
            arrays |= _annotation(f"annotation{index}", values)
    arrays = {name: np.asarray(values) for name, values in arrays.items() if values is not None}
    arrays["digest"] = _digest(arrays, f"{bags.fingerprint} {bags.positions.tolist()}")

    about = {name: getattr(dataset, name) for name in _ABOUT}
    about |= {name: [*map(to_json, getattr(dataset, name))] for name in _MESSAGES}
    about["bag_columns"] = {name: cells.tolist() for name, cells in dataset.bag_columns.items()}
    about |= {"reading": bags.reading, "patients": bags.patients}
    arrays["about"] = json.dumps(about).encode()
    if bags.is_sparse:
        arrays |= {name: getattr(bags.matrix, name) for name in ("data", "indices", "indptr")}
        arrays["shape"] = bags.matrix.shape
    elif is_linked:
        files = bags.matrix.files
        arrays[_LINKS] = json.dumps([(str(f.path), f.dtype.name, f.state) for f in files]).encode()
    else:
        arrays[_MATRIX] = bags.matrix
    if known := [file.summary for file in files] if is_linked else summaries(bags):
        arrays |= {_SUMMARY + name: values for name, values in to_arrays(known).items()}
    _write_archive(path, arrays)


def write_scaling(path: PathLike, unscaled: PathLike, mean: Any, scale: Any) -> None:
    """Write a small file that stands for the z-scored form of the large dataset in `unscaled`.

    The two files must lie in the same folder.
    """
    link = {"unscaled": Path(unscaled).name, "task": stored_task(unscaled)}
    link["digest"] = f"{stored_digest(unscaled)} z-scored"
    _write_archive(path, {"version": _FORMAT_VERSION, **link, "mean": mean, "scale": scale})


def read_fields(path: PathLike) -> dict[str, Any]:
    """Read the fields of a `Dataset` from a file of this or any earlier version."""
    with np.load(Path(path), allow_pickle=False) as file:
        if file["version"] > _FORMAT_VERSION:
            raise ValueError(f"{path} was written by a newer bagspace. Upgrade bagspace to read it")
        if "unscaled" in file:
            fields = read_fields(Path(path).with_name(str(file["unscaled"])))
            return fields | {"bags": apply_scaling(fields["bags"], file["mean"], file["scale"])}
        fields = _about(json.loads(file["about"].item())) if "about" in file else {}
        bags, task = _bags(path, file), str(file.get("task", CLASSIFICATION.name))
        bags.reading, bags.patients = fields.pop("reading", None), fields.pop("patients", None)
        sides = file.get("sides")
        if "is_test" in file:  # Version 1 knew only one split.
            sides = np.where(file["is_test"], Side.TEST, Side.TRAIN)[None]
        fields |= _targets_from_text(file["labels"], task) if "labels" in file else {}
        return {
            "bags": bags,
            "y": file.get("y"),
            "instance_labels": file.get("instance_labels"),
            "splits": None if sides is None else as_splits(sides),
            "task": task,
            "positive": str(file["positive"]) if "positive" in file else None,
        } | fields


def stored_task(path: PathLike) -> str:
    """The task of a stored dataset, without reading its bags."""
    with np.load(Path(path), allow_pickle=False) as file:
        return str(file.get("task", CLASSIFICATION.name))


def stored_digest(path: PathLike) -> str:
    """The hash that `write_dataset` stored. It does not change if the original data is moved."""
    with np.load(Path(path), allow_pickle=False) as file:
        return str(file["digest"])


def _plain(values: Any) -> Any:
    """Convert an array of objects to numbers or text, since NumPy would pickle it."""
    if values.dtype != object:
        return values
    typed = np.array(values.tolist())
    return values.astype(str) if typed.dtype == object else typed


def _annotation(name: str, values: Any) -> dict[str, Any]:
    """Text, such as each tile's slide, is stored as its distinct values and a number for each."""
    if values.dtype != object or not len(values) or not isinstance(values[0], str):
        return {name: _plain(values)}
    numbers: dict[str, int] = {}
    codes = np.array([numbers.setdefault(str(value), len(numbers)) for value in values.tolist()])
    texts = json.dumps([*numbers]).encode()  # NumPy would pad each to the length of the longest.
    return {name: codes.astype(np.min_scalar_type(len(numbers))), f"{name}_texts": texts}


def _read_annotation(file: Any, name: str) -> NDArray[Any]:
    values: NDArray[Any] = file[name]
    if f"{name}_texts" not in file:
        return values
    return np.array(json.loads(file[f"{name}_texts"].item()), object)[values]


def _digest(arrays: dict[str, Any], start: str) -> str:
    digest = hashlib.sha256(start.encode())
    for name, values in arrays.items():
        digest.update(f"{name} {values.dtype} {values.shape}".encode())
        digest.update(values.ravel().view(np.uint8))
    return digest.hexdigest()


def _about(stored: dict[str, Any]) -> dict[str, Any]:
    """Turn the lists of the stored JSON back into the tuples and arrays that a dataset has."""
    fields = {name: tuple(v) if isinstance(v, list) else v for name, v in stored.items()}
    for name in ("columns", "left_out"):
        fields[name] = {key: tuple(values) for key, values in stored[name].items()}
    fields |= {name: tuple(map(from_json, stored[name])) for name in _MESSAGES}
    fields["bag_columns"] = {k: np.array(v, object) for k, v in stored["bag_columns"].items()}
    return fields


def _bags(path: PathLike, file: Any) -> Bags:
    stored = {name.removeprefix(_SUMMARY): file[name] for name in file if name.startswith(_SUMMARY)}
    known = from_arrays(stored) if stored else []
    if _LINKS in file:
        links = zip(json.loads(file[_LINKS].item()), known, strict=True)
        matrix: Any = FileRows(
            [
                BagFile(Path(name), read_rows, np.dtype(dtype), tuple(state), summary)
                for (name, dtype, state), summary in links
            ]
        )
    elif _MATRIX in file:
        matrix = _read_matrix(path)
    else:
        from scipy.sparse import csr_array

        parts = (file["data"], file["indices"], file["indptr"])
        matrix = csr_array(parts, shape=tuple(file["shape"]))
    extras = {name: file.get(name) for name in _NAMES}
    if "covariates" in file:
        extras["covariates"] = json.loads(file["covariates"].item())
    notes = enumerate(file.get("annotations", np.empty(0)).tolist())
    extras["annotations"] = {name: _read_annotation(file, f"annotation{i}") for i, name in notes}
    bags = Bags.from_offsets(matrix, file["offsets"], copy=False, check=not known, **extras)
    if "coords" in file:
        bags.coords = _mapped(path, "coords.npy") if _LINKS in file else file["coords"]
    if known and _MATRIX in file:
        remember(bags, known)
    if "gaps" in file:
        rows, columns = file["gaps"]
        bags.gaps = Gaps.at(rows, columns, matrix.shape, str(file["impute"]))
    return bags


def _targets_from_text(labels: Any, task: str) -> dict[str, Any]:
    """Rebuild the targets of a file of version 1 or 2, which stored them only as text."""
    target = TASKS[task].target_class().of(labels, None)
    names = {"label": tuple(target.outputs)} if task == MULTILABEL.name else {}
    return {"y": target.y(labels), "columns": names}


_MEMBER = f"{_MATRIX}.npy"
_HEADER_BYTES, _ZIP64_BYTES, _ALIGNMENT = 30, 20, 64
# An extra field of the first member, after which its values start at an address that suits BLAS.
_SPARE = -(_HEADER_BYTES + len(_MEMBER) + _ZIP64_BYTES + 4) % _ALIGNMENT
_PADDING = struct.pack("<HH", 0xD935, _SPARE) + bytes(_SPARE)


def _write_archive(path: PathLike, arrays: Mapping[str, Any]) -> None:
    """As `np.savez`, but atomic. A large matrix is written in blocks, so that it is not copied."""
    matrix = arrays.get(_MATRIX)
    with atomic_path(path) as scratch:
        if matrix is None or not (is_dense(matrix) and is_large(matrix.shape)):
            np.savez(scratch, **arrays)
            return
        size = matrix.size * matrix.dtype.itemsize
        require_disk(scratch.parent, size, "Storing the bags", "Choose a folder with more room.")
        with zipfile.ZipFile(scratch, "w") as archive:
            _write_matrix(archive, matrix)
            for name in (name for name in arrays if name != _MATRIX):
                with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                    np.save(member, arrays[name], allow_pickle=False)


def _write_matrix(archive: zipfile.ZipFile, matrix: Any) -> None:
    info = zipfile.ZipInfo(_MEMBER)
    info.extra = _PADDING
    header = {"descr": matrix.dtype.str, "fortran_order": False, "shape": matrix.shape}
    with archive.open(info, "w", force_zip64=True) as member:
        npy.write_array_header_1_0(member, header)
        for part in row_blocks(matrix):
            member.write(np.ascontiguousarray(matrix[part]).data.cast("B"))


def _read_matrix(path: PathLike) -> NDArray[Any]:
    """Map the matrix of instances if `_write_archive` found it large, and otherwise read it."""
    with zipfile.ZipFile(path) as archive:
        if _PADDING not in archive.getinfo(_MEMBER).extra:
            with archive.open(_MEMBER) as member:
                return npy.read_array(member)
    return _mapped(path, _MEMBER)


def _mapped(path: PathLike, member: str) -> NDArray[Any]:
    with Path(path).open("rb") as file, zipfile.ZipFile(file) as archive:
        file.seek(archive.getinfo(member).header_offset + _HEADER_BYTES - 4)
        file.seek(sum(struct.unpack("<HH", file.read(4))), 1)
        npy.read_magic(file)
        shape, by_column, dtype = npy.read_array_header_1_0(file)
        return np.asarray(
            np.memmap(file, dtype, "r", file.tell(), shape, "F" if by_column else "C")
        )
