"""Turning a config's methods and measures into cells, the things that an experiment fits.

A cell is an estimator with all that the study must prepare for it: the scaling of its bags, and
the matrices that it reads. Both follow from the declarations of the learners within it.
"""

from collections.abc import Iterable, Iterator, Mapping
from copy import deepcopy
from dataclasses import dataclass, replace
from itertools import product
from typing import Any

from bagspace.datasets.registry import AS_PUBLISHED, FEATURE_KINDS, DatasetInfo
from bagspace.distances.catalog import CATALOG, UNSCALED_METRICS, Measure
from bagspace.evaluation.records import Cell, MatrixSpec, SketchSpec, Spec
from bagspace.evaluation.specs import BY_TASK, DEFAULTS, SCALES_ITSELF, instance, nodes
from bagspace.io.split_folder import splits_path
from bagspace.learners.catalog import Method, WantedMatrix, declared_methods, inherited
from bagspace.tasks.catalog import CLASSIFICATION

# An item of a config's `datasets`, `methods` or `measures`, as the schema has checked it.
ConfigEntry = Mapping[str, Any]

PRECOMPUTED = "bagspace.distances.PrecomputedMeasure"
# With none of these, an entry leaves the declaration to its class.
_DECLARING_KEYS = ("like", "method", "matrices", "scales_itself")


@dataclass(frozen=True)
class StudyDataset:
    """One dataset of a study, and its protocol. A user's own has no `info`.

    It has no `task` either, where only its labels can tell. Its `feature_kind` decides the scaling
    of all methods. Without one, the MInD paper's convention holds: MInD has the paper's choice for
    the dataset, and the other methods have z-scores.
    """

    entry: ConfigEntry
    info: DatasetInfo | None
    scaling: str
    folds: int
    task: str | None = None
    feature_kind: str | None = None

    @property
    def name(self) -> str:
        return str(self.entry["name"])

    @property
    def title(self) -> str:
        return str(self.entry.get("title", self.info.title if self.info else self.name))

    @property
    def divided_by(self) -> str:
        """The column whose values may be subgroups: that of `by`, or else one of splits."""
        splits = self.entry.get("splits") if self.is_own else None
        is_column = splits not in (None, "given") and not splits_path(splits)
        return str(self.entry.get("by") or (splits if is_column else ""))

    @property
    def is_own(self) -> bool:
        return self.info is None

    @property
    def artificial(self) -> bool:
        return bool(self.info and self.info.artificial)

    @property
    def has_fixed_test(self) -> bool:
        return self.folds == 1

    @property
    def has_given_splits(self) -> bool:
        return "test" in self.entry or "splits" in self.entry

    @property
    def protocol(self) -> dict[str, Any]:
        """What two studies must share for their scores on it to be compared."""
        given = {key: self.entry[key] for key in ("splits", "group") if key in self.entry}
        given |= {"feature_kind": self.feature_kind} if self.feature_kind else {}
        return {"folds": self.folds, "scaling": self.scaling, **given}

    @property
    def applied_scaling(self) -> str:
        """Its `scaling`, or `none` if its kind of features is left as it is."""
        return "none" if self.usual_scale("standard") == "none" else self.scaling

    def as_published(self) -> "StudyDataset":
        """Its second run, in which patients stay on both sides of the published splits."""
        entry = {**self.entry, "name": self.name + AS_PUBLISHED, "group": "none"}
        return replace(self, entry=entry)

    def usual_scale(self, declared: str) -> str:
        """The scale of a method that takes one, and is `declared` as `standard` or `paper`."""
        return FEATURE_KINDS[self.feature_kind] if self.feature_kind else declared

    def defaults_of(self, method: Method, scale: str | None) -> Spec:
        """The parameters that suit a method to unscaled features. Its entry may set a `scale`."""
        if not self.feature_kind or self.scaled(scale or self.usual_scale("standard")) != "none":
            return {}
        is_embedding = self.feature_kind == "embeddings"
        return {**method.if_unscaled, **(method.if_embeddings if is_embedding else {})}

    def scaled(self, scale: str) -> str:
        """How bags that a method wants at `scale` are scaled: `none`, `standard` or `fold`."""
        if scale == "paper":
            scale = (self.info.mind_scale or "none") if self.info else "standard"
        if "none" in (scale, self.scaling):
            return "none"
        return "fold" if self.scaling == "fold" else "standard"


def described_method(entry: ConfigEntry) -> Method:
    """An entry of `methods`: what it declares, over what it varies, is like, or inherits."""
    if "class" not in entry and "predictions" not in entry:
        base = declared_methods()[entry.get("method", entry["name"])]
    elif "like" in entry:
        base = declared_methods()[entry["like"]]
    else:
        base = inherited(entry["class"]) or Method() if "class" in entry else Method()
    return base.updated(entry)


