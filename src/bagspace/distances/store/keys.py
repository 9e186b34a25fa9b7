"""What decides a stored matrix's values, which is what its name is made from."""

import json
import sys
from collections.abc import Callable
from functools import cache, reduce
from typing import Any

import numpy as np

from bagspace._code import code_hash, locate
from bagspace._hashing import digest
from bagspace.distances._dispatch import BoundMeasure
from bagspace.distances._work import Work
from bagspace.distances.catalog import values_hash
from bagspace.distances.precomputed import PrecomputedMeasure


class NotStorableError(ValueError):
    """Nothing lasting identifies these values."""


def recipe(measure: BoundMeasure, work: Work) -> dict[str, Any]:
    """Describe the matrix among all of `work.bags.whole`."""
    bags, definition = work.bags.whole, measure.definition
    found: dict[str, Any] = {"bags": bags.fingerprint, "dtype": work.dtype}
    if isinstance(definition, str):
        found |= {"measure": definition, "code": values_hash(definition)}
    elif isinstance(definition, PrecomputedMeasure):
        ids = digest(bags.ids.tolist())
        found |= {"measure": "precomputed", "content": definition.digest, "ids": ids}
    else:
        found |= {"measure": "function", "function": _identify(definition)}
    found["metric"] = work.metric if isinstance(work.metric, str) else _identify(work.metric)
    found["params"] = {name: _plain(name, value) for name, value in measure.params.items()}
    return found


def _plain(name: str, value: Any) -> Any:
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    try:
        json.dumps(value, allow_nan=False, sort_keys=True)
    except (TypeError, ValueError):
        raise NotStorableError(
            f"Cannot store this measure: its parameter {name!r} is not made of finite numbers, "
            "text, lists and dictionaries"
        ) from None
    return value


def _identify(function: Callable[..., Any]) -> str:
    """A closure, a bound method or a notebook's function has state that no source file shows."""
    module, name = getattr(function, "__module__", None), getattr(function, "__qualname__", "")
    home = sys.modules.get(module or "")
    found = reduce(lambda parent, part: getattr(parent, part, None), name.split("."), home)
    if found is not function or module in (None, "__main__") or locate(str(module)) is None:
        raise NotStorableError(
            f"Cannot store the values of {function!r}: define it at the top level of a module"
        )
    return f"{module}:{name}:{_function_hash(function)}"


@cache
def _function_hash(function: Callable[..., Any]) -> str:
    # Keyed by the function, so that reloading its module takes a new hash.
    return code_hash(function.__module__)
