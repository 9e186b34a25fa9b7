"""The names under which a model file stores the objects that learners hold.

An exported learner is stored under its own name. Any other class of ours that a fitted learner
holds needs `@part`, and may then be moved or renamed. The names of its attributes are stored too:
to change one, convert the old state in `__setstate__`.
"""

import inspect
from collections.abc import Callable, Iterable, Iterator
from typing import Any, ClassVar, TypeVar

import numpy as np

from bagspace.bags import Bags
from bagspace.distances.landmarks import Landmarks, Sketches

_Class = TypeVar("_Class", bound=type)

PARTS: dict[str, type] = {"landmarks": Landmarks, "sketches": Sketches}


def part(kind: str) -> Callable[[_Class], _Class]:
    """Store a class's objects as `kind`, which must never change."""

    def register(cls: _Class) -> _Class:
        PARTS[kind] = cls
        return cls

    return register


def add_missing_parameters(estimator: Any) -> None:
    """Give their defaults to the parameters that a stored estimator did not have."""
    for name, parameter in inspect.signature(type(estimator)).parameters.items():
        if parameter.default is not parameter.empty and not hasattr(estimator, name):
            setattr(estimator, name, parameter.default)


def final_estimator(model: Any) -> Any:
    """The estimator that gives the scores, inside any searches and pipelines."""
    if hasattr(model, "best_estimator_"):
        return final_estimator(model.best_estimator_)
    return final_estimator(model.steps[-1][1]) if hasattr(model, "steps") else model


def approximation_of(model: Any) -> str:
    """How a fitted model, pipeline or search approximates, such as "1,024 landmarks", if at all."""
    model = getattr(model, "best_estimator_", model)
    found = (approximation_of(step) for _, step in getattr(model, "steps", ()))
    return getattr(model, "approximation_", None) or next(filter(None, found), "")


class Borrowed:
    """A mixin for a scikit-learn estimator that a learner holds.

    Most of such an estimator's state changes with scikit-learn's version, so little is stored.
    """

    _stored: ClassVar[tuple[str, ...]]

    def lasting_state(self) -> dict[str, Any]:
        """What a model file keeps: `_stored`, and the parameters that are not at their default."""
        kept = set(self._stored)
        for name, parameter in inspect.signature(type(self)).parameters.items():
            if repr(getattr(self, name)) != repr(parameter.default):
                kept.add(name)
        return {name: value for name, value in vars(self).items() if name in kept}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        add_missing_parameters(self)


def objects_in(value: Any, seen: dict[int, Any] | None = None) -> Iterator[Any]:
    """The value and all that would be stored with it, each once."""
    seen = {} if seen is None else seen
    if id(value) not in seen:
        seen[id(value)] = value
        yield value
        for child in _children(value):
            yield from objects_in(child, seen)


def _children(value: Any) -> Iterable[Any]:
    if isinstance(value, np.ndarray):
        return np.asarray(value).flat if value.dtype == object else ()
    if isinstance(value, list | tuple):
        return value
    # The state of large bags would be a copy of their instances.
    return () if isinstance(value, Bags) else stored_state(value).values()


def stored_state(value: Any) -> dict[Any, Any]:
    """A mapping's items, or the attributes that an object stores."""
    if isinstance(value, Borrowed):
        return value.lasting_state()
    state = value if isinstance(value, dict | type) else value.__getstate__()
    return state if isinstance(state, dict) else {}
