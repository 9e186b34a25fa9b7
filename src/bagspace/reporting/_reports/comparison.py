"""Table 5, its extension to every method, and the tests over datasets."""

from collections.abc import Collection
from dataclasses import replace
from functools import partial

import pandas as pd

from bagspace._files import write_json
from bagspace.evaluation.statistics import rank_results
from bagspace.reporting._critical_difference import critical_difference_diagram
from bagspace.reporting._markup import Cell, Table
from bagspace.reporting._paper import TABLE5_METHODS, beside_paper, footnotes, paper_table
from bagspace.reporting._plots import dots, score, write_figure
from bagspace.reporting._score_tables import score_data, score_table
from bagspace.reporting._significance import CHANCE_AUC, Significance
from bagspace.reporting._study import Context, Study
from bagspace.reporting._summary import summarize
from bagspace.reporting._tables import fixed, write_table

_KEYS = ["dataset", "method"]


def report_comparison(study: Study) -> None:
    caption = "Table 5. MInD and the methods that its paper compares it with."
    _report(study, TABLE5_METHODS, "table5_comparison", "", caption)
    _report(study, None, "table5_extended", "_extended", "Table 5, extended. All methods.")


def _report(
    study: Study, methods: Collection[str] | None, name: str, suffix: str, caption: str
) -> None:
    scores, context = study.experiment("comparison"), study.context.about("comparison", methods)
    if methods is not None:
        scores = scores[scores["method"].isin(methods)]
    cells = summarize(scores, ["dataset"], ["method"], context)
    # As printed, since the paper ranks these cells together whatever their protocol.
    printed = paper_table("table5_comparison")
    cells = beside_paper(cells, printed, _KEYS, context)
    tests = Significance(cells, context)
    write_json(study.table(f"friedman{suffix}.json"), tests.record())

    data = _with_origin(score_data(cells, _KEYS, context), context)
    table = score_table(cells, {"dataset": "Dataset"}, "method", context, caption)
    notes = footnotes(cells.dropna(subset="paper_auc"), cells["dataset"], context)
    table = replace(table, notes=[*table.notes, *notes])
    if tests.friedman:
        table = _with_ranks(table, tests)
    write_table(study.table(name), data, table, context)

    stem = study.figure(f"critical_difference{suffix}")
    if tests.friedman:
        ranks = tests.friedman.ranks.sort_values(kind="stable").rename("mean_rank").reset_index()
        ranks["critical_difference"] = tests.friedman.critical_difference
        write_figure(
            stem, partial(critical_difference_diagram, tests), _with_origin(ranks, context), context
        )
    else:
        draw = partial(dots, cells, "method", score(context), context, notes=tests.sentences())
        write_figure(stem, draw, data, context)


def _with_origin(data: pd.DataFrame, context: Context) -> pd.DataFrame:
    if not context.published:
        return data
    return data.assign(published=data["method"].isin(context.published))


def _with_ranks(table: Table, tests: Significance) -> Table:
    assert tests.friedman is not None
    ranks, notes = tests.friedman.ranks, [*table.notes, *tests.sentences()]
    paper = pd.Series(index=ranks.index, dtype=float)
    # Ranks are comparable only among the same methods on the same datasets.
    printed = beside_paper(tests.grid(), paper_table("table5_comparison"), _KEYS, tests.context)
    printed = printed.pivot(index="dataset", columns="method", values="paper_auc")
    if set(ranks.index) <= set(TABLE5_METHODS) and printed.notna().any(axis=1).all():
        paper = rank_results(printed, missing=tests.missing, chance=CHANCE_AUC).mean()
        notes.append("The paper's ranks are recomputed for these datasets and methods.")
    row = [Cell(fixed(rank, 2), paper=fixed(paper[method], 2)) for method, rank in ranks.items()]
    return replace(table, footer=(["Mean rank"], row), notes=notes)
