"""Choosing the metric that shows some scores, whatever the tasks of their datasets."""

from dataclasses import replace

import pandas as pd

from bagspace.reporting._findings import in_prose
from bagspace.reporting._results import Context
from bagspace.tasks.catalog import CLASSIFICATION, TASKS, Metric, Task

_MIXED = "score"
_MOST_NAMED = 8


def with_metric(
    context: Context, scores: pd.DataFrame, experiment: str
) -> tuple[Context, pd.DataFrame]:
    """A dataset whose task lacks the context's metric is shown by its task's first.

    Where that makes several, the scores get one more column, which has each dataset's own.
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
    """As the config declares it, or else the first whose metrics the dataset has scores of."""
    if dataset in context.tasks:
        return TASKS[context.tasks[dataset]]
    scored = set(rows.dropna(axis=1, how="all").columns)
    found = (task for task in TASKS.values() if scored & {m.name for m in task.metrics})
    return next(found, CLASSIFICATION)
