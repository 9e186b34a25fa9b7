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
            raise ReadError(
                f"{path} has MATLAB's format 7.3, which is not read. In MATLAB, save it with "
                "save(..., '-v7')"
            )
        limits.require_room(path, 2 * path.stat().st_size)
        try:
            sizes = [math.prod(shape) for _, shape, kind in whosmat(file) if kind != "sparse"]
        except TypeError:  # SciPy cannot list MATLAB's own objects, such as tables.
            sizes = []
        limits.require_room(path, 16 * sum(sizes))
        variables = {name: v for name, v in loadmat(file).items() if not name.startswith("__")}
        objects = [v for v in variables.values() if isinstance(v, matlab.MatlabOpaque)]
        plain = {n: v for n, v in variables.items() if not isinstance(v, matlab.MatlabOpaque)}
        if (table := _recognise(path, plain, options)) is not None:
            return table
        if objects:
            # SciPy's versions agree on no more than where an object keeps its class.
            kind = np.array(objects[0][0].item()[-2], dtype=str)
            raise ReadError(
                f"{path} holds an object of the MATLAB class {kind}, which only MATLAB reads. Save "
                "a table with writetable(..., 'bags.csv'), or else a cell array of bags beside "
                "`labels`"
            )
    raise ReadError(
        f"{path} must hold one PRTools dataset, one cell array of bags, or `features` with "
        f"`bag_ids`. Its variables are {listed(list(plain)) or 'none'}"
    )


def _recognise(path: Path, variables: dict[str, Any], options: ReadOptions) -> InputTable | None:
    chosen = next(
        (n for n in (options.label, *options.withheld, "labels", "y") if n and n in variables), None
    )
    others = {name: value for name, value in variables.items() if name != chosen}
    ids = options.bag if options.bag in variables else "bag_ids"
    is_cells = False
    if {"features", ids} <= variables.keys():
        table = from_matrix(path, others.pop("features"), {"bag": _vector(others.pop(ids))})
        table.names[0] = ids if ids == options.bag else "bag"
    elif len(found := _bag_variables(others)) != 1:
        return None
    elif _is_prtools(value := others.pop(found[0])):
        table = _prtools(path, value.flat[0])
    else:
        table, is_cells = _cells(path, value), True
    if chosen and (chosen == options.label or "label" not in table.roles):
        name = chosen if chosen == options.label else "label"
        if not _add_variable(table, name, variables[chosen]):
            count, n_bags = len(_vector(variables[chosen])), len(set(table.text(0)))
            raise table.error(
                f"has {count} labels, but needs one for each of its {n_bags} bags or of its "
                f"{len(table)} instances"
            )
        table.roles["label"] = [len(table.names) - 1]
    for name, value in others.items():
        if name not in table.names:
            _add_variable(table, name, value)
    return _without_label_column(table, options) if is_cells else table


def _bag_variables(variables: dict[str, Any]) -> list[str]:
    """The variables that may hold the bags. Beside those, cells of vectors are instance labels."""
    found = [name for name, value in variables.items() if _is_prtools(value) or _holds_bags(value)]
    cells = [name for name in found if variables[name].dtype == object]
    thin = [name for name in cells if all(min(c.shape) <= 1 for c in variables[name].flat)]
    return [name for name in found if name not in thin] or found


def _add_variable(table: InputTable, name: str, variable: Any) -> bool:
    """Add a variable as a column, and return whether it could be one.

    It needs a value for each instance, or one for each bag in the order of their sorted ids.
    """
    is_nested = variable.dtype == object and any(cell.size > 1 for cell in variable.flat)
    if (
        is_nested
        or variable.dtype.kind not in "biufUO"
        or max(variable.shape) < math.prod(variable.shape)
    ):
        return False
    values = _vector(variable)
    _, first, codes = np.unique(table.columns[0], return_index=True, return_inverse=True)
    if len(values) == len(first) != len(table):
        values = values[codes]
        if (np.diff(first) < 0).any():
            table.remarks[len(table.names)] = (
                f"{name!r} is assumed to follow the bags' sorted ids, which is not the order in "
                "which the bags first appear. If that is wrong, save a value for each instance"
            )
    if len(values) == len(table):
        table.add_column(name, values)
    return len(values) == len(table)


