"""The cells of each experiment: which estimator is fitted, and how its rows are labelled."""

from collections.abc import Callable, Iterator, Mapping
from copy import deepcopy
from typing import Any

from bagspace._csv import read_csv
from bagspace._files import project_file
from bagspace.study.methods import (
    Spec,
    builtin_methods,
    estimator_spec,
    measure_params,
    our_learners,
    with_params,
)

Cell = dict[str, Any]
Section = Mapping[str, Any]

# These report times that include the representation, so they do without the cache.
UNCACHED = ("curves", "prototypes", "concept_time")

_INNER_FOLDS = 3
_DISTRIBUTION_MEASURES = ("mahalanobis", "emd", "cauchy_schwarz", "matching")
# How the MInD paper's Tables 2 to 4 treated a measure, where that is not the library's default.
_PAPER_SCALING = {"meanmean": "none", **dict.fromkeys(_DISTRIBUTION_MEASURES, "standard")}
_PAPER_PARAMS = {"cauchy_schwarz": {"sigma_scale": 0.5}}
# A penalty too small for float64 to see, and a solver that stops only at its limits.
_UNPENALISED = {
    "class": "sklearn.linear_model.LogisticRegression",
    "params": {"C": 1e300, "tol": 1e-10, "max_iter": 500},
}
_DISAMBIGUATION = {"class": "bagspace.learners.MILDDisambiguation"}


