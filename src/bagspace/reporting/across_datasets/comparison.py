"""The comparison of methods over datasets: Table 5, the means by family, and the rank diagrams."""

import math
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import pandas as pd
from matplotlib.figure import Figure

from bagspace.experiments import ByFamily, HeldOut, Output, Ranking
from bagspace.reporting.across_datasets.cells import summarize
from bagspace.reporting.across_datasets.conclusions import (
    leader,
    new_places,
    over_all,
    standings,
    verdict,
)
from bagspace.reporting.across_datasets.paper import beside_paper, footnotes, paper_table
from bagspace.reporting.across_datasets.plots import dots, plot_notes, score
from bagspace.reporting.across_datasets.score_tables import score_data, score_table
from bagspace.reporting.across_datasets.significance import Significance, rankings, record
from bagspace.reporting.context import Context, Results
from bagspace.reporting.looks import look_of
from bagspace.reporting.markup import Row, Table, TableEntry
from bagspace.reporting.names import in_prose, ordered
from bagspace.reporting.report import Report
from bagspace.reporting.tables import ABSENT, fixed
from bagspace.utils import style

_KEYS = ["dataset", "method"]


def add_ranking(view: Ranking, results: Results, report: Report) -> None:
    """Add the table of methods by dataset, its tests and its rank diagram."""
    context, on_page = results.context, True
    if view.methods is None:
        cells = results.method_cells
    else:
        everything, context = results.own_scores(), context.only(view.methods)
        scores = everything[everything["method"].isin(view.methods)]
        cells = summarize(scores, ["dataset"], ["method"], context)
        # The page omits this table if it equals that of all methods, or if the study is so unlike
        # the paper's that the two cannot be compared.
        is_own = set(everything["dataset"]) <= set(context.own)
        is_unlike = is_own or context.families or context.mixed
        on_page = 0 < len(scores) < len(everything) and not is_unlike
    # Mislabelled cells stay where they are printed, because the paper's ranks include them.
    printed = paper_table(view.printed)
    cells = beside_paper(cells, printed, _KEYS, context)
    ranked = rankings(cells, context)
    tests, report.documents[view.documents[0]] = ranked[0], record(ranked)

    data = with_origin(score_data(cells, _KEYS, context), context)
    table = score_table(_by_family(cells, context), {"dataset": "Dataset"}, "method", context)
    table = table.noting(*footnotes(cells.dropna(subset="paper_auc"), cells["dataset"], context))
    table = _with_ranks(table, ordered("method", cells["method"]), tests, printed)
    report.add_table(view.tables[0], data, table, context, on_page=on_page)
    if view.methods is None and len(cells):
        report.section.verdict, report.section.standings = verdict(tests), standings(tests)
    add_rank_figure(view.figures[0], tests, cells, context, report, on_page=on_page)


def _by_family(cells: pd.DataFrame, context: Context) -> pd.DataFrame:
    """Bring the members of a family together, where families count."""
    families = ordered("family", context.families.values())
    places = {name: families.index(family) for name, family in context.families.items()}
    return cells.sort_values("dataset", key=lambda names: names.map(places), kind="stable")


def _with_ranks(
    table: Table, methods: list[str], tests: Significance, printed: pd.DataFrame
) -> Table:
    """Add a last row of mean ranks, beside the paper's where they can be compared."""
    if not tests.friedman:
        return table
    ranks, notes = tests.ranks.reindex(methods), [*table.notes, *tests.sentences()]
    paper = pd.Series(index=ranks.index, dtype=float)
    # Ranks are comparable only among the same methods on the same datasets.
    values = beside_paper(tests.grid(), printed, _KEYS, tests.context)
    values = values.pivot(index="dataset", columns="method", values="paper_auc")
    label = "Mean rank"
    if tests.context.families:
        label += f" over {tests.counted}"
    elif set(ranks.index) <= set(printed["method"]) and values.notna().any(axis=1).all():
        paper = tests.mean_ranks(values)
        notes.append("The paper's ranks are recomputed for these datasets and methods.")
    row = [
        TableEntry(fixed(r, 2) or ABSENT, paper=fixed(paper[name], 2)) for name, r in ranks.items()
    ]
    return replace(table, footer=([label], row), notes=notes)


