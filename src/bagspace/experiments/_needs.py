"""What an estimator needs of the study, from the declarations of the learners within it."""

from collections.abc import Iterator, Mapping
from itertools import product
from typing import Any

from bagspace.distances.catalog import CATALOG, UNSCALED_METRICS
from bagspace.evaluation.records import MatrixSpec, SketchSpec, Spec
from bagspace.evaluation.specs import nodes
from bagspace.learners.catalog import Method, WantedMatrix, inherited

Learners = list[tuple[Method, Spec]]
Grid = Mapping[str, list[Any]]

_MEASURE_PARAMETERS = ("measure", "metric", "measure_params")


def declared_learners(spec: Spec, outermost: Method | None = None) -> Learners:
    """Each object within a spec that has a declaration, with that. A config may give the first."""
    found = []
    for node in nodes(spec):
        if node is spec and outermost is not None:
            found.append((outermost, node))
        elif isinstance(node.get("class"), str) and (method := inherited(node["class"])):
            found.append((method, node))
    return found


def wanted_scale(learners: Learners, grid: Grid) -> str:
    """`standard`, `none`, or `paper` for the paper's choice on each benchmark."""
    scale = "standard"
    for method, node in learners:
        params, settings = node.get("params", {}), _settings(node, grid)
        if method.scale == "none" or any(_wants_unscaled(*setting) for setting in settings):
            return "none"
        if method.scale == "paper":
            measure = CATALOG.get(params.get("measure", ""))
            scale = measure.scaling if measure and measure.scaling else "paper"
    return scale


def wanted_matrices(learners: Learners, grid: Grid) -> list[MatrixSpec]:
    """What the learners will ask the store for, so that rules can build it beforehand."""
    found = []
    for method, node in learners:
        is_scaler = method.scales_itself and not method.tasks
        if is_scaler or node.get("params", {}).get("scale"):
            return []  # Bags that a fit has scaled anew are in no store.
        for wanted in () if _landmarks(method, node, grid) else method.matrices:
            for params in _points(wanted, node, grid):
                if wanted.applies_to(params):
                    found.append(_refined(wanted, params))
    return [matrix for index, matrix in enumerate(found) if matrix not in found[:index]]


def approximating(learners: Learners, grid: Grid) -> Learners:
    """The learners that are given landmarks."""
    return [(method, node) for method, node in learners if _landmarks(method, node, grid)]


def wanted_sketches(learners: Learners, grid: Grid) -> list[SketchSpec]:
    """The passes that they will ask the store for, unless a seed of their own hides which."""
    found = (
        SketchSpec(count, node.get("params", {}).get("scale", "standard") is not None)
        for method, node in learners
        for count in _landmarks(method, node, grid)
        if "random_state" not in node.get("params", {}) and type(count) is int and count > 0
    )
    return list(dict.fromkeys(found))


def _landmarks(method: Method, node: Spec, grid: Grid) -> list[Any]:
    settings = _settings(node, grid)
    counts = [value for name, value in settings if name == "landmarks" and value is not None]
    return counts if method.takes_landmarks else []


def measures_used(learners: Learners, grid: Grid) -> list[str]:
    """The built-in measures whose code the learners run, whether the values are stored or not."""
    used = (
        _refined(wanted, params).measure
        for method, node in learners
        for wanted in method.matrices
        for params in _points(wanted, node, grid)
    )
    return sorted({name for name in used if isinstance(name, str) and name in CATALOG})


def _settings(node: Spec, grid: Grid) -> list[tuple[str, Any]]:
    """A learner's own parameters, and each value that the grid tries."""
    tried = [(_own_name(key), value) for key, values in grid.items() for value in values]
    return [*node.get("params", {}).items(), *tried]


def _own_name(key: str) -> str:
    """A grid's parameter without the name of its pipeline's step."""
    return key.rpartition("__")[2]


def _wants_unscaled(name: str, value: Any) -> bool:
    if name in ("measure", "metric"):
        return not isinstance(value, str) or value in UNSCALED_METRICS
    return name == "scale"


def _points(wanted: WantedMatrix, node: Spec, grid: Grid) -> Iterator[Spec]:
    """A learner's parameters at each point of the grid that bears on a matrix."""
    bearing = {*_MEASURE_PARAMETERS, *wanted.params, *wanted.only_if}
    axes = {_own_name(key): values for key, values in grid.items() if _own_name(key) in bearing}
    for values in product(*axes.values()):
        yield node.get("params", {}) | dict(zip(axes, values, strict=True))


def _refined(wanted: WantedMatrix, params: Spec) -> MatrixSpec:
    own = {name: params.get(name, default) for name, default in wanted.params.items()}
    return MatrixSpec(
        params.get("measure", wanted.measure),
        params.get("metric", wanted.metric),
        own | (params.get("measure_params") or {}),
    )
