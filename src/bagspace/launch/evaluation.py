"""`bagspace.evaluate`, and what the command shares with it: from fitted models to their report."""

import os
import warnings
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from bagspace.bags import Bags
from bagspace.bags.digests import bag_digests
from bagspace.bags.scaling import standardize
from bagspace.evaluation import fitted_models
from bagspace.evaluation.bag_map import BagMap, map_bags
from bagspace.evaluation.labelled_bags import labelled_in_memory, target_of
from bagspace.experiments.summary import SUMMARY
from bagspace.io import Dataset
from bagspace.io.cohort.subsets import divided_in_memory
from bagspace.io.errors import listed
from bagspace.launch import evaluation_folder
from bagspace.launch.reports import checked_style, chosen_metric, in_brief
from bagspace.launch.targets import Tell
from bagspace.learners.base.parts import approximation_of, final_estimator
from bagspace.models import load_model
from bagspace.models.predict import Progress, decision_threshold, far_bags, positive_class, task_of
from bagspace.reporting.build import compose_report
from bagspace.reporting.faults import forgive
from bagspace.reporting.one_dataset.evidence import Evidence, Examined, MethodFolds, ranked
from bagspace.reporting.page.section import Section
from bagspace.tasks.catalog import TASKS, Metric
from bagspace.tasks.labels import as_text
from bagspace.tasks.multilabel import LabelSets
from bagspace.tasks.target import Target
from bagspace.utils import style as _style
from bagspace.utils.files import PathLike
from bagspace.utils.hashing import digest, stamp

_NO_MAP = BagMap(bags=[], points=[], nearest=[], explained=(0, 0))
_UNNAMED = "bags"
_MARKERS = "os^Dv<>"


@dataclass(frozen=True, repr=False)
class Evaluation:
    """What `evaluate` found.

    Attributes
    ----------
    summary : DataFrame
        `tables/summary.csv`: a row per metric and model, best first, with intervals and tests.
    subgroups : DataFrame or None
        `tables/subgroups.csv`, if `by` was given: a row per subgroup, model and metric.
    predictions : DataFrame
        A row per model and evaluated bag.
    left_out : dict of str to tuple of str
        The ids of the bags that were left out, by the reason.
    text : str
        The sentences that open the report.
    report : Path or None
        The page, if there is an `out` folder.
    """

    summary: pd.DataFrame
    subgroups: pd.DataFrame | None
    predictions: pd.DataFrame
    left_out: dict[str, tuple[str, ...]]
    text: str
    report: Path | None

    def __repr__(self) -> str:
        return in_brief(self.summary, self.text)


def evaluate(
    model: Any,
    bags: Any,
    y: Any,
    by: Any = None,
    out: PathLike | None = None,
    *,
    groups: Any = None,
    new_patients: bool = False,
    metric: str | None = None,
    task: str | None = None,
    style: PathLike | Mapping[str, Any] | None = None,
    name: str = _UNNAMED,
    overwrite: bool = False,
    trusted: Iterable[str] = (),
) -> Evaluation:
    """Score fitted models on labelled bags, as `bagspace evaluate` does. Nothing is fitted.

    Bags that trained a model, and other bags of their patients, are left out with a warning.

    Parameters
    ----------
    model : fitted model or path, or a list or dict of them
        Several are compared in pairs. A dict's keys are their names.
    bags : Bags or list of 2-D arrays or sparse matrices
    y : array or data frame
        As the model's `fit` took it: classes, numbers, events and times, or a column per label.
    by : array of shape (n_bags,), or str, optional
        Each bag's subgroup, such as its site, or the name of a covariate that holds it.
    out : path, optional
        A folder for the report. Without it, nothing is written.
    groups : array of shape (n_bags,), or False, optional
        Intervals resample whole groups, such as patients. By default they are the bags' own
        `groups`, or the patients that their ids name. False takes all bags as unrelated, to each
        other and to the training bags.
    new_patients : bool
        The patients or groups are other ones than in training, even where their ids are the same,
        as when each cohort numbers its own.
    metric : str, optional
        The metric that ranks the models and opens the report.
    task : str, optional
        "regression" confirms that a `y` of only two whole numbers is a quantity.
    style : str, path or dict, optional
        A Matplotlib style: its name, its file or its settings.
    name : str
        What the report calls the data.
    overwrite : bool
        Replace an evaluation of other bags in `out`, which is otherwise refused.
    trusted : list of str, optional
        As for `load_model`: the classes of your own that a model file holds.

    Returns
    -------
    Evaluation

    Examples
    --------
    >>> from bagspace import MInD, load_dataset
    >>> bags, y = load_dataset("multiconcept25")
    >>> result = evaluate(MInD().fit(bags[::2], y[::2]), bags[1::2], y[1::2])
    >>> result.summary["metric"].tolist()[:2], len(result.predictions)
    (['auc', 'average_precision'], 25)
    """
    given = model if isinstance(model, Mapping) else named(_as_list(model))
    files = {str(key): own for key, own in given.items() if isinstance(own, str | os.PathLike)}
    models = {str(key): own for key, own in given.items()}
    models |= {key: load_model(path, trusted=trusted) for key, path in files.items()}
    require_one_problem(models)
    dataset = labelled_in_memory(next(iter(models.values())), bags, y, groups, task)
    dataset = divided_in_memory(dataset, by)
    folder = None if out is None else Path(out).expanduser()
    source = {"source": "" if name == _UNNAMED else name, "checksum": ""}
    if folder is not None:
        source["checksum"] = f"bags:{digest(sorted(bag_digests(dataset.bags).tolist()))}"
        evaluation_folder.check(folder, source, overwrite=overwrite)
    request = EvaluationRequest(
        title=name,
        sources=[source],
        model_files=files,
        metric=metric,
        style=style,
        new_patients=new_patients,
    )
    return run_evaluation(models, dataset, {}, request, folder, _warn)[0]


