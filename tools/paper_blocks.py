"""The docs' blocks on the reproduction of the two papers."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import pandas as pd

from bagspace.reporting.across_datasets.head_to_head import signed
from bagspace.reporting.markup import TableEntry
from bagspace.reporting.names import in_order, ordered
from bagspace.reporting.tables import ABSENT, Record, fixed, pivot
from tools.published_study import Published, markdown, paragraph, parts

_TABLES = "../../data/published/tables"


def _verdicts(study: Published) -> pd.DataFrame:
    """The paper's numbers that can be compared with ours."""
    judged = study.report("reproduction").data["tables/reproduction"][0]
    return judged[judged["verdict"] != "not comparable"]


def _leader(study: Published) -> str:
    """Which of the paper's methods leads. It is named whatever it is."""
    tests = study.report("comparison").documents["friedman"]
    ranks = pd.Series(tests["ranks"])
    best = ranks.index[ranks == ranks.min()]
    return (
        f"Of the paper's {len(ranks)} methods, {study.titles(best)} "
        f"{'ranks' if len(best) == 1 else 'rank'} first over {len(tests['datasets'])} datasets."
    )


def _headline(study: Published) -> str:
    verdicts = _verdicts(study).query("quantity == 'auc'")["verdict"]
    return paragraph(
        "**[The MInD paper](docs/explanation/reproduction.md).**",
        f"We could check {len(verdicts)} AUCs in its tables, and {(verdicts == 'matches').sum()}",
        "of ours match, which means that they differ by at most 1 or by at most three of the",
        f"paper's standard errors. Of the others, {(verdicts == 'higher').sum()} are higher than",
        f"the paper's and {(verdicts == 'lower').sum()} are lower.",
        _leader(study),
    )


def _findings(study: Published) -> str:
    judged = _verdicts(study)
    verdicts, is_auc = judged["verdict"], judged["quantity"] == "auc"
    is_same = verdicts == "matches"
    return paragraph(
        f"We could check {len(judged)} numbers in the MInD paper's tables, and our results match",
        f"{is_same.sum()} of them. Among these numbers are {is_auc.sum()} AUCs, of which",
        f"{is_same[is_auc].sum()} match. Our AUC is higher than the paper's in",
        f"{(verdicts[is_auc] == 'higher').sum()} cases, and lower in",
        f"{(verdicts[is_auc] == 'lower').sum()}.",
        _leader(study),
    )


def _comparison(study: Published) -> str:
    """Table 5 without its standard errors and tests."""
    report = study.report("comparison")
    table = report.tables["table5_comparison"]

    def plain(entry: TableEntry) -> TableEntry:
        mean, mark = entry.text.partition(" ± ")[0], entry.mark.replace("†", "")
        return replace(entry, text=mean, bold="†" in entry.mark, mark=mark)

    rows = [(labels, [*map(plain, entries)]) for labels, entries in table.rows]
    tests = paragraph(report.documents["friedman"]["note"])
    return parts(markdown(replace(table, rows=rows)), tests)


def _apr_accuracy(study: Published) -> str:
    folds = study.scores.query("experiment == 'comparison' & dataset == 'musk1' & method == 'apr'")
    return paragraph(
        "APR's authors report an accuracy of 92.4% on Musk1. Our APR has",
        f"{folds['accuracy'].mean():.1%} on this study's folds.",
    )


def _likely_causes(study: Published) -> str:
    return paragraph(*(finding.text for finding in study.report("likely_causes").section.findings))


def _noise(study: Published) -> str:
    """A row for each method and a column for each share of flipped labels."""
    data, context = study.cells("noise"), study.contexts["noise"]
    datasets = ordered("dataset", data["dataset"])
    scores = data.assign(mean=data["mean"].where(data["complete"]))
    means = scores.groupby(["method", "value"])["mean"].agg(["mean", "count"]).reset_index()
    notes = [f"The scores are averaged over {study.titles(datasets, 'dataset')}."]
    if (means["count"] < len(datasets)).any():
        notes.append("A mark such as (2/3) means that only 2 of 3 datasets have a full result.")

    def entry(cell: Record) -> TableEntry:
        mark = f" ({cell['count']}/{len(datasets)})" if cell["count"] < len(datasets) else ""
        return TableEntry(fixed(cell["mean"]) or ABSENT, mark=mark)

    rows = in_order(means, ["method", "value"])
    table = pivot(rows, {"method": "Method"}, "value", entry, context, [])
    columns = [f"{value}% flipped" for value in table.columns]
    return parts(markdown(replace(table, columns=columns)), paragraph(*notes))


def _sival_findings(study: Published) -> str:
    (_, (minmin,)), *_, (_, (miles,)) = study.report("sival").tables["sival_claims"].rows
    return paragraph(
        "That paper also makes two claims about one object in the image collection SIVAL, which we",
        f"[tested on other objects](#sival). The claim that minmin fails {minmin.text}.",
        f"The claim that MILES beats MInD {miles.text}.",
    )


def _unlabelled_findings(study: Published) -> str:
    data, context = study.report("unlabelled").data["tables/unlabelled"][0], study.contexts
    changes = data.groupby("dataset")["difference"].mean()
    low, mean, high = (
        signed(x, context["unlabelled"]) for x in changes.agg(["min", "mean", "max"])
    )
    return paragraph(
        f"Giving MILD [unlabelled bags](#unlabelled-bags) changes its AUC by {mean} points on",
        f"average. Over {len(changes)} datasets, the change ranges from {low} to {high}.",
    )


def _picture(study: Published, key: str, name: str, table: str) -> str:
    """A figure, and a link to its table. `refresh_docs` must list the figure, to draw it."""
    (shown,) = (figure for figure in study.report(key).section.figures if figure.name == name)
    link = f"[The full table]({_TABLES}/{name}.md) has {table}."
    return parts(f"![{shown.title}](../figures/{name}.png)", paragraph(link))


PAPER_BLOCKS: dict[str, Callable[[Published], str]] = {
    "headline": _headline,
    "findings": _findings,
    "table5_comparison": _comparison,
    "apr_accuracy": _apr_accuracy,
    "likely_causes": _likely_causes,
    "noise": _noise,
    "sival_findings": _sival_findings,
    "sival_nearest": partial(
        _picture, key="sival", name="sival_nearest", table="the shares for each object"
    ),
    "sival_curves": partial(
        _picture, key="sival", name="sival_curves", table="the difference at each point"
    ),
    "unlabelled_findings": _unlabelled_findings,
    "unlabelled": partial(
        _picture, key="unlabelled", name="unlabelled", table="the difference at each point"
    ),
}
