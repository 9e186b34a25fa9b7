"""Turning the methods that a user asks for, by name or as estimators, into a config's entries."""

import inspect
import re
import sys
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from bagspace.evaluation.specs import import_object, imported_modules, is_network
from bagspace.experiments import described_method
from bagspace.io import Dataset
from bagspace.launch.targets import Tell, positive_advice
from bagspace.learners.catalog import builtin_methods, require_task
from bagspace.study.config import unknown
from bagspace.utils.messages import option

Entry = dict[str, Any]

# The parameters of our estimators that `--param` cannot set.
RESERVED = ("source", "pos_label")


def method_entries(lists: Iterable[str]) -> list[Entry]:
    """An entry for each built-in name and each import path."""
    names = dict.fromkeys(name for text in lists for name in re.findall(r"[^,\s]+", text))
    if not names:
        raise ValueError("No method is named")
    entries = []
    for name in names:
        if "." in name:
            entries.append({"name": name, "class": name})
        elif name in builtin_methods():
            entries.append({"name": name})
        else:
            raise unknown("method", name, builtin_methods())
    return entries


def suited(entries: list[Entry], dataset: Dataset, *, are_named: bool) -> list[Entry]:
    """The default methods that can serve the dataset. Those that a user has named all must."""
    found = []
    for entry in entries:
        method = described_method(entry)
        lacks_covariates = method.needs_covariates and dataset.bags.covariates is None
        if are_named:
            require_task(entry["name"], method.tasks, dataset.task)
        if are_named and lacks_covariates:
            raise ValueError(
                f"{entry['name']} needs covariates. Name their columns with " + option("covariates")
            )
        if dataset.task in method.tasks and not lacks_covariates:
            found.append(entry)
    return found


def without_need_of_positive(entries: list[Entry], y: Any, tell: Tell) -> list[Entry]:
    """Leave out the built-in methods that must know which of two classes holds the concept."""
    if len(np.unique(y)) > 2:
        return entries
    needy = [
        entry["name"]
        for entry in entries
        if is_ours(entry) and import_object(described_method(entry).estimator).needs_pos_label
    ]
    need = f"{', '.join(needy)} must know which class holds the concept"
    if len(needy) == len(entries):
        raise ValueError(f"{need}: give " + positive_advice(y))
    if needy:
        tell("note", f"Left out, because {need}. To include, give " + positive_advice(y))
    return [entry for entry in entries if entry["name"] not in needy]


def with_parameters(entries: list[Entry], settings: Mapping[str, Any], task: str) -> list[Entry]:
    """Apply each `method.name`, and each bare name to every built-in method that takes it."""
    known = {entry["name"]: _parameters(entry, task) for entry in entries} if settings else {}
    chosen: dict[str, dict[str, Any]] = {name: {} for name in known}
    for key, value in settings.items():
        method, _, name = key.rpartition(".")
        if method and method not in known:
            raise ValueError(f"{key} is for {method}, which is not among {', '.join(known)}")
        asked = [method] if method else list(known)
        takers = [m for m in asked if name in known[m] or (not known[m] and len(asked) == 1)]
        if not takers:
            raise unknown("parameter", name, dict.fromkeys(n for m in asked for n in known[m]))
        for taker in takers:
            chosen[taker][name] = value
    return [varied(entry, chosen.get(entry["name"], {})) for entry in entries]


def varied(entry: Entry, params: Mapping[str, Any]) -> Entry:
    """The entry with further parameters, which its title then shows."""
    if not params:
        return entry
    shown = ", ".join(f"{name}={_brief(value)}" for name, value in params.items())
    return extended(entry, params, f" ({shown})")


def extended(entry: Entry, params: Mapping[str, Any], suffix: str) -> Entry:
    """The entry with further parameters, and a `suffix` to its title."""
    title = (described_method(entry).title or entry["name"]) + suffix
    return changed(entry, params={**entry.get("params", {}), **params}, title=title)


def changed(entry: Entry, **keys: Any) -> Entry:
    """The entry with other keys. A built-in's bare name becomes a variant of that method."""
    return ({"method": entry["name"]} if len(entry) == 1 else {}) | entry | keys


def _brief(value: Any) -> Any:
    path = value.get("class", value.get("function")) if isinstance(value, dict) else None
    return path.rpartition(".")[2] if isinstance(path, str) else value


def is_ours(entry: Entry) -> bool:
    return "class" not in entry and "predictions" not in entry


def _parameters(entry: Entry, task: str) -> list[str]:
    """None are known of a user's class, which only a supervised worker imports."""
    if not is_ours(entry):
        return []
    kind = import_object(described_method(entry).for_task(task).estimator)
    return [name for name in inspect.signature(kind).parameters if name not in RESERVED]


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
    if is_network(estimator):
        return {"name": estimator.__name__, "class": _import_path(estimator)}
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
