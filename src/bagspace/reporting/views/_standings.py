"""The methods from best to worst, as the page opens with them."""

import math

from bagspace.reporting._markup import Entry, Table
from bagspace.reporting._results import Context
from bagspace.reporting._significance import Significance
from bagspace.reporting._summary import best_first
from bagspace.reporting._tables import ABSENT, Record, fixed, seconds


def standings(tests: Significance) -> Table:
    """By their score on one dataset, and else by their mean rank."""
    cells, context = tests.cells, tests.context
    if cells["dataset"].nunique() == 1:
        return _on_one_dataset(tests)
    count, rows = len(tests.results), []
    in_the_lead = (cells["best"] | cells["bold"]).groupby(cells["method"])
    leads = tests.best.sum() if context.families else in_the_lead.sum()
    for method, rank in tests.sorted_ranks.items():
        own = tests.results[method].dropna()
        mark = f" ({len(own)}/{count})" if len(own) < count else ""
        mean = Entry(context.shown(own.mean()) or ABSENT, mark=mark)
        entries = [Entry(fixed(rank, 2)), mean, Entry(f"{leads[method]} of {count}")]
        rows.append(([_method(str(method), context)], entries))
    notes = [
        f"Ranks are among {len(tests.ranks)} methods on {tests.counted}, and 1 is best.",
        "Each family counts once, in the mean too. In the lead: with the best mean of a family."
        if context.families
        else "In the lead: best on a dataset, or not significantly worse than the best.",
    ]
    if any(entries[1].mark for _, entries in rows):
        notes.append(
            f"(m/n): a mean over only m of n {tests.units}, and not comparable with the others."
        )
    return Table(
        ["Method"], ["Mean rank", f"Mean {context.score_label}", "In the lead"], rows, notes
    )


def _on_one_dataset(tests: Significance) -> Table:
    cells, context, rows = tests.cells, tests.context, []
    for cell in best_first(cells, context).to_dict("records"):
        score = Entry(context.shown(cell["mean"], cell["se"]) or ABSENT, bold=cell["bold"])
        others = Entry(_against_best(cell)), Entry(seconds(cell["fit_seconds"]))
        rows.append(([_method(cell["method"], context)], [score, *others]))
    notes = ["Mean ± standard error over the test folds."] if cells["se"].notna().any() else []
    if cells["p_corrected"].notna().any():
        notes.append(f"Against the best: a corrected t-test at {context.shown_alpha}.")
    notes.append("Fit: CPU seconds per fold, without the distances that methods share.")
    return Table(["Method"], [context.score_label, "Against the best", "Fit (s)"], rows, notes)


def _against_best(cell: Record) -> str:
    if cell["folds_ok"] < cell["folds"]:
        return f"{cell['folds'] - cell['folds_ok']:.0f} of {cell['folds']:.0f} folds failed"
    if cell["best"]:
        return "best"
    if math.isnan(cell["p_corrected"]):
        return "not tested"
    return "worse" if cell["worse"] else "not shown worse"


def _method(name: str, context: Context) -> str:
    return context.title("method", name) + (" (published)" if name in context.published else "")
