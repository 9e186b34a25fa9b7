"""The values that the MInD paper printed."""

from collections.abc import Sequence

import pandas as pd

from bagspace._files import project_file
from bagspace.reporting._study import Context

TABLE5_METHODS = ("em_dd", "mi_svm", "milboost", "miles", "minimax", "mind")
TABLE1_COLUMNS = {
    "positive_bags": "Positive bags",
    "negative_bags": "Negative bags",
    "features": "Features",
    "instances": "Instances",
    "mean_bag_size": "Mean size",
    "min_bag_size": "Min size",
    "max_bag_size": "Max size",
}


def paper_table(name: str) -> pd.DataFrame:
    """One of the paper's tables, with NaN where it left a cell empty."""
    return pd.read_csv(project_file(f"data/paper/{name}.csv"))


def beside_paper(
    frame: pd.DataFrame, name: str, keys: Sequence[str], context: Context
) -> pd.DataFrame:
    """Add a `paper_*` column for each of that table's columns of values."""
    paper = paper_table(name)
    # A user's dataset may have the name of a benchmark.
    applies = ~paper["dataset"].isin(list(context.own))
    applies &= "auc" not in paper or context.metric == "auc"
    values = paper[applies].set_index(list(keys)).add_prefix("paper_").reset_index()
    text = dict.fromkeys(keys, str)
    return frame.astype(text).merge(values.astype(text), on=list(keys), how="left")
