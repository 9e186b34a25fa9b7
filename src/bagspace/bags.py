"""The container for bags of instances."""

from __future__ import annotations

import hashlib
import pickle
import sys
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from numbers import Number
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray


class Bags:
    """Bags of instances, held as one matrix and the row at which each bag starts.

    Parameters
    ----------
    bags : sequence of 2-D arrays or sparse matrices
        One matrix per bag, a row per instance. If any is sparse, all are kept sparse.
        Data frames are matched by their columns' names, which become `feature_names`.
    ids : sequence, optional
        A distinct name for each bag, kept as text. The default is "0", "1", ...
    feature_names, instance_ids : sequence, optional
        A name for each column, and for each instance in the order of the bags.
    coords : array of shape (n_instances, 2), optional
        Where each instance lies, such as a tile on its slide. Never used as features.
    vectors : bool, optional
        False keeps each instance as the object that it is, for a distance of your own.
        By default that happens when the instances are neither numbers nor rows of numbers.

    Attributes
    ----------
    instances : ndarray or CSR array of shape (n_instances, n_features)
        Read-only; float32 if given so, and otherwise float64. Instances that are not
        vectors are in a 1-D array of objects.
    offsets : ndarray of shape (n_bags + 1,)
        Bag i is `instances[offsets[i]:offsets[i + 1]]`.

    Examples
    --------
    >>> bags = Bags([[[0, 0], [1, 1]], [[5, 5]]], ids=["a", "b"])
    >>> len(bags), bags[0].shape, bags[[1]].ids.tolist()
    (2, (2, 2), ['b'])
    """

    instances: Any
    offsets: NDArray[np.int64]
    ids: NDArray[np.object_]
    feature_names: NDArray[np.object_] | None
    instance_ids: NDArray[np.object_] | None
    coords: NDArray[np.float64] | None

    # A slice remembers what it was cut from, so that one stored matrix serves every fold.
    _whole: Bags | None = None
    _positions: NDArray[np.int64] | None = None
    _fingerprint: str | None = None

    def __init__(
        self,
        bags: Iterable[Any],
        ids: Iterable[Any] | None = None,
        *,
        feature_names: Iterable[Any] | None = None,
        instance_ids: Iterable[Any] | None = None,
        coords: ArrayLike | None = None,
        vectors: bool | None = None,
    ) -> None:
        if isinstance(bags, str | bytes) or not isinstance(bags, Iterable) or _is_table(bags):
            raise ValueError(
                f"Expected a list with one 2-D array per bag, got one {type(bags).__name__}. "
                "For a row per instance, use Bags.from_table(instances, bag_ids)."
            )
        items = list(bags)
        names = _bag_ids(ids, len(items))
        if vectors is not False and all(map(_column_names, items)):
            items = _align_frames(items, names)
            feature_names = _column_names(items[0]) if feature_names is None else feature_names
        instances, sizes = _stack(items, names, vectors)
        offsets = np.concatenate([[0], np.cumsum(sizes)])
        self._set(instances, offsets, names, feature_names, instance_ids, coords)

    @classmethod
    def from_offsets(
        cls,
        instances: Any,
        offsets: ArrayLike,
        ids: Iterable[Any] | None = None,
        *,
        feature_names: Iterable[Any] | None = None,
        instance_ids: Iterable[Any] | None = None,
        coords: ArrayLike | None = None,
        copy: bool = True,
    ) -> Bags:
        """Cut one matrix into bags. With `copy=False` the caller must not change it later."""
        starts = np.array(offsets, dtype=np.int64)
        matrix = _as_instances(instances, copy)
        if starts.ndim != 1 or not len(starts) or starts[0] != 0 or starts[-1] != matrix.shape[0]:
            raise ValueError(f"offsets must run from 0 to the {matrix.shape[0]} instances")
        bags = cls.__new__(cls)
        names = _bag_ids(ids, len(starts) - 1)
        columns = _column_names(instances) if feature_names is None else feature_names
        bags._set(matrix, starts, names, columns, instance_ids, coords)
        return bags

    @classmethod
    def from_table(
        cls,
        instances: Any,
        bag_ids: Iterable[Any],
        *,
        feature_names: Iterable[Any] | None = None,
        instance_ids: Iterable[Any] | None = None,
        coords: ArrayLike | None = None,
    ) -> Bags:
        """Group a row per instance by bag id. Bags come in order of first appearance."""
        matrix = _as_instances(instances, copy=False)
        seen: dict[str, int] = {}
        codes = np.array([seen.setdefault(str(i), len(seen)) for i in bag_ids], dtype=np.int64)
        if len(codes) != matrix.shape[0]:
            raise ValueError(f"Got {len(codes)} bag ids for {matrix.shape[0]} instances")
        order = np.argsort(codes, kind="stable")
        return cls.from_offsets(
            matrix[order],
            np.concatenate([[0], np.cumsum(np.bincount(codes))]),
            seen,
            feature_names=_column_names(instances) if feature_names is None else feature_names,
            instance_ids=_take(_texts(instance_ids, len(codes), "instance ids"), order),
            coords=_take(_coords(coords, len(codes)), order),
            copy=False,
        )

    def _set(
        self,
        instances: Any,
        offsets: NDArray[np.int64],
        ids: NDArray[np.object_],
        feature_names: Iterable[Any] | None,
        instance_ids: Iterable[Any] | None,
        coords: ArrayLike | None,
    ) -> None:
        self.instances, self.offsets, self.ids = instances, offsets, ids
        if len(empty := np.flatnonzero(self.sizes <= 0)):
            raise ValueError(f"Bag {ids[empty[0]]!r} is empty")
        self.feature_names = _texts(feature_names, self.n_features, "feature names")
        self.instance_ids = _texts(instance_ids, self.n_instances, "instance ids")
        self.coords = _coords(coords, self.n_instances)
        self._check_values()
        self._freeze()

    def _check_values(self) -> None:
        if not self.is_vector:
            return
        if self.n_features == 0:
            raise ValueError(f"Bag {self.ids[0]!r} has no features")
        values = self.instances.data if self.is_sparse else self.instances
        # The extremes show NaN and infinity without a temporary of the data's size.
        if not values.size or np.isfinite([values.min(), values.max()]).all():
            return
        first = int(np.argmin(np.isfinite(values)))
        if self.is_sparse:
            row = int(np.searchsorted(self.instances.indptr, first, side="right")) - 1
            column = int(self.instances.indices[first])
        else:
            row, column = divmod(first, self.n_features)
        bag = self.bag_of_instance[row]
        cause = "NaN" if np.isnan(values.flat[first]) else "infinity"
        name = column if self.feature_names is None else repr(self.feature_names[column])
        raise ValueError(
            f"Bag {self.ids[bag]!r} contains {cause} at row {row - self.offsets[bag]}, "
            f"column {name}"
        )

    def _freeze(self) -> None:
        """The fingerprint holds only while the contents cannot change."""
        matrix = self.instances
        arrays = [matrix.data, matrix.indices, matrix.indptr] if self.is_sparse else [matrix]
        for array in (*arrays, self.offsets):
            array.flags.writeable = False

    @property
    def shape(self) -> tuple[int]:
        """`(n_bags,)`, by which scikit-learn knows to index this object and keep its type."""
        return (len(self),)

    @property
    def sizes(self) -> NDArray[np.int64]:
        """The number of instances in each bag."""
        return np.diff(self.offsets)

    @property
    def n_instances(self) -> int:
        return int(self.offsets[-1])

    @property
    def n_features(self) -> int:
        """The number of columns; 0 where instances are not vectors."""
        return int(self.instances.shape[1]) if self.is_vector else 0

    @property
    def is_sparse(self) -> bool:
        return not isinstance(self.instances, np.ndarray)

    @property
    def is_vector(self) -> bool:
        return bool(self.instances.ndim == 2)

    @property
    def bag_of_instance(self) -> NDArray[np.int64]:
        """For each row of `instances`, the index of its bag."""
        return np.repeat(np.arange(len(self)), self.sizes)

    @property
    def whole(self) -> Bags:
        """The bags that these were sliced from, or these themselves."""
        return self if self._whole is None else self._whole

    @property
    def positions(self) -> NDArray[np.int64]:
        """Each bag's index in `whole`."""
        return np.arange(len(self)) if self._positions is None else self._positions

    @property
    def fingerprint(self) -> str:
        """A hash of the instances of `whole`: slicing keeps it, and any transform changes it."""
        whole = self.whole
        if whole._fingerprint is None:
            whole._fingerprint = _hash_instances(whole)
        return whole._fingerprint

    def rows_of(self, indices: ArrayLike) -> NDArray[np.int64]:
        """The rows of `instances` that belong to the given bags, in their order."""
        chosen = np.asarray(indices, dtype=np.int64)
        sizes = self.sizes[chosen]
        shifts = self.offsets[:-1][chosen] - (np.cumsum(sizes) - sizes)
        return np.repeat(shifts, sizes) + np.arange(sizes.sum())

    def split(self, values: NDArray[Any]) -> list[NDArray[Any]]:
        """Cut an array with an entry per instance into one array per bag."""
        return np.split(values, self.offsets[1:-1]) if len(self) else []

    def with_instances(self, instances: Any) -> Bags:
        """The same bags with other values, such as scaled ones. Takes ownership of the array."""
        matrix = _as_instances(instances, copy=False)
        if matrix.shape[0] != self.n_instances:
            raise ValueError(f"Expected {self.n_instances} instances, got {matrix.shape[0]}")
        names = self.feature_names if matrix.shape == self.instances.shape else None
        bags = type(self).__new__(type(self))
        bags._set(matrix, self.offsets, self.ids, names, self.instance_ids, self.coords)
        return bags

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __iter__(self) -> Iterator[Any]:
        return (self[i] for i in range(len(self)))

    def __getitem__(self, key: Any) -> Any:
        if isinstance(key, tuple):
            if len(key) != 2 or key[1] is not Ellipsis:
                raise IndexError("Bags have one axis; use bags[i][rows, columns]")
            key = key[0]
        if isinstance(key, int | np.integer):
            if not -len(self) <= key < len(self):
                raise IndexError(f"There is no bag {key} among {len(self)} bags")
            index = int(key) % len(self)
            return self.instances[self.offsets[index] : self.offsets[index + 1]]
        chosen = np.arange(len(self))[key]
        rows = self.rows_of(chosen)
        part = type(self).__new__(type(self))
        # A run of rows is a view, so that a block of large bags costs no memory.
        is_run = len(rows) > 0 and bool((np.diff(chosen) == 1).all())
        part.instances = self.instances[slice(rows[0], rows[-1] + 1) if is_run else rows]
        part.offsets = np.concatenate([[0], np.cumsum(self.sizes[chosen])])
        part.ids, part.feature_names = self.ids[chosen], self.feature_names
        part.instance_ids, part.coords = _take(self.instance_ids, rows), _take(self.coords, rows)
        part._whole, part._positions = self.whole, self.positions[chosen]
        part._freeze()
        return part

    def __getstate__(self) -> dict[str, Any]:
        # A saved slice must not carry the rest of the dataset with it.
        return {name: value for name, value in vars(self).items() if not name.startswith("_")}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._freeze()

    def __repr__(self) -> str:
        kind = "sparse features" if self.is_sparse else "features"
        columns = f", {self.n_features} {kind}" if self.is_vector else ""
        return f"Bags({len(self)} bags, {self.n_instances} instances{columns})"


