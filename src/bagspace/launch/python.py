"""`bagspace.compare`: the command's study, of bags in memory."""

import tempfile
import warnings
from collections.abc import Iterable, Mapping
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import joblib
import numpy as np
import pandas as pd

from bagspace.bags.digests import bag_digests
from bagspace.evaluation.checks import with_warnings
from bagspace.evaluation.score_format import LABELS
from bagspace.experiments.summary import SUMMARY
from bagspace.io import Dataset
from bagspace.io.cohort.subsets import divided_in_memory
from bagspace.io.in_memory import dataset_of
from bagspace.launch import defaults
from bagspace.launch.comparison import (
    Request,
    absolute,
    check_results_folder,
    prepare_comparison,
    taken,
)
from bagspace.launch.methods import entries_of, import_roots
from bagspace.launch.process import run_comparison
from bagspace.launch.reports import in_brief
from bagspace.launch.targets import checked_targets
from bagspace.reporting.page.section import Section
from bagspace.reporting.scores import read_scores
from bagspace.study.provenance.folder import COMPARE_INPUT, other_data
from bagspace.study.run.messages import SUMMARY_SECTION, read_failures
from bagspace.tasks.catalog import REGRESSION
from bagspace.utils.devices import check_device
from bagspace.utils.files import PathLike, read_project_yaml, read_typed
from bagspace.utils.machine import require_fork
from bagspace.utils.text import read_csv

_UNNAMED = "bags"


@dataclass(frozen=True, repr=False)
class Comparison:
    """The result of `bagspace.compare`.

    Attributes
    ----------
    summary : DataFrame
        A row per metric and method, best first, with intervals and tests. The report has it as
        `tables/summary.csv`.
    scores : DataFrame
        A row per method and fold.
    predictions : DataFrame
        A row per method, repeat and test bag.
    text : str
        The sentences that open the report.
    report : Path or None
        The path of `report.html`, if `out` was given.
    subgroups : DataFrame or None
        A row per subgroup, method and metric, if `by` was given.
    """

    summary: pd.DataFrame
    scores: pd.DataFrame
    predictions: pd.DataFrame
    text: str
    report: Path | None
    subgroups: pd.DataFrame | None = None

    def __repr__(self) -> str:
        return in_brief(self.summary, self.text)


def compare(
    bags: Any,
    y: Any,
    methods: Iterable[Any] | None = None,
    groups: Any = None,
    out: PathLike | None = None,
    *,
    task: str | None = None,
    positive: Any = None,
    by: Any = None,
    splits: Iterable[tuple[Any, Any]] | None = None,
    folds: int = defaults.FOLDS,
    repeats: int = defaults.REPEATS,
    metric: str | None = None,
    permutations: int = 0,
    scaling: str = defaults.SCALING,
    seed: int = 0,
    style: PathLike | Mapping[str, Any] | None = None,
    time_limit: float = defaults.TIME_LIMIT,
    refit: bool = True,
    exact: bool = False,
    cores: int | None = None,
    device: str = "cpu",
    name: str = _UNNAMED,
    overwrite: bool = False,
    keep_features: Iterable[str] = (),
) -> Comparison:
    """Cross-validate several methods on the same folds and rank them, as `bagspace compare` does.

    Parameters
    ----------
    bags : Bags or list of 2-D arrays or sparse matrices
        The bags.
    y : array or data frame
        Their labels, as a learner takes them: classes, numbers, events and times, or a column of 0
        and 1 for each label.
    methods : list, optional
        The methods to compare. Each is a built-in name, an estimator such as `MInD("minmin")`, an
        import path, or a config's entry. By default, the command's methods that suit the data.
    groups : array of shape (n_bags,), or False, optional
        Each bag's patient or other group. A group is never on both sides of a split. By default
        these are the bags' own `groups`, or the patients that their ids name. False declares all
        bags unrelated.
    out : path, optional
        A folder for the report, all results, and a copy of the bags unless they stay in their own
        files. If you give it again, only what has changed is repeated. Without it, nothing is kept.
    task : {"classification", "regression", "survival", "multilabel"}, optional
        What is predicted. By default it follows from `y`.
    positive : class, optional
        The class to detect, such as "tumour". Not needed if it is called 1, yes, true or positive.
    by : array of shape (n_bags,), or str, optional
        Each bag's subgroup, such as its site, or the name of a covariate that holds it. The metrics
        are then also given for each subgroup.
    splits : list of (train, test) pairs of indices, optional
        Your own splits, in place of random folds. A single pair is a fixed test set.
    folds : int, default=10
        The number of folds. Fewer are used if the smallest class has fewer bags or groups.
    repeats : int, default=1
        How often to repeat the cross-validation with other folds.
    metric : str, optional
        The metric to rank by. The default is "auc", "r2" or "c_index", by the task.
    permutations : int, default=0
        Test whether the scores beat chance, by this many more runs with shuffled labels.
    scaling : {"fold", "dataset", "none"}, default="fold"
        How to z-score the features. "fold" uses each fold's training bags. "dataset" uses all the
        bags, test bags too, and is quicker. "none" leaves the features as they are.
    seed : int, default=0
        The random seed that decides the folds.
    style : str, path or dict, optional
        A Matplotlib style for the figures: its name, its file or its settings.
    time_limit : float, default=600
        The CPU seconds that one method may take for one fold, after which that fold fails.
    refit : bool, default=True
        Whether to fit the best method again, to report how well its probabilities are calibrated
        and what drove its scores.
    exact : bool, default=False
        Whether to approximate nothing, however large the data is.
    cores : int, optional
        How many cores to use. The default is all of them.
    device : str, default="cpu"
        With "cuda", distances and neural networks are computed on an NVIDIA GPU.
    name : str, optional
        What the report calls the data.
    overwrite : bool, default=False
        Whether to replace a comparison of other data in `out`, which is otherwise refused. The data
        counts as the same if it shares a bag's instances with the earlier data, or a `name` that
        you gave.
    keep_features : list of str, optional
        Features to use although each alone gives the label away, which is otherwise refused.

    Returns
    -------
    Comparison
        The ranking, the scores and the predictions, as data frames.
    """
    require_fork("compare()")
    entries = None if methods is None else entries_of(methods)
    request = Request(
        methods=entries,
        folds=folds,
        repeats=repeats,
        metric=metric,
        scaling=scaling,
        seed=seed,
        permutations=permutations,
        refit=refit and out is not None,  # Only the report shows what that gives.
        style=style,
        time_limit=time_limit,
        exact=exact,
        device=check_device(device),
        import_paths=import_roots(entries or []),
    )
    dataset = with_warnings(dataset_of(bags, y, groups, splits, task, keep_features))
    dataset = divided_in_memory(dataset, by)
    wanted = None if positive is None else str(positive)
    targets = checked_targets(dataset, wanted, name, _warn)
    for notice in dataset.notices:
        _warn("note", notice)
    with tempfile.TemporaryDirectory() if out is None else nullcontext(absolute(out)) as place:
        check_results_folder(folder := Path(place))
        if (is_taken := _holds_other_data(folder, dataset, name)) and not overwrite:
            raise taken(folder, "other bags", "overwrite=True")
        source = {"title": name} | ({} if splits is None else {"splits": "given"})
        source |= {} if by is None else {"by": dataset.columns["by"][0]}
        cores = cores or joblib.cpu_count()
        config, _, cores = prepare_comparison(
            request, dataset, targets, source, folder, cores=cores, replaces=is_taken, tell=_warn
        )
        if causes := run_comparison(config, folder, cores, lambda *_: None):
            raise RuntimeError(" ".join(causes))
        cautions = read_typed(folder / SUMMARY_SECTION, Section).cautions
        for text in (*read_failures(folder)[0], *cautions):
            _warn("warning", text)
        return _read(folder, None if out is None else folder / "report.html", dataset.task)


