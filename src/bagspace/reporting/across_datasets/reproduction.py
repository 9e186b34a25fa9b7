"""Comparing each number that the MInD paper prints with ours, and judging whether they match."""

from collections import Counter
from dataclasses import replace

import pandas as pd

from bagspace.experiments import PrintedTable, Verdicts
from bagspace.reporting.across_datasets.cells import summarize
from bagspace.reporting.across_datasets.paper import (
    TABLE1_COLUMNS,
    as_held,
    cause_of,
    printed_values,
    reading_of,
)
from bagspace.reporting.context import Context, Results
from bagspace.reporting.markup import Row, Table, TableEntry
from bagspace.reporting.page.section import Captioned, Finding
from bagspace.reporting.report import Report
from bagspace.reporting.tables import Record, estimate

_KEYS = ["dataset", "method", "classifier", "measure", "quantity"]
_NUMBERS = ["value", "se", "paper_value", "paper_se", "difference", "tolerance"]
_WORDS = ["verdict", "note", "compared_with", "certainty", "cause"]
_VERDICTS = ("matches", "higher", "lower", "not comparable")


def add_verdicts(view: Verdicts, results: Results, report: Report) -> None:
    """Add the counts of matching cells, the list of differing ones, and a sentence on them."""
    context = replace(results.study_context.about(*view.also_reads), metric="auc", published=())
    ours = _our_values(view, results, context)
    cells = [cell for table in view.printed for cell in _beside(table, ours)]
    columns = ["table", *_KEYS, *_NUMBERS, *_WORDS]
    judged = pd.DataFrame([cell | _judge(cell, context) for cell in cells])
    judged = judged.reindex(columns=[*columns, "was_run"])
    output, section = view.tables[0], report.section
    report.add_table(output, judged[columns], _counts(view, judged), context, on_page=False)
    section.paper = Captioned(output, report.tables[output.name])
    section.differing = _differing(view, judged, context)
    section.findings.append(Finding("Against the paper", _agreement(judged), "paper"))


def _our_values(view: Verdicts, results: Results, context: Context) -> pd.DataFrame:
    """A row for each value that the study has of a benchmark, with its `source`."""
    sizes = results.datasets.reindex(columns=["dataset", *TABLE1_COLUMNS])
    properties = results.properties.reindex(columns=["property", "dataset", "measure", "value"])
    parts = [
        sizes.melt("dataset", var_name="quantity").assign(source="datasets"),
        properties.rename(columns={"property": "quantity"}).assign(source="properties"),
    ]
    for name in view.also_reads:
        cells = summarize(results.scores_of(name), _KEYS[:1], _KEYS[1:4], context)
        cells = cells[[*_KEYS[:4], "mean", "se", "complete", "note"]]
        parts.append(cells.rename(columns={"mean": "value"}).assign(source=name, quantity="auc"))
    ours = pd.concat([part.astype(object) for part in parts])
    ours = ours.fillna(dict.fromkeys(_KEYS, "")).assign(value=pd.to_numeric(ours["value"]))
    return ours[~ours["dataset"].isin(context.own) & ~ours["measure"].isin(context.own_measures)]


def _beside(table: PrintedTable, ours: pd.DataFrame) -> list[dict[str, object]]:
    """Pair each printed cell with our value for it. Missing values are left out of the dicts."""
    printed = printed_values(table.name, _KEYS).assign(table=table.name, source=table.source)
    keys = [*_KEYS, "source"]
    found = as_held(printed)[keys].astype(object).merge(ours, on=keys, how="left")
    rows = printed.join(found.drop(columns=keys)).to_dict("records")
    return [{str(key): value for key, value in row.items() if pd.notna(value)} for row in rows]


