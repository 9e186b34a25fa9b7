"""Building estimators from the nested `class` and `params` of a config."""

import inspect
from collections.abc import Mapping
from importlib import import_module
from typing import Any

from bagspace.evaluation.specs import BY_TASK, SCALES_ITSELF


def import_object(path: str) -> Any:
    """Import `package.module.name`."""
    module, _, name = path.rpartition(".")
    try:
        return getattr(import_module(module), name)
    except AttributeError:
        raise ValueError(f"The module {module!r} has no {name!r}") from None


def build(spec: Any, *, source: Any = None, seed: int = 0, task: str = "") -> Any:
    """Turn a spec into objects, at any depth.

    `{"class": path, "params": {...}}` is an instance and `{"function": path}` the object at that
    path. Unless the spec sets them, every `random_state` is `seed`, and our own estimators get
    `source` and no scaling, because the workflow has scaled their bags, unless they are declared
    to scale for themselves. A built-in method has its class for the `task`.
    """
    if isinstance(spec, list):
        return [build(item, source=source, seed=seed) for item in spec]
    if not isinstance(spec, Mapping):
        return spec
    if isinstance(spec.get("function"), str):
        return import_object(spec["function"])
    if not isinstance(spec.get("class"), str):
        return {key: build(value, source=source, seed=seed) for key, value in spec.items()}

    kind = import_object(spec.get(BY_TASK, {}).get(task, spec["class"]))
    params = build(spec.get("params", {}), source=source, seed=seed)
    implied: dict[str, Any] = {"random_state": seed}
    is_ours = any(base.__module__.startswith("bagspace.") for base in getattr(kind, "__mro__", ()))
    if is_ours or SCALES_ITSELF in spec:
        implied["source"] = source
    if is_ours and not spec.get(SCALES_ITSELF):
        implied["scale"] = None
    if isinstance(params.get("steps"), list):  # A Pipeline wants tuples, which YAML lacks.
        params["steps"] = [tuple(step) for step in params["steps"]]
    accepted = inspect.signature(kind).parameters
    return kind(**{**{k: v for k, v in implied.items() if k in accepted}, **params})