def add_families(view: ByFamily, results: Results, report: Report) -> None:
    """Add the table of each method's mean over each family of datasets."""
    (output,), context = view.tables, results.context
    ranked = rankings(results.method_cells, context)
    data = with_origin(means_data(ranked), context)
    report.add_table(output, data, means_table(ranked), context)
    if others := [leader(tests) for tests in ranked[1:] if len(tests.ranks) > 1]:
        report.add_finding(output, " ".join(["Each metric is ranked apart.", *others]))


def add_held_out(view: HeldOut, results: Results, report: Report) -> None:
    """Add the ranking on the datasets that were not used in development."""
    (output,), context, cells = view.tables, results.context, results.method_cells
    is_used = cells["dataset"].isin(list(context.development))
    used, others = ordered("dataset", cells["dataset"][is_used]), cells[~is_used]
    ranked = rankings(others, context)
    report.documents[view.documents[0]] = record(ranked) | {"development": used}

    table, first = means_table(ranked), ranked[0]
    titles = in_prose(context.title("dataset", name) for name in used) or "none of this study's"
    table = table.noting(f"Used in development: {titles}.")
    report.add_table(output, with_origin(means_data(ranked), context), table, context)
    add_rank_figure(view.figures[0], first, others, context, report, on_page=bool(first.friedman))
    if len(first.ranks) > 1:
        report.add_finding(output, " ".join([*over_all(first), *new_places(first)]))


def means_table(ranked: list[Significance]) -> Table:
    """Return the table of means that are ranked, with the methods in the first ranking's order."""
    first, shown = ranked[0], [tests for tests in ranked if len(tests.results)]
    by_rank = (name for tests in shown for name in tests.sorted_ranks.index)
    methods = list(dict.fromkeys(by_rank))
    rows = [row for tests in shown for row in _mean_rows(tests, methods, is_first=tests is first)]
    columns = [first.context.title("method", name) for name in methods]
    return Table([first.unit.capitalize()], columns, rows, [*_mean_notes(ranked)])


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


def _mean_rows(tests: Significance, methods: list[str], *, is_first: bool) -> Iterator[Row]:
    def row(label: str, entries: dict[str, TableEntry]) -> Row:
        label = label if is_first else f"{label}: {tests.context.score_label}"
        return [label], [entries.get(method, TableEntry(ABSENT)) for method in methods]

    context, best, ranks = tests.context, tests.best, tests.ranks
    for name, members in tests.members.items():
        found, title = tests.scores.loc[members].count(), context.title(tests.unit, name)
        entries = {
            method: TableEntry(context.shown(mean), mark="†" if best.loc[name, method] else "")
            if pd.notna(mean)
            else TableEntry("none", mark=f" ({found[method]}/{len(members)})")
            for method, mean in tests.results.loc[name].items()
        }
        yield row(f"{title} ({len(members)})" if len(members) > 1 else title, entries)
    if len(tests.results) == 1:
        return
    means = tests.results.mean(skipna=False)
    yield row("Mean", {name: TableEntry(context.shown(m) or "none") for name, m in means.items()})
    yield row(
        "Mean rank",
        {
            n: TableEntry(fixed(r, 2), mark="†" if r == ranks.min() else "")
            for n, r in ranks.items()
        },
    )


def _mean_notes(ranked: list[Significance]) -> Iterator[str]:
    first, context = ranked[0], ranked[0].context
    others = ", but in the rows that name another metric, which are ranked apart"
    yield f"{context.score_label}{others if ranked[1:] else ''}."
    yield from filter(None, [context.scored_by.note, *context.task_notes(lambda task: task.note)])
    if context.families:
        yield "A cell is the mean over a family's datasets, whose number is in parentheses."
    yield "†: the best mean of its row, with no test."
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


