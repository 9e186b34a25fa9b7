"""The contents of an evaluation's report. It is the report that `compare` makes of a test set."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from itertools import cycle
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from bagspace.bags import Bags
from bagspace.bags.scaling import standardize
from bagspace.evaluation import fitted_models
from bagspace.evaluation.bag_map import BagMap, map_bags
from bagspace.evaluation.inference import TestedFold
from bagspace.experiments.summary import SUMMARY
from bagspace.io import Dataset
from bagspace.learners.base.parts import approximation_of, final_estimator
from bagspace.models.predict import decision_threshold, far_bags, positive_class
from bagspace.reporting.build import compose_report
from bagspace.reporting.faults import forgive
from bagspace.reporting.one_dataset.evidence import Evidence, Examined, MethodFolds, ranked
from bagspace.reporting.report import Report
from bagspace.tasks.catalog import Metric
from bagspace.tasks.labels import as_text
from bagspace.tasks.target import Target
from bagspace.utils.files import PathLike
from bagspace.utils.hashing import stamp
from bagspace.utils.style import CLASS_COLOURS

_NO_MAP = BagMap(bags=[], points=[], nearest=[], explained=(0, 0))
_MARKERS = "os^Dv<>"


@dataclass(frozen=True, kw_only=True)
class EvaluationRequest:
    """The options of an evaluation, and the inputs that its report names.

    `sources` has the `source` and the `checksum` of each file of data, starting with the bags'.
    """

    title: str
    sources: list[dict[str, str]]
    model_files: Mapping[str, PathLike]
    metric: str | None
    style: Any
    new_patients: bool
    file_name: str = ""
    options: Mapping[str, Any] = field(default_factory=dict)


def gather_evidence(
    models: Mapping[str, Any],
    read_for: Mapping[str, Bags],
    dataset: Dataset,
    target: Target,
    folds: Mapping[str, TestedFold],
) -> Evidence:
    """Collect the models' predictions, and what else the report needs to know from each model."""
    hazards = {n: getattr(final_estimator(m), "baseline_hazard_", None) for n, m in models.items()}
    far = {name: far_bags(model, read_for[name]) for name, model in models.items()}
    return Evidence(
        dataset,
        runs={name: MethodFolds([fold], 1, 0) for name, fold in folds.items()},
        permuted={},
        examined=None,
        bag_map=_NO_MAP,
        known_target=target,
        baseline_hazards={name: own for name, own in hazards.items() if own is not None},
        known_far={name: own for name, own in far.items() if own is not None},
    )


def tables_only(evidence: Evidence, context: dict[str, Any]) -> Report:
    """Compose just the tables that `evaluate` returns, for a caller who wants no page."""
    report = compose_report(SUMMARY.name, context, evidence=evidence, only="tables/summary")
    more = compose_report(SUMMARY.name, context, evidence=evidence, only="tables/subgroups")
    report.data |= more.data
    report.section.faults += more.section.faults
    return report


def in_full(
    evidence: Evidence,
    context: dict[str, Any],
    models: Mapping[str, Any],
    read_for: Mapping[str, Bags],
    metric: Metric,
) -> Report:
    """Compose the whole report, which also examines the best model and maps the bags."""
    best = ranked(evidence, metric)[0]
    examined = _examined(best, models[best], read_for[best], evidence)
    evidence = replace(evidence, examined=examined, bag_map=_map(evidence.dataset))
    return compose_report(SUMMARY.name, context, evidence=evidence)


def _examined(name: str, model: Any, bags: Bags, evidence: Evidence) -> Examined:
    """The model's probabilities and what drove its scores, as far as it can give them."""
    from bagspace.evaluation.drivers import find_drivers

    (fold,), target = evidence.runs[name].folds, evidence.target
    chances, drivers, fault = [], [], ""
    try:
        if hasattr(model, "predict_proba"):
            chances.append(fitted_models.with_probabilities(model, bags, target, fold))
        outputs = fitted_models.outputs_of(model, target)
        drivers.append(find_drivers(model, bags, fold.predictions.scores, outputs))
    except Exception as error:  # A user's class need not be able to score single instances.
        fault = f"{type(error).__name__}: {error}"
    return Examined(name, MethodFolds(chances, 1, 0), drivers, fault)


