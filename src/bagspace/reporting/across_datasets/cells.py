"""The cells of a table of scores: means over folds, and tests against the best of each row."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bagspace.evaluation import inference
from bagspace.evaluation.score_format import TEST_SIZES, TIMES
from bagspace.reporting.context import Context
from bagspace.reporting.names import in_order
from bagspace.tasks.catalog import METRICS, Metric

_STATISTICS = (
    *("mean", "se", "n_train", "folds_ok", "folds", "complete", "pooled", "note"),
    *("best", "worse", "bold", "p_corrected", "p_chance"),
    *(name + suffix for name in TIMES for suffix in ("", "_se")),
)


@dataclass(frozen=True)
class _Protocol:
    """How one dataset was split. `splits` has the repeat and the fold of each of its splits."""

    splits: pd.MultiIndex
    n_folds: int
    fixed: bool
    pooled: bool

    @property
    def has_test(self) -> bool:
        """Whether the scores alone allow a test of significance, which needs cross-validation.

        One test set has no spread. Pooled repeats all score the same bags, so a test over them
        would find any lead significant. A learning curve's test sets overlap too much.
        """
        return self.n_folds > 1 and not (self.fixed or self.pooled)


def summarize(
    scores: pd.DataFrame, rows: Sequence[str], columns: Sequence[str], context: Context
) -> pd.DataFrame:
    """Average the folds of each cell of a table, and test it against the best cell of its row.

    `rows`, which include "dataset", and `columns` name the key columns. `mean` and `se` are of the
    context's metric, in the units of the tables, over the folds that finished.

    Only `complete` cells are compared. `best` marks the best mean of a row, and `worse` the cells
    that are significantly worse by `p_corrected`. The other cells that were tested are `bold`. The
    tests are those of one dataset's report, so the two agree. In a row that cannot be tested from
    its scores alone, no cell is bold.
    """
    keys = [*rows, *columns]
    if len(twice := scores[scores.duplicated([*keys, "repeat", "fold"])]):
        fold = ", ".join(f"{key} {twice.iloc[0][key]}" for key in (*keys, "repeat", "fold"))
        raise ValueError(f"The scores hold one fold twice: {fold}")
    protocols = {
        name: _protocol(str(name), part, context)
        for name, part in scores.groupby("dataset", sort=False)
    }
    numbered = scores.assign(position=range(len(scores)))
    records: list[dict[str, Any]] = []
    for row_key, row in in_order(numbered, keys).groupby(list(rows), sort=False):
        protocol, complete = protocols[row["dataset"].iloc[0]], {}
        for column_key, folds in row.groupby(list(columns), sort=False):
            names = dict(zip(keys, (*row_key, *column_key), strict=True))
            sample = _sample(folds, context.scored_by, protocol)
            records.append(cell := names | _cell(folds, sample, context.metric, protocol))
            if cell["complete"]:
                complete[folds["position"].min()] = cell, sample
        # Of equal means the first in the scores is the best, as in the report of one dataset.
        if entrants := [complete[position] for position in sorted(complete)]:
            _compare_with_best(entrants, row, protocol, context)
    return pd.DataFrame(records, columns=[*keys, *_STATISTICS])


def best_first(cells: pd.DataFrame, context: Context) -> pd.DataFrame:
    """Sort cells by their score, those with failed folds last."""
    ascending = [False, not context.scored_by.higher_is_better]
    return cells.sort_values(["complete", "mean"], ascending=ascending, ignore_index=True)


def _protocol(dataset: str, scores: pd.DataFrame, context: Context) -> _Protocol:
    n_folds = scores["fold"].nunique()
    has_pooled_metric = context.scored_by.pooled or dataset in context.pooled
    has_pooled_rows = "pooled" in scores and scores["pooled"].any()
    return _Protocol(
        splits=pd.MultiIndex.from_frame(scores[["repeat", "fold"]]).unique(),
        n_folds=n_folds,
        fixed=dataset in context.fixed_test,
        pooled=bool(has_pooled_rows or (has_pooled_metric and n_folds > 1)),
    )


def _sample(folds: pd.DataFrame, metric: Metric, protocol: _Protocol) -> dict[Any, float]:
    """Return a cell's scores by repeat and fold, or by repeat if they are pooled."""
    units: dict[Any, list[float]] = {}
    for repeat, fold, status, value in zip(
        folds["repeat"], folds["fold"], folds["status"], folds[metric.name], strict=True
    ):
        if status == "ok" and not math.isnan(value):
            # A pooled score stands in every fold of its repeat, and must count once.
            unit = repeat if protocol.pooled else (repeat, fold)
            units.setdefault(unit, []).append(metric.scale * value)
    return {unit: sum(values) / len(values) for unit, values in units.items()}


