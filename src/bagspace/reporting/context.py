"""What a report is given: the study's settings, its results, and the metric to show."""

from __future__ import annotations

import math
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

import pandas as pd

from bagspace.reporting.names import TITLES, in_prose
from bagspace.tasks.catalog import CLASSIFICATION, METRICS, TASKS, Metric, Task
from bagspace.utils.text import read_csv

if TYPE_CHECKING:
    from bagspace.reporting.one_dataset.evidence import Evidence

# It marks the methods that ran in a study whose other scores are published ones.
STAR = "★"


@dataclass(frozen=True)
class Context:
    """The settings of a study that decide how its results are shown; see `build_report`."""

    skipped: Sequence[str] = ()
    excluded: Sequence[Mapping[str, str]] = ()
    titles: Mapping[str, str] = field(default_factory=dict)
    own: Collection[str] = ()
    metric: str = "auc"
    folds: int | None = None
    repeats: int | None = None
    fixed_test: Collection[str] = ()
    missing: str = "last"
    alpha: float = 0.05
    reference: str = "mind"
    published: Sequence[str] = ()
    published_run: Mapping[str, Any] = field(default_factory=dict)
    own_methods: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    own_measures: Collection[str] = ()
    tasks: Mapping[str, str] = field(default_factory=dict)
    protocol: Mapping[str, Any] = field(default_factory=dict)
    families: Mapping[str, str] = field(default_factory=dict)
    development: Collection[str] = ()
    by: str = ""
    scalings: Mapping[str, str] = field(default_factory=dict)  # Of each dataset, in words.
    # The models that `evaluate` scores: each one's `estimator` and `training_bags`, and any
    # `threshold` with the `goal` and the `level` that it was chosen for.
    models: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    # `with_metric` sets these if the datasets differ in their metric: a stand-in for all the
    # metrics, each dataset's own metric, and the datasets whose metric is pooled.
    mixed: Metric | None = None
    metrics: Mapping[str, str] = field(default_factory=dict)
    pooled: Collection[str] = ()

    def __post_init__(self) -> None:
        if self.metric not in METRICS and self.mixed is None:
            raise ValueError(f"metric must be one of {', '.join(METRICS)}, not {self.metric!r}")
        if not 0 < self.alpha < 1:
            raise ValueError(f"alpha must lie between 0 and 1, not {self.alpha}")

    @property
    def scored_by(self) -> Metric:
        return METRICS.get(self.metric) or cast(Metric, self.mixed)

    def task_notes(self, sentence: Callable[[Task], str]) -> list[str]:
        """Return the `sentence` of each task in the study, leaving out the empty ones."""
        tasks = (TASKS[name] for name in dict.fromkeys(self.tasks.values()))
        return [*filter(None, map(sentence, tasks))]

    @property
    def score_label(self) -> str:
        return self.scored_by.label

    @property
    def shown_alpha(self) -> str:
        return f"{100 * self.alpha:g}%"

    @property
    def chance(self) -> float | None:
        """The score of random guessing, in the units of the tables."""
        metric = self.scored_by
        return None if metric.chance is None else metric.scale * metric.chance

    def shown(self, mean: float, error: float = math.nan) -> str:
        """Format a score as the tables print it, with its standard error if it has one."""
        return " ± ".join(filter(None, (self.scored_by.shown(v, mean) for v in (mean, error))))

    def title(self, key: str, name: str) -> str:
        """Return the title of a value of a key column, such as "MInD" for the method "mind"."""
        if key == "dataset" and (name in self.titles or name in self.own):
            return self.titles.get(name) or name
        if key == "family" and name not in TITLES[key]:
            members = (dataset for dataset, family in self.families.items() if family == name)
            return self.title("dataset", next(members, name))
        if key == "method" and name in self.own_methods:
            return self.own_methods[name].get("title", name)
        if key == "measure" and name in self.own_measures:
            return name
        return TITLES.get(key, {}).get(name, name)

    def ran_here(self, method: str) -> bool:
        """Whether a method is one that this study ranks against published scores."""
        return bool(self.published or self.published_run) and method not in self.published

    def marked_title(self, method: str) -> str:
        return self.title("method", method) + (f" {STAR}" if self.ran_here(method) else "")

    def about(self, *experiments: str) -> Context:
        """Return the context with only the exclusions that concern these experiments."""
        return replace(self, excluded=[e for e in self.excluded if e["experiment"] in experiments])

    def only(self, methods: Collection[str]) -> Context:
        """Return the context with only the exclusions that concern these methods."""
        excluded = [entry for entry in self.excluded if entry["method"] in methods]
        return replace(
            self, excluded=excluded, published=[m for m in self.published if m in methods]
        )

    def omissions(self) -> list[str]:
        """Return sentences that say what the configuration skipped or did not refit."""
        sentences = []
        if self.skipped:
            titles = in_prose(self.title("dataset", name) for name in self.skipped)
            sentences.append(f"The study skips {titles}.")
        places: dict[str, list[str]] = {}
        for entry in self.excluded:
            method = self.title("method", entry["method"])
            if entry.get("measure"):
                method += f" with {self.title('measure', entry['measure'])}"
            places.setdefault(method, []).append(self.title("dataset", entry["dataset"]))
        if places:
            pairs = "; ".join(f"{method} on {in_prose(on)}" for method, on in places.items())
            sentences.append(f"The configuration leaves out {pairs}.")
        if self.published and not self.published_run:  # Otherwise stars mark the other methods.
            titles = in_prose(self.title("method", name) for name in self.published)
            sentences.append(f"The scores of {titles} are published ones, on the same test sets.")
        return sentences


