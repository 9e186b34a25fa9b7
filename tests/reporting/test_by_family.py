"""Ranks and tests over families of datasets, and on the held-out datasets."""

from functools import cache

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy import stats
from synthetic_families import DEVELOPMENT, METHODS, SCORES, family_plan, folds_of

from bagspace.reporting.across_datasets.cells import summarize
from bagspace.reporting.across_datasets.significance import rankings
from bagspace.reporting.build import compose_report
from bagspace.reporting.context import Context
from bagspace.reporting.markup import to_markdown
from bagspace.study.reports import report_context
from bagspace.utils.style import wrapped

# Worked by hand from SCORES: Musk, Animals, Newsgroups and Scene.
MEANS = np.array(
    [
        [85, 85, 75, 63, 55],
        [265 / 3, 76, 68, 72, 64],
        [87, 72, 81, 64, 63],
        [86, 85, 79, 88, 70],
    ]
)
HELD_OUT = np.array(
    [[71, 90, 80, 66, 60], [85, 84, 71, 76, 63], [84, 74, 82, 68, 61], [86, 85, 79, 88, 70]]
)


def report_of(scores, plan=None, **changes):
    context = report_context(plan or family_plan(), "comparison")
    return compose_report("comparison", context | changes, scores=scores)


@cache
def whole_report():
    return report_of(folds_of(SCORES))


def ranks_in(document):
    return [document["ranks"][method] for method in METHODS]


def with_timeout(dataset, method):
    scores = folds_of(SCORES)
    fold = scores.query("dataset == @dataset and method == @method").index[0]
    scores.loc[fold, ["status", "auc"]] = "timeout", np.nan
    return scores


@pytest.mark.parametrize(
    ("table", "document", "means", "ranks"),
    [
        ("families", "friedman_extended", MEANS, [1.375, 2.375, 3.25, 3, 5]),
        ("held_out", "friedman_held_out", HELD_OUT, [1.75, 2.25, 3, 3, 5]),
    ],
)
def test_a_family_counts_once_by_its_mean(table, document, means, ranks):
    report = whole_report()
    data = report.data[f"tables/{table}"][0].query("metric == 'auc'")
    found = data.pivot(index="family", columns="method", values="mean")
    assert found.loc[["musk", "animals", "newsgroups", "scene"], METHODS].to_numpy() == (
        pytest.approx(means)
    )
    tests = report.documents[document]
    assert ranks_in(tests) == pytest.approx(ranks)
    expected = stats.friedmanchisquare(*means.T)
    assert (tests["statistic"], tests["p_value"]) == pytest.approx(tuple(expected))
    against = {test["method"]: test["p_value"] for test in tests["wilcoxon_holm"]["tests"]}
    assert against["miles"] == pytest.approx(stats.wilcoxon(means[:, 0], means[:, 4]).pvalue)


def test_the_report_says_what_it_counted_and_writes_what_was_planned():
    report = whole_report()
    verdict = " ".join(report.section.verdict)
    assert "on 4 families (8 datasets, by AUC), AutoMIL has the best mean rank, 1.38" in verdict
    assert "The held-out ranking leaves out 3 of these datasets" in verdict
    assert sorted(report.documents["friedman_held_out"]["development"]) == sorted(DEVELOPMENT)
    text = to_markdown(report.tables["held_out"])
    assert "| Method | Mean rank | Musk (1) | Animals (2) | Newsgroups (1) | Scene (1) |" in text
    assert "| AutoMIL | **1.75** | 71.0 | **85.0** | **84.0** | 86.0 | 70.0 |" in text
    planned = {file for file in family_plan().outputs("comparison") if file.endswith(".csv")}
    assert planned == {f"{stem}.csv" for stem in report.data}


def test_another_metric_is_ranked_apart_among_the_methods_that_serve_it():
    (survival,) = whole_report().documents["friedman_extended"]["other_metrics"]
    assert (survival["metric"], survival["families"]) == ("c_index", {"tcga": [SCORES.index[-1]]})
    assert survival["ranks"] == {"mean_pool": 1, "mind": 2, "auto": 3, "abmil": 4}
    table = whole_report().tables["families"]
    assert table.columns[-1] == "TCGA (1), C-index"
    assert [entries[-1].text for _, entries in table.rows] == ["70.0", "76.0", "60.0", "77.0", "–"]


@pytest.mark.parametrize(
    ("missing", "ranks", "words"),
    [
        # AutoMIL led the Animals, and the others move up by one.
        ("last", [2.375, 2.125, 3, 2.75, 4.75], "ranks last in that family"),
        # There it has (95 + 50 + 90) / 3, which still leads.
        ("chance", [1.375, 2.375, 3.25, 3, 5], "as if it scored chance on that dataset"),
    ],
)
def test_a_failed_fold_leaves_no_mean_and_ranks_by_the_rule(missing, ranks, words):
    report = report_of(with_timeout("tiger", "auto"), missing=missing)
    tests = report.documents["friedman_extended"]
    assert ranks_in(tests) == pytest.approx(ranks)
    assert tests["missing_results"] == [{"dataset": "tiger", "method": "auto"}]
    assert words in tests["note"] and "1 of 20 family means" in tests["note"]
    assert "| none |" in to_markdown(report.tables["families"])


