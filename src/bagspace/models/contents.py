"""A model as JSON and named arrays, and back.

Numbers, texts and lists are written as they are. Anything else is a JSON object whose first key
gives its form. Objects of other packages are called foreign. The JSON only numbers them, and skops
writes them and builds them again, provided that their types are trusted.
"""

import copy
from collections.abc import Callable, Collection
from functools import cache
from importlib import import_module
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from bagspace import learners
from bagspace.bags import Bags
from bagspace.distances import PrecomputedMeasure
from bagspace.learners.base.parts import PARTS, objects_in, stored_state
from bagspace.utils.messages import option
from bagspace.utils.validation import import_extra

_NOT_LEARNERS: dict[str, type] = {"Bags": Bags, "PrecomputedMeasure": PrecomputedMeasure}


@cache
def stored_classes() -> dict[str, type]:
    """Every class of ours that a file can hold, by the name under which it is stored."""
    # Importing the learners, and those that wrap a user's own, is what fills PARTS.
    import_module("bagspace.learners.base.own")
    exported = {name: getattr(learners, name) for name in learners.__all__}
    return _NOT_LEARNERS | exported | PARTS


def _stored_class(kind: str) -> type:
    """One of `stored_classes`. A learner's module brings its parts, so few others are imported."""
    if kind in learners.__all__:
        return getattr(learners, kind)
    if (cls := (_NOT_LEARNERS | PARTS).get(kind) or stored_classes().get(kind)) is None:
        raise ValueError(f"this version of bagspace has no {kind!r}")
    return cls


class Writer:
    """Gives the JSON of a value, and collects its `arrays` and its `foreign` objects."""

    def __init__(self) -> None:
        self.arrays: dict[str, np.ndarray] = {}
        self.foreign: list[Any] = []
        self._kinds = {cls: kind for kind, cls in stored_classes().items()}
        # Each value is held beside its name, so that no later one gets its id.
        self._written: dict[int, tuple[str, Any]] = {}

    def write(self, model: Any) -> Any:
        """The JSON of a model, which `for_file` has freed of all that a file must not hold."""
        return self._write(model, "model")

    def _write(self, value: Any, name: str) -> Any:
        if value is None or type(value) in (bool, int, float, str):
            return value
        if type(value) is list:
            return [self._write(item, f"{name}/{index}") for index, item in enumerate(value)]
        if id(value) in self._written:
            return {"same": self._written[id(value)][0]}
        node = self._node(value, name)
        self._written[id(value)] = name, value
        return node

    def _node(self, value: Any, name: str) -> dict[str, Any]:
        cls = type(value)
        if cls in self._kinds:
            return {"kind": self._kinds[cls], "state": self._named(stored_state(value), name)}
        if cls is tuple:
            return {"tuple": self._write(list(value), name)}
        if cls is dict:
            return {"dict": self._write([list(pair) for pair in value.items()], name)}
        if cls is csr_array:
            parts = {key: getattr(value, key) for key in ("data", "indices", "indptr")}
            return {"sparse": self._named(parts, name), "shape": list(map(int, value.shape))}
        if cls is np.ndarray and value.dtype == object:
            return {"objects": self._write(list(value.flat), name), "shape": value.shape}
        if cls is np.ndarray or isinstance(value, np.generic):
            self.arrays[name] = np.asarray(value)
            return {"array" if cls is np.ndarray else "scalar": name}
        if _is_tensor(value):  # skops cannot write one.
            self.arrays[name] = value.numpy(force=True)
            return {"tensor": name, "parameter": cls.__name__ == "Parameter"}
        if any(type(held) in self._kinds or _is_tensor(held) for held in objects_in(value)):
            if cls is np.ma.MaskedArray:
                return {"masked": self._named({"data": value.data, "mask": value.mask}, name)}
            if (state := stored_state(value)) and all(type(key) is str for key in state):
                return {"wrapper": self._number(_blank(value)), "state": self._named(state, name)}
        return {"foreign": self._number(value)}

    def _named(self, state: dict[str, Any], name: str) -> dict[str, Any]:
        return {key: self._write(value, f"{name}/{key}") for key, value in state.items()}

    def _number(self, value: Any) -> int:
        self.foreign.append(value)
        return len(self.foreign) - 1


def _is_tensor(value: Any) -> bool:
    return type(value).__module__ in ("torch", "torch.nn.parameter") and hasattr(value, "numpy")


def _blank(wrapper: Any) -> Any:
    """An empty object of the same class, by which skops checks that the class is trusted."""
    if isinstance(wrapper, dict):
        blank = copy.copy(wrapper)
        blank.clear()
        return blank
    blank = object.__new__(type(wrapper))
    vars(blank)["__getstate__"] = lambda: None
    return blank


