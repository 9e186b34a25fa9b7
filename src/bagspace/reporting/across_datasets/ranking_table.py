"""The tables that rank methods: a row for each method, and a column for each family of datasets."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

import pandas as pd

from bagspace.datasets.registry import registry
from bagspace.experiments import ByFamily, HeldOut, OnCommonDatasets, TableOutput
from bagspace.io.errors import counted
from bagspace.reporting.across_datasets.conclusions import leader, new_places, over_all
from bagspace.reporting.across_datasets.rank_diagram import add_rank_figure
from bagspace.reporting.across_datasets.score_tables import with_origin
from bagspace.reporting.across_datasets.significance import Significance, rankings, record
from bagspace.reporting.context import STAR, Context, Results
from bagspace.reporting.markup import Row, Table, TableEntry
from bagspace.reporting.names import TITLES, in_prose, ordered
from bagspace.reporting.report import Report
from bagspace.reporting.tables import ABSENT, fixed
from bagspace.tasks.catalog import METRICS

_MOST_NAMED = 20
_SCALINGS = {
    "dataset": "features scaled over all bags, test bags included",
    "fold": "any scaling learned on the training bags",
    "none": "unscaled features",
}


def add_families(view: ByFamily, results: Results, report: Report) -> None:
    """Add the ranking over all datasets. Against a published study, it opens the page."""
    (output,), context, cells = view.tables, results.context, results.method_cells
    ranked = rankings(cells, context)
    if context.published_run:
        # A metric under which none of the user's methods ran says nothing about them.
        ranked = [t for t in ranked if any(map(context.ran_here, t.cells["method"]))] or ranked
        caption, notes = [*_contents(ranked, context), *_origin(context)], []
        if shaped := _shaped_automil(ranked, context):
            caption.append(
                f"AutoMIL, or an earlier version of it, was developed on {len(shaped)} of these "
                "datasets (named below), which flatters it."
            )
            notes.append(f"AutoMIL was shaped by {_titles(shaped, context)}.")
        output = replace(output, caption=" ".join(caption))
        _add_table(output, ranked, context, report, *notes)
        add_rank_figure(view.figures[0], ranked[0], cells, context, report, needs_test=False)
        report.section.leading = [f"table-{output.name}", f"figure-{view.figures[0].name}"]
    else:
        _add_table(output, ranked, context, report)
    if others := [leader(tests) for tests in ranked[1:] if len(tests.ranks) > 1]:
        report.add_finding(output, " ".join(["Each metric is ranked apart.", *others]))


def add_held_out(view: HeldOut, results: Results, report: Report) -> None:
    """Add the ranking on the datasets that were not used in development."""
    (output,), context, cells = view.tables, results.context, results.method_cells
    is_used = cells["dataset"].isin(list(context.development))
    used, others = ordered("dataset", cells["dataset"][is_used]), cells[~is_used]
    ranked = rankings(others, context)
    report.documents[view.documents[0]] = record(ranked) | {"development": used}

    first, titles = ranked[0], _titles(used, context) or "none of this study's datasets"
    _add_table(output, ranked, context, report, f"The table leaves out {titles}.")
    add_rank_figure(view.figures[0], first, others, context, report, on_page=bool(first.friedman))
    _add_leader(output, first, report)


def add_common(view: OnCommonDatasets, results: Results, report: Report) -> None:
    """Add the ranking of all methods, if the other rankings had to leave some out."""
    (output,), context, cells = view.tables, results.context, results.method_cells
    if not any(tests.unranked for tests in rankings(cells, context)):
        report.add_table(output, _data([]), Table([], [], []), context)
        return
    ranked, notes = rankings(cells, context, of_all=True), []
    is_used = cells["dataset"].isin(list(context.development))
    if used := set(ranked[0].scores.index) & set(context.development):
        held_out = rankings(cells[~is_used], context, of_all=True)
        if set(held_out[0].ranks.index) == set(ranked[0].ranks.index):
            ranked, notes = held_out, ["The datasets that were used in development are left out."]
        else:
            notes = [f"The datasets of development are included: {_titles(used, context)}."]
    _add_table(output, ranked, context, report, *notes)
    _add_leader(output, ranked[0], report)


def _add_leader(output: TableOutput, tests: Significance, report: Report) -> None:
    if len(tests.ranks) > 1:
        report.add_finding(output, " ".join([*over_all(tests), *new_places(tests)]))


@dataclass(frozen=True)
class _Column:
    """Some datasets of one ranking, whose mean is shown. They are a family, or one dataset."""

    title: str
    family: str
    metric: str
    datasets: list[str]
    is_family: bool

    def means(self, tests: Significance) -> pd.Series:
        """Each method's mean. A method that lacks a result on one of the datasets has none."""
        return tests.scores.loc[self.datasets].mean(skipna=False)


def _add_table(
    output: TableOutput, ranked: list[Significance], context: Context, report: Report, *notes: str
) -> None:
    shown = [(tests, _columns(tests, ranked)) for tests in ranked if len(tests.results)]
    methods = list(dict.fromkeys(name for tests, _ in shown for name in tests.sorted_ranks.index))
    parts = [part for tests, own in shown for part in _entries(tests, own, tests is ranked[0])]
    rows: list[Row] = [
        ([context.marked_title(name)], [own.get(name, TableEntry(ABSENT)) for _, own in parts])
        for name in methods
    ]
    origin = [] if STAR in output.caption else _origin(context)
    table = Table(
        ["Method"],
        [title for title, _ in parts],
        rows,
        [*_notes(ranked, shown, rows, context), *origin, *notes],
        is_compact=True,
        marked=[place for place, name in enumerate(methods) if context.ran_here(name)],
    )
    report.add_table(output, with_origin(_data(shown), context), table, context)


