"""The docs' blocks on the benchmark and on the pathology study."""

from collections.abc import Callable, Iterator

import pandas as pd

from bagspace.datasets.registry import AS_PUBLISHED, registry
from bagspace.reporting.context import Context
from bagspace.reporting.markup import Row, Table, TableEntry
from bagspace.reporting.names import in_prose
from bagspace.reporting.tables import ABSENT, fixed
from bagspace.tasks.catalog import METRICS, Metric
from tools.published_study import Published, markdown, paragraph, parts, text_table

_LEADERS = 3
_NEAR_CHANCE = 60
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


def _leaders(study: Published) -> list[str]:
    """The best methods on the held-out datasets, and the reference wherever it ranks."""
    reference, ranks = study.contexts["comparison"].reference, _standings(study, "held_out")[0]
    first, *others = leaders = ranks.index[:_LEADERS]
    shown = ranks["rank"].map("{:.2f}".format)
    followers = in_prose(f"{study.titles([name])} ({shown[name]})" for name in others)
    sentences = [
        f"{study.titles([first])} has the best mean rank ({shown[first]}), followed by {followers}."
    ]
    if reference not in leaders:
        sentences.append(f"{study.titles([reference])}'s mean rank is {shown[reference]}.")
    return sentences


def _benchmark_line(study: Published) -> str:
    tests = study.report("comparison").documents["friedman_held_out"]
    return paragraph(
        "**[Benchmark](docs/explanation/benchmark.md).**",
        f"We ranked {len(tests['ranks'])} methods on {len(tests['datasets'])} datasets that were",
        f"held out from {study.titles([study.contexts['comparison'].reference])}'s development.",
        *_leaders(study),
    )


def _findings(study: Published) -> str:
    """Who leads, and where a simple baseline beats the reference."""
    (held_out, counted), (common, fewer) = (_standings(study, t) for t in _HELD_OUT_TABLES)
    sentences = [f"We ranked {len(held_out)} methods on {counted}.", *_leaders(study)]
    if others := study.titles(common.index.difference(held_out.index)):
        sentences.append(
            f"On the {fewer} that {others} also ran on, {study.titles(common.index[:1])} has the "
            "best mean rank."
        )
    reference, means = study.contexts["comparison"].reference, _means(study, "held_out")
    means = means[means["metric"] == means["metric"].iloc[0]]
    scores = means.pivot(index="family", columns="method", values="mean")
    title, wins = study.titles([reference]), (scores[reference] == scores.max(axis=1)).sum()
    by_family = [f"{title} has the best score on {wins} of the {len(scores)} families."]
    for name in (name for name in _BASELINES if name in scores):
        behind = study.titles(scores.index[scores[reference] < scores[name]], "family")
        by_family.append(
            f"The baseline “{study.titles([name])}” beats it on {behind or 'no family'}."
        )
    return parts(paragraph(*sentences), paragraph(*by_family))


def _ranks(study: Published) -> str:
    """Each method's mean rank on the held-out datasets, on those that all ran on, and on all."""
    context, tests = study.contexts["comparison"], study.report("comparison").documents
    (held_out, _), (common, fewer) = (_standings(study, t) for t in _HELD_OUT_TABLES)
    whole, every = _standings(study, "families")
    columns = {"Mean AUC, held out": held_out["mean"].map(context.shown).replace("", "none")}
    columns["Mean rank, held out"] = held_out["rank"].map("{:.2f}".format)
    notes = [f"The last column covers all {every}."]
    if others := study.titles(common.index.difference(held_out.index)):
        columns[f"Mean rank, with {others}"] = common["rank"].map("{:.2f}".format)
        notes.append(f"The column with {others} covers the {fewer} that every method ran on.")
    if held_out["mean"].isna().any():
        notes.append("“none” means that the method failed on at least one fold.")
    columns["Mean rank, all datasets"] = whole["rank"].map("{:.2f}".format)
    methods = list(dict.fromkeys([*held_out.index, *common.index]))
    texts = pd.DataFrame(columns).reindex(methods).fillna(ABSENT)
    table = text_table(texts.rename(index=lambda name: study.titles([name])), "Method")
    return parts(table, paragraph(*notes), paragraph(tests["friedman_held_out"]["note"]))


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
    table = text_table(pd.DataFrame.from_dict(rows, orient="index").fillna(ABSENT), "Family")
    return parts(table, paragraph(*_size_alone(study)))


