import pandas as pd
import pytest
from synthetic_scores import cell, join

from bagspace.reporting.ranking import rank_methods
from bagspace.reporting.scores import read_scores
from bagspace.utils.text import write_csv


def written(path, scores):
    write_csv(path, scores.columns, scores.to_numpy().tolist())
    return path


def test_names_stay_text_across_files(tmp_path):
    first = written(tmp_path / "a.csv", cell([0.5], dataset="NA", method="007", value="1e3"))
    second = written(tmp_path / "b.csv", cell(["error"], dataset="=1+1", message="a,\n'b'"))
    scores = read_scores(first, second)
    assert scores[["dataset", "method", "value", "message"]].to_numpy().tolist() == [
        ["NA", "007", "1e3", ""],
        ["=1+1", "mind", "", "a,\n'b'"],
    ]
    assert scores["auc"].fillna(-1).tolist() == [0.5, -1]


@pytest.mark.parametrize(
    ("scores", "cause"),
    [
        (cell([0.5]).drop(columns="status"), "has no column status"),
        (cell([0.5, 95.0]), "row 3, column auc: 95.0 does not lie"),
        (cell([0.5]).assign(fold="x"), "row 2, column fold"),
    ],
)
def test_a_bad_file_is_named(tmp_path, scores, cause):
    with pytest.raises(ValueError, match=cause):
        read_scores(written(tmp_path / "a.csv", scores))


def test_a_file_may_lack_the_column_of_any_metric(tmp_path):
    scores = read_scores(written(tmp_path / "a.csv", cell([0.5]).drop(columns="accuracy")))
    assert scores["auc"].tolist() == [0.5] and scores["accuracy"].isna().all()


@pytest.mark.parametrize("last_column", ["predict_seconds", "c_index"])
def test_earlier_releases_said_in_a_finished_folds_last_note_that_it_is_pooled(
    tmp_path, last_column
):
    note = "pooled over the repeat"
    messages = [note, f"chose C=1; {note}", "chose C=1", f"ValueError: x; {note}"]
    old = cell([0.5, 0.5, 0.5, "error"]).assign(message=messages).loc[:, :last_column]
    scores = read_scores(written(tmp_path / "a.csv", old))
    assert scores["pooled"].tolist() == [True, True, False, False]
    assert scores["n_test"].isna().all()


def test_the_column_and_not_the_message_says_whether_a_row_is_pooled(tmp_path):
    new = cell([0.5, 0.5]).assign(message=["pooled over the repeat", ""], pooled=[False, True])
    assert read_scores(written(tmp_path / "a.csv", new))["pooled"].tolist() == [False, True]


def test_a_truncated_file_is_refused(tmp_path):
    path = written(tmp_path / "a.csv", cell([0.5, 0.6]))
    path.write_text(path.read_text()[:-20])
    with pytest.raises(ValueError, match="row 3"):
        read_scores(path)


def test_ranking_puts_failures_last_and_tests_the_rest():
    ranking = rank_methods(
        join(
            cell([1.0, 1.0, "timeout"], method="lucky"),
            cell([0.6, 0.5, 0.61], method="poor"),
            cell([0.95, 0.7, 0.8], method="close"),
            cell([0.9, 0.8, 0.9], method="best"),
        )
    )
    assert ranking["method"].tolist() == ["best", "close", "poor", "lucky"]
    assert ranking["worse"].tolist() == [False, False, True, None]
    assert ranking["folds_ok"].tolist() == [3, 3, 3, 2]
    assert ranking["se"][0] == pytest.approx(pd.Series([90, 80, 90]).sem())


def test_ranking_needs_to_know_the_dataset():
    scores = join(cell([0.5, 0.6]), cell([0.7, 0.9], dataset="fox"))
    assert rank_methods(scores, dataset="fox", metric="accuracy")["mean"][0] == pytest.approx(40)
    with pytest.raises(ValueError, match="musk1"):
        rank_methods(scores)
