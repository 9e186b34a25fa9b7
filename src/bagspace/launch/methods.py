"""From the methods that a user asks for to the entries of a config."""

import inspect
import re
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from bagspace.evaluation.specs import import_object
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
