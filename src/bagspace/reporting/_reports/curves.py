"""Figures 7 and 8: score, training time and test time against the size of the training set."""

from functools import partial

from bagspace.reporting._names import number
from bagspace.reporting._plots import FIT_TIME, TEST_TIME, Quantity, curves, score, write_figure
from bagspace.reporting._score_tables import TIME_COLUMNS, score_data, score_table
from bagspace.reporting._study import Study
from bagspace.reporting._summary import summarize
from bagspace.reporting._tables import write_table

_ROWS = {"dataset": "Dataset", "bags_per_class": "Bags per class"}
_KEYS = [*_ROWS, "method"]


def report_curves(study: Study) -> None:
    context = study.context.about("curves")
    scores = study.experiment("curves").rename(columns={"value": "bags_per_class"})
    cells = summarize(scores, list(_ROWS), ["method"], context)
    caption = "Learning curves. A class with fewer training bags gives all that it has."
    data = score_data(cells, _KEYS, context, ["n_train", *TIME_COLUMNS])
    table = score_table(cells, _ROWS, "method", context, caption)
    write_table(study.table("curves"), data, table, context)
    cells["x"] = cells["bags_per_class"].map(number)
    x = Quantity("x", "Training bags per class", log=True)
    for name, y, shown in (
        ("figure7_learning_curves", score(context), context.metric),
        ("figure8_training_time", FIT_TIME, FIT_TIME.column),
        ("test_time", TEST_TIME, TEST_TIME.column),
    ):
        drawn = data[[*_KEYS, "n_train", shown, y.error, "folds_ok", "folds", "note"]]
        write_figure(study.figure(name), partial(curves, cells, x, [y], context), drawn, context)
