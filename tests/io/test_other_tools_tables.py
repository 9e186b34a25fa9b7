"""Label tables, splits and covariates as other tools and spreadsheets write them."""

from datetime import date

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bagspace.io.read import read_by_recipe, read_quietly
from bagspace.io.recipe import Recipe
from bagspace.study.config import dataset_files, load_config
from bagspace.study.plan import Plan

BAGS = "slide,f\na,.1\nb,.2\nc,.3\nd,.4\n"


def named(data):
    return [tuple("".join(data.bags.ids[side]) for side in split) for split in data.splits]


def column(name, cells, delimiter=","):
    """A file with a bag for each cell."""
    rows = ([f"b{i}", f'"{cell}"', f"{i}e-1"] for i, cell in enumerate(cells))
    return "".join(delimiter.join(row) + "\n" for row in [["bag", name, "f"], *rows])


@pytest.mark.parametrize(
    "test",
    [
        "project_id,slide,label\nP,c,y\nP,d,x\n",
        "LABEL;slide;project_id\ny;c;P\nx;d;P\n",
        "slide,label,scanner\nc,y,s\nd,x,s\n",
        "project_id,slide,label\nP,b,y\nP,c,y\nP,d,x\n",
        "wsi,label\nc,y\nd,x\n",
    ],
    ids=["alike", "saved again", "other columns", "a bag in both", "another name for the ids"],
)
def test_tables_of_other_bags_are_stacked(read, write, test):
    tables = [write("project_id,slide,label\nP,a,x\nP,b,y\n", "train.csv"), write(test, "test.csv")]
    data = read(BAGS, label_table=tables)
    assert (data.y.tolist(), data.groups) == ([*"xyyx"], None)


def test_stacked_tables_must_agree(refused, write):
    tables = [
        write(f"slide,label\n{rows}", f"{n}.csv")
        for n, rows in enumerate(["a,x\nb,y\n", "c,x\nd,y\na,y\n"])
    ]
    refused(BAGS, "1.csv, row 4.*'a' has the label 'y' here and 'x'", label_table=tables)


def test_a_workbook_is_stacked_with_decimal_commas(read, write, tmp_path):
    pd.DataFrame({"slide": [*"ab"], "label": [1.234, 2]}).to_excel(tmp_path / "t.xlsx", index=False)
    tables = [tmp_path / "t.xlsx", write("slide;label\nc;3,5\nd;4\n", "t.csv")]
    assert read(BAGS, label_table=tables).y.tolist() == [1.234, 2, 3.5, 4]


def test_stacked_columns_are_matched_by_name(read, refused, write):
    texts = [
        "slide,Q,q,ER+,ER-\na,1.5,2,3,4\nb,1,2,3,4\n",
        "slide,er-,er+,q,Q\nc,4,3,2,1\nd,4,3,2,1\n",
    ]
    asked = {"label": False, "covariates": "Q,q,ER*"}
    asked["label_table"] = [write(text, f"{n}.csv") for n, text in enumerate(texts)]
    found = read(BAGS, **asked).bags.covariates
    assert found[["Q", "q", "ER+", "ER-"]][1:].to_numpy().tolist() == [[1, 2, 3, 4]] * 3
    write("slide;Q\nc;2,5\nd;1\n", "1.csv")
    refused(BAGS, "1.csv, row 2.*'2,5' is not a number with the decimal mark '.'", **asked)


def test_the_tables_of_a_split_may_name_their_ids_differently(read, write):
    write("slide,label\na,x\nb,y\n", "split/train.csv")
    folder = write("label,wsi\nx,c\ny,d\n", "split/test.csv").parent
    assert named(read(BAGS, splits=folder)) == [("ab", "cd")]


def test_stacked_tables_of_patients_wait_for_the_slides(read, write):
    texts = ["patient,label\np,x\n", "patient,label\nq,y\n", "slide,patient\na,p\nb,q\nc,q\nd,p\n"]
    tables = [write(text, f"{n}.csv") for n, text in enumerate(texts)]
    assert read(BAGS, label_table=tables).y.tolist() == [*"xyyx"]