def _margin_cells(
    study: Published, means: pd.Series, shown: list[str], metric: Metric
) -> Iterator[tuple[str, str]]:
    """The heading and the text of each cell in one family's row. The reference is shown first."""
    scores = means.reindex(shown)
    for name in shown:
        yield study.titles([name]), metric.shown(scores[name]) or ABSENT
    if len(rivals := means.drop(shown[0], errors="ignore").dropna()):
        yield (
            "Best rival",
            f"{study.titles([str(rivals.idxmax())])}, {metric.shown(rivals.max())}",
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


def _newsgroups(study: Published) -> str:
    """The methods that hardly beat guessing there. A bag's size is not expected to."""
    cells, context = study.report("comparison").data["tables/table5_extended"]
    assert context is not None
    names = [name for name, info in registry().items() if info.family == "newsgroups"]
    cells = cells[cells["dataset"].isin(names) & (cells["method"] != _BY_SIZE)]
    means = cells.groupby("method", sort=False)[context.metric].mean()
    near = means.index[means < _NEAR_CHANCE]
    return paragraph(
        f"Over its {cells['dataset'].nunique()} Newsgroups datasets, {len(near) or 'none'} of",
        f"{len(means)} methods have a mean AUC under {_NEAR_CHANCE}"
        + (f": {study.titles(near)}." if len(near) else "."),
    )


def _instance_means(study: Published) -> str:
    cells, context = study.cells("instances"), study.contexts["instances"]
    cells = cells.assign(mean=cells["mean"].where(cells["complete"]))
    scores = cells.pivot(index="dataset", columns="method", values="mean")
    columns = {"Mean AUC": scores.mean(skipna=False), "Lowest": scores.min()}
    table = pd.DataFrame(columns | {"Highest": scores.max()})
    table = table.sort_values("Mean AUC", ascending=False, kind="stable")
    texts = table.map(context.shown).replace("", "none").rename(index=lambda n: study.titles([n]))
    note = "“none” means that a fold failed." if table["Mean AUC"].isna().any() else ""
    return parts(text_table(texts, "Method"), note)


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
    return markdown(Table(["Method"], columns, rows))


def _against_hipt(study: Published) -> dict[str, tuple[str, str]]:
    """For each metric, the reference's scores and HIPT's. Neither is picked by the outcome."""
    data, context = _beside_hipt(study)
    own = data[~data["is_again"] & (data["method"] == context.reference)]
    return {
        str(metric): (
            in_prose(f"{fixed(v) or 'none'} on {t}" for t, v in part[["title", "value"]].values),
            in_prose(map(fixed, part["reported_hipt"])),
        )
        for metric, part in own.groupby("metric", sort=False)
    }


def _pathology_line(study: Published) -> str:
    (subtypes, reported), (survival, reported_survival) = _against_hipt(study).values()
    title = study.titles([study.contexts["comparison"].reference])
    return paragraph(
        "**[Pathology](docs/explanation/benchmark.md#pathology).**",
        f"{title} tells cancer subtypes apart with an AUC of {subtypes} slides.",
        f"HIPT, a published model for slides, reports {reported} under a different protocol.",
        f"For survival, {title}'s C-index is {survival} cancer. HIPT reports {reported_survival}.",
    )


def _pathology_findings(study: Published) -> str:
    data, context = _beside_hipt(study)
    data = data[~data["is_again"]]
    data = data.assign(best=data.groupby("dataset")["value"].transform("max"))
    own = data[data["method"] == context.reference]
    gaps = own["value"] - own["reported_hipt"]
    return paragraph(
        f"In the [pathology study](#pathology), {study.titles([context.reference])} is the best of",
        f"our {data['method'].nunique()} methods on {(own['value'] == own['best']).sum()} of",
        f"{len(own)} problems. Its score minus that of HIPT, a published model for slides, ranges",
        f"from {gaps.min():+.1f} to {gaps.max():+.1f} points.",
    )


STUDY_BLOCKS: dict[str, Callable[[Published], str]] = {
    "ranking_line": _benchmark_line,
    "leaders": _findings,
    "ranks": _ranks,
    "newsgroups": _newsgroups,
    "margins": _margins,
    "instance_means": _instance_means,
    "held_out_diagram": _diagram,
    "hipt": _pathology_table,
    "hipt_line": _pathology_line,
    "hipt_findings": _pathology_findings,
}
