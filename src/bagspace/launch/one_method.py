"""From the name and the parameters of one method to a learner that is ready to be fitted."""

import inspect
import random
from typing import Any

import numpy as np

from bagspace.evaluation.specs import (
    build,
    find_own_modules,
    import_object,
    import_paths,
    is_built_in,
)
from bagspace.experiments import described_method
from bagspace.launch.methods import RESERVED, Entry, method_entries
from bagspace.learners.base.estimator import BagEstimator
from bagspace.learners.base.own import as_learner
from bagspace.learners.catalog import require_task
from bagspace.study.config import unknown


def named_method(method: str, parameters: dict[str, Any]) -> Entry:
    """The method as a config would give it. A user's code is imported now, to fail early."""
    entry, *others = method_entries([method])
    if others:
        raise ValueError(f"--method takes one method, and not {method!r}")
    entry["params"] = parameters
    if not is_built_in(entry):
        find_own_modules()
    for path in import_paths(entry):
        try:
            import_object(path)
        except ImportError as error:
            raise ValueError(f"Cannot import {path}: {error}") from None
    return entry


def unfitted(entry: Entry, task: str, cores: int) -> Any:
    """The method with its parameters. A user's own class is held by a learner of ours."""
    declared, parameters = described_method(entry), dict(entry["params"])
    require_task(entry["name"], declared.tasks, task)
    if not callable(kind := import_object(path := declared.for_task(task).estimator)):
        raise ValueError(f"{path} is not a class")
    is_ours = BagEstimator in getattr(kind, "__mro__", ())
    accepted = inspect.signature(kind).parameters
    known = [name for name in accepted if not (is_ours and name in RESERVED)]
    scale = "standard" if "scale" in known else parameters.pop("scale", "standard")
    if not any(each.kind is each.VAR_KEYWORD for each in accepted.values()):
        for name in parameters:
            if name not in known:
                raise unknown(f"parameter of {entry['name']}", name, known or ["scale"])
    if is_ours:
        threaded = {"n_jobs": cores} if "n_jobs" in known else {}
        return kind(**threaded | build(parameters))
    # As in a study, a class that draws from the global generators is fitted the same each time.
    random.seed(0)
    np.random.seed(0)  # noqa: NPY002
    return as_learner(build({"class": path, "params": parameters}), task, scale)
