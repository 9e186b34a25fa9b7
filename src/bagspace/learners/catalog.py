"""The declarations of `config/methods.yaml`: what a study must know of each method to plan it."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any, Literal

import msgspec

from bagspace.tasks.catalog import CLASSIFICATION, MULTILABEL, TASKS
from bagspace.utils.ancestry import ancestors
from bagspace.utils.files import project_file, read_project_yaml

DECLARATIONS = project_file("config/methods.yaml")
_OF_CLASSIFIERS = (CLASSIFICATION.name, MULTILABEL.name)
# A class with this base is trained by `NeuralMIL`.
_NETWORK = "torch.nn.modules.module.Module"


@dataclass(frozen=True)
class Cost:
    """What one fold takes, from the data's shape. `benchmarks/costs.py` fits these figures."""

    # CPU seconds. Unless a method has prototypes, all the bags count as such.
    per_fit: float = 0.02
    per_bag: float = 0.0
    per_instance: float = 0.0
    per_value: float = 0.0  # of the instance matrix
    per_entry: float = 0.0  # of the table of instances by prototypes
    per_triple: float = 0.0  # bags × prototypes², as solving a system in the prototypes takes
    passes: float = 0.0  # over all pairs of instances, beside those of its stored matrices
    # Memory, in copies at 8 bytes a value.
    copies: float = 0.0  # of the instance matrix
    tables: float = 0.0  # of instances by prototypes
    matrices: float = 0.0  # of bags by prototypes
    # Where the method bounds its own work.
    prototypes: int | None = None
    most_seconds: float | None = None
    streams: bool = False  # It copies no more of large bags than it would of small ones.
    summarises: bool = False  # Of large bags it reads only their summaries, and no value.
    is_erratic: bool = False  # Its time depends more on the values than on their shape.


@dataclass(frozen=True)
class WantedMatrix:
    """A stored matrix that a method reads, `only_if` its parameters have these values or none.

    The method's own `measure`, `metric` and `measure_params` refine it, and so does any of its
    parameters that has a name in `params`. An `optional` one is not read where the data is large.
    """

    measure: str
    params: Mapping[str, Any] = field(default_factory=dict)
    metric: str = "sqeuclidean"
    only_if: Mapping[str, list[Any]] = field(default_factory=dict)
    optional: bool = False

    def applies_to(self, params: Mapping[str, Any]) -> bool:
        return all(params.get(key, some[0]) in some for key, some in self.only_if.items())


@dataclass(frozen=True)
class Method:
    """An entry of `config/methods.yaml`. The defaults are those of a class that we do not know."""

    estimator: str = ""  # The import path that a config calls `class`.
    by_task: Mapping[str, str] = field(default_factory=dict)  # Other classes, for other tasks.
    metric_by_task: str | None = None  # Their default `metric`, where it is not the classifier's.
    title: str | None = None
    colour: str | None = None
    marker: str | None = None
    tasks: tuple[str, ...] = tuple(TASKS)
    scale: Literal["standard", "none", "paper"] = "standard"
    scales_itself: bool = False
    # Other default parameters, where a study leaves any features, or an embedding's, as they are.
    if_unscaled: Mapping[str, Any] = field(default_factory=dict)
    if_embeddings: Mapping[str, Any] = field(default_factory=dict)
    matrices: tuple[WantedMatrix, ...] = ()
    takes_prototypes: bool = False
    takes_quantile_sample: bool = False
    scores_instances: bool = False
    baseline: bool = False
    needs_covariates: bool = False
    on_device: bool = False  # Its fits run on a study's `device`, as those of a network do.
    cost: Cost = Cost()
    landmark_cost: Cost | None = None  # Beside the pass against them, if it takes `landmarks`.

    @property
    def takes_landmarks(self) -> bool:
        return self.landmark_cost is not None

    def updated(self, entry: Mapping[str, Any]) -> "Method":
        """The same, with whatever a config's entry declares."""
        given = {"estimator": entry["class"], "by_task": {}, **entry} if "class" in entry else entry
        return msgspec.convert(msgspec.to_builtins(self) | dict(given), Method)

    def for_task(self, task: str) -> "Method":
        """The declaration of the one class that would be given a task."""
        if task not in self.by_task:
            own = tuple(served for served in self.tasks if served not in self.by_task)
            return replace(self, tasks=own, by_task={})
        matrices = tuple(replace(m, metric=self.metric_by_task or m.metric) for m in self.matrices)
        return replace(
            self, estimator=self.by_task[task], tasks=(task,), matrices=matrices, by_task={}
        )


@cache
def declared_methods() -> dict[str, Method]:
    """Everything that we declare, by its name."""
    entries = read_project_yaml(DECLARATIONS)
    return {
        name: Method().updated({"tasks": [*_OF_CLASSIFIERS, *entry.get("by_task", ())], **entry})
        for name, entry in entries.items()
    }


def builtin_methods() -> dict[str, Method]:
    """The methods that a user can name."""
    return {name: method for name, method in declared_methods().items() if method.tasks}


def require_task(name: str, tasks: Collection[str], task: str) -> None:
    """Refuse a method whose `tasks` lack this one, and name those that can serve it."""
    if task not in tasks:
        able = ", ".join(key for key, method in builtin_methods().items() if task in method.tasks)
        raise ValueError(f"{name} cannot serve the task {task}. These can: {able}")


def inherited(class_path: str) -> Method | None:
    """The declaration of a class or of its nearest base that has one, found without importing."""
    if method := _by_declared_path().get(class_path):  # This reads no source.
        return method
    network = Method(on_device=True, cost=declared_methods()["neural"].cost)
    known = _by_definition() | {_NETWORK: network}
    return next(filter(None, map(known.get, ancestors(class_path))), None)


@cache
def _by_definition() -> dict[str, Method]:
    return {ancestors(path)[0]: method for path, method in _by_declared_path().items()}


@cache
def _by_declared_path() -> dict[str, Method]:
    methods = [
        method.for_task(task)
        for method in declared_methods().values()
        if method.estimator
        for task in (CLASSIFICATION.name, *method.by_task)
    ]
    return {method.estimator: method for method in methods}