@dataclass(frozen=True)
class Scope:
    """Makes the cells of one experiment on one dataset. `labels` are further fields of a cell."""

    dataset: StudyDataset
    settings: Mapping[str, Any]
    methods: Mapping[str, ConfigEntry]
    measures: Mapping[str, ConfigEntry]

    def named(self, names: Iterable[str], **labels: Any) -> Iterator[Cell]:
        """The config's methods, or built-in ones, unless they lack a file for this dataset."""
        for name in names:
            entry = self.methods.get(name, {"name": name})
            if "predictions" not in entry:
                yield from self._fitted(entry, labels)
            elif path := entry["predictions"].get(self.dataset.name):
                yield Cell(method=name, predictions=path, **labels)

    def variant(self, name: str, params: Spec | None = None, **labels: Any) -> Cell:
        """A built-in method with other parameters."""
        estimator = instance(declared_methods()[name].estimator, **params or {})
        return self.cell(name, estimator, **labels)

    def under_measure(self, name: str, params: Spec, **labels: Any) -> Iterator[Cell]:
        """MInD under a measure of Tables 2 to 4, unless that has no matrix for this dataset.

        On a benchmark, what the measure's entry leaves open is as the paper had it, except for a
        scaling that the kind of features decides.
        """
        entry = self.measures.get(name, {"name": name})
        if (measure := self.built_in_measure(name)) and self.dataset.info and "metric" not in entry:
            scale = None if self.dataset.feature_kind else measure.paper_scaling
            entry = {"scale": scale, "params": dict(measure.paper_params), **entry}
        if (own := self._measure_params(entry)) is not None:
            yield self.variant(
                "mind", own | params, scale=entry.get("scale"), measure=name, **labels
            )

    def built_in_measure(self, name: str) -> Measure | None:
        """The measure that an entry names or varies; None for a user's function or matrix."""
        entry = self.measures.get(name, {})
        is_own = "function" in entry or "matrix" in entry
        return None if is_own else CATALOG[entry.get("measure", name)]

    def cell(
        self,
        method: str,
        estimator: Spec,
        *,
        declared: Method | None = None,
        scale: str | None = None,
        **labels: Any,
    ) -> Cell:
        """Any estimator, with the scaling and the matrices that the learners within it want."""
        cell = Cell(method=method, estimator=(estimator := deepcopy(estimator)), **labels)
        learners = declared_learners(estimator, declared)
        dataset = self.dataset
        for learner, node in learners:
            node[SCALES_ITSELF] = learner.scales_itself
            if defaults := dataset.defaults_of(learner, scale):
                node[DEFAULTS] = defaults
        matrices = wanted_matrices(learners, cell.grid)
        scale = dataset.scaled(scale or wanted_scale(learners, cell.grid, dataset))
        # Landmarks scale each block as they read it, and so all methods can share one pass.
        for learner, node in (approximate := approximating(learners, cell.grid)):
            if scale == "none" and not learner.scales_itself:
                node["params"] = {"scale": None, **node.get("params", {})}
            node[SCALES_ITSELF] = True
        is_optional = all(wanted.optional for learner, _ in learners for wanted in learner.matrices)
        return replace(
            cell,
            scale="none" if approximate else scale,
            # A width that is learned from the training bags is not known before the fit.
            matrices=tuple(spec for spec in matrices if spec.params.get("gamma") != "auto"),
            reads_in=() if is_optional and dataset.is_own else cell.reads_in,
            is_approximate=bool(approximate),
            sketches=tuple(wanted_sketches(learners, cell.grid)),
            # Prototypes are drawn anew in each fold, so storing their columns would save nothing.
            uses_store=bool(matrices or approximate) or not learners,
        )

    def _fitted(self, entry: ConfigEntry, labels: Mapping[str, Any]) -> Iterator[Cell]:
        method, scale = described_method(entry), None
        if self.dataset.task:
            method = method.for_task(self.dataset.task)
        declared = method if any(key in entry for key in _DECLARING_KEYS) else None
        estimator = instance(method.estimator, **deepcopy(entry.get("params", {})))
        for _, node in declared_learners(estimator, declared):
            params = node.get("params", {})
            if isinstance(name := params.get("measure"), str) and name in self.measures:
                if (own := self._measure_params(self.measures[name])) is None:
                    return
                # What the method itself sets is the more particular, and stands.
                params |= own | params | {"measure": own["measure"]}
                if "measure_params" in own:
                    params["measure_params"] = own["measure_params"] | params["measure_params"]
                scale = self.measures[name].get("scale", scale)
        if method.by_task:
            estimator[BY_TASK] = dict(method.by_task)
        tuning = {key: entry[key] for key in ("grid", "inner_folds") if key in entry}
        if method.by_task and method.metric_by_task and "metric" not in entry.get("params", {}):
            tuning["reads_in"] = method.for_task(CLASSIFICATION.name).tasks
        scale = entry.get("scale", scale)
        yield self.cell(
            entry["name"],
            estimator,
            declared=declared,
            scale=scale,
            tasks=method.tasks,
            **tuning,
            **labels,
        )

    def _measure_params(self, entry: ConfigEntry) -> Spec | None:
        """MInD's parameters for an entry of `measures`."""
        if "matrix" in entry:
            path = entry["matrix"].get(self.dataset.name)
            return None if path is None else {"measure": instance(PRECOMPUTED, matrix=path)}
        own = {"function": entry["function"]} if "function" in entry else None
        params = {"measure": own or entry.get("measure", entry["name"])}
        if metric := entry.get("metric"):
            params["metric"] = {"function": metric} if "." in metric else metric
        if entry.get("params"):
            params["measure_params"] = entry["params"]
        return params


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


def wanted_scale(learners: Learners, grid: Grid, dataset: StudyDataset) -> str:
    """`standard`, `none`, or `paper` for the paper's choice on each benchmark."""
    scale = dataset.usual_scale("standard")
    for method, node in learners:
        params, settings = node.get("params", {}), _settings(node, grid)
        if method.scale == "none" or any(_wants_unscaled(*setting) for setting in settings):
            return "none"
        if method.scale == "paper":
            measure = CATALOG.get(params.get("measure", ""))
            scale = measure.scaling if measure and measure.scaling else dataset.usual_scale("paper")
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
        tried = dict(zip(axes, values, strict=True))
        yield node.get(DEFAULTS, {}) | node.get("params", {}) | tried


def _refined(wanted: WantedMatrix, params: Spec) -> MatrixSpec:
    own = {name: params.get(name, default) for name, default in wanted.params.items()}
    return MatrixSpec(
        params.get("measure", wanted.measure),
        params.get("metric", wanted.metric),
        own | (params.get("measure_params") or {}),
    )
