"""Specs: objects as a config describes them, in nested `class` and `params`.

The planner imports this module, so it must import nothing heavy.
"""

from collections.abc import Iterator
from typing import Any

from bagspace.evaluation.records import Spec

# A key that the planner adds to a declared learner's spec: whether it scales its own features.
SCALES_ITSELF = "scales_itself"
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