@pytest.mark.parametrize("rows", ["a,P,x\n", "a,P,x\nz,P,x\n"])
def test_a_constant_column_is_no_key(refused, write, rows):
    bags = "slide,project_id,f\na,P,.1\nb,P,.2\nc,P,.3\nd,P,.4\n"
    table = write("slide,project_id,label\n" + rows, "t.csv")
    refused(bags, "no row for the bags 'b', 'c', 'd'", label_table=table)


@pytest.fixture
def panther(write):
    """PANTHER keeps a folder for each cohort and fold, whose tables have a row per slide."""
    for folder, parts in {
        "BRCA_k=10": {"train": "cd", "test": "ab", "test_cptac": "z"},
        "BRCA_k=2": {"train": "ab", "val": "cd"},
    }.items():
        write("", "splits/notes.md")
        for part, ids in parts.items():
            rows = "".join(f"P{name},{name},TCGA-BRCA,{int(name in 'ac')}\n" for name in ids)
            file = write(
                "case_id,slide_id,project_id,label\n" + rows, f"splits/{folder}/{part}.csv"
            )
    return file.parents[1]


def test_folders_of_train_and_test_tables(read, panther):
    tables = sorted((panther / "BRCA_k=2").iterdir())
    data = read(BAGS, label_table=tables, splits=panther)
    assert (data.y.tolist(), named(data)) == ([1, 0, 1, 0], [("ab", "cd"), ("cd", "ab")])
    assert "'test_cptac.csv'" in " ".join(data.notices)
    assert named(read(BAGS, splits=panther / "BRCA_k=10")) == [("cd", "ab")]


def test_one_cohorts_folders_are_chosen_by_a_pattern(read, refused, write, panther):
    write("slide_id\na\n", "splits/LUAD_k=0/train.csv")
    refused(BAGS, r"several datasets.*splits='.*BRCA_k=\*'", splits=panther)
    entry = {"name": "own", "path": str(write(BAGS)), "splits": str(panther / "BRCA_k=*")}
    assert named(read(BAGS, splits=entry["splits"])) == [("ab", "cd"), ("cd", "ab")]
    assert dataset_files(entry)[1:] == [str(panther / f"BRCA_k={k}") for k in (2, 10)]
    plan = Plan(load_config([], {"name": "s", "datasets": [entry], "methods": ["mean_pool"]}))
    assert plan.datasets["own"].folds == 2


def test_lists_of_ids_without_a_header_and_two_test_sites(read, write):
    for name, text in {"train": "a\nb\n", "test_K": "gone\nc\n", "test_R": "d\n"}.items():
        folder = write(text, f"split/{name}.txt").parent
    assert named(read(BAGS, splits=folder)) == [("ab", "cd")]
    write("d\na\n", "split/test_R.txt")
    with pytest.raises(ValueError, match="'a' is listed both"):
        read(BAGS, splits=folder)


PATHO_BENCH = """\
case_id\tslide_id\tTP53\tfold_0\tfold_1
p\ta\t0\ttrain\ttest
q\tb\t1\ttrain\t
r\tc\t0\tval\ttrain
s\td\t1\ttest\ttrain
"""


@pytest.mark.parametrize("splits", [None, "fold_*", "fold_0,fold_1"])
def test_a_column_for_each_split(read, refused, write, splits):
    table = write(PATHO_BENCH, "k=all.tsv")
    data = read(BAGS, label_table=table, splits=splits or table)
    assert (data.y.tolist(), named(data)) == ([0, 1, 0, 1], [("abc", "d"), ("cd", "a")])
    write(PATHO_BENCH.replace("train\ttest", "train\ttset"), "k=all.tsv")
    refused(
        BAGS, "column 'fold_1' has 'tset'", label_table=table, label="TP53", splits=splits or table
    )