def as_bags(bags: Any, *, objects: bool = False) -> Bags:
    """Return at least one bag as `Bags`. `objects` admits instances that are not vectors."""
    result = bags if isinstance(bags, Bags) else Bags(bags)
    if not len(result):
        raise ValueError("There are no bags")
    if not (objects or result.is_vector):
        raise ValueError(
            f"Bag {result.ids[0]!r} does not hold rows of numbers. Other instances need a "
            "method that takes your own distance as `metric`."
        )
    return result


def _is_sparse(value: Any) -> bool:
    # Dense work never pays for importing SciPy.
    sparse = sys.modules.get("scipy.sparse")
    return sparse is not None and bool(sparse.issparse(value))


def _is_table(value: Any) -> bool:
    is_plain = isinstance(value, np.ndarray) and value.ndim == 2 and value.dtype.kind in "biuf"
    return is_plain or _is_sparse(value) or hasattr(value, "columns")


def _column_names(table: Any) -> list[str] | None:
    """A data frame's names. As in scikit-learn, they count only if all are text."""
    columns = list(getattr(table, "columns", ()))
    return columns if columns and all(isinstance(name, str) for name in columns) else None


def _align_frames(frames: list[Any], ids: NDArray[np.object_]) -> list[Any]:
    """Give every data frame the first one's order of columns."""
    wanted, aligned = list(frames[0].columns), []
    for name, frame in zip(ids, frames, strict=True):
        have = list(frame.columns)
        if odd := sorted(set(wanted) ^ set(have)):
            raise ValueError(
                f"Only one of the bags {ids[0]!r} and {name!r} has a column {odd[0]!r}"
            )
        if have != wanted and len(set(have)) < max(len(have), len(wanted)):
            raise ValueError(f"Bag {name!r}: columns that share a name must come in one order")
        aligned.append(frame if have == wanted else frame[wanted])
    return aligned


