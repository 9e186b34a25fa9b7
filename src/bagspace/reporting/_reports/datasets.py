"""Table 1: the datasets' sizes."""

import pandas as pd

from bagspace.reporting._markup import Cell, Table
from bagspace.reporting._names import in_order
from bagspace.reporting._paper import TABLE1_COLUMNS, as_held, beside_paper, footnotes, paper_table
from bagspace.reporting._study import Study
from bagspace.reporting._tables import ABSENT, Record, fixed, write_table

_NAME = "table1_datasets"


def report_datasets(study: Study) -> None:
    context = study.context.about("datasets")
    data = study.datasets.reindex(columns=["dataset", *TABLE1_COLUMNS, "classes"])
    data[list(TABLE1_COLUMNS)] = data[list(TABLE1_COLUMNS)].apply(pd.to_numeric)
    printed = paper_table(_NAME).melt("dataset", var_name="quantity")
    held = as_held(printed).pivot(index="dataset", columns="quantity", values="value")
    paper = held[list(TABLE1_COLUMNS)].reset_index()
    data = beside_paper(in_order(data, ["dataset"]), paper, ["dataset"], context)
    data["classes"] = [text if isinstance(text, str) else "" for text in data.pop("classes")]
    with_classes = any(data["classes"])
    rows = [
        (
            [context.title("dataset", record["dataset"])],
            [_cell(record, name) for name in TABLE1_COLUMNS]
            + [Cell(record["classes"])] * with_classes,
        )
        for record in data.to_dict("records")
    ]
    notes = ["A bag's size is its number of instances."]
    if data["paper_instances"].notna().any():
        notes.append("In square brackets: the MInD paper's value.")
        notes += footnotes(printed, data["dataset"], context)
    columns = [*TABLE1_COLUMNS.values(), *(["Bags by class"] * with_classes)]
    table = Table("Table 1. The datasets.", ["Dataset"], columns, rows, notes)
    write_table(study.table(_NAME), data, table, context)


def _cell(record: Record, name: str) -> Cell:
    ours = fixed(record[name], 1 if name == "mean_bag_size" else 0)
    return Cell(ours or ABSENT, paper=fixed(record[f"paper_{name}"], 0))
