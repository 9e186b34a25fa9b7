"""The docs' blocks on the benchmark and on the pathology study."""

from collections.abc import Callable

import pandas as pd

from bagspace.reporting.markup import Row, Table, TableEntry
from bagspace.reporting.names import in_prose
from bagspace.reporting.tables import ABSENT, fixed
from bagspace.tasks.catalog import METRICS
from tools.published_study import Published, markdown

_LEADERS = 3
_RIVALS = ("mind", "mean_pool", "abmil")


def _means(study: Published, table: str) -> pd.DataFrame:
    """The data of `families` or of `held_out`: a row for each metric, family and method."""
    data = study.report("comparison").data
    if f"tables/{table}" not in data:
        raise ValueError(f"this needs the table {table}, which the published study lacks")
    return data[f"tables/{table}"][0]


def _standings(study: Published, table: str) -> tuple[pd.DataFrame, str]:
    """Each method's `rank` and `mean` in the first ranking, best first, and what that counts."""
    means = _means(study, table)
    means = means[means["metric"] == means["metric"].iloc[0]]
    scores = means.pivot(index="family", columns="method", values="mean")
    columns = {"rank": means.groupby("method")["mean_rank"].first()}
    columns["mean"] = scores.mean(skipna=False)
    datasets = means.groupby("family")["datasets"].first().sum()
    return (
        pd.DataFrame(columns).sort_values("rank", kind="stable"),
        f"{datasets} datasets in {len(scores)} families",
    )


def _benchmark_line(study: Published) -> str:
    context, (standings, counted) = study.contexts["comparison"], _standings(study, "held_out")
    ranks, reference = standings["rank"], context.reference
    leaders, title = ranks.index[:_LEADERS], context.title("method", reference)
    places = in_prose(f"{context.title('method', name)} ({ranks[name]:.2f})" for name in leaders)
    behind = "" if reference in leaders else f" {title} has {ranks[reference]:.2f}."
    return (
        f"**[Benchmark](docs/benchmark.md).** On {counted}, held out from {title}'s development, "
        f"the best mean ranks of {len(ranks)} methods are those of {places}.{behind}"
    )


def _ranks(study: Published) -> str:
    context = study.contexts["comparison"]
    (held_out, fewer), (whole, every) = (_standings(study, t) for t in ("held_out", "families"))
    rows: list[Row] = []
    for method in held_out.index:
        texts = []
        for own in (held_out.loc[method], whole.loc[method]):
            texts += [fixed(own["rank"], 2), context.shown(own["mean"]) or "none"]
        rows.append(([context.title("method", method)], [*map(TableEntry, texts)]))
    documents = study.report("comparison").documents
    notes = [f"Held out: {fewer}. All: {every}. The tests are of the held-out datasets."]
    notes.append(documents["friedman_held_out"]["note"])
    label = context.score_label
    columns = ["Mean rank, held out", f"{label}, held out", "Mean rank, all", f"{label}, all"]
    return markdown(Table(["Method"], columns, rows, notes))


def _margins(study: Published) -> str:
    """The reference beside its rivals, on the held-out datasets of each family."""
    context, rows = study.contexts["comparison"], []
    shown = [context.reference, *_RIVALS]
    for (name, family), part in _means(study, "held_out").groupby(["metric", "family"], sort=False):
        metric, means = METRICS[str(name)], part.set_index("method")["mean"]
        scores = means.reindex(shown)
        margin = scores.iloc[0] - scores.iloc[1:].max()
        sign = "+" if margin > 0 else ""
        others, best = means.drop(shown, errors="ignore").dropna(), ABSENT
        if len(others):
            best = f"{context.title('method', others.idxmax())}, {metric.shown(others.max())}"
        texts = [metric.shown(score) or "none" for score in scores]
        texts += [f"{sign}{metric.shown(margin)}" or "none", best]
        title = f"{context.title('family', str(family))} ({part['datasets'].iloc[0]})"
        rows.append(([title, metric.label], [*map(TableEntry, texts)]))
    titles = [context.title("method", name) for name in shown]
    notes = [
        "Means over the held-out datasets of a family, whose number is in parentheses.",
        f"Margin: {titles[0]} less the best of {in_prose(titles[1:])}, with no test.",
        "The best other method is picked on these same scores, which flatters it.",
    ]
    return markdown(Table(["Family", "Score"], [*titles, "Margin", "Best other"], rows, notes))


def _instance_means(study: Published) -> str:
    cells, context = study.cells("instances"), study.contexts["instances"]
    cells = cells.assign(mean=cells["mean"].where(cells["complete"]))
    scores = cells.pivot(index="dataset", columns="method", values="mean")
    means = scores.mean(skipna=False).sort_values(ascending=False, kind="stable")
    rows: list[Row] = []
    for name, mean in means.items():
        own = scores[name]
        texts = [context.shown(value) or "none" for value in (mean, own.min(), own.max())]
        rows.append(([context.title("method", str(name))], [*map(TableEntry, texts)]))
    notes = [f"{context.score_label} over the test bags' instances, on {len(scores)} datasets."]
    if means.isna().any():
        notes.append("None: a fold failed on one of them.")
    return markdown(Table(["Method"], ["Mean", "Lowest", "Highest"], rows, notes))


def _diagram(_: Published) -> str:
    return "![Mean ranks on the held-out datasets](figures/critical_difference_held_out.png)"


def _pathology_line(study: Published) -> str:
    """The reference on every dataset, so that neither is picked by the outcome."""
    data, context = study.report("hipt").data["tables/hipt"]
    assert context is not None
    is_compared = data["dataset"].isin(study.contexts["comparison"].titles)
    own = data[is_compared & (data["method"] == context.reference)]
    scores = own[context.metric].where(own["folds_ok"] == own["folds"])
    by_metric: dict[str, list[str]] = {}
    for name, score, theirs in zip(own["dataset"], scores, own["reported_hipt"], strict=True):
        metric = METRICS[context.metrics.get(name, context.metric)]
        title = context.title("dataset", name).removeprefix("TCGA ").partition(" (")[0]
        text = f"{fixed(score) or 'none'} ({fixed(theirs)}) on {title}"
        by_metric.setdefault(metric.spoken, []).append(text)
    parts = ", and ".join(f"{metric} {in_prose(texts)}" for metric, texts in by_metric.items())
    return (
        "**[Pathology](docs/benchmark.md#pathology).** "
        "On HIPT's test sets of TCGA, with no tested patient in training, "
        f"{context.title('method', context.reference)} has {parts}. "
        "HIPT's own figures are in parentheses, and its protocol differs."
    )


STUDY_BLOCKS: dict[str, Callable[[Published], str]] = {
    "ranking_line": _benchmark_line,
    "ranks": _ranks,
    "margins": _margins,
    "instance_means": _instance_means,
    "held_out_diagram": _diagram,
    "hipt_line": _pathology_line,
}
