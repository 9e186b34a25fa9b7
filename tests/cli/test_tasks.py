"""Each task from `example` to `explain`."""

import shlex
from pathlib import Path

import numpy as np
import pytest
from command_line import read_rows, refusal, succeed, write_rows

from bagspace.models import model_info

SURVIVAL = ("--time", "months", "--event", "relapse")


def example(task):
    """The file of the task's example, with the options that the command suggests."""
    line = succeed("example", task, "--task", task).out.splitlines()[2]
    return [f"{task}/bags.csv", *shlex.split(line)[3:]]


def column(rows, name):
    return np.array([float(row[name]) for row in rows])


@pytest.mark.parametrize(
    ("task", "header", "score"),
    [
        ("regression", "bag,predicted,lower,upper,far", "predicted"),
        ("survival", "bag,risk,risk_group", "risk"),
        ("multilabel", "bag,label,score_wren,score_thrush,score_warbler", "score_thrush"),
    ],
)
def test_contributions_add_up_to_what_is_predicted(task, header, score):
    data = example(task)
    described = succeed("inspect", *data, "--plot").out
    assert f" {task}\n" in described
    assert "No warnings" in described
    succeed("fit", *data, "--method", "mind", "--out", "model")
    # The training file's targets must not pass for new features.
    assert not succeed("predict", "model", data[0], "--out", "again.csv").err.count("not trained")
    succeed("predict", "model", f"{task}/new.csv", "--out", "new_scores.csv")
    assert Path("new_scores.csv").read_text().startswith(header + ",in_training\n")
    chosen = ("--class", "Thrush") if task == "multilabel" else ()
    succeed("explain", "model", f"{task}/new.csv", *chosen)
    predicted, parts = read_rows("new_scores.csv"), read_rows("explanation/instances.csv")
    sums = [
        column([p for p in parts if p["bag"] == r["bag"]], "contribution").sum() for r in predicted
    ]
    np.testing.assert_allclose(sums, column(predicted, score))
    assert Path("explanation/covariates.csv").exists() == (task == "survival")


def test_intervals_and_a_bag_far_from_training():
    assert "the task is regression" in succeed("fit", *example("regression"), "--out", "model").err
    rows = read_rows("regression/new.csv")
    write_rows("new.csv", [row | {"charge": 40} if row["bag"] == "mol62" else row for row in rows])
    widths = []
    for level in (0.5, 0.9):
        outcome = succeed("predict", "model", "new.csv", "--out", "p.csv", "--level", level)
        found = read_rows("p.csv")
        widths.append(column(found, "upper") - column(found, "lower"))
    assert (widths[0] > 0).all() and (widths[0] < widths[1]).all()
    assert [row["bag"] for row in found if row["far"] == "1"] == ["mol62"]
    assert "intervals may not hold: mol62" in outcome.err
    assert "Only classes have probabilities" in refusal(
        "predict", "model", "new.csv", "--out", "p.csv", "--probabilities"
    )


def test_predict_asks_for_the_covariates_and_takes_them_from_a_table():
    succeed("fit", *example("survival"), "--out", "model", "--method", "mean_pool")
    assert model_info("model").covariates == ["age", "stage"]
    rows = read_rows("survival/new.csv")
    write_rows("cells.csv", rows, without=["age", "stage"])
    patients = {row["bag"]: {key: row[key] for key in ("stage", "bag", "age")} for row in rows}
    write_rows("patients.csv", [*patients.values()][::-1])
    assert "needs the covariates 'age', 'stage'" in refusal(
        "predict", "model", "cells.csv", "--out", "a.csv"
    )
    succeed("predict", "model", "cells.csv", "--out", "a.csv", "--label-table", "patients.csv")
    succeed("predict", "model", "survival/new.csv", "--out", "b.csv")
    assert read_rows("a.csv") == read_rows("b.csv")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (
            ("fit", "--method", "miles"),
            "miles cannot serve the task survival. These can: mind, auto,",
        ),
        (("compare", "--methods", "mind,apr"), "apr cannot serve the task survival"),
        (("compare", "--methods", "covariates"), "Name their columns with --covariates"),
        (("compare", "--metric", "auc"), "not one for survival. Choose from c_index"),
        (("compare", "--positive", "1"), "but the task is survival"),
    ],
)
def test_what_does_not_suit_the_task_is_refused(arguments, message):
    assert message in refusal(*arguments, example("survival")[0], *SURVIVAL, "--out", "out")


def test_no_event_at_all():
    write_rows("none.csv", [row | {"relapse": 0} for row in read_rows(example("survival")[0])])
    for command in ("fit", "compare"):
        assert "None of the 60 bags has an event" in refusal(
            command, "none.csv", *SURVIVAL, "--out", "o"
        )
    assert "Warning: None of the 60 bags" in succeed("inspect", "none.csv", *SURVIVAL).out


def test_compare_adds_the_baselines_by_default(warm):
    outcome = succeed("compare", *example("survival"), "--out", "out", "--folds", 2)
    scores = read_rows("out/scores.csv")
    assert {row["method"] for row in scores} == {"mind", "auto", "trees", "mean_pool", "covariates"}
    assert column([row for row in scores if row["method"] == "mind"], "c_index").mean() > 0.6
    assert "C-index" in outcome.out
