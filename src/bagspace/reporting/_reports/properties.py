"""Table 4: how far each matrix is from Euclidean and from metric."""

from bagspace.reporting._markup import Cell
from bagspace.reporting._names import in_order
from bagspace.reporting._paper import as_held, beside_paper, footnotes, paper_table
from bagspace.reporting._study import Study
from bagspace.reporting._tables import Record, fixed, pivot, write_table

_NAME = "table4_properties"


def report_properties(study: Study) -> None:
    context = study.context.about("properties")
    keys = ["property", "dataset", "measure"]
    data = in_order(study.properties.reindex(columns=[*keys, "value"]), keys)
    data = beside_paper(data, as_held(paper_table(_NAME)), keys, context)
    notes = [
        "NEF: the negative eigenvalues' share of the spectrum. NER: the most negative eigenvalue "
        "over the largest, in magnitude. NMF: the share of triangle inequalities that fail."
    ]
    if data["paper_value"].notna().any():
        notes.append("In square brackets: the MInD paper's value.")
        notes.append(
            "On a benchmark of n bags NMF is counted as in the paper, which gives (n − 2) / n of "
            "that share."
        )
        notes += footnotes(paper_table(_NAME).dropna(), data["dataset"], context)
    caption = "Table 4. How far the dissimilarity matrices are from Euclidean and from metric."
    rows = {"property": "Property", "dataset": "Dataset"}
    table = pivot(data, rows, "measure", _cell, context, caption=caption, notes=notes)
    write_table(study.table(_NAME), data, table, context)


def _cell(record: Record) -> Cell:
    ours = fixed(record["value"], 2 if record["property"] == "ner" else 1)
    return Cell(ours or "undefined", paper=fixed(record["paper_value"]))
