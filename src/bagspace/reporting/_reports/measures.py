"""Tables 2 and 3: MInD under each measure."""

from dataclasses import replace

import pandas as pd

from bagspace.reporting._names import DISTRIBUTION_MEASURES
from bagspace.reporting._paper import as_held, beside_paper, footnotes, paper_table
from bagspace.reporting._plots import dots, score, write_figure
from bagspace.reporting._score_tables import score_data, score_table
from bagspace.reporting._study import Study
from bagspace.reporting._summary import summarize
from bagspace.reporting._tables import write_table

_ROWS = {"classifier": "Classifier", "dataset": "Dataset"}
_KEYS = [*_ROWS, "measure"]


def report_measures(study: Study) -> None:
    scores, context = study.experiment("measures"), study.context.about("measures")
    distribution = scores["measure"].isin(list(DISTRIBUTION_MEASURES))
    parts = []
    for name, chosen, caption in (
        ("table2_point_set", ~distribution, "Table 2. MInD with bags as point sets."),
        ("table3_distribution", distribution, "Table 3. MInD with bags as distributions."),
    ):
        cells = summarize(scores[chosen], list(_ROWS), ["measure"], context)
        cells = beside_paper(cells, as_held(paper_table(name)), _KEYS, context)
        table = score_table(cells, _ROWS, "measure", context, caption)
        if context.metric == "auc":
            notes = footnotes(paper_table(name).dropna(), cells["dataset"], context)
            table = replace(table, notes=[*table.notes, *notes])
        write_table(study.table(name), score_data(cells, _KEYS, context), table, context)
        parts.append(cells)
    both = pd.concat([part for part in parts if len(part)] or parts).assign(method="mind")
    write_figure(
        study.figure("measures"),
        lambda: dots(both, "measure", score(context), context, by_classifier=True),
        score_data(both, _KEYS, context),
        context,
    )
