"""Ranks and tests over families of datasets, and on the held-out datasets."""

from functools import cache

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from synthetic_families import DEVELOPMENT, METHODS, SCORES, family_plan, folds_of

from bagspace.reporting.build import compose_report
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
    assert "3 served in development" in verdict
    assert sorted(report.documents["friedman_held_out"]["development"]) == sorted(DEVELOPMENT)
    assert "| Animals (2) | 85.0† | 84.0 |" in to_markdown(report.tables["held_out"])
    planned = {file for file in family_plan().outputs("comparison") if file.endswith(".csv")}
    assert planned == {f"{stem}.csv" for stem in report.data}


def test_another_metric_is_ranked_apart_among_the_methods_that_serve_it():
    (survival,) = whole_report().documents["friedman_extended"]["other_metrics"]
    assert (survival["metric"], survival["families"]) == ("c_index", {"tcga": [SCORES.index[-1]]})
    assert survival["ranks"] == {"mean_pool": 1, "mind": 2, "auto": 3, "abmil": 4}
    row = "| TCGA: C-index × 100 | 70.0 | 76.0 | 60.0 | 77.0† | – |"
    assert row in to_markdown(whole_report().tables["families"])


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
    assert "none (2/3)" in to_markdown(report.tables["families"])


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
    labels = [labels for labels, _ in report.tables["families"].rows]
    assert labels[:2] == [["Musk (2)"], ["My *musk*"]]


def test_a_newsgroups_name_breaks_at_a_dot():
    assert wrapped("comp.sys.ibm.pc.hardware", 18) == "comp.sys.ibm.pc.\nhardware"
