"""Tests that compare methods over several datasets. Those of one dataset are in `inference`.

Results are a table with a row per dataset and a column per method, in which higher is better and
NaN is a missing result.
"""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

# Equal means that were summed in another order differ in the last digits, and must still tie.
_DIGITS = 10


def rank_results(
    results: pd.DataFrame, *, missing: str = "last", chance: float = 0.5
) -> pd.DataFrame:
    """Rank the methods on each dataset: 1 is best, and ties share their mean rank.

    Parameters
    ----------
    results : DataFrame of shape (n_datasets, n_methods)
    missing : {"last", "chance"}, optional
        Whether a missing result ranks below all others, or as if it had scored `chance`.
    chance : float, optional
        The score of guessing, in the units of `results`.

    Examples
    --------
    >>> results = pd.DataFrame({"a": [0.9], "b": [0.4], "c": [None]})
    >>> rank_results(results, missing="chance").mean().tolist()
    [1.0, 3.0, 2.0]
    """
    return _filled(results, missing, chance).rank(axis=1, ascending=False, na_option="bottom")


def critical_difference(n_methods: int, n_datasets: int, *, alpha: float = 0.05) -> float:
    """Return the least difference in mean rank that Nemenyi's test finds significant.

    Examples
    --------
    >>> round(critical_difference(6, 14), 3)
    2.015
    """
    from scipy.stats import studentized_range

    q = studentized_range.ppf(1 - alpha, n_methods, np.inf)
    return float(q * math.sqrt(n_methods * (n_methods + 1) / (12 * n_datasets)))


@dataclass(frozen=True)
class FriedmanResult:
    """What `friedman_test` finds.

    Attributes
    ----------
    ranks : Series
        Each method's mean rank.
    statistic, p_value : float
        Friedman's χ², corrected for ties.
    f_statistic, f_p_value : float
        Iman and Davenport's less conservative F. Where all datasets rank the methods alike,
        F is infinite and the p-value is the exact chance of that agreement.
    critical_difference : float
    nemenyi : DataFrame of shape (n_methods, n_methods)
        The p-value of each pair.
    """

    ranks: pd.Series
    statistic: float
    p_value: float
    f_statistic: float
    f_p_value: float
    critical_difference: float
    nemenyi: pd.DataFrame


def friedman_test(
    results: pd.DataFrame, *, missing: str = "last", chance: float = 0.5, alpha: float = 0.05
) -> FriedmanResult:
    """Test whether three or more methods rank alike over two or more datasets.

    Parameters
    ----------
    results : DataFrame of shape (n_datasets, n_methods)
        Each method's score on each dataset, where higher is better.
    missing : {"last", "chance"}, default="last"
        Whether a missing result ranks below all others, or as if it had scored `chance`.
    chance : float, default=0.5
        The score of guessing, in the units of `results`.
    alpha : float, default=0.05
        The significance level of the critical difference.

    Returns
    -------
    FriedmanResult
        It has each method's mean rank in `ranks`, Friedman's `statistic` and `p_value`, and Iman
        and Davenport's `f_statistic` and `f_p_value`. Two methods differ significantly if their
        mean ranks are more than `critical_difference` apart. `nemenyi` has each pair's p-value.

    Examples
    --------
    >>> results = pd.DataFrame({"a": [0.9, 0.8, 0.9], "b": [0.7, 0.9, 0.6], "c": [0.6, 0.5, 0.5]})
    >>> round(friedman_test(results).statistic, 2)
    4.67
    """
    from scikit_posthocs import posthoc_nemenyi_friedman
    from scipy import stats

    n, k = results.shape
    if n < 2 or k < 3:
        raise ValueError(f"Friedman's test needs 2 datasets and 3 methods, not {n} and {k}")
    ranks = rank_results(results, missing=missing, chance=chance)
    values = ranks.to_numpy()
    all_tied = np.ptp(values) == 0
    statistic, p_value = (0.0, 1.0) if all_tied else stats.friedmanchisquare(*values.T)
    if not all_tied and (values == values[0]).all():
        ties = np.unique(values[0], return_counts=True)[1]
        orderings = math.factorial(k) // math.prod(map(math.factorial, ties))
        f_statistic, f_p_value = math.inf, 1 / orderings ** (n - 1)
    else:
        f_statistic = (n - 1) * statistic / (n * (k - 1) - statistic)
        f_p_value = stats.f.sf(f_statistic, k - 1, (k - 1) * (n - 1))
    nemenyi = posthoc_nemenyi_friedman(values).to_numpy()
    return FriedmanResult(
        ranks=ranks.mean(),
        statistic=float(statistic),
        p_value=float(p_value),
        f_statistic=float(f_statistic),
        f_p_value=float(f_p_value),
        critical_difference=critical_difference(k, n, alpha=alpha),
        nemenyi=pd.DataFrame(nemenyi, index=results.columns, columns=results.columns),
    )


