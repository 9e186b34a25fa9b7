"""Tables that describe the data: sizes (Table 1) and properties of the matrices (Table 4)."""

import pandas as pd

from bagspace.experiments import Properties, Sizes
from bagspace.reporting.across_datasets.paper import (
    TABLE1_COLUMNS,
    as_held,
    beside_paper,
    footnotes,
    paper_table,
)
from bagspace.reporting.context import Results
from bagspace.reporting.markup import Table, TableEntry
from bagspace.reporting.names import in_order
from bagspace.reporting.report import Report
from bagspace.reporting.tables import ABSENT, IN_BRACKETS, Record, fixed, pivot

_TEXTS = {"classes": "Bags by class", "target": "Target", "scaling": "Scaling"}


def add_sizes(view: Sizes, results: Results, report: Report) -> None:
    """Add the table of each dataset's numbers of bags, features and instances."""
    (output,), context = view.tables, results.context
    described = ["classes", *(["target"] if "target" in results.datasets else [])]
    data = results.datasets.reindex(columns=["dataset", *TABLE1_COLUMNS, *described])
    data[list(TABLE1_COLUMNS)] = data[list(TABLE1_COLUMNS)].apply(pd.to_numeric)
    printed = paper_table(output.name).melt("dataset", var_name="quantity")
    held = as_held(printed).pivot(index="dataset", columns="quantity", values="value")
    paper = held[list(TABLE1_COLUMNS)].reset_index()
    data = beside_paper(in_order(data, ["dataset"]), paper, ["dataset"], context)
    for name in described:
        data[name] = [text if isinstance(text, str) else "" for text in data.pop(name)]
    if context.scalings:
        described.append("scaling")
        data["scaling"] = [context.scalings.get(name, "") for name in data["dataset"]]
    texts = {name: _TEXTS[name] for name in described if any(data[name])}
    rows = [
        (
            [context.title("dataset", record["dataset"])],
            [_size_entry(record, name) for name in TABLE1_COLUMNS]
            + [TableEntry(record[name]) for name in texts],
        )
        for record in data.to_dict("records")
    ]
    notes = ["A bag's size is its number of instances."]
    if both := [context.title("dataset", name) for name in context.fixed_test]:
        notes.append(f"{', '.join(both)}: the training and the test set together.")
    if data["paper_instances"].notna().any():
        notes.append(IN_BRACKETS)
        notes += footnotes(printed, data["dataset"], context)
    table = Table(["Dataset"], [*TABLE1_COLUMNS.values(), *texts.values()], rows, notes)
    report.add_table(output, data, table, context)


def _size_entry(record: Record, name: str) -> TableEntry:
    ours = fixed(record[name], 1 if name == "mean_bag_size" else 0)
    return TableEntry(ours or ABSENT, paper=fixed(record[f"paper_{name}"], 0))


def add_properties(view: Properties, results: Results, report: Report) -> None:
    """Add the table of how far each dissimilarity matrix is from Euclidean and from metric."""
    (output,), context = view.tables, results.context
    printed = paper_table(output.name)
    keys = ["property", "dataset", "measure"]
    data = in_order(results.properties.reindex(columns=[*keys, "value"]), keys)
    data = beside_paper(data, as_held(printed), keys, context)
    notes = [
        "NEF: the negative eigenvalues' share of the spectrum. NER: the most negative eigenvalue "
        "over the largest, in magnitude. NMF: the share of triangle inequalities that fail."
    ]
    if data["paper_value"].notna().any():
        notes.append(IN_BRACKETS)
        notes.append(
            "On a benchmark of n bags NMF is counted as in the paper, which gives (n − 2) / n of "
            "that share."
        )
        notes += footnotes(printed.dropna(), data["dataset"], context)
    rows = {"property": "Property", "dataset": "Dataset"}
    report.add_table(
        output, data, pivot(data, rows, "measure", _property_entry, context, notes), context
    )


def _property_entry(record: Record) -> TableEntry:
    ours = fixed(record["value"], 2 if record["property"] == "ner" else 1)
    return TableEntry(ours or "undefined", paper=fixed(record["paper_value"]))
