"""Every published cell beside ours."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

import pandas as pd

from bagspace.reporting._markup import Cell, Table
from bagspace.reporting._paper import TABLE1_COLUMNS, paper_table
from bagspace.reporting._study import Context, Study
from bagspace.reporting._summary import summarize
from bagspace.reporting._tables import Record, write_table

_KEYS = ["dataset", "method", "classifier", "measure", "quantity"]
_VERDICTS = ("matches", "higher", "lower", "not comparable")
_ARTIFICIAL = tuple(
    f"{name}{size}" for name in ("concept", "distribution", "multiconcept") for size in (25, 50)
)
_TITLES = {
    "table1_datasets": "1, datasets",
    "table2_point_set": "2, point sets",
    "table3_distribution": "3, distributions",
    "table4_properties": "4, properties",
    "table5_comparison": "5, comparison",
}


def report_reproduction(study: Study) -> None:
    excluded = [
        e for name in ("measures", "comparison") for e in study.context.about(name).excluded
    ]
    context = replace(study.context, metric="auc", excluded=excluded)
    records = [
        cell | _judge(cell, context) for part in _parts(study, context) for cell in _records(part)
    ]
    numbers = ["value", "se", "paper_value", "paper_se", "difference", "tolerance"]
    data = pd.DataFrame(records, columns=["table", *_KEYS, *numbers, "verdict", "note"])
    write_table(study.table("reproduction"), data, _counts(data), context)


def _parts(study: Study, context: Context) -> Iterator[pd.DataFrame]:
    """Each of the paper's tables with a row per cell, and our `value` where we have one."""
    sizes = study.datasets.reindex(columns=["dataset", *TABLE1_COLUMNS])
    yield _join(
        "table1_datasets",
        paper_table("table1_datasets").melt("dataset", var_name="quantity"),
        sizes.melt("dataset", var_name="quantity"),
        context,
    )
    measures = _scores(study, "measures", ["classifier", "dataset"], "measure", context)
    for name in ("table2_point_set", "table3_distribution"):
        yield _join(name, _published_auc(name).assign(method="mind"), measures, context)
    properties = study.properties.reindex(columns=["property", "dataset", "measure", "value"])
    yield _join(
        "table4_properties",
        paper_table("table4_properties").rename(columns={"property": "quantity"}),
        properties.rename(columns={"property": "quantity"}),
        context,
    )
    comparison = _scores(study, "comparison", ["dataset"], "method", context)
    yield _join("table5_comparison", _published_auc("table5_comparison"), comparison, context)


def _published_auc(name: str) -> pd.DataFrame:
    return paper_table(name).rename(columns={"auc": "value"}).assign(quantity="auc")


def _scores(
    study: Study, experiment: str, rows: list[str], column: str, context: Context
) -> pd.DataFrame:
    cells = summarize(study.experiment(experiment), rows, [column], context)
    kept = cells[[*rows, column, "mean", "se", "complete", "note"]]
    return kept.rename(columns={"mean": "value"})


def _join(name: str, paper: pd.DataFrame, ours: pd.DataFrame, context: Context) -> pd.DataFrame:
    keys = [key for key in _KEYS if key in paper and key in ours]
    ours = ours[~ours["dataset"].isin(list(context.own))].astype(dict.fromkeys(keys, str))
    ours = ours.assign(value=pd.to_numeric(ours["value"]))
    paper = paper.dropna(subset="value").rename(columns={"value": "paper_value", "se": "paper_se"})
    return paper.merge(ours, on=keys, how="left").assign(table=name)


def _records(part: pd.DataFrame) -> list[dict[str, object]]:
    """Rows without their empty cells."""
    rows = part.to_dict("records")
    return [{str(key): value for key, value in row.items() if pd.notna(value)} for row in rows]


def _judge(cell: Record, context: Context) -> dict[str, object]:
    difference = round(cell["value"] - cell["paper_value"], 9) if "value" in cell else None
    if (obstacle := _obstacle(cell, context)) or difference is None:
        return {"difference": difference, "verdict": "not comparable", "note": obstacle}
    tolerance = _tolerance(cell)
    verdict = "matches" if abs(difference) <= tolerance else "higher" if difference > 0 else "lower"
    return {"difference": difference, "tolerance": tolerance, "verdict": verdict}


def _obstacle(cell: Record, context: Context) -> str:
    """Why the two values cannot be compared, if they cannot."""
    dataset = cell["dataset"]
    if not cell.get("complete", True):
        return str(cell["note"])
    if "value" not in cell:
        return "skipped" if dataset in context.skipped else "not run"
    if dataset in _ARTIFICIAL:
        return "the paper gives no parameters for its artificial data"
    if dataset in ("web1", "web4"):
        return "the paper mixes two versions of the Web data"
    return ""


def _tolerance(cell: Record) -> float:
    if cell["quantity"] in TABLE1_COLUMNS:
        # Counts are exact, and the paper rounds the mean size.
        return 0.5 if cell["quantity"] == "mean_bag_size" else 0
    if cell["quantity"] == "ner":
        # A ratio printed to one decimal, for which a whole point would excuse anything.
        return 0.1
    return round(max(1.0, 3 * float(cell.get("paper_se", 0))), 9)


def _counts(data: pd.DataFrame) -> Table:
    absent = data["note"].isin(["skipped", "not run"])
    counts = Counter(zip(data["table"], data["verdict"].mask(absent, "not run"), strict=True))
    columns = (*_VERDICTS, "not run")
    rows = [
        ([title], [Cell(str(counts[name, verdict])) for verdict in columns])
        for name, title in _TITLES.items()
    ]
    notes = [
        "An AUC, NEF or NMF matches within three of the paper's standard errors or 1 point, "
        "an NER within 0.1, and a count exactly. Artificial data, Web and cells with failed folds "
        "are not comparable. reproduction.csv lists every cell."
    ]
    caption = "The MInD paper's published cells, counted by how ours compare."
    return Table(caption, ["Paper's table"], [name.capitalize() for name in columns], rows, notes)