def _warn(_kind: str, text: str) -> None:
    warnings.warn(text, stacklevel=4)


def _as_list(model: Any) -> Sequence[Any]:
    return model if isinstance(model, list | tuple) else [model]


def named(models: Iterable[Any]) -> dict[str, Any]:
    """Name files by their stems, and models by their classes. Equal names are told apart."""
    models = list(models)
    paths = [Path(own) if isinstance(own, str | os.PathLike) else None for own in models]
    names = [p.stem if p else type(own).__name__ for p, own in zip(paths, models, strict=True)]
    counts = Counter(names)
    names = [
        f"{path.absolute().parent.name}/{name}" if path and counts[name] > 1 else name
        for path, name in zip(paths, names, strict=True)
    ]
    counts = Counter(names)
    names = [f"{name} {i}" if counts[name] > 1 else name for i, name in enumerate(names, 1)]
    return dict(zip(names, models, strict=True))


def require_one_problem(models: Mapping[str, Any]) -> None:
    """Refuse models that differ in their task or their classes, or that are not fitted."""
    if not models:
        raise ValueError("There is no model to evaluate")
    (first, problem), *others = ((name, _problem(model)) for name, model in models.items())
    for name, other in others:
        if other != problem:
            raise ValueError(
                f"The models cannot be compared: {first!r} is for {problem}, and {name!r} is "
                f"for {other}"
            )


def _problem(model: Any) -> str:
    if hasattr(model, "__sklearn_is_fitted__") and not model.__sklearn_is_fitted__():
        raise ValueError(f"This {type(model).__name__} is not fitted, and evaluate fits nothing")
    classes = sorted(map(str, getattr(target_of(model), "classes", target_of(model).outputs)))
    of = f" ({listed(classes, 1000)})" if hasattr(model, "classes_") else ""
    return task_of(model).name + of


@dataclass(frozen=True, kw_only=True)
class EvaluationRequest:
    """What the report is to say of its inputs, and how it is to look.

    `sources` has the `source` and the `checksum` of each file of data, the bags' first.
    """

    title: str
    sources: list[dict[str, str]]
    model_files: Mapping[str, PathLike]
    metric: str | None
    style: Any
    new_patients: bool
    file_name: str = ""
    options: Mapping[str, Any] = field(default_factory=dict)


