"""What a comparison of methods shows: its sentences, and the table of standings on the page."""

import math
from collections.abc import Iterable, Iterator

import pandas as pd

from bagspace.reporting.across_datasets.cells import best_first
from bagspace.reporting.across_datasets.score_tables import why_untested
from bagspace.reporting.across_datasets.significance import Significance
from bagspace.reporting.context import Context
from bagspace.reporting.markup import Table, TableEntry
from bagspace.reporting.names import in_prose
from bagspace.reporting.tables import ABSENT, NO_SCORE, Record, fixed, seconds


def verdict(tests: Significance) -> list[str]:
    """Return the sentences that open the page: which method leads, and how sure that is."""
    cells, context = tests.cells, tests.context
    if not cells["complete"].any():
        return [NO_SCORE]
    if tests.friedman:
        sentences = over_all(tests)
    elif context.families and len(tests.results) > 1:
        sentences = [*over_all(tests), *tests.missing_sentences()]
    else:
        parts = (part for _, part in cells.groupby("dataset", sort=False))
        sentences = [sentence for part in parts for sentence in _on_dataset(part, context)]
    if used := set(tests.scores.index) & set(context.development):
        sentences.append(
            f"The held-out ranking leaves out {len(used)} of these datasets, which the config "
            "marks as used in development."
        )
    elif "auto" in tests.ranks and cells["paper_auc"].notna().any():
        sentences.append("AutoMIL was developed on the MInD paper's datasets, which flatters it.")
    sentences += tests.scope_sentences()
    if tests.unranked:
        sentences.append("The table common_datasets ranks all methods on the datasets they share.")
    if fitted := [name for name in tests.offered["method"].unique() if context.ran_here(name)]:
        sentences.append(
            f"Only {in_prose(map(context.marked_title, fitted))} ran here. The other scores are "
            "published ones, on the same test sets, and their times come from another run."
        )
    return [*new_places(tests), *sentences]


def over_all(tests: Significance) -> list[str]:
    """Say which method leads over the datasets or families, and what the tests find."""
    return [leader(tests), *_by_friedman(tests), *tests.wilcoxon_sentences()]


def new_places(tests: Significance) -> list[str]:
    """Say where each newly fitted method ranks among those of a published study."""
    return [_place(name, tests) for name in _fitted_here(tests)] if len(tests.ranks) > 1 else []


def _fitted_here(tests: Significance) -> list[str]:
    return [name for name in tests.ranks.index if tests.context.ran_here(name)]


def leader(tests: Significance) -> str:
    ranks = tests.sorted_ranks
    tied = ranks.index[ranks == ranks.iloc[0]]
    best = f"mean rank, {ranks.iloc[0]:.2f}" if len(tests.results) > 1 else "score"
    return (
        f"Of {len(ranks)} methods on {tests.counted}, {_methods(tied, tests.context)} "
        f"{'has' if len(tied) == 1 else 'share'} the best {best}."
    )


def _on_dataset(cells: pd.DataFrame, context: Context) -> Iterator[str]:
    dataset, metric = context.title("dataset", cells["dataset"].iloc[0]), context.scored_by
    done = best_first(cells[cells["complete"]], context)
    if len(done):
        best = done.iloc[0]
        tied = done[done["best"]]
        most = "highest" if metric.higher_is_better else "lowest"
        lead = f"share the {most}" if len(tied) > 1 else f"has the {most}"
        lead = lead if len(done) > 1 else "has the only complete"
        score = context.shown(best["mean"], best["se"])
        if metric.bounds == (0, 1):
            score += f" out of {metric.scale}"
        yield f"On {dataset}, {_methods(tied['method'], context)} {lead} {metric.spoken}: {score}."
        yield from _against_best(done.drop(tied.index), context)
        if context.chance is not None and not best["p_chance"] <= context.alpha:
            side = "above" if metric.higher_is_better else "below"
            guessed = f"the {context.chance:g} that guessing gives"
            is_untested = pd.isna(best["p_chance"])
            doubt = "was not tested against" if is_untested else f"is not clearly {side}"
            yield f"{'This' if is_untested else 'Even this'} score {doubt} {guessed}."
    if len(failed := cells[~cells["complete"]]):
        yield f"{dataset} has no complete result for {_methods(failed['method'], context)}."


def _against_best(others: pd.DataFrame, context: Context) -> Iterator[str]:
    tested = others.dropna(subset="p_corrected")
    if len(others) and tested.empty:
        cause = why_untested(others.iloc[0].to_dict())
        yield f"With {cause} there is no test of significance, so the order may be chance."
    for is_worse, outcome in ((False, "not significant"), (True, "significant")):
        if len(methods := tested["method"][tested["worse"] == is_worse]):
            yield f"The lead over {_methods(methods, context)} is {outcome}."


