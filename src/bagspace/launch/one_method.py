"""The steps of `bagspace fit`: making the learner that a name stands for, and saving it."""

import inspect
import random
from pathlib import Path
from typing import Any

import numpy as np

from bagspace.bags import Bags
from bagspace.distances.source import DistanceSource
from bagspace.evaluation.specs import (
    build,
    find_own_modules,
    import_object,
    import_paths,
    is_built_in,
    is_network,
)
from bagspace.experiments import described_method
from bagspace.io import Dataset
from bagspace.launch import sizing
from bagspace.launch.methods import RESERVED, Entry, method_entries
from bagspace.launch.sizing import in_bytes, in_words
from bagspace.launch.targets import as_studied
from bagspace.learners.base.estimator import BagEstimator
from bagspace.learners.base.own import as_learner
from bagspace.learners.catalog import require_task
from bagspace.learners.neural import network_learner
from bagspace.models import ModelInfo, load_model, save_model
from bagspace.models.predict import class_scores
from bagspace.study.config import unknown
from bagspace.study.costs import demand
from bagspace.study.sizes import Shape
from bagspace.utils.console import Advance, say, tell
from bagspace.utils.files import atomic_path

_WORTH_TELLING = 20  # seconds
_BAGS_CHECKED = 5
_SAVABLE = "Keep its fitted state in arrays, tensors, plain values and scikit-learn's estimators"


def named_method(method: str, parameters: dict[str, Any]) -> Entry:
    """Return the method as a config's entry. A user's code is imported now, to fail early."""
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
    """Build the method with its parameters. A user's class is wrapped in a learner of ours."""
    declared, parameters = described_method(entry), dict(entry["params"])
    require_task(entry["name"], declared.tasks, task)
    if not callable(kind := import_object(path := declared.for_task(task).estimator)):
        raise ValueError(f"{path} is not a class")
    if is_network(kind):
        return network_learner(kind, task, **{"n_jobs": cores} | build(parameters))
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


class ReportingSource(DistanceSource):
    """Reports the progress of the distances, which are most of the work of a method with any."""

    def __init__(self, advance: Advance) -> None:
        super().__init__()
        self._advance = advance

    def distances(self, bags: Any, others: Any, **options: Any) -> Any:
        options["progress"] = self._advance
        return super().distances(bags, others, **options)

    def sketches(self, bags: Any, landmarks: Any, progress: Any = None) -> Any:
        return super().sketches(bags, landmarks, self._advance)


def shortcuts(entry: Entry, dataset: Dataset, y: Any, fits: int, *, exact: bool) -> dict[str, Any]:
    """Return the further parameters that large data needs, and print the time if it is long.

    A method that cannot fit in memory is refused. `fits` is how many fits there will be.
    """
    shape = Shape.of(dataset.bags, len(as_studied(dataset, y)[0].score_columns))
    (sized,) = [entry] if exact else sizing.with_shortcuts([entry], shape, tell)
    expected = demand(sized, shape, dataset.task)
    sizing.require_fitting_memory([expected], shape)
    if (seconds := fits * expected.seconds_alone) > _WORTH_TELLING:
        sizes = f"{in_words(seconds)} on a core, with {in_bytes(expected.memory)} of memory"
        say(f"Estimated time: {sizes if expected.is_known else 'not known'}.")
    return {name: value for name, value in sized["params"].items() if name not in entry["params"]}


def save_checked(model: Any, out: Path, bags: Bags, *, forget_patients: bool) -> ModelInfo:
    """Save the model. A file with a user's objects is loaded and tried on some bags first."""
    with atomic_path(out) as scratch:
        try:
            # The user named this code, and it has just run, so it is trusted.
            info = save_model(model, scratch, trusted=True, forget_patients=forget_patients)
        except (TypeError, RuntimeError) as error:
            raise ValueError(f"The model cannot be saved ({error}). {_SAVABLE}") from error
        if info.foreign_types and (fault := _fault(model, scratch, info, bags[:_BAGS_CHECKED])):
            raise ValueError(
                f"The model was not saved, because it does not work once loaded ({fault}). It "
                f"holds {', '.join(info.foreign_types)}. {_SAVABLE}"
            )
    return info


def _fault(model: Any, path: Path, info: ModelInfo, bags: Bags) -> str:
    """Return why the saved model does not give the scores of `model`, or "" if it does."""
    expected = class_scores(model, bags)
    try:
        found = class_scores(load_model(path, trusted=info.foreign_types or ()), bags)
    except Exception as error:  # A user's code can fail in any way.
        return str(error).rpartition(": ")[2] or type(error).__name__
    return "" if np.allclose(found, expected, rtol=1e-4) else "its scores differ"