def test_columns_of_flags_are_not_taken_for_folds(refused):
    refused("bag,fold_0,fold_1,f\na,0,1,.1\nb,1,0,.2\n", "has '0', '1'", splits="fold_*")


def test_splits_that_differ_only_in_validation_count_once(read):
    text = "bag,s0,s1,f\na,train,val,.1\nb,val,train,.2\nc,test,test,.3\n"
    data = read(text, splits="s*")
    assert (named(data), data.columns["features"]) == ([("ab", "c")], ("f",))


def test_a_fold_that_only_trains_may_have_decimals(read):
    data = read("bag,fold,f\na,0.0,.1\nb,1.0,.2\nc,-1.0,.3\n", splits="fold")
    assert named(data) == [("bc", "a"), ("ac", "b")]


@pytest.mark.parametrize("cell", ["about 0", "test"])
def test_a_word_among_numbered_folds_is_refused(refused, cell):
    refused(column("fold", [0, 1, cell]), f"numbers and also '{cell}'", splits="fold")


def test_a_faulty_column_of_a_split_is_not_passed_over(refused, write):
    table = write(
        "slide,fold_0,fold_1\na,train,fit\nb,train,fit\nc,test,fit\nd,test,test\n", "s.csv"
    )
    refused(BAGS, "column 'fold_1' has 'fit'", splits=table)


@pytest.mark.parametrize(
    "cell",
    [
        "low\xa0risk",
        "low risk.",
        "low risk_x000D_",
        "low\nrisk\u200b",
        "\uff4cow risk",
        "**low risk**",
        "<b>low risk</b>&nbsp;",
        "\x1b[32mlow risk\x1b[0m",
    ],
)
def test_a_pasted_word_is_no_other_class_or_category(read, cell):
    text, meant = (
        column("fact", ["low risk", "low risk", cell, "A*", "A"]),
        [*["low risk"] * 3, "A*", "A"],
    )
    assert read(text, label="fact").y.tolist() == meant
    assert read(text, covariates="fact").bags.covariates["fact"].tolist() == meant


@pytest.mark.parametrize(
    ("usual", "rare"), [("0", "about 0"), ("AML", "AML?"), ("AML", "AML\nsee note")]
)
def test_a_label_with_a_remark_is_no_class(refused, usual, rare):
    refused(column("label", [*[usual, "1"] * 5, rare]), "looks like a misspelling")


def test_an_empty_label_column_is_not_replaced_by_another(refused, write):
    table = write("slide,label,site\na,,x\nb,,y\nc,,x\nd,,y\n", "t.csv")
    refused(BAGS, "no column of labels that is filled in", label_table=table)


def test_a_point_among_hundreds_may_mark_thousands(read, refused):
    text = column("label", ["2.877", "455", "1.002"])
    refused(text, "'2.877' may have a decimal mark or a thousands mark")
    assert read(text, decimal=",").y.tolist() == [2877, 455, 1002]
    assert read(text.replace("455", "4")).y.tolist() == [2.877, 4, 1.002]


def test_a_negative_time_is_left_out_on_request(read):
    text = "bag,days,died,f\na,-7,0,.1\nb,0,1,.2\nc,9,0,.3\n"
    data = read(text, time="days", event="died", keep="matched")
    assert (data.y["time"].tolist(), data.left_out) == ([0, 9], {"a negative time": ("a",)})


