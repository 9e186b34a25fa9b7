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
    """What `compare` found.

    Attributes
    ----------
    summary : DataFrame
        `tables/summary.csv`: a row per metric and method, best first, with intervals and tests.
    scores : DataFrame
        A row per method and fold.
    predictions : DataFrame
        A row per method, repeat and test bag.
    text : str
        The sentences that open the report.
    report : Path or None
        The page, if there is an `out` folder.
    subgroups : DataFrame or None
        `tables/subgroups.csv`, if `by` was given: a row per subgroup, method and metric.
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
    """Cross-validate several methods on the same folds, as `bagspace compare` does.

    Parameters
    ----------
    bags : Bags or list of 2-D arrays or sparse matrices
    y : array or data frame
        As a learner takes it: classes, numbers, events and times, or a 0/1 column per label.
    methods : list, optional
        Built-in names, estimators such as `MInD("minmin")`, import paths, or a config's entries.
        By default those of the command that suit the data.
    groups : array of shape (n_bags,), or False, optional
        No group, such as a patient, is ever on both sides of a split. By default they are the
        bags' own `groups`, or the patients that their ids name. False takes the bags as unrelated.
    out : path, optional
        A folder for the report, all results, and a copy of the bags unless they stay in their own
        files. Given again, it saves the work that still holds. Without it, nothing is kept.
    task : str, optional
        By default `y` tells.
    by : array of shape (n_bags,), or str, optional
        Each bag's subgroup, such as its site, or the name of a covariate that holds it.
    splits : list of (train, test) pairs of indices, optional
        In place of folds. One pair is a fixed test set.
    style : str, path or dict, optional
        A Matplotlib style: its name, its file or its settings.
    name : str
        What the report calls the data.
    overwrite : bool
        Replace a comparison of other data in `out`, which is otherwise refused. The data counts as
        the same if it shares a bag's instances with the earlier data, or a `name` that you gave.
    keep_features : list of str, optional
        Features to use although each alone gives the label away, which is otherwise refused.
    device : str
        "cuda" searches for nearest instances, and runs networks, on a GPU.
    positive, folds, repeats, metric, permutations, scaling, seed, time_limit, refit, exact, cores
        As the command's options.

    Returns
    -------
    Comparison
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