def run_evaluation(
    models: Mapping[str, Any],
    dataset: Dataset,
    read_for: Mapping[str, Bags],
    request: EvaluationRequest,
    out: Path | None,
    tell: Tell,
    progress: Progress | None = None,
) -> tuple[Evaluation, Section]:
    """Score the models, and write the report if there is an `out`, which was checked already.

    `read_for` has the same bags as a model's own recipe reads them, where that differs.
    """
    metric = chosen_metric(request.metric, TASKS[dataset.task])
    look = checked_style(request.style) if request.style else None
    if look:
        with _style.style(look):  # A style that Matplotlib lacks is refused before any work.
            pass
    seen = {name: read_for.get(name, dataset.bags) for name in models}
    dataset, rows, overlap = fitted_models.without_training_bags(
        dataset, models, seen, new_patients=request.new_patients
    )
    seen = {
        n: fitted_models.some_of(read_for[n], rows) if n in read_for else dataset.bags
        for n in models
    }
    dataset, target = _scorable(dataset, target_of(next(iter(models.values()))))
    y = target.y(dataset.labels)
    folds = {n: fitted_models.tested(m, seen[n], target, y, progress) for n, m in models.items()}
    dataset, metric = _with_defined(metric, dataset, target, next(iter(folds.values())).metrics)
    for notice in dataset.notices:
        tell("warning" if notice in dataset.leaks else "note", notice)

    hazards = {n: getattr(final_estimator(m), "baseline_hazard_", None) for n, m in models.items()}
    far = {name: far_bags(model, seen[name]) for name, model in models.items()}
    evidence = Evidence(
        dataset,
        runs={name: MethodFolds([fold], 1, 0) for name, fold in folds.items()},
        permuted={},
        examined=None,
        bag_map=_NO_MAP,
        known_target=target,
        baseline_hazards={name: own for name, own in hazards.items() if own is not None},
        known_far={name: own for name, own in far.items() if own is not None},
    )
    context = _context(models, dataset, request, metric, overlap)
    if out is None:
        report = compose_report(SUMMARY.name, context, evidence=evidence, only="tables/summary")
        more = compose_report(SUMMARY.name, context, evidence=evidence, only="tables/subgroups")
        report.data |= more.data
        report.section.faults += more.section.faults
    else:
        best = ranked(evidence, metric)[0]
        examined = _examined(best, models[best], seen[best], evidence)
        evidence = replace(evidence, examined=examined, bag_map=_map(dataset))
        report = compose_report(SUMMARY.name, context, evidence=evidence)
    tables = {stem: data for stem, (data, _) in report.data.items() if "note" not in data}
    if "tables/summary" not in tables:
        raise RuntimeError(report.section.faults[0])
    predictions = _predictions(evidence)
    if out is not None:
        record = _provenance(request, context, dataset)
        evaluation_folder.write(out, report, look, context, predictions, record, dataset)
    section = report.section
    for text in (*section.cautions, *section.faults):
        tell("warning", text)
    text = "\n".join([*section.opening, " ".join(section.verdict)])
    page = None if out is None else out / "report.html"
    summary, subgroups = tables["tables/summary"], tables.get("tables/subgroups")
    return Evaluation(summary, subgroups, predictions, dataset.left_out, text, page), section


def _scorable(dataset: Dataset, target: Target) -> tuple[Dataset, Target]:
    """Leave out the labels that no bag or every bag has, since no metric of them is defined."""
    if not isinstance(target, LabelSets):
        return dataset, target
    assert dataset.y is not None
    names, varies = np.array(dataset.columns["label"]), np.ptp(dataset.y, axis=0) > 0
    if varies.sum() < 2:
        raise ValueError(
            "Fewer than two of the labels differ between these bags, so none is scored"
        )
    if not varies.all():
        kept = dataset.columns | {"label": tuple(names[varies].tolist())}
        dataset = replace(dataset, y=dataset.y[:, varies], columns=kept).with_notice(
            f"The scores leave out the labels {listed(names[~varies].tolist())}, which no bag or "
            "every bag has",
            is_leak=True,
        )
    return dataset, LabelSets(sorted(dataset.columns["label"]))


def _with_defined(
    metric: Metric, dataset: Dataset, target: Target, defined: Mapping[str, float]
) -> tuple[Dataset, Metric]:
    """If these bags do not define the metric, take the first that they do, and say so."""
    if metric.name in defined:
        return dataset, metric
    targets = target.in_words(target.y(dataset.labels))
    facts = f"The {metric.spoken} is not defined on these bags: {targets}"
    if not (others := [own for own in TASKS[dataset.task].metrics if own.name in defined]):
        raise ValueError(facts)
    instead = f"{facts}. The report leads with the {others[0].spoken} instead"
    return dataset.with_notice(instead, is_leak=True), others[0]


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


def _context(
    models: Mapping[str, Any],
    dataset: Dataset,
    request: EvaluationRequest,
    metric: Metric,
    overlap: list[str],
) -> dict[str, Any]:
    looks = {
        name: {
            "title": name,
            "colour": _style.CLASS_COLOURS[i % 7],
            "marker": _MARKERS[i % 7],
            "solid": True,
        }
        for i, name in enumerate(models)
    }
    return {
        "titles": {"test": request.title},
        "own": ["test"],
        "tasks": {"test": dataset.task},
        "metric": metric.name,
        "own_methods": looks,
        "models": {name: _described(model) for name, model in models.items()},
        "by": dataset.columns.get("by", [""])[0],
        "protocol": {"path": request.file_name, "overlap": overlap},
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


def _provenance(
    request: EvaluationRequest, context: Mapping[str, Any], dataset: Dataset
) -> dict[str, Any]:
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


def _predictions(evidence: Evidence) -> pd.DataFrame:
    """A row per model and bag, with the columns of a study's files of predictions."""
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