def _is_prtools(value: Any) -> bool:
    return value.shape == (1, 1) and {"data", "nlab", "ident"} <= set(value.dtype.names or ())


def _holds_bags(value: Any) -> bool:
    is_cell = value.dtype == object and value.ndim == 2 and value.size > 0
    return is_cell and any(c.dtype.kind in "biuf" and max(c.shape) > 1 for c in value.flat)


def _dense(value: Any) -> NDArray[Any]:
    return np.asarray(value.toarray() if hasattr(value, "toarray") else value)


def _vector(value: Any) -> NDArray[Any]:
    """Flatten a vector of numbers, a character matrix, or a cell array of either."""
    values = _dense(value).ravel()
    if values.dtype == object:
        return np.array([cell_text(_dense(c).item()) if c.size else "" for c in values], object)
    return values.astype(object) if values.dtype.kind == "U" else values


def _prtools(path: Path, dataset: Any) -> InputTable:
    ident = dataset["ident"]
    if "milbag" not in (ident.dtype.names or ()):
        raise ReadError(f"The PRTools dataset in {path} has no bags, since it lacks ident.milbag")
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


def _cells(path: Path, cells: NDArray[Any]) -> InputTable:
    """Read a cell array that has a bag in each cell, perhaps with its label in the next column."""
    labels = None
    if cells.shape[1] == 2 and all(c.size <= 1 for c in cells[:, 1]):
        cells, labels = cells[:, 0], _vector(cells[:, 1])
    elif min(cells.shape) != 1:
        raise ReadError(
            f"The cell array in {path} must be a list of bags, or have a bag and its label on each "
            "row"
        )
    bags = [_dense(cell) for cell in cells.flat]
    for number, bag in enumerate(bags, 1):
        if not bag.size or bag.ndim != 2 or bag.shape[1] != bags[0].shape[1]:
            raise ReadError(
                f"In {path}, bag {number} has shape {bag.shape}. Every bag must be a matrix with "
                "at least one row, and with the same number of columns"
            )
    sizes = [len(bag) for bag in bags]
    columns: dict[Role, NDArray[Any]] = {"bag": np.repeat(np.arange(1, len(bags) + 1), sizes)}
    if labels is not None:
        columns["label"] = np.repeat(labels, sizes)
    return from_matrix(path, np.concatenate(bags), columns)


def _without_label_column(table: InputTable, options: ReadOptions) -> InputTable:
    """Remove the last feature if it repeats the labels, as it often does in cell arrays."""
    if "label" not in table.roles or table.matrix.shape[1] < 2:
        return table
    last, sizes = table.matrix[:, -1], np.bincount(table.columns[0])[1:]
    ends = np.cumsum(sizes) - 1
    if not _repeats_labels(last, sizes, np.asarray(table.columns[table.roles["label"][0]])[ends]):
        return table
    options.notice(
        f"In {table.path}, the bags' last column holds their labels, so it is not used as a feature"
    )
    if (last != np.repeat(last[ends], sizes)).any():
        table.add_column("instance_label", last, "instance_label")
    return replace(table, matrix=table.matrix[:, :-1])


def _repeats_labels(column: NDArray[Any], sizes: NDArray[Any], y: NDArray[Any]) -> bool:
    """Whether a column of few whole values tells each bag's label by its maximum."""
    values, classes = set(column.tolist()), set(y.tolist())
    peaks = np.maximum.reduceat(column, np.cumsum(sizes) - sizes).tolist()
    is_code = values <= {-1, 0, 1} or {cell_text(float(v)) for v in values} <= {*map(str, classes)}
    pairs = set(zip(peaks, y.tolist(), strict=True))
    return is_code and len(pairs) == len(classes) == len(set(peaks))
