"""The experiments beyond the MInD paper's tables: a table and a figure for each."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial

import pandas as pd
from matplotlib.figure import Figure

from bagspace.reporting._markup import Row, Table
from bagspace.reporting._names import number
from bagspace.reporting._plots import (
    FIT_TIME,
    TEST_TIME,
    Quantity,
    curves,
    dots,
    score,
    write_figure,
)
from bagspace.reporting._score_tables import (
    TIME_COLUMNS,
    failure_notes,
    score_data,
    score_table,
    time_cell,
)
from bagspace.reporting._study import Context, Study
from bagspace.reporting._summary import summarize
from bagspace.reporting._tables import pivot, write_table

_DATASET = {"dataset": "Dataset"}


def report_noise(study: Study) -> None:
    context = study.context.about("noise")
    rows = _DATASET | {"flipped_percent": "Flipped (%)"}
    cells = _cells(study, "noise", "flipped_percent", rows, ["method"])
    caption = "Label noise. The same share of each class's training labels is flipped."
    table = score_table(cells, rows, "method", context, caption)
    cells["x"] = cells["flipped_percent"].map(number)
    x = Quantity("x", "Flipped training labels (%)")
    draw = partial(curves, cells, x, [score(context)], context)
    _write(study, "noise", score_data(cells, [*rows, "method"], context), table, draw)
    _report_concept_time(study)


def _report_concept_time(study: Study) -> None:
    context = study.context.about("concept_time")
    cells = _cells(study, "concept_time", "value", _DATASET, ["method"])
    table = pivot(
        cells,
        _DATASET,
        "method",
        partial(time_cell, name="fit_seconds"),
        context,
        caption="The time that each method takes to find its concept.",
        notes=["CPU seconds per fold, mean ± standard error.", *failure_notes(cells)],
    )
    data = cells[["dataset", "method", "fit_seconds", "fit_seconds_se", "folds_ok", "folds"]]
    draw = partial(dots, cells, "method", replace(FIT_TIME, label="Time to fit (CPU s)"), context)
    _write(study, "concept_time", data, table, draw)


def report_directions(study: Study) -> None:
    caption = "MInD on dissimilarities to the prototypes, from them, both side by side or averaged."
    _report_choice(study, "directions", "direction", caption)


def report_miles_kernel(study: Study) -> None:
    _report_choice(study, "miles_kernel", "kernel", "MILES under each kernel.")


def _report_choice(study: Study, name: str, setting: str, caption: str) -> None:
    context = study.context.about(name)
    cells = _cells(study, name, setting, _DATASET, ["method", setting])
    data = score_data(cells, ["dataset", "method", setting], context)
    table = score_table(cells, _DATASET, setting, context, caption)
    draw = partial(dots, cells, setting, score(context), context, notes=[caption])
    _write(study, name, data, table, draw)


def report_instances(study: Study) -> None:
    context = study.context.about("instances")
    cells = _cells(study, "instances", "value", _DATASET, ["method"])
    caption = "How well the methods' instance scores find the labelled instances of the test bags."
    table = score_table(cells, _DATASET, "method", context, caption)
    x = Quantity("mean", f"{context.score_label} over instances")
    data = score_data(cells, ["dataset", "method"], context)
    _write(study, "instances", data, table, partial(dots, cells, "method", x, context))


def report_neighbours(study: Study) -> None:
    context = study.context.about("neighbours")
    cells = _cells(study, "neighbours", "k", _DATASET, ["method", "k"])
    cells["rule"] = [
        f"{k}-NN" if k else context.title("method", method)
        for method, k in zip(cells["method"], cells["k"], strict=True)
    ]
    caption = "MInD against nearest neighbours on the same dissimilarities."
    table = score_table(cells, _DATASET, "rule", context, caption)
    data = score_data(cells, ["dataset", "method", "k"], context)
    _write(study, "neighbours", data, table, partial(dots, cells, "rule", score(context), context))


def report_sigma(study: Study) -> None:
    context = study.context.about("sigma")
    cells = _cells(study, "sigma", "sigma_scale", _DATASET, ["method", "sigma_scale"])
    caption = "MInD on the Cauchy-Schwarz divergence against its width σ, for d features."
    table = score_table(cells, _DATASET, "sigma_scale", context, caption)
    table = replace(table, columns=[f"σ = {scale} √d" for scale in table.columns])
    cells["x"] = cells["sigma_scale"].map(number)
    x = Quantity("x", "Cauchy-Schwarz σ / √d", log=True)
    data = score_data(cells, ["dataset", "method", "sigma_scale"], context)
    _write(study, "sigma", data, table, partial(curves, cells, x, [score(context)], context))


def report_prototypes(study: Study) -> None:
    context = study.context.about("prototypes")
    cells = _cells(study, "prototypes", "prototypes", _DATASET, ["method", "prototypes"])
    # There are never more prototypes than training bags.
    counts = cells["prototypes"].map(number).astype(float).clip(upper=cells["n_train"])
    cells["n_prototypes"] = counts.mask(cells["prototypes"] == "all", cells["n_train"])
    keys = ["dataset", "method", "prototypes", "n_prototypes"]
    x = Quantity("n_prototypes", "Prototypes", log=True)
    draw = partial(curves, cells, x, [score(context), FIT_TIME, TEST_TIME], context)
    data = score_data(cells, keys, context, TIME_COLUMNS)
    _write(study, "prototypes", data, _prototype_table(cells, context), draw)


def _prototype_table(cells: pd.DataFrame, context: Context) -> Table:
    caption = "MInD against the number of prototypes. Times include computing the dissimilarities."
    scores = score_table(cells, _DATASET, "prototypes", context, caption)
    blocks = {context.score_label: scores}
    for time in (FIT_TIME, TEST_TIME):
        cell = partial(time_cell, name=time.column)
        blocks[time.label] = pivot(
            cells, _DATASET, "prototypes", cell, context, caption=caption, notes=[]
        )
    rows: list[Row] = [
        ([label, *labels], row) for label, block in blocks.items() for labels, row in block.rows
    ]
    return replace(scores, stubs=["Quantity", *scores.stubs], rows=rows)


def _cells(
    study: Study, name: str, setting: str, rows: Mapping[str, str], columns: Sequence[str]
) -> pd.DataFrame:
    scores = study.experiment(name).rename(columns={"value": setting})
    return summarize(scores, list(rows), columns, study.context)


def _write(
    study: Study, name: str, data: pd.DataFrame, table: Table, draw: Callable[[], Figure]
) -> None:
    context = study.context.about(name)
    write_table(study.table(name), data, table, context)
    write_figure(study.figure(name), draw, data, context)
