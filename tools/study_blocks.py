"""The docs' blocks on the benchmark and on the pathology study."""

from collections.abc import Callable, Iterable, Iterator

import pandas as pd

from bagspace.datasets.registry import AS_PUBLISHED
from bagspace.reporting.context import Context
from bagspace.reporting.markup import Row, Table, TableEntry
from bagspace.reporting.names import in_prose
from bagspace.reporting.tables import ABSENT, fixed
from bagspace.tasks.catalog import METRICS, Metric
from tools.published_study import Published, markdown

_LEADERS = 3
_BASELINES = ("trees", "mean_pool")
_BY_SIZE, _HIGH_AUC = "bag_size", 75
_HELD_OUT_TABLES = ("held_out", "common_datasets")


def _means(study: Published, table: str) -> pd.DataFrame:
    """The data of a table by family: a row for each metric, family and method."""
    data = study.report("comparison").data
    if f"tables/{table}" not in data:
        raise ValueError(f"this needs the table {table}, which the published study lacks")
    return data[f"tables/{table}"][0]


def _standings(study: Published, table: str) -> tuple[pd.DataFrame, str]:
    """Each method's `rank` and `mean` in the first ranking, best first, and what that counts."""
    if "metric" not in (means := _means(study, table)):
        return pd.DataFrame(columns=["rank", "mean"]), ""
    means = means[means["metric"] == means["metric"].iloc[0]]
    scores = means.pivot(index="family", columns="method", values="mean")
    columns = {"rank": means.groupby("method")["mean_rank"].first()}
    columns["mean"] = scores.mean(skipna=False)
    datasets = means.groupby("family")["datasets"].first().sum()
    return (
        pd.DataFrame(columns).sort_values("rank", kind="stable"),
        f"{datasets} datasets in {len(scores)} families",
    )


def _titles(study: Published, methods: Iterable[str]) -> str:
    return in_prose(study.contexts["comparison"].title("method", name) for name in methods)


def _benchmark_line(study: Published) -> str:
    reference = study.contexts["comparison"].reference
    (held_out, counted), (common, fewer) = (_standings(study, t) for t in _HELD_OUT_TABLES)
    ranks, title = held_out["rank"], _titles(study, [reference])
    leaders = ranks.index[:_LEADERS]
    places = in_prose(f"{_titles(study, [name])} ({ranks[name]:.2f})" for name in leaders)
    sentences = [
        "**[Benchmark](docs/explanation/benchmark.md).**",
        f"We rank {len(ranks)} methods on {counted} that were held out from {title}'s development.",
        f"The best mean ranks are those of {places}.",
    ]
    if reference not in leaders:
        sentences.append(f"{title} has {ranks[reference]:.2f}.")
    if others := _titles(study, common.index.difference(ranks.index)):
        sentences.append(
            f"On the {fewer} that {others} also ran on, {_titles(study, common.index[:1])} has the "
            f"best mean rank ({common['rank'].iloc[0]:.2f})."
        )
    return " ".join(sentences)


def _ranks(study: Published) -> str:
    """Each method's mean rank on the held-out datasets, on those that all ran on, and on all."""
    context, tests = study.contexts["comparison"], study.report("comparison").documents
    (held_out, counted), (common, fewer) = (_standings(study, t) for t in _HELD_OUT_TABLES)
    whole, every = _standings(study, "families")
    scores = held_out["mean"].map(context.shown).replace("", "none")
    columns = {f"{context.score_label}, held out": scores}
    columns["Mean rank, held out"] = held_out["rank"].map("{:.2f}".format)
    notes = [f"The held-out columns cover {counted}, and the last column covers all {every}."]
    if others := _titles(study, common.index.difference(held_out.index)):
        columns[f"Mean rank, with {others}"] = common["rank"].map("{:.2f}".format)
        notes.append(f"The column with {others} covers the {fewer} that every method ran on.")
    columns["Mean rank, all datasets"] = whole["rank"].map("{:.2f}".format)
    methods = list(dict.fromkeys([*held_out.index, *common.index]))
    texts = pd.DataFrame(columns).reindex(methods).fillna(ABSENT)
    table = _table(texts.rename(index=lambda name: _titles(study, [name])), "Method", notes)
    return f"{table}\n\n{markdown(Table([], [], [], [tests['friedman_held_out']['note']]))}"


def _margins(study: Published) -> str:
    """The reference beside the baselines on each family, held out where the family allows."""
    context, keys, rows = study.contexts["comparison"], ["metric", "family"], {}
    whole, held_out = _means(study, "families"), dict(iter(_means(study, "held_out").groupby(keys)))
    shown = [n for n in (context.reference, *_BASELINES, _BY_SIZE) if n in set(whole["method"])]
    for (name, family), every in whole.groupby(keys, sort=False):
        part, metric = held_out.get((name, family), every), METRICS[str(name)]
        title = f"{context.title('family', str(family))} ({part['datasets'].iloc[0]})"
        title += "" if name == context.metric else f", {metric.title}"
        title += ", not held out" if part is every else ""
        rows[title] = dict(_margin_cells(study, part.set_index("method")["mean"], shown, metric))
    notes = [
        f"The scores are {context.score_label}, unless a row names another metric.",
        "Each is the mean over a family's held-out datasets, which are counted in parentheses.",
        "The leads were not tested. The best rival was picked on these scores, which flatters it.",
        *_size_alone(study),
    ]
    return _table(pd.DataFrame.from_dict(rows, orient="index").fillna(ABSENT), "Family", notes)


