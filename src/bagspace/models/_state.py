"""Walking through all that a model stores."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from bagspace.bags import Bags
from bagspace.learners.parts import Borrowed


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