@given(
    st.lists(st.dates(date(1900, 1, 1), date(2100, 1, 1)), min_size=2, max_size=4),
    st.sampled_from(
        ["%Y-%m-%d", "%Y/%m/%d %H:%M", "%d.%m.%Y", "%m/%d/%Y", "%d-%b-%Y", "%B %d, %Y"]
    ),
)
def test_dates_become_years_in_every_spelling(tmp_path_factory, days, spelling):
    days = [*days, date(2020, 1, 31)]
    file = tmp_path_factory.mktemp("dates") / "bags.csv"
    file.write_text(column("operated", [day.strftime(spelling) for day in days]))
    years = read_quietly(file, covariates="operated", label=False).bags.covariates["operated"]
    starts = [[date(day.year + n, 1, 1) for n in (0, 1)] for day in days]
    shares = [day.year + (day - a) / (b - a) for day, (a, b) in zip(days, starts, strict=True)]
    np.testing.assert_allclose(years, shares, rtol=1e-12)


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["01/02/2020", "03/04/2021"], "row 2.*may start with its day or with its month"),
        (["31/01/2020", "01/31/2021", "30/01/2020"], "row 3.*is not a date"),
        (["31/01/20", "30/01/21"], "row 2.*year of four digits"),
        (["2020-01-31", "2020-02-01", "spring"], "'spring' is not a date"),
        (["45%", "50%", "0.6"], "'0.6' is not a percentage"),
        ([f"{n} mg" for n in range(12)], "'0 mg' is not a number"),
        ([f"ward {n % 30}" for n in range(40)], "30 different texts for 40 bags"),
    ],
)
def test_a_covariate_is_never_a_category_for_each_bag(refused, cells, message):
    refused(column("fact", cells), message, covariates="fact")


@pytest.mark.parametrize(
    "cells",
    [
        ["1a", "1b", "2a"],
        ["1-2-3", "2-2-3"],
        ["<50%", ">50%"],
        ["1.2.10", "2.0.14"] * 2,
        ["8140/3/1", "8500/3/2"] * 2,
        ["<1%", "50%", "100%"] * 2,
    ],
)
def test_codes_stay_categories(read, cells):
    assert read(column("fact", cells), covariates="fact").bags.covariates["fact"].tolist() == cells


@pytest.mark.parametrize(
    ("trained", "new", "value"),
    [(["12,5 %", "40%", "0", "NA"], "7%", 7), (["31/01/2020", "01/01/2021"], "02/07/2020", 2020.5)],
)
def test_new_bags_are_read_in_the_form_of_training(read, write, trained, new, value):
    recipe = Recipe.of(read(column("fact", trained, ";"), covariates="fact").bags)
    bags = read_by_recipe(write(column("fact", [new])), recipe).bags
    assert bags.covariates["fact"].tolist() == [value]
    with pytest.raises(ValueError, match="'43831' is not a"):
        read_by_recipe(write(column("fact", ["43831"])), recipe)


@pytest.mark.parametrize(
    "cells",
    [
        ["owl;jay", "Owl", "none", "jay; owl;"],
        ["owl|jay", "owl", "none", "jay|owl"],
        ["['owl', 'jay']", "['owl']", "[]", "['jay', 'owl']"],
    ],
)
def test_several_labels_in_one_cell(read, cells):
    data = read(column("labels", cells))
    assert (data.task, data.columns["label"]) == ("multilabel", ("jay", "owl"))
    assert data.y.tolist() == [[1, 1], [0, 1], [0, 0], [1, 1]]
    assert "several labels" in data.notices[0]
    assert read(column("labels", cells), task="classification").y.ndim == 1


@pytest.mark.parametrize(
    "cells",
    [
        ["Carcinoma, NOS", "Carcinoma", "Adenoma, NOS"],
        ["1,2", "1", "2"],
        ["a;b", "c"],
        ["Carcinoma; ductal", "Carcinoma; lobular", "Normal"],
        ["ER+|PR+", "ER+|PR-", "ER-|PR-"],
        ["0|0", "0|1", "1|1"],
    ],
)
def test_a_mark_within_a_name_or_number_separates_nothing(read, cells):
    assert read(column("label", cells)).y.ndim == 1


def test_labels_that_never_stand_alone(read):
    assert read(column("label", ["a;b", "b;c"])).y.tolist() == [[1, 1, 0], [0, 1, 1]]
    assert "task='multilabel'" in read(column("label", ["a;b", "a;c"])).notices[0]
    assert "task='multilabel'" in read(column("label", ["a,b", "a", "b,c"])).notices[0]


