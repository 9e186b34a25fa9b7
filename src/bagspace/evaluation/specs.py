"""Specs, which describe objects in nested `class` and `params`, and building those objects.

The planner imports this module, so it must import nothing heavy.
"""

import inspect
import sys
from collections.abc import Iterator, Mapping
from importlib import import_module
from pathlib import Path
from typing import Any

from bagspace.evaluation.records import Spec

# A key that the planner adds to a declared learner's spec: whether it scales its own features.
SCALES_ITSELF = "scales_itself"
# A key that it adds where the features are left as they are: other defaults for our learner.
DEFAULTS = "defaults"
# A key that it adds to a built-in method's spec: the class to use for each other task.
BY_TASK = "by_task"


def instance(class_path: str, **params: Any) -> Spec:
    """The spec of an object of this class."""
    return {"class": class_path, "params": params}


def pipeline(**steps: Spec) -> Spec:
    return instance("sklearn.pipeline.Pipeline", steps=[list(step) for step in steps.items()])


def nodes(spec: Any) -> Iterator[Spec]:
    """Every mapping within a spec."""
    if isinstance(spec, dict):
        yield spec
    if isinstance(spec, dict | list):
        for value in spec.values() if isinstance(spec, dict) else spec:
            yield from nodes(value)


def find_own_modules() -> None:
    """Let the user's modules be imported from the working folder, as a study does."""
    if (folder := str(Path.cwd())) not in sys.path:
        sys.path.append(folder)


def import_paths(spec: Any) -> list[str]:
    """The classes and functions that a spec names."""
    named = (node.get(key) for node in nodes(spec) for key in ("class", "function", "metric"))
    others = (path for node in nodes(spec) for path in node.get(BY_TASK, {}).values())
    return sorted({path for path in (*named, *others) if isinstance(path, str) and "." in path})


def imported_modules(spec: Any) -> list[str]:
    """The modules that building a spec imports."""
    return sorted({path.rpartition(".")[0] for path in import_paths(spec)})


def is_built_in(spec: Any) -> bool:
    """Whether it runs no code of the user's."""
    return all(path.startswith(("bagspace.", "sklearn.")) for path in import_paths(spec))


def import_object(path: str) -> Any:
    """Import `package.module.name`."""
    module, _, name = path.rpartition(".")
    try:
        return getattr(import_module(module), name)
    except AttributeError:
        raise ValueError(f"The module {module!r} has no {name!r}") from None


def is_network(kind: Any) -> bool:
    """Whether it is a class of PyTorch's networks that cannot fit itself, as `NeuralMIL` takes."""
    bases = {(base.__module__, base.__name__) for base in getattr(kind, "__mro__", ())}
    return ("torch.nn.modules.module", "Module") in bases and not hasattr(kind, "fit")


def build(spec: Any, *, source: Any = None, seed: int = 0, task: str = "") -> Any:
    """Turn a spec into objects, at any depth.

    `{"class": path, "params": {...}}` is an instance and `{"function": path}` the object at that
    path. Unless the spec sets them, every `random_state` is `seed`, and our own estimators get
    `source` and no scaling, because the workflow has scaled their bags, unless they are declared
    to scale for themselves. A built-in method has its class for the `task`, and a network is
    given to the `NeuralMIL` for it.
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
    if task and is_network(kind):
        from bagspace.learners.neural import network_learner

        return network_learner(kind, task, **implied | {"scale": None} | params)
    is_ours = any(base.__module__.startswith("bagspace.") for base in getattr(kind, "__mro__", ()))
    if is_ours or SCALES_ITSELF in spec:
        implied["source"] = source
    if is_ours and not spec.get(SCALES_ITSELF):
        implied["scale"] = None
    if is_ours:
        implied |= spec.get(DEFAULTS, {})
    if isinstance(params.get("steps"), list):  # A Pipeline wants tuples, which YAML lacks.
        params["steps"] = [tuple(step) for step in params["steps"]]
    accepted = inspect.signature(kind).parameters
    return kind(**{**{k: v for k, v in implied.items() if k in accepted}, **params})
