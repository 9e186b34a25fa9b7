"""The methods of one dataset, from best to worst."""

import pandas as pd

from bagspace.experiments.comparison import COMPARISON
from bagspace.reporting.across_datasets.cells import best_first, summarize
from bagspace.reporting.context import Context, with_metric


def rank_methods(
    scores: pd.DataFrame, *, dataset: str | None = None, metric: str = "auc", alpha: float = 0.05
) -> pd.DataFrame:
    """Rank the methods of the `comparison` experiment on one dataset.

    Parameters
    ----------
    scores : DataFrame
        The scores of every fold, as `read_scores` returns them.
    dataset : str, optional
        The dataset's name. It is needed only if the scores hold several.
    metric : str, optional
        The metric to rank by. If the dataset's task lacks it, R² or the C-index is used.
    alpha : float, optional
        The significance level of the test against the best method.

    Returns
    -------
    DataFrame
        A row per method, best first and those with failed folds last: `method`, `mean` and `se`
        (as in the tables), `folds_ok`, `folds`, `p_corrected`, `worse` and `note`. `p_corrected`
        is the p-value against the best, corrected for overlapping training sets and for the number
        of methods. `worse` says whether it is significant, and is None where there is no test.

    Examples
    --------
    >>> scores = pd.DataFrame(
    ...     {"method": [*"aaabbb"], "fold": [0, 1, 2] * 2, "auc": [0.6, 0.5, 0.6, 0.9, 0.9, 1.0]}
    ... ).assign(experiment="comparison", dataset="d", repeat=0, status="ok", message="")
    >>> ranking = rank_methods(scores.assign(n_train=20, fit_seconds=0.1, predict_seconds=0.1))
    >>> ranking[["method", "worse"]].to_numpy().tolist()
    [['b', False], ['a', True]]
    """
    chosen = scores[scores["experiment"] == COMPARISON.name]
    names = chosen["dataset"].unique().tolist()
    if dataset is None and len(names) == 1:
        dataset = names[0]
    if dataset not in names:
        raise ValueError(f"dataset must be one that the comparison has scores for: {names}")
    own = chosen[chosen["dataset"] == dataset]
    context = with_metric(Context(own=names, metric=metric, alpha=alpha), own, COMPARISON.name)[0]
    cells = summarize(own, ["dataset"], ["method"], context)
    cells = best_first(cells, context)
    worse = [
        cell["worse"] if cell["best"] or pd.notna(cell["p_corrected"]) else None
        for cell in cells.to_dict("records")
    ]
    columns = ["method", "mean", "se", "folds_ok", "folds", "p_corrected"]
    return cells[columns].assign(worse=pd.Series(worse, dtype=object), note=cells["note"])