def _cell(
    folds: pd.DataFrame, sample: dict[Any, float], metric: str, protocol: _Protocol
) -> dict[str, Any]:
    status = folds["status"].to_numpy()
    ok = status == "ok"
    mean, se = _mean_and_error(np.fromiter(sample.values(), float))
    faults = Counter(status[~ok]) + Counter({"absent": len(protocol.splits) - len(folds)})
    unscored = Counter({"without a score": np.isnan(folds[metric].to_numpy(float)[ok]).sum()})
    counts = ", ".join(f"{count} {fault}" for fault, count in (faults + unscored).items())
    notes = {
        f"of {len(protocol.splits)} folds: {counts}": counts,
        "one fixed test set": protocol.fixed,
        "pooled over the repeat": protocol.pooled,
    }
    cell = {
        "mean": mean,
        "se": math.nan if protocol.fixed else se,
        "n_train": _mean_and_error(folds["n_train"].to_numpy(float))[0],
        "folds_ok": int(ok.sum()),
        "folds": len(protocol.splits),
        "complete": bool(sample) and not faults,
        "pooled": protocol.pooled,
        "note": "; ".join(note for note, applies in notes.items() if applies),
        **dict.fromkeys(["best", "worse", "bold"], False),
    }
    for name in TIMES:
        cell[name], cell[f"{name}_se"] = _mean_and_error(folds[name].to_numpy(float)[ok])
    return cell


def _mean_and_error(values: NDArray[np.float64]) -> tuple[float, float]:
    known = values[~np.isnan(values)]
    mean = known.mean() if len(known) else math.nan
    return mean, known.std(ddof=1) / math.sqrt(len(known)) if len(known) > 1 else math.nan


def _compare_with_best(
    entrants: list[tuple[dict[str, Any], dict[Any, float]]],
    row: pd.DataFrame,
    protocol: _Protocol,
    context: Context,
) -> None:
    """Add the marks and p-values to a row's complete cells, which are given with their samples."""
    shown, alpha, cells = context.scored_by, context.alpha, [cell for cell, _ in entrants]
    means = [shown.sign * round(cell["mean"] / shown.scale, 10) for cell in cells]
    top = means.index(max(means))
    for cell, mean in zip(cells, means, strict=True):
        cell["best"] = mean == means[top]
    if not protocol.has_test:
        return
    # Where a table mixes metrics, each dataset is tested by its own.
    metric = METRICS[context.metrics[cells[0]["dataset"]]] if context.mixed else shown
    ratio, units, count = _split_sizes(row, protocol.n_folds)
    estimates = []
    for cell, sample in entrants:
        draws = pd.Series(sample).reindex(protocol.splits).unstack().to_numpy() / shown.scale
        value = cell["mean"] / shown.scale
        estimates.append(inference.over_folds(value, draws, ratio, units, count))
    for index, (cell, estimate) in enumerate(zip(cells, estimates, strict=True)):
        cell["p_chance"] = len(cells) * inference.interval(estimate, metric, alpha).p_value
        if index != top:
            lag = inference.difference(estimate, estimates[top], metric, alpha, len(cells))
            cell["p_corrected"], cell["worse"] = lag.p_value, lag.p_value <= alpha
        cell["bold"] = not cell["worse"]


def _split_sizes(row: pd.DataFrame, n_folds: int) -> tuple[float, int, int]:
    """Return the test bags per training bag, the independent units and the distinct folds.

    Where the scores lack `TEST_SIZES`, the folds are taken to part independent bags evenly.
    """
    sizes = row[row["status"] == "ok"].reindex(columns=["n_train", *TEST_SIZES]).astype(float)
    known = sizes.dropna(subset="n_test")
    if known.empty:
        ratio = 1 / (n_folds - 1)
        n_bags = np.nan_to_num(sizes["n_train"].mean() * (1 + ratio), nan=1e9)
        return ratio, round(n_bags), n_folds
    # A method with a failed fold must not weigh the others more, so each split counts once.
    splits = known.groupby([row["repeat"], row["fold"]]).max()
    n_train, n_test = splits["n_train"].mean(), splits["n_test"].mean()
    n_bags, n_groups = splits["repeat_bags"].max(), splits["repeat_groups"].max()
    count = inference.distinct_folds(n_folds, n_folds * n_test, n_bags)
    return n_test / n_train, int(n_bags if math.isnan(n_groups) else n_groups), count