def _take(values: NDArray[Any] | None, rows: NDArray[np.int64]) -> NDArray[Any] | None:
    return None if values is None else values[rows]


def _texts(values: Iterable[Any] | None, count: int, what: str) -> NDArray[np.object_] | None:
    if values is None:
        return None
    texts = np.array([str(value) for value in values], dtype=object)
    if len(texts) != count:
        raise ValueError(f"Expected {count} {what}, got {len(texts)}")
    return texts


def _coords(values: ArrayLike | None, count: int) -> NDArray[np.float64] | None:
    if values is None:
        return None
    coords = np.array(values, dtype=np.float64)
    if coords.shape != (count, 2):
        raise ValueError(f"Expected coords of shape ({count}, 2), got {coords.shape}")
    return coords


def _bag_ids(ids: Iterable[Any] | None, count: int) -> NDArray[np.object_]:
    if count == 0:
        raise ValueError("There are no bags")
    names = _texts(range(count) if ids is None else ids, count, "bag ids")
    assert names is not None
    name, times = Counter(names).most_common(1)[0]
    if times > 1:
        raise ValueError(f"The id {name!r} is given to {times} bags")
    return names


def _as_instances(values: Any, copy: bool, what: str = "The instance matrix") -> Any:
    """Convert to a C-ordered or canonical CSR matrix of floats; a 1-D object array stays."""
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
    if _is_table(bag):
        return True
    return isinstance(next(iter(bag)), Number | np.bool_ | list | tuple | np.ndarray)


