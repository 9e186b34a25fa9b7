"""Two experiments on why some of the paper's cells differ from ours."""

from dataclasses import replace
from functools import partial

import pandas as pd

from bagspace.reporting._paper import as_held, beside_paper, paper_table
from bagspace.reporting._plots import dots, score, write_figure
from bagspace.reporting._score_tables import score_data, score_table
from bagspace.reporting._study import Study
from bagspace.reporting._summary import summarize
from bagspace.reporting._tables import write_table


def report_fixed_split(study: Study) -> None:
    context, keys = study.context.about("fixed_split"), ["dataset", "method"]
    cells = summarize(study.experiment("fixed_split"), ["dataset"], ["method"], context)
    cells = beside_paper(cells, as_held(paper_table("table5_comparison")), keys, context)
    caption = "Training and testing on the split that a dataset's makers fixed."
    data = score_data(cells, keys, context)
    table = score_table(cells, {"dataset": "Dataset"}, "method", context, caption)
    write_table(study.table("fixed_split"), data, table, context)
    draw = partial(dots, cells, "method", score(context), context)
    write_figure(study.figure("fixed_split"), draw, data, context)


def report_likely_causes(study: Study) -> None:
    context = study.context.about("likely_causes")
    scores = study.experiment("likely_causes").rename(columns={"value": "convention"})
    keys = ["method", "measure", "dataset"]
    cells = summarize(scores, keys, ["convention"], context)
    miles = paper_table("table5_comparison").query("method == 'miles'").assign(measure="")
    logistic = paper_table("table2_point_set").query("classifier == 'logistic'")
    printed = pd.concat([miles, logistic.drop(columns="classifier").assign(method="mind")])
    cells = beside_paper(cells, printed, keys, context)
    cells["cell"] = [
        f"Logistic, {measure}" if measure else context.title("method", method)
        for method, measure in zip(cells["method"], cells["measure"], strict=True)
    ]
    caption = (
        "Likely causes of differences from the paper: plain costs in MILES, and logistic "
        "regression with no penalty, scored by its probabilities."
    )
    table = score_table(
        cells, {"cell": "Cell", "dataset": "Dataset"}, "convention", context, caption
    )
    gaps = (cells["mean"] - cells["paper_auc"]).abs()
    means = gaps.groupby([cells["method"], cells["convention"]], sort=False).mean().dropna()
    notes = [
        f"{'MILES' if method == 'miles' else 'Logistic'} is on average {means[method, 'ours']:.1f} "
        f"from the paper, and {means[method, 'likely']:.1f} with the likely cause."
        for method, convention in means.index
        if convention == "likely" and (method, "ours") in means.index
    ]
    data = score_data(cells, [*keys, "convention"], context)
    write_table(
        study.table("likely_causes"), data, replace(table, notes=[*notes, *table.notes]), context
    )