def _margin_cells(
    study: Published, means: pd.Series, shown: list[str], metric: Metric
) -> Iterator[tuple[str, str]]:
    """The heading and the text of each cell in one family's row. The reference is shown first."""
    scores = means.reindex(shown)
    for name in shown:
        yield _titles(study, [name]), metric.shown(scores[name]) or ABSENT
    for name in (name for name in shown if name in _BASELINES):
        lead = scores.iloc[0] - scores[name]
        text = metric.shown(abs(lead))
        sign = "" if not text.strip("0.") else "+" if lead > 0 else "-"
        yield f"Lead over {_titles(study, [name])}", sign + text or ABSENT
    if len(rivals := means.drop(shown[0], errors="ignore").dropna()):
        yield (
            "Best rival",
            f"{_titles(study, [str(rivals.idxmax())])}, {metric.shown(rivals.max())}",
        )


def _size_alone(study: Published) -> Iterator[str]:
    cells, context = study.report("comparison").data["tables/table5_extended"]
    assert context is not None
    is_auc = cells["dataset"].map(lambda name: context.metrics.get(name, context.metric) == "auc")
    scores = cells[is_auc & (cells["method"] == _BY_SIZE)].set_index("dataset")[context.metric]
    if scores.notna().any():
        yield (
            f"The size of a bag alone gives an AUC of {_HIGH_AUC} or more on "
            f"{(scores >= _HIGH_AUC).sum()} of {len(scores)} datasets, and reaches "
            f"{fixed(scores.max())} on {context.title('dataset', str(scores.idxmax()))}."
        )


def _table(texts: pd.DataFrame, stub: str, notes: list[str]) -> str:
    rows: list[Row] = [([str(name)], [*map(TableEntry, row)]) for name, row in texts.iterrows()]
    return markdown(Table([stub], list(texts.columns), rows, notes))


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
    notes = [
        f"The scores are {context.score_label} over the instances of the test bags, "
        f"on {len(scores)} datasets."
    ]
    if means.isna().any():
        notes.append("“none” means that a fold failed on one of them.")
    return markdown(Table(["Method"], ["Mean", "Lowest", "Highest"], rows, notes))


def _diagram(_: Published) -> str:
    return "![Mean ranks on the held-out datasets](../figures/critical_difference_held_out.png)"


def _beside_hipt(study: Published) -> tuple[pd.DataFrame, Context]:
    """The rows of the table `hipt`, each with a short `title` and any complete `value`."""
    data, context = study.report("hipt").data["tables/hipt"]
    assert context is not None
    names = data["dataset"].str.removesuffix(AS_PUBLISHED)
    titles = (context.title("dataset", name).removeprefix("TCGA ") for name in names)
    return data.assign(
        title=[title.partition(" (")[0] for title in titles],
        metric=[METRICS[context.metrics.get(name, context.metric)].spoken for name in names],
        value=data[context.metric].where(data["folds_ok"] == data["folds"]),
        is_again=names != data["dataset"],
    ), context


def _pathology_table(study: Published) -> str:
    data, context = _beside_hipt(study)
    headings = data["title"].str.capitalize() + ", " + data["metric"]
    data["heading"] = headings.mask(data["is_again"], headings + ", splits as published")
    best = data.groupby("heading")["value"].transform("max")
    data["entry"] = [
        TableEntry(fixed(value) or "none", bold=value == top)
        for value, top in zip(data["value"], best, strict=True)
    ]
    columns = list(data["heading"].unique())
    by_score = data.assign(place=data["heading"].map(columns.index))
    by_score = by_score.sort_values(["place", "value"], ascending=[True, False])
    entries = {
        context.title("method", str(name)): dict(zip(own["heading"], own["entry"], strict=True))
        for name, own in by_score.groupby("method", sort=False)
    }
    for name in (name for name in data if name.startswith("reported_")):
        own = data.dropna(subset=name)
        title = f"{name.removeprefix('reported_').upper()} (reported, not rerun)"
        entries[title] = {
            h: TableEntry(fixed(v)) for h, v in zip(own["heading"], own[name], strict=True)
        }
    rows: list[Row] = [
        ([title], [own.get(column, TableEntry(ABSENT)) for column in columns])
        for title, own in entries.items()
    ]
    notes = ["The scores are means over the test sets, times 100. Our best in each column is bold."]
    return (
        f"{markdown(Table(['Method'], columns, rows, notes))} "
        "[The full table](../data/pathology/tables/hipt.md) has standard errors and tests."
    )


def _pathology_line(study: Published) -> str:
    """The reference on every dataset, so that neither is picked by the outcome."""
    data, context = _beside_hipt(study)
    own = data[~data["is_again"] & (data["method"] == context.reference)]
    sentences = [
        "**[Pathology](docs/explanation/benchmark.md#pathology).** "
        "We use HIPT's test sets of TCGA, with no "
        "tested patient in training."
    ]
    for metric, part in own.groupby("metric", sort=False):
        scores = in_prose(
            f"{fixed(row['value']) or 'none'} ({fixed(row['reported_hipt'])}) on {row['title']}"
            for row in part.to_dict("records")
        )
        sentences.append(f"{context.title('method', context.reference)}'s {metric} is {scores}.")
    return " ".join(
        [*sentences, "HIPT's own figures are in parentheses, and its protocol differs."]
    )


STUDY_BLOCKS: dict[str, Callable[[Published], str]] = {
    "ranking_line": _benchmark_line,
    "ranks": _ranks,
    "margins": _margins,
    "instance_means": _instance_means,
    "held_out_diagram": _diagram,
    "hipt": _pathology_table,
    "hipt_line": _pathology_line,
}
