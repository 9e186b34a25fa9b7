import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from synthetic_scores import cell, join

from bagspace.reporting.across_datasets.cells import summarize
from bagspace.reporting.context import Context


def summary(*cells, **context):
    return summarize(join(*cells), ["dataset"], ["method"], Context(**context)).set_index("method")


@given(st.integers(0, 2**32 - 1))
def test_folds_are_paired_whatever_the_order_of_the_rows(seed):
    b, a = sorted(np.random.default_rng(seed).random((2, 10)), key=np.mean)
    shuffled = cell(b, folds=5, method="b").sample(frac=1, random_state=seed)
    row = summary(cell(a, folds=5, method="a"), shuffled).loc["b"]
    assert (row["mean"], row["se"]) == pytest.approx((100 * b.mean(), 100 * stats.sem(b)))
    # Nadeau and Bengio's variance for 5 folds. It is at least that of one bag in 100.
    spread = (a - b).reshape(2, 5).var(axis=1, ddof=1).mean()
    error = max(np.sqrt((1 / 5 + 1 / 4) * spread), 1 / 100)
    p_value = 2 * stats.t.sf((a - b).mean() / error, 4)
    assert row["p_corrected"] == pytest.approx(p_value)
    assert (row["bold"], row["worse"]) == (p_value > 0.05, p_value <= 0.05)


@pytest.mark.parametrize(("groups", "is_worse"), [(np.nan, True), (10, False)])
def test_a_steady_lead_counts_for_less_among_few_groups(groups, is_worse):
    sizes = {"n_test": 20, "repeat_bags": 100, "repeat_groups": groups}
    cells = summary(cell([0.9] * 5, method="a", **sizes), cell([0.8] * 5, method="b", **sizes))
    assert cells["worse"].tolist() == [False, is_worse]


def test_a_cell_with_failed_or_absent_folds_is_never_bold():
    cells = summary(
        cell([1.0, "timeout", "error"], method="a"),
        cell([1.0, 1.0], method="b"),
        cell([0.5, 0.6, 0.7], method="c"),
    )
    assert cells["mean"].tolist() == pytest.approx([100, 100, 60])
    assert cells["bold"].tolist() == [False, False, True]
    assert cells["note"].tolist() == ["of 3 folds: 1 timeout, 1 error", "of 3 folds: 1 absent", ""]


def test_a_fold_of_one_class_is_left_out_of_the_mean_but_is_no_failure():
    cells = summary(cell([0.9, np.nan, 0.7], method="a"), cell([0.8, np.nan, 0.7], method="b"))
    assert cells["mean"].tolist() == pytest.approx([80, 75])
    assert cells["complete"].all()
    assert cells.loc["b", "p_corrected"] == pytest.approx(2 * stats.t.sf(0.6**0.5, 2))


def test_a_pooled_repeat_counts_once():
    pooled = {"folds": 5, "pooled": True}
    a, b = [0.9, 0.8], [0.7, 0.75]
    cells = summary(
        cell(np.repeat(a, 5), method="a", **pooled), cell(np.repeat(b, 5), method="b", **pooled)
    )
    assert cells["se"].tolist() == pytest.approx([5, 2.5])
    assert cells["p_corrected"].isna().all()
    assert cells["best"].tolist() == [True, False] and not cells["bold"].any()


def test_one_fixed_test_set_has_no_error_and_no_test():
    a, b = cell([0.9, 0.7], folds=1, method="a"), cell([0.8, 0.7], folds=1, method="b")
    cells = summary(a, b, fixed_test=["musk1"])
    assert cells[["se", "p_corrected"]].isna().all(axis=None)
    assert cells["best"].tolist() == [True, False] and not cells["bold"].any()


def test_a_learning_curves_test_sets_have_an_error_but_no_test():
    a, b = [0.9, 0.91, 0.92], [0.5, 0.52, 0.51]
    cells = summary(cell(a, folds=1, method="a"), cell(b, folds=1, method="b"))
    assert cells["se"].notna().all() and cells["p_corrected"].isna().all()
    assert cells["best"].tolist() == [True, False] and not cells["bold"].any()


def test_the_papers_order_comes_first_and_then_that_of_appearance():
    cells = summary(*(cell([0.5], method=name) for name in ("z", "mind", "a", "em_dd")))
    assert cells.index.tolist() == ["em_dd", "mind", "z", "a"]


def test_a_fold_that_is_there_twice_is_refused():
    with pytest.raises(ValueError, match="twice: dataset musk1, method mind, repeat 0, fold 0"):
        summary(cell([0.5]), cell([0.6]))
