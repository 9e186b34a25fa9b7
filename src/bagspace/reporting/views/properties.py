"""How far each matrix is from Euclidean and from metric."""

from bagspace.experiments import Properties
from bagspace.reporting._markup import Entry
from bagspace.reporting._names import in_order
from bagspace.reporting._paper import as_held, beside_paper, footnotes, paper_table
from bagspace.reporting._report import Report
from bagspace.reporting._results import Results
from bagspace.reporting._tables import IN_BRACKETS, Record, fixed, pivot


def render(view: Properties, results: Results, report: Report) -> None:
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
    report.add_table(output, data, pivot(data, rows, "measure", _entry, context, notes), context)


def _entry(record: Record) -> Entry:
    ours = fixed(record["value"], 2 if record["property"] == "ner" else 1)
    return Entry(ours or "undefined", paper=fixed(record["paper_value"]))
