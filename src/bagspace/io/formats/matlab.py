"""MATLAB files: a PRTools dataset, a cell array of bags, or features with their bag ids."""

import math
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bagspace.io import limits
from bagspace.io.errors import ReadError, listed, reading
from bagspace.io.input_table import InputTable, Role, cell_text, from_matrix
from bagspace.io.options import ReadOptions


def read(path: Path, options: ReadOptions) -> InputTable:
    from scipy.io import loadmat, matlab, whosmat

    with reading(path, "a MATLAB file"), path.open("rb") as file:
        if matlab.matfile_version(file)[0] == 2:
            raise ReadError(f"{path}: version 7.3 is not read; in MATLAB, use save(..., '-v7')")
        limits.require_room(path, 2 * path.stat().st_size)
        try:
            sizes = [math.prod(shape) for _, shape, kind in whosmat(file) if kind != "sparse"]
        except TypeError:  # SciPy cannot list MATLAB's own objects, such as tables.
            sizes = []
        limits.require_room(path, 16 * sum(sizes))
        variables = {name: v for name, v in loadmat(file).items() if not name.startswith("__")}
        return _recognise(path, variables, options)


def _recognise(path: Path, variables: dict[str, Any], options: ReadOptions) -> InputTable:
    labels = variables.get("labels", variables.get("y"))
    if {"features", "bag_ids"} <= variables.keys():
        return _flat(path, variables["features"], _vector(variables["bag_ids"]), labels)
    found = {name: v for name, v in variables.items() if _is_prtools(v) or _holds_bags(v)}
    if len(found) != 1:
        raise ReadError(
            f"{path}: expected one PRTools dataset, one cell array of bags, or `features` with "
            f"`bag_ids`. Its variables are {listed(list(variables)) or 'none'}"
        )
    (value,) = found.values()
    if _is_prtools(value):
        return _prtools(path, value.flat[0])
    return _cells(path, value, labels, options)


def _is_prtools(value: Any) -> bool:
    return value.shape == (1, 1) and {"data", "nlab", "ident"} <= set(value.dtype.names or ())


def _holds_bags(value: Any) -> bool:
    is_cell = value.dtype == object and value.ndim == 2 and value.size > 0
    return is_cell and any(c.dtype.kind in "biuf" and max(c.shape) > 1 for c in value.flat)


def _dense(value: Any) -> NDArray[Any]:
    return np.asarray(value.toarray() if hasattr(value, "toarray") else value)


def _vector(value: Any) -> NDArray[Any]:
    """A row or column of numbers, a character matrix, or a cell array of either."""
    values = _dense(value).ravel()
    if values.dtype == object:
        return np.array([cell_text(_dense(c).item()) if c.size else "" for c in values], object)
    return values.astype(object) if values.dtype.kind == "U" else values


def _flat(path: Path, features: Any, ids: NDArray[Any], labels: Any) -> InputTable:
    """Labels are given per instance, or per bag in the order of the sorted ids."""
    columns: dict[Role, NDArray[Any]] = {"bag": ids}
    if labels is not None:
        values, (bags, codes) = _vector(labels), np.unique(ids, return_inverse=True)
        columns["label"] = values[codes] if len(values) == len(bags) != len(ids) else values
    return from_matrix(path, features, columns)


def _prtools(path: Path, dataset: Any) -> InputTable:
    ident = dataset["ident"]
    if "milbag" not in (ident.dtype.names or ()):
        raise ReadError(f"{path}: its PRTools dataset has no bags (ident.milbag)")
    ids = ident.flat[0]["milbag"] if ident.size == 1 else ident["milbag"]
    classes, numbers = dataset["lablist"], dataset["nlab"]
    if classes.dtype == object and classes.shape[1] == 4:
        # Several labellings: the last row says which is in use.
        current = int(classes[-1, 1].item()) - 1
        classes, numbers = classes[current, 0], numbers[:, current]
    classes = _vector(classes)
    # Class 0 is an object without a label.
    blank = np.array([""], object) if classes.dtype == object else np.array([np.nan])
    labels = np.concatenate([blank, classes])[numbers.ravel().astype(np.int64)]
    names = _vector(dataset["featlab"]).tolist() if "featlab" in dataset.dtype.names else []
    names = [str(name).strip() for name in names]
    return replace(
        from_matrix(path, dataset["data"], {"bag": _vector(ids), "label": labels}),
        matrix_names=names if len(set(names)) == dataset["data"].shape[1] else None,
        positive="positive",
    )


def _cells(path: Path, cells: NDArray[Any], labels: Any, options: ReadOptions) -> InputTable:
    """A bag in each cell, with its label in the next column or in a variable of its own."""
    if cells.shape[1] == 2 and all(c.size <= 1 for c in cells[:, 1]):
        cells, labels = cells[:, 0], cells[:, 1]
    elif min(cells.shape) != 1:
        raise ReadError(f"{path}: expected cells with a bag and its label on each row")
    bags = [_dense(cell) for cell in cells.flat]
    for number, bag in enumerate(bags, 1):
        if not bag.size or bag.ndim != 2 or bag.shape[1] != bags[0].shape[1]:
            raise ReadError(f"{path}: bag {number} has shape {bag.shape} and bag 1 {bags[0].shape}")
    matrix, sizes = np.concatenate(bags), np.array([len(bag) for bag in bags])
    columns: dict[Role, NDArray[Any]] = {"bag": np.repeat(np.arange(1, len(bags) + 1), sizes)}
    if labels is not None:
        if len(y := _vector(labels)) != len(bags):
            raise ReadError(f"{path}: has {len(y)} labels for {len(bags)} bags")
        columns["label"] = np.repeat(y, sizes)
        last = matrix[:, -1]
        if matrix.shape[1] > 1 and _repeats_labels(last, sizes, y):
            options.notice(f"{path}: the bags' last column holds their labels, so it is no feature")
            if (last != np.repeat(last[np.cumsum(sizes) - 1], sizes)).any():
                columns["instance_label"] = last
            matrix = matrix[:, :-1]
    return from_matrix(path, matrix, columns)


def _repeats_labels(column: NDArray[Any], sizes: NDArray[Any], y: NDArray[Any]) -> bool:
    """Whether a column of few whole values tells each bag's label by its maximum."""
    values, classes = set(column.tolist()), set(y.tolist())
    peaks = np.maximum.reduceat(column, np.cumsum(sizes) - sizes).tolist()
    is_code = values <= {-1, 0, 1} or {cell_text(float(v)) for v in values} <= {*map(str, classes)}
    pairs = set(zip(peaks, y.tolist(), strict=True))
    return is_code and len(pairs) == len(classes) == len(set(peaks))