@dataclass(frozen=True)
class Results:
    """All that the views of one `experiment` may show.

    A published study has no bags. The figures that need them are redrawn from their CSV files, in
    the folder `drawn`.
    """

    experiment: str
    study_context: Context
    scores: pd.DataFrame
    datasets: pd.DataFrame
    properties: pd.DataFrame
    bags: Mapping[str, tuple[Any, Any]]
    drawn: Path | None = None
    evidence: Evidence | None = None

    @property
    def context(self) -> Context:
        return self.study_context.about(self.experiment)

    def scores_of(self, experiment: str) -> pd.DataFrame:
        return self.scores[self.scores["experiment"] == experiment]

    def own_scores(self, setting: str = "") -> pd.DataFrame:
        """The experiment's rows, with `value` named after its setting."""
        return self.scores_of(self.experiment).rename(columns={"value": setting or "value"})

    @cached_property
    def method_cells(self) -> pd.DataFrame:
        """The cells of each dataset and method, which several views show."""
        from bagspace.reporting.across_datasets.cells import summarize  # It needs `Context`.

        return summarize(self.own_scores(), ["dataset"], ["method"], self.context)

    def drawn_data(self, figure: str, text: Iterable[str]) -> pd.DataFrame | None:
        """Read a published figure's CSV file. In the `text` columns, 007 and NA stay text."""
        if self.drawn is None:
            return None
        header, rows = read_csv(path := self.drawn / f"{figure}.csv")
        data, cells = pd.read_csv(path), pd.DataFrame(rows, columns=header)
        return data.assign(**{name: cells[name] for name in text if name in cells})


_MIXED = "score"
_MOST_NAMED = 8


def with_metric(
    context: Context, scores: pd.DataFrame, experiment: str
) -> tuple[Context, pd.DataFrame]:
    """Choose the metric that shows an experiment, and return the context and scores to match.

    A dataset whose task lacks the context's metric is shown by that task's first metric. If the
    datasets then differ in their metric, the scores get the column `score`, which holds each
    dataset's own.
    """
    own = scores[scores["experiment"] == experiment].groupby("dataset", sort=False)
    tasks = {str(name): _task(str(name), rows, context) for name, rows in own}
    if not tasks:
        return context, scores
    metrics = {name: task.metric(context.metric) for name, task in tasks.items()}
    if len(set(metrics.values())) > 1 and not all(m.higher_is_better for m in metrics.values()):
        metrics = {name: task.metrics[0] for name, task in tasks.items()}
    context = replace(context, tasks={name: task.name for name, task in tasks.items()})
    if len(distinct := list(dict.fromkeys(metrics.values()))) == 1:
        return replace(context, metric=distinct[0].name), scores
    low = min(metric.bounds[0] for metric in distinct)
    mixed = Metric(_MIXED, "Score", "", "scores", bounds=(low, 1), note=_which(metrics, context))
    values = [scores[m.name].where(scores["dataset"] == name) for name, m in metrics.items()]
    scores = scores.assign(**{_MIXED: pd.concat(values, axis=1).max(axis=1)})
    pooled = [name for name, metric in metrics.items() if metric.pooled]
    names = {name: metric.name for name, metric in metrics.items()}
    return replace(context, metric=_MIXED, mixed=mixed, metrics=names, pooled=pooled), scores


def _which(metrics: dict[str, Metric], context: Context) -> str:
    """Say which dataset has which metric."""
    titles: dict[Metric, list[str]] = {}
    for name, metric in metrics.items():
        titles.setdefault(metric, []).append(context.title("dataset", name))
    places = {metric: f"{metric.spoken} on {in_prose(some)}" for metric, some in titles.items()}
    usual = max(titles, key=lambda metric: len(titles[metric]))
    if len(titles[usual]) > _MOST_NAMED:
        del places[usual]
        places[usual] = f"{usual.spoken} on the others"
    return f"The score is {'; '.join(places.values())}."


def _task(dataset: str, rows: pd.DataFrame, context: Context) -> Task:
    """Return a dataset's task as the config declares it, or else as its metrics imply."""
    if dataset in context.tasks:
        return TASKS[context.tasks[dataset]]
    scored = set(rows.dropna(axis=1, how="all").columns)
    found = (task for task in TASKS.values() if scored & {m.name for m in task.metrics})
    return next(found, CLASSIFICATION)
