"""Tables that sum up the reports' own, for the page and the docs."""

import math
from collections.abc import Mapping
from typing import Any

import pandas as pd

from bagspace.reporting._markup import Cell, Row, Table
from bagspace.reporting._paper import TABLE1_COLUMNS
from bagspace.reporting._study import Context
from bagspace.reporting._tables import ABSENT, Record, fixed
from bagspace.reporting.page.results import Results

COMPARISON = "table5_extended"
_DOUBTFUL = "perhaps worse"


def standings(results: Results, *, first: int | None = None) -> Table:
    """The methods from best to worst: by their score on one dataset, else by their mean rank.

    Over several datasets, `first` keeps only so many.
    """
    data, context = results.data(COMPARISON), results.context(COMPARISON)
    if data["dataset"].nunique() == 1:
        return _on_one_dataset(results, data, context)
    tests = results.tests()
    ranked = data[data["dataset"].isin(tests["datasets"]) & data["complete"]]
    count, rows = len(tests["datasets"]), []
    for method, rank in sorted(tests["ranks"].items(), key=lambda pair: pair[1])[:first]:
        own = ranked[ranked["method"] == method]
        mark = f" ({len(own)}/{count})" if len(own) < count else ""
        mean = Cell(fixed(own["mean"].mean()) or ABSENT, mark=mark)
        cells = [Cell(fixed(rank, 2)), mean, Cell(f"{own['bold'].sum()} of {count}")]
        rows.append(([_method(method, context)], cells))
    notes = [
        f"Ranks are among {len(tests['ranks'])} methods on {count} datasets, and 1 is best.",
        "In the lead: best on a dataset, or not worse than the best by a paired t-test.",
    ]
    if any(cells[1].mark for _, cells in rows):
        notes.append("(m/n): a mean over only m of n datasets, and not comparable with the others.")
    columns = ["Mean rank", f"Mean {context.score_label}", "In the lead"]
    return Table("", ["Method"], columns, rows, notes)


def differing_cells(results: Results) -> Table:
    """Each cell of the paper that ours is higher or lower than."""
    data, context = results.data("reproduction"), results.context("reproduction")
    rows: list[Row] = []
    for cell in data[data["verdict"].isin(["higher", "lower"])].to_dict("records"):
        quantity = cell["quantity"]
        keys = [key for key in ("method", "measure", "classifier") if cell[key]]
        names = [context.title(key, cell[key]) for key in keys]
        names += [] if quantity == "auc" else [TABLE1_COLUMNS.get(quantity, quantity.upper())]
        is_count = quantity in TABLE1_COLUMNS and quantity != "mean_bag_size"
        digits = 0 if is_count else 2 if quantity == "ner" else 1
        numbers = [
            estimate(cell["value"], cell["se"], digits),
            estimate(cell["paper_value"], cell["paper_se"], min(digits, 1)),
            f"{cell['difference']:+.{digits}f}",
        ]
        table = cell["table"].removeprefix("table").partition("_")[0]
        name = ", ".join(names)
        if held := cell["compared_with"]:
            name += f" (ours: {context.title('dataset', context.title('measure', held))})"
        cause = ": ".join(filter(None, [cell["certainty"].capitalize(), cell["cause"]]))
        labels = [table, context.title("dataset", cell["dataset"]), name, cause]
        rows.append((labels, [Cell(text) for text in numbers]))
    notes = ["AUC × 100 ± standard error, unless the cell names another quantity."]
    columns = ["Ours", "Paper", "Difference"]
    return Table("", ["Table", "Dataset", "Cell", "Cause"], columns, rows, notes)


def failures(results: Results) -> list[dict[str, Any]]:
    """The folds that did not finish, gathered by method and status, with the commonest message."""
    scores, context = results.scores, results.context("table1_datasets")
    found = []
    for _, folds in scores[scores["status"] != "ok"].groupby(["method", "status"], sort=False):
        messages = folds["message"].value_counts()
        places = [
            f"{experiment}: {', '.join(context.title('dataset', d) for d in names.unique())}"
            for experiment, names in folds.groupby("experiment", sort=False)["dataset"]
        ]
        found.append(
            {
                "method": context.title("method", folds["method"].iloc[0]),
                "status": folds["status"].iloc[0],
                "count": len(folds),
                "places": places,
                "message": messages.index[0],
                "other_messages": len(messages) - 1,
            }
        )
    return found


def omissions(contexts: Mapping[str, Context]) -> list[str]:
    """Sentences on the datasets and pairs that the configuration leaves out."""
    everything = contexts["datasets"]
    sentences = Context(skipped=everything.skipped, titles=everything.titles).omissions()
    for key, context in contexts.items():
        if own := [entry for entry in context.excluded if entry["experiment"] == key]:
            left_out = Context(excluded=own, titles=context.titles).omissions()
            sentences += [f"Experiment “{key}”. {sentence}" for sentence in left_out]
    return sentences


def estimate(mean: float, error: float, digits: int = 1) -> str:
    """A mean, and its standard error if it has one."""
    return " ± ".join(filter(None, [fixed(mean, digits), fixed(error, digits)]))


def seconds(value: float) -> str:
    """A time, to two digits or in whole seconds."""
    if not value > 0:
        return ABSENT
    return fixed(value, min(4, max(0, 1 - math.floor(math.log10(value)))))


def _on_one_dataset(results: Results, data: pd.DataFrame, context: Context) -> Table:
    folds = results.scores.query("experiment == 'comparison' and status == 'ok'")
    times = folds.groupby("method")["fit_seconds"].mean()
    rows = []
    for cell in data.sort_values(["complete", "mean"], ascending=False).to_dict("records"):
        score = Cell(estimate(cell["mean"], cell["se"]) or ABSENT, bold=cell["bold"])
        time = seconds(times.get(cell["method"], math.nan))
        verdict = _against_best(cell, context.alpha)
        rows.append(([_method(cell["method"], context)], [score, Cell(verdict), Cell(time)]))
    notes = ["Mean ± standard error over the test folds."] if data["se"].notna().any() else []
    if data["p_paired"].notna().any():
        notes.append(f"Against the best: a paired t-test at {100 * context.alpha:g}%.")
    if any(cells[1].text == _DOUBTFUL for _, cells in rows):
        notes.append("Perhaps: not once the test allows for overlapping training sets.")
    notes.append("Fit: CPU seconds per fold, without the distances that methods share.")
    return Table("", ["Method"], [context.score_label, "Against the best", "Fit (s)"], rows, notes)


def _against_best(cell: Record, alpha: float) -> str:
    if cell["folds_ok"] < cell["folds"]:
        return f"{cell['folds'] - cell['folds_ok']:.0f} of {cell['folds']:.0f} folds failed"
    if math.isnan(cell["p_paired"]):
        return "best" if cell["bold"] else "not tested"
    if cell["bold"]:
        return "not shown worse"
    return _DOUBTFUL if cell["p_corrected"] >= alpha else "worse"


def _method(name: str, context: Context) -> str:
    return context.title("method", name) + (" (published)" if name in context.published else "")
