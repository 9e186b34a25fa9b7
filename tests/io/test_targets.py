"""Numbers, times and events, several labels, and covariates."""

import numpy as np
import pandas as pd
import pytest

from bagspace.io.read import read_quietly

CELLS = "bag,months,dead,age,stage,f\na,3.5,1,61,II,1\na,3.5,1,61,II,2\nb,12,0,,I,3\n"
FOLLOWED = {"time": "months", "event": "dead"}


def with_labels(labels):
    return "bag,label,f\n" + "".join(f"b{i},{y},{i * 7 % 5}\n" for i, y in enumerate(labels))


@pytest.mark.parametrize(
    ("labels", "task"),
    [
        ([0.5, 1, 0.5], "regression"),
        (range(12), "regression"),
        (range(10), "classification"),
        ([*range(12)] * 2, "classification"),
        (["1.0", "2.0"], "classification"),
    ],
)
def test_only_labels_that_cannot_be_classes_are_numbers(read, labels, task):
    data = read(with_labels(labels))
    assert data.task == task
    assert any("the task is regression" in n for n in data.notices) == (task == "regression")


def test_regression_on_request(read, refused):
    assert read(with_labels([1, 2, 1]), task="regression").task == "regression"
    assert read("bag;label;f\na;5,25;1\nb;6;2\n", task="regression").y.tolist() == [5.25, 6]
    refused(
        with_labels([1, "<5"]), "row 3, column 'label': '<5' is not a number", task="regression"
    )
    refused(
        "bag,label,f\na,0,1\na,1,2\n", "has the label '1' here and '0' above", task="regression"
    )
    refused(CELLS, "task= takes one of", task="ranking")


def test_times_and_events_are_no_features(read):
    data = read(CELLS, **FOLLOWED, covariates="age,stage")
    assert (data.task, data.y.tolist()) == ("survival", [(True, 3.5), (False, 12)])
    assert data.bags.feature_names.tolist() == ["f"]
    assert read(CELLS, time="months", censored="dead=1", features="f").y["event"].tolist() == [0, 1]


@pytest.mark.parametrize(
    "words",
    [
        ("TRUE", "false"),
        ("Yes", "No"),
        ("Dead", "Alive"),
        ("1:DECEASED", "0:LIVING"),
        ("1.0", "0.0"),
    ],
)
def test_events_as_clinical_tables_write_them(read, words):
    text = "bag,months,dead,f\na,1,{},1\nb,2,{},2\n".format(*words)
    assert read(text, **FOLLOWED).y["event"].tolist() == [True, False]


@pytest.mark.parametrize(
    ("row", "options", "message"),
    [
        ("-2,0", FOLLOWED, "negative time in 'months': 'b'.*keep='matched'"),
        (">60,0", FOLLOWED, "row 3, column 'months': '>60' is not a number"),
        ("2,2", FOLLOWED, "row 3, column 'dead': '2' is not 0 or 1"),
        ("[Not Available],0", FOLLOWED, "have no time: 'b'.*keep='matched'"),
        ("2,", FOLLOWED, "have no event: 'b'"),
        ("2,Alive", {"time": "months", "censored": "dead"}, "name its column with event="),
        ("2,0", {"time": "months"}, "one of two columns"),
        ("2,0", {"event": "dead"}, "Survival needs time="),
        ("2,0", FOLLOWED | {"censored": "dead"}, "one of two columns"),
        ("2,0", FOLLOWED | {"task": "regression"}, "are for survival"),
        ("2,0", FOLLOWED | {"label": "f"}, "only chooses bags"),
        ("2,0", FOLLOWED | {"covariates": "months"}, "'months', which has another role"),
    ],
)
def test_bad_outcomes_are_named(refused, row, options, message):
    refused(f"bag,months,dead,f\na,1,1,1\nb,{row},2\n", message, **options)


def test_patients_of_one_class_are_merged_with_their_outcomes(read, write, slides):
    rows = "s1,p,A,5,0,50\ns2,p,A,5,0,\ns3,q,A,9,1,70\ns4,r,B,-1,?,1\nno_file,t,A,x,y,2\n"
    table = write("slide,case_id,kind,months,censorship,age\n" + rows, "table.csv")
    data = read(
        slides(["s1", "s2", "s3", "s4"]),
        **{"label_table": table, "label": "kind", "classes": "A", "merge_by": "case_id"},
        **{"time": "months", "censored": "censorship", "covariates": "age"},
    )
    assert data.y.tolist() == [(True, 5), (False, 9)]
    assert data.bags.covariates["age"].to_dict() == {"p": 50, "q": 70}


SPECIES = "bag,has_wren,has_owl,f\na,1,no,1\na,0,no,2\nb,0,yes,3\n"


