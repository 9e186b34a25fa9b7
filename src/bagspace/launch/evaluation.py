"""Evaluating fitted models: `bagspace.evaluate`, and the steps that the command shares with it."""

import os
import warnings
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from bagspace.bags import Bags
from bagspace.bags.digests import bag_digests
from bagspace.evaluation import fitted_models
from bagspace.evaluation.labelled_bags import labelled_in_memory
from bagspace.evaluation.overlap import without_training_bags
from bagspace.io import Dataset
from bagspace.io.cohort.subsets import divided_in_memory
from bagspace.launch import evaluation_folder, evaluation_report
from bagspace.launch.evaluation_report import EvaluationRequest
from bagspace.launch.reports import checked_style, chosen_metric, in_brief
from bagspace.launch.targets import Tell
from bagspace.models import load_model
from bagspace.models.predict import Progress
from bagspace.reporting.page.section import Section
from bagspace.tasks.catalog import TASKS
from bagspace.utils import style as _style
from bagspace.utils.files import PathLike
from bagspace.utils.hashing import digest

_UNNAMED = "bags"


@dataclass(frozen=True, repr=False)
class Evaluation:
    """The result of `evaluate`. Printing it shows the ranking, and the result in words.

    Attributes
    ----------
    summary : DataFrame
        A row per metric and model, best first, with intervals and tests. The report has it as
        `tables/summary.csv`.
    subgroups : DataFrame or None
        A row per subgroup, model and metric, if `by` was given.
    predictions : DataFrame
        A row per model and evaluated bag.
    left_out : dict of str to tuple of str
        The ids of the bags that were left out, under the reason for it.
    text : str
        The sentences that open the report.
    report : Path or None
        The path of `report.html`, if `out` was given.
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

    A model would score its own training data too well. So the bags that trained it, and all other
    bags of their patients, are left out with a warning.

    Parameters
    ----------
    model : fitted model or path, or a list or dict of them
        The models to score. Several are compared in pairs, and a dict's keys become their names.
    bags : Bags or list of 2-D arrays or sparse matrices
        The test bags.
    y : array or data frame
        Their labels, in the form that the model's `fit` took: classes, numbers, events and times,
        or a column per label.
    by : array of shape (n_bags,), or str, optional
        Each bag's subgroup, such as its site, or the name of a covariate that holds it. The metrics
        are then also given for each subgroup.
    out : path, optional
        A folder for the report. Without it, nothing is written.
    groups : array of shape (n_bags,), or False, optional
        Each bag's patient, or other group of related bags. They are compared with the training
        patients, and intervals allow for them. By default they are the bags' own `groups`, or the
        patients that their ids name. False declares all bags unrelated, to each other and to the
        training bags.
    new_patients : bool, default=False
        Declares that no test patient was in training, so that their ids are not compared. Give it
        if each cohort numbers its own patients, or if the ids of one side are not known.
    metric : str, optional
        The metric that ranks the models and opens the report. The default is "auc", "r2" or
        "c_index", by the task.
    task : str, optional
        Give "regression" to confirm that a `y` with only two whole numbers is a quantity.
    style : str, path or dict, optional
        A Matplotlib style for the figures: its name, its file or its settings.
    name : str, default="bags"
        What the report calls the data.
    overwrite : bool, default=False
        Whether to replace an evaluation of other bags in `out`, which is otherwise refused.
    trusted : list of str, optional
        The import paths of your own classes in a model file, as for `load_model`.

    Returns
    -------
    Evaluation
        The metrics and the predictions, as data frames.

    Raises
    ------
    ValueError
        If the labels do not suit the model, or no bag is left. Also if only the model or only the
        test bags name patients, so that an overlap cannot be ruled out. Then give `groups` or
        `new_patients`.

    Examples
    --------
    >>> from bagspace import MInD, load_dataset
    >>> bags, y = load_dataset("multiconcept25")
    >>> result = evaluate(MInD().fit(bags[::2], y[::2]), bags[1::2], y[1::2])
    >>> result.summary["metric"].tolist()[:2], len(result.predictions)
    (['auc', 'average_precision'], 25)
    """
    several = model if isinstance(model, Mapping | list | tuple) else [model]
    given = several if isinstance(several, Mapping) else named(several)
    files = {str(key): own for key, own in given.items() if isinstance(own, str | os.PathLike)}
    models = {str(key): own for key, own in given.items()}
    models |= {key: load_model(path, trusted=trusted) for key, path in files.items()}
    fitted_models.require_one_problem(models)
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
    read_for = dict.fromkeys(models, dataset.bags)
    return run_evaluation(models, dataset, read_for, request, folder, _warn)[0]


def _warn(_kind: str, text: str) -> None:
    warnings.warn(text, stacklevel=4)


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

    `read_for` has the dataset's bags as each model reads them.
    """
    metric = chosen_metric(request.metric, TASKS[dataset.task])
    look = checked_style(request.style) if request.style else None
    if look:
        with _style.style(look):  # A style that Matplotlib lacks is refused before any work.
            pass
    dataset, read_for, assurances = without_training_bags(
        dataset, models, read_for, new_patients=request.new_patients
    )
    dataset, target = fitted_models.scorable(dataset, next(iter(models.values())))
    y = target.y(dataset.labels)
    folds = {
        name: fitted_models.tested(model, read_for[name], target, y, progress)
        for name, model in models.items()
    }
    defined = next(iter(folds.values())).metrics
    dataset, metric = fitted_models.with_defined_metric(metric, dataset, target, defined)
    for notice in dataset.notices:
        tell("warning" if notice in dataset.leaks else "note", notice)

    evidence = evaluation_report.gather_evidence(models, read_for, dataset, target, folds)
    context = evaluation_report.context_of(models, dataset, request, metric, assurances)
    predictions = evaluation_report.predictions_table(evidence)
    if out is None:
        report = evaluation_report.tables_only(evidence, context)
    else:
        report = evaluation_report.in_full(evidence, context, models, read_for, metric)
    tables = {stem: data for stem, (data, _) in report.data.items() if "note" not in data}
    if "tables/summary" not in tables:
        raise RuntimeError(report.section.faults[0])
    if out is not None:
        record = evaluation_report.provenance(request, context, dataset)
        evaluation_folder.write(out, report, look, context, predictions, record, dataset)
    section = report.section
    for text in (*section.cautions, *section.faults):
        tell("warning", text)
    text = "\n".join([*section.opening, " ".join(section.verdict)])
    page = None if out is None else out / "report.html"
    summary, subgroups = tables["tables/summary"], tables.get("tables/subgroups")
    return Evaluation(summary, subgroups, predictions, dataset.left_out, text, page), section