def _warn(_kind: str, text: str) -> None:
    warnings.warn(text, stacklevel=3)


def _holds_other_data(folder: Path, dataset: Dataset, name: str) -> bool:
    stored = folder / COMPARE_INPUT
    if other_data(folder, [{"path": stored}]):
        return True
    if not stored.is_file() or not (folder / "config.yaml").is_file():
        return False
    (earlier,) = read_project_yaml(folder / "config.yaml")["datasets"]
    if name != _UNNAMED and name == earlier["title"]:
        return False
    return not np.isin(bag_digests(dataset.bags), bag_digests(Dataset.load(stored).bags)).any()


def _read(folder: Path, report: Path | None, task: str) -> Comparison:
    scores = read_scores(folder / "scores.csv")
    scores = scores[scores["experiment"] == SUMMARY.follows].dropna(axis=1, how="all")
    files = {file.stem: file for file in folder.glob(f"predictions/{SUMMARY.follows}/*/*.csv")}
    text = ["method", "metric", "bag", *([] if task == REGRESSION.name else ["label", "predicted"])]
    parts = {m: _frame(files[m], text) for m in scores["method"].unique() if m in files}
    predictions = (
        pd.concat(parts, names=["method"]).reset_index("method") if parts else pd.DataFrame()
    )
    section = read_typed(folder / SUMMARY_SECTION, Section)
    header, rows = read_csv(folder / "tables/summary.csv")
    if header == ["note"]:  # The ranking could not be computed, and this says why.
        raise RuntimeError(rows[0][0])
    subgroups = folder / "tables/subgroups.csv"
    return Comparison(
        _frame(folder / "tables/summary.csv", text),
        scores.drop(columns=[*LABELS[1:]]),
        predictions.drop(columns=[*LABELS[1:]], errors="ignore").reset_index(drop=True),
        "\n".join([*section.opening, " ".join(section.verdict)]),
        report,
        _frame(subgroups, ["subgroup", "note", *text]) if subgroups.exists() else None,
    )


def _frame(path: Path, text: Iterable[str]) -> pd.DataFrame:
    """In the `text` columns, 007 and NA stay as they are."""
    header, rows = read_csv(path)
    cells = pd.DataFrame(rows, columns=header)
    flags = {name: cells[name] == "True" for name in header if name == "pooled"}
    numbers = (name for name in header if name not in (*text, *flags))
    return cells.assign(**flags, **{name: pd.to_numeric(cells[name]) for name in numbers})