@pytest.mark.parametrize("label", ["has_wren,has_owl", "has_*", ["has_wren", "has_owl"]])
def test_several_labels(read, label):
    data = read(SPECIES, label=label)
    assert (data.task, data.y.tolist()) == ("multilabel", [[1, 0], [0, 1]])
    assert (data.columns["label"], data.columns["features"]) == (("has_wren", "has_owl"), ("f",))


def test_one_label_may_have_a_comma_in_its_name(read):
    data = read('bag,"state, final",f\na,x,1\nb,y,2\n', label="state, final")
    assert (data.task, data.y.tolist()) == ("classification", ["x", "y"])


def test_all_of_a_label_tables_columns_can_be_labels(read, write, slides, refused):
    folder, table = slides("ab"), write("slide,tp53,kras\na,1,0\nb,1,1\n", "genes.csv")
    assert read(folder, label_table=table, task="multilabel").y.tolist() == [[1, 0], [1, 1]]
    refused(folder, "Choose one or several with label=", label_table=table)


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        (SPECIES.replace("b,0", "b,3"), {}, "row 4, column 'has_wren': '3' is not 0 or 1"),
        (SPECIES.replace("b,0", "b,"), {}, "have no label: 'b', in the column 'has_wren'"),
        (SPECIES, {"task": "regression"}, "names 2 columns, but task='regression' takes only"),
        (SPECIES, {"label": "has_owl", "task": "multilabel"}, "a column of 0 and 1 each"),
        (SPECIES, {"label": "has_owl,has_jay"}, "no column 'has_jay'"),
    ],
)
def test_bad_labels_are_named(refused, text, options, message):
    refused(text, message, **{"label": "has_*"} | options)


def test_covariates_from_the_file_and_from_a_table(read, write):
    table = write("bag;fp0;fp1;dose\nb;0;1;2,5\na;1;1;0,5\n", "bits.csv")
    data = read(CELLS, **FOLLOWED, label_table=table, covariates=["stage,age", "fp*", "DOSE"])
    expected = {"stage": ["II", "I"], "age": [61, None], "fp0": [1, 0], "fp1": [1, 1]}
    wanted = pd.DataFrame(expected | {"dose": [0.5, 2.5]}, index=data.bags.covariates.index)
    pd.testing.assert_frame_equal(data.bags.covariates, wanted, check_dtype=False)
    assert any("Covariates are missing: 'age' in 1 bag." in notice for notice in data.notices)


def test_a_covariate_is_not_taken_for_the_label(read, write, slides):
    table = write("slide,age,response\na,50,good\nb,60,poor\n", "table.csv")
    assert read(slides("ab"), label_table=table, covariates="age").y.tolist() == ["good", "poor"]


def test_bad_covariates_are_named(refused):
    refused(
        CELLS, "row 3, column 'f': bag 'a' has the covariate '2' here", **FOLLOWED, covariates="f"
    )
    refused(CELLS, "no column 'fp\\*', which covariates= names", **FOLLOWED, covariates="fp*")
    ages = "bag,age,f\n" + "".join(f"b{i},{age},1\n" for i, age in enumerate([*range(20), ">89"]))
    refused(ages, "row 22, column 'age': '>89' is not a number", covariates="age")


def test_a_test_set_takes_the_task_and_covariates_of_training(write):
    files = (
        write("bag,label,site,f\na,0.5,x,1\nb,2,y,2\n"),
        write("bag,site,label,f\nc,z,3,4\n", "t.csv"),
    )
    both = read_quietly(*files, covariates="site")
    assert (both.task, both.y.tolist()) == ("regression", [0.5, 2, 3])
    assert both.bags.covariates["site"].to_dict() == {"a": "x", "b": "y", "c": "z"}


@pytest.mark.parametrize(
    ("options", "telling"),
    [
        ({"label": "pKi"}, "'ki', 'potent'"),
        ({"time": "pKi", "event": "coin", "ignore": "potent"}, "'ki'"),
        ({"label": "potent,coin"}, "'pKi', 'ki'"),
        ({"label": "pKi", "covariates": "*i,po*,coin"}, "'ki', 'potent'"),
    ],
)
def test_a_column_that_gives_any_target_away_is_refused(refused, options, telling):
    rng = np.random.default_rng(0)
    potency = rng.uniform(5, 9, 80)
    columns = {"pKi": potency, "ki": 10**-potency, "potent": 1 * (potency > 8.2)}
    table = pd.DataFrame(columns | {"coin": rng.integers(2, size=80)}).rename(index="m{}".format)
    table = pd.concat([table, table]).assign(f=rng.random(160))
    refused(table.to_csv(index_label="bag"), f"gives the label away: {telling}[,.]", **options)


def test_a_feature_of_the_whole_bag_points_to_covariates(read):
    rows = (f"b{i // 3},{i // 3 % 2},{i // 3 * 7 % 5},{i * i % 11}\n" for i in range(24))
    (leak,) = read("bag,label,age,f\n" + "".join(rows)).leaks
    assert "covariates='age'" in leak
    assert leak.endswith("ignore='age'")