def test_a_method_that_ran_on_some_datasets_is_ranked_only_where_all_ran():
    some = pd.Series({"musk1": 1, "musk2": 99, "tiger": 72, "sci_med": 50})
    report = report_of(folds_of(SCORES.assign(slow=some)))
    for name in ("friedman_extended", "friedman_held_out"):
        tests = report.documents[name]
        assert tests["ranks"] == whole_report().documents[name]["ranks"]
        assert (tests["unranked"], tests["missing_results"]) == (["slow"], [])
    assert "slow ran on only 4 of the 8 datasets" in to_markdown(report.tables["families"])
    held_out = SCORES.assign(slow=some).loc[["musk2", "tiger", "sci_med"]]
    found = report.data["tables/common_datasets"][0].query("metric == 'auc'")
    expected = held_out.rank(axis=1, ascending=False).mean()
    assert found.groupby("method")["mean_rank"].first().to_dict() == pytest.approx(dict(expected))
    assert not whole_report().tables["common_datasets"].rows


def test_a_pair_under_exclude_still_ranks_last():
    plan = family_plan(exclude=[{"method": ["auto"], "dataset": ["tiger"]}])
    scores = folds_of(SCORES).query("not (method == 'auto' and dataset == 'tiger')")
    tests = report_of(scores, plan).documents["friedman_extended"]
    assert ranks_in(tests) == pytest.approx([2.375, 2.125, 3, 2.75, 4.75])


@settings(max_examples=15, deadline=None, derandomize=True)
@given(arrays(bool, (5, 4)).filter(np.any), st.booleans(), st.booleans())
def test_ranked_methods_all_ran_on_the_ranked_datasets(has_run, of_all, is_published):
    table = SCORES.iloc[:5, :4].where(has_run)
    context = Context(published=METHODS[1:] if is_published else ())
    cells = summarize(folds_of(table), ["dataset"], ["method"], context)
    (tests,) = rankings(cells, context, of_all=of_all)
    ranked = table.loc[tests.scores.index]
    assert set(tests.ranks.index) == set(ranked.dropna(axis=1))
    assert tests.ranks.to_dict() == pytest.approx(
        ranked.dropna(axis=1).rank(axis=1, ascending=False).mean().to_dict()
    )
    assert {*tests.ranks.index, *tests.unranked} == set(cells["method"])
    assert "auto" in tests.ranks or not (is_published and has_run[:, 0].any())


def test_a_dataset_is_tested_alike_alone_and_beside_another_task():
    def cells(scores):
        return compose_report("comparison", {}, scores=scores).data["tables/table5_extended"][0]

    musk = folds_of(SCORES.iloc[:1])
    numbers = musk.assign(dataset="thrombin", r2=musk["auc"], auc=np.nan, accuracy=np.nan)
    alone, mixed = cells(musk), cells(pd.concat([musk, numbers])).query("dataset == 'musk1'")
    assert alone["p_corrected"].notna().sum() == 4
    np.testing.assert_allclose(mixed["p_corrected"], alone["p_corrected"])


def test_a_failure_in_development_leaves_the_held_out_ranking_alone():
    failed = report_of(with_timeout("fox", "auto")).documents["friedman_held_out"]
    assert failed == whole_report().documents["friedman_held_out"]


def test_datasets_are_held_out_where_each_counts_alone_too():
    table = SCORES.iloc[:5]
    plan = family_plan(datasets=list(table.index), statistics={"development": DEVELOPMENT})
    report = report_of(folds_of(table), plan)
    expected = table.drop(["musk1", "fox"]).rank(axis=1, ascending=False).mean()
    assert ranks_in(report.documents["friedman_held_out"]) == pytest.approx(expected.tolist())
    assert "families" not in report.tables


@pytest.mark.parametrize("datasets", [["musk1", "fox"], ["musk1", "musk2"]])
def test_too_few_held_out_families_give_no_test(datasets):
    report = report_of(folds_of(SCORES.loc[datasets]), family_plan(datasets=datasets))
    assert report.documents["friedman_held_out"]["test"] != "friedman"
    assert report.figures["critical_difference_held_out"]().get_figwidth()


def test_a_study_in_which_nothing_finished_is_reported():
    scores = folds_of(SCORES).assign(status="error", auc=np.nan, c_index=np.nan)
    report = report_of(scores)
    assert not report.tables["families"].rows and not report.tables["held_out"].rows


def test_a_users_dataset_is_a_family_of_its_own(tmp_path):
    pd.DataFrame({"bag": [1], "label": [1], "x": [0]}).to_csv(tmp_path / "bags.csv")
    own = {"name": "musk", "path": str(tmp_path / "bags.csv"), "title": "My *musk*"}
    table = SCORES.iloc[:3].rename(index={"fox": "musk"})
    report = report_of(folds_of(table), family_plan(datasets=["musk1", "musk2", own]))
    assert report.tables["families"].columns[1:] == ["Musk (2)", "My *musk* (1)"]


def test_a_newsgroups_name_breaks_at_a_dot():
    assert wrapped("comp.sys.ibm.pc.hardware", 18) == "comp.sys.ibm.pc.\nhardware"
