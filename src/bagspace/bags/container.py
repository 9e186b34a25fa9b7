"""The container for bags of instances."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cache, cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from bagspace.bags._convert import (
    align_frames,
    as_bag_ids,
    as_coords,
    as_covariates,
    as_groups,
    as_instances,
    as_texts,
    column_names,
    is_table,
    plain_columns,
    stack,
    typed_columns,
)
from bagspace.bags.gaps import Gaps
from bagspace.bags.rows import Lazy, LazyRows, all_finite, is_dense, is_large, take_rows
from bagspace.bags.survey import hash_instances

if TYPE_CHECKING:
    from pandas import DataFrame


class Bags:
    """A collection of bags. A bag is a set of instances, such as the cells of one patient.

    An instance is a row of numbers, its features. All the instances are held in one matrix, with
    the row at which each bag starts.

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
    covariates : DataFrame, dict of columns or 2-D array, optional
        Numbers and categories that describe each bag, such as a patient's age. Rows are taken in
        order, or by id if the index is named or is text. They can be assigned later too.
    groups : sequence, optional
        A value for each bag, such as its patient. Bags that share one stay together in every split
        that bagspace makes. They can be assigned later too.
    vectors : bool, optional
        False keeps each instance as the object that it is, for a distance of your own.
        By default that happens when the instances are neither numbers nor rows of numbers.

    Attributes
    ----------
    instances : ndarray or CSR array of shape (n_instances, n_features)
        It is read-only, and float32 if the bags were given so, or else float64. Instances that are
        not vectors are in a 1-D array of objects. Reading this attribute copies large bags into
        memory. To read only some of their rows, use `bags[i]` or `bags.matrix[rows]`.
    offsets : ndarray of shape (n_bags + 1,)
        Bag i is `instances[offsets[i]:offsets[i + 1]]`.
    annotations : dict of str to ndarray of shape (n_instances,), or None
        What else a file says of each instance, such as a cell's type. Never used as features.
    gaps : Gaps or None
        The cells that `impute` filled in reading. A model fills them anew from its training bags.
    reading : dict or None
        The `options` with which a file was read, and the `columns` that had a role in it. A model
        keeps these, so that new files are read in the same way.
    patients : dict of str to list of str, or None
        For each bag's id, the names that the file's columns of patients give it. By these a model
        recognises its training patients when it is evaluated, even those with only one bag.
    path : str or None
        The file or folder that the bags were read from. Heat maps look there for the size of the
        tiles. A model file never holds it.

    Examples
    --------
    >>> bags = Bags([[[0, 0], [1, 1]], [[5, 5]]], ids=["a", "b"])
    >>> len(bags), bags[0].shape, bags[[1]].ids.tolist()
    (2, (2, 2), ['b'])
    """

    offsets: NDArray[np.int64]
    ids: NDArray[np.object_]
    feature_names: NDArray[np.object_] | None
    instance_ids: NDArray[np.object_] | None
    annotations: dict[str, NDArray[Any]] | None = None
    gaps: Gaps | None = None
    reading: dict[str, Any] | None = None
    patients: dict[str, list[str]] | None = None
    path: str | None = None

    # A slice remembers what it was cut from, so that one stored matrix serves every fold.
    _whole: Bags | None = None
    _positions: NDArray[np.int64] | None = None
    _fingerprint: str | None = None
    _lazy: Lazy
    _find_coords: Callable[[], NDArray[np.float64] | None]

    def __init__(
        self,
        bags: Iterable[Any],
        ids: Iterable[Any] | None = None,
        *,
        feature_names: Iterable[Any] | None = None,
        instance_ids: Iterable[Any] | None = None,
        coords: ArrayLike | None = None,
        covariates: Any = None,
        groups: Any = None,
        vectors: bool | None = None,
    ) -> None:
        if isinstance(bags, str | bytes) or not isinstance(bags, Iterable) or is_table(bags):
            raise ValueError(
                f"Expected a list with one 2-D array per bag, got one {type(bags).__name__}. "
                "For a row per instance, use Bags.from_table(instances, bag_ids)."
            )
        items = list(bags)
        names = as_bag_ids(ids, len(items))
        if vectors is not False and all(map(column_names, items)):
            items = align_frames(items, names)
            feature_names = column_names(items[0]) if feature_names is None else feature_names
        instances, sizes = stack(items, names, vectors)
        offsets = np.concatenate([[0], np.cumsum(sizes)])
        self._set(instances, offsets, names, feature_names, instance_ids, coords)
        self.covariates, self.groups = covariates, groups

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
        annotations: Mapping[str, ArrayLike] | None = None,
        covariates: Any = None,
        groups: Any = None,
        copy: bool = True,
        check: bool = True,
    ) -> Bags:
        """Cut one matrix into bags.

        Parameters
        ----------
        instances : 2-D array, sparse matrix or DataFrame
            A row for each instance, bag after bag.
        offsets : array of shape (n_bags + 1,)
            Bag i has the rows from `offsets[i]` up to `offsets[i + 1]`.
        ids, feature_names, instance_ids, coords, annotations, covariates, groups : optional
            As the class describes them.
        copy : bool, default=True
            With False nothing is copied, so do not change `instances` or `coords` afterwards.
        check : bool, default=True
            With False, you vouch that all the values are finite.
        """
        starts = np.array(offsets, dtype=np.int64)
        matrix = as_instances(instances, copy)
        if starts.ndim != 1 or not len(starts) or starts[0] != 0 or starts[-1] != matrix.shape[0]:
            raise ValueError(f"offsets must run from 0 to the {matrix.shape[0]} instances")
        bags = cls.__new__(cls)
        names = as_bag_ids(ids, len(starts) - 1)
        columns = column_names(instances) if feature_names is None else feature_names
        bags._set(matrix, starts, names, columns, instance_ids, coords, copy=copy, check=check)
        bags._annotate(annotations)
        bags.covariates, bags.groups = covariates, groups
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
        covariates: Any = None,
        groups: Any = None,
    ) -> Bags:
        """Make bags from a table with a row for each instance, and the id of each row's bag.

        Parameters
        ----------
        instances : 2-D array, sparse matrix or DataFrame
            A row for each instance, in any order.
        bag_ids : sequence of length n_instances
            Each row's bag. The bags come in the order in which their ids first appear.
        feature_names, instance_ids, coords, covariates, groups : optional
            As the class describes them. `instance_ids` and `coords` follow the table's rows.
        """
        matrix = as_instances(instances, copy=False)
        seen: dict[str, int] = {}
        codes = np.array([seen.setdefault(str(i), len(seen)) for i in bag_ids], dtype=np.int64)
        if len(codes) != matrix.shape[0]:
            raise ValueError(f"Got {len(codes)} bag ids for {matrix.shape[0]} instances")
        order = np.argsort(codes, kind="stable")
        return cls.from_offsets(
            matrix[order],
            np.concatenate([[0], np.cumsum(np.bincount(codes))]),
            seen,
            feature_names=column_names(instances) if feature_names is None else feature_names,
            instance_ids=_take(as_texts(instance_ids, len(codes), "instance ids"), order),
            coords=_take(as_coords(coords, len(codes)), order),
            covariates=covariates,
            groups=groups,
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
        *,
        copy: bool = True,
        check: bool = True,
    ) -> None:
        self._hold(instances)
        self.offsets, self.ids = offsets, ids
        if len(empty := np.flatnonzero(self.sizes <= 0)):
            raise ValueError(f"Bag {ids[empty[0]]!r} is empty")
        self.feature_names = as_texts(feature_names, self.n_features, "feature names")
        self.instance_ids = as_texts(instance_ids, self.n_instances, "instance ids")
        self.coords = as_coords(coords, self.n_instances, copy)
        if check:
            self._check_values()
        self._freeze()

    def _hold(self, matrix: Any) -> None:
        vars(self)["_lazy" if isinstance(matrix, Lazy) else "instances"] = matrix

    def _annotate(self, annotations: Mapping[str, ArrayLike] | None) -> None:
        if not annotations:
            return
        self.annotations = {name: np.asarray(values) for name, values in annotations.items()}
        for name, values in self.annotations.items():
            if values.shape != (self.n_instances,):
                raise ValueError(
                    f"The annotation {name!r} has {len(values)} values for "
                    f"{self.n_instances} instances"
                )

    def _check_values(self) -> None:
        if not self.is_vector or isinstance(self.matrix, Lazy):
            return
        if self.n_features == 0:
            raise ValueError(f"Bag {self.ids[0]!r} has no features")
        values = self.instances.data if self.is_sparse else self.instances
        if all_finite(values):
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
        matrix = self.matrix
        arrays = [matrix.data, matrix.indices, matrix.indptr] if self.is_sparse else [matrix]
        for array in (*arrays, self.offsets):
            if isinstance(array, np.ndarray):
                array.flags.writeable = False

    @cached_property
    def instances(self) -> Any:
        matrix = self[0] if len(self) == 1 else self._lazy.in_memory()
        matrix.flags.writeable = False
        return matrix

    @cached_property
    def coords(self) -> NDArray[np.float64] | None:
        """The two coordinates of each instance, or None if they are not known."""
        return self._find_coords()

    @property
    def matrix(self) -> Any:
        """`instances`, or a stand-in with their `shape` and `dtype` that reads the rows indexed."""
        return vars(self)["instances" if "instances" in vars(self) else "_lazy"]

    @property
    def covariates(self) -> DataFrame | None:
        """A table with a row for each bag, indexed by its id, or None if there is none."""
        return vars(self).get("covariates")

    @covariates.setter
    def covariates(self, table: Any) -> None:
        vars(self)["covariates"] = as_covariates(table, self.ids)

    @property
    def groups(self) -> NDArray[np.object_] | None:
        """A value for each bag that related bags share, such as their patient, or None."""
        return vars(self).get("groups")

    @groups.setter
    def groups(self, values: Any) -> None:
        vars(self)["groups"] = as_groups(values, self.ids)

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
        """The number of instances in all the bags."""
        return int(self.offsets[-1])

    @property
    def n_features(self) -> int:
        """The number of features of an instance, or 0 if the instances are not vectors."""
        return int(self.matrix.shape[1]) if self.is_vector else 0

    @property
    def is_sparse(self) -> bool:
        """Whether the instances are held in a sparse matrix."""
        return not is_dense(self.matrix)

    @property
    def is_vector(self) -> bool:
        return bool(self.matrix.ndim == 2)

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
            whole._fingerprint = hash_instances(whole)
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
        """The same bags with other values, such as scaled ones. Do not change the array later."""
        matrix = as_instances(instances, copy=False)
        if matrix.shape[0] != self.n_instances:
            raise ValueError(f"Expected {self.n_instances} instances, got {matrix.shape[0]}")
        names = self.feature_names if matrix.shape == self.matrix.shape else None
        bags = type(self).__new__(type(self))
        bags._set(matrix, self.offsets, self.ids, names, self.instance_ids, self.coords, copy=False)
        bags._annotate(self.annotations)
        vars(bags).update(covariates=self.covariates, groups=self.groups)
        return bags

    def with_rows(self, rows: NDArray[np.int64]) -> Bags:
        """The same bags with only these rows of `instances`, which must be in rising order."""
        bags = Bags.from_offsets(
            take_rows(self.matrix, rows),
            np.searchsorted(rows, self.offsets),
            self.ids,
            feature_names=self.feature_names,
            instance_ids=_take(self.instance_ids, rows),
            coords=_take(self.coords, rows),
            annotations={name: values[rows] for name, values in (self.annotations or {}).items()},
            covariates=self.covariates,
            groups=self.groups,
            copy=False,
        )
        bags.gaps = None if self.gaps is None else self.gaps[rows]
        return bags

    def with_covariates(self, table: Any) -> Bags:
        """The same bags with other covariates, or with None. The instances are not copied."""
        return self.replace(covariates=table)

    def replace(self, **attributes: Any) -> Bags:
        """The same instances with other `groups`, `gaps` and so on. Nothing is copied."""
        bags = type(self).__new__(type(self))
        vars(bags).update(vars(self), _whole=self.whole, _positions=self.positions)
        for name, value in attributes.items():
            setattr(bags, name, value)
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
            return self.matrix[self.offsets[index] : self.offsets[index + 1]]
        chosen = np.arange(len(self))[key]
        # Of a cohort, the list of rows and their coordinates are large too, and seldom needed.
        rows, matrix = cache(lambda: self.rows_of(chosen)), self.matrix
        part, bounds = type(self).__new__(type(self)), (self.offsets[:-1], self.offsets[1:])
        runs = matrix.runs(*(ends[chosen] for ends in bounds)) if isinstance(matrix, Lazy) else None
        if runs is None:
            part._hold(some_rows(matrix, rows(), bool((np.diff(chosen) == 1).all())))
            part.coords = _take(self.coords, rows())
        else:
            part._hold(runs)
            part._find_coords = lambda: _take(self.coords, rows())
        part.offsets = np.concatenate([[0], np.cumsum(self.sizes[chosen])])
        part.ids, part.feature_names = self.ids[chosen], self.feature_names
        part.instance_ids = None if self.instance_ids is None else self.instance_ids[rows()]
        part._annotate({name: values[rows()] for name, values in (self.annotations or {}).items()})
        if self.covariates is not None:
            vars(part)["covariates"] = self.covariates.take(chosen)
        vars(part).update(groups=_take(self.groups, chosen), reading=self.reading)
        part.patients, part.path = self.patients, self.path
        part.gaps = None if self.gaps is None else self.gaps[rows()]
        part._whole, part._positions = self.whole, self.positions[chosen]
        part._freeze()
        return part

    def __getstate__(self) -> dict[str, Any]:
        # A saved slice must not carry the rest of the dataset with it.
        state = {name: value for name, value in vars(self).items() if not name.startswith("_")}
        if gaps := state.pop("gaps", None):
            state["gaps"] = vars(gaps)
        state["instances"], state["coords"] = self.instances, self.coords
        table = state.pop("covariates", None)
        return state if table is None else state | {"covariates": plain_columns(table)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        if "gaps" in state:
            self.gaps = Gaps(**state["gaps"])
        if "covariates" in state:
            self.covariates = typed_columns(state["covariates"])
        self._freeze()

    def __repr__(self) -> str:
        kind = "sparse features" if self.is_sparse else "features"
        columns = f", {self.n_features} {kind}" if self.is_vector else ""
        if self.covariates is not None:
            columns += f", {self.covariates.shape[1]} covariates"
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


def _take(values: NDArray[Any] | None, rows: NDArray[np.int64]) -> NDArray[Any] | None:
    return None if values is None else values[rows]


def some_rows(matrix: Any, rows: NDArray[np.int64], is_run: bool) -> Any:
    """A run of rows is a view, and many others are lazy, so that large bags cost no memory."""
    is_view = is_run and isinstance(matrix, np.ndarray)
    if is_dense(matrix) and not is_view and is_large((len(rows), *matrix.shape[1:])):
        return LazyRows(matrix, rows)
    return matrix[slice(rows[0], rows[-1] + 1) if is_run and len(rows) else rows]
