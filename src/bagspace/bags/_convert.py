"""From what a user passes as bags, ids and coordinates to checked arrays."""

import sys
from collections import Counter
from collections.abc import Iterable, Sequence
from numbers import Number
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from bagspace.bags.rows import Lazy


def _is_sparse(value: Any) -> bool:
    # Dense work never pays for importing SciPy.
    sparse = sys.modules.get("scipy.sparse")
    return sparse is not None and bool(sparse.issparse(value))


def is_table(value: Any) -> bool:
    is_plain = isinstance(value, np.ndarray) and value.ndim == 2 and value.dtype.kind in "biuf"
    return is_plain or _is_sparse(value) or hasattr(value, "columns")


def column_names(table: Any) -> list[str] | None:
    """A data frame's names. As in scikit-learn, they count only if all are text."""
    columns = list(getattr(table, "columns", ()))
    return columns if columns and all(isinstance(name, str) for name in columns) else None


def align_frames(frames: list[Any], ids: NDArray[np.object_]) -> list[Any]:
    """Give every data frame the first one's order of columns."""
    wanted, aligned = list(frames[0].columns), []
    for name, frame in zip(ids, frames, strict=True):
        have = list(frame.columns)
        if odd := sorted(set(wanted) ^ set(have)):
            raise ValueError(
                f"Only one of the bags {ids[0]!r} and {name!r} has a column {odd[0]!r}"
            )
        if have != wanted and len(set(have)) < max(len(have), len(wanted)):
            raise ValueError(
                f"Bag {name!r} has columns that share a name, so its columns must come in the "
                "same order as the first bag's"
            )
        aligned.append(frame if have == wanted else frame[wanted])
    return aligned


def as_texts(values: Iterable[Any] | None, count: int, what: str) -> NDArray[np.object_] | None:
    if values is None:
        return None
    texts = np.array([str(value) for value in values], dtype=object)
    if len(texts) != count:
        raise ValueError(f"Expected {count} {what}, got {len(texts)}")
    return texts


def as_coords(
    values: ArrayLike | None, count: int, copy: bool = True
) -> NDArray[np.float64] | None:
    if values is None:
        return None
    coords = np.array(values, dtype=np.float64, copy=copy or None)
    if coords.shape != (count, 2):
        raise ValueError(f"Expected coords of shape ({count}, 2), got {coords.shape}")
    return coords


def as_covariates(values: Any, ids: NDArray[np.object_]) -> Any:
    """A data frame of its own with a row for each id, and text for its columns' names."""
    if values is None:
        return None
    import pandas as pd

    table = pd.DataFrame(values.toarray() if _is_sparse(values) else values).rename(columns=str)
    if len(twice := table.columns[table.columns.duplicated()]):
        raise ValueError(f"Several covariates are named {twice[0]!r}")
    names = table.index.map(str)
    may_be_ids = table.index.name is not None or table.index.dtype.kind not in "iu"
    if may_be_ids and names.isin(ids).any() and not np.array_equal(names, ids):
        if len(twice := names[names.duplicated()]):
            raise ValueError(f"The covariates have several rows for bag {twice[0]!r}")
        if ((rows := names.get_indexer(ids)) < 0).any():
            raise ValueError(f"The covariates have no row for bag {ids[rows.argmin()]!r}")
        table = table.take(rows)
    if len(table) != len(ids):
        raise ValueError(f"Got {len(table)} rows of covariates for {len(ids)} bags")
    return table.set_axis(pd.Index(ids, dtype=object, name="bag")) if table.shape[1] else None


def as_groups(values: Any, ids: NDArray[np.object_]) -> NDArray[np.object_] | None:
    if values is None:
        return None
    groups = np.array(values, dtype=object)
    if groups.shape != ids.shape:
        raise ValueError(f"Expected one group for each of {len(ids)} bags, got {groups.shape}")
    for name, group in zip(ids, groups, strict=True):
        if group is None or type(group).__name__ == "NAType" or group != group:
            raise ValueError(f"Bag {name!r} has no group: it is {group}")
    return groups