class CellMaker:
    """Lists the cells of one dataset. Each public method is named after its experiment."""

    def __init__(
        self, config: Mapping[str, Any], dataset: str, artificial: bool, is_own: bool
    ) -> None:
        self._methods = {entry["name"]: entry for entry in config["methods"]}
        self._measures = {entry["name"]: entry for entry in config["measures"]}
        self._dataset, self._artificial, self._is_own = dataset, artificial, is_own

    def cells(self, experiment: str, section: Section) -> list[Cell]:
        make: Callable[[Section], Iterator[Cell]] = getattr(self, experiment)
        return list(make(section))

    def comparison(self, _: Section) -> Iterator[Cell]:
        for name, entry in self._methods.items():
            if "predictions" not in entry:
                yield from self._method(name)
            elif self._dataset in entry["predictions"]:
                yield {"method": name, "predictions": entry["predictions"][self._dataset]}

    def measures(self, section: Section) -> Iterator[Cell]:
        for name, entry in self._measures.items():
            entry = self._as_in_paper(entry)
            params = measure_params(entry, self._dataset)
            # The artificial problems were made to tell the point-set measures apart.
            if params is None or (self._artificial and name in _DISTRIBUTION_MEASURES):
                continue
            for classifier in section["classifiers"]:
                cell = _mind(**params, classifier=classifier)
                yield cell | {"measure": name, "classifier": classifier} | _scale_of(entry)

    def curves(self, section: Section) -> Iterator[Cell]:
        return self._sweep(section, "bags_per_class")

    def noise(self, section: Section) -> Iterator[Cell]:
        return self._sweep(section, "flipped_percent")

    def concept_time(self, section: Section) -> Iterator[Cell]:
        if {"mild_b", "mild_i"} & set(section["methods"]):
            yield {"method": "mild_disambiguation", "estimator": _DISAMBIGUATION, "level": "fit"}
        for name in ("apr", "diverse_density"):
            if name in section["methods"]:
                yield from (cell | {"level": "fit"} for cell in self._method(name))

    def directions(self, section: Section) -> Iterator[Cell]:
        for direction in section["directions"]:
            yield _mind(direction=direction) | _varying("direction", direction)

    def prototypes(self, section: Section) -> Iterator[Cell]:
        for count in section["counts"]:
            yield _mind(prototypes=count) | _varying("prototypes", count)
        yield _mind() | _varying("prototypes", "all")

    def neighbours(self, section: Section) -> Iterator[Cell]:
        yield _mind()
        for k in section["k"]:
            vote = {"class": "sklearn.neighbors.KNeighborsClassifier"}
            steps = [
                ["distances", {"class": "bagspace.learners.BagDissimilarity"}],
                ["vote", with_params(vote, n_neighbors=k, metric="precomputed")],
            ]
            estimator = {"class": "sklearn.pipeline.Pipeline", "params": {"steps": steps}}
            yield {"method": "nearest_neighbours", "estimator": estimator} | _varying("k", k)

    def sigma(self, section: Section) -> Iterator[Cell]:
        for factor in section["sigma_scale"]:
            options = {} if factor == 1 else {"sigma_scale": factor}
            cell = _mind(measure="cauchy_schwarz", measure_params=options)
            yield cell | {"measure": "cauchy_schwarz"} | _varying("sigma_scale", factor)

    def miles_kernel(self, _: Section) -> Iterator[Cell]:
        for kernel in ("rbf", "linear"):
            estimator = with_params(builtin_methods()["miles"], kernel=kernel)
            yield {"method": "miles", "estimator": estimator} | _varying("kernel", kernel)

    def instances(self, section: Section) -> Iterator[Cell]:
        for name in section["methods"]:
            yield from (cell | {"level": "instances"} for cell in self._method(name))

    def fixed_split(self, section: Section) -> Iterator[Cell]:
        for name in section["methods"]:
            yield from self._method(name)

    def likely_causes(self, section: Section) -> Iterator[Cell]:
        """Cells that the paper prints, as the study fits them and as the paper likely did."""
        if self._is_printed("table5_comparison", method="miles"):
            for convention, costs in ("ours", "balanced"), ("likely", "plain"):
                estimator = with_params(builtin_methods()["miles"], costs=costs)
                yield {"method": "miles", "estimator": estimator} | _varying(
                    "convention", convention
                )
        for name in section["measures"]:
            if not self._is_printed("table2_point_set", classifier="logistic", measure=name):
                continue
            labels = {"measure": name, "classifier": "logistic"}
            labels |= _scale_of(self._as_in_paper({"name": name}))
            ours = _mind(measure=name, classifier="logistic")
            yield ours | labels | _varying("convention", "ours")
            steps = [
                [
                    "distances",
                    {"class": "bagspace.learners.BagDissimilarity", "params": {"measure": name}},
                ],
                ["columns", {"class": "sklearn.preprocessing.StandardScaler"}],
                ["head", _UNPENALISED],
            ]
            estimator = {"class": "sklearn.pipeline.Pipeline", "params": {"steps": steps}}
            likely = {"method": "mind", "estimator": estimator, "level": "probabilities"}
            yield likely | labels | _varying("convention", "likely")

    def _is_printed(self, table: str, **keys: str) -> bool:
        header, rows = read_csv(project_file(f"data/paper/{table}.csv"))
        wanted = (keys | {"dataset": self._dataset}).items()
        return any(wanted <= dict(zip(header, row, strict=True)).items() for row in rows)

    def _as_in_paper(self, entry: Spec) -> Spec:
        """On a benchmark, what an entry of `measures` leaves open is as the paper had it."""
        measure = entry.get("measure", entry["name"])
        if self._is_own or "metric" in entry:
            return entry
        scale = {"scale": _PAPER_SCALING[measure]} if measure in _PAPER_SCALING else {}
        return scale | {"params": _PAPER_PARAMS.get(measure, {})} | entry

    def _sweep(self, section: Section, setting: str) -> Iterator[Cell]:
        for name in section["methods"]:
            for cell in self._method(name):
                yield from (cell | {setting: v} | _varying(setting, v) for v in section[setting])

    def _method(self, name: str) -> Iterator[Cell]:
        """The method's cell, unless it cannot be fitted on this dataset."""
        entry = self._methods.get(name, {"name": name})
        if "predictions" in entry:
            return
        cell: Cell = {"method": name, "estimator": deepcopy(estimator_spec(entry))}
        for _, params in our_learners(cell["estimator"]):
            measure = params.get("measure")
            if isinstance(measure, str) and measure in self._measures:
                if (own := measure_params(self._measures[measure], self._dataset)) is None:
                    return
                # What the method itself sets is the more particular, and stands.
                params |= own | params | {"measure": own["measure"]}
                if "measure_params" in own:
                    params["measure_params"] = own["measure_params"] | params["measure_params"]
                cell |= _scale_of(self._measures[measure])
        if "grid" in entry:
            cell |= {"grid": entry["grid"], "inner_folds": entry.get("inner_folds", _INNER_FOLDS)}
        yield cell | _scale_of(entry)


def _mind(**params: Any) -> Cell:
    return {"method": "mind", "estimator": with_params(builtin_methods()["mind"], **params)}


def _varying(setting: str, value: Any) -> Cell:
    return {"setting": setting, "value": value}


def _scale_of(entry: Spec) -> Cell:
    return {"scale": entry["scale"]} if "scale" in entry else {}