def _by_friedman(tests: Significance) -> Iterator[str]:
    if not tests.friedman:
        return
    ranks, context = tests.sorted_ranks, tests.context
    tied = ranks.index[ranks == ranks.iloc[0]]
    if not tests.methods_differ:
        yield f"Friedman's test does not show that the methods differ ({tests.shown_p})."
    else:
        yield f"Friedman's test finds that the methods differ ({tests.shown_p})."
        if behind := [name for name in ranks.index if tests.separates(tied[0], name)]:
            close = [name for name in ranks.index if name not in (*behind, *tied)]
            if len(close) < len(behind):
                but = f" but {_methods(close, context)}" if close else ""
                yield f"Nemenyi's test puts the best ahead of every other method{but}."
            else:
                yield f"Nemenyi's test puts the best ahead of only {_methods(behind, context)}."
        else:
            yield "Yet Nemenyi's test does not separate the best from any other method."
    yield from tests.missing_sentences()


def _place(name: str, tests: Significance) -> str:
    ranks = tests.ranks
    place = (
        f"{tests.context.title('method', name)} is number {1 + (ranks < ranks[name]).sum()} of "
        f"{len(ranks)}, with a mean rank of {ranks[name]:.2f}"
    )
    if not tests.friedman:
        return f"{place} on {tests.counted}."
    apart = [
        other for other in ranks.index if tests.methods_differ and tests.separates(name, other)
    ]
    ahead = int((ranks[apart] > ranks[name]).sum())
    return (
        f"{place}. By Nemenyi's test it is ahead of {ahead or 'none'} of the others, and behind "
        f"{len(apart) - ahead or 'none'}."
    )


def _methods(names: Iterable[str], context: Context) -> str:
    return in_prose(context.title("method", name) for name in names)


def standings(tests: Significance) -> Table:
    """Return the methods from best to worst: by score on one dataset, and else by mean rank."""
    cells, context = tests.cells, tests.context
    if cells["dataset"].nunique() == 1:
        return _standings_on_one_dataset(tests)
    count, rows = len(tests.results), []
    leads = tests.best.sum()
    for method, rank in tests.sorted_ranks.items():
        own = tests.results[method].dropna()
        mark = f" ({len(own)}/{count})" if len(own) < count else ""
        mean = TableEntry(context.shown(own.mean()) or ABSENT, mark=mark)
        entries = [TableEntry(fixed(rank, 2)), mean, TableEntry(f"{leads[method]} of {count}")]
        rows.append(([context.marked_title(str(method))], entries))
    notes = [
        f"Ranks are among {len(tests.ranks)} methods on {tests.counted}, and 1 is best.",
        f"“Best on” counts the {tests.units} where a method has the best mean, by any margin.",
    ]
    if any(entries[1].mark for _, entries in rows):
        notes.append(
            f"A mark such as (8/10) means that the mean covers only 8 of 10 {tests.units}, and "
            "cannot be compared with the others."
        )
    return Table(["Method"], ["Mean rank", f"Mean {context.score_label}", "Best on"], rows, notes)


def _standings_on_one_dataset(tests: Significance) -> Table:
    cells, context, rows = tests.cells, tests.context, []
    for cell in best_first(cells, context).to_dict("records"):
        score = TableEntry(context.shown(cell["mean"], cell["se"]) or ABSENT, bold=cell["bold"])
        others = TableEntry(_standing(cell)), TableEntry(seconds(cell["fit_seconds"]))
        rows.append(([context.marked_title(cell["method"])], [score, *others]))
    notes = []
    if cells["se"].notna().any():
        notes.append("A score is the mean over the test folds ± its standard error.")
    if cells["p_corrected"].notna().any():
        notes.append(f"A corrected t-test at {context.shown_alpha} compares each with the best.")
    notes.append("“Fit” is the CPU time of one fold, without the distances that methods share.")
    return Table(["Method"], [context.score_label, "Against the best", "Fit (s)"], rows, notes)


def _standing(cell: Record) -> str:
    if cell["folds_ok"] < cell["folds"]:
        return f"{cell['folds'] - cell['folds_ok']:.0f} of {cell['folds']:.0f} folds failed"
    if cell["best"]:
        return "best"
    if math.isnan(cell["p_corrected"]):
        return "not tested"
    return "worse" if cell["worse"] else "not clearly worse"