def wilcoxon_holm(
    results: pd.DataFrame, reference: str, *, missing: str = "last", chance: float = 0.5
) -> pd.DataFrame:
    """Test each method against `reference` by Wilcoxon's two-sided signed-rank test.

    The other parameters are those of `rank_results`. Under `missing="last"`, a missing result
    loses by more than any result that is there. Datasets on which the two tie are dropped.

    Returns
    -------
    DataFrame
        A row for each other method: its `wins`, `ties` and `losses` against the reference,
        `p_value`, and `p_holm`, which is adjusted for the number of rows.

    Examples
    --------
    >>> results = pd.DataFrame({"a": [0.9] * 6, "b": [0.3, 0.4, 0.5, 0.6, 0.7, 0.8]})
    >>> float(wilcoxon_holm(results, "a").loc["b", "p_holm"])
    0.03125
    """
    from statsmodels.stats.multitest import multipletests

    if reference not in results.columns:
        raise ValueError(f"The reference {reference!r} is not among {list(results.columns)}")
    filled = _filled(results, missing, chance)
    ours, others = filled[[reference]].to_numpy(), filled.drop(columns=reference)
    theirs = others.to_numpy()
    differences = np.nan_to_num(np.round(theirs - ours, _DIGITS))
    forfeit = np.abs(differences).max(initial=0) + 1
    differences += forfeit * (np.isnan(ours).astype(int) - np.isnan(theirs))
    p_values = np.array([_signed_rank_p(column) for column in differences.T])
    return pd.DataFrame(
        {
            "wins": (differences > 0).sum(axis=0),
            "ties": (differences == 0).sum(axis=0),
            "losses": (differences < 0).sum(axis=0),
            "p_value": p_values,
            "p_holm": multipletests(p_values, method="holm")[1],
        },
        index=others.columns,
    )


def _signed_rank_p(differences: NDArray[np.float64]) -> float:
    from scipy import stats

    untied = differences[differences != 0]
    if len(untied) < 2:
        return 1.0
    if len(np.unique(np.abs(untied))) == len(untied) or len(untied) > 16:
        return float(stats.wilcoxon(untied).pvalue)
    # Equal differences void the exact table. SciPy's own way out ranks every permutation
    # afresh, which takes seconds; the signed ranks need computing only once.
    signed = np.sign(untied) * stats.rankdata(np.abs(untied))
    test = stats.permutation_test((signed,), np.sum, permutation_type="samples", n_resamples=np.inf)
    return float(test.pvalue)


def _filled(results: pd.DataFrame, missing: str, chance: float) -> pd.DataFrame:
    if missing not in ("last", "chance"):
        raise ValueError(f"missing must be 'last' or 'chance', not {missing!r}")
    rounded = results.astype(float).round(_DIGITS)
    return rounded.fillna(chance) if missing == "chance" else rounded