class Reader:
    """Builds a value from its JSON, given its arrays by name and its foreign objects."""

    def __init__(self, array: Callable[[str], np.ndarray], foreign: list[Any]) -> None:
        self._array, self._foreign = array, foreign
        self._built: dict[str, Any] = {}

    def read(self, node: Any, name: str = "model") -> Any:
        if isinstance(node, list):
            return [self.read(item, f"{name}/{index}") for index, item in enumerate(node)]
        if isinstance(node, dict):
            self._built[name] = self._value(node, name)
            return self._built[name]
        return node

    def _value(self, node: dict[str, Any], name: str) -> Any:
        match node:
            case {"kind": kind, "state": state}:
                return _filled(object.__new__(_stored_class(kind)), self._named(state, name))
            case {"wrapper": number, "state": state}:
                return _filled(self._foreign[number], self._named(state, name))
            case {"foreign": number}:
                return self._foreign[number]
            case {"same": other}:
                return self._built[other]
            case {"tuple": items}:
                return tuple(self.read(items, name))
            case {"dict": pairs}:
                return dict(self.read(pairs, name))
            case {"array": member}:
                return self._array(member)
            case {"scalar": member}:
                return self._array(member)[()]
            case {"tensor": member, "parameter": is_parameter}:
                torch = import_extra("torch", "deep", "This model")
                tensor = torch.from_numpy(self._array(member))
                return torch.nn.Parameter(tensor, requires_grad=False) if is_parameter else tensor
            case {"objects": items, "shape": shape}:
                return np.fromiter(self.read(items, name), object, len(items)).reshape(shape)
            case {"sparse": parts, "shape": shape}:
                return csr_array(tuple(self._named(parts, name).values()), shape=tuple(shape))
            case {"masked": parts}:
                return np.ma.MaskedArray(**self._named(parts, name))
        raise ValueError(f"{name} has no known form")

    def _named(self, state: dict[str, Any], name: str) -> dict[str, Any]:
        return {key: self.read(node, f"{name}/{key}") for key, node in state.items()}


def _filled(blank: Any, state: dict[str, Any]) -> Any:
    if isinstance(blank, dict):
        blank.update(state)
    elif hasattr(blank, "__setstate__"):
        blank.__setstate__(state)
    else:
        vars(blank).update(state)
    return blank


# What a file may hold beside what skops trusts: arrays, containers, scikit-learn's estimators.
_ALLOWED_TYPES = (
    "numpy.dtype",
    "scipy.sparse._csr.csr_array",
    "scipy.sparse._csr.csr_matrix",
    "sklearn.tree._tree.Tree",
    "sklearn.ensemble._hist_gradient_boosting.predictor.TreePredictor",
    "sklearn.neighbors._ball_tree.BallTree",
    "sklearn.neighbors._kd_tree.KDTree",
    *(
        f"sklearn.metrics._dist_metrics.{name}Distance64"
        for name in ("Chebyshev", "Euclidean", "Manhattan", "Minkowski")
    ),
    *(
        f"sklearn.calibration._{name}"
        for name in ("CalibratedClassifier", "SigmoidCalibration", "TemperatureScaling")
    ),
)


def _allowed_types() -> list[str]:
    """skops meets our own classes in format 1, and inside what only it opens, like a `partial`."""
    ours = (f"{cls.__module__}.{cls.__name__}" for cls in stored_classes().values())
    return [*_ALLOWED_TYPES, *ours]


class UntrustedError(ValueError):
    """A model holds a class or function that the caller did not name."""


def dump_foreign(value: Any) -> tuple[bytes, list[str]]:
    """What skops writes, and the types in it that must be trusted to load it."""
    import skops.io

    data = skops.io.dumps(value)
    return data, _further_types(data)


def load_foreign(data: bytes, trusted: Collection[str], holder: str) -> Any:
    import skops.io

    refuse_untrusted(_further_types(data), trusted, holder)
    return skops.io.loads(data, trusted=[*_allowed_types(), *trusted])


def _further_types(data: bytes) -> list[str]:
    from skops.io import get_untrusted_types

    return sorted(set(get_untrusted_types(data=data)) - set(_allowed_types()))


def refuse_untrusted(types: list[str], trusted: Collection[str], holder: str) -> None:
    if foreign := [name for name in types if name not in trusted]:
        raise UntrustedError(
            f"{holder} holds {', '.join(foreign)}, and loading that runs its code. If you know and "
            "trust that code, give " + option("trusted", ",".join(types))
        )
