"""Every published cell beside ours."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

import pandas as pd

from bagspace.datasets.registry import registry
from bagspace.reporting._markup import Cell, Table
from bagspace.reporting._paper import TABLE1_COLUMNS, as_held, cause_of, paper_table, reading_of
from bagspace.reporting._study import Context, Study
from bagspace.reporting._summary import summarize
from bagspace.reporting._tables import Record, write_table

_KEYS = ["dataset", "method", "classifier", "measure", "quantity"]
_VERDICTS = ("matches", "higher", "lower", "not comparable")
_TITLES = {
    "table1_datasets": "1, datasets",
    "table2_point_set": "2, point sets",
    "table3_distribution": "3, distributions",
    "table4_properties": "4, properties",
    "table5_comparison": "5, comparison",
}


def report_reproduction(study: Study) -> None:
    excluded = [
        e
        for name in ("measures", "comparison", "fixed_split")
        for e in study.context.about(name).excluded
    ]
    context = replace(study.context, metric="auc", excluded=excluded)
    records = [
        cell | _judge(cell, context) for part in _parts(study, context) for cell in _records(part)
    ]
    numbers = ["value", "se", "paper_value", "paper_se", "difference", "tolerance"]
    words = ["verdict", "note", "compared_with", "certainty", "cause"]
    data = pd.DataFrame(records, columns=["table", *_KEYS, *numbers, *words])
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
    fixed_split = _scores(study, "fixed_split", ["dataset"], "method", context)
    is_split = comparison["dataset"].isin(_split_datasets())
    ours = pd.concat([comparison[~is_split], fixed_split])
    yield _join("table5_comparison", _published_auc("table5_comparison"), ours, context)


def _split_datasets() -> list[str]:
    return [name for name, info in registry().items() if info.n_training_bags]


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
    found = as_held(paper)[keys].merge(ours, on=keys, how="left").drop(columns=keys)
    return paper.reset_index(drop=True).join(found).assign(table=name)


def _records(part: pd.DataFrame) -> list[dict[str, object]]:
    """Rows without their empty cells."""
    rows = part.to_dict("records")
    return [{str(key): value for key, value in row.items() if pd.notna(value)} for row in rows]


def _judge(cell: Record, context: Context) -> dict[str, object]:
    reading = reading_of(cell)
    difference = round(cell["value"] - cell["paper_value"], 9) if "value" in cell else None
    found: dict[str, object] = {"difference": difference, "note": reading.note}
    if reading.comparable:
        found["compared_with"] = ", ".join(reading.holds.values())
    if (obstacle := _obstacle(cell, context)) or difference is None:
        return found | {"verdict": "not comparable", "note": obstacle}
    tolerance = _tolerance(cell)
    verdict = "matches" if abs(difference) <= tolerance else "higher" if difference > 0 else "lower"
    found |= {"tolerance": tolerance, "verdict": verdict}
    if verdict == "matches":
        return found
    why = cause_of({**cell, "verdict": verdict})
    return found | {"certainty": why.certainty, "cause": why.cause}


def _obstacle(cell: Record, context: Context) -> str:
    """Why the two values cannot be compared, if they cannot."""
    if not (reading := reading_of(cell)).comparable:
        return reading.note
    if not cell.get("complete", True):
        return str(cell["note"])
    if "value" not in cell:
        return "skipped" if cell["dataset"] in context.skipped else "not run"
    return ""


def _tolerance(cell: Record) -> float:
    if cell["quantity"] in TABLE1_COLUMNS:
        # Counts are exact, and the paper rounds the mean size.
        return 0.5 if cell["quantity"] == "mean_bag_size" else 0
    if cell["quantity"] != "auc":
        # A matrix's properties depend on no split, and are printed to one decimal.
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
        "An AUC matches within three of the paper's standard errors or 1 point, a matrix's "
        "property within 0.1, and a count exactly. A cell that the paper mislabelled is compared "
        "with what it holds. Artificial data, a measure that we do not offer and cells with failed "
        "folds are not comparable. reproduction.csv lists every cell."
    ]
    caption = "The MInD paper's published cells, counted by how ours compare."
    return Table(caption, ["Paper's table"], [name.capitalize() for name in columns], rows, notes)