def _judge(cell: Record, context: Context) -> dict[str, object]:
    """Return a cell's verdict and, if our value differs, the cause as far as it is known."""
    reading, was_run = reading_of(cell), "value" in cell or "complete" in cell
    found: dict[str, object] = {"verdict": "not comparable", "note": reading.note}
    if "value" in cell:
        found["difference"] = difference = round(cell["value"] - cell["paper_value"], 9)
    if not reading.comparable:
        return found | {"was_run": True}
    held = reading.holds.get("measure") or reading.holds.get("dataset")
    found |= {"compared_with": held, "was_run": was_run}
    if not was_run:
        return found | {"note": "skipped" if cell["dataset"] in context.skipped else "not run"}
    if not cell.get("complete", True):
        return found | {"note": cell["note"]}
    found["tolerance"] = tolerance = _tolerance(cell)
    if abs(difference) <= tolerance:
        return found | {"verdict": "matches"}
    found["verdict"] = "higher" if difference > 0 else "lower"
    why = cause_of({**cell, **found})
    return found | {"certainty": why.certainty, "cause": why.cause}


def _tolerance(cell: Record) -> float:
    if cell["quantity"] in TABLE1_COLUMNS:
        # Counts are exact, and the paper rounds the mean size.
        return 0.5 if cell["quantity"] == "mean_bag_size" else 0
    if cell["quantity"] != "auc":
        # A matrix's properties depend on no split, and are printed to one decimal.
        return 0.1
    return round(max(1.0, 3 * float(cell.get("paper_se", 0))), 9)


def _counts(view: Verdicts, judged: pd.DataFrame) -> Table:
    verdicts = judged["verdict"].where(judged["was_run"], "not run")
    counts, columns = Counter(zip(judged["table"], verdicts, strict=True)), (*_VERDICTS, "not run")
    rows = [
        ([table.title], [TableEntry(str(counts[table.name, verdict])) for verdict in columns])
        for table in view.printed
    ]
    notes = [
        "An AUC matches within three of the paper's standard errors or 1 point, a matrix's "
        "property within 0.1, and a count exactly. A cell that the paper mislabelled is compared "
        "with what it holds. Artificial data, a measure that we do not offer and cells with failed "
        "folds are not comparable. reproduction.csv lists every cell."
    ]
    return Table(["Paper's table"], [name.capitalize() for name in columns], rows, notes)


def _differing(view: Verdicts, judged: pd.DataFrame, context: Context) -> Table:
    """Each cell of the paper that ours is higher or lower than, and why."""
    numbers = {table.name: table.title.partition(",")[0] for table in view.printed}
    rows: list[Row] = []
    for cell in judged[judged["verdict"].isin(["higher", "lower"])].to_dict("records"):
        quantity = cell["quantity"]
        names = [context.title(k, cell[k]) for k in ("method", "measure", "classifier") if cell[k]]
        names += [] if quantity == "auc" else [TABLE1_COLUMNS.get(quantity, quantity.upper())]
        name = ", ".join(names)
        if isinstance(held := cell["compared_with"], str):
            name += f"; ours: {context.title('dataset', context.title('measure', held))}"
        is_count = quantity in TABLE1_COLUMNS and quantity != "mean_bag_size"
        digits = 0 if is_count else 2 if quantity == "ner" else 1
        texts = [
            estimate(cell["value"], cell["se"], digits),
            estimate(cell["paper_value"], cell["paper_se"], min(digits, 1)),
            f"{cell['difference']:+.{digits}f}",
        ]
        cause = ": ".join(filter(None, [cell["certainty"].capitalize(), cell["cause"]]))
        labels = [numbers[cell["table"]], context.title("dataset", cell["dataset"]), name, cause]
        rows.append((labels, [TableEntry(text) for text in texts]))
    notes = ["AUC × 100 ± standard error, unless the cell names another quantity."]
    return Table(
        ["Table", "Dataset", "Cell", "Cause"], ["Ours", "Paper", "Difference"], rows, notes
    )


def _agreement(judged: pd.DataFrame) -> str:
    compared = judged[judged["verdict"] != "not comparable"]
    if compared.empty:
        return "No cell of the MInD paper's tables can be compared with this study."
    counts = Counter(compared["verdict"])
    aucs = Counter(compared.loc[compared["quantity"] == "auc", "verdict"])
    among = f" Among the AUCs, {aucs['matches']} of {aucs.total()} match." if aucs else ""
    return (
        f"Ours match {counts['matches']} of the {len(compared)} cells of the MInD paper's tables "
        f"that can be compared, and are higher in {counts['higher']} and lower in "
        f"{counts['lower']}.{among} Its other {len(judged) - len(compared)} cells were not run or "
        "are not comparable."
    )
