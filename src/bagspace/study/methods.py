"""What the planner can tell from a method's spec without importing it."""

import re
import sys
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from importlib.machinery import PathFinder
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import yaml

from bagspace import learners
from bagspace._code import code_hash as source_hash
from bagspace._files import project_file
from bagspace._hashing import digest, stamp
from bagspace.distances.catalog import MEASURES
from bagspace.distances.catalog import values_hash as code_hash

Spec = dict[str, Any]

_OURS = "bagspace.learners."
_PRECOMPUTED = "bagspace.distances.PrecomputedMeasure"
_ON_BAG_DISTANCES = {"MInD", "BagDissimilarity"}
_ON_NEAREST = {"MILES", "CitationKNN", "MILDBag", "MILDInstance", "MILDDisambiguation", "AutoMIL"}
_ON_KERNEL = {"SetKernelSVM", "MiGraph"}
_SCALE_THEMSELVES = {"BagScaler", "AutoMIL"}
# The learners' own list, which is too heavy to import here. A test holds the two equal.
_UNSCALED_METRICS = (
    *("tanimoto", "jaccard", "dice", "hamming", "rogerstanimoto", "russellrao"),
    *("sokalsneath", "yule", "braycurtis", "jensenshannon"),
)


@cache
def builtin_methods() -> dict[str, Spec]:
    """Each built-in method's name and spec."""
    return dict(yaml.safe_load(project_file("config/methods.yaml").read_text(encoding="utf-8")))


def with_params(spec: Spec, **params: Any) -> Spec:
    """The spec with these parameters added."""
    return {"class": spec["class"], "params": {**spec.get("params", {}), **params}}


def estimator_spec(entry: Mapping[str, Any]) -> Spec:
    """The estimator that an entry of `methods` describes."""
    base = entry if "class" in entry else builtin_methods()[entry.get("method", entry["name"])]
    return with_params(dict(base), **entry.get("params", {}))


def measure_params(entry: Mapping[str, Any], dataset: str) -> Spec | None:
    """MInD's parameters for an entry of `measures`; None if it has no matrix for the dataset."""
    if "matrix" in entry:
        path = entry["matrix"].get(dataset)
        lookup = {"class": _PRECOMPUTED, "params": {"matrix": path}}
        return None if path is None else {"measure": lookup}
    own = {"function": entry["function"]} if "function" in entry else None
    params = {"measure": own or entry.get("measure", entry["name"])}
    if metric := entry.get("metric"):
        params["metric"] = {"function": metric} if "." in metric else metric
    if entry.get("params"):
        params["measure_params"] = entry["params"]
    return params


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
    return sorted({path for path in named if isinstance(path, str) and "." in path})


def imported_modules(spec: Any) -> list[str]:
    """The modules that building a spec imports."""
    return sorted({path.rpartition(".")[0] for path in import_paths(spec)})


def module_exists(module: str, folders: Sequence[str]) -> bool:
    """Whether the top-level package is installed, in the working folder or in `folders`."""
    top = module.partition(".")[0]
    if not re.fullmatch(r"\w+", top):
        return False
    search = [str(Path(folder).resolve()) for folder in (".", *folders)]
    return top in sys.modules or bool(PathFinder.find_spec(top, search) or find_spec(top))


def our_learners(spec: Any) -> Iterator[tuple[str, Spec]]:
    """The class name and parameters of each of our estimators within a spec."""
    for node in nodes(spec):
        if str(node.get("class")).startswith(_OURS):
            yield node["class"].rpartition(".")[2], node.get("params", {})


def grid_values(grid: Mapping[str, list[Any]]) -> list[Spec]:
    """Each value of a grid under its parameter's own name, without that of a pipeline's step."""
    return [{key.rpartition("__")[2]: value} for key, values in grid.items() for value in values]


def default_scale(spec: Any, grid: Mapping[str, list[Any]], mind_scale: str) -> str:
    """How the workflow scales a method's bags: as the paper did, unless the spec sees to it."""
    scale = "standard"
    for name, params in our_learners(spec):
        if name in _SCALE_THEMSELVES or any(map(_wants_unscaled, (params, *grid_values(grid)))):
            return "none"
        if name in _ON_BAG_DISTANCES and params.get("measure") != "cauchy_schwarz":
            scale = mind_scale
    return scale


def _wants_unscaled(params: Spec) -> bool:
    measure, metric = params.get("measure", ""), params.get("metric", "")
    is_own = not isinstance(measure, str) or not isinstance(metric, str)
    return is_own or metric in _UNSCALED_METRICS or "scale" in params


def matrices_used(spec: Any) -> list[Spec]:
    """What the method will ask the store for, so that rules can build it beforehand.

    This only schedules work: the store computes whatever else a method turns out to need.
    """
    used = []
    for name, params in our_learners(spec):
        if name == "BagScaler" or params.get("scale"):
            return []
        common = {"metric": params.get("metric", "sqeuclidean")}
        if name in _ON_BAG_DISTANCES:
            options = params.get("measure_params") or {}
            used.append({"measure": params.get("measure", "meanmin"), "params": options, **common})
        elif name in _ON_NEAREST:
            used.append({"measure": "nearest", "params": {}, **common})
    return used


def code_stamp(spec: Any) -> str:
    """A hash of the code and files that decide what a spec computes, and of no others."""
    hashes = [_hash_of(path) for path in import_paths(spec)]
    measures = set()
    for name, params in our_learners(spec):
        if name in _ON_BAG_DISTANCES and "measure" not in params:
            measures.add("meanmin")
        if name in _ON_NEAREST | _ON_KERNEL:
            measures.add("nearest" if name in _ON_NEAREST else "kernel")
    for node in nodes(spec):
        for key, value in node.items():
            if str(key).endswith("measure"):  # A grid lists several.
                named = value if isinstance(value, list) else [value]
                measures |= {m for m in named if m in (*MEASURES, "nearest")}
        if node.get("class") == _PRECOMPUTED:
            hashes.append(stamp(node["params"]["matrix"]))
    return digest(hashes, [_measure_hash(measure) for measure in sorted(measures)])


_measure_hash = cache(code_hash)


@cache
def _hash_of(path: str) -> str:
    module, _, name = path.rpartition(".")
    exports = Path(learners.__file__).with_suffix(".pyi").read_text()
    if module == learners.__name__ and (home := re.search(rf"from (\S+) import {name} ", exports)):
        module += home[1]
    return source_hash(module, ignore=["bagspace.distances"])
