"""The table of what is ranked: a row per family or dataset, and a part per metric."""

from collections.abc import Iterator

import pandas as pd

from bagspace.reporting._findings import in_prose
from bagspace.reporting._markup import Entry, Row, Table
from bagspace.reporting._significance import Significance
from bagspace.reporting._tables import ABSENT, fixed


def means_table(ranked: list[Significance]) -> Table:
    """The methods stand in the order of the first ranking."""
    first, shown = ranked[0], [tests for tests in ranked if len(tests.results)]
    by_rank = (name for tests in shown for name in tests.sorted_ranks.index)
    methods = list(dict.fromkeys(by_rank))
    rows = [row for tests in shown for row in _rows(tests, methods, is_first=tests is first)]
    columns = [first.context.title("method", name) for name in methods]
    return Table([first.unit.capitalize()], columns, rows, [*_notes(ranked)])


def means_data(ranked: list[Significance]) -> pd.DataFrame:
    """The table's CSV file, with a row per cell that is ranked."""
    unit = ranked[0].unit
    records = [
        {
            unit: name,
            "method": method,
            "metric": tests.context.metric,
            "mean": tests.results.loc[name, method],
            "datasets_ok": tests.scores.loc[members, method].count(),
            "datasets": len(members),
            "mean_rank": tests.ranks[method],
        }
        for tests in ranked
        for name, members in tests.members.items()
        for method in tests.results.columns
    ]
    return pd.DataFrame(records) if records else pd.DataFrame(columns=[unit, "method"])


def _rows(tests: Significance, methods: list[str], *, is_first: bool) -> Iterator[Row]:
    def row(label: str, entries: dict[str, Entry]) -> Row:
        label = label if is_first else f"{label}: {tests.context.score_label}"
        return [label], [entries.get(method, Entry(ABSENT)) for method in methods]

    context, best, ranks = tests.context, tests.best, tests.ranks
    for name, members in tests.members.items():
        found, title = tests.scores.loc[members].count(), context.title(tests.unit, name)
        entries = {
            method: Entry(context.shown(mean), bold=bool(best.loc[name, method]))
            if pd.notna(mean)
            else Entry("none", mark=f" ({found[method]}/{len(members)})")
            for method, mean in tests.results.loc[name].items()
        }
        yield row(f"{title} ({len(members)})" if len(members) > 1 else title, entries)
    if len(tests.results) == 1:
        return
    means = tests.results.mean(skipna=False)
    yield row("Mean", {name: Entry(context.shown(m) or "none") for name, m in means.items()})
    yield row(
        "Mean rank",
        {name: Entry(fixed(r, 2), bold=bool(r == ranks.min())) for name, r in ranks.items()},
    )


def _notes(ranked: list[Significance]) -> Iterator[str]:
    first, context = ranked[0], ranked[0].context
    others = ", but in the rows that name another metric, which are ranked apart"
    yield f"{context.score_label}{others if ranked[1:] else ''}."
    yield from filter(None, [context.scored_by.note, *context.task_notes(lambda task: task.note)])
    if context.families:
        yield "A cell is the mean over a family's datasets, whose number is in parentheses."
    yield "Bold: the best of its row, with no test."
    if any(tests.results.isna().any(axis=None) for tests in ranked):
        yield "None (m/n): only m of the n datasets have a complete result."
    if len({tuple(tests.results.columns) for tests in ranked}) > 1:
        yield "A dash: not run under that metric, and not ranked there."
    dropped = [
        context.title("dataset", name)
        for tests in ranked
        for name in tests.cells["dataset"].unique()
        if name not in tests.scores.index
    ]
    if dropped:
        yield f"No method has a complete result on {in_prose(dropped)}, which no mean includes."
    yield from first.sentences()