def plain_columns(table: Any) -> list[list[Any]]:
    """Each column's name, type and cells, in a form that no version of pandas bears on."""
    cells = table.astype(object).where(table.notna(), None).to_numpy().T.tolist()
    return [*map(list, zip(table.columns, map(str, table.dtypes), cells, strict=True))]


def typed_columns(columns: list[list[Any]]) -> dict[str, Any]:
    """Undo `plain_columns`. pandas 2 would take the type "str" to spell out what is missing."""
    import pandas as pd

    return {
        name: pd.Series(cells, dtype=object if kind == "str" else kind)
        for name, kind, cells in columns
    }


def as_bag_ids(ids: Iterable[Any] | None, count: int) -> NDArray[np.object_]:
    if count == 0:
        raise ValueError("There are no bags")
    names = as_texts(range(count) if ids is None else ids, count, "bag ids")
    assert names is not None
    name, times = Counter(names).most_common(1)[0]
    if times > 1:
        raise ValueError(f"The id {name!r} is given to {times} bags")
    return names


def as_instances(values: Any, copy: bool, what: str = "The instance matrix") -> Any:
    """Convert to a C-ordered or canonical CSR matrix of floats; a 1-D object array stays."""
    if isinstance(values, Lazy):
        return values
    sparse = _is_sparse(values)
    try:
        array = values if sparse else np.asarray(values)
    except ValueError:
        raise ValueError(f"{what} has rows of different lengths") from None
    if array.dtype == object and array.ndim == 1:
        return array.copy()
    if array.ndim != 2:
        raise ValueError(f"{what} must be 2-D, with a row per instance; its shape is {array.shape}")
    if array.dtype.kind not in "biufO":
        raise ValueError(f"{what} holds {array.dtype} values, not real numbers")
    dtype = np.float32 if array.dtype in (np.float16, np.float32) else np.float64
    if sparse:
        from scipy.sparse import csr_array

        matrix = csr_array(array, dtype=dtype, copy=True)
        matrix.sum_duplicates()
        matrix.eliminate_zeros()
        return matrix
    try:
        # The view keeps the caller's own array writeable.
        return np.array(array, dtype=dtype, order="C", copy=copy or None).view()
    except (TypeError, ValueError) as error:
        raise ValueError(f"{what} holds a value that is not a number: {error}") from None


def _holds_vectors(bag: Any) -> bool:
    if is_table(bag):
        return True
    return isinstance(next(iter(bag)), Number | np.bool_ | list | tuple | np.ndarray)


def stack(bags: Sequence[Any], ids: NDArray[np.object_], vectors: bool | None) -> tuple[Any, Any]:
    """Return all the instances in one matrix, and each bag's size."""
    sizes = []
    for name, bag in zip(ids, bags, strict=True):
        try:
            sizes.append(bag.shape[0] if _is_sparse(bag) else len(bag))
        except TypeError:
            raise ValueError(f"Bag {name!r} is not a collection of instances: {bag!r}") from None
        if isinstance(bag, str | bytes):
            raise ValueError(f"Bag {name!r} is one string, not a collection of instances")
        if sizes[-1] == 0:
            raise ValueError(f"Bag {name!r} is empty")
    if not (_holds_vectors(bags[0]) if vectors is None else vectors):
        instances = (instance for bag in bags for instance in bag)
        return np.fromiter(instances, dtype=object, count=sum(sizes)), sizes

    matrices = [as_instances(b, False, f"Bag {n!r}") for n, b in zip(ids, bags, strict=True)]
    for name, matrix in zip(ids, matrices, strict=True):
        if matrix.ndim != 2:
            raise ValueError(
                f"Bag {name!r} is not a 2-D array. To keep instances that are not rows of "
                "numbers, give Bags `vectors=False`"
            )
        if matrix.shape[1] != matrices[0].shape[1]:
            raise ValueError(
                f"Bags differ in width: bag {name!r} has {matrix.shape[1]} features "
                f"and bag {ids[0]!r} has {matrices[0].shape[1]}"
            )
    if any(map(_is_sparse, matrices)):
        from scipy.sparse import csr_array, vstack

        return vstack([csr_array(matrix) for matrix in matrices], format="csr"), sizes
    return np.concatenate(matrices), sizes
