"""Describing a user's estimator as a config would, so that other processes can build it."""

import inspect
import sys
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from bagspace.evaluation.specs import imported_modules
from bagspace.launch.methods import Entry, changed, method_entries, varied
from bagspace.learners.catalog import builtin_methods


def entries_of(methods: Iterable[Any]) -> list[Entry]:
    """Of names, import paths, entries and estimators. A name that comes again gets a number."""
    entries: list[Entry] = []
    for method in [methods] if isinstance(methods, str | Mapping) else methods:
        if isinstance(method, Mapping):
            entries.append(_described(method))
            continue
        for entry in method_entries([method]) if isinstance(method, str) else [_entry_of(method)]:
            taken, name = {other.get("name") for other in entries}, entry["name"]
            if name in taken:
                free = next(
                    n for i in range(2, len(taken) + 2) if (n := f"{name}_{i}") not in taken
                )
                entry = changed(entry, name=free)
            entries.append(entry)
    if not entries:
        raise ValueError("No method is named")
    return entries


def import_roots(entries: list[Entry]) -> tuple[str, ...]:
    """The folders from which this process took users' modules, which a new one would not know."""
    tops = (sys.modules.get(name.partition(".")[0]) for name in imported_modules(entries))
    files = [
        Path(top.__file__) for top in tops if top and top.__file__ and top.__name__ != "bagspace"
    ]
    roots = (file.parents[file.stem == "__init__"] for file in files)
    return tuple(dict.fromkeys(str(root) for root in roots if not root.is_relative_to(sys.prefix)))


def _entry_of(estimator: Any) -> Entry:
    spec = _described(estimator() if isinstance(estimator, type) else estimator)
    if not isinstance(spec, dict) or "class" not in spec:
        raise ValueError(f"A method is a name or an estimator, and not {estimator!r}")
    name = spec["class"].rpartition(".")[2]
    for key, method in builtin_methods().items():
        paths = (method.estimator, *method.by_task.values())
        if spec["class"].startswith("bagspace.") and f"bagspace.learners.{name}" in paths:
            return varied({"name": key}, spec["params"])
    return varied({"name": name, "class": spec["class"]}, spec["params"])


def _described(value: Any) -> Any:
    if isinstance(value, np.generic | np.ndarray):
        return value.tolist()
    if value is None or isinstance(value, bool | int | float | str):
        return value
    if isinstance(value, Mapping):
        return {key: _described(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_described(item) for item in value]
    if inspect.isroutine(value) or isinstance(value, type):
        return {"function": _import_path(value)}
    if not hasattr(value, "get_params"):
        raise ValueError(
            f"A {type(value).__name__} cannot be handed to the workflow, as it has no get_params. "
            "Give a config's entry with its `class` and `params`"
        )
    usual = inspect.signature(type(value)).parameters
    params = {
        name: _described(item)
        for name, item in value.get_params(deep=False).items()
        if name not in usual or not _is_same(item, usual[name].default)
    }
    return {"class": _import_path(type(value)), "params": params}


def _is_same(value: Any, default: Any) -> bool:
    return value is default or (type(value) is type(default) and repr(value) == repr(default))


def _import_path(named: Any) -> str:
    if named.__module__ == "__main__" or not named.__qualname__.isidentifier():
        raise ValueError(
            f"{named.__qualname__} is defined in a script, a notebook or a function, where the "
            "workflow's processes cannot import it. Move it to a module of its own"
        )
    return f"{named.__module__}.{named.__qualname__}"