def _columns(tests: Significance, ranked: list[Significance]) -> list[_Column]:
    """A column for each family, or for each dataset where families do not count or are too few."""
    context, groups = tests.context, dict[tuple[str, str], list[str]]()
    is_grouped = bool(context.families or context.published_run)
    is_grouped &= len({_family(name, context) for name in _datasets(ranked)}) > 1
    for name in (name for members in tests.members.values() for name in members):
        metric = context.metrics[name] if context.mixed else context.metric
        groups.setdefault((_family(name, context) if is_grouped else name, metric), []).append(name)
    columns = []
    for (name, metric), members in groups.items():
        title = context.title("family" if is_grouped else "dataset", name)
        title += f" ({len(members)})" if is_grouped else ""
        title += f", {METRICS[metric].title}" if context.mixed or tests is not ranked[0] else ""
        columns.append(_Column(title, _family(members[0], context), metric, members, is_grouped))
    return columns


def _family(dataset: str, context: Context) -> str:
    is_ours = dataset in TITLES["dataset"] and dataset not in context.own
    return context.families.get(dataset) or (registry()[dataset].family if is_ours else dataset)


def _entries(
    tests: Significance, columns: list[_Column], is_first: bool
) -> Iterator[tuple[str, dict[str, TableEntry]]]:
    """Each column's title and its entries by method, starting with the mean ranks."""
    context, ranks = tests.context, tests.ranks
    if is_first or len(tests.results) > 1:
        title = "Mean rank" if is_first else f"Mean rank, {context.scored_by.title}"
        is_best = ranks == ranks.min()
        yield title, {n: TableEntry(fixed(ranks[n], 2), bold=bool(is_best[n])) for n in ranks.index}
    for column in columns:
        means = column.means(tests).round(10)
        best = means.max() if context.scored_by.higher_is_better else means.min()
        entries = {
            str(name): TableEntry(context.shown(mean) or "none", bold=bool(mean == best))
            for name, mean in means.items()
        }
        yield column.title, entries


def _data(shown: list[tuple[Significance, list[_Column]]]) -> pd.DataFrame:
    """The table's CSV file, with a row for each score."""
    records = [
        {
            "family": column.family,
            "dataset": ", ".join(column.datasets),
            "method": method,
            "metric": column.metric,
            "mean": mean,
            "datasets_ok": tests.scores.loc[column.datasets, method].count(),
            "datasets": len(column.datasets),
            "mean_rank": tests.ranks[method],
        }
        for tests, columns in shown
        for column in columns
        for method, mean in column.means(tests)[tests.sorted_ranks.index].items()
    ]
    return pd.DataFrame(records) if records else pd.DataFrame(columns=["family", "method"])


def _notes(
    ranked: list[Significance],
    shown: list[tuple[Significance, list[_Column]]],
    rows: Sequence[Row],
    context: Context,
) -> Iterator[str]:
    first, texts = ranked[0], {entry.text for _, entries in rows for entry in entries}
    yield f"The scores are {first.context.score_label}, and the best of each column is bold."
    if others := [tests.context.score_label for tests, _ in shown[1:]]:
        yield f"The last columns show {in_prose(others)} instead, and are ranked apart."
    yield from filter(None, [first.context.scored_by.note])
    if any(column.is_family for _, columns in shown for column in columns):
        yield "A column is the mean over a family of related datasets, counted in parentheses."
        if len(_datasets(ranked)) <= _MOST_NAMED:
            yield f"The datasets are {_titles(_datasets(ranked), context)}."
    yield "Rank 1 is best." if first.friedman else f"The mean rank is over {first.counted}."
    if "none" in texts:
        yield "“none” means that a fold failed or a dataset was excluded."
    if ABSENT in texts:
        yield "A dash means that the method did not run on all the datasets that are ranked there."
    yield from first.sentences(of_reference=False)
    for tests in ranked[1:]:
        yield from tests.scope_sentences()
    failed = {name for tests in ranked for name in tests.cells["dataset"]} - {*_datasets(ranked)}
    if failed:
        yield f"No method has a complete result on {_titles(failed, context)}, so it is not ranked."


def _contents(ranked: list[Significance], context: Context) -> Iterator[str]:
    methods = dict.fromkeys(name for tests in ranked for name in tests.ranks.index)
    own = [f"{context.title('method', n)} ({STAR})" for n in methods if context.ran_here(n)]
    others = counted(len(methods) - len(own), "other method" if own else "method")
    datasets = counted(len(_datasets(ranked)), "dataset")
    yield f"{in_prose([*own, others])} on {datasets}, in order of mean rank."


def _origin(context: Context) -> Iterator[str]:
    """Say where the published scores come from."""
    if not (run := context.published_run):
        return
    folds = f"{context.folds}-fold cross-validation"
    folds = f"{context.repeats} runs of {folds}" if (context.repeats or 1) > 1 else folds
    splits = "the datasets' published splits" if run["has_given_splits"] else folds
    yield (
        f"The methods without a star were run by bagspace {run['version']} in its study "
        f"“{run['name']}”, so the scores are those of its implementations and not the authors' "
        f"figures. All methods had the same test sets, from {splits}, with "
        f"{_SCALINGS[run['scaling']]}."
    )


def _shaped_automil(ranked: list[Significance], context: Context) -> set[str]:
    with_it = [tests for tests in ranked if "auto" in tests.ranks]
    return set(_datasets(with_it)) & set(context.published_run["shaped_automil"])


def _datasets(ranked: list[Significance]) -> list[str]:
    return [name for tests in ranked for name in tests.scores.index]


def _titles(datasets: Iterable[str], context: Context) -> str:
    return in_prose(context.title("dataset", d) for d in ordered("dataset", sorted(datasets)))