def _map(dataset: Dataset) -> BagMap:
    if not dataset.bags.is_vector or len(dataset.bags) < 3:
        return _NO_MAP
    try:
        return map_bags(standardize(dataset.bags), dataset.groups)
    except Exception as error:
        forgive(error)
        return _NO_MAP


def context_of(
    models: Mapping[str, Any],
    dataset: Dataset,
    request: EvaluationRequest,
    metric: Metric,
    assurances: list[str],
) -> dict[str, Any]:
    """Return the titles, colours and facts that a study would pass to its report."""
    looks = {
        name: {"title": name, "colour": colour, "marker": marker, "solid": True}
        for name, colour, marker in zip(models, cycle(CLASS_COLOURS), cycle(_MARKERS))
    }
    return {
        "titles": {"test": request.title},
        "own": ["test"],
        "tasks": {"test": dataset.task},
        "metric": metric.name,
        "own_methods": looks,
        "models": {name: _described(model) for name, model in models.items()},
        "by": dataset.columns.get("by", [""])[0],
        "protocol": {"path": request.file_name, "overlap": assurances},
    }


def _described(model: Any) -> dict[str, Any]:
    learner, approximation = final_estimator(model), approximation_of(model)
    kind = type(getattr(learner, "estimator_", learner)).__name__
    facts: dict[str, Any] = {"estimator": ", through ".join(filter(None, [kind, approximation]))}
    if (digests := getattr(learner, "_training_digests", None)) is not None:
        facts["training_bags"] = len(digests)
    if covariates := list(getattr(learner, "covariate_names_in_", ())):
        facts["covariates"] = covariates
    if (threshold := decision_threshold(model)) is not None:
        point = getattr(learner, "operating_point_", None) or {}
        facts["threshold"] = float(threshold)
        facts["positive"] = str(as_text([positive_class(model)])[0])
        facts |= {key: point[key] for key in ("goal", "level") if key in point}
    return facts


def provenance(
    request: EvaluationRequest, context: Mapping[str, Any], dataset: Dataset
) -> dict[str, Any]:
    """Return what `provenance.json` records of the models, the data and the options."""
    files = {
        n: {"source": str(Path(f).absolute()), "checksum": stamp(f)}
        for n, f in request.model_files.items()
    }
    return {
        "study": request.title,
        "config": {
            "metric": context["metric"],
            "new_patients": request.new_patients,
            **request.options,
        },
        "models": {name: own | files.get(name, {}) for name, own in context["models"].items()},
        "datasets": {request.title: {"kind": "own", "files": request.sources}},
        "bags": len(dataset.bags),
        "left_out": {reason: len(ids) for reason, ids in dataset.left_out.items()},
    }


def predictions_table(evidence: Evidence) -> pd.DataFrame:
    """Return a row per model and bag, with the columns of a study's files of predictions."""
    target, parts = evidence.target, []
    known = {"bag": evidence.ids, "group": evidence.groups, "subgroup": evidence.dataset.subgroups}
    for name, run in evidence.runs.items():
        truth, scores, predicted = run.folds[0].predictions
        columns: dict[str, Any] = {"method": name}
        columns |= {key: own for key, own in known.items() if own is not None}
        cells = zip(*map(target.truth_cells, truth.tolist()), strict=True)
        columns |= zip(target.truth_columns, map(list, cells), strict=True)
        if predicted is not None:
            columns["predicted"] = [*map(target.show, predicted.tolist())]
        columns |= zip(target.score_columns, scores.reshape(len(scores), -1).T, strict=True)
        if name in evidence.far:
            columns["far"] = evidence.far[name].bags.astype(np.int64)
        parts.append(pd.DataFrame(columns))
    return pd.concat(parts, ignore_index=True)