def _stack(bags: Sequence[Any], ids: NDArray[np.object_], vectors: bool | None) -> tuple[Any, Any]:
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

    matrices = [_as_instances(b, False, f"Bag {n!r}") for n, b in zip(ids, bags, strict=True)]
    for name, matrix in zip(ids, matrices, strict=True):
        if matrix.ndim != 2:
            raise ValueError(f"Bag {name!r} is not a 2-D array; see `vectors=False` of Bags")
        if matrix.shape[1] != matrices[0].shape[1]:
            raise ValueError(
                f"Bags differ in width: bag {name!r} has {matrix.shape[1]} features "
                f"and bag {ids[0]!r} has {matrices[0].shape[1]}"
            )
    if any(map(_is_sparse, matrices)):
        from scipy.sparse import csr_array, vstack

        return vstack([csr_array(matrix) for matrix in matrices], format="csr"), sizes
    return np.concatenate(matrices), sizes


def _hash_instances(bags: Bags) -> str:
    matrix = bags.instances
    digest = hashlib.sha256(f"{matrix.dtype} {matrix.shape} {bags.is_sparse}".encode())
    digest.update(bags.offsets.tobytes())
    if bags.is_sparse:
        for part in (matrix.indptr.astype(np.int64), matrix.indices.astype(np.int64), matrix.data):
            digest.update(np.ascontiguousarray(part).data)
    elif bags.is_vector:
        digest.update(np.ascontiguousarray(matrix).data)
    else:
        digest.update(pickle.dumps(matrix.tolist(), protocol=5))
    return digest.hexdigest()
