import math
from itertools import product

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from bagspace.evaluation.statistics import (
    critical_difference,
    friedman_test,
    rank_results,
    wilcoxon_holm,
)
from bagspace.utils.files import project_file

seeds = st.integers(0, 2**32 - 1)


@pytest.fixture(scope="module")
def table5():
    paper = pd.read_csv(project_file("data/paper/table5_comparison.csv"))
    return paper.pivot(index="dataset", columns="method", values="auc")[paper["method"].unique()]


def test_the_papers_table_gives_its_printed_ranks_and_critical_difference(table5):
    result = friedman_test(table5)
    assert result.ranks.round(4).tolist() == [4.1786, 4.3571, 3.9286, 3.1786, 3.5714, 1.7857]
    assert round(result.critical_difference, 3) == 2.015
    beaten = result.nemenyi.index[result.nemenyi["mind"] < 0.05]
    assert beaten.tolist() == ["em_dd", "mi_svm", "milboost"]


def test_missing_results_as_chance_give_other_ranks(table5):
    ranks = friedman_test(table5, missing="chance", chance=50).ranks.round(3)
    assert (ranks["milboost"], ranks["miles"]) == (3.857, 3.25)


@given(seeds, st.integers(6, 12), st.integers(3, 5))
def test_friedman_against_an_analysis_of_variance_of_the_ranks(seed, n, k):
    scores = np.random.default_rng(seed).integers(0, 4, (n, k))
    ranks = stats.rankdata(-scores, axis=1)
    between = n * ((ranks.mean(axis=0) - ranks.mean()) ** 2).sum()
    residual = ((ranks - ranks.mean(axis=0)) ** 2).sum()
    f = between * (n - 1) / residual
    result = friedman_test(pd.DataFrame(scores))
    assert result.statistic == pytest.approx(n * (k - 1) * between / (between + residual), abs=1e-9)
    assert result.f_statistic == pytest.approx(f, abs=1e-9)
    assert result.f_p_value == pytest.approx(stats.f.sf(f, k - 1, (k - 1) * (n - 1)))
    gaps = np.abs(np.subtract.outer(*[result.ranks.to_numpy()] * 2))
    np.testing.assert_array_equal(result.nemenyi < 0.05, gaps > result.critical_difference)


def test_two_datasets_that_agree_are_not_proof():
    result = friedman_test(pd.DataFrame([[3, 2, 1], [6, 5, 4]]))
    assert (result.f_statistic, result.f_p_value) == (math.inf, 1 / 6)


def test_methods_that_always_tie_do_not_differ():
    result = friedman_test(pd.DataFrame(np.ones((4, 3))))
    assert (result.statistic, result.p_value, result.f_p_value) == (0, 1, 1)


def test_rounding_breaks_no_tie_and_missing_results_share_the_last_ranks():
    ranks = rank_results(pd.DataFrame([[0.1 + 0.2, 0.3, np.nan, np.nan]]))
    assert ranks.iloc[0].tolist() == [1.5, 1.5, 3.5, 3.5]


def test_the_critical_difference_follows_the_level():
    # For two methods the studentised range is a normal difference.
    assert critical_difference(2, 9, alpha=0.1) == pytest.approx(stats.norm.ppf(0.95) / 3)


@given(seeds)
def test_wilcoxon_against_every_change_of_signs(seed):
    results = pd.DataFrame(np.random.default_rng(seed).integers(0, 9, (7, 4)), columns=[*"abcd"])
    expected = []
    for name in "bcd":
        differences = (results[name] - results["a"]).loc[lambda d: d != 0]
        ranks = stats.rankdata(differences.abs())
        sums = np.array(list(product([-1, 1], repeat=len(ranks)))) @ ranks
        expected.append(np.mean(np.abs(sums) >= abs(np.sign(differences) @ ranks)))
    tests = wilcoxon_holm(results, "a")
    np.testing.assert_allclose(tests["p_value"], expected)
    steps = sorted(expected)
    holm = [max((len(steps) - i) * q for i, q in enumerate(steps) if q <= p) for p in expected]
    np.testing.assert_allclose(tests["p_holm"], np.minimum(holm, 1))


def test_wilcoxon_follows_the_rule_for_missing_results():
    results = pd.DataFrame({"a": [0.2, np.nan, np.nan, 0.9], "b": [np.nan, 0.1, np.nan, np.nan]})
    counts = ["wins", "ties", "losses"]
    assert wilcoxon_holm(results, "a").loc["b", counts].tolist() == [1, 1, 2]
    results.loc[1, "b"] = 0.6
    assert wilcoxon_holm(results, "a", missing="chance").loc["b", counts].tolist() == [2, 1, 1]


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: friedman_test(pd.DataFrame(np.eye(2))), "3 methods"),
        (lambda: rank_results(pd.DataFrame(np.eye(2)), missing="drop"), "'last' or 'chance'"),
        (lambda: wilcoxon_holm(pd.DataFrame(np.eye(2)), "mind"), "'mind' is not among"),
    ],
)
def test_bad_input_is_named(call, cause):
    with pytest.raises(ValueError, match=cause):
        call()