def test_a_row_for_each_label(read, refused, write):
    table = write("slide,label\na,owl\na,jay\nb,owl\nc,none\nd,jay\n", "t.csv")
    data = read(BAGS, label_table=table, task="multilabel")
    assert data.y.tolist() == [[1, 1], [0, 1], [0, 0], [1, 0]]
    refused(column("label", ["a;b", "a", ""]), "no label: 'b2'.*write 'none'")


def test_a_test_file_has_the_training_files_labels(write):
    train = write(column("labels", ["f;g", "f", "g"]))
    data = read_quietly(train, write("bag,labels,f\nt,g,.5\nu,g,.7\n", "test.csv"))
    assert data.y[3:].tolist() == [[0, 1], [0, 1]]
    assert len(read_by_recipe(train, Recipe.of(data.bags)).bags) == 3  # f is also a feature.
    with pytest.raises(ValueError, match="'g;h' has a label that no training bag had"):
        read_quietly(train, write("bag,labels,f\nt,g;h,.5\n", "test.csv"))


CELLS = "Metadata_Plate,Metadata_Well,Metadata_Site,Cells_Number_Object_Number,Cells_Area\n"
CELLS += "1,A01,1,7,.1\n1,A01,2,3,.2\n2,A01,1,5,.3\n2,B01,1,4,.4\n"


def test_cell_painting(read, write):
    layout = write("Metadata_Well,moa\nA01,x\nB01,y\n", "platemap.csv")
    data = read(CELLS, bag="Metadata_Plate,Metadata_Well", label_table=layout)
    assert (data.bags.ids.tolist(), data.y.tolist()) == (["1/A01", "2/A01", "2/B01"], [*"xxy"])
    assert data.columns["features"] == ("Cells_Area",)
    assert data.bag_columns["Metadata_Plate"].tolist() == [*"122"]
    assert data.bags.annotations["Metadata_Site"].tolist() == [*"1211"]
    by_well = read(CELLS, bag="Metadata_Well", features="*,Metadata_Site")
    assert by_well.columns["features"] == ("Metadata_Site", "Cells_Area")
    assert "bag='Metadata_Plate,Metadata_Well'" in by_well.notices[-1]


def test_a_name_that_only_ends_in_label(read, refused, write):
    rows = "a,0,IDC,P\nb,1,ILC,P\nc,0,ILC,P\nd,1,IDC,P\n"
    table = write("slide,disc_label,subtype,project\n" + rows, "t.csv")
    refused(BAGS, "could be the label: 'disc_label', 'subtype'\\.", label_table=table)
    own = "slide,disc_label,subtype,f\n" + rows.replace("P", ".5")
    refused(own, "could be the label: 'disc_label', 'subtype'\\.")
    assert read(own, ignore="subtype").y.tolist() == [0, 1, 0, 1]
    write("slide,case_id,tumour_label\na,p,0\nb,q,1\nc,r,0\nd,s,1\n", "t.csv")
    assert read(BAGS, label_table=table).y.tolist() == [0, 1, 0, 1]


@pytest.mark.parametrize("table", ["id,label\ns,x\nt,y\n", "slide,label\n1,x\n2,y\n"])
def test_the_label_table_chooses_between_two_bag_columns(read, refused, write, table):
    first, second = "12" if "1" in table else "st"
    text = f"image,slide,f\n1,{first},.1\n2,{first},.2\n3,{second},.3\n"
    refused(text, "several columns could be the bag")
    data = read(text, label_table=write(table, "t.csv"))
    assert (data.columns["bag"], data.bags.sizes.tolist()) == (("slide",), [2, 1])


@pytest.mark.parametrize("cell", ["fe\nmale", "female\tsee note", "femal"])
def test_a_mistyped_category_is_told(read, cell):
    data = read(column("sex", ["female", "male"] * 5 + [cell]), covariates="sex")
    assert "looks like a misspelling of 'female'" in " ".join(data.notices)