_UNRANKED = {
    "title": "Scores of the methods",
    "caption": "Each method's mean score on the test bags.",
}


def add_rank_figure(
    figure: Output,
    tests: Significance,
    cells: pd.DataFrame,
    context: Context,
    report: Report,
    *,
    on_page: bool = True,
) -> None:
    """Add the critical-difference diagram, or a plot of the scores if there is no Friedman test.

    `tests` are of one metric, while `cells` and `context` cover every metric of the study.
    """
    if tests.friedman:
        data = tests.sorted_ranks.rename("mean_rank").reset_index()
        data["critical_difference"] = tests.friedman.critical_difference
        draw, notes = partial(critical_difference_diagram, tests), tests.sentences()
    else:
        figure = replace(figure, **_UNRANKED)
        data = score_data(cells, ["dataset", "method"], context)
        draw = partial(dots, cells, "method", score(context), context)
        notes = [*plot_notes(cells, score(context)), *tests.sentences()]
    data = with_origin(data, context)
    report.add_figure(figure, draw, data, context, notes=notes, on_page=on_page)


def with_origin(data: pd.DataFrame, context: Context) -> pd.DataFrame:
    """Mark the rows of the methods whose scores are a published study's."""
    if not context.published:
        return data
    return data.assign(published=data["method"].isin(context.published))


def critical_difference_diagram(tests: Significance) -> Figure:
    """Mean ranks on an axis, with a bar joining methods that Nemenyi's test cannot tell apart."""
    import scikit_posthocs

    assert tests.friedman is not None
    context, ranks, width = tests.context, tests.friedman.ranks, tests.friedman.critical_difference
    count = len(ranks)
    figure = style.new_figure(style.WIDTH, 1)
    ax = figure.add_subplot()
    # Older scikit-posthocs takes no level, and p-values of 0 and 1 mean the same at any.
    alike = (tests.friedman.nemenyi >= context.alpha).astype(float)
    artists = scikit_posthocs.critical_difference_diagram(
        ranks,
        alike,
        ax=ax,
        label_fmt_left="{label}",
        label_fmt_right="{label}",
        color_palette={name: look_of(name, context.own_methods)["color"] for name in ranks.index},
        marker_props={"s": 0},
        elbow_props={"linewidth": 0.9},
    )
    end = max(count, 1 + width)
    pad = 0.02 * (end - 1)
    for label, elbow in zip(artists["labels"], artists["elbows"], strict=True):
        name, left = label.get_text(), label.get_horizontalalignment() == "right"
        title = style.shortened(context.title("method", name))
        # Labels stand clear of the axis, and are easier to read without their colour.
        label.set(text=f"{title} ({ranks[name]:.2f})", color=style.ink())
        label.set_x(1 - 2 * pad if left else count + 2 * pad)
        elbow.set_xdata([1 - pad if left else count + pad, ranks[name], ranks[name]])
        ax.plot(
            ranks[name],
            0,
            **look_of(name, context.own_methods),
            markersize=6,
            zorder=4,
            clip_on=False,
        )
    lowest = min(label.get_position()[1] for label in artists["labels"])
    ax.plot([1, 1 + width], [2.2, 2.2], color=style.ink(), marker="|", clip_on=False)
    ax.text(1 + width / 2, 2.5, f"Critical difference {width:.2f}", ha="center", va="bottom")
    ax.text(count, 1.25, "Mean rank (1 is best)", ha="right", va="bottom")
    ax.spines["top"].set(visible=True, bounds=(1, count))
    ax.set_xticks(range(1, count + 1, math.ceil(count / 20)))
    ax.set(xlim=(1 - pad, end + pad), ylim=(lowest - 0.6, 3.4))
    figure.set_figheight(0.19 * (4 - lowest) + 0.15)
    return figure
